"""One forward pass in five forms: NumPy, torch, compiled, ONNX and JavaScript."""

import json
import shutil
import subprocess

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import OFFERS, ROOT, offer_request, random_policy

from oracle.contract import as_state
from oracle.games import make_game
from oracle.jit.compiler import entry
from oracle.jit.scorer import make_scorer, score
from oracle.play.arena import Arena, Sampling
from policy_lab.export import export, to_onnx
from policy_lab.network import PolicyModule
from structured_policy import ModelError


@pytest.fixture(scope="module", params=["pacman", "offers"])
def case(request, pacman):
    """A model, requests, their rows of raw facts, and the runtime's probabilities."""
    if request.param == "pacman":
        played = Arena(make_game("pacman"), pacman, sampling=Sampling(0.05)).play(1000)
        rows = [facts[:count] for facts, count in zip(played.facts, played.notes["count"], strict=True)]
        policy, requests = pacman, [as_state(pacman.schema.facts, each) for each in rows]
    else:
        rng = np.random.default_rng(0)
        policy, requests = random_policy(OFFERS), [offer_request(rng, count) for count in (*range(1, 12), 100)]
    facts = [np.array(policy.schema.read(each).rows, float) for each in requests]
    return policy, requests, facts, [list(each.probabilities.values()) for each in policy.decide_many(requests)]


def padded(facts):
    legal = np.arange(max(map(len, facts)) + 1) < np.array([len(each) for each in facts])[:, None]
    batch = np.full((*legal.shape, facts[0].shape[1]), np.nan, np.float32)
    batch[legal] = np.concatenate(facts)
    return batch, legal


def assert_close(found, legal, expected):
    assert np.abs(found[legal] - np.concatenate(expected)).max() < 1e-5 and not found[~legal].any()


def test_torch(case):
    policy, _, facts, expected = case
    batch, legal = padded(facts)
    assert_close(PolicyModule(policy)(torch.tensor(batch), torch.tensor(legal)).detach().numpy(), legal, expected)


def test_compiled(case):
    policy, _, facts, expected = case
    scorer = make_scorer(policy, policy.schema.facts, 100)
    for rows, probabilities in zip(facts, expected, strict=True):
        entry(score)(scorer, rows, len(rows), rows, 0)
        assert torch.tensor(scorer.scores[: len(rows)]).softmax(0).tolist() == pytest.approx(probabilities, abs=1e-5)


def test_onnx(case, tmp_path):
    policy, _, facts, expected = case
    path, (batch, legal) = export(tmp_path / "model.onnx", model=policy), padded(facts)
    assert list(tmp_path.iterdir()) == [path] and str(ROOT).encode() not in path.read_bytes()
    session = onnxruntime.InferenceSession(path)
    assert json.loads(session.get_modelmeta().custom_metadata_map["facts"]) == [f.name for f in policy.schema.facts]
    assert_close(session.run(None, {"facts": batch, "legal": legal})[0], legal, expected)
    assert not session.run(None, {"facts": batch, "legal": np.zeros_like(legal)})[0].any()


def test_an_export_that_differs_is_not_written(pacman, tmp_path, monkeypatch):
    monkeypatch.setattr(to_onnx, "PolicyModule", lambda _: PolicyModule(random_policy(pacman.schema)))
    with pytest.raises(ModelError, match="differs from the runtime"):
        export(tmp_path / "model.onnx", model=pacman)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript(case, tmp_path):
    policy, requests, _, expected = case
    export(tmp_path / "model.mjs", model=policy)
    script = f"""import {{ decide }} from "./model.mjs";
        const attempt = (request) => {{ try {{ return decide(request); }} catch (error) {{ return error.message; }} }};
        console.log(JSON.stringify({json.dumps([*requests, {**requests[0], "gohst": 1}])}.map(attempt)));"""
    (tmp_path / "run.mjs").write_text(script)
    *answers, refusal = json.loads(subprocess.check_output(["node", "run.mjs"], cwd=tmp_path))
    assert 'unknown fact "gohst"' in refusal
    assert [answer["choice"] for answer in answers] == [each.choice for each in policy.decide_many(requests)]
    for answer, probabilities in zip(answers, expected, strict=True):
        assert list(answer["probabilities"].values()) == pytest.approx(probabilities, abs=1e-5)
