"""What all cards share, and the frame of a model's card. A card is a folder's README.md."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from policy_lab.data.inputs import UNBOUNDED
from policy_lab.outputs import figure
from structured_policy import Fact, Input, Policy, Schema

_CATEGORIES_SHOWN = 8
_USAGE = """```python
from structured_policy import Policy

policy = Policy.from_pretrained("PATH_OR_HUB_ID")
print(policy.decide(policy.example))  # the request in example.json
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


def _values_read(fact: Fact, inputs: Sequence[Input]) -> str:
    if fact.type == "category":
        listed = ", ".join(fact.categories[:_CATEGORIES_SHOWN])
        return listed + (f", ... ({len(fact.categories)})" if len(fact.categories) > _CATEGORIES_SHOWN else "")
    if fact.type == "boolean":
        return "true or false"
    spans = [each for each in inputs if each.low < each.high]
    bounded = [each for each in spans if each.low > -UNBOUNDED and each.high < UNBOUNDED]
    if not bounded:
        return "a number"
    values = f"{min(each.low for each in bounded):g} to {max(each.high for each in bounded):g}"
    return values if bounded == spans else f"{values}, and beyond"


def fact_rows(schema: Schema) -> list[list[str]]:
    """Each fact's name, source, type and range, and whether a request must give it. Objects' facts come last."""
    rows = []
    for facts, all_inputs in ((schema.facts, schema.inputs), (schema.object_facts, schema.object_inputs)):
        inputs_of = defaultdict(list)
        for each in all_inputs:
            inputs_of[each.fact].append(each)
        for fact in facts:
            inputs = inputs_of[fact.name]
            values = _values_read(fact, inputs) + ("" if inputs else " (not an input)")
            need = "no" if not fact.required else "yes, or null" if fact.nullable else "yes"
            rows.append([fact.name, fact.source, values, need])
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
        "A number outside its range is clipped to it. Where the range goes beyond, scores follow their trend there. "
        "Free text is not a fact.",
        markdown_table(FACT_HEADER, fact_rows(policy.schema)),
    )
