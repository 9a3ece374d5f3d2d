"""Proximal policy optimisation: learn from rewards, with no copy of the game."""

import json
import time
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor

from oracle.play.arena import Sampling
from policy_lab.network import OptionScorer
from policy_lab.recipes import Count, NotNegative, Positive, PositiveShare, Share, Variants
from policy_lab.train.optimiser import Optimiser
from policy_lab.train.reinforcement.collector import Collector, Experience, text_array
from policy_lab.train.reinforcement.critic import Critic, advantages
from policy_lab.train.reinforcement.curiosity import Curiosity
from policy_lab.train.reinforcement.learners import critic_learner, scorer_learner
from policy_lab.train.reinforcement.normaliser import Normaliser
from policy_lab.train.reinforcement.observations import InputReader, Observations, Observed
from policy_lab.train.reinforcement.soap import Soap
from policy_lab.train.stages.base import Context, Stage, StageSettings, Step, own_play
from structured_policy import Policy, Schema

_MAX_GRADIENT_NORM = 0.5
_MOST_IMPORTANCE = 2.0
_KINDS_OF_REWARD = 2  # the game's, and curiosity's
_SITUATIONS = 500  # on which a model's entropy is measured


class Ppo(StageSettings, frozen=True):
    kind: ClassVar[str] = "ppo"
    summary: ClassVar[str] = "proximal policy optimisation on the game's rewards"

    steps: Count = 100  # batches
    check_every: Count = 10
    share: Positive = 10.0
    games: Count = 16  # played side by side
    decisions: Count = 4096  # a batch
    epochs: Count = 4
    batch: Count = 512
    optimiser: Literal["adam", "soap"] = "adam"
    learning_rate: Positive = 0.002
    discount: PositiveShare = 0.995
    gae_lambda: Share = 0.9
    clip: Positive = 0.2
    entropy: NotNegative = 0.02  # its weight in the loss, which falls to 0
    first_entropy: Share = 0.6  # a sharper model is softened to this share of a random player's, so that it explores
    curiosity: NotNegative = 1.0  # its weight against the game's rewards; it fades once those tell games apart
    failure_cost: NotNegative | None = None  # taken from the reward when a life is lost; None is the game's
    reward_power: PositiveShare = 1.0  # under 1, a large reward counts for less than its size
    life_is_episode: bool = False  # whether a lost life also forfeits all the rewards after it
    retry: Annotated[float, Meta(ge=0, lt=1)] = 0.0  # the chance that a lost life is tried again from a little before
    variety: Variants = ()

    def start(self, policy: Policy, context: Context) -> Stage:
        return PpoStage(self, policy, context)


class _Targets(NamedTuple):
    """What the losses need of each decision."""

    choice: Tensor  # (decisions, 1)
    log_probability: Tensor  # of the choice, before this batch's updates
    advantage: Tensor  # weighted by how much likelier the choice is now than when it was played
    value: Tensor  # (decisions, kinds of reward), in the critic's units


def shaped_rewards(notes: np.ndarray, power: float, failure_cost: float) -> np.ndarray:
    """Each decision's reward to that power, less the cost of a life that it lost."""
    return np.sign(notes["reward"]) * np.abs(notes["reward"]) ** power - failure_cost * notes["failed"]


def _log_probabilities(scores: Tensor, legal: Tensor) -> Tensor:
    return scores.log_softmax(-1).masked_fill(~legal, 0)


def _entropy(log_probabilities: Tensor) -> Tensor:
    return -(log_probabilities.exp() * log_probabilities).sum(-1).mean()


class PpoStage:
    """A batch is played by the model of one step before, so that playing and learning can run at the same time."""

    def __init__(self, settings: Ppo, policy: Policy, context: Context) -> None:
        torch.set_num_threads(1)
        self._settings = settings
        self._context = context
        self._failure_cost = context.game.failure_cost if settings.failure_cost is None else settings.failure_cost
        self._network = OptionScorer.from_policy(policy).to(context.device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(context.seed)
            self._critic = Critic(policy.schema, policy.hidden, _KINDS_OF_REWARD).to(context.device)
        optimiser = Soap if settings.optimiser == "soap" else Optimiser
        self._learner = scorer_learner(self._network, context.device, optimiser)
        self._critic_learner = critic_learner(self._critic, context.device, optimiser)
        self._collector = Collector(context.game, context.workers, settings.games, settings.decisions, settings.retry)
        inputs = len(policy.schema.inputs) + len(policy.schema.object_inputs)
        self._curiosity = Curiosity(inputs, settings.curiosity, np.random.default_rng(context.seed))
        self._read_as(policy.schema)

    def _read_as(self, schema: Schema) -> None:
        self._first_schema = schema
        self._reader = InputReader(schema, self._context.game.schema)
        self._normaliser = Normaliser(schema)

    def policy(self) -> Policy:
        return self._network.to_policy(self._normaliser.schema())

    @torch.no_grad()
    def _soften(self, step: Step) -> None:
        policy = self.policy()
        situations = own_play(self._context, policy, step.rng, _SITUATIONS, Sampling(0.5, deadline=step.deadline))
        if not len(situations):
            return
        scores = situations.scores(policy)
        wanted = self._settings.first_entropy * np.log(situations.counts).sum()
        for factor in 2.0 ** np.arange(0, -20, -0.5):
            log_probabilities = situations.log_softmax(scores * factor)
            if -(np.exp(log_probabilities) * log_probabilities).sum() >= wanted:
                break
        self._network.score.weight *= factor

    def _parts(self, count: int) -> list[np.ndarray]:
        return np.array_split(np.arange(count), -(-count // self._settings.batch))

    @torch.no_grad()
    def _targets(self, experience: Experience, observations: Observations, curiosity: np.ndarray) -> _Targets:
        settings = self._settings
        notes = experience.notes
        device = self._context.device
        estimates = [self._critic_learner.outputs(observations.batch(part)) for part in self._parts(len(observations))]
        values = self._critic.values(torch.cat(estimates)).cpu().numpy()
        rewards = np.column_stack([shaped_rewards(notes, settings.reward_power, self._failure_cost), curiosity])
        ends = (notes["failed"] > 0) & settings.life_is_episode
        gains = advantages(rewards, values, experience.after, settings.discount, settings.gae_lambda, ends)
        value = self._critic.targets(torch.tensor(gains + values[: len(notes)], device=device))
        gains = (gains - gains.mean(0)) / (gains.std(0) + 1e-12)
        weights = np.array([self._curiosity.rewards_differ or not self._curiosity.weight, self._curiosity.weight])
        advantage = torch.tensor(gains @ (weights / np.linalg.norm(weights)), dtype=torch.float32, device=device)

        choice = torch.tensor(notes["choice"], device=device).unsqueeze(1)
        parts = self._parts(len(notes))
        now = [
            self._learner.outputs(observations.batch(part)).log_softmax(-1).gather(1, choice[part]) for part in parts
        ]
        log_probability = torch.cat(now).squeeze(1)
        played = torch.tensor(notes["log_probability"], dtype=torch.float32, device=device)
        importance = (log_probability - played).exp().clamp(max=_MOST_IMPORTANCE)
        return _Targets(choice, log_probability, advantage * importance, value)

    def _descend(self, batch: Observed, targets: _Targets, step: Step) -> None:
        settings = self._settings
        learning_rate = step.decayed(settings.learning_rate)
        log_probabilities = _log_probabilities(self._learner.outputs(batch), batch.legal)
        ratio = (log_probabilities.gather(1, targets.choice).squeeze(1) - targets.log_probability).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        gain = torch.minimum(ratio * targets.advantage, clipped * targets.advantage).mean()
        loss = -gain - step.decayed(settings.entropy) * _entropy(log_probabilities)
        self._learner.optimiser.step(self._learner.gradient(loss), learning_rate, _MAX_GRADIENT_NORM)
        critic = self._critic_learner
        value_loss = torch.nn.functional.mse_loss(critic.outputs(batch), targets.value)
        critic.optimiser.step(critic.gradient(value_loss), learning_rate, _MAX_GRADIENT_NORM)

    def step(self, step: Step) -> None:
        if not self._collector.is_playing:
            self._soften(step)
            self._collector.begin(self.policy(), step.rng, step.deadline)
        experience = self._collector.finish(step.deadline)
        self._collector.begin(self.policy(), step.rng, step.deadline)
        count = len(experience.notes)
        if not count:  # the time ran out
            return
        inputs = self._reader.read(experience.kept)
        self._curiosity.notice(experience.scores, experience.notes["reward"])
        curiosity = self._curiosity.rewards(inputs, experience.kept.notes)[:count]
        self._normaliser.update(inputs, self._network)
        observations = Observations(self._normaliser.normalised(inputs), experience.kept.notes, self._context.device)
        targets = self._targets(experience, observations, curiosity)
        for _ in range(self._settings.epochs):
            order = step.rng.permutation(count)
            for part in self._parts(count):
                chosen = order[part]
                indices = torch.from_numpy(chosen).to(self._context.device)
                self._descend(observations.batch(chosen), _Targets(*(each[indices] for each in targets)), step)
                if time.time() > step.deadline:
                    return

    def _stateful(self) -> dict[str, Any]:
        return {
            "optimiser": self._learner.optimiser,
            "critic_optimiser": self._critic_learner.optimiser,
            "collector": self._collector,
            "curiosity": self._curiosity,
            "normaliser": self._normaliser,
        }

    def state(self) -> dict[str, Any]:
        state = {
            f"{part}/{key}": array for part, each in self._stateful().items() for key, array in each.state().items()
        }
        units = {f"units/{name}": buffer.cpu().numpy() for name, buffer in self._critic.named_buffers()}
        return {**state, **units, "first_schema": text_array(self._first_schema.to_json())}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._read_as(Schema.from_json(json.loads(state["first_schema"].tobytes())))
        for part, each in self._stateful().items():
            each.restore({key.partition("/")[2]: array for key, array in state.items() if key.startswith(f"{part}/")})
        for name, buffer in self._critic.named_buffers():
            buffer.copy_(torch.tensor(state[f"units/{name}"]))
