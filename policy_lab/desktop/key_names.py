"""The names of the keys that can be recorded and pressed."""

import re
from collections.abc import Iterable
from string import ascii_lowercase, digits

from structured_policy import PolicyError, fold, shown, suggest

ESCAPE = "esc"
# Keys that type nothing, under the names that pynput gives them.
SPECIAL_KEYS = (
    *("up", "down", "left", "right", "space", "enter", "tab", "backspace", "shift", "ctrl", "alt"),
    *("delete", "home", "end", "page_up", "page_down", *(f"f{number}" for number in range(1, 13))),
)
# Punctuation has words for names, since a comma separates keys and a plus joins them.
CHARACTERS = {
    **{character: character for character in ascii_lowercase + digits},
    **{"comma": ",", "period": ".", "slash": "/", "backslash": "\\", "semicolon": ";", "apostrophe": "'"},
    **{"minus": "-", "equal": "=", "plus": "+", "bracketleft": "[", "bracketright": "]", "grave": "`"},
}

_NAMES = (*SPECIAL_KEYS, *CHARACTERS)
_SPELLINGS = {
    **{name.replace("_", ""): name for name in _NAMES},
    **{character: name for name, character in CHARACTERS.items()},
    **dict(zip("↑↓←→", SPECIAL_KEYS, strict=False)),
    **{"spacebar": "space", "return": "enter", "control": "ctrl", "option": "alt", "del": "delete"},
}


def parse_key(text: str, place: str) -> str:
    """Case does not matter, and the usual other spellings, such as ArrowUp and Return, are understood."""
    spelling = re.sub(r"(?<=\w)[-_](?=\w)", "", fold(text)).replace("arrow", "")
    if spelling in (ESCAPE, "escape"):
        raise PolicyError(f"{place}: Esc ends a take, so it cannot be one of the game's keys; leave it out")
    if spelling not in _SPELLINGS:
        raise PolicyError(f"{place}: unknown key {shown(text)}; {suggest(text, _NAMES)}")
    return _SPELLINGS[spelling]


def parse_keys(keys: str | Iterable[str], place: str = "--keys") -> list[str]:
    """Sorted names, from a list or from text such as "up, down, space"."""
    parts = re.findall(r"[^\s,]+", keys) if isinstance(keys, str) else list(keys)
    if not parts:
        raise PolicyError(f"{place}: name the game's keys, such as up,down,space")
    return sorted({parse_key(str(part), place) for part in parts})
