"""The game's records. Lengths are in tiles and times in frames; x grows to the right, and y upward."""

from enum import IntEnum

import numpy as np

FRAMES_PER_SECOND = 60
COMMAND_FRAMES = 8

ROWS = 14
MAX_COLUMNS = 600
MAX_ENEMIES = 100

# The screen follows the player, and shows so many tiles on each side.
VIEW_BEHIND = 7
VIEW_AHEAD = 13
VIEW_COLUMNS = VIEW_BEHIND + VIEW_AHEAD

OPTION_NAMES = (
    "down",
    "jump",
    "left",
    "left_jump",
    "left_run",
    "left_run_jump",
    "right",
    "right_jump",
    "right_run",
    "right_run_jump",
    "run",
    "run_jump",
    "wait",
)


class Tile(IntEnum):
    AIR = 0
    GROUND = 1
    BRICK = 2
    PIPE = 3
    STAIR = 4


class Species(IntEnum):
    WALKER = 0  # the only one that can be stomped
    SPIKER = 1
    FLYER = 2


KEYS = np.dtype([("direction", np.int64), ("run", np.bool_), ("jump", np.bool_), ("down", np.bool_)], align=True)
OPTION_KEYS = np.array(
    [(("right" in name) - ("left" in name), "run" in name, "jump" in name, name == "down") for name in OPTION_NAMES],
    KEYS,
)

# The place of a player or an enemy is the middle of its feet.
PLAYER = np.dtype(
    [
        *((name, np.float64) for name in ("x", "y", "speed", "rise")),
        ("keys", KEYS),
        ("jump_waits", np.int64),  # the frames in which a jump command may still start a jump
        ("on_ground", np.bool_),
        ("ducking", np.bool_),
    ],
    align=True,
)
ENEMY = np.dtype(
    [
        *((name, np.float64) for name in ("x", "y", "speed")),
        ("first_column", np.int16),
        ("species", np.int8),
        ("alive", np.bool_),
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("player", PLAYER),
        ("enemies", ENEMY, MAX_ENEMIES),
        *((name, np.int64) for name in ("enemy_count", "frame", "last_frame", "decisions")),
        *((name, np.float64) for name in ("start_x", "furthest_x", "delay_ms")),
        ("cleared", np.bool_),
        ("dead", np.bool_),
    ],
    align=True,
)
TERRAIN = np.dtype(
    [
        ("width", np.int64),
        ("flag", np.int64),  # its column
        ("solid", np.int64, MAX_COLUMNS),  # bit 0 is the lowest row, and the top row goes on upward
        ("tiles", np.uint8, (MAX_COLUMNS, ROWS)),
    ],
    align=True,
)
