"""The network's forward pass on a GPU: the 32 threads of a warp share out the hidden units of one decision."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from oracle.cuda.compiler import on_gpu
from oracle.jit.packing import SCORE_ROW
from oracle.jit.scorer import scaled

WARP = 32
ALL_THREADS = 0xFFFFFFFF
_AT_ONCE = 4  # options, which share each load of a weight
_ZERO = np.float32(0)


@on_gpu
def _place(option: int, column: int) -> tuple[Any, Any, Any]:
    """In working memory, where a group of options stand side by side."""
    row = np.uint64(option)
    return row // np.uint64(_AT_ONCE), np.uint64(column), row % np.uint64(_AT_ONCE)


def make_score(hidden: int, columns: int, option_limit: int) -> Callable[..., None]:
    """The sizes are constants of the compiled code, so that its `while` loops unroll; `range` loops do not.

    `columns` is at least `hidden`, and at least the number of inputs.
    """
    groups = -(-option_limit // _AT_ONCE)
    summaries = 2 * hidden
    encode_row = SCORE_ROW + 1
    compare_row = encode_row + 1 + hidden
    embed_row = compare_row + 1 + 3 * hidden

    @on_gpu
    def write_unit(
        own: Any, bias: float, row: int, length: int, values: Any, count: int, outputs: Any, unit: int
    ) -> None:
        """One rectified unit for every option. `own` starts at the unit's weight in the first row."""
        group = np.uint64(0)
        while np.int64(group) * _AT_ONCE < count:
            one = two = three = four = bias
            column = 0
            while column < length:
                weight = own[(row + column) * hidden]
                one += weight * values[group, column, 0]
                two += weight * values[group, column, 1]
                three += weight * values[group, column, 2]
                four += weight * values[group, column, 3]
                column += 1
            outputs[group, unit, 0] = max(one, _ZERO)
            outputs[group, unit, 1] = max(two, _ZERO)
            outputs[group, unit, 2] = max(three, _ZERO)
            outputs[group, unit, 3] = max(four, _ZERO)
            group += np.uint64(1)

    @on_gpu
    def pool(values: Any, count: int, pooled: Any, unit: int) -> None:
        total = peak = _ZERO
        for option in range(count):
            total += values[_place(option, unit)]
            peak = max(peak, values[_place(option, unit)])
        pooled[unit] = total / np.float32(count)
        pooled[hidden + unit] = peak

    @on_gpu
    def write_scores(weights: Any, values: Any, count: int, scores: Any, thread: int) -> None:
        for option in range(count):
            total = _ZERO
            for unit in range(thread, hidden, WARP):
                total += weights[SCORE_ROW * hidden + unit] * values[_place(option, unit)]
            for step in (16, 8, 4, 2, 1):
                total += cuda.shfl_xor_sync(ALL_THREADS, total, step)
            scores[option] = total

    @on_gpu
    def score(weights: Any, scaling: Any, facts: Any, count: int, scores: Any) -> None:
        """All threads of a warp call it together. `weights` are packed, and flattened."""
        first = cuda.shared.array((groups, columns, _AT_ONCE), np.float32, alignment=16)
        second = cuda.shared.array((groups, columns, _AT_ONCE), np.float32, alignment=16)
        pooled = cuda.shared.array(summaries, np.float32, alignment=16)
        thread = cuda.threadIdx.x
        inputs = len(scaling)
        for column in range(thread, inputs, WARP):
            rule = scaling[column]
            for option in range(count):
                second[_place(option, column)] = scaled(rule, facts[option, rule.column])
        cuda.syncwarp()
        for unit in range(thread, hidden, WARP):
            own = weights[unit:]
            write_unit(own, own[embed_row * hidden], embed_row + 1, inputs, second, count, first, unit)
        cuda.syncwarp()
        for unit in range(thread, hidden, WARP):
            own = weights[unit:]
            write_unit(own, own[encode_row * hidden], encode_row + 1, hidden, first, count, second, unit)
            pool(second, count, pooled, unit)
        cuda.syncwarp()
        for unit in range(thread, hidden, WARP):
            own = weights[unit:]
            bias = own[compare_row * hidden]
            column = 0
            while column < summaries:
                bias += own[(compare_row + 1 + hidden + column) * hidden] * pooled[column]
                column += 1
            write_unit(own, bias, compare_row + 1, hidden, second, count, first, unit)
        write_scores(weights, first, count, scores, thread)
        cuda.syncwarp()

    return score
