"""The platformer a frame at a time, as a person plays it."""

import math
from typing import Any

from oracle.games.platformer.physics import JUMP_WAIT_FRAMES, tick
from oracle.games.platformer.state import COMMAND_FRAMES, OPTION_KEYS, OPTION_NAMES
from oracle.jit.compiler import entry

# A key that is half a command early moves a runner by 0.6 tiles, and a jumper by 1.3.
_PLAYER_TOLERANCES = {"x": 1.0, "y": 1.5, **dict.fromkeys(("speed", "rise", "on_ground", "ducking"), math.inf)}
OUTCOME_TOLERANCES = (*_PLAYER_TOLERANCES.values(), 0, 0, 0)


def _play_frame(states: Any, terrains: Any, option: int) -> None:
    state = states[0]
    player = state.player
    was_jumping = player.keys.jump
    player.keys = OPTION_KEYS[option]
    if not player.keys.jump:
        player.jump_waits = 0
    elif not was_jumping or state.frame % COMMAND_FRAMES == 0:
        player.jump_waits = 1 + JUMP_WAIT_FRAMES
    tick(state, terrains[0])


def play_frame(world: Any, option: str) -> None:
    entry(_play_frame)(world.state, world.terrain, OPTION_NAMES.index(option))


def outcome(world: Any) -> list[float]:
    """The player's place and motion, whether it has won or died, and how many enemies are left."""
    state = world.state[0]
    player = [state["player"][name] for name in _PLAYER_TOLERANCES]
    enemies = state["enemies"]["alive"][: state["enemy_count"]].sum()
    return [float(each) for each in (*player, state["cleared"], state["dead"], enemies)]
