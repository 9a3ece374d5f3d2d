"""A model's weights as one matrix, which the compiled scorer reads and evolution changes.

It has a column for each hidden unit. The score's weights come first. Each other layer is a row for its bias, and then
a row for each of its inputs.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structured_policy import Schema, tensor_shapes

Matrix = NDArray[np.float32]

SCORE_ROW = 0
LAYERS = ("encode", "compare", "embed", "object_encode", "object_embed")


def pack(weights: Mapping[str, Any]) -> Matrix:
    """The score's bias is left out, as no choice depends on it."""
    rows = [weights["score.weight"]]
    for name in LAYERS:
        if f"{name}.bias" in weights:
            rows += [weights[f"{name}.bias"], weights[f"{name}.weight"].T]
    return np.vstack(rows)


def unpack(packed: Matrix, schema: Schema) -> dict[str, Matrix]:
    shapes = tensor_shapes(schema, packed.shape[1])
    weights = {"score.weight": packed[SCORE_ROW, None], "score.bias": np.zeros(1, np.float32)}
    row = SCORE_ROW + 1
    for name in LAYERS:
        if f"{name}.bias" in shapes:
            end = row + 1 + shapes[f"{name}.weight"][1]
            weights[f"{name}.bias"] = packed[row]
            weights[f"{name}.weight"] = packed[row + 1 : end].T
            row = end
    return weights
