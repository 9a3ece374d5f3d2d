"""Turn recorded play into a file to correct, with the decisions most worth a look first."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from policy_lab.data.decisions import DataError
from policy_lab.data.tables.layout import OUTCOME, REVIEWED, is_table
from policy_lab.data.tables.logs import flatten, read_line
from policy_lab.data.tables.sheet import write_rows
from policy_lab.outputs import PathLike, output_path, say
from structured_policy import SHARED_PREFIX, located, read_json_lines, split_request, staged

BEFORE_A_FAILURE = 30  # decisions


def _entry(value: Any) -> dict[str, Any]:
    request, fields = read_line(value)
    parts = split_request(request)
    odds = fields.get("probabilities")
    if odds is not None and not (
        isinstance(odds, dict) and odds and all(type(p) in (int, float) for p in odds.values())
    ):
        raise DataError("probabilities: expected an object of numbers")
    outcome = {
        "recorded": fields.get("choice") or fields.get("label"),
        "confidence": max(odds.values()) if odds else None,
        "decisions_to_failure": 0 if fields.get("failed") else None,
        "tick": fields.get("tick", fields.get("ticks")),
    }
    state = {**parts.shared, "options": {name: facts or {} for name, facts in parts.options.values()}}
    return {REVIEWED: None, OUTCOME: outcome, "seed": fields.get("seed"), "state": state}


def _count_down_to_failures(entries: Sequence[dict[str, Any]]) -> None:
    for entry, later in zip(entries[-2::-1], entries[::-1], strict=False):
        ahead = later[OUTCOME]["decisions_to_failure"]
        if entry[OUTCOME]["decisions_to_failure"] is None and ahead is not None and entry["seed"] == later["seed"]:
            entry[OUTCOME]["decisions_to_failure"] = ahead + 1


def _urgency(entry: Mapping[str, Any]) -> tuple[float, float]:
    ahead, confidence = entry[OUTCOME]["decisions_to_failure"], entry[OUTCOME]["confidence"]
    return (
        ahead if ahead is not None and ahead < BEFORE_A_FAILURE else math.inf,
        1 if confidence is None else confidence,
    )


def _table_rows(entries: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
    def rows() -> Iterator[dict[str, Any]]:
        for number, entry in enumerate(entries, 1):
            shared = dict(flatten({key: value for key, value in entry["state"].items() if key != "options"}))
            outcome = dict(flatten({OUTCOME: {**entry[OUTCOME], "seed": entry["seed"]}}))
            for name, facts in entry["state"]["options"].items():
                own = dict(flatten(facts))
                apart = {SHARED_PREFIX * (key in own) + key: value for key, value in shared.items()}
                yield {"decision": number, "option": name, REVIEWED: None, **outcome, **apart, **own}

    header = list(dict.fromkeys(key for row in rows() for key in row))
    yield header
    yield from ([row.get(key) for key in header] for row in rows())


def review(recording: PathLike, out: PathLike, *, force: bool = False) -> Path:
    """Writes JSON Lines, or a table if `out` ends in .csv or .tsv. Every `reviewed` starts empty."""
    path, entries = output_path(out, force), []
    if path.suffix.lower() == ".parquet":
        raise DataError(f"{out}: this file is for a person to edit; name a .jsonl, .csv or .tsv file")
    for place, value in read_json_lines(recording):
        with located(place):
            entries.append(_entry(value))
    if not entries:
        raise DataError(f"{recording}: the file is empty")
    _count_down_to_failures(entries)
    entries.sort(key=_urgency)
    if is_table(path):
        write_rows(path, _table_rows(entries))
    else:
        with staged(path) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)
    how = "an x on the right option's row" if is_table(path) else "the right option's name"
    say(f"{out}: {len(entries):,} decisions. Put {how} in {REVIEWED!r}, for as many as you like.")
    return path
