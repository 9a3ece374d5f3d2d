"""The quick ways to an answer give what the plain ones do."""

import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial

import numpy as np
import pytest
from changes import changed
from helpers import (
    OFFERS,
    call,
    example,
    json_values,
    offer_request,
    pacman_states,
    random_policy,
    run_python,
    write_lines,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from skies import SKY, sky_request

from oracle import CompiledPolicy
from structured_policy import (
    Batch,
    Fact,
    Input,
    ModelError,
    Policy,
    RequestError,
    Schema,
    parse_json,
    predict,
    read_json_lines,
)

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

# Each is a schema and a state that the shortcuts read: a row at a time, a column at a time, and with objects.
LONG_MENU = {**MENU_STATE, "options": {f"o{number}": {"kind": "Fish", "hot": True} for number in range(30)}}
NUMBERS = Schema([Fact("a", minimum=0), Fact("b")], [Input("a", "a")])
NUMBERS_STATE = {"options": {f"o{number}": {"b": -0.5, "a": number} for number in range(30)}}
PLAIN = [
    (MENU, MENU_STATE),
    (MENU, LONG_MENU),
    (NUMBERS, NUMBERS_STATE),
    (SKY, sky_request(np.random.default_rng(0), 3)),
]


def same_batches(left, right):
    return left.names == right.names and all(map(partial(np.array_equal, equal_nan=True), left[1:], right[1:]))


@settings(max_examples=600)
@given(st.data())
def test_the_quick_readers_accept_nothing_that_the_full_one_reads_otherwise(pacman, data):
    schema, state = data.draw(st.sampled_from([(pacman.schema, example()["state"]), *PLAIN]))
    reader = schema._reader
    valid = data.draw(st.sampled_from([state, call({"state": state})]))
    assert reader.read_plain(valid) and reader.read_plain_batch([valid])
    request = data.draw(changed(valid))
    quick = reader.read_plain(request)
    if quick:
        assert same_batches(Batch.of([quick], schema), Batch.of([reader.read_any(request)], schema))
    batch = reader.read_plain_batch([valid, request])
    if batch:
        assert same_batches(batch, Batch.of([reader.read_any(valid), reader.read_any(request)], schema))


@pytest.mark.parametrize(
    "value", [-1, math.nan, math.inf, 10**400, True, "1", None, [1], Decimal(1)], ids=lambda value: repr(value)[:9]
)
def test_one_bad_cell_among_many_is_found(value):
    state = {"options": {**NUMBERS_STATE["options"], "o7": {"a": value, "b": 0}}}
    for read in (NUMBERS.read, lambda state: NUMBERS.read_many([NUMBERS_STATE, state])):
        with pytest.raises(RequestError, match=r"state\.options\.o7\.a: expected"):
            read(state)


@pytest.mark.parametrize("hidden", [1, 7, 64])
@pytest.mark.parametrize("facts", [1, 9])
def test_one_decision_has_the_bits_of_a_batch_at_every_size(hidden, facts):
    names = [f"fact{number}" for number in range(facts)]
    policy = random_policy(Schema(map(Fact, names), [Input(name, name, -3, 3) for name in names]), 0, hidden)
    rng = np.random.default_rng(0)
    requests = []
    for count in (1, 2, 3, 63, 64, 65, 300):
        rows = rng.normal(size=(count, facts)).round(1).tolist()
        options = {f"o{number}": dict(zip(names, row, strict=True)) for number, row in enumerate(rows)}
        requests += [{"options": options}, {"options": {**options, "twin": options["o0"]}}]
    decisions = list(map(policy.decide, requests))
    assert decisions == policy.decide_many(requests)
    assert all(each.probabilities["twin"] == each.probabilities["o0"] for each in decisions[1::2])


PIECES = ['{"a": 1}', '{"a": 1, "a": 2}', '{"b": {"a": ":", "a" : 1}}', r'{"a\\": "\":{["}', '{"a": [', "2]}", "1, 2"]
PIECES += ["", " ", ' {"a": 1} ', '{"a": 1} {}', "[" * 32 + "]" * 32, '["]]", ' + "[" * 32 + "]" * 33]


@given(st.lists(st.sampled_from(PIECES) | json_values.map(json.dumps), max_size=4))
@settings(max_examples=300)
def test_a_file_is_parsed_as_its_lines_are_one_by_one(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "lines.jsonl"
    path.write_text("\n".join(lines))
    found = read_json_lines(path)
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            expected = parse_json(line)
        except RequestError:
            with pytest.raises(RequestError, match=f"line {number}: "):
                next(found)
            return
        assert repr(next(found)) == repr((f"{path}, line {number}", expected))
    assert not list(found)


def test_brackets_in_strings_do_not_count_as_nesting():
    assert parse_json(json.dumps(['\\"' + "[" * 99, "\\", "{" * 99]))
    with pytest.raises(RequestError, match="nested"):
        parse_json(PIECES[-1])


def test_a_pipe_is_read_as_a_file_is(pacman):
    outcome = run_python("predict_tiny.py", "--request", "-", stdin=(json.dumps(example()) + "\r\n") * 900 + "{")
    assert outcome.lines() == [pacman.decide(example())._asdict()] * 900
    assert "line 901: not valid JSON" in outcome.refusal()


def test_line_numbers_hold_far_into_a_file(pacman, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [example()] * 2000 + [{"lives": 1}])
    answers = []
    with pytest.raises(RequestError, match="line 2001: "):
        answers.extend(predict(path, pacman))
    assert answers == [pacman.decide(example())] * 2000


@pytest.fixture(scope="module")
def compiled():
    return CompiledPolicy.from_pretrained("pacman")


@given(st.lists(pacman_states, min_size=1, max_size=8))
def test_the_compiled_policy_agrees(pacman, compiled, states):
    assert compiled.decide_many(states) == list(map(compiled.decide, states))
    for ours, theirs in zip(compiled.decide_many(states), pacman.decide_many(states), strict=True):
        assert ours.choice == theirs.choice and ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-5)


def test_the_compiled_policy_serves_threads_and_any_number_of_options():
    plain = random_policy(OFFERS)
    rng = np.random.default_rng(0)
    compiled = pickle.loads(pickle.dumps(CompiledPolicy(plain.schema, plain.weights)))
    requests = [offer_request(rng, count) for count in (2, 1000, 3, 70, 1, 300)] * 8
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compiled.decide, requests)) == list(map(compiled.decide, requests))
    assert compiled.decide(requests[1]).probabilities == pytest.approx(plain.decide(requests[1])[1], abs=1e-5)


@pytest.mark.parametrize("kind", [Policy, CompiledPolicy])
@pytest.mark.parametrize("width", [1, 3, 7, 200])
def test_arrays_give_the_probabilities_of_requests(kind, width):
    policy = kind(OFFERS, random_policy(OFFERS).weights)
    rng = np.random.default_rng(width)
    requests = [offer_request(rng, rng.integers(1, width + 1)) for _ in range(40)]
    facts = np.full((41, width, 5), np.inf)
    legal = np.zeros((41, width), bool)
    for number, request in enumerate(requests):
        places = np.sort(rng.choice(width, len(request["options"]), replace=False))
        facts[number, places] = OFFERS.read(request).rows
        legal[number, places] = True
    probabilities = policy.probabilities(facts, legal)
    assert not probabilities[~legal].any()
    for number, decision in enumerate(policy.decide_many(requests)):
        expected = list(decision.probabilities.values())
        found = probabilities[number, legal[number]]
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
    policy = random_policy(MENU)
    policy.save_pretrained(tmp_path / "model")
    names = ['}}, {"choice": "', "a\nb", "}}, {"]
    states = [{**MENU_STATE, "options": {name: MENU_STATE["options"]["a"]}} for name in names * 3]
    outcome = cli("predict", "--model", tmp_path / "model", "--request", write_lines(tmp_path / "a.jsonl", states))
    assert outcome.out.splitlines() == [json.dumps(each._asdict()) for each in policy.decide_many(states)]


@pytest.mark.parametrize("kind", [Policy, CompiledPolicy])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_scores_that_overflow_are_refused(kind):
    weights = {name: np.ones_like(tensor) for name, tensor in random_policy(NUMBERS).weights.items()}
    schema = Schema(NUMBERS.facts, [Input("a", "a", -1e36, 1e36)])
    policy = kind(schema, weights)
    state = {"options": {"x": {"a": 1e36, "b": 0}, "y": {"a": 1, "b": 0}}}
    with pytest.raises(ModelError, match="overflow"):
        policy.decide(state)
    with pytest.raises(ModelError, match="overflow"):
        policy.decide_many([state] * 9)
    with pytest.raises(ModelError, match="overflow"):
        policy.probabilities(schema.read(state).rows[None])


def test_the_compiled_policy_samples_from_the_same_probabilities(compiled):
    sampled = compiled.decide(example(), temperature=1.0, rng=0)
    assert sampled.probabilities == compiled.decide(example()).probabilities
