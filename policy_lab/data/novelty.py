"""Tells new decisions from repeated ones, in memory that does not grow."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from policy_lab.data.decisions import Decisions

MAX_DECISIONS = 100_000_000  # of a data set; there, about one new decision in a hundred is taken for a repeat

_WORDS = 1 << 24  # 128 MB, touched only as it fills
_BITS_PER_KEY = 8

Keys = NDArray[np.uint64]


def keys_of(decisions: Decisions) -> Keys:
    """Two random-looking words for each decision's facts: (decisions, 2)."""
    contents = [rows.tobytes() for rows in np.split(decisions.rows, np.cumsum(decisions.counts))[:-1]]
    if decisions.objects is not None:
        seen = np.split(decisions.objects.rows, np.cumsum(decisions.objects.counts))[:-1]
        contents = [own + b"objects" + objects.tobytes() for own, objects in zip(contents, seen, strict=True)]
    digests = b"".join(hashlib.blake2b(content, digest_size=16).digest() for content in contents)
    return np.frombuffer(digests, "<u8").reshape(-1, 2)


class Seen:
    """A blocked Bloom filter. It never lets a repeat through, and what it wrongly drops is the same on every run."""

    def __init__(self) -> None:
        self._words = np.zeros(_WORDS, np.uint64)

    @staticmethod
    def _marks(keys: Keys) -> tuple[Keys, Keys]:
        positions = keys[:, 1:] >> np.arange(0, 6 * _BITS_PER_KEY, 6, dtype=np.uint64) & np.uint64(63)
        return keys[:, 0] % np.uint64(_WORDS), np.bitwise_or.reduce(np.uint64(1) << positions, 1)

    def new(self, keys: Keys) -> NDArray[np.intp]:
        """The indices of the keys that were not added before, each key once."""
        first = np.sort(np.unique(keys[:, 0], return_index=True)[1])
        words, bits = self._marks(keys[first])
        return first[self._words[words] & bits != bits]

    def add(self, keys: Keys) -> None:
        np.bitwise_or.at(self._words, *self._marks(keys))
