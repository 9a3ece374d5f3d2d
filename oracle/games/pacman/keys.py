"""Pac-Man by the arrow keys. An option is a way at the junction ahead, so a key's meaning depends on his heading."""

from typing import Any

from oracle.contract import OptionKeys
from oracle.games.pacman.grid import BACK, OPTION_NAMES

_WAYS = OPTION_NAMES[:BACK]
# `keys_now` gives `back` the arrow that points behind him.
OPTION_KEYS: OptionKeys = {**{way: (way, f"{way}+shift") for way in _WAYS}, "back": "backspace"}


def keys_now(world: Any) -> OptionKeys:
    """The arrow behind him turns him round at once, and one that has no way at the junction takes him straight on."""
    state = world.state[0]
    options = int(state["options"])
    open_ways = [way for number, way in enumerate(_WAYS) if options >> number & 1]
    keys = {way: [way] for way in open_ways}
    if not options >> BACK:
        return keys
    heading = int(state["pacman"]["heading"])
    ahead = _WAYS[heading]
    behind = _WAYS[(heading + 2) % len(_WAYS)]
    keys["back"] = [behind, "backspace"]
    if behind in keys:  # the corridor bends before the junction, so Shift says that the arrow is meant for there
        keys[behind] = [f"{behind}+shift"]
    if ahead in keys:
        keys[ahead] += [way for way in _WAYS if way not in open_ways and way != behind]
    return keys
