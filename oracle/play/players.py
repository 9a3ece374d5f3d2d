"""The players that answer at once: first, random, the game's rule, and a model."""

from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from oracle.contract import NAME_COLUMN, Array, World
from oracle.jit.compiler import bound, inlined, jitable
from oracle.jit.scorer import Scorer, make_scorer, score_without_objects
from oracle.jit.streams import draw


class Kind(IntEnum):
    FIRST = 0
    RANDOM = 1
    RULE = 2
    MODEL = 3
    SEARCH = 4


class Player(NamedTuple):
    kind: int
    scorer: Scorer
    stream: NDArray[np.int64]  # (1,): the state of its own random numbers


@jitable
def _best_by_model(scorer: Scorer, facts: Array, count: int) -> int:
    score_without_objects(scorer, facts, count)
    scores, best = scorer.scores, 0
    for option in range(1, count):
        tied_and_first = scores[option] == scores[best] and facts[option, NAME_COLUMN] < facts[best, NAME_COLUMN]
        if scores[option] > scores[best] or tied_and_first:
            best = option
    return best


@cache
def _bound_best_by_model() -> Any:
    return bound(_best_by_model, make_scorer(None, (), 1), np.zeros((1, 1)), 0)


def best_by_model(scorer: Scorer, facts: Array, count: int) -> int:
    """The network is compiled even where the game is interpreted."""
    return _bound_best_by_model()(scorer, facts, count)


@overload(best_by_model, jit_options={"_nrt": False})
def _compiled_best_by_model(scorer: Any, facts: Any, count: Any) -> Any:
    def call(scorer: Any, facts: Any, count: Any) -> Any:
        return _best_by_model(scorer, facts, count)

    return call


@inlined
def react(player: Player, world: World, facts: Array, count: int) -> int:
    """The row that the player picks."""
    if player.kind == Kind.MODEL:
        return best_by_model(player.scorer, facts, count)
    if player.kind == Kind.RULE:
        return world.rule(facts, count)
    if player.kind == Kind.RANDOM:
        return int(draw(player.stream) * count)
    return 0
