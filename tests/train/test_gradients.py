"""Batches, with weights and objects, and the gradient worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from policy_lab.data.decisions import DataError, Decisions, Objects
from policy_lab.data.inputs import infer_inputs, infer_object_inputs
from policy_lab.network import fresh_policy
from policy_lab.report.cards import fact_rows
from policy_lab.report.metrics import cross_entropy, measure
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter, total_loss
from structured_policy import Fact, Input, Schema

CPU = torch.device("cpu")
FACTS = (Fact("x"), Fact("y"))
SCHEMA = Schema(FACTS, [Input(fact.name, fact.name, -5, 5) for fact in FACTS])


def valued(counts, seed=0):
    """Rounded facts, so that some options are equal and tie for the pooled maximum."""
    rng = np.random.default_rng(seed)
    counts = np.array(counts)
    names = tuple(f"{number:03}" for number in range(counts.max()))
    options = np.concatenate([rng.permutation(count) for count in counts])
    rows = rng.normal(size=(len(options), 2)).round()
    values = rng.normal(size=len(options))
    weights = rng.uniform(0.1, 3, len(counts))
    return Decisions(FACTS, rows, counts, names, options, values, np.arange(len(counts)), 0.5, weights=weights)


@given(st.lists(st.integers(1, 20), min_size=1, max_size=8), st.booleans(), st.sampled_from([8, 64]))
def test_the_gradient_by_hand_is_autograds(counts, regret, hidden):
    fitter = Fitter(fresh_policy(SCHEMA, 0, hidden), CPU, quick=True)
    batch = Batches(valued(counts), SCHEMA, Objective(regret), CPU).padded()
    expected = fitter.optimiser.gradient(total_loss(fitter.network, batch, regret) / 8)
    torch.testing.assert_close(fitter.gradient(batch, regret, 8), expected, atol=1e-5, rtol=1e-4)


def test_a_weight_of_two_is_the_decision_twice():
    weighted = replace(valued([2, 3, 4, 2]), weights=np.array([2.0, 1, 1, 0]))
    repeated = replace(weighted.take(np.array([0, 0, 1, 2])), weights=None)
    fitter = Fitter(fresh_policy(SCHEMA, 0), CPU)
    results = []
    for decisions in (weighted, repeated):
        report = measure(decisions, decisions.scores(fitter.policy()))
        loss = total_loss(fitter.network, Batches(decisions, SCHEMA, Objective(), CPU).padded(), False).item()
        results.append(
            [loss, *(report[key] for key in ("cross_entropy", "agreement", "calibration_error", "macro_f1"))]
        )
    assert results[0] == pytest.approx(results[1])


def dodging(count, seed):
    """Go left if an object is to the right, and else right. Some decisions have no object."""
    rng = np.random.default_rng(seed)
    object_counts = rng.choice([0, 1, 2, 3, 20], count, p=[0.1, 0.4, 0.3, 0.15, 0.05])
    places = rng.uniform(-1, 1, (object_counts.sum(), 1))
    threatened = np.bincount(np.repeat(np.arange(count), object_counts), places[:, 0] > 0.3, count) > 0
    options = np.tile([0, 1], count)
    labels = np.column_stack([threatened, ~threatened]).ravel().astype(float)
    facts = (Fact("option", "name", "category", categories=("left", "right")),)
    objects = Objects((Fact("dx", "object"),), places, object_counts)
    rows = options[:, None].astype(float)
    return Decisions(
        facts, rows, np.full(count, 2), ("left", "right"), options, labels, np.arange(count), None, objects
    )


def test_objects_are_learnt_from_and_scored_as_in_requests():
    decisions = dodging(600, 0)
    objects = decisions.objects
    schema = Schema(decisions.facts, infer_inputs(decisions), (), objects.facts, infer_object_inputs(objects))
    fitter = Fitter(fresh_policy(schema, 0), CPU, quick=True)
    batches = Batches(decisions, schema, Objective(), CPU)
    for epoch in range(10):
        fitter.epoch(batches, 64, 0.005, np.random.default_rng(epoch))
    policy = fitter.policy()
    new = dodging(100, 1)
    assert cross_entropy(new, new.scores(policy)) < 0.2
    places = np.split(new.objects.rows[:, 0], new.objects.starts[1:])
    states = [
        {"objects": [{"dx": dx} for dx in each.tolist()], "options": {"left": {}, "right": {}}} for each in places
    ]
    asked = [policy.decide(state).probabilities["left"] for state in states]
    assert np.exp(new.log_softmax(new.scores(policy)))[::2] == pytest.approx(asked, abs=1e-4)
    assert fact_rows(schema)[-1][:2] == ["dx", "object"]
    with pytest.raises(DataError, match="reads objects"):
        replace(new, objects=None).scores(policy)


def test_joined_decisions_keep_their_options_names():
    one = replace(valued([2]), option_names=("b", "D"), options=np.array([1, 0]))
    other = replace(valued([3]), option_names=("A", "B", "c"), options=np.array([0, 1, 2]))
    joined = Decisions.join([one, other])
    assert [joined.option_names[index] for index in joined.options] == ["D", "b", "A", "b", "c"]
    assert joined.option_names == ("A", "b", "c", "D")


def test_ranking_measures_on_a_case_worked_by_hand():
    grades = np.array([0.0, 2, 1, 1, 1])
    shares = np.array([0, 0.75, 0.25, 0.5, 0.5])
    decisions = replace(valued([3, 2]), grades=grades, labels=shares, temperature=None, weights=None)
    report = measure(decisions, np.array([3.0, 1, 2, 0, 1]))
    first = (1 / np.log2(3) + 3 / 2) / (3 + 1 / np.log2(3))
    assert report["ndcg"] == pytest.approx({"1": 0.5, "5": (first + 1) / 2, "10": (first + 1) / 2})
    assert (report["mrr"], report["agreement"]) == (0.75, 0.5)


def test_no_decisions_are_one_line_of_error():
    empty = valued([2]).take(np.array([], int))
    with pytest.raises(DataError, match="no labelled decisions"):
        measure(empty, empty.scores(fresh_policy(SCHEMA, 0)))
