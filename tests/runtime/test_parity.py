"""One forward pass in every form: NumPy, torch, compiled, ONNX, JavaScript and the server."""

import json
from functools import partial

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import OFFERS, ROOT, offer_request, random_policy
from node import decide_in_node
from skies import SKY, as_arrays, sky_request

from oracle import CompiledPolicy
from policy_lab.export import export
from policy_lab.network import OptionScorer, PolicyModule, fresh_policy, sharpened
from policy_lab.serve.protocol import Decider
from structured_policy import MAX_OBJECTS, Policy


def pacman_state(rng):
    options = {
        str(name): {"ghost": rng.uniform(0, 20), "pellets": int(rng.integers(12)), "food": rng.uniform(0, 20)}
        | ({"edible": rng.uniform(0, 9), "ghost_coming": True, "food": None} if rng.random() < 0.3 else {})
        for name in rng.permutation(["up", "left", "down", "right", "back"])[: rng.integers(2, 5)]
    }
    return {"lives": 2, "pellets_left": int(rng.integers(1, 244)), "to_junction": rng.uniform(0, 6), "options": options}


@pytest.fixture(scope="module", params=["pacman", "offers", "sky"])
def case(request, pacman):
    """A model, and requests for it."""
    rng = np.random.default_rng(0)
    if request.param == "pacman":
        return pacman, [pacman_state(rng) for _ in range(40)]
    if request.param == "offers":
        return random_policy(OFFERS), [offer_request(rng, count) for count in (*range(1, 12), 100)]
    policy = sharpened(fresh_policy(SKY, 0, hidden=100), 30)
    return policy, [sky_request(rng, count) for count in (*range(9), 0, 32, 32, 33, 200, MAX_OBJECTS - 2)]


def by_requests(decide_many, requests):
    return np.concatenate([list(each.probabilities.values()) for each in decide_many(requests)])


def by_arrays(schema, run, requests):
    arrays = as_arrays(schema, requests)
    found = run(arrays)
    assert not found[~arrays["legal"]].any()
    assert not run({**arrays, "legal": np.zeros_like(arrays["legal"])}).any()
    return found[arrays["legal"]]


# Each form gives a function from requests to the probabilities of all their options, end to end.


def numpy_requests(policy, _):
    return partial(by_requests, policy.decide_many)


def numpy_arrays(policy, _):
    return partial(by_arrays, policy.schema, lambda arrays: policy.probabilities(**arrays))


def numpy_scaled(policy, _):
    def probabilities(request):
        question = policy.schema.read(request)
        inputs = policy.schema.scale(question.rows)
        objects = policy.schema.scale_objects(question.objects)
        scores = policy.score(inputs[None], objects[None])[0]
        assert policy.forward(inputs, objects) == pytest.approx(scores, abs=1e-5)
        return torch.tensor(scores).softmax(0).numpy()

    return lambda requests: np.concatenate(list(map(probabilities, requests)))


def compiled_request(policy, _):
    return partial(by_requests, partial(map, CompiledPolicy(policy.schema, policy.weights).decide))


def compiled_requests(policy, folder):
    return numpy_requests(CompiledPolicy(policy.schema, policy.weights), folder)


def compiled_arrays(policy, folder):
    return numpy_arrays(CompiledPolicy(policy.schema, policy.weights), folder)


def in_torch(policy, _):
    module = PolicyModule(policy).requires_grad_(False)
    return partial(by_arrays, policy.schema, lambda arrays: module(*map(torch.tensor, arrays.values())).numpy())


def in_onnx(policy, folder):
    path = export(folder / "model.onnx", model=policy)
    assert list(folder.iterdir()) == [path] and str(ROOT).encode() not in path.read_bytes()
    session = onnxruntime.InferenceSession(path)
    columns = json.loads(session.get_modelmeta().custom_metadata_map["facts"])
    assert columns == [fact.name for fact in policy.schema.facts]
    return partial(by_arrays, policy.schema, lambda arrays: session.run(None, arrays)[0])


def in_javascript(policy, folder):
    def probabilities(requests):
        answers = decide_in_node(policy, requests, folder)
        assert [answer["choice"] for answer in answers] == [each.choice for each in policy.decide_many(requests)]
        return np.concatenate([list(answer["probabilities"].values()) for answer in answers])

    return probabilities


def by_the_server(policy, _):
    decider = Decider({"model": policy})

    def probabilities(state):
        body = json.dumps({"state": state, "questions": {"move": {"type": "choice"}}}).encode()
        return list(decider.decide(body)["answers"]["move"]["probabilities"].values())

    return lambda requests: np.concatenate(list(map(probabilities, requests)))


COMPILED_FORMS = [compiled_request, compiled_requests, compiled_arrays]
FORMS = [numpy_requests, numpy_arrays, numpy_scaled, *COMPILED_FORMS, in_torch, in_onnx, in_javascript, by_the_server]


def assert_parity(form, policy, requests, folder):
    probabilities = form(policy, folder)
    found = probabilities(requests)
    assert found == pytest.approx(by_requests(partial(map, policy.decide), requests), abs=1e-5)
    if policy.schema.has_objects:
        rng = np.random.default_rng(1)
        shuffled = [{**each, "objects": rng.permutation(each["objects"]).tolist()} for each in requests]
        assert np.array_equal(probabilities(shuffled), found)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_agrees_and_the_order_of_objects_changes_no_bit(case, form, tmp_path):
    assert_parity(form, *case, tmp_path)


@pytest.mark.parametrize("hidden", [1, 16, 64, 65, 256])
@pytest.mark.parametrize("form", COMPILED_FORMS)
def test_the_compiled_scorer_takes_any_width(form, hidden, tmp_path):
    rng = np.random.default_rng(hidden)
    skies = [sky_request(rng, count) for count in (0, 1, 2, 3, 4, 50)]
    assert_parity(form, sharpened(fresh_policy(SKY, 0, hidden), 30), skies, tmp_path)
    offers = [offer_request(rng, count) for count in range(1, 9)]
    assert_parity(form, sharpened(fresh_policy(OFFERS, 0, hidden), 30), offers, tmp_path)


def test_objects_and_their_number_change_the_answer():
    policy = random_policy(SKY)
    request = sky_request(np.random.default_rng(0), 1)
    [one] = request["objects"]
    lists = ([], [one], [one] * 2, [{**one, "x": one["x"] / 2}])
    answers = [next(iter(policy.decide({**request, "objects": each}).probabilities.values())) for each in lists]
    assert np.diff(np.sort(answers)).min() > 1e-5


def test_a_batch_changes_no_bit_of_an_answer(case):
    policy, requests = case
    for each in (policy, CompiledPolicy(policy.schema, policy.weights)):
        assert each.decide_many(requests) == list(map(each.decide, requests)) == each.decide_many(iter(requests))


def test_torch_takes_the_shared_inputs_once(case):
    policy, requests = case
    schema = policy.schema
    arrays = as_arrays(schema, requests)
    inputs = torch.tensor(schema.scale(arrays["facts"]))
    rest = [torch.tensor(arrays["legal"])]
    if schema.has_objects:
        rest += [torch.tensor(schema.scale_objects(arrays["objects"])), torch.tensor(arrays["present"])]
    network = OptionScorer.from_policy(policy)
    apart = network(inputs[..., network.own_columns], *rest, shared=inputs[:, 1, network.shared_columns])
    assert torch.allclose(apart.softmax(-1), network(inputs, *rest).softmax(-1), atol=1e-5)


def test_an_axis_of_no_objects_is_no_objects():
    policy = random_policy(SKY)
    arrays = as_arrays(SKY, [sky_request(np.random.default_rng(0), 0)])
    expected = policy.probabilities(**arrays)
    bare = (arrays["facts"], arrays["legal"], arrays["objects"][:, :0])
    for kind in (Policy, CompiledPolicy):
        assert kind(SKY, policy.weights).probabilities(*bare) == pytest.approx(expected, abs=1e-5)
    assert PolicyModule(policy)(*map(torch.tensor, bare)).detach().numpy() == pytest.approx(expected, abs=1e-5)
    scores = OptionScorer.from_policy(policy)(torch.tensor(SKY.scale(bare[0])), *map(torch.tensor, bare[1:]))
    assert scores.softmax(-1).detach().numpy() == pytest.approx(expected, abs=1e-5)
