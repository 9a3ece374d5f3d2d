"""The network's forward pass in compiled form."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined, jitable, signed
from oracle.jit.lanes import (
    LANES,
    add,
    load,
    load_spread,
    maximum,
    multiply_add,
    pop_lowest,
    positive,
    spread,
    store,
    total,
)
from oracle.jit.packing import SCORE_ROW, Matrix, pack
from structured_policy import MAX_OBJECTS, Fact, Policy, Scaling

_ENCODE_ROW = SCORE_ROW + 1

# The rows of working memory. Those of the options or objects come after two that sum them up.
_PEAK = 0  # each column's maximum; a layer skips the columns in which it is zero
_MEAN = 1  # in `second`: each column's mean
_BIAS = 1  # in `first`: a bias that depends on the decision
_FIRST_ROW = 2

# Rows are scored three at a time, so that each row of weights is loaded once for all three.
_ROWS_AT_ONCE = 3

_FIELD_TYPES = {"column": np.int64, "asinh": np.bool_, "shared": np.bool_}
_RULE = np.dtype([(name, _FIELD_TYPES.get(name, np.float64)) for name in (*Scaling._fields, "shared")], align=True)


class Scorer(NamedTuple):
    """A model bound to a game's columns of facts, with its working memory.

    Each matrix is padded with zeros to whole blocks of LANES columns.
    """

    hidden: int
    weights: Matrix  # as `pack` lays them out
    scaling: NDArray[np.void]  # (inputs,)
    object_scaling: NDArray[np.void]  # (object inputs,)
    first: Matrix  # the layers write to this and to `second` in turn
    second: Matrix
    scores: Matrix  # (options,), less the last bias, which no choice depends on


def _aligned(rows: int, columns: int) -> Matrix:
    """Zeros that start on a cache line."""
    columns = math.ceil(columns / LANES) * LANES
    storage = np.zeros(rows * columns + 16, np.float32)
    start = -storage.ctypes.data % 64 // storage.itemsize
    return storage[start : start + rows * columns].reshape(rows, columns)


def _rules(scaling: Scaling) -> NDArray[np.void]:
    rules = np.zeros(len(scaling.column), _RULE)
    for name, values in scaling._asdict().items():
        rules[name] = values
    return rules


def make_scorer(
    policy: Policy | None, facts: Sequence[Fact], max_options: int, object_facts: Sequence[Fact] = ()
) -> Scorer:
    """With no policy, an empty scorer of the same type, so that one compiled loop serves every player."""
    scores = np.zeros(max_options, np.float32)
    if policy is None:
        no_rules = np.zeros(0, _RULE)
        return Scorer(0, _aligned(1, 1), no_rules, no_rules, _aligned(1, 1), _aligned(1, 1), scores)
    schema = policy.schema
    scaling = _rules(schema.scaling_for(facts))
    scaling["shared"][schema.shared_inputs] = True
    object_scaling = _rules(schema.object_scaling_for(object_facts))
    packed = pack(policy.weights)
    weights = _aligned(*packed.shape)
    weights[:, : policy.hidden] = packed
    rows = _FIRST_ROW + max(max_options, MAX_OBJECTS if schema.has_objects else 0) + _ROWS_AT_ONCE
    first = _aligned(rows, policy.hidden)
    second = _aligned(rows, max(policy.hidden, len(scaling), len(object_scaling)))
    return Scorer(policy.hidden, weights, scaling, object_scaling, first, second, scores)


@inlined
def _blocks(columns: int) -> int:
    return signed(np.uint64(columns + LANES - 1) // np.uint64(LANES))


@inlined
def scaled(rule: Any, raw: float) -> float:
    value = raw if raw > rule.low else rule.low
    value = value if value < rule.high else rule.high
    if rule.asinh:
        value = math.asinh(value)
    if not math.isnan(rule.equals):
        value = 1.0 if raw == rule.equals else 0.0
    return rule.absent if math.isnan(raw) else value * rule.gain + rule.offset


@inlined
def _scale(scaling: Any, facts: Any, count: int, inputs: Matrix) -> None:
    store(inputs, _PEAK, _blocks(len(scaling)) - 1, spread(0.0))
    for index in range(len(scaling)):
        rule = scaling[index]
        column = np.uint64(rule.column)  # unsigned indices need no check for wrapping
        is_live = False
        for row in range(count):
            value = scaled(rule, facts[row, column])
            inputs[np.uint64(_FIRST_ROW + row), index] = value
            is_live |= value != 0
        inputs[_PEAK, index] = is_live


@inlined
def _layer(
    biases: Matrix, bias_row: int, weights: Matrix, row: int, values: Matrix, blocks: int, count: int, outputs: Matrix
) -> None:
    """Rectified outputs for `count` rows of `values`. `row` holds the weights of the first of `blocks` blocks.

    Each row's sums run in the same order, so equal inputs give equal bits wherever they stand.
    """
    zero = spread(0.0)
    end = _FIRST_ROW + count
    for block in range(_blocks(weights.shape[1])):
        bias = load(biases, bias_row, block)
        peak = zero
        for start in range(_FIRST_ROW, end, _ROWS_AT_ONCE):
            one = two = three = bias
            for input_block in range(blocks):
                live = positive(load(values, _PEAK, input_block))
                while live and start == end - 1:
                    lane, live = pop_lowest(live)
                    column = input_block * LANES + lane
                    one = multiply_add(load_spread(values, start, column), load(weights, row + column, block), one)
                while live:
                    lane, live = pop_lowest(live)
                    column = input_block * LANES + lane
                    lanes = load(weights, row + column, block)
                    one = multiply_add(load_spread(values, start, column), lanes, one)
                    two = multiply_add(load_spread(values, start + 1, column), lanes, two)
                    three = multiply_add(load_spread(values, start + 2, column), lanes, three)
            store(outputs, start, block, maximum(one, zero))
            store(outputs, start + 1, block, maximum(two, zero))
            store(outputs, start + 2, block, maximum(three, zero))
            peak = maximum(one, peak)
            if start + 1 < end:
                peak = maximum(two, peak)
            if start + 2 < end:
                peak = maximum(three, peak)
        store(outputs, _PEAK, block, peak)


@inlined
def _pooled_bias(scorer: Scorer, bias_row: int, row: int) -> None:
    """The part of a layer that all rows share: its bias, and what it reads of the mean and the maximum in `second`."""
    weights = scorer.weights
    pooled = scorer.second
    blocks = _blocks(weights.shape[1])
    for block in range(blocks):
        from_mean = load(weights, bias_row, block)
        from_peak = spread(0.0)
        for input_block in range(blocks):
            live = positive(load(pooled, _PEAK, input_block))
            while live:
                lane, live = pop_lowest(live)
                column = input_block * LANES + lane
                mean_weights = load(weights, row + column, block)
                peak_weights = load(weights, row + scorer.hidden + column, block)
                from_mean = multiply_add(load_spread(pooled, _MEAN, column), mean_weights, from_mean)
                from_peak = multiply_add(load_spread(pooled, _PEAK, column), peak_weights, from_peak)
        store(scorer.first, _BIAS, block, add(from_mean, from_peak))


@inlined
def _rounded(lanes: Any, large: Any) -> Any:
    """Each lane, rounded to the spacing of floats near `large`."""
    return multiply_add(large, spread(-1.0), add(lanes, large))


@inlined
def _mean_in_any_order(values: Matrix, block: int, count: int) -> Any:
    """Each value is split into a coarse and a fine part, on grids on which their sums are exact."""
    zero = spread(0.0)
    coarse_grid = multiply_add(load(values, _PEAK, block), spread(4.0 * count), zero)
    fine_grid = multiply_add(coarse_grid, spread(4.0 * count / 2**23), zero)
    coarse_sum = fine_sum = zero
    for row in range(_FIRST_ROW, _FIRST_ROW + count):
        lanes = load(values, row, block)
        coarse = _rounded(lanes, coarse_grid)
        coarse_sum = add(coarse_sum, coarse)
        fine_sum = add(fine_sum, _rounded(multiply_add(coarse, spread(-1.0), lanes), fine_grid))
    return multiply_add(add(coarse_sum, fine_sum), spread(1.0 / count), zero)


@jitable
def _read_objects(scorer: Scorer, facts: Any, objects: Any, count: int, embed_row: int) -> None:
    """Leave the bias of the options' first layer in `first`, with the summary of the objects added."""
    hidden, weights, scaling, object_scaling, first, second, _ = scorer
    blocks = _blocks(hidden)
    summary_row = embed_row + 1 + len(scaling)
    count_row = summary_row + 2 * hidden
    encode_row = count_row + 1
    object_row = encode_row + 1 + hidden
    for block in range(blocks):
        bias = load(weights, object_row, block)
        row = object_row + 1 + len(object_scaling)
        for index in range(len(scaling)):
            rule = scaling[index]
            if rule.shared:
                bias = multiply_add(spread(scaled(rule, facts[0, rule.column])), load(weights, row, block), bias)
                row += 1
        store(first, _BIAS, block, bias)
    _scale(object_scaling, objects, count, second)
    _layer(first, _BIAS, weights, object_row + 1, second, _blocks(len(object_scaling)), count, first)
    _layer(weights, encode_row, weights, encode_row + 1, first, blocks, count, second)
    for block in range(blocks):
        store(second, _MEAN, block, _mean_in_any_order(second, block, count))
    _pooled_bias(scorer, embed_row, summary_row)
    for block in range(blocks):
        from_count = load(weights, count_row, block)
        store(first, _BIAS, block, multiply_add(spread(math.log1p(count)), from_count, load(first, _BIAS, block)))


@inlined
def _score_options(scorer: Scorer, count: int, input_blocks: int, embed_row: int) -> None:
    """From the inputs in `second`, and the first layer's bias in `first`."""
    hidden, weights, _, _, first, second, scores = scorer
    blocks = _blocks(weights.shape[1])
    compare_row = _ENCODE_ROW + 1 + hidden
    _layer(first, _BIAS, weights, embed_row + 1, second, input_blocks, count, first)
    _layer(weights, _ENCODE_ROW, weights, _ENCODE_ROW + 1, first, blocks, count, second)
    for block in range(blocks):
        mean = spread(0.0)
        for option in range(count):
            mean = multiply_add(load(second, _FIRST_ROW + option, block), spread(1.0 / count), mean)
        store(second, _MEAN, block, mean)
    _pooled_bias(scorer, compare_row, compare_row + 1 + hidden)
    _layer(first, _BIAS, weights, compare_row + 1, second, blocks, count, first)
    for option in range(count):
        products = spread(0.0)
        for block in range(blocks):
            products = multiply_add(load(first, _FIRST_ROW + option, block), load(weights, SCORE_ROW, block), products)
        scores[option] = total(products)


@jitable
def score(scorer: Scorer, facts: Any, count: int, objects: Any, object_count: int) -> None:
    """Fill `scorer.scores` from the first rows of raw facts (options, facts) and objects (objects, object facts)."""
    hidden, weights, scaling, object_scaling, first, second, _ = scorer
    embed_row = _ENCODE_ROW + (1 + hidden) + (1 + 3 * hidden)
    if object_count > 0 and len(object_scaling) > 0:
        _read_objects(scorer, facts, objects, object_count, embed_row)
    else:
        for block in range(_blocks(hidden)):
            store(first, _BIAS, block, load(weights, embed_row, block))
    _scale(scaling, facts, count, second)
    if weights.shape[1] == LANES and first.shape[1] == LANES and second.shape[1] == LANES:
        _score_options(scorer, count, 1, embed_row)  # a copy for the usual width, in which the strides are constants
    else:
        _score_options(scorer, count, _blocks(len(scaling)), embed_row)
