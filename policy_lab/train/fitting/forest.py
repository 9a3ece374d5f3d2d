"""Sums boosted trees over many rows, without branching.

LightGBM walks each row down each tree, and spends its time on mispredicted branches. Here every split is applied to
a block of rows at once. A row keeps a bit for each leaf; going right clears the bits of the leaves on the left, and
the lowest bit that remains is its leaf. This is QuickScorer's method.
"""

from typing import Any

import lightgbm
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from oracle.jit.compiler import entry
from policy_lab.data.decisions import Floats

MOST_LEAVES = 32
_BLOCK = 512  # rows, whose features stay in the processor's cache
_ALL_LEAVES = np.uint32(2**MOST_LEAVES - 1)
_SPLIT = np.dtype([("column", "i4"), ("threshold", "f4"), ("kept", "u4"), ("absent_goes_right", "?")], align=True)


def _add_trees(columns: Any, splits: Any, ends: Any, leaves: Any, reachable: Any, total: Any) -> None:
    for first in range(0, len(total), _BLOCK):
        sums = total[first : first + _BLOCK]
        start = 0
        for tree, end in enumerate(ends):
            for row in range(len(sums)):
                reachable[row] = _ALL_LEAVES
            for split in splits[start:end]:
                values = columns[split.column, first : first + _BLOCK]
                threshold = split.threshold
                kept = split.kept
                if split.absent_goes_right:
                    for row in range(len(sums)):
                        reachable[row] &= _ALL_LEAVES if values[row] <= threshold else kept
                else:
                    for row in range(len(sums)):
                        reachable[row] &= kept if values[row] > threshold else _ALL_LEAVES
            for row in range(len(sums)):
                sums[row] += leaves[tree, trailing_zeros(reachable[row])]
            start = end


def _flatten(node: dict[str, Any], splits: list[tuple[Any, ...]], leaves: list[float]) -> None:
    """Adds a node of LightGBM's dump to the lists. Leaves are numbered from the left."""
    if "leaf_value" in node:
        leaves.append(node["leaf_value"])
        return
    first = len(leaves)
    _flatten(node["left_child"], splits, leaves)
    on_the_left = (1 << len(leaves)) - (1 << first)
    threshold = min(node["threshold"], float(np.finfo(np.float32).max))
    single = np.float32(threshold)
    if float(single) > threshold:  # rounded down, so that it splits single-precision values alike
        single = np.nextafter(single, np.float32(-np.inf))
    # Where training met no absent value, LightGBM reads one as 0.
    absent_goes_right = not node["default_left"] if node["missing_type"] == "NaN" else threshold < 0
    splits.append((node["split_feature"], single, int(_ALL_LEAVES) - on_the_left, absent_goes_right))
    _flatten(node["right_child"], splits, leaves)


class Forest:
    """The first `rounds` trees of a booster. Each has at most `MOST_LEAVES` leaves, and splits only on numbers."""

    def __init__(self, booster: lightgbm.Booster, rounds: int) -> None:
        trees = booster.dump_model(rounds)["tree_info"] if rounds else []  # LightGBM takes 0 for all
        splits: list[tuple[Any, ...]] = []
        self._ends = np.zeros(len(trees), np.int64)
        self._leaves = np.zeros((len(trees), MOST_LEAVES))
        for number, tree in enumerate(trees):
            leaves: list[float] = []
            _flatten(tree["tree_structure"], splits, leaves)
            self._ends[number] = len(splits)
            self._leaves[number, : len(leaves)] = leaves
        self._splits = np.array(splits, _SPLIT)

    def scores(self, features: NDArray[np.float32]) -> Floats:
        """(rows, columns) to (rows,)."""
        total = np.zeros(len(features))
        columns = np.ascontiguousarray(features.T)
        entry(_add_trees)(columns, self._splits, self._ends, self._leaves, np.empty(_BLOCK, np.uint32), total)
        return total
