"""The one play loop: compiled for a compiled game, and interpreted for a plain one or for a teacher in Python."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from oracle.contract import World
from oracle.jit.compiler import INNER_OPTIONS, jitable
from oracle.jit.streams import draw
from oracle.play.log import Log, keep
from oracle.play.players import Kind, Player, choose
from oracle.play.question import Question, ask
from oracle.play.search import Search, search_options
from oracle.schema import Array

# Fills the values of a question's options, and returns the row that it prefers.
AnyTeacher = Search | Callable[[World, int, Array], int]


class Chances(NamedTuple):
    """What shapes a game that is played for data."""

    rate: float  # the share of decisions kept
    labelled: bool  # whether the teacher values them
    slips: float  # the share of answers replaced by a random one
    stream: NDArray[np.int64]


def _consult(teacher: AnyTeacher, world: World, count: int, values: Array) -> int:
    if isinstance(teacher, Search):
        return search_options(teacher, world, count, values)
    return teacher(world, count, values)


@overload(_consult, jit_options=INNER_OPTIONS)
def _consult_compiled(teacher: Any, world: Any, count: Any, values: Any) -> Any:
    def call(teacher: Any, world: Any, count: Any, values: Any) -> Any:
        return search_options(teacher, world, count, values)

    return call


@jitable
def play_on(
    world: World,
    player: Player,
    teacher: AnyTeacher,
    question: Question,
    values: Array,
    chances: Chances,
    log: Log,
    steps: int,
    most_kept: int,
) -> tuple[int, int, bool]:
    """Play until the game ends, the log is full, or either count is reached.

    Returns how many decisions were made, how many were kept, and whether the log has room for more.
    """
    made = kept = 0
    has_room = True
    while made < steps and kept < most_kept and has_room and not world.ended():
        count = ask(world, question)
        is_kept = chances.rate > 0.0 and draw(chances.stream) < chances.rate
        choice = 0
        if player.kind == Kind.TEACHER or (is_kept and chances.labelled):
            choice = _consult(teacher, world, count, values)
        if player.kind != Kind.TEACHER:
            choice = choose(player, world, question, count)
        if chances.slips > 0.0 and draw(chances.stream) < chances.slips:
            choice = int(draw(chances.stream) * count)
        time = world.time()
        failures = world.failures()
        reward = world.play(choice)
        made += 1
        if is_kept:
            failed = world.failures() > failures
            has_room = keep(log, question, count, values, choice, time, failed, reward, player.log_probability[0])
            kept += 1
    return made, kept, has_room
