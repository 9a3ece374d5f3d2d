"""A replay in the form that web/replay.js reads."""

import math
from typing import Any

import numpy as np

from oracle.film import Film, Item, Marker
from policy_lab.data.decisions import Decisions, Floats, Objects
from policy_lab.explore.packing import packed, packed_columns
from policy_lab.explore.replays import Replay
from policy_lab.outputs import figure

_UNDRAWN_DECISIONS_PER_SECOND = 2
_TOTALS_SHOWN = 4
# A death is shown this long before the next life starts, so that each has a time of its own.
_DEATH_LEAD = 0.5


def _table(table: Decisions | Objects) -> dict[str, Any]:
    return {
        "facts": [fact._asdict() for fact in table.facts],
        "rows": packed_columns(table.rows),
        "starts": packed(table.starts),
        "counts": packed(table.counts),
    }


def _counter(name: str, values: Floats) -> dict[str, Any]:
    return {"name": name, "values": packed(values), "decimals": 2 if (values % 1).any() else 0}


def _film(film: Film) -> dict[str, Any]:
    return {
        "size": film.size,
        "legend": film.legend,
        "background": film.background,
        "backdrop": film.backdrop,
        "captions": film.captions,
        "looks": film.looks,
        "items": packed_columns(np.array(film.items, float).reshape(-1, len(Item._fields))),
        "sprites": [packed_columns(sprite, 32) for sprite in film.sprites.swapaxes(0, 1)],
        "counters": [_counter(name, values) for name, values in film.counters.items()],
        "markers": packed_columns(np.array(film.markers, float).reshape(-1, len(Marker._fields)), 8),
        "marksEveryOption": film.marks_every_option,
        "glides": film.glides,
    }


def _distinct(times: Floats) -> Floats:
    """Decisions that a game makes at one time are spread a little, so that each can be stepped to."""
    first = np.searchsorted(times, times)
    tied = np.searchsorted(times, times, side="right") - first
    return times + (np.arange(len(times)) - first) / tied * _DEATH_LEAD / 2


def _deaths(replay: Replay, times: Floats, end: float, film: Film | None) -> list[dict[str, Any]]:
    """A death has happened by the next decision. A film knows the very frame, and the place."""
    deaths = []
    following = np.append(times[1:], end)
    for decision in replay.deaths.tolist():
        time = float(following[decision])
        place = None
        for drawn in film.deaths if film else ():
            if times[decision] < drawn.frame <= following[decision]:
                time = drawn.frame
                place = (drawn.x, drawn.y)
        if time < end or replay.cut:
            time -= min(_DEATH_LEAD, (time - times[decision]) / 2)
        deaths.append({"decision": decision, "time": time, "place": place})
    return deaths


def _progress(replay: Replay) -> list[dict[str, Any]]:
    """What stands in for a film's counters: one value before each decision, and one at the end."""
    counters = [_counter("reward so far", np.cumsum([0.0, *replay.rewards]))]
    if len(replay.deaths):
        lost = np.searchsorted(replay.deaths, np.arange(len(replay.choices) + 1))
        counters.append(_counter("lives lost", lost.astype(float)))
    return counters


def _ending(replay: Replay) -> str:
    totals = list(replay.totals.items())[:_TOTALS_SHOWN]
    score = ", ".join(f"{name.replace('_', ' ')} {figure(value)}" for name, value in totals)
    if replay.cut:
        return f"The replay is cut here, after {len(replay.choices):,} decisions. Final score: {score}."
    if replay.capped:
        return f"The game is stopped here, at its limit of length: {score}."
    return f"The game is over: {score}."


def _decisions(replay: Replay) -> dict[str, Any]:
    decisions = replay.decisions
    labels = decisions.labels if decisions.grades is None else decisions.grades
    regrets = decisions.shortfall(decisions.labels)[decisions.starts + replay.choices]
    return {
        **_table(decisions),
        "objects": None if decisions.objects is None else _table(decisions.objects),
        "optionNames": decisions.option_names,
        "options": packed(decisions.options),
        "choices": packed(replay.choices),
        "labels": packed(labels) if replay.labelled else None,
        "regrets": packed(regrets) if replay.labelled else None,
    }


def table_data(replay: Replay) -> dict[str, Any]:
    ids = replay.decisions.ids
    return {
        **_decisions(replay),
        "ids": None if ids is None else list(map(str, ids.tolist())),
        "times": packed(replay.times),
        "end": len(replay.times) - 1,
        "rate": _UNDRAWN_DECISIONS_PER_SECOND,
        "deaths": [],
        "ending": None,
    }


def own_rate(film: Film | None, pictures: dict[str, Any] | None, pictures_per_second: float) -> float:
    """A replay's steps of time in a second: a film's frames, or else decisions."""
    if film:
        return film.frames_per_second
    return pictures_per_second if pictures else _UNDRAWN_DECISIONS_PER_SECOND


def game_data(
    replay: Replay, film: Film | None, pictures: dict[str, Any] | None, pictures_per_second: float, rate: float
) -> dict[str, Any]:
    """`rate` is that of the page's one clock. With a film, time is the game's own."""
    if film:
        times = _distinct(replay.times.astype(float))
        end = len(film.sprites) - 1
    else:
        steps_a_decision = rate / own_rate(film, pictures, pictures_per_second)
        times = np.arange(len(replay.times)) * steps_a_decision
        end = math.ceil(len(times) * steps_a_decision)
    return {
        **_decisions(replay),
        "times": packed(times),
        "end": end,
        "rate": rate,
        "deaths": _deaths(replay, times, end, film),
        "ending": _ending(replay),
        "film": film and _film(film),
        "pictures": pictures,
        "counters": [] if film else _progress(replay),
    }
