"""A training run's state in one safetensors file, replaced whole, so that a kill loses only the last steps."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from structured_policy import PolicyError, staged

FILE = "checkpoint.safetensors"

Arrays = dict[str, Any]


@dataclass
class Progress:
    """`run` is what must be the same to resume. `stage` and `step` say what comes next."""

    run: dict[str, Any]
    stage: int = 0
    step: int = 0
    seconds: float = 0.0
    best: dict[str, Any] | None = None  # the point of the curve that `best_weights` come from
    curve: list[dict[str, Any]] = field(default_factory=list)
    schema: dict[str, Any] = field(default_factory=dict)
    best_weights: Arrays = field(default_factory=dict)
    stage_state: Arrays = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        plain = asdict(self)
        arrays = {
            f"{group}/{name}": np.array(array, order="C")
            for group in ("best_weights", "stage_state")
            for name, array in plain.pop(group).items()
        }
        with staged(folder / FILE) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays, {"progress": json.dumps(plain)}))

    @classmethod
    def load(cls, folder: Path) -> "Progress":
        try:
            with safetensors.safe_open(folder / FILE, "numpy") as file:
                progress = cls(**json.loads(file.metadata()["progress"]))
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, _, name = key.partition("/")
                    getattr(progress, group)[name] = file.get_tensor(key)
        except (safetensors.SafetensorError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise PolicyError(f"{folder / FILE} is damaged ({error}); start again with --force") from None
        return progress
