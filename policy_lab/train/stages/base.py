"""What every stage of training is, and what it works with."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import torch

from oracle.contract import Game
from oracle.parallel.workers import Workers
from oracle.play.arena import Sampling, TeacherSpec
from oracle.play.search import SearchSettings
from oracle.play.teachers import Teacher
from oracle.seeds import training_seeds
from policy_lab.data.dataset import DataSet
from policy_lab.data.decisions import Decisions
from policy_lab.data.labelling import FEWEST_GAMES, as_decisions
from policy_lab.recipes import Count, Positive, RecipePart
from structured_policy import Policy


@dataclass(frozen=True)
class Context:
    game: Game  # with the stage's variety
    workers: Workers
    device: torch.device
    seed: int = 0
    data: DataSet | None = None
    teacher: Teacher | None = None  # labels the model's own play, in place of the search


class Step(NamedTuple):
    number: int
    progress: float  # through the stage, from 0 to 1, by steps or by time
    rng: np.random.Generator  # each step has its own, so that a resumed run equals an unbroken one
    deadline: float = math.inf  # as `time.time()`

    def decayed(self, learning_rate: float) -> float:
        return learning_rate * (1 - self.progress)


class Stage(Protocol):
    """Takes one step at a time, and can be stored and restored between steps."""

    def step(self, step: Step) -> None: ...

    def policy(self) -> Policy: ...

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: Mapping[str, Any]) -> None: ...


class StageSettings(RecipePart, frozen=True):
    """A stage's table in a recipe."""

    kind: ClassVar[str]
    summary: ClassVar[str]  # for the model's card
    reads_data: ClassVar[bool] = False
    starts_afresh: ClassVar[bool] = False  # so that it would undo what a model to continue from has learnt
    searches: ClassVar[bool] = False  # unless it is given a teacher
    inflates_scores: ClassVar[bool] = False  # so that its probabilities are all 0 or 1

    steps: Count
    check_every: Count  # steps between two validations
    share: Positive = 1.0  # of the time under --minutes, against the other stages' shares
    stretch: bool = False  # whether it goes on past `steps` to use that time

    def start(self, policy: Policy, context: Context) -> Stage:
        raise NotImplementedError

    def for_any_teacher(self) -> Self:
        """Without what is on the scale of the search's values."""
        return self

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **super().to_json()}


def own_play(
    context: Context,
    policy: Policy,
    rng: np.random.Generator,
    decisions: int,
    sampling: Sampling,
    teacher: TeacherSpec = SearchSettings(),
) -> Decisions:
    """At least so many decisions from games that the model plays, unless its games or the time are very short."""
    sampling = sampling._replace(most=max(decisions // FEWEST_GAMES, 1))
    seeds = training_seeds(rng, decisions + 100)
    games = []
    found = 0
    with closing(context.workers.play(context.game, policy, seeds, teacher, sampling)) as results:
        for played in results:
            games.append(played.kept)
            found += len(played.kept.notes)
            if found >= decisions or played.out_of_time:
                break
    return as_decisions(context.game, games, seeds[: len(games)], 1.0)
