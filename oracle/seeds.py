"""Which seeds serve which purpose. The ranges are disjoint, so no game is used for two."""

import re
from collections.abc import Iterable

import numpy as np

from structured_policy import PolicyError, shown

EVALUATION = range(100, 300)
TEST = range(300, 500)
VALIDATION = range(500, 1000)
TRAINING = range(1000, 1 << 32)
# Short, noisy games need more seeds than those. Training passes over these two ranges.
MORE_EVALUATION = range(4_000_000_000, 4_000_100_000)
MORE_VALIDATION = range(4_000_100_000, 4_000_200_000)

MAX_GAMES = 1_000_000


def training_seeds(rng: np.random.Generator, count: int) -> range:
    while True:
        first = int(rng.integers(TRAINING.start, TRAINING.stop - count))
        if first + count <= MORE_EVALUATION.start or first >= MORE_VALIDATION.stop:
            return range(first, first + count)


def validation_seeds(count: int) -> list[int]:
    return [*VALIDATION[:count], *MORE_VALIDATION[: max(count - len(VALIDATION), 0)]]


def parse_seeds(seeds: str | Iterable[int]) -> list[int]:
    """Seeds from text such as "100-109,200". A range includes both ends."""
    if not isinstance(seeds, str):
        seeds = ",".join(map(str, seeds))
    found: list[int] = []
    for part in seeds.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,10})\s*(?:[-\u2013]\s*([0-9]{1,10})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span or span.stop > TRAINING.stop:
            raise PolicyError(f"--seeds: cannot read {shown(part)}; write them like 100-109 or 1,5,9, each under 2^32")
        if len(found) + len(span) > MAX_GAMES:
            raise PolicyError(f"--seeds: that is past the limit of {MAX_GAMES:,} games")
        found += span
    if len(set(found)) < len(found):
        raise PolicyError("--seeds: a seed is repeated, which would narrow the intervals; name each once")
    return found


def span_text(seeds: range) -> str:
    return f"{seeds[0]}-{seeds[-1]}" if seeds else "none"
