"""Sorts looks into kinds."""

import numpy as np
from numpy.typing import NDArray

from oracle.schema import Array

_STEP = 0.125  # looks are rounded to this, so that few are distinct
_MOST_DISTINCT = 1500
_RAREST = 3  # sightings


def _distances(looks: Array, others: Array) -> Array:
    return np.abs(looks[:, None] - others).sum(-1)


def common_looks(looks: Array, radius: float, most: int) -> Array:
    """Up to so many looks, each the one with the most others within `radius` that no earlier one has."""
    distinct, counts = np.unique(np.round(looks / _STEP) * _STEP, axis=0, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_DISTINCT]
    distinct = distinct[commonest]
    counts = counts[commonest]
    is_near = _distances(distinct, distinct) <= radius
    chosen: list[Array] = []
    while len(chosen) < most:
        support = is_near @ counts
        best = np.argmax(support + counts)
        if chosen and support[best] < _RAREST:
            break
        chosen.append(np.average(distinct[is_near[best]], axis=0, weights=counts[is_near[best]]))
        counts = counts * ~is_near[best]
    return np.array(chosen)


def kinds_of(looks: Array, kind_looks: Array) -> NDArray[np.intp]:
    return np.argmin([_distances(looks, look[None])[:, 0] for look in kind_looks], axis=0)
