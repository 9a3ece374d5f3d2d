"""What the racing game declares."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from oracle.contract import Game, Picture, World
from oracle.film import Film
from oracle.games import read_recipes
from oracle.games.racing import art
from oracle.games.racing.track import BUNDLED, load_track
from oracle.games.racing.world import (
    CAR,
    COURSE,
    OPTION_NAMES,
    RAY_DEGREES,
    RAY_METRES,
    STEPS_PER_SECOND,
    TOP_SPEED,
    TOTALS,
    RacingWorld,
    Tuning,
)
from oracle.keys import keys_name
from oracle.painting import Canvas
from oracle.schema import name_fact, name_inputs
from oracle.settings import Setting
from structured_policy import Fact, Input, Schema

_RAYS = [f"{'left' if degrees < 0 else 'right'}_{abs(degrees)}" if degrees else "ahead" for degrees in RAY_DEGREES]
_FACT_NOTES = {
    **{
        name: "metres to the road's edge, "
        + (f"{abs(degrees)}° to the {name.partition('_')[0]}" if degrees else "straight ahead")
        for name, degrees in zip(_RAYS, RAY_DEGREES, strict=True)
    },
    "speed": "metres a second",
}
_WORD_KEYS = {"throttle": "up", "brake": "down", "left": "left", "right": "right"}
_OPTION_KEYS = {name: keys_name(key for word, key in _WORD_KEYS.items() if word in name) for name in OPTION_NAMES}


class Racing(Game):
    name = "racing"
    compiled = True
    recipes = read_recipes(__file__)
    declared_settings = (
        Setting("track", "harbour", f"a PNG file, or one of: {', '.join(BUNDLED)}"),
        Setting("direction", "clockwise", "the way round", ("clockwise", "anticlockwise")),
        Setting("road_metres", 12.0, "the road's usual width, which sets the picture's scale", low=6, high=30),
        Setting("car_metres", 1.8, "the car's width; a wider one learns to keep a margin", low=1.8, high=5),
        Setting("max_seconds", 300.0, "the cap on a run's length", low=0.1, high=86_400),
    )
    instructions = "Pick the pedal and the steering, so as to finish the lap quickly without touching the road's edge."
    fact_notes = _FACT_NOTES
    option_keys = _OPTION_KEYS
    pictures_per_second = STEPS_PER_SECOND
    # A metre matters far more nearby than far off, so the rays are read on a logarithmic scale.
    schema = Schema(
        [name_fact(OPTION_NAMES), *(Fact(name, "shared", minimum=0) for name in (*_RAYS, "speed"))],
        [
            *(Input(name, name, 0, RAY_METRES, 3.3, 0.7, transform="asinh") for name in _RAYS),
            Input("speed", "speed", 0, TOP_SPEED, 20, 6),
            *name_inputs(OPTION_NAMES),
        ],
    )
    totals = TOTALS
    horizon = 5 * STEPS_PER_SECOND
    failure_cost = 8.0
    # From benchmarks/tune_rules.py.
    tuning = Tuning(
        side_weight=-0.15,
        diagonal_weight=2.5,
        ahead_weight=3.52,
        sight=23.52,
        dead_band=12.28,
        least_speed=1.2,
        speed_gain=4.06,
        fan_share=1.57,
        coast_band=0.72,
    )

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._track = load_track(self.settings["track"])

    def film(self, seed: int, choices: Sequence[int]) -> Film:
        return art.film(self.new_world(), self._track, seed, choices)

    @cached_property
    def _canvas(self) -> Canvas:
        return art.canvas(self.new_world(), self._track)

    def latest_frames(self, world: World) -> Sequence[Picture]:
        return [art.picture(world, self._canvas)]

    def new_world(self) -> World:
        settings = self.settings
        track = self._track
        metres_per_pixel = settings["road_metres"] / track.width
        course = np.zeros(1, COURSE)
        course["pixel"] = metres_per_pixel
        course["lap"] = track.lap * metres_per_pixel
        course["radius"] = settings["car_metres"] / 2
        course["direction"] = 1 if settings["direction"] == "clockwise" else -1
        course["last_step"] = round(settings["max_seconds"] * STEPS_PER_SECOND)
        return RacingWorld(np.zeros(1, CAR), course, track.clearance, track.progress, track.starts, self.tuning)  # type: ignore[return-value]
