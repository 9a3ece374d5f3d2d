"""Measure a model on labelled decisions, without playing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from policy_lab.data.dataset import DataSet
from policy_lab.data.decisions import Decisions
from policy_lab.data.tables.layout import Layout
from policy_lab.data.tables.reading import read_records
from policy_lab.outputs import PathLike, text_table
from policy_lab.report.metrics import measure
from structured_policy import DEFAULT_MODEL, Policy, as_policy, located


def labelled_decisions(data: PathLike, policy: Policy, split: str = "test", **columns: Any) -> Decisions:
    if not Path(data).is_file():
        return DataSet.find(data).split(split)
    layout = Layout.from_flags(columns, policy.about.get("columns"))
    decisions = read_records(Path(data), layout, policy.schema).under(policy.schema)
    return decisions.at_temperature(policy.about.get("temperature"))


def score(
    data: PathLike, *, model: PathLike | Policy = DEFAULT_MODEL, split: str = "test", **columns: Any
) -> dict[str, Any]:
    """`data` is a table, a log, or a data set's folder or hub id. `columns` are the fields of `Layout`."""
    policy = as_policy(model)
    decisions = labelled_decisions(data, policy, split, **columns)
    with located(str(data)):
        return measure(decisions, decisions.scores(policy))


def describe(report: Mapping[str, Any]) -> str:
    first, uniform = report["baselines"]["first_option"], report["baselines"]["uniform"]
    measures = ("cross_entropy", "agreement", "calibration_error", "macro_f1")
    rows = [[name, report[name], first.get(name, ""), uniform.get(name, "")] for name in measures]
    text = text_table((f"{report['decisions']:,} decisions", "model", "first option", "uniform"), rows)
    if confusion := report["confusion"]:
        rows = [[name, *chosen.values(), report["f1"][name]] for name, chosen in confusion.items()]
        text += "\n\n" + text_table(("label \\ model", *confusion, "F1"), rows)
    return text
