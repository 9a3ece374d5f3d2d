"""Labelled decisions as padded batches of tensors."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from policy_lab.data.decisions import SIZE_CLASSES, Decisions, Floats, Integers, Objects, runs_of_equals, size_classes
from structured_policy import Schema

_MAX_ROWS_PER_DECISION = 32  # past this width, a batch holds fewer decisions
_ROWS_PADDED_AT_ONCE = 1 << 14


class Objective(NamedTuple):
    """With `regret`, minimise the value that the model expects to give up, less its entropy.

    That averages values over look-alike states, where cross-entropy averages probabilities
    and so charges a one-in-ten death only a tenth of a label.
    """

    regret: bool = False
    regret_cap: float | None = None

    def targets(self, decisions: Decisions) -> Floats:
        if not self.regret or decisions.temperature is None:
            return decisions.targets()
        return np.minimum(decisions.shortfall(decisions.labels), self.regret_cap or np.inf) / decisions.temperature


class Batch(NamedTuple):
    inputs: Tensor  # (decisions, options, inputs)
    legal: Tensor  # (decisions, options): false for padding
    targets: Tensor  # (decisions, options)
    weights: Tensor | None = None  # (decisions,), with a mean of 1 over all the data
    objects: Tensor | None = None  # (decisions, objects, object inputs)
    present: Tensor | None = None  # (decisions, objects): false for padding

    def split(self, sizes: list[int]) -> Iterator["Batch"]:
        fields = [[None] * len(sizes) if field is None else field.split(sizes) for field in self]
        return map(Batch._make, zip(*fields, strict=True))


class _SizeClass(NamedTuple):
    """Decisions that share batches."""

    members: Integers
    width: int
    object_width: int


class _ObjectRows:
    """Each decision's objects, held once on the device."""

    def __init__(self, objects: Objects, schema: Schema, device: torch.device) -> None:
        self._inputs = torch.from_numpy(objects.inputs(schema)).to(device)
        if not len(self._inputs):  # padding needs a row to repeat
            self._inputs = self._inputs.new_zeros((1, len(schema.object_inputs)))
        self._starts = torch.tensor(objects.starts, device=device)
        self._counts = torch.tensor(objects.counts, device=device)

    def pad(self, chosen: Tensor, width: int) -> tuple[Tensor, Tensor]:
        places = torch.arange(max(width, 1), device=chosen.device)
        present = places < self._counts[chosen, None]
        rows = (self._starts[chosen, None] + places) * present
        return self._inputs.index_select(0, rows.ravel()).view(*rows.shape, -1), present


class Batches:
    """Decisions held on the device as flat rows, and padded a batch at a time."""

    def __init__(self, decisions: Decisions, schema: Schema, objective: Objective, device: torch.device) -> None:
        self.regret = objective.regret and decisions.temperature is not None
        self.device = device
        self._inputs = torch.from_numpy(decisions.inputs(schema)).to(device)
        self._targets = self._floats(objective.targets(decisions))
        self._weights = None if decisions.weights is None else self._floats(decisions.relative_weights())
        self._starts = torch.tensor(decisions.starts, device=device)
        self._counts = torch.tensor(decisions.counts, device=device)
        # Options are read in alphabetical order, so the order of a file's rows cannot change a bit.
        self._by_name = torch.from_numpy(decisions.rows_by_name()).to(device)
        objects = decisions.objects_for(schema)
        self._objects = None if objects is None else _ObjectRows(objects, schema, device)
        object_counts = np.zeros_like(decisions.counts) if objects is None else objects.counts
        self._classes = [
            _SizeClass(members, int(decisions.counts[members].max()), int(object_counts[members].max()))
            for members in runs_of_equals(size_classes(decisions.counts) * SIZE_CLASSES + size_classes(object_counts))
        ]

    def _floats(self, values: Floats) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(self.device)

    def only(self, kept: np.ndarray) -> "Batches":
        """The decisions where `kept` is true, sharing this one's memory."""
        part = copy.copy(self)
        classes = [each._replace(members=each.members[kept[each.members]]) for each in self._classes]
        part._classes = [each for each in classes if len(each.members)]
        return part

    def _pad(self, chosen: Tensor, width: int, object_width: int) -> Batch:
        places = torch.arange(width, device=self.device)
        legal = places < self._counts[chosen, None]
        rows = self._by_name[self._starts[chosen, None] + places * legal]
        inputs = self._inputs.index_select(0, rows.ravel()).view(*rows.shape, -1)
        weights = None if self._weights is None else self._weights[chosen]
        seen = () if self._objects is None else self._objects.pad(chosen, object_width)
        return Batch(inputs, legal, self._targets[rows] * legal, weights, *seen)

    def padded(self) -> Batch:
        """Every decision in one batch, at least two wide."""
        everything = torch.arange(len(self._counts), device=self.device)
        return self._pad(everything, max(int(self._counts.max()), 2), max(each.object_width for each in self._classes))

    def shuffled(self, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Every decision once, in batches of at most `size`."""
        streams = []
        batch_counts = []
        for members, width, object_width in self._classes:
            most = max(min(size, size * _MAX_ROWS_PER_DECISION // width), 1)
            order = torch.from_numpy(rng.permutation(members)).to(self.device)
            batch_counts.append(-(-len(order) // most))
            streams.append(self._padded_parts(order.tensor_split(batch_counts[-1]), width, object_width))
        for index in rng.permutation(np.repeat(np.arange(len(streams)), batch_counts)).tolist():
            yield next(streams[index])

    def _padded_parts(self, parts: Sequence[Tensor], width: int, object_width: int) -> Iterator[Batch]:
        """Padding takes ten small operations, so many batches share them."""
        step = max(_ROWS_PADDED_AT_ONCE // (len(parts[0]) * (width + object_width)), 1)
        for start in range(0, len(parts), step):
            group = list(parts[start : start + step])
            yield from self._pad(torch.cat(group), width, object_width).split([len(part) for part in group])

    def endless(self, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        while True:
            yield from self.shuffled(size, rng)
