"""The released platformer models outside Python."""

import onnxruntime
import pytest
from node import decide_in_node
from skies import as_arrays

from oracle.games import as_seen_by, make_game
from oracle.play.arena import Arena, Sampling
from policy_lab.export import export
from structured_policy import Policy

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("model", ["platformer", "platformer-screen"])
def test_the_exports_agree_with_python_on_a_game(tmp_path, model):
    policy = Policy.from_pretrained(model)
    game = as_seen_by(make_game("platformer"), policy)
    states = list(Arena(game, policy, sampling=Sampling(1.0)).play(1000).kept.states(game.schema))
    expected = [probability for each in policy.decide_many(states) for probability in each.probabilities.values()]
    in_node = decide_in_node(policy, states, tmp_path)
    assert [each["probabilities"][name] for each in in_node for name in game.options] == pytest.approx(
        expected, abs=1e-4
    )
    session = onnxruntime.InferenceSession(export(tmp_path / "model.onnx", model=policy))
    arrays = as_arrays(policy.schema, states, float if "double" in session.get_inputs()[0].type else "float32")
    assert session.run(None, arrays)[0][arrays["legal"]] == pytest.approx(expected, abs=1e-4)
