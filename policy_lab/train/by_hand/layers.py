"""The parts that the scorer and the critic are made of. Each keeps what its last `forward` saw, for `backward`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from oracle.jit.compiler import entry
from policy_lab.train.by_hand import loops
from policy_lab.train.by_hand.loops import Array, Counts

Columns = slice | NDArray[np.int64]


class Rows(NamedTuple):
    """A padded batch's real rows."""

    values: Array  # (rows, columns)
    counts: Counts  # (decisions,)
    places: NDArray[np.int64]  # (rows,): where each one stands in the flattened padding

    @classmethod
    def of(cls, padded: Tensor, mask: Tensor) -> "Rows":
        is_real = mask.numpy()
        places = np.flatnonzero(is_real)
        values = padded.numpy().reshape(is_real.size, padded.shape[-1]).take(places, 0)
        return cls(values, is_real.sum(1), places)


class Parameters:
    """A module's parameters and their slopes by name, as NumPy views.

    The parameters must stay where they are in memory, so make the `Optimiser` first.
    """

    def __init__(self, module: nn.Module) -> None:
        parameters = dict(module.named_parameters())
        sizes = [each.numel() for each in parameters.values()]
        self.gradient = torch.zeros(sum(sizes))  # in the layout of `Optimiser.weights`
        parts = zip(parameters, self.gradient.split(sizes), strict=True)
        self.values = {name: each.detach().numpy() for name, each in parameters.items()}
        self.slopes = {name: part.view_as(parameters[name]).numpy() for name, part in parts}


class Layer:
    """A linear layer and its rectifier. Beside each row, it may read parts that all of a decision's rows share.

    `own` and `shared` say which of the weight's columns read the rows, and which read each of those parts.
    """

    def __init__(
        self, parameters: Parameters, name: str, own: Columns = slice(None), shared: Sequence[Columns] = ()
    ) -> None:
        self._weight = parameters.values[f"{name}.weight"]
        self._bias = parameters.values[f"{name}.bias"]
        self._weight_slopes = parameters.slopes[f"{name}.weight"]
        self._bias_slopes = parameters.slopes[f"{name}.bias"]
        self._own = own
        self._shared = shared

    def forward(self, rows: Array, counts: Counts, *parts: Array) -> Array:
        self._rows = rows
        self._counts = counts
        self._parts = parts
        self.outputs = rows @ np.ascontiguousarray(self._weight[:, self._own].T)
        if not parts:
            entry(loops.rectify)(self.outputs, self._bias)
            return self.outputs
        added = self._bias
        for part, columns in zip(parts, self._shared, strict=True):
            added = added + part @ self._weight[:, columns].T
        entry(loops.add_shared)(self.outputs, added, counts)
        return self.outputs

    def backward(self, slopes: Array) -> None:
        """Write the parameters' slopes, given the outputs', which this uses up."""
        sums = self.zero_sums()
        if self._parts:
            entry(loops.add_shared_backward)(slopes, self.outputs, self._counts, sums)
        else:
            entry(loops.rectify_backward)(slopes, self.outputs, sums[0])
        self.linear_backward(slopes, sums)

    def zero_sums(self) -> Array:
        return np.zeros((len(self._counts) if self._parts else 1, len(self._bias)), np.float32)

    def linear_backward(self, slopes: Array, sums: Array) -> None:
        """`backward`, given the slopes from before the rectifier and their sum for each decision."""
        self._slopes = slopes
        self._sums = sums
        sums.sum(0, out=self._bias_slopes)
        self._weight_slopes[:, self._own] = slopes.T @ self._rows
        for part, columns in zip(self._parts, self._shared, strict=True):
            self._weight_slopes[:, columns] = sums.T @ part

    def row_slopes(self) -> Array:
        return self._slopes @ self._weight[:, self._own]

    def last_part_slopes(self) -> Array:
        return self._sums @ self._weight[:, self._shared[-1]]


class SetEncoder:
    """Two layers on each row, and then the mean and the maximum of each decision's rows, side by side."""

    def __init__(self, embed: Layer, encode: Layer) -> None:
        self.embed = embed
        self.encode = encode

    def forward(self, rows: Array, counts: Counts, *parts: Array) -> Array:
        self._counts = counts
        encoded = self.encode.forward(self.embed.forward(rows, counts, *parts), counts)
        self._pooled = np.zeros((len(counts), 2 * encoded.shape[1]), np.float32)
        entry(loops.pool)(encoded, counts, self._pooled)
        return self._pooled

    def summary(self, rows: Rows, *parts: Array) -> Array:
        """`forward`, and a last column of log(1 + count)."""
        pooled = self.forward(rows.values, rows.counts, *parts)
        return np.column_stack([pooled, np.log1p(rows.counts, dtype=np.float32)])

    def backward(self, pooled_slopes: Array, row_slopes: Array | None = None) -> None:
        """Uses up the slopes of `forward` or `summary`, and those of the encoded rows if anything else read them."""
        encoded = self.encode.outputs
        slopes = np.zeros_like(encoded) if row_slopes is None else row_slopes
        pooled_slopes = np.ascontiguousarray(pooled_slopes[:, : self._pooled.shape[1]])
        entry(loops.pool_backward)(encoded, self._counts, self._pooled, pooled_slopes, slopes)
        self.encode.backward(slopes)
        self.embed.backward(self.encode.row_slopes())
