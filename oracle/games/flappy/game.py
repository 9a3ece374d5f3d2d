"""What Flappy Bird declares, and its seven facts. Lengths are in pixels, and y grows downward."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import cycle
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from oracle.contract import Picture
from oracle.film import Film
from oracle.games import read_recipes
from oracle.games.flappy import art
from oracle.gym import EnvironmentGame
from oracle.schema import declare
from oracle.settings import Setting

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would greet on standard output
with warnings.catch_warnings(action="ignore"):
    from flappy_bird_gymnasium import FlappyBirdEnv
    from flappy_bird_gymnasium.envs.constants import BACKGROUND_WIDTH, PIPE_WIDTH, PLAYER_HEIGHT, PLAYER_WIDTH

_BIRD_X = int(BACKGROUND_WIDTH * 0.2)
_LEAST_HEIGHT = 125  # the rule stays this far above the ground while no pipe is in sight
_SCHEMA = declare(
    ("flap", "wait"),
    shared={
        "gap_top": (-100, 60),
        "gap_bottom": (-60, 100),
        "next_gap_top": (-140, 100),
        "next_gap_bottom": (-100, 140),
        "distance": (-86, 70),
        "speed": (-10, 10),
        "height": (0, 380),
    },
)
_FACT_NOTES = {
    "gap_top": "pixels from the bird's top down to the top of the gap",
    "gap_bottom": "pixels from the bird's underside down to the bottom of the gap",
    "next_gap_top": "pixels from the bird's top down to the top of the gap after this one",
    "next_gap_bottom": "pixels from the bird's underside down to the bottom of the gap after this one",
    "distance": "pixels from the beak to the pipe; negative inside the pipe",
    "speed": "pixels that the bird falls in a frame",
    "height": "pixels above the ground",
}


class _Pipe(NamedTuple):
    """Three numbers of the environment's observation."""

    x: float
    gap_top: float
    gap_bottom: float


class Tuning(NamedTuple):
    """The rule's numbers."""

    margin: float  # flap when the gap's bottom is nearer than this...
    lead: float  # ...after so many frames at the present speed
    drop: float  # or when the next gap's bottom is this far below,
    headroom: float  # there is this much room overhead,
    first: float  # and the bird is between these two depths into the pipe
    last: float


class Flappy(EnvironmentGame):
    name = "flappy"
    recipes = read_recipes(__file__)
    declared_settings = (
        Setting("max_pipes", 200, "the cap on a game's length", low=1, high=1e6),
        Setting("gap", 100, "the gap's height; a narrower one teaches a margin", low=50, high=200),
    )
    instructions = "Flap or wait, so that the bird flies through the gaps of as many pipes as it can."
    fact_notes = _FACT_NOTES
    actions: ClassVar = {"flap": 1, "wait": 0}  # type: ignore[misc]
    schema = _SCHEMA
    totals = ("pipes", "crashed")
    horizon = 45
    pictures_per_second = art.FRAMES_PER_SECOND
    failure_cost = 1.0
    max_decisions = math.inf
    # From benchmarks/tune_rules.py.
    tuning = Tuning(margin=0.43, lead=1.04, drop=-38.84, headroom=44.89, first=5.6, last=39.85)

    def make_environment(self) -> Any:
        cap = self.settings["max_pipes"]
        gap = self.settings["gap"]
        return FlappyBirdEnv(use_lidar=False, normalize_obs=False, pipe_gap=gap, score_limit=cap)

    def observed(self) -> Any:
        *pipes, y, speed, _rotation = self.observation.tolist()
        pipe, following, last = _Pipe(*pipes[:3]), _Pipe(*pipes[3:6]), _Pipe(*pipes[6:])
        if pipe.x + PIPE_WIDTH <= _BIRD_X:  # the bird has left it
            pipe, following = following, last
        underside = y + PLAYER_HEIGHT
        gaps = (pipe.gap_top - y, pipe.gap_bottom - underside, following.gap_top - y, following.gap_bottom - underside)
        return *gaps, pipe.x - _BIRD_X - PLAYER_WIDTH, speed, art.GROUND - underside

    def failures(self) -> int:
        return int(self.terminated)

    def report(self) -> Mapping[str, float]:
        return {"pipes": self.info["score"], "crashed": self.terminated}

    def rule(self, state: Mapping[str, Any]) -> str:
        """Flap to stay off the gap's bottom, or early, so as to be falling when a lower gap comes."""
        tuning = self.tuning
        low = min(state["gap_bottom"], state["height"] - _LEAST_HEIGHT) - tuning.lead * state["speed"] < tuning.margin
        early = state["next_gap_bottom"] > tuning.drop and tuning.first < -state["distance"] < tuning.last
        return "flap" if low or (early and -state["gap_top"] > tuning.headroom) else "wait"

    def copy(self, seed: int) -> Self:
        """A tenth of a deep copy's time. Pipes beyond the screen are the future, so they are drawn anew."""
        twin = copy(self)
        inner = twin._environment = copy(self._environment)
        inner.np_random = np.random.default_rng(seed)
        inner._ground = dict(inner._ground)
        inner._get_observation = inner._get_observation_features  # else it stays bound to the original
        inner._player_idx_gen = cycle([0])
        inner._upper_pipes = list(map(dict, inner._upper_pipes))
        inner._lower_pipes = list(map(dict, inner._lower_pipes))
        for upper, lower in zip(inner._upper_pipes, inner._lower_pipes, strict=True):
            if lower["x"] > BACKGROUND_WIDTH:
                upper["y"], lower["y"] = (pipe["y"] for pipe in inner._get_random_pipe())
        return twin

    def render(self) -> Picture:
        return art.picture(self.observation, _BIRD_X)

    def film(self, seed: int, choices: Sequence[int]) -> Film:
        game = self.changed()
        names = list(self.actions)
        game.start(seed)
        frames = [(*game.observation, 0)]
        for choice in choices:
            game.play(names[choice])
            frames.append((*game.observation, game.info["score"]))
        return art.film(np.array(frames), _BIRD_X)
