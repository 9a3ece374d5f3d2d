"""The records that hold a game in progress."""

from enum import IntEnum

import numpy as np

from oracle.games.pacman.tables import MAX_CORRIDOR, SLOTS

TICKS_PER_SECOND = 30
LIVES = 3
GHOSTS = 4
BLINKY, PINKY, INKY, CLYDE = range(GHOSTS)
MAX_PLANS = 3


class Ghost(IntEnum):
    ACTIVE = 0
    HOUSE = 1
    LEAVING = 2
    EATEN = 3
    ENTERING = 4


class Clock(IntEnum):
    REALTIME = 0
    LOCKSTEP = 1
    JUNCTIONS = 2  # the five-second search's own: one question just before each junction


def _record(floats: str = "", integers: str = "", *others: tuple[object, ...]) -> np.dtype[np.void]:
    fields = [(name, np.float64) for name in floats.split()] + [(name, np.int64) for name in integers.split()]
    return np.dtype([*fields, *others], align=True)


ACTOR = _record("x y", "heading state frightened")
PLAN = _record("", "tile direction")

# How a game is run. The state has its own copy, which a branch or a measured latency changes.
TIMING = _record("speed latency_ms opening_seconds last_tick", "clock ask_every board_facts filming")

STATE = _record(
    "unit estimate_ms reach distance",
    # The board, then the counters behind the totals, then the question that is waiting.
    "rng level ticks deaths moving plan_count mode mode_timer fright_timer combo hunger eaten_this_life "
    "food_left last_eaten pellets score ghosts_eaten decisions reversals stale waited_ticks "
    "junction exits decided branched_at deaths_at_branch",
    ("timing", TIMING),
    ("pacman", ACTOR),
    ("ghosts", ACTOR, GHOSTS),
    ("plans", PLAN, MAX_PLANS),
    ("food", np.uint8, SLOTS),  # by slot: 0 where there is food, FAR elsewhere, so that OR masks a map
)

FRAME = _record("", "level deaths pellets last_eaten", ("pacman", ACTOR), ("ghosts", ACTOR, GHOSTS))
REEL = 256  # more ticks than pass between two questions

# Working memory for one question and, while filming, the latest frames. Play never reads it again.
SCRATCH = _record(
    "",
    "length",
    ("path", np.uint16, 2 * MAX_CORRIDOR + 2),
    ("ghost_steps", np.float64, GHOSTS),
    ("ghost_coming", np.uint8, GHOSTS),
    ("threat", np.uint8, SLOTS),
    ("unvisited", np.uint8, SLOTS),
    ("queue", np.uint16, SLOTS + 4),
    ("reel", FRAME, REEL),
    ("leads", np.int16, SLOTS + 4),
)
