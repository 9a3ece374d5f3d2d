"""The ensemble's networks."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch.nn.utils import vector_to_parameters

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.network import OptionScorer
from policy_lab.report.metrics import cross_entropy
from policy_lab.train.batches import Batch
from policy_lab.train.fit import Fitter
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.plan import Plan
from policy_lab.train.fitting.stopping import Member
from structured_policy import Policy

_FEWEST_STEPS = 10  # that a network takes, however late it is


class NetworkRun:
    """A network in training, and the moving average of its weights, which is the model."""

    def __init__(
        self, start: Policy, batches: Iterator[Batch], held_out: Decisions | None, plan: Plan, device: torch.device
    ) -> None:
        self._batches = batches
        self._held_out = held_out
        self._plan = plan
        self._steps = 0
        self._fitter = Fitter(start, device, plan.weight_decay, quick=True)
        self._input_weights = self._fitter.network.embed.weight.detach()[:, : len(start.schema.inputs)]
        self._average = OptionScorer.from_policy(start).to(device).requires_grad_(False)
        self._average_weights = self._fitter.optimiser.weights.clone()
        vector_to_parameters(self._average_weights, self._average.parameters())
        self.best = start

    def _decay_inputs(self) -> None:
        sizes = self._input_weights.square().mean(0).sqrt_().clamp_(min=1e-9)
        self._input_weights *= (1 - self._plan.input_decay * self._plan.learning_rate / sizes).clamp_(min=0)

    def advance(self, deadline: Deadline) -> None:
        plan = self._plan
        for _ in range(plan.check_steps):
            if self._steps >= _FEWEST_STEPS and deadline.passed():
                return
            self._fitter.descend(next(self._batches), False, plan.batch, plan.learning_rate)
            if plan.input_decay:
                self._decay_inputs()
            self._average_weights.lerp_(
                self._fitter.optimiser.weights, 1 / min(self._steps / 4 + 1, plan.average_steps)
            )
            self._steps += 1

    def policy(self) -> Policy:
        return self._average.to_policy(self._fitter.schema)

    def held_out_loss(self) -> float:
        assert self._held_out is not None
        return cross_entropy(self._held_out, self._held_out.scores(self.policy()))

    def keep(self) -> None:
        self.best = self.policy()


def _mean_scores(policies: Sequence[Policy], decisions: Decisions) -> Floats:
    return np.mean([decisions.scores(policy) for policy in policies], axis=0)


def network_member(policies: Sequence[Policy]) -> Member:
    return Member([partial(_mean_scores, [policy]) for policy in policies], partial(_mean_scores, policies))
