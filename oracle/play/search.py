"""The one search: value each option by playing on from it in copies of the game."""

from typing import NamedTuple

from oracle.contract import Array, World
from oracle.jit.compiler import jitable
from oracle.jit.streams import advance, derive
from oracle.play.players import Kind, Player, react


class Search(NamedTuple):
    twin: World
    player: Player  # plays the rollouts
    horizon: int
    failure_cost: float
    rollouts: int
    facts: Array  # (options, facts): working memory for the twin's questions
    values: Array  # (options,): the result


@jitable
def _rollout(world: World, search: Search, option: int, stream: int) -> float:
    twin = search.twin
    world.branch(twin, stream, search.horizon, search.player.kind == Kind.RULE)
    failures, value = twin.failures(), 0.0
    while True:
        value += twin.play(option)
        if twin.failures() > failures:
            return value + twin.outlook() - search.failure_cost
        if twin.ended():
            return value + twin.outlook()
        option = react(search.player, twin, search.facts, twin.ask(search.facts))


@jitable
def value_options(world: World, search: Search, count: int) -> int:
    """Fill `search.values` and return the best row. All options meet the same random draws."""
    best, draws = 0, int(search.player.stream[0])
    for option in range(count):
        total = 0.0
        for stream in range(search.rollouts):
            search.player.stream[0] = derive(draws, stream)
            total += _rollout(world, search, option, stream)
        search.values[option] = total / search.rollouts
        if search.values[option] > search.values[best]:
            best = option
    search.player.stream[0] = advance(draws)
    return best
