"""Takes a wide table's headers apart: `CAR_TT` and `time.car` each name an option and a fact."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from policy_lab.data.tables.layout import AVAILABLE_NAMES
from structured_policy import fold

Grid = dict[str, dict[str, str]]  # fact, then option, to header

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_SEPARATORS = " _.:-/|,"
_MOST_WORDS = 12
_SIDES = ("inside", "start", "end")  # where the option stands; a later one wins a tie
_SUMMARIES = ("total", "sum", "mean", "avg", "average", "min", "max", "diff", "all", "ratio")


class Split(NamedTuple):
    header: str
    option: str  # as the header spells it
    fact: str
    side: str


def key(name: str) -> str:
    """An option is found in a header whatever stands between its words."""
    return "".join(_WORD.findall(fold(name)))


def _rest(header: str, start: int, end: int) -> str:
    before = header[:start].rstrip(_SEPARATORS + "([")
    after = header[end:].lstrip(")]").lstrip(_SEPARATORS)
    if before and after:
        return before + (header[len(before)] if header[len(before)] in _SEPARATORS else "_") + after
    return before or (after[1:-1] if re.fullmatch(r"[(\[][^()]*[)\]]", after) else after)


@lru_cache(4096)
def splits(header: str) -> tuple[Split, ...]:
    """Every way to read some of the header's words as an option, and the others as a fact."""
    words = list(_WORD.finditer(header))
    found = []
    for begin in range(len(words) if len(words) <= _MOST_WORDS else 0):
        for last in range(begin, len(words) - (begin == 0)):
            start = words[begin].start()
            end = words[last].end()
            side = "start" if begin == 0 else "end" if last == len(words) - 1 else "inside"
            found.append(Split(header, header[start:end], _rest(header, start, end), side))
    return tuple(found)


def _all_splits(headers: Iterable[str]) -> Iterator[Split]:
    return (split for header in headers for split in splits(header))


def is_availability(fact: str) -> bool:
    return fold(fact) in AVAILABLE_NAMES


def option_columns(headers: Iterable[str], option_of_key: Mapping[str, str], available: str = "") -> list[Split]:
    """The headers that belong to these options, each under its option's own name. None, if the table is not wide."""
    matches = [split for split in _all_splits(headers) if key(split.option) in option_of_key]
    sharing = Counter((fold(split.fact), split.side) for split in matches)

    def is_sure(split: Split) -> bool:
        is_flag = is_availability(split.fact) or fold(split.fact) == fold(available)
        return is_flag or sharing[fold(split.fact), split.side] > 1

    sides = Counter(split.side for split in matches if is_sure(split))
    # A fact of one option alone, such as CAR_PARKING, is written like the others. "child2" is not option 2's.
    matches = [split for split in matches if is_sure(split) or (sides[split.side] and not split.option.isdecimal())]
    in_order = {split.header: split for split in matches}
    matches.sort(
        key=lambda split: (len(key(split.option)), is_sure(split), sides[split.side], _SIDES.index(split.side))
    )
    best = in_order | {split.header: split for split in matches}
    return [split._replace(option=option_of_key[key(split.option)]) for split in best.values()] if sides else []


def further_options(headers: Iterable[str], known: list[Split]) -> list[str]:
    """Options that nobody chose: other words that stand where the known options do, beside the same facts."""
    sharing = Counter((fold(split.fact), split.side) for split in known)
    common = {place for place, count in sharing.items() if count > 1}
    taken = {split.header for split in known}
    found = [
        split
        for split in _all_splits(header for header in headers if header not in taken)
        if (fold(split.fact), split.side) in common and fold(split.option) not in _SUMMARIES
    ]
    counts = Counter(key(split.option) for split in found)
    return list({key(s.option): s.option for s in found if counts[key(s.option)] >= min(len(common), 2)}.values())


def likely_options(headers: Iterable[str], count: int) -> tuple[list[str], list[str]]:
    """With nothing but the headers to go by: the words that look most like `count` options, and their facts."""
    guesses = []
    every = list(_all_splits(headers))
    for side in ("start", "end"):
        found = [split for split in every if split.side == side and len(_WORD.findall(split.option)) == 1]
        found = [split for split in found if not is_availability(split.option)]
        sharing = Counter(fold(split.fact) for split in found)
        found = [split for split in found if sharing[fold(split.fact)] > 1]
        facts = list(dict.fromkeys(split.fact for split in found))
        counts = Counter(split.option for split in found)
        guesses.append(([option for option in counts if counts[option] >= min(len(facts), 2)], facts))
    return max(guesses, key=lambda guess: (any(map(is_availability, guess[1])), len(guess[0]) == count, len(guess[0])))


def as_grid(columns: Iterable[Split]) -> Grid:
    grid: Grid = {}
    spellings: dict[str, str] = {}
    for split in columns:
        grid.setdefault(spellings.setdefault(fold(split.fact), split.fact), {})[split.option] = split.header
    return grid
