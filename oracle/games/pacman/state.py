"""The records that hold a game in progress."""

from enum import IntEnum

import numpy as np

from oracle.games.pacman.tables import MAX_CORRIDOR, SLOTS

TICKS_PER_SECOND = 30
LIVES = 3
GHOSTS = 4
BLINKY, PINKY, INKY, CLYDE = range(GHOSTS)
MAX_PLANS = 3
RECENT_FRAMES = 256  # more ticks than pass between two questions


class GhostState(IntEnum):
    ACTIVE = 0
    HOUSE = 1
    LEAVING = 2
    EATEN = 3
    ENTERING = 4


class Clock(IntEnum):
    REALTIME = 0
    LOCKSTEP = 1
    BROWSER = 2
    JUNCTIONS = 3  # the five-second search's own: one question just before each junction


def _record(*fields: tuple[object, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


ACTOR = _record(("x", "f8"), ("y", "f8"), ("heading", "i8"), ("state", "i8"), ("frightened", "i8"))
PLAN = _record(("tile", "i8"), ("direction", "i8"))  # a turn to take on coming to a tile

# How a game is run. The state has its own copy, which a branch or a measured latency changes.
TIMING = _record(
    ("clock", "i8"),
    ("speed", "f8"),
    ("latency_ms", "f8"),
    ("slow_share", "f8"),
    ("opening_seconds", "f8"),
    ("last_tick", "f8"),
    ("ask_every", "i8"),
    ("board_facts", "i8"),
    ("filming", "i8"),
)

# What the browser clock adds.
PAGE = _record(
    ("rng", "i8"),  # for timers and slow answers; the ghosts' draws stay as on the other clocks
    ("paused", "i8"),  # a life or a level has begun, and the page's loop has not yet noticed
    ("since_tick_ms", "f8"),
    ("queued_option", "i8"),  # the input for the next tick, or NONE
    ("queued_junction", "i8"),
)

# Here and in SCRATCH, the arrays that vector loops read come first, where they are aligned.
STATE = _record(
    ("food", "u1", SLOTS),  # by slot: 0 where there is food, FAR elsewhere, so that OR masks a map
    ("timing", TIMING),
    ("page", PAGE),
    ("tiles_per_tick", "f8"),  # at a speed factor of 1
    ("estimate_ms", "f8"),  # what the game expects an answer to take
    # The board.
    ("rng", "i8"),
    ("level", "i8"),
    ("ticks", "i8"),
    ("deaths", "i8"),
    ("pacman", ACTOR),
    ("moving", "i8"),
    ("plans", PLAN, MAX_PLANS),  # oldest first
    ("plan_count", "i8"),
    ("ghosts", ACTOR, GHOSTS),
    ("mode", "i8"),  # the place in the schedule of scatter and chase
    ("mode_timer", "i8"),
    ("fright_timer", "i8"),
    ("combo", "i8"),  # ghosts eaten since the last power pellet
    ("idle_ticks", "i8"),  # since food was eaten or a ghost was released
    ("eaten_this_life", "i8"),
    ("food_left", "i8"),
    ("last_eaten", "i8"),  # its slot
    # The counters behind the totals.
    ("pellets", "i8"),
    ("score", "i8"),
    ("ghosts_eaten", "i8"),
    ("decisions", "i8"),
    ("reversals", "i8"),
    ("stale", "i8"),
    ("waited_ticks", "i8"),
    # The question that is waiting.
    ("junction", "i8"),
    ("distance", "f8"),  # to the junction, in tiles
    ("reach", "f8"),  # a nearer junction with a planned turn is passed over for the next one
    ("options", "i8"),  # one bit each
    # A branch of the search.
    ("decided_junction", "i8"),
    ("ticks_at_branch", "i8"),
    ("deaths_at_branch", "i8"),
)

FRAME = _record(
    ("level", "i8"),
    ("deaths", "i8"),
    ("pellets", "i8"),
    ("last_eaten", "i8"),
    ("pacman", ACTOR),
    ("ghosts", ACTOR, GHOSTS),
)

# Working memory for one question and, while filming, the latest frames. Play never reads it again.
SCRATCH = _record(
    ("threat", "u1", SLOTS),  # this and the next three serve the board facts
    ("unvisited", "u1", SLOTS),
    ("queue", "u2", SLOTS + 4),
    ("leads", "i2", SLOTS + 4),
    ("path_length", "i8"),
    ("path", "u2", 2 * MAX_CORRIDOR + 2),  # the tiles up to the junction
    ("ghost_steps", "f8", GHOSTS),  # of the ghosts on the path
    ("ghost_coming", "u1", GHOSTS),
    ("frames", FRAME, RECENT_FRAMES),  # a ring buffer, by tick
)
