"""What all cards share, and the frame of a model's card. A card is a folder's README.md."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from policy_lab.outputs import figure
from structured_policy import Policy, Schema

_USAGE = """```python
import json

from structured_policy import Policy

policy = Policy.from_pretrained("PATH_OR_HUB_ID")
request = json.loads(policy.companions["example.json"])
print(policy.decide(request))
```"""


def plain(value: object) -> str:
    """Text that stays text in Markdown, whatever a user named things."""
    return re.sub(r"[\\`*\[\]<>|&#!~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", figure(value))


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(map(plain, row)) for row in (header, *rows)]
    lines.insert(1, " | ".join(["---"] * len(header)))
    return "\n".join(f"| {line} |" for line in lines)


def card(metadata: Mapping[str, Any], *blocks: str) -> str:
    # JSON values are valid YAML, and keep any name a string.
    front = "\n".join(f"{key}: {json.dumps(value)}" for key, value in metadata.items())
    return "\n\n".join([f"---\n{front}\n---", *filter(None, blocks)]) + "\n"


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


def model_card(policy: Policy, measured: Mapping[str, float | None], sections: Mapping[str, str]) -> str:
    """The first two of `measured` go into the hub's metadata. `sections` maps headings to Markdown.

    The card names a licence only if `policy.about["license"]` does.
    """
    about = policy.about
    task = about.get("game", "choices")
    metadata: dict[str, Any] = {"library_name": "structured-policy", "tags": ["structured-policy", task]}
    if about.get("license"):
        metadata["license"] = about["license"]
    if "game" in about:
        metadata["pipeline_tag"] = "reinforcement-learning"
    metrics = [{"type": name, "value": round(value, 4)} for name, value in measured.items() if value is not None]
    result = {
        "task": {"type": metadata.get("pipeline_tag", "tabular-classification")},
        "dataset": {"name": task, "type": re.sub(r"[^\w.-]", "-", task)},
        "metrics": metrics[:2],
    }
    return card(
        {**metadata, "model-index": [{"name": f"structured-policy-{task}", "results": [result]}]},
        f"# A structured-policy model for {plain(task)}",
        f"{plain(about['description'])} It scores each legal option with one shared network of "
        f"{policy.parameter_count:,} parameters, and needs only NumPy and safetensors.",
        _USAGE,
        *(f"## {heading}\n\n{text}" for heading, text in sections.items()),
        "## Facts",
        "Numbers outside the range are clipped to it. Free text is not a fact.",
        markdown_table(FACT_HEADER, fact_rows(policy.schema)),
    )


def fitted_card(policy: Policy, scores: Mapping[str, Any]) -> str:
    uniform = scores["baselines"]["uniform"]
    names = ("cross_entropy", "agreement", "calibration_error")
    table = markdown_table(("measure", "model", "uniform guess"), [[n, scores[n], uniform.get(n, "")] for n in names])
    results = f"{plain(scores['measured_on'])} ({scores['decisions']:,}).\n\n{table}"
    sections = {"Results": results, "Training": plain(policy.about["training"]["summary"])}
    return model_card(policy, {name: scores[name] for name in names}, sections)
