"""Packs arrays small for the page. web/unpack.js reverses it."""

import base64
import gzip
import math
from typing import Any

import numpy as np


def packed(array: Any) -> dict[str, Any]:
    """Numbers as their distinct values and gzipped indices. Facts repeat, so this is exact and small."""
    values, codes = np.unique(array, return_inverse=True)
    width = 1 if len(values) <= 1 << 8 else 2 if len(values) <= 1 << 16 else 4
    # Steps between neighbours, a byte plane at a time, compress far better than the indices do.
    planes = np.diff(codes.ravel(), prepend=0).astype(f"<u{width}").view(np.uint8).reshape(-1, width).T
    return {
        "distinct": [value if math.isfinite(value) else None for value in values.tolist()],
        "width": width,
        "packed": base64.b64encode(gzip.compress(planes.tobytes(), 6, mtime=0)).decode(),
    }


def packed_columns(array: Any, steps_per_unit: int | None = None) -> list[dict[str, Any]]:
    """Each column apart. `steps_per_unit` rounds positions, which need not be exact."""
    if steps_per_unit:
        array = np.round(array * steps_per_unit) / steps_per_unit
    return [packed(column) for column in array.T]
