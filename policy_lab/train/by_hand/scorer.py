"""`OptionScorer`, forward and backward."""

import numpy as np
from torch import Tensor

from oracle.jit.compiler import entry
from policy_lab.network import OptionScorer
from policy_lab.train.batches import Batch
from policy_lab.train.by_hand import loops
from policy_lab.train.by_hand.layers import Columns, Layer, Parameters, Rows, SetEncoder
from policy_lab.train.by_hand.loops import Array


class ScorerByHand:
    """With `shared_apart`, the options' rows hold only their own inputs, and the shared ones come once a decision."""

    def __init__(self, network: OptionScorer, *, shared_apart: bool) -> None:
        self._parameters = parameters = Parameters(network)
        self._shared_apart = shared_apart
        self._own_columns = network.own_columns.numpy()
        self._shared_columns = network.shared_columns.numpy()
        own: Columns = self._own_columns if shared_apart else slice(None)
        parts: list[Columns] = [self._shared_columns] if shared_apart else []
        self._objects = None
        if network.object_inputs:
            parts.append(slice(network.inputs, None))
            width = network.object_inputs
            embed = Layer(parameters, "object_embed", slice(width), [slice(width, None)])
            self._objects = SetEncoder(embed, Layer(parameters, "object_encode"))
        self._options = SetEncoder(Layer(parameters, "embed", own, parts), Layer(parameters, "encode"))
        hidden = network.encode.in_features
        self._compare = Layer(parameters, "compare", slice(hidden), [slice(hidden, None)])

    def forward(self, options: Rows, objects: Rows | None, shared: Array | None) -> Array:
        """A score for each row, less the last bias, which changes no probability."""
        self._counts = options.counts
        parts = [] if shared is None else [shared]
        if self._objects and objects:
            parts.append(self._objects.summary(objects, *parts))
        pooled = self._options.forward(options.values, options.counts, *parts)
        compared = self._compare.forward(self._options.encode.outputs, options.counts, pooled)
        return compared @ self._parameters.values["score.weight"][0]

    def backward(self, score_slopes: Array) -> Tensor:
        """The gradient, which the next call overwrites."""
        parameters = self._parameters
        compare = self._compare
        np.matmul(score_slopes, compare.outputs, out=parameters.slopes["score.weight"][0])
        sums = compare.zero_sums()
        weight = parameters.values["score.weight"][0]
        entry(loops.score_backward)(compare.outputs, self._counts, score_slopes, weight, sums)
        compare.linear_backward(compare.outputs, sums)
        self._options.backward(compare.last_part_slopes(), compare.row_slopes())
        if self._objects:
            self._objects.backward(self._options.embed.last_part_slopes())
        return parameters.gradient

    def loss_gradient(self, batch: Batch, regret: bool, size: int) -> Tensor:
        """The gradient of `fit.total_loss(network, batch, regret) / size`."""
        options = Rows.of(batch.inputs, batch.legal)
        objects = None if batch.objects is None or batch.present is None else Rows.of(batch.objects, batch.present)
        shared = None
        if self._shared_apart:
            first_rows = np.cumsum(options.counts) - options.counts
            shared = options.values[first_rows].take(self._shared_columns, 1)
            options = options._replace(values=options.values.take(self._own_columns, 1))
        scores = self.forward(options, objects, shared)
        targets = batch.targets.numpy().take(options.places)
        weights = np.ones(len(options.counts), np.float32) if batch.weights is None else batch.weights.numpy()
        slopes = np.empty_like(scores)
        entry(loops.loss_backward)(scores, targets, options.counts, weights / np.float32(size), regret, slopes)
        return self.backward(slopes)
