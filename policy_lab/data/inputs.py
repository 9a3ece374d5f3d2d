"""Chooses how the facts of a user's own decisions become a network's inputs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from policy_lab.data.decisions import Decisions, Floats, Objects
from structured_policy import Fact, Input, Schema

MOST_INPUTS_A_CATEGORY = 64  # rarer values are known, and read as "none of these"
UNBOUNDED = 1e30  # an input whose range ends here clips nothing that can be measured
_SKEWED = 1.0
_MOST_VALUES_SAMPLED = 100_000
_MOST_EVEN_BANDS = 96  # for all numbers together
_DECISIONS_AN_EVEN_BAND = 250
_MOST_ROWS_FOR_EVEN_BANDS = 400_000  # with more, the network finds the bends by itself, and memory matters


def transformed(main: Input, value: float) -> float:
    return math.asinh(value) if main.transform == "asinh" else value


def untransformed(main: Input, value: float) -> float:
    return math.sinh(value) if main.transform == "asinh" else value


def _skew(values: Floats) -> float:
    return abs(float((((values - values.mean()) / (values.std() or 1)) ** 3).mean()))


def _number_input(name: str, values: Floats) -> Input:
    """Standardised, after `asinh` if that lessens a skew, and clipped to the range that was seen."""
    if np.isin(values, (0, 1)).all():
        return Input(name, name, center=0.5, scale=0.5)
    ordered = np.sort(values).astype(np.float64)
    sample = ordered[:: max(len(values) // _MOST_VALUES_SAMPLED, 1)]
    transform = "linear"
    if _skew(sample) > _SKEWED and _skew(np.arcsinh(sample)) < _skew(sample):
        transform = "asinh"
        sample = np.arcsinh(sample)
    scale = float(sample.std()) or 1.0
    return Input(name, name, float(ordered[0]), float(ordered[-1]), float(sample.mean()), scale, transform=transform)


def linear_input(name: str, values: Floats) -> Input:
    """A number standardised as it is, so that equal differences stay equal."""
    known = values[~np.isnan(values)]
    scale = float(known.std()) or 1.0
    return Input(f"{name} linear", name, float(known.min()), float(known.max()), float(known.mean()), scale)


def _category_inputs(fact: Fact, values: Floats) -> list[Input]:
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(fact.categories))
    common = [fact.categories[code] for code in np.sort(np.argsort(-counts, kind="stable")[:MOST_INPUTS_A_CATEGORY])]
    return [Input(f"{fact.name}={name}", fact.name, transform="equals", category=name) for name in common]


def _fact_inputs(fact: Fact, values: Floats) -> list[Input]:
    if fact.type == "category":
        return _category_inputs(fact, values)
    absent = np.isnan(values)
    present = [Input(f"{fact.name} present", fact.name, low=1, high=1)] if absent.any() else []
    return [_number_input(fact.name, values[~absent]), *present]


def _inputs(facts: Sequence[Fact], rows: Floats) -> list[Input]:
    return [each for fact, values in zip(facts, rows.T, strict=True) for each in _fact_inputs(fact, values)]


def infer_inputs(decisions: Decisions) -> list[Input]:
    """One input for each number and for each common category. A fit adds bands, and trends beyond the range."""
    return _inputs(decisions.facts, decisions.rows)


def infer_object_inputs(objects: Objects) -> list[Input]:
    return _inputs(objects.facts, objects.rows)


def with_inputs(schema: Schema, more: Iterable[Input]) -> Schema:
    return Schema(schema.facts, [*schema.inputs, *more], schema.ignored, schema.object_facts, schema.object_inputs)


def _band_inputs(name: str, values: Floats, bands: int) -> list[Input]:
    """One input for each band between quantiles, so that a small network can bend where the data is dense."""
    values = values[~np.isnan(values)]
    edges = np.unique(values)
    if len(edges) > bands + 1:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, bands + 1), method="nearest"))
    spans = pairwise(edges.tolist()) if len(edges) > 2 else ()
    return [Input(f"{name} from {low!r}", name, low, high, (low + high) / 2, (high - low) / 2) for low, high in spans]


def with_bands(schema: Schema, decisions: Decisions, bands: Mapping[str, int]) -> Schema:
    """The schema with at most so many bands for each fact that `bands` names."""
    columns = zip(decisions.facts, decisions.rows.T, strict=True)
    banded = [(fact.name, values) for fact, values in columns if bands.get(fact.name, 0) > 2]
    return with_inputs(schema, [each for name, values in banded for each in _band_inputs(name, values, bands[name])])


def with_even_bands(schema: Schema, decisions: Decisions, most: int) -> Schema:
    """The same number of bands for every number, as far as the data supports them."""
    numbers = [fact.name for fact in decisions.facts if fact.type == "number"]
    if not numbers or len(decisions.rows) > _MOST_ROWS_FOR_EVEN_BANDS:
        return schema
    bands = min(most, _MOST_EVEN_BANDS // len(numbers), len(decisions) // _DECISIONS_AN_EVEN_BAND)
    return with_bands(schema, decisions, dict.fromkeys(numbers, bands))
