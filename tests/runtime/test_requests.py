import contextlib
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

from structured_policy import PolicyError, RequestError, predict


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
    (path := tmp_path / "request.json").write_text(TEXT.replace(old, new, 1))
    with pytest.raises(RequestError, match=message) as caught:
        list(predict(path, pacman))
    assert str(caught.value).startswith(str(path))


@given(json_values, json_values)
def test_any_json_is_answered_or_refused(pacman, value, other):
    for request in (
        value,
        {**call(), "questions": value},
        {**example()["state"], "options": {"up": value}, "x": other},
    ):
        with contextlib.suppress(RequestError):
            assert math.isclose(sum(pacman.decide(request).probabilities.values()), 1)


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


def test_nested_state_categories_and_ignored_fields():
    policy, request = random_policy(OFFERS), offer_request(np.random.default_rng(0), 3)
    flat = {"user.age": request["user"]["age"], "price": 20, "options": request["options"]}
    assert policy.decide(request) == policy.decide(flat) != policy.decide({**flat, "price": 90})
    assert policy.decide(policy.schema.example()).choice == "a"
    request["options"]["o1"]["colour"] = "green"
    with pytest.raises(RequestError, match=r"o1\.colour: unknown category 'green'"):
        policy.decide(request)


def test_sampling_follows_the_probabilities():
    policy, request = random_policy(OFFERS), offer_request(np.random.default_rng(1), 3)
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
