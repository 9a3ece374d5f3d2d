"""The compiled loops. Rows are flat, and `counts` says how many in a row belong to each decision."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Counts = NDArray[np.int64]


def rectify(values: Array, bias: Array) -> None:
    for row in range(len(values)):
        for unit in range(len(bias)):
            values[row, unit] = max(values[row, unit] + bias[unit], np.float32(0))


def rectify_backward(slopes: Array, values: Array, bias_slopes: Array) -> None:
    for row in range(len(values)):
        for unit in range(len(bias_slopes)):
            slope = slopes[row, unit] if values[row, unit] > 0 else np.float32(0)
            slopes[row, unit] = slope
            bias_slopes[unit] += slope


def add_shared(values: Array, shared: Array, counts: Counts) -> None:
    """Adds each decision's row of `shared` to its rows of `values`, and rectifies them."""
    start = 0
    for decision, count in enumerate(counts):
        for row in range(start, start + count):
            for unit in range(values.shape[1]):
                values[row, unit] = max(values[row, unit] + shared[decision, unit], np.float32(0))
        start += count


def add_shared_backward(slopes: Array, values: Array, counts: Counts, shared_slopes: Array) -> None:
    """Takes `slopes` back through the rectifier, and adds them up for each decision."""
    start = 0
    for decision, count in enumerate(counts):
        for row in range(start, start + count):
            for unit in range(slopes.shape[1]):
                slope = slopes[row, unit] if values[row, unit] > 0 else np.float32(0)
                slopes[row, unit] = slope
                shared_slopes[decision, unit] += slope
        start += count


def pool(encoded: Array, counts: Counts, pooled: Array) -> None:
    """Adds each decision's mean and maximum to `pooled`, which starts at zero."""
    hidden = encoded.shape[1]
    start = 0
    for decision, count in enumerate(counts):
        mean = pooled[decision, :hidden]
        maximum = pooled[decision, hidden:]
        share = np.float32(1 / max(count, 1))
        for row in range(start, start + count):
            for unit in range(hidden):
                mean[unit] += encoded[row, unit] * share
            for unit in range(hidden):
                maximum[unit] = max(maximum[unit], encoded[row, unit])
        start += count


def pool_backward(encoded: Array, counts: Counts, pooled: Array, pooled_slopes: Array, slopes: Array) -> None:
    """Adds to `slopes`. The first row that reaches a maximum takes its slope, which is then used up."""
    hidden = encoded.shape[1]
    start = 0
    for decision, count in enumerate(counts):
        maximum = pooled[decision, hidden:]
        mean_slopes = pooled_slopes[decision, :hidden]
        maximum_slopes = pooled_slopes[decision, hidden:]
        share = np.float32(1 / max(count, 1))
        for row in range(start, start + count):
            for unit in range(hidden):
                slopes[row, unit] += mean_slopes[unit] * share
            for unit in range(hidden):
                taken = maximum_slopes[unit] if encoded[row, unit] == maximum[unit] else np.float32(0)
                slopes[row, unit] += taken
                maximum_slopes[unit] -= taken
        start += count


def score_backward(compared: Array, counts: Counts, slopes: Array, weight: Array, shared_slopes: Array) -> None:
    """Turns `compared` into its own slopes, given those of the scores, and sums them for each decision."""
    start = 0
    for decision, count in enumerate(counts):
        for row in range(start, start + count):
            score_slope = slopes[row]
            for unit in range(len(weight)):
                slope = score_slope * weight[unit] if compared[row, unit] > 0 else np.float32(0)
                compared[row, unit] = slope
                shared_slopes[decision, unit] += slope
        start += count


def loss_backward(scores: Array, targets: Array, counts: Counts, weights: Array, regret: bool, slopes: Array) -> None:
    """The slopes of `fit.total_loss` in the scores. Uses `scores` up."""
    start = 0
    for decision, count in enumerate(counts):
        rows = range(start, start + count)
        top = scores[start]
        for row in rows:
            top = max(top, scores[row])
        total = np.float32(0)
        for row in rows:
            slopes[row] = np.exp(scores[row] - top)
            total += slopes[row]
        log_total = top + np.log(total)
        # First the slopes in the log-probabilities, and then through the softmax.
        pull = np.float32(0)
        for row in rows:
            scores[row] = slopes[row] / total * (targets[row] + scores[row] - log_total) if regret else -targets[row]
            pull += scores[row]
        for row in rows:
            slopes[row] = (scores[row] - slopes[row] / total * pull) * weights[decision]
        start += count
