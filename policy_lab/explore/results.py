"""The figures under the replays, each with a sentence on what it shows. web/results.js lays them out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from policy_lab.explore.replays import ReplayedPlayer
from policy_lab.report.charts import learning_curve, one_checkpoint, score_plot
from structured_policy import Policy, fold

_MOST_CONFUSION_NAMES = 12  # a larger table could not be read
_DISAGREEMENTS_LISTED = 10
_STAGE_MEANINGS = {
    "start": "is the model that training began with",
    "imitate": "copies a teacher's choices",
    "rounds": "has the model play, and learn from a teacher's corrections",
    "evolve": "tries small random changes, and moves towards those that play better",
    "ppo": "learns from the game's rewards, by trial and error",
}

Figure = dict[str, Any]


def score_figure(total: str, scores: Mapping[str, Sequence[float]], published: Mapping[str, float]) -> Figure:
    caption = (
        f"Each dot is one whole game, and further right is better ({total}). The upright line is the player's mean,"
        " and the thick bar is that mean's 95% interval."
    )
    if published:
        caption += " Diamonds are the means that others have published."
    return {"title": "How well each player plays", "caption": caption, "svg": score_plot(total, scores, published)}


def _stage_meanings(curve: Sequence[Mapping[str, Any]]) -> str:
    kinds = dict.fromkeys(point["stage"] for point in curve)
    return "".join(f" The stage '{kind}' {_STAGE_MEANINGS[kind]}." for kind in kinds if kind in _STAGE_MEANINGS)


def learning_figures(players: Sequence[ReplayedPlayer]) -> list[Figure]:
    figures = []
    for each in players:
        training = each.player.about.get("training", {}) if isinstance(each.player, Policy) else {}
        if not training.get("curve"):
            continue
        caption = (
            "A checkpoint is a pause in training, at which the model is scored on validation games that it does not"
            " learn from. "
        )
        drawn = len(training["curve"]) > 1
        caption += "The line follows that score through training." if drawn else one_checkpoint(training)
        caption += _stage_meanings(training["curve"])
        svg = learning_curve(training) if drawn else None
        figures.append({"title": f"How {each.name} learnt", "caption": caption, "svg": svg})
    return figures


def _judged_and_chosen(player: ReplayedPlayer) -> Counter[tuple[str, str]]:
    """How often each pair of names came up. A choice that ties for the best label counts as the label."""
    pairs: Counter[tuple[str, str]] = Counter()
    for replay in player.replays:
        decisions = replay.decisions
        chosen = decisions.starts + replay.choices
        is_best = decisions.shortfall(decisions.labels)[chosen] == 0
        judged = np.where(is_best, chosen, decisions.best_rows(decisions.labels))
        names = np.array(decisions.option_names, object)[decisions.options]
        pairs.update(zip(names[judged], names[chosen], strict=True))
    return pairs


def agreement_figure(player: ReplayedPlayer, judge: str) -> Figure:
    """`pairs` holds (the judge's option, the player's, a count), with options as places in `names`."""
    pairs = _judged_and_chosen(player)
    agreed = sum(count for (judged, chosen), count in pairs.items() if judged == chosen)
    caption = (
        f"In {agreed / pairs.total():.1%} of its {pairs.total():,} decisions on this page, {player.name} agrees with"
        f" the {judge}. A tie for the best counts as agreement. "
    )
    complete = len({name for pair in pairs for name in pair}) <= _MOST_CONFUSION_NAMES
    listed = pairs.most_common()
    if complete:
        caption += "Each cell counts decisions, and the shaded diagonal is agreement."
    else:
        listed = [(pair, count) for pair, count in listed if pair[0] != pair[1]][:_DISAGREEMENTS_LISTED]
        caption += "These are the commonest disagreements." if listed else ""
    names = sorted({name for pair, _ in listed for name in pair}, key=fold)
    counts = [(names.index(judged), names.index(chosen), count) for (judged, chosen), count in listed]
    return {
        "title": f"{player.name} against the {judge}",
        "caption": caption,
        "player": player.name,
        "agreement": {"names": names, "pairs": counts, "complete": complete} if listed else None,
    }
