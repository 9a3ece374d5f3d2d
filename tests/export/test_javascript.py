"""The JavaScript module refuses what the runtime refuses, and its types say so first."""

import json
import subprocess

import numpy as np
import pytest
from changes import changed
from helpers import OFFERS, call, example, offer_request, random_policy
from hypothesis import given, settings
from hypothesis import strategies as st
from node import decide_in_node
from skies import SKY, sky_request

from policy_lab.export import export
from structured_policy import RequestError

STATE = sky_request(np.random.default_rng(0), 2)
ROCK = STATE["objects"][0]
LEFT = {"left": {"room": 1}}


def test_each_refusal_names_its_place(tmp_path):
    refusals = [
        ("state", "request: expected an object"),
        ({"state": "a rock is near"}, "state: expected an object"),
        ({**STATE, "options": {}}, "state: expected 1 to 4096 options"),
        ({**STATE, "options": dict.fromkeys(map(str, range(4097)))}, "state: expected 1 to 4096 options"),
        ({**STATE, "options": {"lfet": {"room": 1}}}, 'state.options: unknown "lfet"'),
        ({**STATE, "options": {**LEFT, "LEFT": {"room": 1}}}, 'state.options: "LEFT" is repeated'),
        ({**STATE, "options": {"left": {}}}, 'state.options.left: the fact "room" is missing'),
        ({**STATE, "options": {"left": {"room": "1"}}}, "state.options.left.room: expected a finite number"),
        ({**STATE, "x": None}, "state.x: expected a number, got null"),
        ({**STATE, "y": 1}, 'state: unknown fact "y"'),
        ({**STATE, "objects": ROCK}, "state.objects: expected a list"),
        ({**STATE, "objects": [ROCK] * 1025}, "state.objects: 1025 objects are past the limit"),
        ({**STATE, "objects": [ROCK, {**ROCK, "size": -1}]}, "state.objects[1].size: expected 0 or more"),
        ({**STATE, "objects": [{**ROCK, "near": 1}]}, "state.objects[0].near: expected true or false"),
        ({**STATE, "objects": [{**ROCK, "kind": ["rock"]}]}, "state.objects[0].kind: expected the name of a category"),
        ({**STATE, "options": LEFT, "questions": {"a": {"criteria": ["fire"]}}}, "state.options: no facts for"),
        ({**STATE, "questions": {"a": {"criteria": ["fire"]}, "b": {"criteria": ["left"]}}}, "questions: they name"),
    ]
    answers = decide_in_node(random_policy(SKY), [request for request, _ in refusals], tmp_path)
    for answer, (_, text) in zip(answers, refusals, strict=True):
        assert answer.startswith(text)


@pytest.mark.parametrize("name", ["pacman", "offers", "sky"])
def test_it_answers_and_refuses_the_same_requests_as_the_runtime(name, pacman, tmp_path):
    policy, state = {
        "pacman": (pacman, example()["state"]),
        "offers": (random_policy(OFFERS), offer_request(np.random.default_rng(0), 2)),
        "sky": (random_policy(SKY), STATE),
    }[name]
    requests = []

    @settings(max_examples=250)
    @given(st.sampled_from([state, call({"state": state})]).flatmap(changed))
    def gather(request):
        text = json.dumps(request)
        if "NaN" not in text and "Infinity" not in text:  # JSON has neither
            requests.append(request)

    gather()
    answered = 0
    for request, answer in zip(requests, decide_in_node(policy, requests, tmp_path), strict=True):
        try:
            expected = policy.decide(request).probabilities
        except RequestError:
            assert isinstance(answer, str), request
        else:
            assert isinstance(answer, dict) and answer["probabilities"] == pytest.approx(expected, abs=1e-5), request
            answered += 1
    assert 10 < answered < len(requests) - 10


def test_types_are_written_beside_the_module_but_never_over_the_users_own(tmp_path):
    export(tmp_path / "model.js")
    export(tmp_path / "model.js", model=random_policy(SKY), force=True)
    assert '"kind": "1" | 1 | "rock" | "ship";' in (tmp_path / "model.d.ts").read_text()
    (tmp_path / "model.d.ts").write_text("mine")
    export(tmp_path / "model.js", force=True)
    assert (tmp_path / "model.d.ts").read_text() == "mine"


@pytest.mark.slow
def test_typescript_accepts_good_requests_and_no_others(tmp_path):
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", tmp_path, "typescript@5"], check=True)
    export(tmp_path / "sky.mjs", model=random_policy(SKY))
    export(tmp_path / "offers.js", model=random_policy(OFFERS))
    export(tmp_path / "pacman.js")
    (tmp_path / "use.mts").write_text(f"""
        import {{ decide, schema }} from "./sky.mjs";
        import * as offers from "./offers.js";
        import * as pacman from "./pacman.js";
        const choice: "fire" | "left" | "right" = decide({json.dumps(STATE)}).choice;
        const names: string[] = schema.facts.map((fact) => fact.name);
        offers.decide({json.dumps(offer_request(np.random.default_rng(0), 2)).lower()});
        pacman.decide({json.dumps(call())});
        // @ts-expect-error
        decide({json.dumps({**STATE, "x": "1"})});
        // @ts-expect-error
        decide({json.dumps({**STATE, "objects": [{**ROCK, "kind": "moon"}]})});
        // @ts-expect-error
        decide({json.dumps({**STATE, "options": {"up": {"room": 1}}})});
    """)
    command = ["node", "node_modules/typescript/bin/tsc", "--strict", "--noEmit", "--module", "nodenext", "use.mts"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
