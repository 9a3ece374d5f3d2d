"""Measure a model on labelled decisions, without playing."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from policy_lab.data.dataset import DataSet
from policy_lab.data.decisions import DataError, Decisions
from policy_lab.data.recordings.folders import are_recordings, only_one
from policy_lab.data.tables.changes import Changes, as_changes, changed, describe_shares, shares
from policy_lab.data.tables.files.frames import FRAME_NAME
from policy_lab.data.tables.files.kinds import is_frame
from policy_lab.data.tables.reading import is_source, read_labelled
from policy_lab.detection import is_labelled_frames
from policy_lab.outputs import PathLike, say, text_table
from policy_lab.report.metrics import measure
from structured_policy import DEFAULT_MODEL, Policy, as_policy, located


def labelled_decisions(data: Any, policy: Policy, split: str = "test", **columns: Any) -> Decisions:
    if not is_source(data):
        data_set = DataSet.find(data)
        if data_set.manifest["splits"][split].get("decisions") == 0:
            raise DataError(f"{data}: its {split} split has no decisions; name another with --split, or collect more")
        return data_set.split(split)
    found = read_labelled(data, columns, policy)
    for note in found.notes:
        say(note)
    return found.decisions.at_temperature(policy.about.get("temperature"))


def score(
    data: Any,
    *,
    model: PathLike | Policy = DEFAULT_MODEL,
    split: str | None = None,
    change: Changes = (),
    **columns: Any,
) -> dict[str, Any]:
    """`data` is a table, a log, a DataFrame, or a data set's folder or hub id. `columns` are the column flags.

    It may also be a recording or a list of them, whose keys are then compared with the model's.

    With a `change`, such as "cost*1.1", the report also has each option's `shares`: observed, before and after.
    """
    if any(map(is_labelled_frames, data if isinstance(data, list) else [data])):
        from policy_lab.detection.metrics import score_detector

        if change:
            columns["change"] = change  # to be refused with the other flags of tables
        return score_detector(only_one(data), model, split, **columns)
    policy = as_policy(model)
    if are_recordings(data):
        from policy_lab.data.recordings.scoring import score_recordings

        return score_recordings(data, policy, change=change, split=split not in (None, "test"), **columns)
    data = only_one(data)
    decisions = labelled_decisions(data, policy, split or "test", **columns)
    with located(FRAME_NAME if is_frame(data) else str(data)):
        scores = decisions.scores(policy)
        report = measure(decisions, scores)
    if changes := as_changes(change):
        before = np.exp(decisions.log_softmax(scores))
        after = np.exp(decisions.log_softmax(changed(decisions, changes).scores(policy)))
        report["shares"] = shares(decisions, observed=decisions.targets(), before=before, after=after)
    return report


def describe(report: Mapping[str, Any]) -> str:
    if "map50" in report:
        from policy_lab.detection import metrics

        return metrics.describe(report)
    if "key_macro_f1" in report:
        from policy_lab.report.imitated import describe_keys

        return describe_keys(report)
    first = report["baselines"]["first_option"]
    uniform = report["baselines"]["uniform"]
    measures = ("cross_entropy", "agreement", "calibration_error", "macro_f1")
    rows = [[name, report[name], first.get(name, ""), uniform.get(name, "")] for name in measures]
    if "ndcg" in report:
        rows += [[f"ndcg@{depth}", value, "", ""] for depth, value in report["ndcg"].items()]
        rows.append(["mrr", report["mrr"], "", ""])
    tables = [text_table((f"{report['decisions']:,} decisions", "model", "first option", "uniform"), rows)]
    if confusion := report["confusion"]:
        rows = [[name, *chosen.values(), report["f1"][name]] for name, chosen in confusion.items()]
        tables.append(text_table(("label \\ model", *confusion, "F1"), rows))
    if "shares" in report:
        tables.append(describe_shares(report["shares"]))
    return "\n\n".join(tables)
