"""A fit on a table: what is held out, what the model does out of range, what is said of it, and corrections."""

import json
import re
import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from helpers import read_lines, write_lines
from hypothesis import given
from hypothesis import strategies as st

from policy_lab.data.decisions import Decisions, Objects
from policy_lab.data.inputs import infer_inputs, infer_object_inputs
from policy_lab.data.tables.reading import read_labelled
from policy_lab.evaluate import evaluate
from policy_lab.network import fresh_policy
from policy_lab.review import review
from policy_lab.score import score
from policy_lab.train import train
from policy_lab.train.fit import find_device
from policy_lab.train.fitting import deadline
from policy_lab.train.fitting.ensemble import Ensemble
from policy_lab.train.fitting.folds import Folds, split_into_folds
from policy_lab.train.fitting.forest import MOST_LEAVES, Forest
from policy_lab.train.fitting.importance import fact_importance
from policy_lab.train.fitting.stopping import Member
from policy_lab.train.fitting.trends import with_trends
from policy_lab.train.from_data import train_on_data
from structured_policy import Fact, Policy, Schema

MODES = np.array(["bus", "car", "train"])


def write_choices(path, rng, utility, ids=None, **facts):
    """Facts are (decisions, 3), or (decisions, 1) if shared."""
    felt = utility + rng.gumbel(size=utility.shape)
    ids = np.arange(len(felt)) if ids is None else ids
    columns = {"decision": ids[:, None], "option": MODES, "chosen": felt == felt.max(1, keepdims=True), **facts}
    table = pa.table({name: np.broadcast_to(values, felt.shape).ravel() for name, values in columns.items()})
    pyarrow.csv.write_csv(table, path)
    return path


def survey(path, seed, people=50, personal=("age", "income", "rooms"), ids=None):
    """Each person chooses eight times, mostly by a taste of their own. No column names them."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), 8)
    spans = {"age": (18, 80), "income": (1000, 9000), "rooms": (1, 6)}
    facts = {name: rng.integers(*spans[name], (people, 1))[person] for name in personal}
    facts |= {"rain": rng.integers(2, size=(len(person), 1)), "km": rng.integers(1, 40, (len(person), 1))}
    cost = rng.integers(1, 20, (len(person), 3))
    return write_choices(path, rng, rng.normal(0, 3, (people, 3))[person] - cost / 6, ids, cost=cost, **facts)


def folds_of(path):
    return split_into_folds(read_labelled(path, {}).decisions, grouped=False, count=5, used=5)


@pytest.mark.parametrize("personal", [("age", "income", "rooms"), ("age", "rooms"), ("income",), ("age",)])
def test_people_stay_whole_though_ids_are_unordered(tmp_path, personal):
    ids = np.random.default_rng(1).permutation(400)
    folds = folds_of(survey(tmp_path / "a.csv", 0, personal=personal, ids=ids))
    by_person = folds.fold_of[ids].reshape(-1, 8)
    assert (by_person == by_person[:, :1]).all()
    assert "whole people" in folds.description and "rain" not in folds.description
    assert np.bincount(folds.fold_of).min() > 40


def test_neighbours_stay_together_where_no_fact_tells_people_apart(tmp_path):
    folds = folds_of(survey(tmp_path / "a.csv", 0, personal=()))
    assert folds.description == "runs of neighbouring decisions"
    assert np.count_nonzero(np.diff(folds.fold_of)) < 15


def test_a_route_that_many_people_take_is_no_person(tmp_path):
    rng = np.random.default_rng(0)
    route = np.repeat(np.arange(40), 10)
    cost = rng.integers(1, 90, (40, 3))[route]
    km = rng.integers(10, 900, (40, 1))[route]
    table = write_choices(tmp_path / "a.csv", rng, -cost / 20, cost=cost, km=km, age=rng.integers(18, 80, (400, 1)))
    assert folds_of(table).description.startswith("single decisions")


def test_the_held_out_score_is_that_on_new_people(tmp_path):
    ids = np.random.default_rng(1).permutation(400)
    policy = train(tmp_path / "model", data=survey(tmp_path / "a.csv", 0, ids=ids))
    new = score(survey(tmp_path / "new.csv", 1, people=300), model=policy)
    assert new["cross_entropy"] == pytest.approx(policy.scores["cross_entropy"], abs=0.08)
    assert new["cross_entropy"] < new["baselines"]["uniform"]["cross_entropy"] + 0.01


def commutes(path, seed, count=600, bonus=0.0):
    """Being the cheapest counts, time counts against, and distance favours the train."""
    rng = np.random.default_rng(seed)
    cost = rng.uniform(2, 30, (count, 3)).round(2)
    minutes = rng.integers(10, 91, (count, 3))
    km = rng.integers(5, 60, (count, 1))
    utility = 2 * (cost == cost.min(1, keepdims=True)) - minutes / 25 + (MODES == "train") * (km - 30) / 15
    utility += bonus * (MODES == "bus")
    return write_choices(path, rng, utility, cost=cost, minutes=minutes, km=km, noise=rng.random((count, 3)).round(3))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("commutes")
    train(root / "model", data=commutes(root / "a.csv", 0))
    return root / "model"


def probabilities(policy, km=30, **bus):
    usual = {"cost": 10, "minutes": 50, "noise": 0.5}
    return policy.decide(
        {"km": km, "options": {"bus": usual | bus, "car": usual | {"cost": 20}, "train": usual}}
    ).probabilities


def test_a_step_at_being_the_cheapest_is_learnt(folder):
    policy = Policy.from_pretrained(folder)
    far_below, below, above = (probabilities(policy, cost=cost)["bus"] for cost in (4, 8, 12))
    assert below - above > 0.3 and abs(far_below - below) < 0.1


def test_scores_follow_their_trend_beyond_the_range(folder):
    policy = Policy.from_pretrained(folder)
    slower = [probabilities(policy, minutes=minutes)["bus"] for minutes in (90, 130, 600, 6000)]
    quicker = [probabilities(policy, minutes=minutes)["bus"] for minutes in (10, 5, 1)]
    further = [probabilities(policy, km=km)["bus"] for km in (59, 100, 400)]
    assert (np.diff(slower) < 0).all() and slower[2] < 0.001
    assert (np.diff(quicker) > 0).all() and (np.diff(further) < 0).all()
    assert policy.hidden == 64


@given(st.integers(0, 99), st.booleans())
def test_trends_change_no_score_inside_the_range(seed, has_objects):
    rng = np.random.default_rng(seed)
    facts = (Fact("option", "name", "category", categories=("a", "b")), Fact("x"), Fact("y", "shared"))
    options = np.tile([0, 1], 10)
    rows = np.column_stack([options, rng.lognormal(0, 2, 20), np.repeat(rng.normal(size=10), 2)])
    decisions = Decisions(facts, rows, np.full(10, 2), ("a", "b"), options, options.astype(float), np.arange(10))
    schema = Schema(facts, infer_inputs(decisions))
    if has_objects:
        objects = Objects((Fact("z", "object"),), rng.normal(size=(20, 1)), np.full(10, 2))
        decisions = replace(decisions, objects=objects)
        schema = Schema(facts, schema.inputs, (), objects.facts, infer_object_inputs(objects))
    policy = fresh_policy(schema, seed, 8)
    assert decisions.scores(with_trends(policy, decisions)) == pytest.approx(decisions.scores(policy), abs=1e-5)


@pytest.mark.parametrize(("leaves", "rounds"), [(2, 5), (MOST_LEAVES, 20)])
def test_a_forest_gives_lightgbms_sums(leaves, rounds):
    rng = np.random.default_rng(leaves)
    features = rng.normal(size=(1300, 4)).round(1).astype(np.float32)
    features[:, :2][rng.random((1300, 2)) < 0.2] = np.nan
    features[1000:][rng.random((300, 4)) < 0.2] = np.nan  # also where training met none
    labels = np.nan_to_num(features, nan=3).sum(1) + rng.normal(size=1300)
    settings = {"num_leaves": leaves, "min_data_in_leaf": 2, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(features[:1000], labels[:1000]), 20)
    expected = booster.predict(features, num_iteration=rounds, num_threads=1)
    assert Forest(booster, rounds).scores(features) == pytest.approx(expected)
    assert not Forest(booster, 0).scores(features).any()


def test_importance_finds_the_facts_that_matter(folder):
    policy = Policy.from_pretrained(folder)
    importance = policy.scores["importance"]
    assert min(importance["cost"], importance["minutes"]) > 0.15 and importance["km"] > 0.03
    assert abs(importance["noise"]) < 0.02
    assert f"| cost | {importance['cost']:.3f} |" in policy.card
    assert policy.scores["better_than_guessing"] and "no better" not in policy.card


def test_importance_finds_the_few_that_matter_among_hundreds_of_facts():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 300))
    facts = tuple(Fact(f"f{number}") for number in range(300))
    unlabelled = Decisions(facts, rows, np.full(200, 2), ("a", "b"), np.tile([0, 1], 200), rows[:, 0], np.arange(200))

    def truth(decisions):
        return decisions.rows[:, [7, 150, 299]] @ [3, 2, 1]

    folds = Folds(unlabelled.relabelled(truth(unlabelled)), np.arange(200) % 2, 1, "")
    importance = fact_importance(Ensemble.of(folds, [Member([truth], truth)]), 0, deadline.Deadline())
    assert [name for name, rise in importance.items() if rise] == ["f7", "f150", "f299"]


def test_the_cards_python_runs_and_it_names_no_licence(folder, capsys):
    card = (folder / "README.md").read_text()
    exec(re.search("```python(.*?)```", card, re.S)[1].replace("PATH_OR_HUB_ID", folder.as_posix()), {})
    assert "choice=" in capsys.readouterr().out
    assert "license" not in card


def test_a_model_of_noise_says_that_it_is_no_better_than_guessing(tmp_path, cli):
    rng = np.random.default_rng(0)
    table = write_choices(tmp_path / "a.csv", rng, np.zeros((150, 3)), cost=rng.random((150, 3)))
    outcome = cli("train", "--data", table, "--out", tmp_path / "model")
    assert outcome.status == 0 and "no better than guessing" in outcome.err.splitlines()[-2]
    assert "no better than guessing" in (tmp_path / "model/README.md").read_text()


@pytest.mark.parametrize("looks", [0, 300, pytest.param(3000, marks=pytest.mark.slow)])
def test_a_fit_ends_with_a_model_soon_after_its_deadline(tmp_path, monkeypatch, looks):
    """The clock here moves one second whenever it is read."""
    table = commutes(tmp_path / "a.csv", 0)
    clock = iter(range(10**9))
    monkeypatch.setattr(deadline, "time", type("Clock", (), {"monotonic": staticmethod(lambda: next(clock))}))
    policy = train_on_data(table, tmp_path / "model", start=None, deadline=looks, device=find_device("cpu"), seed=0)
    assert next(clock) < looks + 40
    assert score(table, model=tmp_path / "model")["cross_entropy"] < np.log(3)
    assert policy.scores["decisions"] == 600


def test_corrections_change_a_table_model_only_near_them(folder, tmp_path):
    start = Policy.from_pretrained(folder)
    rng = np.random.default_rng(5)
    facts = {"cost": rng.uniform(2, 30, (5, 3)), "minutes": rng.integers(10, 91, (5, 3)), "noise": rng.random((5, 3))}
    against = 100.0 * (facts["cost"] == facts["cost"].max(1, keepdims=True))
    table = write_choices(tmp_path / "a.csv", rng, against, km=rng.integers(5, 60, (5, 1)), **facts)
    policy = train(tmp_path / "model", data=table, start=start)
    assert score(table, model=start)["agreement"] < 0.5 and score(table, model=policy)["agreement"] == 1
    others = commutes(tmp_path / "others.csv", 1)
    assert score(others, model=policy)["cross_entropy"] < score(others, model=start)["cross_entropy"] + 0.02


@pytest.mark.slow
def test_plenty_of_new_data_moves_a_model_and_no_named_code_is_imported(folder, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    start = Policy.from_pretrained(folder)
    start = start.with_companions(about={**start.about, "game": "planted:Game", "license": "mit"})
    policy = train(tmp_path / "model", data=commutes(tmp_path / "a.csv", 2, bonus=2.5), start=start)
    others = commutes(tmp_path / "others.csv", 3, bonus=2.5)
    assert score(others, model=policy)["cross_entropy"] < score(others, model=start)["cross_entropy"] - 0.25
    assert "planted" not in sys.modules and "play" not in policy.scores and "license" not in policy.card


@pytest.mark.slow
def test_ten_corrections_are_obeyed_and_play_stays_good(tmp_path, cli):
    def ghost(facts):
        return 99 if facts["ghost"] is None else facts["ghost"]

    evaluate("pacman", "pacman", [2024], record=tmp_path / "play.jsonl")
    entries = read_lines(review(tmp_path / "play.jsonl", tmp_path / "review.jsonl"))
    steps = [{name: ghost(facts) for name, facts in entry["state"]["options"].items()} for entry in entries]
    risky = [
        (entry, each)
        for entry, each in zip(entries, steps, strict=True)
        if min(each.values()) <= 4 and each[entry["outcome"]["recorded"]] < max(each.values())
    ]
    for entry, each in risky[:10]:
        entry["reviewed"] = max(each, key=each.get)
    marked = write_lines(tmp_path / "marked.jsonl", entries)
    outcome = cli("train", "--data", marked, "--from", "pacman", "--out", tmp_path / "model")
    play = json.loads((tmp_path / "model/scores.json").read_text())["play"]
    assert score(marked, model=tmp_path / "model")["agreement"] == 1
    assert play["after"] > 0.9 * play["before"] and f"{play['after']:.1f} after" in outcome.err
