"""Keeps the inputs' centres and scales at those of what the policy meets, without changing any of its answers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from policy_lab.network import OptionScorer
from policy_lab.train.reinforcement.observations import InputRows, Inputs
from structured_policy import Input, Schema

_FORGETTING = 0.05  # the least weight of the latest batch
_LEAST_SPREAD = 0.2  # as a share of the scale that the stage began with, so that a rare value cannot swamp the rest


class _Moments:
    """Of one kind of input, in the units that the stage began with."""

    def __init__(self, inputs: int) -> None:
        self.mean = np.zeros(inputs)
        self.square = np.ones(inputs)
        self.is_graded = np.zeros(inputs, bool)  # one that has only had two values, such as a one-hot, is left alone

    def add(self, rows: Inputs, weight: float) -> None:
        if len(rows):
            self.is_graded |= ((rows > rows.min(0)) & (rows < rows.max(0))).any(0)
            graded = rows[:, self.is_graded].astype(float)
            self.mean[self.is_graded] += weight * (graded.mean(0) - self.mean[self.is_graded])
            self.square[self.is_graded] += weight * ((graded**2).mean(0) - self.square[self.is_graded])

    def spread(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.square - self.mean**2, _LEAST_SPREAD**2))

    def normalised(self, rows: Inputs) -> Inputs:
        if not self.is_graded.any():
            return rows
        return np.divide(rows - self.mean, self.spread()).astype(np.float32)

    def rescaled(self, inputs: list[Input]) -> list[Input]:
        return [
            each._replace(
                center=each.center + mean * each.scale, scale=each.scale * spread, absent=(each.absent - mean) / spread
            )
            for each, mean, spread in zip(inputs, self.mean.tolist(), self.spread().tolist(), strict=True)
        ]


def _compensate(layer: nn.Linear, columns: np.ndarray, shift: np.ndarray, stretch: np.ndarray) -> None:
    """What the layer read in `columns` is now `(old - shift) / stretch`."""
    with torch.no_grad():
        weight = layer.weight[:, columns]
        layer.bias.add_(weight @ weight.new_tensor(shift))
        layer.weight[:, columns] = weight * weight.new_tensor(stretch)


class Normaliser:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._shared_columns = schema.shared_inputs
        self._own_columns = np.setdiff1d(np.arange(len(schema.inputs)), schema.shared_inputs)
        sizes = len(self._shared_columns), len(self._own_columns), len(schema.object_inputs)
        self._moments = dict(zip(InputRows._fields, map(_Moments, sizes), strict=True))
        self._batches = 0

    def _readers(self, network: OptionScorer, kind: str) -> list[tuple[nn.Linear, np.ndarray]]:
        """The layers that read a kind of input, each with the columns in which it does."""
        object_inputs = len(self._schema.object_inputs)
        if kind == "objects":
            return [(network.object_embed, np.arange(object_inputs))] if object_inputs else []
        if kind == "own":
            return [(network.embed, self._own_columns)]
        beside_objects = object_inputs + np.arange(len(self._shared_columns))
        return [
            (network.embed, self._shared_columns),
            *([(network.object_embed, beside_objects)] if object_inputs else []),
        ]

    def update(self, inputs: InputRows, network: OptionScorer) -> None:
        self._batches += 1
        for kind, moments in self._moments.items():
            old_mean = moments.mean.copy()
            old_spread = moments.spread()
            moments.add(getattr(inputs, kind), max(1 / self._batches, _FORGETTING))
            for layer, columns in self._readers(network, kind) if moments.is_graded.any() else ():
                _compensate(layer, columns, (moments.mean - old_mean) / old_spread, moments.spread() / old_spread)

    def normalised(self, inputs: InputRows) -> InputRows:
        return InputRows(*(moments.normalised(getattr(inputs, kind)) for kind, moments in self._moments.items()))

    def schema(self) -> Schema:
        """The one that scales raw facts as `normalised` leaves them."""
        schema = self._schema
        if not any(moments.is_graded.any() for moments in self._moments.values()):
            return schema
        inputs = list(schema.inputs)
        for kind, columns in (("shared", self._shared_columns), ("own", self._own_columns)):
            for column, each in zip(columns, self._moments[kind].rescaled([inputs[c] for c in columns]), strict=True):
                inputs[column] = each
        object_inputs = self._moments["objects"].rescaled(list(schema.object_inputs))
        return Schema(schema.facts, inputs, schema.ignored, schema.object_facts, object_inputs)

    def state(self) -> dict[str, Any]:
        arrays = {f"{kind}.{name}": array for kind, each in self._moments.items() for name, array in vars(each).items()}
        return {"batches": np.array(self._batches), **arrays}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._batches = int(state["batches"])
        for kind, moments in self._moments.items():
            vars(moments).update({name: state[f"{kind}.{name}"].copy() for name in vars(moments)})
