"""Lets a model's scores go on along their trend where a number lies beyond all that training saw.

The trained inputs clip there, which would make a trip of 600 minutes as good as one of 90, and an unclipped network
could turn either way. So each number gets two more inputs, how far it lies above and below its range, and a few spare
units carry them straight to the score. Inside the range both are 0, and the model's answers stay as they were.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.data.inputs import UNBOUNDED, transformed, untransformed, with_inputs
from structured_policy import Input, Policy, Schema

_GAIN, _LOSS = 0, 1  # the first two spare units carry what is added to a score, and what is taken from it
_MOST_NAMES = 8  # that get a spare unit each, for the trends of shared numbers
_SHUT = -1e6  # a weight that keeps a unit at 0
_ROWS_SAMPLED = 1000


def _number_inputs(schema: Schema) -> list[tuple[int, Input]]:
    """Each number's column among the facts, and its main input."""
    main = {each.name: each for each in schema.inputs if each.name == each.fact and each.low < each.high}
    numbers = [(column, fact.name) for column, fact in enumerate(schema.facts) if fact.type == "number"]
    return [(column, main[name]) for column, name in numbers if name in main]


def _name_inputs(schema: Schema) -> list[int]:
    """The inputs that tell the options' names, if shared numbers can be given a trend for each name."""
    names = [fact.name for fact in schema.facts if fact.source == "name"]
    places = [place for place, each in enumerate(schema.inputs) if each.fact in names]
    has_shared = any(schema.facts[column].source == "shared" for column, _ in _number_inputs(schema))
    return places if has_shared and len(places) <= _MOST_NAMES else []


def spare_units(schema: Schema) -> int:
    """How many units `with_trends` adds to each layer."""
    return 2 + len(_name_inputs(schema)) if _number_inputs(schema) else 0


def _tails(main: Input, minimum: float | None) -> Iterator[tuple[Input, float]]:
    """Inputs that grow from 0 past each end of the range, in units of its distance from the mean; and that end."""
    for name, end, low, high in (("above", main.high, main.high, UNBOUNDED), ("below", main.low, -UNBOUNDED, main.low)):
        center = transformed(main, end)
        if abs(end) < UNBOUNDED and center != main.center and end != minimum:
            tail = main._replace(name=f"{main.name} {name}", low=low, high=high)
            yield tail._replace(center=center, scale=center - main.center), end


def _change(policy: Policy, sample: Decisions, column: int, rows: np.ndarray, values: tuple[float, float]) -> Floats:
    """How each score changes when the fact goes from the first of `values` to the second, on `rows`."""
    scores = []
    for value in values:
        facts = sample.rows.copy()
        facts[rows, column] = value
        scores.append(replace(sample, rows=facts).scores(policy))
    return scores[1] - scores[0]


def _option_trend(policy: Policy, sample: Decisions, column: int, values: tuple[float, float]) -> float:
    """The mean gain of one option against its rivals, when its fact alone moves."""
    moved = sample.starts + np.arange(len(sample)) % sample.counts
    change = _change(policy, sample, column, moved, values)
    rivals = (sample.each(np.add, change) - change[moved]) / (sample.counts - 1)
    return float((change[moved] - rivals).mean())


def _shared_trends(policy: Policy, sample: Decisions, column: int, values: tuple[float, float]) -> Floats:
    """For each of `_name_inputs`, its mean loss against the name that gains most, when a shared fact moves."""
    change = _change(policy, sample, column, np.arange(len(sample.rows)), values)
    change -= sample.spread(sample.each(np.add, change) / sample.counts)
    names = sample.inputs(policy.schema)[:, _name_inputs(policy.schema)]
    gains = change @ names / np.maximum(names.sum(0), 1)
    return gains.max() - gains


def _widened(policy: Policy, spare: int, more_inputs: int) -> dict[str, Floats]:
    """The weights with zeros for `spare` more units in each layer, and for more inputs after the last."""
    hidden = policy.hidden
    inputs = len(policy.schema.inputs)
    block_ends = {"encode": [hidden], "score": [hidden], "object_encode": [hidden], "object_embed": []}
    block_ends["compare"] = [hidden, 2 * hidden, 3 * hidden]
    block_ends["embed"] = [inputs + hidden, inputs + 2 * hidden] if policy.schema.has_objects else []
    weights = {}
    for name, tensor in policy.weights.items():
        layer, part = name.split(".")
        if part == "weight":
            tensor = np.insert(tensor, np.repeat(np.array(block_ends[layer], int), spare), 0, axis=1)
        weights[name] = tensor.copy() if layer == "score" else np.insert(tensor, [hidden] * spare, 0, axis=0)
    weights["embed.weight"] = np.insert(weights["embed.weight"], [inputs] * more_inputs, 0, axis=1)
    return weights


def with_trends(policy: Policy, decisions: Decisions) -> Policy:
    """`decisions` are those that the model was fitted to, with the columns of its schema."""
    schema = policy.schema
    spare = spare_units(schema)
    if not spare:
        return policy
    name_inputs = _name_inputs(schema)
    choices = np.flatnonzero(decisions.counts > 1)
    sample = decisions.take(choices[:: -(-int(decisions.counts[choices].sum()) // _ROWS_SAMPLED)])
    tails = []
    columns = []
    for column, main in _number_inputs(schema):
        fact = schema.facts[column]
        for tail, end in _tails(main, fact.minimum):
            slopes = np.zeros(spare)
            values = (untransformed(main, main.center), end)
            if fact.source == "option":
                slopes[_GAIN] = _option_trend(policy, sample, column, values)
                slopes[_LOSS] = -slopes[_GAIN]
            elif name_inputs:
                slopes[2:] = _shared_trends(policy, sample, column, values)
            else:
                continue
            tails.append(tail)
            columns.append(slopes)

    hidden = policy.hidden
    first_tail = len(schema.inputs)
    weights = _widened(policy, spare, len(tails))
    weights["embed.weight"][hidden:, first_tail : first_tail + len(tails)] = np.reshape(columns, (-1, spare)).T
    weights["embed.weight"][hidden + 2 :, name_inputs] = _SHUT * (1 - np.eye(len(name_inputs)))
    weights["encode.weight"][hidden + _GAIN, hidden + _GAIN] = 1
    weights["encode.weight"][hidden + _LOSS, hidden + _LOSS :] = 1
    for unit, sign in ((hidden + _GAIN, 1), (hidden + _LOSS, -1)):
        weights["compare.weight"][unit, unit] = 1
        weights["score.weight"][0, unit] = sign
    extended = with_inputs(schema, tails)
    if schema.has_objects:  # objects are read beside the shared inputs
        more_shared = len(extended.shared_inputs) - len(schema.shared_inputs)
        weights["object_embed.weight"] = np.pad(weights["object_embed.weight"], ((0, 0), (0, more_shared)))
    return Policy(extended, weights)
