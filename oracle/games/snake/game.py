"""What Snake declares."""

from collections.abc import Sequence

import numpy as np

from oracle.contract import Game, Picture, World
from oracle.film import Film
from oracle.games import read_recipes
from oracle.games.snake import art
from oracle.games.snake.board import MAX_SIZE, OPTION_NAMES, STATE
from oracle.games.snake.facts import SCRATCH
from oracle.games.snake.world import TOTALS, SnakeWorld
from oracle.schema import name_fact
from oracle.settings import Setting
from structured_policy import Fact, Input, Schema

_PATIENCE = 4  # a snake starves after so many steps for each cell of the board

# These two follow the order of facts.Column.
_SHARED_NOTES = {
    "filled": "the share of the board that the snake covers",
    "hunger": "the steps since the last apple, as a share of those at which the snake starves",
}
_OPTION_NOTES = {
    "fatal": "whether this step hits a wall or the snake",
    "turns": "whether this step changes the heading",
    "apple_distance": "the rows and columns from the head to the apple, after this step",
    "reaches_apple": "whether free cells then lead from the head to the apple",
    "apple_steps": "the length of the shortest such path; 0 if there is none",
    "reaches_tail": "whether free cells then lead from the head to the tail",
    "tail_steps": "the length of the shortest such path; 0 if there is none",
    "cut_off": "the free cells that the head then cannot reach",
    "exits": "the free cells that are then next to the head",
}
_FLAGS = ("fatal", "turns", "reaches_apple", "reaches_tail")
_SCHEMA = Schema(
    [
        name_fact(OPTION_NAMES),
        *(Fact(name, "shared", minimum=0) for name in _SHARED_NOTES),
        *(Fact(name, type="boolean") if name in _FLAGS else Fact(name, minimum=0) for name in _OPTION_NOTES),
    ],
    [
        Input("filled", "filled", 0, 1, 0.5, 0.3),
        Input("hunger", "hunger", 0, 1, 0.1, 0.2),
        *(Input(name, name, center=0.5, scale=0.5) for name in _FLAGS),
        Input("apple_distance", "apple_distance", 0, 2 * MAX_SIZE, 6, 3),
        Input("apple_steps", "apple_steps", 0, 100, 6, 4),
        Input("tail_steps", "tail_steps", 0, 100, 6, 4),
        Input("cut_off", "cut_off", 0, 100, 1, 1, transform="asinh"),
        Input("exits", "exits", 0, 3, 1.5, 1),
    ],
)


class Snake(Game):
    name = "snake"
    compiled = True
    recipes = read_recipes(__file__)
    declared_settings = (Setting("size", 10, "the board's side, in cells", low=4, high=MAX_SIZE),)
    instructions = (
        "Pick the snake's next step, so that it eats apples until it fills the board."
        " Touching a wall or itself ends the game, and so does going too long without an apple."
    )
    fact_notes = _SHARED_NOTES | _OPTION_NOTES
    schema = _SCHEMA
    totals = TOTALS
    horizon = 100
    failure_cost = 10.0
    pictures_per_second = art.STEPS_PER_SECOND

    def film(self, seed: int, choices: Sequence[int]) -> Film:
        return art.film(self.new_world(), seed, choices)

    def latest_frames(self, world: World) -> Sequence[Picture]:
        return [art.picture(world)]

    def new_world(self) -> World:
        state = np.zeros(1, STATE)
        state["size"] = self.settings["size"]
        state["patience"] = _PATIENCE * self.settings["size"] ** 2
        return SnakeWorld(state, np.zeros(1, SCRATCH))  # type: ignore[return-value]
