"""Sets how readily each key is pressed. The likeliest option alone would seldom be one with a rare key."""

import numpy as np

from policy_lab.data.recordings.key_log import KeySets
from policy_lab.data.recordings.options import KeyOptions
from policy_lab.report.keys import key_columns

_BIASES = np.arange(0, 4.01, 0.25)  # that are tried for a key, added to the scores of the options that hold it
_COST = 0.03  # of a bias of 1, in one key's F1: so a key that is predicted well enough is left alone
_ROUNDS = 2


def _total_f1(chosen: np.ndarray, recorded: np.ndarray) -> float:
    """Both are (decisions, keys)."""
    return float((2 * (chosen & recorded).sum(0) / np.maximum(chosen.sum(0) + recorded.sum(0), 1)).sum())


def option_biases(scores: np.ndarray, recorded: KeySets, options: KeyOptions) -> np.ndarray:
    """What to add to held-out `scores` (decisions, options) for the best mean F1 of the keys."""
    holds = key_columns(options.sets, len(options.keys))
    truth = key_columns(recorded, len(options.keys))
    biases = np.zeros(len(options.keys))

    def merit(key: int, bias: float) -> float:
        tried = np.where(np.arange(len(biases)) == key, bias, biases)
        return _total_f1(holds[(scores + holds @ tried).argmax(1)], truth) - _COST * bias

    for key in [*np.argsort(truth.sum(0))] * _ROUNDS:
        biases[key] = _BIASES[np.argmax([merit(key, bias) for bias in _BIASES])]
    return holds @ biases
