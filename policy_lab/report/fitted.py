"""What `train` says of a model that was fitted to decisions, on the terminal and on its card."""

from collections.abc import Mapping
from typing import Any

from policy_lab.outputs import figure, text_table
from policy_lab.report.cards import markdown_table, model_card, plain
from structured_policy import Policy

_MEASURES = ("cross_entropy", "agreement", "calibration_error")
_IMPORTANCE_HEADER = ("fact", "importance")
_IMPORTANCE = "A fact's importance is how much the held-out cross-entropy rises when its values are shuffled."
_NO_BETTER = (
    "This model is no better than guessing on held-out decisions. "
    "The facts do not explain the labels, or there are too few decisions to show it."
)


def _measures(report: Mapping[str, Any]) -> dict[str, float]:
    measures = {name: report[name] for name in _MEASURES}
    if "ndcg" in report:
        measures |= {"ndcg@10": report["ndcg"]["10"], "mrr": report["mrr"]}
    return measures


def _importance_rows(report: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(name, f"{round(rise, 3) + 0:.3f}") for name, rise in report.get("importance", {}).items()]


def _held_out_sentence(report: Mapping[str, Any]) -> str:
    return f"Held out: {report['held_out']}." if "held_out" in report else ""


def _verdicts(report: Mapping[str, Any]) -> list[str]:
    """What a reader must not miss."""
    sentences = []
    if "play" in report:
        play = report["play"]
        sentences.append(
            f"Mean {play['total']} in {play['game']} on validation seeds {play['seeds']}: "
            f"{figure(play['before'])} before, {figure(play['after'])} after."
        )
    if report.get("better_than_guessing") is False:
        sentences.append(_NO_BETTER)
    return sentences


def result_text(summary: str, report: Mapping[str, Any]) -> str:
    rows = _importance_rows(report)
    measures = ", ".join(f"{name} {figure(value)}" for name, value in _measures(report).items())
    guess = figure(report["baselines"]["uniform"]["cross_entropy"])
    lines = [
        *([_IMPORTANCE, text_table(_IMPORTANCE_HEADER, rows)] if rows else []),
        summary,
        figure(_held_out_sentence(report)),
        f"{report['measured_on']}: {measures} (a guess has cross_entropy {guess})",
        *_verdicts(report),
    ]
    return "\n".join(filter(None, lines))


def fitted_card(policy: Policy, report: Mapping[str, Any]) -> str:
    uniform = report["baselines"]["uniform"]
    measures = _measures(report)
    results = [
        *map(plain, _verdicts(report)),
        plain(f"{report['measured_on']}: {report['decisions']:,} decisions. {_held_out_sentence(report)}".strip()),
        markdown_table(
            ("measure", "model", "uniform guess"),
            [[name, value, uniform.get(name, "")] for name, value in measures.items()],
        ),
    ]
    sections = {"Results": "\n\n".join(results), "Training": plain(policy.about["training"]["summary"])}
    if report.get("importance"):
        sections["Importance"] = f"{_IMPORTANCE}\n\n{markdown_table(_IMPORTANCE_HEADER, _importance_rows(report))}"
    return model_card(policy, measures, sections)
