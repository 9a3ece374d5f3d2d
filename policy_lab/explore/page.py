"""Assembles the explorer page: one file that needs no network."""

import base64
import gzip
import math
import re
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from oracle.film import Film
from policy_lab.data.decisions import Decisions
from policy_lab.explore.replays import Replay, Subject
from policy_lab.export import scorer_script, script_literal, web_model
from policy_lab.report.charts import learning_curve
from policy_lab.report.metrics import by_option
from structured_policy import Policy

_SCRIPTS = ("unpack.js", "board.js", "why.js", "explorer.js")


def web_file(name: str) -> str:
    return Path(__file__).with_name("web").joinpath(name).read_text(encoding="utf-8")


def _packed(array: Any) -> dict[str, Any]:
    """Numbers as their distinct values and gzipped indices. Facts repeat, so this is exact and small."""
    values, codes = np.unique(array, return_inverse=True)
    width = 1 if len(values) <= 1 << 8 else 2 if len(values) <= 1 << 16 else 4
    # Steps between neighbours, a byte plane at a time, compress far better than the indices do.
    planes = np.diff(codes.ravel(), prepend=0).astype(f"<u{width}").view(np.uint8).reshape(-1, width).T
    return {
        "distinct": [None if math.isnan(value) else value for value in values.tolist()],
        "width": width,
        "packed": base64.b64encode(gzip.compress(planes.tobytes(), 6, mtime=0)).decode(),
    }


def _columns(array: Any, grain: int | None = None) -> list[dict[str, Any]]:
    """`grain` rounds positions to that share of a unit."""
    return [_packed(column if grain is None else np.round(column * grain) / grain) for column in array.T]


def _film(film: Film) -> dict[str, Any]:
    return film._asdict() | {
        "items": _columns(np.array(film.items, float).reshape(-1, 5)),
        "sprites": [_columns(sprite, 32) for sprite in film.sprites.swapaxes(0, 1)],
        "counters": {name: _packed(values) for name, values in film.counters.items()},
        "markers": _columns(film.markers, 8),
    }


def _replay(replay: Replay) -> dict[str, Any]:
    decisions = replay.decisions
    return {
        "facts": [fact._asdict() for fact in decisions.facts],
        "optionNames": decisions.option_names,
        "rows": _columns(decisions.rows),
        **{name: _packed(getattr(decisions, name)) for name in ("starts", "counts", "options", "labels")},
        "choices": _packed(replay.choices),
        "times": _packed(replay.times),
        "regrets": _packed(decisions.shortfall(decisions.labels)[decisions.starts + replay.choices]),
        "failures": replay.failures.tolist(),
        "film": replay.film and _film(replay.film),
    }


def _confusion(replays: Sequence[Replay]) -> Any:
    """A choice that ties for the best label counts as the label."""
    decisions = Decisions.join([replay.decisions for replay in replays])
    chosen = decisions.starts + np.concatenate([replay.choices for replay in replays])
    best = np.where(decisions.shortfall(decisions.labels)[chosen] == 0, chosen, decisions.best_rows(decisions.labels))
    return by_option(decisions.option_names, decisions.options[best], decisions.options[chosen])["confusion"]


def _subject(subject: Subject) -> dict[str, Any]:
    policy = subject.who if isinstance(subject.who, Policy) else None
    training = policy.about.get("training", {}) if policy else {}
    return {
        "name": subject.name,
        "model": policy and web_model(policy),
        "curve": learning_curve(training) if training.get("curve") else None,
        "confusion": _confusion(subject.replays),
        "replays": list(map(_replay, subject.replays)),
    }


def build_page(title: str, subjects: Sequence[Subject], about: Mapping[str, Any]) -> str:
    parts = {
        "TITLE": escape(title),
        "STYLE": web_file("explorer.css"),
        "DATA": script_literal({**about, "players": list(map(_subject, subjects))}),
        "SCRIPT": "\n".join([scorer_script(), *map(web_file, _SCRIPTS)]),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], web_file("explorer.html"))
