"""How a game is played by keyboard: which held keys mean which option, and how long a decision lasts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase, digits
from typing import Any

from oracle.contract import Game, OptionKeys
from oracle.errors import GameError
from structured_policy import fold, shown, suggest

NO_KEY = "none"
ARROWS = ("up", "down", "left", "right")
_SPARE_KEYS = (*digits[1:], digits[0], *ascii_lowercase)
KEYS = (*ARROWS, "space", "shift", "ctrl", "alt", "enter", "tab", "backspace", *_SPARE_KEYS)  # that a game may use

_IDLE_NAMES = (NO_KEY, "noop", "wait", "stay", "idle", "nothing")
_WORDS = {
    **{arrow: arrow for arrow in ARROWS},
    **dict(zip(("north", "south", "west", "east"), ARROWS, strict=True)),
    **dict.fromkeys(("space", "fire", "shoot", "jump", "flap"), "space"),
}
_WORD = re.compile("|".join(_WORDS))


def keys_name(keys: Iterable[str]) -> str:
    """Held keys as one name: `left`, `left+space` or `none`."""
    return "+".join(sorted(set(keys))) or NO_KEY


def held_keys(name: str) -> frozenset[str]:
    """The keys of such a name."""
    return frozenset(map(fold, name.split("+"))) - {NO_KEY}


def _named_keys(option: str) -> str | None:
    """The keys that an option's name suggests, as `rightfire` does `right+space`."""
    name = fold(option)
    if name in _IDLE_NAMES:
        return NO_KEY
    if held_keys(name) <= set(KEYS):
        return keys_name(held_keys(name))
    letters = re.sub(r"[\s_+-]", "", name)
    if letters and not _WORD.sub("", letters):
        return keys_name(_WORDS[word] for word in _WORD.findall(letters))
    return None


def default_keys(game: Game) -> dict[str, str]:
    """Each option gets the keys that its name suggests, if those are free, and otherwise a digit or a letter."""
    found: dict[str, str] = {}
    for option in game.options:
        keys = _named_keys(option)
        if keys is not None and keys not in found.values():
            found[option] = keys
    used = {key for keys in found.values() for key in held_keys(keys)}
    spare = [key for key in _SPARE_KEYS if key not in used]
    others = [option for option in game.options if option not in found]
    if len(others) > len(spare):
        raise GameError(f"{game.name} has {len(game.options)} options, too many for a key each; declare option_keys")
    return found | dict(zip(others, spare, strict=False))


def _listed(option_keys: OptionKeys) -> dict[str, list[frozenset[str]]]:
    return {
        option: [held_keys(each) for each in ([names] if isinstance(names, str) else names)]
        for option, names in option_keys.items()
    }


def _check_declared(game: Game) -> None:
    place = f"{game.name}: option_keys"
    if not isinstance(game.option_keys, Mapping):
        raise GameError(f"{place}: expected a dictionary such as {{'flap': 'space'}}, got {shown(game.option_keys)}")
    for option, names in game.option_keys.items():
        if option not in game.options:
            raise GameError(f"{place}: unknown option {shown(option)}; {suggest(str(option), game.options)}")
        if not (names and isinstance(names, (str, list, tuple)) and all(isinstance(each, str) for each in names)):
            raise GameError(f"{place}: {option!r}: expected keys such as 'left+space' or 'none', got {shown(names)}")
    if missing := [option for option in game.options if option not in game.option_keys]:
        raise GameError(f"{place}: give keys to every option; {missing[0]!r} has none")
    owners: dict[frozenset[str], str] = {}
    for option, alternatives in _listed(game.option_keys).items():
        for keys in alternatives:
            for key in sorted(keys - set(KEYS)):
                raise GameError(f"{place}: {option!r}: unknown key {shown(key)}; {suggest(key, KEYS)}")
            if owners.setdefault(keys, option) != option:
                raise GameError(f"{place}: {owners[keys]!r} and {option!r} both have {keys_name(keys)!r}; change one")


class Controls:
    """Turns held keys into options and back, for one game at a time. Make it from `game.for_keys()`."""

    def __init__(self, game: Game) -> None:
        if not game.options:
            raise GameError(f"{game.name} names its options as it goes, so they have no keys; declare their names")
        if game.option_keys:
            _check_declared(game)
        self._game = game
        self._usual = _listed(game.option_keys or default_keys(game))
        self.keys = tuple(sorted({key for each in self._usual.values() for keys in each for key in keys}))
        self.option_keys = {option: keys_name(each[0]) for option, each in self._usual.items()}
        self.decision_seconds = 1 / game.pictures_per_second
        self.reset()

    def reset(self) -> None:
        """Call this before each new game."""
        self._last_keys: Sequence[str] = ()
        self._last_option: str | None = None

    def _now(self, world: Any) -> dict[str, list[frozenset[str]]]:
        present = None if world is None else self._game.keys_now(world)
        return self._usual if present is None else _listed(present)

    def keys_of(self, option: str, world: Any = None) -> frozenset[str]:
        """The keys that a person would hold to play this option."""
        return self._now(world)[option][0]

    def option(self, held: str | Iterable[str], legal: Sequence[str] | None = None, world: Any = None) -> str:
        """The legal option that uses most of the held keys, and no other key. Of equals, the later keys in `held` win.

        Where no option fits, as in a game with none for `none`, the last keys that did fit count as held. Failing that
        it is the last option again, or else the first.
        """
        keys = held_keys(held) if isinstance(held, str) else held
        pressed = sorted(keys) if isinstance(keys, (set, frozenset)) else list(keys)
        legal = self._game.options if legal is None else legal
        now = self._now(world)
        choice = _best_fit(pressed, legal, now)
        if choice is not None:
            self._last_keys = pressed
        else:
            choice = _best_fit(self._last_keys, legal, now)
        if choice is None:
            choice = next((each for each in legal if each == self._last_option), legal[0])
        self._last_option = choice
        return choice


def _best_fit(pressed: Sequence[str], legal: Sequence[str], bound: Mapping[str, list[frozenset[str]]]) -> str | None:
    order = {key: number for number, key in enumerate(pressed)}
    fits = [
        (len(keys), sorted((order[key] for key in keys), reverse=True), option)
        for option in legal
        for keys in bound.get(option, ())
        if keys <= order.keys()
    ]
    return max(fits)[-1] if fits else None
