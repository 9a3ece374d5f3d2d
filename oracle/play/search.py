"""The search: a teacher that values each option by playing on from it in copies of the game."""

from typing import NamedTuple

from oracle.contract import Game, World
from oracle.jit.compiler import jitable
from oracle.jit.streams import advance, derive
from oracle.play.players import Kind, Player, PlayerSpec, choose, make_player
from oracle.play.question import Question, ask, new_question
from oracle.schema import Array


class SearchSettings(NamedTuple):
    """What is None comes from the game."""

    player: PlayerSpec | None = None  # plays the rollouts
    horizon: int | None = None
    failure_cost: float | None = None
    rollouts: int = 1


class Search(NamedTuple):
    twin: World
    player: Player
    question: Question  # the twin's
    horizon: int
    failure_cost: float
    rollouts: int


def new_twin(game: Game, player: Player) -> World:
    return game.new_rule_world() if player.kind == Kind.RULE else game.new_world()


def make_search(game: Game, settings: SearchSettings) -> Search:
    player = make_player(game, settings.player or ("rule" if game.rule_names else "random"))
    horizon = int(settings.horizon or game.horizon)
    failure_cost = float(game.failure_cost if settings.failure_cost is None else settings.failure_cost)
    return Search(new_twin(game, player), player, new_question(game), horizon, failure_cost, int(settings.rollouts))


@jitable
def _rollout(world: World, search: Search, option: int, stream: int) -> float:
    twin = search.twin
    world.branch(twin, stream, search.horizon)
    failures = twin.failures()
    value = 0.0
    while True:
        value += twin.play(option)
        if twin.failures() > failures:
            return value + twin.outlook() - search.failure_cost
        if twin.ended():
            return value + twin.outlook()
        count = ask(twin, search.question)
        option = choose(search.player, twin, search.question, count)


@jitable
def search_options(search: Search, world: World, count: int, values: Array) -> int:
    """Fill `values` and return the best row. All options meet the same random draws."""
    draws = int(search.player.stream[0])
    best = 0
    for option in range(count):
        total = 0.0
        for stream in range(search.rollouts):
            search.player.stream[0] = derive(draws, stream)
            total += _rollout(world, search, option, stream)
        values[option] = total / search.rollouts
        if values[option] > values[best]:
            best = option
    search.player.stream[0] = advance(draws)
    return best
