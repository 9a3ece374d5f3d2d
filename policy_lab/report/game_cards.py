"""The cards of a game's model and of a game's data set."""

import json
from collections.abc import Mapping
from typing import Any

from policy_lab.outputs import figure
from policy_lab.report.cards import card, markdown_table, model_card, plain
from structured_policy import SIGHT_FILE, Policy

_TEACHERS = {
    "rule": "the game's hand-written rule",
    "search": "a search over the simulator",
    "server": "a decision server",
    "function": "a Python function",
    "model": "another model",
}
_FROM_PICTURES = f"""`{SIGHT_FILE}` turns the game's pictures into such requests. That needs the package's extra `lab`.

```python
from oracle import ScreenPolicy

policy = ScreenPolicy.from_pretrained("PATH_OR_HUB_ID")
policy.reset()  # before each game
print(policy.decide(frames).choice)  # an RGB frame, or a list of those since the last decision
```"""


def _settings_text(settings: Mapping[str, Any]) -> str:
    return plain(", ".join(f"{name} {figure(value)}" for name, value in settings.items()) or "none")


def _play_results(scores: Mapping[str, Any]) -> str:
    if not scores["games"]:
        return "No evaluation game ended within the time limit of the training run."
    rows = [[name, mean, " to ".join(map(figure, scores["ci95"][name]))] for name, mean in scores["mean"].items()]
    games = scores["games"]
    return (
        f"{len(games)} games of {plain(scores['game'])} on seeds {games[0]['seed']}-{games[-1]['seed']}, which served "
        f"neither training nor selection. Settings: {_settings_text(scores['settings'])}. "
        "`scores.json` has every game.\n\n" + markdown_table(("total", "mean", "95% interval"), rows)
    )


def _stages(training: Mapping[str, Any]) -> str:
    rows = [
        [each["stage"], each.get("summary", ""), each["steps"], each["best_step"], each["score"]]
        for each in training["stages"]
    ]
    best = training["best"]
    return "\n\n".join(
        [
            plain(training["summary"]),
            markdown_table(("stage", "what it does", "steps", "best step", training["measure"]), rows),
            "![The learning curve](curve.svg)",
            f"The released weights are the best checkpoint by validation: {best['stage']}, step {best['step']}. "
            "`config.json` holds the whole recipe and the learning curve.",
        ]
    )


def game_card(policy: Policy, scores: Mapping[str, Any]) -> str:
    """`scores` are what `evaluate` returned."""
    sections = {"Results": _play_results(scores), "Training": _stages(policy.about["training"])}
    if SIGHT_FILE in policy.companions:
        sections = {"From pictures": _FROM_PICTURES, **sections}
    return model_card(policy, scores["mean"], sections)


def split_table(manifest: Mapping[str, Any]) -> str:
    rows = [
        [name, f"{each['decisions']:,}", each["seeds"], each["sha256"]] for name, each in manifest["splits"].items()
    ]
    return markdown_table(("split", "decisions", "seeds", "content SHA-256"), rows)


def data_card(manifest: Mapping[str, Any]) -> str:
    recipe = manifest["recipe"]
    teacher = _TEACHERS[manifest["teacher"]]
    repeats = "No two decisions, within or across splits, have the same facts."
    if any(split["repeats"] for split in manifest["splits"].values()):
        repeats = "Decisions with the same facts are kept as often as they occur, within and across splits."
    files = [{"split": name, "path": f"data/{name}-*.parquet"} for name in manifest["splits"]]
    label = ["probabilities" if manifest["temperature"] is None else "values", "the teacher's, for each option"]
    columns = [
        ["seed, tick, player", "the game, the time in it, and who was playing"],
        ["options", "the names of the legal options"],
        label,
        ["facts", "the raw facts: shared ones as values, and each option's as lists in the order of options"],
    ]
    if manifest["schema"].get("object_facts"):
        columns.append(["objects", "the things that were seen, each with its facts"])
    return card(
        {"tags": ["structured-policy", manifest["game"]], "configs": [{"config_name": "default", "data_files": files}]},
        f"# Labelled decisions from {plain(manifest['game'])}",
        f"Labelled by {teacher}, not by people. "
        f"Players, a game each in turn: {plain(', '.join(recipe['players']))}. {recipe['slips']:.0%} of their answers "
        f"were replaced by random ones, and {recipe['rate']:.0%} of their decisions were kept. "
        f"Settings: {_settings_text(manifest['settings'])}."
        + (f" Drawn anew for each game: {plain(json.dumps(recipe['variety']))}." if recipe["variety"] else ""),
        f"Splits hold whole games from disjoint seeds. {repeats}",
        split_table(manifest),
        markdown_table(("column", "holds"), columns),
    )
