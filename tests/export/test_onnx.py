import numpy as np
import onnxruntime
import pytest
from helpers import random_policy
from skies import as_arrays

from policy_lab.export import export, to_onnx
from policy_lab.network import PolicyModule, fresh_policy, sharpened
from structured_policy import Fact, Input, ModelError, Schema


def model_of(*inputs):
    return sharpened(fresh_policy(Schema([Fact(each.fact) for each in inputs], inputs), 0, hidden=16), 50)


def test_facts_that_float32_would_round_are_taken_as_float64(tmp_path, capsys):
    noon = 1_800_000_000
    policy = model_of(
        Input("at", "at", noon - 60, noon + 60, noon, 20),
        Input("debt", "debt", -1e9, 0, -15, 2, transform="asinh"),
    )
    request = {"options": {"a": {"at": noon - 31, "debt": -2e6}, "b": {"at": noon + 22, "debt": -2e6}}}
    expected = list(policy.decide(request).probabilities.values())
    assert abs(expected[0] - 0.5) > 0.01  # as float32, the two options are the same
    session = onnxruntime.InferenceSession(export(tmp_path / "model.onnx", model=policy))
    assert session.get_inputs()[0].type == "tensor(double)" and "float64" in capsys.readouterr().err
    arrays = as_arrays(policy.schema, [request], float)
    assert session.run(None, arrays)[0][arrays["legal"]] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_years_and_large_spread_out_facts_stay_float32(tmp_path):
    policy = model_of(Input("year", "year", -1e30, 1e30, 2012, 7), Input("people", "people", 0, 2e9, 3e8, 4e8))
    session = onnxruntime.InferenceSession(export(tmp_path / "model.onnx", model=policy))
    assert session.get_inputs()[0].type == "tensor(float)"
    facts = np.array([[[2001, 123_456_789], [2019, 987_654_321]]])
    [found] = session.run(None, {"facts": facts.astype(np.float32), "legal": np.ones((1, 2), bool)})
    assert found == pytest.approx(policy.probabilities(facts), abs=1e-5)


@pytest.mark.slow
def test_an_export_that_differs_is_not_written(pacman, tmp_path, monkeypatch):
    monkeypatch.setattr(to_onnx, "PolicyModule", lambda _: PolicyModule(random_policy(pacman.schema)))
    with pytest.raises(ModelError, match="differs from the runtime"):
        export(tmp_path / "model.onnx", model=pacman)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_model_with_large_scores_is_exported_as_float32(pacman, tmp_path):
    session = onnxruntime.InferenceSession(export(tmp_path / "model.onnx", model=sharpened(pacman, 30)))
    assert session.get_inputs()[0].type == "tensor(float)"
