"""A training run's state in one safetensors file, replaced whole, so that a kill loses only the last steps."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from structured_policy import Policy, PolicyError, Schema, staged

FILE = "checkpoint.safetensors"
_ARRAY_GROUPS = ("best_weights", "stage_state")


@dataclass
class Checkpoint:
    identity: dict[str, Any]  # what must be the same to resume
    steps: list[int]  # that each stage has taken
    stage: int = 0  # the one that is running, or comes next
    progress: float = 0.0  # through it
    seconds: float = 0.0
    curve: list[dict[str, Any]] = field(default_factory=list)  # a point for each validation
    best: dict[str, Any] | None = None  # the point that the best model comes from
    best_scores: list[list[float]] = field(default_factory=list)  # its validation games, by variant
    best_schema: dict[str, Any] = field(default_factory=dict)
    best_weights: dict[str, Any] = field(default_factory=dict)
    stage_state: dict[str, Any] = field(default_factory=dict)

    def best_policy(self) -> Policy | None:
        return None if self.best is None else Policy(Schema.from_json(self.best_schema), self.best_weights)

    def save(self, folder: Path) -> None:
        plain = dict(vars(self))
        arrays = {
            f"{group}/{name}": np.array(array, order="C")
            for group in _ARRAY_GROUPS
            for name, array in plain.pop(group).items()
        }
        with staged(folder / FILE) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays, {"checkpoint": json.dumps(plain)}))

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        try:
            with safetensors.safe_open(folder / FILE, "numpy") as file:
                checkpoint = cls(**json.loads(file.metadata()["checkpoint"]))
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, _, name = key.partition("/")
                    getattr(checkpoint, group)[name] = file.get_tensor(key)
        except (safetensors.SafetensorError, ValueError, TypeError, KeyError, AttributeError):
            fix = "continue from its model with --from, or start again with --force"
            raise PolicyError(f"{folder / FILE} is damaged, or from another release; {fix}") from None
        return checkpoint
