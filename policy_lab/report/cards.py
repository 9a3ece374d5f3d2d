"""Model and data cards, generated from what was measured."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from policy_lab.outputs import figure
from structured_policy import Policy, Schema

_STAGES = {
    "start": "the model that training continued from",
    "imitate": "fitted to the labelled data",
    "rounds": "refitted to its own play, valued by its own rollouts or the given teacher",
    "evolve": "evolution strategies on whole games",
}
_TEACHERS = {"search": "a search over the simulator", "server": "a decision server", "function": "a Python function"}


def plain(value: object) -> str:
    """Text that stays text in Markdown, whatever a user named things."""
    return re.sub(r"[\\`*\[\]<>|&#!~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", figure(value))


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(map(plain, row)) for row in (header, *rows)]
    lines.insert(1, " | ".join(["---"] * len(header)))
    return "\n".join(f"| {line} |" for line in lines)


def _card(metadata: Mapping[str, Any], *blocks: str) -> str:
    # JSON values are valid YAML, and keep any name a string.
    front = "\n".join(f"{key}: {json.dumps(value)}" for key, value in metadata.items())
    return "\n\n".join([f"---\n{front}\n---", *filter(None, blocks)]) + "\n"


def _settings_text(settings: Mapping[str, Any]) -> str:
    return plain(", ".join(f"{name} {figure(value)}" for name, value in settings.items()) or "none")


def fact_rows(schema: Schema) -> list[list[str]]:
    """Each fact's name, source, type and range, and whether a request must give it."""
    rows = []
    for fact in schema.facts:
        inputs = [each for each in schema.inputs if each.fact == fact.name]
        values = "true or false"
        if fact.type == "category":
            values = ", ".join(fact.categories[:8]) + (f", ... ({len(fact.categories)})" * (len(fact.categories) > 8))
        elif fact.type == "number":
            spans = [each for each in inputs if each.low < each.high]
            values = f"{min(s.low for s in spans):g} to {max(s.high for s in spans):g}" if spans else "a number"
        need = "no" if not fact.required else "yes, or null" if fact.nullable else "yes"
        rows.append([fact.name, fact.source, values if inputs else f"{values} (not an input)", need])
    return rows


FACT_HEADER = ("fact", "source", "values read", "required")


def _play_results(scores: Mapping[str, Any]) -> str:
    rows = [[name, mean, " to ".join(map(figure, scores["ci95"][name]))] for name, mean in scores["mean"].items()]
    games = scores["games"]
    return (
        f"{len(games)} games of {plain(scores['game'])} on seeds {games[0]['seed']}-{games[-1]['seed']}, which served "
        f"neither training nor selection. Settings: {_settings_text(scores['settings'])}. "
        "`scores.json` has every game.\n\n" + markdown_table(("total", "mean", "95% interval"), rows)
    )


def _offline_results(scores: Mapping[str, Any]) -> str:
    uniform = scores["baselines"]["uniform"]
    rows = [[name, scores[name], uniform.get(name, "")] for name in ("cross_entropy", "agreement", "calibration_error")]
    return f"{plain(scores['measured_on'])} ({scores['decisions']:,}).\n\n" + markdown_table(
        ("measure", "model", "uniform guess"), rows
    )


def _stages(training: Mapping[str, Any]) -> str:
    if "stages" not in training:
        return plain(training["summary"])
    rows = [
        [each["stage"], _STAGES.get(each["stage"], ""), each["steps"], each["best_step"], each["score"]]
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


def model_card(policy: Policy, scores: Mapping[str, Any]) -> str:
    about = policy.about
    task = about.get("game", "choices")
    metadata: dict[str, Any] = {"library_name": "structured-policy", "tags": ["structured-policy", task]}
    measured = scores.get("mean") or {name: scores[name] for name in ("cross_entropy", "agreement")}
    measured = {name: value for name, value in measured.items() if value is not None}
    if "game" in about:
        metadata |= {"license": "apache-2.0", "pipeline_tag": "reinforcement-learning"}
    result = {
        "task": {"type": metadata.get("pipeline_tag", "tabular-classification")},
        "dataset": {"name": task, "type": re.sub(r"[^\w.-]", "-", task)},
        "metrics": [{"type": name, "value": round(value, 4)} for name, value in list(measured.items())[:2]],
    }
    return _card(
        {**metadata, "model-index": [{"name": f"structured-policy-{task}", "results": [result]}]},
        f"# A structured-policy model for {plain(task)}",
        f"{plain(about['description'])} It scores each legal option with one shared network of "
        f"{policy.parameter_count:,} parameters, and needs only NumPy and safetensors.",
        "```python\nfrom structured_policy import Policy\n\n"
        'policy = Policy.from_pretrained("PATH_OR_HUB_ID")\n'
        "decision = policy.decide(request)  # see example.json\n```",
        "## Results",
        _play_results(scores) if "games" in scores else _offline_results(scores),
        "## Training",
        _stages(about["training"]),
        "## Facts",
        "Numbers outside the range are clipped to it. Free text is not a fact.",
        markdown_table(FACT_HEADER, fact_rows(policy.schema)),
    )


def split_table(manifest: Mapping[str, Any]) -> str:
    rows = [
        [name, f"{each['decisions']:,}", each["seeds"], each["sha256"]] for name, each in manifest["splits"].items()
    ]
    return markdown_table(("split", "decisions", "seeds", "content SHA-256"), rows)


def data_card(manifest: Mapping[str, Any]) -> str:
    recipe, teacher = manifest["recipe"], _TEACHERS[manifest["teacher"]]
    files = [{"split": name, "path": f"data/{name}-*.parquet"} for name in manifest["splits"]]
    label = ["probabilities" if manifest["temperature"] is None else "values", "the teacher's, for each option"]
    columns = [
        ["seed, tick, player", "the game, the time in it, and who was playing"],
        ["options", "the names of the legal options"],
        label,
        ["facts", "the raw facts: shared ones as values, and each option's as lists in the order of options"],
    ]
    return _card(
        {"tags": ["structured-policy", manifest["game"]], "configs": [{"config_name": "default", "data_files": files}]},
        f"# Labelled decisions from {plain(manifest['game'])}",
        f"Labelled by {teacher}, not by people. "
        f"Players, a game each in turn: {plain(', '.join(recipe['players']))}. {recipe['slips']:.0%} of their answers "
        f"were replaced by random ones, and {recipe['rate']:.0%} of their decisions were kept. "
        f"Settings: {_settings_text(manifest['settings'])}."
        + (f" Drawn anew for each game: {plain(json.dumps(recipe['variety']))}." if recipe["variety"] else ""),
        "Splits hold whole games from disjoint seeds. No two decisions, within or across splits, have the same facts.",
        split_table(manifest),
        markdown_table(("column", "holds"), columns),
    )
