"""Gradients by hand are autograd's, for every mix of shared facts, options' facts and objects."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from policy_lab.network import OptionScorer, fresh_policy
from policy_lab.train.batches import Batch
from policy_lab.train.fit import Fitter, total_loss
from policy_lab.train.reinforcement.critic import Critic
from policy_lab.train.reinforcement.learners import critic_learner, scorer_learner
from policy_lab.train.reinforcement.observations import Observed
from structured_policy import Fact, Input, Schema

CPU = torch.device("cpu")
NAME = Fact("option", "name", "category", categories=("a", "b"))
SIZES = st.lists(st.tuples(st.integers(1, 5), st.integers(0, 4)), min_size=1, max_size=6)


def schema_of(shared, own, objects):
    facts = [Fact(f"s{n}", "shared") for n in range(shared)] + [Fact(f"o{n}") for n in range(own)]
    inputs = [Input(fact.name, fact.name, -5, 5) for fact in facts]
    inputs.insert(1, Input("is_a", "option", transform="equals", category="a"))
    object_facts = [Fact(f"x{n}", "object") for n in range(objects)]
    return Schema([NAME, *facts], inputs, (), object_facts, [Input(f.name, f.name, -5, 5) for f in object_facts])


def observed(schema, sizes):
    generator = torch.Generator().manual_seed(len(sizes))
    options, objects = torch.tensor(sizes).T
    shared = len(schema.shared_inputs)
    own = torch.randn(len(sizes), 5, len(schema.inputs) - shared, generator=generator)
    seen = (None, None)
    if schema.has_objects:
        rows = torch.randn(len(sizes), 4, len(schema.object_inputs), generator=generator)
        seen = (rows, torch.arange(4) < objects[:, None])
    return Observed(
        own, torch.arange(5) < options[:, None], *seen, torch.randn(len(sizes), shared, generator=generator)
    )


def assert_same_gradient(learner, module, batch, loss_of):
    outputs = learner.outputs(batch)
    expected = module(*batch)
    torch.testing.assert_close(loss_of(outputs), loss_of(expected), atol=1e-4, rtol=1e-4)
    gradient = learner.optimiser.gradient(loss_of(expected))
    torch.testing.assert_close(learner.gradient(loss_of(outputs)), gradient, atol=1e-4, rtol=1e-4)


@given(SIZES, st.sampled_from([0, 3]), st.sampled_from([0, 2]), st.sampled_from([0, 2]))
def test_ppos_scorer_and_critic(sizes, shared, own, objects):
    schema = schema_of(shared, own, objects)
    batch = observed(schema, sizes)
    network = OptionScorer.from_policy(fresh_policy(schema, 0, 8))
    assert_same_gradient(scorer_learner(network, CPU), network, batch, lambda s: s.log_softmax(-1)[:, 0].sum())
    torch.manual_seed(0)
    critic = Critic(schema, 8, 2)
    torch.nn.init.normal_(critic.head.weight)
    assert_same_gradient(critic_learner(critic, CPU), critic, batch, lambda values: (values - 1).square().sum())


@given(SIZES, st.sampled_from([0, 3]), st.booleans())
def test_fitting_with_objects(sizes, shared, regret):
    schema = schema_of(shared, 2, 2)
    seen = observed(schema, sizes)
    inputs = torch.empty(len(sizes), 5, len(schema.inputs))
    inputs[..., schema.shared_inputs] = seen.shared[:, None]
    inputs[..., np.setdiff1d(range(len(schema.inputs)), schema.shared_inputs)] = seen.own
    batch = Batch(inputs, seen.legal, seen.own[..., 0].abs() * seen.legal, None, seen.objects, seen.present)
    fitter = Fitter(fresh_policy(schema, 0, 8), CPU)
    expected = fitter.optimiser.gradient(total_loss(fitter.network, batch, regret) / 8)
    torch.testing.assert_close(fitter.gradient(batch, regret, 8), expected, atol=1e-5, rtol=1e-4)
