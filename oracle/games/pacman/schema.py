"""Pac-Man's facts, and the 15 inputs that each of its two models makes of them."""

from oracle.games.pacman.board import LEAD_LIMIT, SAFE_LIMIT
from oracle.games.pacman.facts import FOOD_LIMIT, GHOST_LIMIT, POWER_LIMIT
from oracle.games.pacman.grid import OPTION_NAMES
from oracle.schema import name_fact
from structured_policy import Fact, Input, Schema

# In the order of `Column`.
_REQUEST_FACTS = (
    name_fact(OPTION_NAMES),
    Fact("lives", "shared", minimum=0),
    Fact("pellets_left", "shared", minimum=0),
    Fact("to_junction", "shared", minimum=0),
    Fact("frightened_seconds_left", "shared", required=False, minimum=0),
    Fact("ghost", nullable=True, minimum=0),
    Fact("ghost_coming", type="boolean", required=False),
    Fact("edible", required=False, minimum=0),
    Fact("pellets", minimum=0),
    Fact("food", nullable=True, minimum=0),
    Fact("power", required=False, minimum=0),
)
_BOARD_FACTS = (
    Fact("lead"),
    Fact("corridor_food", minimum=0),
    Fact("escape_lead", minimum=0),
    Fact("safe_steps", minimum=0),
    Fact("safe_tiles", minimum=0),
    Fact("safe_food", nullable=True, minimum=0),
    Fact("safe_food_weight", minimum=0),
    Fact("safe_power", nullable=True, minimum=0),
    Fact("mean_food", minimum=0),
    Fact("food_beyond", nullable=True, minimum=0),
)

FACT_NOTES = {
    "lives": "the lives that are left",
    "pellets_left": "the pellets that are left in this level",
    "to_junction": "steps to the junction where the choice is played",
    "frightened_seconds_left": "seconds until the ghosts are dangerous again; absent when they already are",
    "ghost": f"steps to the nearest dangerous ghost this way; null if none is within {GHOST_LIMIT}",
    "ghost_coming": "whether that ghost is moving towards Pac-Man",
    "edible": f"steps to the nearest frightened ghost this way; absent if none is within {GHOST_LIMIT}",
    "pellets": "pellets within 6 steps this way",
    "food": f"steps to the nearest pellet this way; null if none is within {FOOD_LIMIT}",
    "power": f"steps to the nearest power pellet this way; absent if none is within {POWER_LIMIT}",
    "lead": "the fewest steps by which Pac-Man is ahead of the ghosts, up to the next junction this way",
    "corridor_food": "the share of the next corridor that holds food",
    "escape_lead": "the best lead over the ghosts, in steps, that can be kept for 12 steps",
    "safe_steps": "how many steps Pac-Man can go this way ahead of every ghost",
    "safe_tiles": "how many tiles he reaches this way ahead of every ghost",
    "safe_food": "steps to the nearest pellet on those safe tiles; null if there is none",
    "safe_food_weight": "the pellets on those tiles, with nearer ones counting more",
    "safe_power": "steps to the nearest power pellet on those tiles; null if there is none",
    "mean_food": "the mean steps to all pellets this way",
    "food_beyond": "steps from the junction to the nearest pellet; null if there is none",
}


def _span(fact: str, high: float, *, low: float = 0, absent: float = 1, name: str = "") -> Input:
    """Maps low..high to -1..1. By default an absent fact reads as far away."""
    return Input(name or fact, fact, low, high, center=(low + high) / 2, scale=(high - low) / 2, absent=absent)


_COMMON_INPUTS = (
    Input("is_back", "option", center=0.5, scale=0.5, transform="equals", category="back"),
    _span("pellets_left", 244),
    _span("to_junction", 12),
    _span("frightened_seconds_left", 4, absent=-1.2),
    _span("ghost", GHOST_LIMIT, absent=1.2),
)

# A step matters far more nearby than far off, so three distances also get a close-up.
REQUEST_SCHEMA = Schema(
    _REQUEST_FACTS,
    (
        *_COMMON_INPUTS,
        _span("lives", 3, low=1),
        _span("ghost", 5, name="ghost_close"),
        Input("ghost_present", "ghost", low=1, high=1),
        _span("ghost_coming", 1, absent=0),
        _span("edible", GHOST_LIMIT, absent=1.2),
        _span("pellets", 12),
        _span("food", FOOD_LIMIT),
        _span("food", 8, name="food_close"),
        _span("power", POWER_LIMIT, absent=1.2),
        _span("power", 8, name="power_close"),
    ),
)

BOARD_SCHEMA = Schema(
    _REQUEST_FACTS + _BOARD_FACTS,
    (
        *_COMMON_INPUTS,
        _span("corridor_food", 1),
        _span("food_beyond", 30, absent=1.2),
        _span("lead", 10, low=-4),
        _span("escape_lead", LEAD_LIMIT / 2),
        _span("safe_steps", SAFE_LIMIT),
        _span("safe_tiles", 80),
        _span("safe_food", 16, absent=1.5),
        _span("safe_food_weight", 8),
        _span("safe_power", SAFE_LIMIT, absent=1.5),
        _span("mean_food", 45),
    ),
)
