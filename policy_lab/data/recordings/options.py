"""A recording's options, which are sets of held keys."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from oracle.keys import held_keys, keys_name
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.finding import MAX_KEYS, Recording
from policy_lab.data.recordings.key_log import KeySets
from structured_policy import fold

MAX_COMBINATIONS = 32

_RAREST = 0.001  # of the decisions. A rarer set of several keys is a slip between two others


class KeyOptions:
    def __init__(self, keys: Sequence[str], names: Iterable[str]) -> None:
        """`keys` give the bits their meaning."""
        self.keys = tuple(keys)
        self.names = tuple(sorted(set(names), key=fold))
        self.sets = np.array([self.key_set(held_keys(name)) for name in self.names], np.uint32)

    def __len__(self) -> int:
        return len(self.names)

    def key_set(self, keys: Iterable[str]) -> int:
        return sum(1 << self.keys.index(key) for key in keys)

    def nearest(self, held: KeySets) -> NDArray[np.int64]:
        """For each set, the option that differs from it in the fewest keys, and that adds none if it can."""
        sets, indices = np.unique(held, return_inverse=True)
        added = np.bitwise_count(self.sets & ~sets[:, None])
        return (2 * np.bitwise_count(self.sets ^ sets[:, None]) + added).argmin(1)[indices]

    def swapped(self, swaps: Mapping[str, str]) -> KeySets:
        """Each option's keys in a mirror."""
        return np.array([self.key_set(_swapped(held_keys(name), swaps)) for name in self.names], np.uint32)


def _swapped(keys: Iterable[str], swaps: Mapping[str, str]) -> frozenset[str]:
    return frozenset(swaps.get(key, key) for key in keys)


def count_key_sets(recording: Recording) -> Counter[frozenset[str]]:
    """For how many decisions each set of keys is the label."""
    keys = recording.keys
    counts: Counter[int] = Counter()
    for take in recording.takes:
        for labels in take.all_labels(keys):
            sets, times = np.unique(labels.played[labels.usable], return_counts=True)
            counts.update(dict(zip(sets.tolist(), times.tolist(), strict=True)))
    return Counter(
        {frozenset(key for bit, key in enumerate(keys) if held >> bit & 1): count for held, count in counts.items()}
    )


def common_options(counts: Counter[frozenset[str]], swaps: Mapping[str, str], known: Iterable[str] = ()) -> KeyOptions:
    """Every key that was held is in an option, however rare it is. The `known` options stay."""
    ranked = sorted(counts, key=lambda keys: (-counts[keys], keys_name(keys)))
    common = [keys for keys in ranked if len(keys) > 1 and counts[keys] >= _RAREST * counts.total()]
    chosen = {*(keys for keys in ranked if len(keys) <= 1), *common[:MAX_COMBINATIONS], *map(held_keys, known)}
    for keys in ranked:
        if not keys <= frozenset().union(*chosen):
            chosen.add(keys)
    chosen |= {_swapped(keys, swaps) for keys in chosen}
    used = sorted(frozenset().union(*chosen))
    if len(used) > MAX_KEYS:
        raise DataError(f"the model would have {len(used)} keys, past the limit of {MAX_KEYS}; use fewer")
    return KeyOptions(used, map(keys_name, chosen))
