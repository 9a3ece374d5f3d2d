"""Finds codes that look like numbers: -999 for a missing value, and postcodes."""

import re
from typing import NamedTuple

import numpy as np

from policy_lab.data.decisions import Floats
from policy_lab.data.tables.cells import Cells

_NINES = [10**digits - 1 for digits in range(2, 10)]
_USUAL_CODES = np.array(
    [code for nines in _NINES for code in (nines, nines - 1, nines - 2, nines + 0.9, nines // 9 * 8, nines // 9 * 7)]
)
_FAR = 8  # times the largest of the other values
is_code_name = re.compile(
    r"(?i:(^|[\W_])(zip|zipcode|post[\W_]?code|postal|plz|fips|pincode|cep|code|sku|isbn|naics)\d?$|^code[\W_])|[a-z]Code$"
).search
_may_be_code_name = re.compile(
    r"(?i)(^|[\W_])(zone|region|district|area|county|country|state|city|type|kind|category|purpose|brand|route)$"
).search


class MissingCodes(NamedTuple):
    sure: tuple[float, ...] = ()
    doubtful: tuple[float, ...] = ()


def missing_codes(values: Floats) -> MissingCodes:
    """The values that stand for a missing one: usual codes for that, which lie apart from all others."""
    if len(values) == 0:
        return MissingCodes()
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if not (np.isin(np.abs(ends), _USUAL_CODES).any() or ends[0] in (-1, -9)):
        return MissingCodes()
    seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    negative = seen < 0
    usual = np.isin(np.abs(seen), _USUAL_CODES) | np.isin(seen, (-1, -7, -8, -9))
    others = seen[~usual]
    if len(others) < 2:
        return MissingCodes()
    largest = np.abs(others).max()
    # Measurements that reach below zero would take other negative values too.
    alone = negative & usual[negative].all()
    far = usual & (np.abs(seen) >= _FAR * largest) & (np.abs(seen) > 50) & (len(others) >= 5)
    sure = (alone & ((seen < -50) | ((seen < -1) & (counts > 1)))) | (far & (negative | (counts > 1)))
    doubtful = (alone & (len(others) > 3)) | (usual & (np.abs(seen) >= 2 * largest) & (np.abs(seen) > 50))
    return MissingCodes(tuple(seen[sure].tolist()), tuple(seen[doubtful & ~sure].tolist()))


def listed(codes: tuple[float, ...]) -> str:
    return " ".join(f"{code:.10g}" for code in codes)


def doubt(name: str, codes: tuple[float, ...]) -> str:
    return f"{name!r}: {listed(codes)} is read as a number; if it means missing, pass --missing {listed(codes)}"


def _are_whole(values: Floats) -> bool:
    return np.array_equal(np.trunc(values), values, equal_nan=True)


def holds_codes(cells: Cells) -> bool:
    """Whether a column of numbers shows that they are names: by its header, or by zeros in front."""
    if cells.has_leading_zeros():
        return True
    if not is_code_name(cells.name):
        return False
    values = cells.numbers().values
    return _are_whole(values) and not np.isin(np.nan_to_num(values), (0, 1)).all()


def may_hold_codes(name: str, values: Floats) -> bool:
    """By its header, or because a few numbers of five digits come again and again."""
    could_be_postcodes = np.nanmin(values) >= 10_000 and np.nanmax(values) < 100_000
    if not (could_be_postcodes or _may_be_code_name(name)) or not _are_whole(values):
        return False
    seen = np.unique(values[~np.isnan(values)])
    like_postcodes = could_be_postcodes and 4 * len(seen) < len(values) and (seen % 10).any()
    return len(seen) > 2 and bool(_may_be_code_name(name) or like_postcodes)
