"""The players that answer at once: first, random, the game's rule, and a model."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Game, World
from oracle.errors import GameError
from oracle.jit.compiler import inlined
from oracle.jit.native import native
from oracle.jit.packing import Matrix
from oracle.jit.scorer import Scorer, make_scorer, score
from oracle.jit.streams import draw
from oracle.play.question import Question
from oracle.play.teachers import Teacher
from oracle.schema import NAME_COLUMN, Array
from structured_policy import Policy


class Kind(IntEnum):
    FIRST = 0
    RANDOM = 1
    RULE = 2
    MODEL = 3  # takes its best option
    SAMPLING_MODEL = 4  # draws one by its probability
    TEACHER = 5  # takes the option that the teacher prefers


class Sampled(NamedTuple):
    """A model that draws its options by their probabilities."""

    policy: Policy


PlayerSpec = str | Policy | Sampled | Teacher


class Player(NamedTuple):
    kind: int
    names_declared: bool  # if they are not, the rows come in alphabetical order
    scorer: Scorer
    stream: NDArray[np.int64]  # (1,): the state of its own random numbers
    log_probability: Array  # (1,): of the option that it last drew


def player_kinds(game: Game) -> dict[str, Kind]:
    rules = dict.fromkeys(game.rule_names, Kind.RULE)
    return {"first": Kind.FIRST, "random": Kind.RANDOM, **rules, "oracle": Kind.TEACHER}


def make_player(game: Game, spec: PlayerSpec) -> Player:
    policy = None
    if isinstance(spec, Policy):
        kind = Kind.MODEL
        policy = spec
    elif isinstance(spec, Sampled):
        kind = Kind.SAMPLING_MODEL
        policy = spec.policy
    elif isinstance(spec, Teacher):
        kind = Kind.TEACHER
    elif spec in player_kinds(game):
        kind = player_kinds(game)[spec]
    else:
        raise GameError(f"{game.name} has no player {spec!r}; it has: {', '.join(player_kinds(game))}")
    scorer = make_scorer(policy, game.schema.facts, game.option_limit if policy else 1, game.schema.object_facts)
    return Player(int(kind), bool(game.options), scorer, np.zeros(1, np.int64), np.zeros(1))


@inlined
def best_row(scores: Matrix, facts: Array, count: int, names_declared: bool) -> int:
    """Of equal scores, the alphabetically first name wins."""
    best = 0
    for row in range(1, count):
        named_first = names_declared and facts[row, NAME_COLUMN] < facts[best, NAME_COLUMN]
        if scores[row] > scores[best] or (scores[row] == scores[best] and named_first):
            best = row
    return best


@inlined
def _drawn_row(player: Player, best: int, count: int) -> int:
    scores = player.scorer.scores
    total = 0.0
    for row in range(count):
        total += math.exp(scores[row] - scores[best])
    left = draw(player.stream) * total
    drawn = best
    for row in range(count):
        left -= math.exp(scores[row] - scores[best])
        if left < 0:
            drawn = row
            break
    player.log_probability[0] = scores[drawn] - scores[best] - math.log(total)
    return drawn


@native
def _ask_model(player: Player, question: Question, count: int) -> int:
    score(player.scorer, question.facts, count, question.objects, question.object_count[0])
    best = best_row(player.scorer.scores, question.facts, count, player.names_declared)
    return best if player.kind == Kind.MODEL else _drawn_row(player, best, count)


@inlined
def choose(player: Player, world: World, question: Question, count: int) -> int:
    """The row that the player picks."""
    if player.kind == Kind.MODEL or player.kind == Kind.SAMPLING_MODEL:
        return _ask_model(player, question, count)
    if player.kind == Kind.RULE:
        return world.rule(question.facts, count)
    if player.kind == Kind.RANDOM:
        return int(draw(player.stream) * count)
    return 0
