"""Teaches one small network to give an ensemble's answers."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.data.inputs import linear_input, with_bands, with_inputs
from policy_lab.network import fresh_policy
from policy_lab.outputs import progress_bar
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.ensemble import Ensemble
from policy_lab.train.fitting.plan import Plan
from policy_lab.train.fitting.synthetic import recombined
from policy_lab.train.fitting.tree_features import Gap
from structured_policy import Policy, Schema

_MOST_BANDS_A_FACT = 80
_DECISIONS_A_BAND = 25
_MOST_BAND_CELLS = 40_000_000  # rows times bands, which bounds the memory
_MOST_GAPS = 4
_LEAST_GAP_SHARE = 0.04  # of the trees' gain
_GAP_QUANTILES = (0.005, 0.1, 0.45)
_LEAST_REACH = 0.002  # standard deviations; a sharper step would magnify rounding
_WARM_UP_STEPS = 100
_ROWS_AT_ONCE = 16_384


def taught_decisions(ensemble: Ensemble, plan: Plan, seed: int, deadline: Deadline) -> Decisions:
    """The real decisions and as many synthetic ones as time allows, labelled with the ensemble's probabilities."""
    real = ensemble.folds.decisions
    synthetic = recombined(real, plan.synthetic_decisions, np.random.default_rng(seed))
    parts: list[Decisions] = []
    for decisions in (real, synthetic):
        for part in decisions.parts(_ROWS_AT_ONCE):
            if not parts or not deadline.passed():
                parts.append(part.relabelled(ensemble.scores(part)))
    # New decisions are more like the real ones, so where those are few they come twice.
    repeated = parts[: int(real.starts[-1]) // _ROWS_AT_ONCE + 1] if len(real) < len(synthetic) else []
    return Decisions.join(parts + repeated)


def strongest_gaps(shares: Mapping[Gap, float]) -> list[Gap]:
    strongest = sorted(shares, key=lambda gap: -shares[gap])[:_MOST_GAPS]
    return [gap for gap in strongest if shares[gap] >= _LEAST_GAP_SHARE]


def student_schema(
    decisions: Decisions, schema: Schema, importance: Mapping[str, float], gaps: Sequence[Gap], plan: Plan
) -> Schema:
    """Bands go to the numbers that matter. The last input of each of the gaps' facts is the fact without `asinh`."""
    numbers = [fact.name for fact in decisions.facts if fact.type == "number"]
    claims = np.sqrt([max(importance.get(name, 0.0), 0) + 1e-4 for name in numbers])
    total = min(plan.student_bands, _MOST_BAND_CELLS // len(decisions.rows))
    bands = np.minimum(total * claims / claims.sum(), min(_MOST_BANDS_A_FACT, len(decisions) // _DECISIONS_A_BAND))
    banded = with_bands(schema, decisions, dict(zip(numbers, bands.astype(int).tolist(), strict=True)))
    compared = {gap.fact for gap in gaps}
    columns = zip(decisions.facts, decisions.rows.T, strict=True)
    return with_inputs(banded, [linear_input(fact.name, values) for fact, values in columns if fact.name in compared])


def _gap_weights(start: Policy, decisions: Decisions, gaps: Sequence[Gap]) -> dict[str, Floats]:
    """Weights that make some units measure the gaps that the trees used, and NaN for the weights that are learnt.

    Gradient descent does not find a step as sharp as "is the cheapest". Here one unit carries the fact unchanged to
    the pooled maximum, and units of the comparing layer fall from 1 to 0 as the option's own value falls behind it.
    """
    weights = {name: np.full_like(tensor, np.nan) for name, tensor in start.weights.items()}
    hidden = start.hidden
    sample = next(decisions.parts(_ROWS_AT_ONCE))
    inputs = sample.inputs(start.schema)
    for unit, gap in enumerate(gaps):
        column = max(column for column, each in enumerate(start.schema.inputs) if each.fact == gap.fact)
        values = gap.sign * inputs[:, column]
        behind = sample.shortfall(values)
        if not behind.any():
            continue
        weights["embed.weight"][unit] = gap.sign * (np.arange(inputs.shape[1]) == column)
        weights["embed.bias"][unit] = 1 - values.min()
        weights["encode.weight"][:, unit] = 0
        weights["encode.weight"][unit] = np.arange(hidden) == unit
        weights["encode.bias"][unit] = 0
        for number, reach in enumerate(np.quantile(behind[behind > 0], _GAP_QUANTILES).clip(min=_LEAST_REACH)):
            row = unit * len(_GAP_QUANTILES) + number
            weights["compare.weight"][row] = 0
            weights["compare.weight"][row, [unit, 2 * hidden + unit]] = 1 / reach, -1 / reach
            weights["compare.bias"][row] = 1
        carried = weights["compare.weight"][:, unit::hidden]  # the unit itself, its mean and its maximum
        np.nan_to_num(carried, copy=False)
    return weights


def fit_student(
    taught: Decisions,
    schema: Schema,
    gaps: Sequence[Gap],
    plan: Plan,
    *,
    hidden: int,
    seed: int,
    device: torch.device,
    deadline: Deadline,
) -> Policy:
    """The learning rate falls to zero over the plan's steps, or by the deadline if that comes first."""
    start = fresh_policy(schema, seed, hidden)
    fitter = Fitter(start, device, plan.student_weight_decay, quick=True)
    batches = Batches(taught, schema, Objective(), device)
    weights = _gap_weights(start, taught, gaps)
    pattern = torch.cat([torch.tensor(weights[name]).ravel() for name, _ in fitter.network.named_parameters()])
    pattern = pattern.to(device)
    fixed = pattern.isfinite().nonzero().ravel()
    fixed_values = pattern[fixed]
    fitter.optimiser.weights.index_copy_(0, fixed, fixed_values)

    stream = batches.endless(plan.batch, np.random.default_rng(seed))
    with progress_bar("student", plan.student_steps) as bar:
        for step, left in enumerate(deadline.countdown(plan.student_steps), 1):
            learning_rate = plan.student_learning_rate * min(step / _WARM_UP_STEPS, left)
            fitter.descend(next(stream), False, plan.batch, learning_rate)
            fitter.optimiser.weights.index_copy_(0, fixed, fixed_values)
            bar.update()
    return fitter.policy()
