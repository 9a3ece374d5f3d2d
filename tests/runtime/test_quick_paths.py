"""The quick ways to an answer give what the plain ones do."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import OFFERS, call, example, json_values, offer_request, pacman_states, random_policy, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle import CompiledPolicy
from structured_policy import Fact, Input, Policy, RequestError, Schema

MENU = Schema(
    [Fact("Budget", "shared"), Fact("kind", type="category", categories=("Fish", "true")), Fact("hot", type="boolean")],
    [Input("budget", "Budget"), Input("hot", "hot")],
    ["id"],
)
MENU_STATE = {
    "id": 1,
    "Budget": 3,
    "options": {"b": {"kind": "Fish", "hot": True}, "a": {"kind": "true", "hot": False}},
}
KEYS = st.sampled_from(
    ["", " up", "Up", "a", "B", "State", "Options", "Questions", "Criteria", "options", "id", "ghost"]
)


def objects_in(value):
    return [value, *(each for inner in value.values() if isinstance(inner, dict) for each in objects_in(inner))]


@settings(max_examples=1500)
@given(st.data())
def test_the_quick_reader_accepts_nothing_that_the_full_one_reads_otherwise(pacman, data):
    schema, state = data.draw(st.sampled_from([(pacman.schema, example()["state"]), (MENU, MENU_STATE)]))
    request = copy.deepcopy(data.draw(st.sampled_from([state, call({"state": state})])))
    assert schema._reader.read_plain(request) is not None
    part = data.draw(st.sampled_from(objects_in(request)))
    key, change = data.draw(st.sampled_from(sorted(part))), data.draw(st.sampled_from(["drop", "set", "rename", "add"]))
    if change == "set":
        part[key] = data.draw(st.sampled_from([True, 1, 0, -1, None, "Fish", float("nan"), 1e308]) | json_values)
    elif change == "drop":
        del part[key]
    else:
        part[data.draw(KEYS)] = part.pop(key) if change == "rename" else part[key]
    if quick := schema._reader.read_plain(request):
        names, rows = schema._reader.read_any(request)
        assert quick.names == names and np.array_equal(quick.rows, rows, equal_nan=True)


@pytest.fixture(scope="module")
def compiled():
    return CompiledPolicy.from_pretrained("pacman")


@given(st.lists(pacman_states, min_size=1, max_size=8))
def test_the_compiled_policy_agrees(pacman, compiled, states):
    assert compiled.decide_many(states) == list(map(compiled.decide, states))
    for ours, theirs in zip(compiled.decide_many(states), pacman.decide_many(states), strict=True):
        assert ours.choice == theirs.choice and ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-5)


def test_the_compiled_policy_serves_threads_and_any_number_of_options():
    plain, rng = random_policy(OFFERS), np.random.default_rng(0)
    compiled = pickle.loads(pickle.dumps(CompiledPolicy(plain.schema, plain.weights)))
    requests = [offer_request(rng, count) for count in (2, 1000, 3, 70, 1, 300)] * 8
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compiled.decide, requests)) == list(map(compiled.decide, requests))
    assert compiled.decide(requests[1]).probabilities == pytest.approx(plain.decide(requests[1])[1], abs=1e-5)


@pytest.mark.parametrize("kind", [Policy, CompiledPolicy])
@pytest.mark.parametrize("width", [1, 3, 7, 200])
def test_arrays_give_the_probabilities_of_requests(kind, width):
    policy, rng = kind(OFFERS, random_policy(OFFERS).weights), np.random.default_rng(width)
    requests = [offer_request(rng, rng.integers(1, width + 1)) for _ in range(40)]
    facts, legal = np.full((41, width, 5), np.inf), np.zeros((41, width), bool)
    for number, request in enumerate(requests):
        places = np.sort(rng.choice(width, len(request["options"]), replace=False))
        facts[number, places], legal[number, places] = OFFERS.read(request).rows, True
    odds = policy.probabilities(facts, legal)
    assert not odds[~legal].any()
    for number, decision in enumerate(policy.decide_many(requests)):
        expected, found = list(decision.probabilities.values()), odds[number, legal[number]]
        assert found == pytest.approx(expected, abs=1e-5) and len(set(found)) == len(set(expected))
    assert not policy.probabilities(facts, legal & False).any() and policy.probabilities(facts[:0]).shape == (0, width)


@pytest.mark.parametrize(
    ("facts", "legal", "message"),
    [
        (np.zeros((2, 3, 10)), None, r"shape \(decisions, options, 11\)"),
        (np.full((2, 3, 11), "1"), None, "expected numbers"),
        (np.zeros((2, 3, 11)), np.ones((2, 4), bool), r"booleans of shape \(2, 3\)"),
        (np.zeros((2, 3, 11)), np.ones((2, 3)), "got float64"),
    ],
)
def test_bad_arrays_are_refused(compiled, facts, legal, message):
    with pytest.raises(RequestError, match=message):
        compiled.probabilities(facts, legal)


def test_a_name_cannot_forge_a_line_of_output(cli, tmp_path):
    (policy := random_policy(MENU)).save_pretrained(tmp_path / "model")
    names = ['}}, {"choice": "', "a\nb", "}}, {"]
    states = [{**MENU_STATE, "options": {name: MENU_STATE["options"]["a"]}} for name in names * 2]
    outcome = cli("predict", "--model", tmp_path / "model", "--request", write_lines(tmp_path / "a.jsonl", states))
    assert outcome.out.splitlines() == [json.dumps(each._asdict()) for each in policy.decide_many(states)]
