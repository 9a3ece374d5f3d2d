"""Decisions that were never made, for a model to label."""

from dataclasses import replace

import numpy as np

from policy_lab.data.decisions import Decisions, Floats, Integers, Objects, ranges
from structured_policy import Fact, Input, Schema, fold

_SHARED_SWAPS = 0.3  # the chance for each fact
_OPTION_SWAPS = 0.15  # in half the decisions; the others keep their real options
_MOST_SWAPS = 4  # expected of each kind, however many facts there are
_MOST_DRAWN_OPTIONS = 8
_MOST_DRAWN_OBJECTS = 12
_ABSENT = 0.15


def _rows_of_the_same_name(decisions: Decisions, names: Floats, rng: np.random.Generator) -> Integers:
    """For each of `names`, a random row that has it."""
    known = decisions.name_codes()
    order = np.argsort(known, kind="stable")
    first = np.searchsorted(known[order], names, "left")
    last = np.searchsorted(known[order], names, "right")
    return order[rng.integers(first, last)]


def recombined(decisions: Decisions, count: int, rng: np.random.Generator) -> Decisions:
    """Real decisions in which a few facts are swapped for those of others. Their labels mean nothing."""
    made = decisions.take(np.resize(rng.permutation(len(decisions)), count))
    shared_donors = made.spread(rng.choice(decisions.starts, count))
    option_donors = _rows_of_the_same_name(decisions, made.name_codes(), rng)
    sources = [fact.source for fact in decisions.facts]
    swaps_options = rng.random(count) < 0.5
    for column, source in enumerate(sources):
        most = _MOST_SWAPS / sources.count(source)
        if source == "shared":
            swapped = made.spread(rng.random(count) < min(_SHARED_SWAPS, most))
            made.rows[swapped, column] = decisions.rows[shared_donors[swapped], column]
        elif source == "option":
            swapped = made.spread(swaps_options & (rng.random(count) < min(_OPTION_SWAPS, most)))
            made.rows[swapped, column] = decisions.rows[option_donors[swapped], column]
    return made


def _drawn_values(fact: Fact, inputs: tuple[Input, ...], count: int, rng: np.random.Generator) -> Floats:
    spans = [each for each in inputs if each.fact == fact.name and each.low < each.high]
    if fact.type != "number" or not spans:
        values = rng.integers(len(fact.categories) or 2, size=count).astype(float)
    elif spans[0].transform == "asinh":
        values = np.sinh(rng.normal(spans[0].center, abs(spans[0].scale), count))
    else:
        values = rng.normal(spans[0].center, abs(spans[0].scale), count)
    if fact.type == "number" and spans:
        anywhere = rng.uniform(spans[0].low, spans[0].high, count)
        values = np.where((spans[0].low <= values) & (values <= spans[0].high), values, anywhere)
    may_be_absent = fact.nullable or not fact.required
    return np.where(rng.random(count) < _ABSENT * may_be_absent, np.nan, values)


def drawn(schema: Schema, count: int, rng: np.random.Generator) -> Decisions:
    """Decisions from a schema alone, with each fact drawn by itself. Their labels mean nothing."""
    named = next((fact.categories for fact in schema.facts if fact.source == "name"), ())
    names = tuple(sorted(named, key=fold)) or tuple("abcd")
    most = min(len(names), _MOST_DRAWN_OPTIONS)
    counts = rng.integers(min(2, most), most + 1, count)
    choices = rng.permuted(np.tile(np.arange(len(names)), (count, 1)), axis=1)
    options = choices.ravel()[ranges(np.arange(count) * len(names), counts)]
    rows = np.empty((len(options), len(schema.facts)))
    for column, fact in enumerate(schema.facts):
        if fact.source == "name":
            rows[:, column] = np.array([named.index(name) for name in names])[options]
        elif fact.source == "shared":
            rows[:, column] = np.repeat(_drawn_values(fact, schema.inputs, count, rng), counts)
        else:
            rows[:, column] = _drawn_values(fact, schema.inputs, len(options), rng)
    made = Decisions(schema.facts, rows, counts, names, options, np.zeros(len(options)), np.arange(count))
    if not schema.has_objects:
        return made
    object_counts = rng.integers(_MOST_DRAWN_OBJECTS + 1, size=count)
    columns = [_drawn_values(fact, schema.object_inputs, object_counts.sum(), rng) for fact in schema.object_facts]
    return replace(made, objects=Objects(schema.object_facts, np.column_stack(columns), object_counts))
