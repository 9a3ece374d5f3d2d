"""Played questions as tensors of inputs, with the shared inputs and the objects stored once for a decision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from oracle.play.log import Kept, split_columns
from structured_policy import Fact, Input, Schema

Inputs = NDArray[np.float32]


class InputRows(NamedTuple):
    """The three kinds of input, each as (rows, inputs)."""

    shared: Inputs
    own: Inputs
    objects: Inputs


class _Part:
    """Scales the game's columns `given` into some of a model's inputs."""

    def __init__(self, schema: Schema, inputs: Sequence[Input], given: Sequence[Fact]) -> None:
        self._schema = Schema(schema.facts, inputs) if inputs else None
        self._scaling = self._schema.scaling_for(given) if self._schema else None

    def scale(self, facts: np.ndarray) -> Inputs:
        return self._schema.scale(facts, self._scaling) if self._schema else np.zeros((len(facts), 0), np.float32)


class InputReader:
    """Turns a game's raw facts into a model's inputs."""

    def __init__(self, model: Schema, game: Schema) -> None:
        shared = set(model.shared_inputs.tolist())
        shared_columns, own_columns = split_columns(game)
        shared_inputs = [each for index, each in enumerate(model.inputs) if index in shared]
        own_inputs = [each for index, each in enumerate(model.inputs) if index not in shared]
        self._shared = _Part(model, shared_inputs, [game.facts[column] for column in shared_columns])
        self._own = _Part(model, own_inputs, [game.facts[column] for column in own_columns])
        self._model = model
        self._object_scaling = model.object_scaling_for(game.object_facts) if model.has_objects else None

    def read(self, kept: Kept) -> InputRows:
        objects = np.zeros((len(kept.objects), 0), np.float32)
        if self._model.has_objects:
            objects = self._model.scale_objects(kept.objects, self._object_scaling)
        return InputRows(self._shared.scale(kept.shared), self._own.scale(kept.own), objects)


class Observed(NamedTuple):
    """A padded batch, in the order of `OptionScorer.forward`'s arguments."""

    own: Tensor  # (decisions, options, own inputs)
    legal: Tensor  # (decisions, options)
    objects: Tensor | None  # (decisions, objects, object inputs)
    present: Tensor | None  # (decisions, objects)
    shared: Tensor  # (decisions, shared inputs)


class _Runs:
    """Flat rows, a run of them for each decision, that are padded a batch at a time."""

    def __init__(self, rows: Inputs, counts: np.ndarray, device: torch.device) -> None:
        self._counts = counts
        self._starts = np.cumsum(counts) - counts
        self._device = device
        self._rows = torch.from_numpy(rows if len(rows) else np.zeros((1, rows.shape[1]), np.float32)).to(device)

    def padded(self, chosen: np.ndarray) -> tuple[Tensor, Tensor]:
        counts = self._counts[chosen, None]
        places = np.arange(max(counts.max(), 1))
        mask = places < counts
        indices = torch.from_numpy(((self._starts[chosen, None] + places) * mask).ravel()).to(self._device)
        rows = self._rows.index_select(0, indices).view(*mask.shape, self._rows.shape[1])
        return rows, torch.from_numpy(mask).to(self._device)


class Observations:
    def __init__(self, inputs: InputRows, notes: NDArray[np.void], device: torch.device) -> None:
        self._shared = torch.from_numpy(inputs.shared).to(device)
        self._own = _Runs(inputs.own, notes["count"], device)
        self._objects = _Runs(inputs.objects, notes["object_count"], device) if inputs.objects.shape[1] else None

    def __len__(self) -> int:
        return len(self._shared)

    def batch(self, chosen: np.ndarray) -> Observed:
        objects, present = self._objects.padded(chosen) if self._objects else (None, None)
        shared = self._shared.index_select(0, torch.from_numpy(chosen).to(self._shared.device))
        return Observed(*self._own.padded(chosen), objects, present, shared)
