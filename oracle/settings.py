"""A game's settings: how they are declared, checked, and varied between practice games."""

import json
import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from oracle.errors import GameError
from oracle.jit import streams
from structured_policy import fold, shown, suggest

# Variants of a game's settings. Each maps a setting to a value, or to [low, high] for any number
# between, or to a list of words for any one of them, and may give its `share` of the games (1 if it does not).
Variety = Sequence[Mapping[str, Any]]
SHARE = "share"

_VARIANT_PURPOSE = 100
_SWITCH_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Setting(NamedTuple):
    """A setting of a game, and so a command-line flag. Its type is that of its default."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        word = fold(str(value))
        if isinstance(self.default, bool):
            if word not in _SWITCH_WORDS:
                raise GameError(f"{self.flag}: expected true or false, got {shown(value)}")
            return _SWITCH_WORDS[word]
        if self.choices:
            choices = {fold(str(choice)): choice for choice in self.choices}
            if word not in choices:
                raise GameError(f"{self.flag}: unknown value {shown(value)}; {suggest(word, map(str, self.choices))}")
            return choices[word]
        if isinstance(self.default, str):
            return json.dumps(value) if isinstance(value, Mapping) else str(value)
        try:
            number = type(self.default)(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not self.low <= number <= self.high:
            raise GameError(f"{self.flag}: expected a number from {self.low:g} to {self.high:g}, got {shown(value)}")
        return number


def draw_settings(variety: Variety, seed: int) -> dict[str, Any]:
    """A practice game's settings. They come from its seed, so that a model cannot learn one opening by heart."""
    ends = list(accumulate(each.get(SHARE, 1) for each in variety))
    variant = variety[bisect(ends, streams.uniform(streams.derive(seed, _VARIANT_PURPOSE)) * ends[-1])]
    drawn = {}
    for purpose, name in enumerate(sorted(variant.keys() - {SHARE}), _VARIANT_PURPOSE + 1):
        value = variant[name]
        fraction = streams.uniform(streams.derive(seed, purpose))
        if not isinstance(value, (list, tuple)):
            drawn[name] = value
        elif isinstance(value[0], str):
            drawn[name] = value[int(fraction * len(value))]
        else:
            drawn[name] = value[0] + (value[1] - value[0]) * fraction
    return drawn


def without(variety: Variety, fixed: Mapping[str, Any]) -> Variety:
    """The variety, less the settings that a user has fixed."""
    return tuple({name: value for name, value in each.items() if name not in fixed} for each in variety)
