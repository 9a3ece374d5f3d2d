"""The question that a world is waiting on, as arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Game, World
from oracle.jit.compiler import inlined
from oracle.schema import Array, as_state


class Question(NamedTuple):
    """Working memory. Rows past the counts mean nothing."""

    facts: Array  # (option limit, facts)
    objects: Array  # (object limit, object facts)
    object_count: NDArray[np.int64]  # (1,)


def new_question(game: Game) -> Question:
    facts = np.zeros((game.option_limit, len(game.schema.facts)))
    objects = np.zeros((game.object_limit, len(game.schema.object_facts)))
    return Question(facts, objects, np.zeros(1, np.int64))


@inlined
def ask(world: World, question: Question) -> int:
    """Fill `question`, and return how many options it has."""
    count = world.ask(question.facts)
    if len(question.objects):
        question.object_count[0] = world.see(question.objects)
    return count


def state_of(game: Game, world: Any, question: Question, count: int) -> dict[str, Any]:
    """The question as a request's state."""
    names = () if game.options else world.names
    return as_state(game.schema, question.facts[:count], names, question.objects[: question.object_count[0]])
