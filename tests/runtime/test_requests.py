import json
import math
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import OFFERS, ROOT, call, example, json_values, offer_request, random_policy, run_python, write_lines
from hypothesis import given

from structured_policy import Fact, Input, NoOptionsError, PolicyError, RequestError, Schema, predict


def test_a_call_a_request_and_a_bare_state_agree(pacman):
    decision = pacman.decide(example())
    assert decision == pacman.decide(call()) == pacman.decide(example()["state"])
    assert sum(decision.probabilities.values()) == pytest.approx(1)


def test_criteria_name_the_legal_options(pacman):
    body, fewer = call(), example()
    best = pacman.decide(body).choice
    del body["questions"]["move"]["criteria"][best], fewer["state"]["options"][best]
    assert pacman.decide(body) == pacman.decide(fewer)
    body["questions"]["move"]["criteria"]["down"] = None
    with pytest.raises(RequestError, match="no facts for the legal option 'down'"):
        pacman.decide(body)


def test_one_option_is_certain(pacman):
    state = example()["state"]
    assert pacman.decide({**state, "options": {"up": state["options"]["up"]}}) == ("up", {"up": 1.0})


TEXT = json.dumps(example())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"ghost": 5.2', '"gohst": 5.2', r"options\.up: unknown fact 'gohst'; did you mean 'ghost'\?"),
        ('"ghost": 5.2, ', "", r"options\.up: the fact 'ghost' is missing"),
        ('"left"', '"lfet"', r"unknown option 'lfet'; did you mean 'left'\?"),
        ('"left"', '"up"', "'up' is repeated"),
        ('"left"', '"UP"', "'UP' is repeated"),
        ('"lives": 2', '"lives": 2, "Lives": 3', "'lives' is given twice"),
        ('"lives": 2, ', "", "state: the fact 'lives' is missing"),
        ('"lives": 2', '"lives": null', r"state\.lives: expected a number, got null"),
        ('"lives": 2', '"lives": 2, "ghost": 1', "belongs inside each option"),
        ("5.2", "NaN", r"up\.ghost: expected a finite number"),
        ("5.2", "1e999", r"up\.ghost: expected a finite number"),
        ("5.2", "9" * 400, r"up\.ghost: expected a finite number"),
        ("5.2", "9" * 5000, "too many digits"),
        ("5.2", "-1", r"up\.ghost: expected 0 or more"),
        ("5.2", '"5.2"', r"up\.ghost: expected a number"),
        ("5.2", "true", r"up\.ghost: expected a number"),
        ("true", "1", "ghost_coming: expected true or false"),
        ("5.2", "[" * 40 + "]" * 40, "nested past the limit"),
        ("5.2", "[" * 100_000, "nested past the limit"),
        ("5.2", " " * (1 << 20) + "5.2", "past the limit of 1 MB"),
        (TEXT, '{"lives": 1, "options": {}}', "no options"),
        (TEXT, '{"state": "a ghost is near"}', "free text is not a fact"),
        (TEXT, json.dumps({"options": dict.fromkeys(map(str, range(4097)))}), "limit of 4,096"),
        (TEXT, "[]", "expected an object"),
        (TEXT, "", "no request"),
        (TEXT, '{\n"lives": ,\n}', "line 2, column 10"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_request_is_refused_with_its_place(pacman, tmp_path, old, new, message):
    path = tmp_path / "request.json"
    path.write_text(TEXT.replace(old, new, 1))
    with pytest.raises(RequestError, match=message) as caught:
        list(predict(path, pacman))
    assert str(caught.value).startswith(str(path))


def is_number(value):
    return type(value) in (int, float) and 0 <= value < 1e308


@given(json_values)
def test_any_json_is_answered_or_refused(pacman, value):
    """Put in each place of a valid request, a value is answered exactly where the manual allows it."""
    state = example()["state"]
    options = state["options"]
    cases = [
        (value, False),
        ({**state, "x": value}, False),
        ({**state, "lives": value}, is_number(value)),
        ({**state, "options": {**options, "up": value}}, False),
        ({**state, "options": {"up": {**options["up"], "ghost": value}}}, value is None or is_number(value)),
        ({**state, "options": {"up": {**options["up"], "ghost_coming": value}}}, value is None or type(value) is bool),
        ({"state": state, "questions": {"move": {"instructions": value}}}, True),
    ]
    for request, is_valid in cases:
        if is_valid:
            decision = pacman.decide(request)
            assert decision.probabilities.keys() == request.get("state", request)["options"].keys()
            assert math.isclose(sum(decision.probabilities.values()), 1)
            assert decision.probabilities[decision.choice] == max(decision.probabilities.values())
            assert pacman.decide_many([request, state]) == [decision, pacman.decide(state)]
        else:
            with pytest.raises(RequestError):
                pacman.decide(request)
            with pytest.raises(RequestError, match=r"^requests\[1\]: "):
                pacman.decide_many([state, request])


@pytest.mark.parametrize("given", [{"lives": 1}, {"options": {}}, {**call(), "questions": {"move": {"criteria": []}}}])
def test_no_options_is_an_error_of_its_own(pacman, given):
    with pytest.raises(NoOptionsError):
        pacman.decide(given)
    with pytest.raises(NoOptionsError):
        pacman.decide_many([given])


def test_a_whole_number_is_one_code_however_it_is_written():
    codes = ("1", "10", "2")
    facts = [Fact("id", "name", "category", categories=codes), Fact("zone", type="category", categories=codes)]
    inputs = [Input(f"{fact.name}=1", fact.name, transform="equals", category="1") for fact in facts]
    policy = random_policy(Schema(facts, inputs))
    expected = policy.decide({"options": {"1": {"zone": "2"}, "10": {"zone": "1"}}})
    assert policy.decide({"options": {"1.0": {"zone": 2.0}, "10.00": {"zone": "1.0"}}}) == expected
    with pytest.raises(RequestError, match="repeated"):
        policy.decide({"options": {"1": {"zone": 1}, "1.0": {"zone": 1}}})
    with pytest.raises(RequestError, match="name of a category"):
        policy.decide({"options": {"1": {"zone": 1.5}}})


def test_a_generator_may_hand_over_the_same_dict_again(pacman):
    state = example()["state"]

    def states():
        for lives in (1, 2, 3):
            state["lives"] = lives
            yield state

    assert pacman.decide_many(states()) == [pacman.decide({**state, "lives": lives}) for lives in (1, 2, 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_how_a_file_is_saved_changes_nothing(pacman, tmp_path, encoding, newline):
    shouted = TEXT.upper().replace("TRUE", "true").replace("NULL", "null")
    for name, text, count in [
        ("a.jsonl", f"\n{TEXT}\n \n{shouted}\n\n", 2),
        ("a.json", json.dumps(call(), indent=2), 1),
    ]:
        (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
        assert list(predict(tmp_path / name, pacman)) == [pacman.decide(example())] * count


def test_a_json_array_holds_several_requests(pacman, tmp_path):
    for name, indent in (("a.json", None), ("a.json", 1), ("a.jsonl", 1)):
        (tmp_path / name).write_text(json.dumps([example(), call(), {"lives": 1}], indent=indent))
        answers = []
        with pytest.raises(RequestError, match=rf"{name}: requests\[2\]: "):
            answers.extend(predict(tmp_path / name, pacman))
        assert answers == [pacman.decide(example())] * 2


def test_nested_state_categories_and_ignored_fields():
    policy = random_policy(OFFERS)
    request = offer_request(np.random.default_rng(0), 3)
    flat = {"user.age": request["user"]["age"], "price": 20, "options": request["options"]}
    assert policy.decide(request) == policy.decide(flat) != policy.decide({**flat, "price": 90})
    assert policy.decide(policy.schema.example()).choice == "a"
    request["options"]["o1"]["colour"] = "green"
    with pytest.raises(RequestError, match=r"o1\.colour: unknown category 'green'"):
        policy.decide(request)


def test_sampling_follows_the_probabilities():
    policy = random_policy(OFFERS)
    request = offer_request(np.random.default_rng(1), 3)
    decisions = policy.decide_many([request] * 3000, temperature=2, rng=0)
    assert decisions == policy.decide_many([request] * 3000, temperature=2, rng=0)
    shares = {name: count / 3000 for name, count in Counter(each.choice for each in decisions).items()}
    assert shares == pytest.approx(decisions[0].probabilities, abs=0.03)
    assert policy.decide(request, temperature=0, rng=random.Random(0)) == policy.decide(request)
    with pytest.raises(PolicyError, match="temperature"):
        policy.decide(request, temperature=-1)


def test_a_bad_line_stops_the_run_after_the_answers_before_it(tmp_path, pacman):
    path = write_lines(tmp_path / "a.jsonl", [example(), example(), {"state": {}}, example()])
    outcome = run_python("predict_tiny.py", "--request", path)
    assert outcome.lines() == [pacman.decide(example())._asdict()] * 2
    assert "a.jsonl, line 3" in outcome.refusal()


def test_a_pipe_gets_each_answer_at_once(pacman):
    command = [sys.executable, "predict_tiny.py", "--request", "-"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(TEXT, file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline()) == pacman.decide(example())._asdict()


def test_prediction_imports_nothing_heavy():
    outcome = run_python("-X", "importtime", "-m", "policy_lab", "predict", "--request", "example.json")
    imported = {line.split("|")[-1].strip() for line in outcome.err.splitlines()}
    assert "choice" in outcome.json() and "numpy" in imported
    assert not imported & {"torch", "numba", "huggingface_hub", "pyarrow", "socket"}


@pytest.mark.slow
def test_the_real_games_requests_are_answered(shared, pacman):
    path = shared / "pacman/requests.jsonl"
    for decision, line in zip(predict(path), path.read_text().splitlines(), strict=True):
        assert decision.probabilities.keys() == json.loads(line)["questions"]["move"]["criteria"].keys()
        assert decision == pacman.decide(json.loads(line))
