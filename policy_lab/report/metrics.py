"""How well a model's scores match labelled decisions. Every mean honours the decisions' weights."""

from typing import Any

import numpy as np

from policy_lab.data.decisions import DataError, Decisions, Floats, Integers, ranges

_CALIBRATION_BINS = 10
MAX_CONFUSION_NAMES = 50
NDCG_DEPTHS = (1, 5, 10)


def _mean(decisions: Decisions, per_decision: np.ndarray) -> float:
    return float(np.average(per_decision, weights=decisions.weights))


def losses(decisions: Decisions, scores: Floats) -> Floats:
    """(decisions,): each one's cross-entropy."""
    return -decisions.each(np.add, decisions.targets() * decisions.log_softmax(scores))


def cross_entropy(decisions: Decisions, scores: Floats) -> float:
    return _mean(decisions, losses(decisions, scores))


def beats_guessing(decisions: Decisions, scores: Floats) -> bool:
    """Whether the cross-entropy is below a uniform guess's by more than two standard errors, taken over groups."""
    gains = np.log(decisions.counts) - losses(decisions, scores)
    mean = _mean(decisions, gains)
    groups = np.unique(decisions.groups, return_inverse=True)[1]
    deviations = np.bincount(groups, (gains - mean) * decisions.relative_weights())
    return bool(mean > 2 * np.linalg.norm(deviations) / len(decisions) + 1e-9)


def _calibration_error(confidence: Floats, outcome: Floats, weights: Floats) -> float:
    """The mean gap between the chosen option's probability and its label's, over ten bins of confidence."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, (confidence - outcome) * weights)).sum() / weights.sum())


def by_option(
    names: tuple[str, ...], labelled: Integers, chosen: Integers, weights: Floats | None = None
) -> dict[str, Any]:
    """Each option's F1, their mean, and the confusion table, which counts decisions whatever their weights."""
    used = np.union1d(labelled, chosen)
    count = len(used)
    labelled = np.searchsorted(used, labelled)
    chosen = np.searchsorted(used, chosen)
    weights = np.ones(len(chosen)) if weights is None else weights
    hits = np.bincount(labelled, weights * (labelled == chosen), count)
    f1 = 2 * hits / (np.bincount(labelled, weights, count) + np.bincount(chosen, weights, count))
    report: dict[str, Any] = {"macro_f1": float(f1.mean()), "f1": None, "confusion": None}
    if count <= MAX_CONFUSION_NAMES:
        shown = [names[index] for index in used]
        table = np.bincount(labelled * count + chosen, minlength=count * count).reshape(count, count).tolist()
        report["f1"] = dict(zip(shown, f1.tolist(), strict=True))
        report["confusion"] = {name: dict(zip(shown, row, strict=True)) for name, row in zip(shown, table, strict=True)}
    return report


def ranking_measures(decisions: Decisions, scores: Floats) -> dict[str, Any]:
    """NDCG at each of `NDCG_DEPTHS`, and the mean reciprocal rank of the first relevant option.

    A grade is worth 2^grade - 1. Without grades, the highest-labelled options are relevant. Equal scores rank by name.
    """
    best = decisions.shortfall(decisions.labels) == 0
    gains = best.astype(float) if decisions.grades is None else np.exp2(decisions.grades) - 1
    owners = decisions.spread(np.arange(len(decisions)))
    ranked = gains[np.lexsort((decisions.options, -scores, owners))]
    ideal = gains[np.lexsort((-gains, owners))]
    ranks = ranges(np.ones(len(decisions), int), decisions.counts)
    ndcg = {}
    for depth in NDCG_DEPTHS:
        discounts = (ranks <= depth) / np.log2(ranks + 1)
        ratios = decisions.each(np.add, ranked * discounts) / decisions.each(np.add, ideal * discounts)
        ndcg[str(depth)] = _mean(decisions, ratios)
    return {"ndcg": ndcg, "mrr": _mean(decisions, decisions.each(np.maximum, (ranked > 0) / ranks))}


def measure(decisions: Decisions, scores: Floats) -> dict[str, Any]:
    """A decision's label is its highest-labelled option, the earliest if several tie.

    Graded decisions agree if any option of the top grade is chosen, and add the `ranking_measures`.
    Decisions of no weight are left out.
    """
    kept = decisions.relative_weights() > 0
    if not kept.any():
        raise DataError("there are no labelled decisions to measure; name other data or another --split")
    if not kept.all():
        scores = scores[decisions.spread(kept)]
        decisions = decisions.take(np.flatnonzero(kept))
    labelled = decisions.best_rows(decisions.labels)
    chosen = decisions.best_rows(scores, ties_by_name=True)
    right_options: np.ndarray = np.ones(len(decisions))
    if decisions.grades is not None:
        right = decisions.shortfall(decisions.labels) == 0
        labelled = np.where(right[chosen], chosen, labelled)
        right_options = decisions.each(np.add, right.astype(int))
    first_is_right = decisions.labels[decisions.starts] == decisions.labels[labelled]
    confidence = np.exp(decisions.log_softmax(scores)[chosen])
    weights = decisions.relative_weights()
    return {
        "decisions": len(decisions),
        "cross_entropy": cross_entropy(decisions, scores),
        "agreement": _mean(decisions, labelled == chosen),
        "calibration_error": _calibration_error(confidence, decisions.targets()[chosen], weights),
        **({} if decisions.grades is None else ranking_measures(decisions, scores)),
        "baselines": {
            "first_option": {"agreement": _mean(decisions, first_is_right)},
            "uniform": {
                "agreement": _mean(decisions, right_options / decisions.counts),
                "cross_entropy": _mean(decisions, np.log(decisions.counts)),
            },
        },
        **by_option(decisions.option_names, decisions.options[labelled], decisions.options[chosen], weights),
    }
