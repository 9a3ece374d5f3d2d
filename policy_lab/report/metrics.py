"""How well a model's probabilities match labelled decisions."""

from typing import Any

import numpy as np

from policy_lab.data.decisions import Decisions, Floats, Integers

_CALIBRATION_BINS = 10
MAX_CONFUSION_NAMES = 50


def cross_entropy(decisions: Decisions, scores: Floats) -> float:
    return float(-(decisions.targets() * decisions.log_softmax(scores)).sum() / len(decisions))


def _calibration_error(confidence: Floats, outcome: Floats) -> float:
    """The mean gap between the chosen option's probability and its label's, over ten bins of confidence."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - outcome)).sum() / len(confidence))


def by_option(names: tuple[str, ...], labelled: Integers, chosen: Integers) -> dict[str, Any]:
    used = np.union1d(labelled, chosen)
    labelled, chosen, count = np.searchsorted(used, labelled), np.searchsorted(used, chosen), len(used)
    hits = np.bincount(labelled[labelled == chosen], minlength=count)
    f1 = 2 * hits / (np.bincount(labelled, minlength=count) + np.bincount(chosen, minlength=count))
    report: dict[str, Any] = {"macro_f1": float(f1.mean()), "f1": None, "confusion": None}
    if count <= MAX_CONFUSION_NAMES:
        shown = [names[index] for index in used]
        table = np.bincount(labelled * count + chosen, minlength=count * count).reshape(count, count).tolist()
        report["f1"] = dict(zip(shown, f1.tolist(), strict=True))
        report["confusion"] = {name: dict(zip(shown, row, strict=True)) for name, row in zip(shown, table, strict=True)}
    return report


def measure(decisions: Decisions, scores: Floats) -> dict[str, Any]:
    """A decision's label is its highest-labelled option, the earliest if several tie."""
    labelled, chosen = decisions.best_rows(decisions.labels), decisions.best_rows(scores, ties_by_name=True)
    confidence = np.exp(decisions.log_softmax(scores)[chosen])
    return {
        "decisions": len(decisions),
        "cross_entropy": cross_entropy(decisions, scores),
        "agreement": float((labelled == chosen).mean()),
        "calibration_error": _calibration_error(confidence, decisions.targets()[chosen]),
        "baselines": {
            "first_option": {"agreement": float((labelled == decisions.starts).mean())},
            "uniform": {
                "agreement": float((1 / decisions.counts).mean()),
                "cross_entropy": float(np.log(decisions.counts).mean()),
            },
        },
        **by_option(decisions.option_names, decisions.options[labelled], decisions.options[chosen]),
    }
