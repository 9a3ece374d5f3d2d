"""What the platformer declares."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from oracle.clock import CLOCK, LATENCY
from oracle.contract import Game, Picture, World, replayed
from oracle.film import Film
from oracle.games import read_recipes
from oracle.games.platformer import art, frames
from oracle.games.platformer.generator import HARDEST, SKILLS
from oracle.games.platformer.level import lay_out
from oracle.games.platformer.maps import BUNDLED, load_level
from oracle.games.platformer.outline import OUTLINE, OUTLINE_LENGTH
from oracle.games.platformer.pictures import picture
from oracle.games.platformer.rule import Tuning
from oracle.games.platformer.schema import FACT_NOTES, SCHEMA
from oracle.games.platformer.state import COMMAND_FRAMES, FRAMES_PER_SECOND, MAX_ENEMIES, OPTION_NAMES, STATE, TERRAIN
from oracle.games.platformer.world import MAX_DECISIONS, NO_SKILL, SETUP, TOTALS, PlatformerWorld
from oracle.keys import keys_name
from oracle.settings import Setting

_WORD_KEYS = {"left": "left", "right": "right", "down": "down", "run": "shift", "jump": "space", "wait": "none"}
_OPTION_KEYS = {name: keys_name(_WORD_KEYS[word] for word in name.split("_")) for name in OPTION_NAMES}


class Platformer(Game):
    name = "platformer"
    version = 1
    compiled = True
    recipes = read_recipes(__file__)
    declared_settings = (
        Setting("difficulty", 3, "of the levels that the seeds generate", tuple(range(1, HARDEST + 1))),  # type: ignore[arg-type]
        Setting("skill", "none", "play short scenes of one skill, in place of whole levels", ("none", *SKILLS)),
        Setting("level", "", f"play this in place of anything generated: a text map, or one of {', '.join(BUNDLED)}"),
        CLOCK,
        LATENCY,
    )
    instructions = (
        "You are the player of a side-scrolling platformer, with one life. Pick the keys to hold for the next 8 frames,"
        " so as to reach the flag on the right. A gap or an enemy's touch kills, but you can land on a stompable enemy."
        " A jump goes higher the faster you run and the longer you hold it. Duck under a flyer."
    )
    fact_notes = FACT_NOTES
    option_notes: ClassVar = {"wait": "hold no key", "down": "duck", "run": "hold the run key, with no direction"}
    option_keys = _OPTION_KEYS
    schema = SCHEMA
    totals = TOTALS
    tuning = Tuning()
    horizon = 70 * FRAMES_PER_SECOND  # to the end: with less, the search stands still to put a death off
    failure_cost = 5.0
    pictures_per_second = FRAMES_PER_SECOND / COMMAND_FRAMES
    # A person plays it a frame at a time: see oracle/framed.py.
    decision_frames = COMMAND_FRAMES
    outcome_tolerances = frames.OUTCOME_TOLERANCES
    play_frame = staticmethod(frames.play_frame)
    outcome = staticmethod(frames.outcome)

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._map = load_level(self.settings["level"]) if self.settings["level"] else None

    @property
    def object_limit(self) -> int:
        return MAX_ENEMIES

    def _setup(self) -> Any:
        skill = self.settings["skill"]
        setup = np.zeros(1, SETUP)
        setup["tuning"] = self.tuning
        setup["latency_ms"] = self.settings["latency_ms"]
        setup["difficulty"] = self.settings["difficulty"]
        setup["skill"] = SKILLS.index(skill) if skill in SKILLS and self._map is None else NO_SKILL
        setup["realtime"] = self.settings["clock"] == "realtime"
        setup["has_map"] = self._map is not None
        return setup

    def new_world(self) -> World:
        world = PlatformerWorld(
            state=np.zeros(1, STATE),
            terrain=np.zeros(1, TERRAIN),
            setup=self._setup(),
            opening=np.zeros(1, STATE),
            outline=np.zeros(OUTLINE_LENGTH, OUTLINE),
            latencies_ms=np.zeros(MAX_DECISIONS),
            reel=np.zeros(0, STATE),
        )
        if self._map is not None:
            lay_out(self._map, world.terrain, world.opening)
        return world  # type: ignore[return-value]

    def for_keys(self) -> Game:
        return self.changed(latency_ms=0)

    def film(self, seed: int, choices: Sequence[int]) -> Film:
        return art.film(self.new_world(), seed, choices)

    def latest_frames(self, world: World) -> Sequence[Picture]:
        return [picture(world)]

    def pictures(self, seed: int, choices: Sequence[int]) -> Iterator[Picture]:
        return map(picture, replayed(self.new_world(), seed, choices))
