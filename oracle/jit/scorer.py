"""The network's forward pass in compiled form."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined, jitable
from oracle.jit.lanes import WIDTH, load, maximum, multiply_add, pop_lowest, positive, spread, store, total
from structured_policy import Fact, ModelError, Policy, Scaling

Matrix = NDArray[np.float32]

# Packed weights have shape (rows, WIDTH). A layer is its bias, then one row for each of its inputs.
SCORE_ROW = 0
ENCODE_ROW = 1
COMPARE_ROW = ENCODE_ROW + 1 + WIDTH
EMBED_ROW = COMPARE_ROW + 1 + 3 * WIDTH
LAYER_ROWS = {"encode": ENCODE_ROW, "compare": COMPARE_ROW, "embed": EMBED_ROW}

# Options are scored three at a time, so that each row of weights is loaded once for all three.
_BLOCK = 3

_INPUT = np.dtype(
    [(name, {"column": np.int64, "asinh": np.bool_}.get(name, np.float64)) for name in Scaling._fields], align=True
)


class Scorer(NamedTuple):
    """A model bound to a game's columns of facts, with its working memory."""

    weights: Matrix
    scaling: NDArray[np.void]  # (inputs,)
    inputs: Matrix  # (options, inputs)
    first: Matrix  # (options, WIDTH), like `second`
    second: Matrix
    pooled: Matrix  # (2, WIDTH): the mean and the maximum
    scores: Matrix  # (options,), less the last bias, which no choice depends on


def _aligned(rows: int) -> Matrix:
    """Zeros of shape (rows, WIDTH) that start on a cache line."""
    storage = np.zeros(rows * WIDTH + 16, np.float32)
    start = -storage.ctypes.data % 64 // storage.itemsize
    return storage[start : start + rows * WIDTH].reshape(rows, WIDTH)


def pack(weights: Mapping[str, Any]) -> Matrix:
    if len(weights["embed.bias"]) != WIDTH:
        raise ModelError(f"only a model with {WIDTH} hidden units can be compiled, or play a game")
    layers = [np.vstack([weights[f"{name}.bias"], weights[f"{name}.weight"].T]) for name in LAYER_ROWS]
    return np.vstack([weights["score.weight"], *layers])


def unpack(packed: Matrix) -> dict[str, Matrix]:
    layers = np.split(packed, list(LAYER_ROWS.values()))
    weights = {"score.weight": layers[0], "score.bias": np.zeros(1, np.float32)}
    for name, rows in zip(LAYER_ROWS, layers[1:], strict=True):
        weights |= {f"{name}.bias": rows[0], f"{name}.weight": rows[1:].T}
    return weights


def make_scorer(policy: Policy | None, facts: Sequence[Fact], max_options: int) -> Scorer:
    """With no policy, an empty scorer of the same type, so that one compiled loop serves every player."""
    width = len(policy.schema.inputs) if policy else 0
    rows = max_options + _BLOCK
    scorer = Scorer(
        _aligned(EMBED_ROW + 1 + width),
        np.zeros(width, _INPUT),
        np.zeros((rows, width), np.float32),
        _aligned(rows),
        _aligned(rows),
        _aligned(2),
        np.zeros(rows, np.float32),
    )
    if policy:
        scorer.weights[:] = pack(policy.weights)
        for name, values in policy.schema.scaling_for(facts)._asdict().items():
            scorer.scaling[name] = values
    return scorer


@inlined
def _scale(scaling: Any, facts: Any, count: int, inputs: Matrix) -> None:
    for index in range(len(scaling)):
        rule = scaling[index]
        column = np.uint64(rule.column)
        for option in range(count):
            raw = facts[option, column]
            value = raw if raw > rule.low else rule.low
            value = value if value < rule.high else rule.high
            if rule.asinh:
                value = math.asinh(value)
            if not math.isnan(rule.equals):
                value = 1.0 if raw == rule.equals else 0.0
            inputs[option, index] = rule.absent if math.isnan(raw) else value * rule.gain + rule.offset


@inlined
def _next_input(left: Any, live: Any, dense: bool) -> Any:
    return (live - left, left - np.uint64(1)) if dense else pop_lowest(left)


@inlined
def _layer(
    bias: Any, weights: Matrix, row: int, values: Matrix, live: Any, dense: bool, count: int, outputs: Matrix
) -> Any:
    """Returns the outputs' maximum. `live` counts the inputs if `dense`, and else has a bit for each that is not zero.

    Each option's sums run in the same order, so equal inputs give equal bits.
    """
    peak = zero = spread(0.0)
    for start in range(0, count, _BLOCK):
        option, left = np.uint64(start), live  # unsigned indices need no check for wrapping
        one = two = three = bias
        if start == count - 1:
            while left:
                index, left = _next_input(left, live, dense)
                one = multiply_add(spread(values[option, index]), load(weights, np.uint64(row) + index), one)
        while left:
            index, left = _next_input(left, live, dense)
            lanes = load(weights, np.uint64(row) + index)
            one = multiply_add(spread(values[option, index]), lanes, one)
            two = multiply_add(spread(values[option + np.uint64(1), index]), lanes, two)
            three = multiply_add(spread(values[option + np.uint64(2), index]), lanes, three)
        store(outputs, start, maximum(one, zero))
        store(outputs, start + 1, maximum(two, zero))
        store(outputs, start + 2, maximum(three, zero))
    for each in range(count):
        peak = maximum(load(outputs, each), peak)
    return peak


@inlined
def _pooled_bias(scorer: Scorer, peak: Any, count: int) -> Any:
    """The part of the third layer that all options share."""
    weights, pooled = scorer.weights, scorer.pooled
    mean = from_peak = spread(0.0)
    for option in range(count):
        mean = multiply_add(load(scorer.second, option), spread(1.0 / count), mean)
    store(pooled, 0, mean)
    store(pooled, 1, peak)
    from_mean, left = load(weights, COMPARE_ROW), positive(peak)
    while left:
        index, left = pop_lowest(left)
        row = np.int64(index) + COMPARE_ROW + 1 + WIDTH
        from_mean = multiply_add(spread(pooled[0, index]), load(weights, row), from_mean)
        from_peak = multiply_add(spread(pooled[1, index]), load(weights, row + WIDTH), from_peak)
    return multiply_add(from_mean, spread(1.0), from_peak)


@jitable
def score(scorer: Scorer, facts: Any, count: int) -> None:
    """Fill `scorer.scores` from raw facts of shape (options, facts)."""
    weights, first, second = scorer.weights, scorer.first, scorer.second
    _scale(scorer.scaling, facts, count, scorer.inputs)
    inputs = np.uint64(len(scorer.scaling))
    peak = _layer(load(weights, EMBED_ROW), weights, EMBED_ROW + 1, scorer.inputs, inputs, True, count, first)
    peak = _layer(load(weights, ENCODE_ROW), weights, ENCODE_ROW + 1, first, positive(peak), False, count, second)
    _layer(_pooled_bias(scorer, peak, count), weights, COMPARE_ROW + 1, second, positive(peak), False, count, first)
    for option in range(count):
        scorer.scores[option] = total(multiply_add(load(first, option), load(weights, SCORE_ROW), spread(0.0)))
