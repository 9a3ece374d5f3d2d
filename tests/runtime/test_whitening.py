"""The noise of evolution, for any width and with objects."""

import numpy as np
import pytest
import torch
from helpers import OFFERS, random_policy
from skies import SKY, as_arrays, sky_request

from oracle.jit.packing import pack, unpack
from oracle.play.trials import shape
from policy_lab.network import fresh_policy
from policy_lab.train.stages.whitening import noise_factors
from structured_policy import Fact, Input, Schema


@pytest.mark.parametrize(("schema", "hidden"), [(OFFERS, 64), (SKY, 10)])
def test_packing_loses_only_the_last_bias(schema, hidden):
    weights = random_policy(schema, hidden=hidden).weights
    back = unpack(pack(weights), schema)
    assert back.keys() == weights.keys()
    assert [name for name in weights if not np.array_equal(back[name], weights[name])] == ["score.bias"]


def mean_noise(policy, factors):
    """The root mean square of each weight's noise, over the units."""
    noise = np.random.default_rng(0).standard_normal((200, *pack(policy.weights).shape), np.float32)
    squares = np.mean([shape(each, factors) ** 2 for each in noise], 0)
    return {name: np.sqrt(each.mean(0)) for name, each in unpack(squares, policy.schema).items()}


def test_a_rare_input_is_explored_as_much_as_a_common_one():
    schema = Schema([Fact("common"), Fact("rare")], [Input("common", "common"), Input("rare", "rare")])
    policy = fresh_policy(schema, 0, hidden=8)
    inputs = torch.randn(2000, 3, 2, generator=torch.Generator().manual_seed(0)) * torch.tensor([1, 0.1])
    legal = torch.tensor([True, True, False]).expand(2000, 3)
    inputs[:, 2] = 50  # padding must not count
    noise = mean_noise(policy, noise_factors(policy, inputs, legal, damping=1e-4, inner=1.0))
    common, rare = noise["embed.weight"]
    assert rare / common == pytest.approx(10, rel=0.15)
    quieter = mean_noise(policy, noise_factors(policy, inputs, legal, damping=1e-4, inner=0.25))
    assert quieter["embed.weight"] == pytest.approx(noise["embed.weight"])
    assert quieter["encode.weight"].mean() < 0.5 * noise["encode.weight"].mean()


def test_the_objects_layers_are_whitened_on_the_objects_that_are_present():
    policy = fresh_policy(SKY, 0, hidden=8)
    rng = np.random.default_rng(0)
    arrays = as_arrays(SKY, [sky_request(rng, number % 9) for number in range(400)])
    inputs = torch.tensor(SKY.scale(arrays["facts"]))
    present = torch.tensor(arrays["present"])
    objects = torch.randn(*present.shape, 5, generator=torch.Generator().manual_seed(0))
    objects[..., 1] *= 0.1
    objects[~present] = 50
    noise = mean_noise(
        policy, noise_factors(policy, inputs, torch.tensor(arrays["legal"]), 1e-4, 1.0, objects, present)
    )
    common, rare = noise["object_embed.weight"][:2]
    assert rare / common == pytest.approx(10, rel=0.15)
    assert all(np.isfinite(each).all() and each.all() for name, each in noise.items() if name != "score.bias")
