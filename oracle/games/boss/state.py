"""The game's records. Lengths are in pixels and times in frames. A place is a centre, and y grows downward."""

from enum import IntEnum

import numpy as np

FRAMES_PER_SECOND = 60
COMMAND_FRAMES = 6
LAST_FRAME = 120 * FRAMES_PER_SECOND

WIDTH = 384
HEIGHT = 224
GROUND = 200

PLAYER_HEALTH = 4
PHASES = 3
PHASE_HEALTH = 60  # of the boss, in sparks
BOSS_HEALTH = PHASES * PHASE_HEALTH

MAX_HAZARDS = 24
MAX_SPARKS = 4
MAX_SIGHTED = MAX_HAZARDS + 3  # with the player, the boss and a warning

OPTION_NAMES = ("jump", "left", "left_jump", "none", "right", "right_jump")
OPTION_DIRECTIONS = tuple(("right" in name) - ("left" in name) for name in OPTION_NAMES)
OPTION_JUMPS = tuple("jump" in name for name in OPTION_NAMES)


class Kind(IntEnum):
    """What matters on the screen. The first four are the hazards."""

    BOLT = 0
    BOMB = 1
    WAVE = 2
    MINION = 3
    BOSS = 4
    WARNING = 5
    PLAYER = 6


KIND_NAMES = tuple(kind.name.lower() for kind in Kind)
# By Kind.
KIND_WIDTHS = (14, 16, 24, 22, 72, 18, 20)
KIND_HEIGHTS = (14, 16, 22, 18, 80, 18, 30)
BALL_SIDE = 44  # of the boss, when it has rolled up to charge


class Cause(IntEnum):
    """What a hit came from. A hazard's is its Kind."""

    BOLT = 0
    BOMB = 1
    WAVE = 2
    MINION = 3
    CHARGE = 4
    TOUCH = 5


class Attack(IntEnum):
    AIMED = 0
    ARCS = 1
    WAVES = 2
    MINIONS = 3
    CHARGE = 4


class Activity(IntEnum):
    RESTING = 0
    WARNING = 1
    ATTACKING = 2


def _fields(dtype: type, names: str) -> list[tuple[str, type]]:
    return [(name, dtype) for name in names.split()]


_MOTION = _fields(np.float64, "x y vx vy")

# A hazard, or one of the player's sparks.
BODY = np.dtype([*_MOTION, *_fields(np.int64, "kind born")])
# Something that the screen shows, with its box.
SIGHTED = np.dtype([*_MOTION, *_fields(np.float64, "width height"), ("kind", np.int64)])
PLAYER = np.dtype([*_MOTION, *_fields(np.int64, "option health safe_until")])
BOSS = np.dtype(
    [
        *_MOTION,
        *_fields(np.int64, "health phase activity attack"),
        ("facing", np.int64),  # -1 from the right side of the screen, and 1 from the left
        ("began", np.int64),  # the frame at which its activity did
        ("rest", np.int64),  # the length of the latest
        ("struck", np.int64),  # the frame at which a spark last hit it
    ]
)
STATE = np.dtype(
    [
        ("player", PLAYER),
        ("boss", BOSS),
        ("hazards", BODY, MAX_HAZARDS),
        ("sparks", BODY, MAX_SPARKS),
        *_fields(np.int64, "hazard_count spark_count frame last_frame"),
        ("stream", np.int64),  # of the rules' random draws
        ("scenery", np.int64),  # the seed of all that is only drawn
        ("delay_ms", np.float64),
        ("hits", np.int64, len(Cause)),
        ("phase_frames", np.int64, PHASES),  # when each phase began
        ("phase_healths", np.int64, PHASES),  # and the player's health then
    ]
)
