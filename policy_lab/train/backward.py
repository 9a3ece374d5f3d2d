"""The network's gradient on the CPU, worked out by hand.

At this size autograd spends most of its time between operations and on padding. Here BLAS multiplies only real
options' rows, and one compiled loop does all that lies between two products. A test holds it to autograd.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from oracle.jit.compiler import entry
from policy_lab.network import OptionScorer
from policy_lab.train.batches import Batch

Array = NDArray[np.float32]
Counts = NDArray[np.int64]


def _rectify(values: Array, bias: Array) -> None:
    for row in range(len(values)):
        for unit in range(len(bias)):
            values[row, unit] = max(values[row, unit] + bias[unit], np.float32(0))


def _rectify_backward(slopes: Array, values: Array, bias_slopes: Array) -> None:
    for row in range(len(values)):
        for unit in range(len(bias_slopes)):
            slope = slopes[row, unit] if values[row, unit] > 0 else np.float32(0)
            slopes[row, unit] = slope
            bias_slopes[unit] += slope


def _pool(encoded: Array, counts: Counts, pooled: Array) -> None:
    """Adds each decision's mean and maximum to `pooled`, which starts at zero."""
    hidden = encoded.shape[1]
    start = 0
    for decision, count in enumerate(counts):
        mean = pooled[decision, :hidden]
        maximum = pooled[decision, hidden:]
        share = np.float32(1 / count)
        for row in range(start, start + count):
            for unit in range(hidden):
                mean[unit] += encoded[row, unit] * share
            for unit in range(hidden):
                maximum[unit] = max(maximum[unit], encoded[row, unit])
        start += count


def _pool_backward(encoded: Array, counts: Counts, pooled: Array, pooled_slopes: Array, slopes: Array) -> None:
    """Adds to `slopes`. The first option that reaches a maximum takes its slope, which is then used up."""
    hidden = encoded.shape[1]
    start = 0
    for decision, count in enumerate(counts):
        maximum = pooled[decision, hidden:]
        mean_slopes = pooled_slopes[decision, :hidden]
        maximum_slopes = pooled_slopes[decision, hidden:]
        share = np.float32(1 / count)
        for row in range(start, start + count):
            for unit in range(hidden):
                slopes[row, unit] += mean_slopes[unit] * share
            for unit in range(hidden):
                taken = maximum_slopes[unit] if encoded[row, unit] == maximum[unit] else np.float32(0)
                slopes[row, unit] += taken
                maximum_slopes[unit] -= taken
        start += count


def _add_shared(compared: Array, shared: Array, counts: Counts) -> None:
    """Adds each decision's row of `shared` to its options' rows, and rectifies them."""
    start = 0
    for decision, count in enumerate(counts):
        for row in range(start, start + count):
            for unit in range(compared.shape[1]):
                compared[row, unit] = max(compared[row, unit] + shared[decision, unit], np.float32(0))
        start += count


def _score_backward(compared: Array, counts: Counts, slopes: Array, weight: Array, shared_slopes: Array) -> None:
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


def _loss_backward(scores: Array, targets: Array, counts: Counts, weights: Array, regret: bool, slopes: Array) -> None:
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


class Backward:
    """The gradient of `fit.total_loss(network, batch, regret) / size`, for a network that reads no objects.

    The parameters must stay where they are in memory, so make the `Optimiser` first.
    """

    def __init__(self, network: OptionScorer) -> None:
        parameters = dict(network.named_parameters())
        self._gradient = torch.zeros(sum(each.numel() for each in parameters.values()))
        parts = self._gradient.split([each.numel() for each in parameters.values()])
        self._values = {name: each.detach().numpy() for name, each in parameters.items()}
        self._slopes = {
            name: part.view_as(parameters[name]).numpy() for name, part in zip(parameters, parts, strict=True)
        }

    def __call__(self, batch: Batch, regret: bool, size: int) -> Tensor:
        """In the layout of `Optimiser.weights`. The next call overwrites it."""
        values = self._values
        slopes = self._slopes
        self._gradient.numpy().fill(0)
        legal = batch.legal.numpy()
        counts = legal.sum(1)
        rows = np.flatnonzero(legal)
        inputs = batch.inputs.numpy().reshape(legal.size, -1).take(rows, 0)
        targets = batch.targets.numpy().take(rows)
        weights = np.ones(len(counts), np.float32) if batch.weights is None else batch.weights.numpy()
        hidden = len(values["embed.bias"])
        own_weight = values["compare.weight"][:, :hidden]
        pooled_weight = values["compare.weight"][:, hidden:]
        score_weight = values["score.weight"][0]

        embedded = inputs @ values["embed.weight"].T
        entry(_rectify)(embedded, values["embed.bias"])
        encoded = embedded @ values["encode.weight"].T
        entry(_rectify)(encoded, values["encode.bias"])
        pooled = np.zeros((len(counts), 2 * hidden), np.float32)
        entry(_pool)(encoded, counts, pooled)
        compared = encoded @ own_weight.T
        shared = pooled @ pooled_weight.T
        shared += values["compare.bias"]
        entry(_add_shared)(compared, shared, counts)
        scores = compared @ score_weight  # the score's bias changes no probability, so its slope is 0

        score_slopes = np.empty_like(scores)
        entry(_loss_backward)(scores, targets, counts, weights / np.float32(size), regret, score_slopes)
        np.matmul(score_slopes, compared, out=slopes["score.weight"][0])
        shared_slopes = np.zeros_like(shared)
        entry(_score_backward)(compared, counts, score_slopes, score_weight, shared_slopes)
        compared_slopes = compared
        shared_slopes.sum(0, out=slopes["compare.bias"])
        np.matmul(compared_slopes.T, encoded, out=slopes["compare.weight"][:, :hidden])
        np.matmul(shared_slopes.T, pooled, out=slopes["compare.weight"][:, hidden:])
        encoded_slopes = compared_slopes @ own_weight
        entry(_pool_backward)(encoded, counts, pooled, shared_slopes @ pooled_weight, encoded_slopes)
        entry(_rectify_backward)(encoded_slopes, encoded, slopes["encode.bias"])
        np.matmul(encoded_slopes.T, embedded, out=slopes["encode.weight"])
        embedded_slopes = encoded_slopes @ values["encode.weight"]
        entry(_rectify_backward)(embedded_slopes, embedded, slopes["embed.bias"])
        np.matmul(embedded_slopes.T, inputs, out=slopes["embed.weight"])
        return self._gradient
