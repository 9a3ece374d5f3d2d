"""The platformer behind the game contract. A level is laid out and counted in Python, and played in compiled code."""

import math
import random
from typing import Any, NamedTuple

import numpy as np

from oracle.games.platformer.facts import describe, describe_enemies
from oracle.games.platformer.generator import SKILLS, skill_scene, whole_level
from oracle.games.platformer.level import FRAMES_A_TILE, OBSTACLES, lay_out, obstacles_passed
from oracle.games.platformer.physics import JUMP_WAIT_FRAMES, WALK_SPEED, tick
from oracle.games.platformer.rule import TUNING, pick
from oracle.games.platformer.schema import Column
from oracle.games.platformer.state import (
    COMMAND_FRAMES,
    FRAMES_PER_SECOND,
    MAX_COLUMNS,
    OPTION_KEYS,
    OPTION_NAMES,
    Species,
)
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable, method

TOTALS = ("cleared", "distance", "deaths", *OBSTACLES, "seconds", "p50_ms", "p95_ms", "age_frames")
MAX_DECISIONS = MAX_COLUMNS * FRAMES_A_TILE // COMMAND_FRAMES + 1
NO_SKILL = -1

SETUP = np.dtype(
    [
        ("tuning", TUNING),
        ("latency_ms", np.float64),
        ("difficulty", np.int64),
        ("skill", np.int64),  # an index into SKILLS, or NO_SKILL
        ("realtime", np.bool_),
        ("has_map", np.bool_),
    ],
    align=True,
)

_OPTIONS = len(OPTION_NAMES)
_FLAG_REWARD = 20.0  # a tile to the right is 1
_FRAME_VALUE = 0.01
_FRAMES_A_MILLISECOND = FRAMES_PER_SECOND / 1000
_FACING_RIGHT = 0.25  # the share of the enemies on foot that set out to the right
_OPENING_PURPOSE = 21


class PlatformerWorld(NamedTuple):
    state: Any  # (1,) of STATE
    terrain: Any  # (1,) of TERRAIN
    setup: Any  # (1,) of SETUP
    opening: Any  # (1,) of STATE: the level's, before a seed varies it
    outline: Any  # working memory for the facts
    latencies_ms: Any  # (MAX_DECISIONS,)
    reel: Any  # of STATE: frame n is kept at n. It is empty unless the game is being filmed

    def start(self, seed: int) -> None:
        setup = self.setup[0]
        difficulty = int(setup["difficulty"])
        if setup["skill"] != NO_SKILL:
            lay_out(skill_scene(int(seed), difficulty, SKILLS[setup["skill"]]), self.terrain, self.opening)
        elif not setup["has_map"]:
            lay_out(whole_level(int(seed), difficulty), self.terrain, self.opening)
        self.state[:] = self.opening
        draw = random.Random(streams.derive(int(seed), _OPENING_PURPOSE)).random
        enemies = self.state["enemies"][0]
        for index, species in enumerate(enemies["species"][: self.state["enemy_count"][0]].tolist()):
            if species != Species.FLYER and draw() < _FACING_RIGHT:
                enemies["speed"][index] *= -1
        if setup["has_map"]:  # or a map without enemies would be the same game for every seed
            self.state["player"]["speed"] = WALK_SPEED * draw()
        self.reel[:1] = self.state

    def delay(self, milliseconds: float) -> None:
        self.state["delay_ms"] = milliseconds

    def report(self, totals: Any) -> None:
        state = self.state[0]
        terrain = self.terrain[0]
        distance = min(state["furthest_x"], terrain["flag"]) - state["start_x"]
        seconds = state["frame"] / FRAMES_PER_SECOND
        latencies = np.sort(self.latencies_ms[: state["decisions"]]) if state["decisions"] else np.zeros(1)
        p50, p95 = (latencies[math.ceil(share * len(latencies)) - 1] for share in (0.5, 0.95))
        age = _frames_late(latencies).mean()
        passed = obstacles_passed(state, terrain)
        totals[:] = (state["cleared"], distance, state["dead"], *passed, seconds, p50, p95, age)


@inlined
def _frames_late(milliseconds: Any) -> Any:
    return np.rint(milliseconds * _FRAMES_A_MILLISECOND)


@inlined
def _is_over(state: Any) -> bool:
    return state.cleared or state.dead or state.frame >= state.last_frame


@jitable
def _run_until(state: Any, terrain: Any, reel: Any, frame: int) -> None:
    while state.frame < frame and not _is_over(state):
        tick(state, terrain)
        if state.frame < len(reel):
            reel[state.frame] = state


@method(PlatformerWorld)
def ended(world: Any) -> bool:
    return _is_over(world.state[0])


@method(PlatformerWorld)
def ask(world: Any, facts: Any) -> int:
    describe(world.state[0], world.terrain[0], world.outline, facts[0])
    for option in range(_OPTIONS):
        for column in range(facts.shape[1]):
            facts[option, column] = facts[0, column]
        facts[option, Column.NAME.value] = option
    return _OPTIONS


@method(PlatformerWorld)
def see(world: Any, objects: Any) -> int:
    return describe_enemies(world.state[0], objects)


@method(PlatformerWorld)
def play(world: Any, option: int) -> float:
    """The last keys stay held until the answer comes. No question is asked before the last one is answered."""
    state = world.state[0]
    setup = world.setup[0]
    asked = state.frame
    x = state.player.x
    latency_ms = setup.latency_ms + state.delay_ms if setup.realtime else 0.0
    world.latencies_ms[state.decisions] = latency_ms
    state.decisions += 1
    state.delay_ms = 0.0
    _run_until(state, world.terrain[0], world.reel, asked + int(_frames_late(latency_ms)))
    state.player.keys = OPTION_KEYS[option]
    state.player.jump_waits = 1 + JUMP_WAIT_FRAMES if state.player.keys.jump else 0
    _run_until(state, world.terrain[0], world.reel, asked + COMMAND_FRAMES)
    return state.player.x - x + _FLAG_REWARD * state.cleared


@method(PlatformerWorld)
def rule(world: Any, facts: Any, count: int) -> int:
    return pick(facts[0], world.setup[0].tuning)


@method(PlatformerWorld)
def branch(world: Any, twin: Any, stream: int, horizon: int) -> None:
    """Nothing is random once a game has begun, so the search sees the level beyond the screen."""
    twin.terrain[0] = world.terrain[0]
    twin.state[0] = world.state[0]
    state = twin.state[0]
    state.last_frame = min(state.last_frame, state.frame + horizon)


@method(PlatformerWorld)
def outlook(world: Any) -> float:
    """Of two ways to get as far, the quicker is better."""
    state = world.state[0]
    return _FRAME_VALUE * (state.last_frame - state.frame) if state.cleared or state.dead else 0.0


@method(PlatformerWorld)
def time(world: Any) -> int:
    return world.state[0].frame


@method(PlatformerWorld)
def failures(world: Any) -> int:
    return 1 if world.state[0].dead else 0


@method(PlatformerWorld)
def truncated(world: Any) -> bool:
    return not (world.state[0].cleared or world.state[0].dead)
