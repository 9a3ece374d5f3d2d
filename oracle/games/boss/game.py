"""What the boss fight declares."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from oracle.clock import CLOCK, LATENCY
from oracle.contract import Game, Label, Picture, World, replayed
from oracle.games import read_recipes
from oracle.games.boss.facts import FACT_NOTES, SCHEMA
from oracle.games.boss.pictures import picture
from oracle.games.boss.state import (
    COMMAND_FRAMES,
    FRAMES_PER_SECOND,
    KIND_NAMES,
    MAX_SIGHTED,
    OPTION_NAMES,
    SIGHTED,
    STATE,
)
from oracle.games.boss.world import CAUSE_TOTALS, SETUP, TOTALS, BossWorld


class Boss(Game):
    name = "boss"
    version = 1
    compiled = True
    recipes = read_recipes(__file__)
    declared_settings = (CLOCK, LATENCY)
    instructions = (
        "You fight a boss on one screen. Pick the keys to hold for the next 0.1 seconds. You fire by yourself, level"
        " and about 120 pixels far, so stay near the boss, and jump when it hovers. Its touch, and every object but a"
        " warning, costs one of your 4 health points. Jump over what comes along the ground."
    )
    fact_notes = FACT_NOTES
    option_notes: ClassVar = {"none": "hold no key"}
    option_keys: ClassVar = {name: name.replace("jump", "space").replace("_", "+") for name in OPTION_NAMES}
    schema = SCHEMA
    totals = TOTALS
    phase_total = "phase"
    failure_totals = CAUSE_TOTALS
    label_kinds = KIND_NAMES
    horizon = 90
    failure_cost = 5.0
    pictures_per_second = FRAMES_PER_SECOND / COMMAND_FRAMES

    @property
    def object_limit(self) -> int:
        return MAX_SIGHTED - 1

    def new_world(self) -> World:
        setup = np.array([(self.settings["latency_ms"], self.settings["clock"] == "realtime")], SETUP)
        return BossWorld(np.zeros(1, STATE), setup, np.zeros(MAX_SIGHTED, SIGHTED))  # type: ignore[return-value]

    def latest_frames(self, world: World) -> Sequence[Picture]:
        return [picture(world)]

    def picture_labels(self, world: Any) -> list[Label]:
        sighted = world.sighted[: world.look_around()][["kind", "x", "y", "width", "height"]].tolist()
        return [
            Label(KIND_NAMES[kind], (x - width / 2, y - height / 2, x + width / 2, y + height / 2))
            for kind, x, y, width, height in sighted
        ]

    def pictures(self, seed: int, choices: Sequence[int]) -> Iterator[Picture]:
        return map(picture, replayed(self.new_world(), seed, choices))
