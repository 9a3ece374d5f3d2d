"""The names of options and categories: which spellings are one name."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from policy_lab.data.decisions import Integers
from structured_policy import fold

_whole_number = re.compile(r"([+-]?\d+)(?:[.,](?:00?|0{4,}))?").fullmatch  # 1.000 could be a thousand


def distinct(texts: Any) -> tuple[list[str], Integers]:
    """The different cells of a column of text, and each cell's index among them. An absent cell is empty."""
    encoded = pc.dictionary_encode(pc.fill_null(texts.cast("large_string"), "")).combine_chunks()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def as_codes(spellings: Sequence[str]) -> list[str]:
    """If all are whole numbers, they lose the ".0" that pandas and spreadsheets add."""
    texts = [spelling.strip() for spelling in spellings]
    if not all(map(str.isdecimal, texts)) and all(_whole_number(text) for text in texts if text):
        return [re.split("[.,]", text)[0] for text in texts]
    return texts


def encode(texts: Any) -> tuple[Integers, tuple[str, ...]]:
    """Each cell's index among the names, which are alphabetical, or -1 if it is empty.

    Spellings that differ only in letter case or spacing are one name, spelt the commonest way.
    """
    spellings, indices = distinct(texts)
    spellings = as_codes(spellings)
    keys = [fold(spelling) for spelling in spellings]
    counts = np.bincount(indices, minlength=len(spellings))
    rarest_first = np.argsort(-counts, kind="stable")[::-1].tolist()
    commonest = {keys[index]: spellings[index] for index in rarest_first}
    order = {key: code for code, key in enumerate(sorted(commonest.keys() - {""}))}
    codes = np.array([order.get(key, -1) for key in keys], np.int32)
    return codes[indices], tuple(commonest[key] for key in order)


def _as_resaved(name: str) -> str:
    """What is left of a name after a spreadsheet has taken it for a number."""
    key = fold(name).removeprefix("'")
    if number := _whole_number(key):
        return number[1].lstrip("+0") or "0"
    return key


def look_up(names: Iterable[str], known: Sequence[str]) -> Integers:
    """Each name's index in `known`, or -1. The code 1 is also found as 1.0 or 01, unless that is a code of its own."""
    exact = {fold(name): index for index, name in enumerate(known)}
    resaved: dict[str, int] = {}
    for index, name in enumerate(known):
        key = _as_resaved(name)
        resaved[key] = -1 if key in resaved else index
    return np.array([exact.get(fold(name), resaved.get(_as_resaved(name), -1)) for name in names], np.int64)
