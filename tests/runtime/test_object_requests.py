"""Objects in requests and in arrays."""

import numpy as np
import pytest
from helpers import OFFERS, offer_request, random_policy
from skies import SKY, as_arrays, sky_request

from oracle import CompiledPolicy
from oracle.jit.scorer import make_scorer
from structured_policy import MAX_OBJECTS, Fact, Input, ModelError, RequestError, Schema, split_request

ROCK = {"x": 3, "size": 2.5, "kind": "rock", "speed": None}
STATE = {"x": 1, "objects": [ROCK], "options": {"left": {"room": 1}, "fire": {"room": 2}}}


def test_objects_are_read_beside_the_rows():
    shouted = {"X": 3, "SIZE": np.float32(2.5), "Kind": " ROCK", "speed": None, "id": "ignored"}
    for state in (STATE, {"x": 1, "Objects": (shouted,), "options": STATE["options"]}):
        question = SKY.read(state)
        names, rows = question
        assert (names, rows.tolist()) == (["fire", "left"], [[0, 1, 2], [1, 1, 1]])
        assert np.array_equal(question.objects, [[3, 2.5, 1, np.nan, np.nan]], equal_nan=True)
    assert split_request(STATE).shared == {"x": 1, "objects": [ROCK]}


def test_no_objects_may_be_written_in_three_ways():
    policy = random_policy(SKY)
    bare = {"x": 1, "options": STATE["options"]}
    assert policy.decide(bare) == policy.decide({**bare, "objects": []}) == policy.decide({**bare, "objects": None})


def test_the_most_objects_are_answered():
    policy = random_policy(SKY)
    request = sky_request(np.random.default_rng(0), MAX_OBJECTS)
    compiled = CompiledPolicy(SKY, policy.weights)
    assert compiled.decide(request).probabilities == pytest.approx(policy.decide(request).probabilities, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"objects": [ROCK] * (MAX_OBJECTS + 1)}, "1,025 objects are past the limit"),
        ({"objects": {"a": ROCK}}, "objects: expected a list"),
        ({"objects": [ROCK, 4]}, r"objects\[1\]: expected an object"),
        ({"objects": [ROCK, {**ROCK, "size": -1}]}, r"objects\[1\]\.size: expected 0 or more"),
        ({"objects": [{**ROCK, "speed": np.inf}]}, r"objects\[0\]\.speed: expected a finite"),
        ({"objects": [{**ROCK, "sise": 1}]}, "did you mean 'size'"),
        ({"objects": [{"x": 3, "size": 2, "kind": "rock"}]}, "'speed' is missing"),
        ({"objects": [{**ROCK, "room": 1}]}, "belongs inside each option"),
        ({"size": 1}, "belongs inside each of the 'objects'"),
    ],
)
def test_bad_objects_are_refused_with_their_place(change, message):
    for read in (SKY.read, lambda state: SKY.read_many([STATE, state])):
        with pytest.raises(RequestError, match=message):
            read({**STATE, **change})


def test_objects_are_never_dropped_or_made_up_in_silence():
    arrays = as_arrays(SKY, [STATE])
    policy = random_policy(SKY)
    with pytest.raises(RequestError, match="this model reads them"):
        policy.probabilities(arrays["facts"])
    with pytest.raises(RequestError, match=r"shape \(1, objects, 5\)"):
        policy.probabilities(arrays["facts"], objects=np.zeros((2, 3, 5)))
    with pytest.raises(ModelError, match="reads the object fact 'x'"):
        make_scorer(policy, SKY.facts, 3)
    with pytest.raises(RequestError, match="this model reads none"):
        random_policy(OFFERS).probabilities(np.zeros((1, 2, 5)), objects=arrays["objects"])
    with pytest.raises(RequestError, match="unknown fact 'objects'"):
        OFFERS.read({**offer_request(np.random.default_rng(0), 2), "objects": [ROCK]})


def test_objects_are_scaled_from_columns_in_any_order():
    raw = SKY.read(sky_request(np.random.default_rng(0), 9)).objects
    scaling = SKY.object_scaling_for(SKY.object_facts[::-1])
    assert np.array_equal(SKY.scale_objects(raw[:, ::-1], scaling), SKY.scale_objects(raw))


def test_a_shared_fact_cannot_hide_the_objects():
    with pytest.raises(ModelError, match="named 'objects'"):
        Schema([Fact("objects", "shared")], [Input("n", "objects")], (), SKY.object_facts, SKY.object_inputs)
