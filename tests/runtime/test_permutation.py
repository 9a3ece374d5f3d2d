"""The order of the options never matters."""

from itertools import permutations

import numpy as np
import pytest
import torch
from helpers import OFFERS, offer_request, pacman_states, random_policy
from hypothesis import given

from policy_lab.network import OptionScorer, fresh_policy


@given(pacman_states)
def test_reordering_a_request_changes_no_bit(pacman, state):
    orders = [{**state, "options": dict(order)} for order in permutations(state["options"].items())]
    expected = pacman.decide(state)
    assert all(pacman.decide(order) == expected for order in orders[:24])
    assert all(decision == expected for decision in pacman.decide_many(orders))


@given(pacman_states)
def test_equal_facts_tie_and_the_first_name_wins(pacman, state):
    choice, probabilities = pacman.decide(state)
    exits = {name: facts for name, facts in state["options"].items() if name != "back"}
    assert all(probabilities[a] == probabilities[b] for a in exits for b in exits if exits[a] == exits[b])
    assert choice == min(name for name, each in probabilities.items() if each == max(probabilities.values()))


@pytest.mark.parametrize("count", [7, 33, 1000])
def test_ties_hold_among_many_options(count):
    request = offer_request(np.random.default_rng(count), count)
    probabilities = random_policy(OFFERS).decide(request).probabilities
    by_facts = {}
    for name, facts in request["options"].items():
        assert by_facts.setdefault(str(facts), probabilities[name]) == probabilities[name]


@pytest.mark.parametrize("count", [2, 3, 4, 5, 50])
def test_the_bare_network_is_equivariant(pacman, count):
    rng = np.random.default_rng(count)
    inputs = rng.uniform(-1, 1, (50, count, 15)).astype(np.float32)
    order = rng.permutation(count)
    fresh = OptionScorer.from_policy(fresh_policy(pacman.schema, 0))
    with torch.no_grad():
        legal = torch.ones(50, count, dtype=torch.bool)
        moved = fresh(torch.tensor(inputs[:, order]), legal) - fresh(torch.tensor(inputs), legal)[:, order]
    assert moved.abs().max() < 1e-6
    for policy in (fresh.to_policy(pacman.schema), pacman):
        scores = policy.forward(inputs)
        assert np.abs(policy.forward(inputs[:, order]) - scores[:, order]).max() < 1e-6 * max(np.abs(scores).max(), 1)


def test_illegal_options_change_nothing(pacman):
    network = OptionScorer.from_policy(fresh_policy(pacman.schema, 0))
    inputs = torch.randn(8, 5, 15, generator=torch.Generator().manual_seed(0))
    legal = torch.tensor([True, False, True, True, False]).expand(8, 5)
    alone = network(inputs[:, legal[0]], legal[:, legal[0]])
    assert torch.allclose(network(inputs, legal)[:, legal[0]], alone, atol=1e-6)
    assert network(inputs, torch.zeros_like(legal)).softmax(-1).isfinite().all()
