"""What Pac-Man declares: its settings, facts and search."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from oracle.clock import CLOCK, LATENCY
from oracle.contract import Game, OptionKeys, Picture, World
from oracle.film import Film
from oracle.games import read_recipes
from oracle.games.pacman import art, keys
from oracle.games.pacman.browser import SLOW_MS
from oracle.games.pacman.maze import BUNDLED, GENERATED, load_maze
from oracle.games.pacman.schema import BOARD_SCHEMA, FACT_NOTES, REQUEST_SCHEMA
from oracle.games.pacman.state import SCRATCH, STATE, TICKS_PER_SECOND, TIMING, Clock
from oracle.games.pacman.world import TOTALS, PacmanWorld
from oracle.painting import Canvas
from oracle.settings import Setting
from structured_policy import Schema


class Pacman(Game):
    name = "pacman"
    compiled = True
    compiles_for_gpu = True
    rule_names = ("rule", "greedy")
    recipes = read_recipes(__file__)
    declared_settings = (
        CLOCK._replace(choices=(*CLOCK.choices, "browser")),
        Setting("max_seconds", 300.0, "the cap on a game's length", low=0.01, high=86_400),
        LATENCY._replace(help="how long an answer usually takes, on the realtime and browser clocks"),
        Setting(
            "slow_share", 0.0, f"the share of browser-clock answers that take {SLOW_MS:g} ms or more", low=0, high=1
        ),
        Setting("speed", 1.0, "the speed of every actor", low=0.05, high=4),
        Setting("random_opening", 0.0, "seconds of random play before the player starts", low=0, high=86_400),
        Setting("ask_every", 1, "the fewest ticks between realtime questions; 2 trains quicker", low=1, high=30),
        Setting("maze", "classic", f"a maze file, or one of: {', '.join(BUNDLED)}, {GENERATED}"),
        Setting("maze_seed", 0, f"which maze --maze {GENERATED} makes", low=0, high=1e9),
        Setting("facts", "request", "the real game's facts alone, or the whole board's too", ("request", "board")),
    )
    instructions = (
        "You are Pac-Man. Pick the way to take at the junction ahead, so as to eat as many pellets as you can. "
        "A ghost costs a life unless it is frightened. A power pellet frightens the ghosts, which can then be eaten."
    )
    fact_notes = FACT_NOTES
    option_notes: ClassVar = {"back": "turn around now"}
    option_keys = keys.OPTION_KEYS
    published: ClassVar = {"Jev 1.13": 178, "phi4-mini": 232, "pacman-0.8b-qwen": 425, "five-second oracle": 1109}
    totals = TOTALS
    horizon = 5 * TICKS_PER_SECOND
    failure_cost = 100_000.0

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        has_board = self.settings["facts"] == "board"
        self.schema = BOARD_SCHEMA if has_board else REQUEST_SCHEMA
        self._maze = load_maze(self.settings["maze"], self.settings["maze_seed"], for_board=has_board)
        self.pictures_per_second = TICKS_PER_SECOND / self.settings["ask_every"]

    def for_keys(self) -> Game:
        return self.changed(clock="realtime", latency_ms=0)

    def keys_now(self, world: Any) -> OptionKeys:
        return keys.keys_now(world)

    def for_model(self, schema: Schema) -> Game:
        board_only = {fact.name for fact in BOARD_SCHEMA.facts} - {fact.name for fact in REQUEST_SCHEMA.facts}
        return self.changed(facts="board") if any(each.fact in board_only for each in schema.inputs) else self

    def film(self, seed: int, choices: Sequence[int]) -> Film:
        return art.film(self.new_world(), seed, choices)

    @cached_property
    def _canvas(self) -> Canvas:
        return art.canvas(self._maze[0])

    def latest_frames(self, world: World) -> Sequence[Picture]:
        return [art.picture(world, self._canvas)]

    def _world(self, clock: Clock) -> World:
        timing = np.zeros(1, TIMING)
        timing["clock"] = clock
        timing["speed"] = self.settings["speed"]
        timing["latency_ms"] = self.settings["latency_ms"]
        timing["slow_share"] = self.settings["slow_share"]
        timing["opening_seconds"] = self.settings["random_opening"]
        timing["ask_every"] = self.settings["ask_every"]
        timing["last_tick"] = self.settings["max_seconds"] * TICKS_PER_SECOND
        timing["board_facts"] = self.settings["facts"] == "board"
        return PacmanWorld(np.zeros(1, STATE), self._maze, np.zeros(1, SCRATCH), timing)  # type: ignore[return-value]

    def new_world(self) -> World:
        return self._world(Clock[self.settings["clock"].upper()])

    def new_rule_world(self) -> World:
        """The benchmark's five-second search asks once before each junction, and counts points."""
        return self._world(Clock.JUNCTIONS)
