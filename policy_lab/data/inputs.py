"""Chooses how the facts of a user's own decisions become a network's inputs."""

from itertools import pairwise

import numpy as np

from policy_lab.data.decisions import Decisions, Floats, Objects
from structured_policy import Fact, Input

MOST_INPUTS_A_CATEGORY = 64  # rarer values are known, and read as "none of these"
UNBOUNDED = 1e30  # an input whose range ends here clips nothing that can be measured
_SKEWED = 1.0
_ROOMY_INPUTS = 64  # bands never take a model past what can play a game
_MOST_BANDS, _BAND_DECISIONS = 12, 250
_MOST_ROWS_FOR_BANDS = 400_000  # with more, the network finds the bends by itself, and memory matters


def _short(value: float) -> float:
    """Rounded to float32, so that every form of the forward pass scales alike."""
    return float(np.float32(value))


def _skew(values: np.ndarray) -> float:
    return abs(float((((values - values.mean()) / (values.std() or 1)) ** 3).mean()))


def _number_input(name: str, values: np.ndarray) -> Input:
    least, most = float(values.min()), float(values.max())
    if np.isin(values, (0, 1)).all():
        return Input(name, name, center=0.5, scale=0.5)
    # Some room past what was seen keeps a new cheapest option the cheapest.
    room = (most - least) / 2
    low, high = max(least - room, 0.0) if least >= 0 else least - room, most + room
    sample = np.sort(values)[:: max(len(values) // 100_000, 1)]
    compress = _skew(sample) > _SKEWED and _skew(np.arcsinh(sample)) < _skew(sample)
    sample = np.arcsinh(sample) if compress else sample
    numbers = map(_short, (low, high, sample.mean(), sample.std()))
    found = Input(name, name, *numbers, transform="asinh" if compress else "linear")  # type: ignore[misc, arg-type]
    return found._replace(scale=found.scale or 1.0)


def _category_inputs(fact: Fact, values: Floats) -> list[Input]:
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(fact.categories))
    common = [fact.categories[code] for code in np.sort(np.argsort(-counts, kind="stable")[:MOST_INPUTS_A_CATEGORY])]
    return [Input(f"{fact.name}={name}", fact.name, transform="equals", category=name) for name in common]


def _inputs(fact: Fact, values: Floats) -> list[Input]:
    if fact.type == "category":
        return _category_inputs(fact, values)
    absent = np.isnan(values)
    present = [Input(f"{fact.name} present", fact.name, low=1, high=1)] if absent.any() else []
    return [_number_input(fact.name, values[~absent]), *present]


def _band_inputs(name: str, values: np.ndarray, bands: int) -> list[Input]:
    """One input for each band between quantiles, so that a small network can bend where the data is dense."""
    sample = np.sort(values[~np.isnan(values)])
    edges = sorted({_short(sample[round(place)]) for place in np.linspace(0, len(sample) - 1, bands + 1)})
    spans = list(pairwise(edges)) if len(edges) > 3 else []
    return [Input(f"{name} from {a:g}", name, a, b, _short((a + b) / 2), (b - a) / 2) for a, b in spans]


def infer_inputs(decisions: Decisions) -> list[Input]:
    columns = list(zip(decisions.facts, decisions.rows.T, strict=True))
    inputs = [each for fact, values in columns for each in _inputs(fact, values)]
    numbers = {fact.name: values for fact, values in columns if fact.type == "number"}
    bands = min((_ROOMY_INPUTS - len(inputs)) // max(len(numbers), 1), _MOST_BANDS, len(decisions) // _BAND_DECISIONS)
    if bands > 2 and len(decisions.rows) <= _MOST_ROWS_FOR_BANDS:
        inputs += [each for name, values in numbers.items() for each in _band_inputs(name, values, bands)]
    return inputs


def infer_object_inputs(objects: Objects) -> list[Input]:
    return [each for fact, values in zip(objects.facts, objects.rows.T, strict=True) for each in _inputs(fact, values)]
