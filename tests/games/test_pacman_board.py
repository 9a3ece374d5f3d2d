"""The board facts at the first question, against figures worked out by hand and searches over the maze's text.

Pac-Man stands at (13.5, 23) and heads left, so the junction is (12, 23), with the options up, left and back.
"""

import heapq
import math
from random import Random

import numpy as np
import pytest
from helpers import ROOT

from oracle.games import make_game
from oracle.games.pacman.facts import Column
from oracle.games.pacman.grid import OPTION_NAMES
from oracle.games.pacman.state import GhostState

ROWS = (ROOT / "oracle/games/pacman/mazes/classic.txt").read_text().splitlines()
FOOD = {(x, y): char for y, row in enumerate(ROWS) for x, char in enumerate(row) if char in ".o"}
MOVES = {"up": (0, -1), "left": (-1, 0), "down": (0, 1), "right": (1, 0)}
PATH = {(13, 23): 0.5, (12, 23): 1.5}
# For each option: the tiles on the way to it with their steps, the tile that it leaves, and its first tile and steps.
WAYS = {
    "up": (PATH, (12, 23), (12, 22), 2.5),
    "left": (PATH, (12, 23), (11, 23), 2.5),
    "back": ({}, (13, 23), (14, 23), 0.5),
}


def board_facts(ghost=None, heading="left", doing=GhostState.ACTIVE, **timers):
    """Each option's facts, with at most one ghost out of the house."""
    world = make_game("pacman", facts="board").new_world()
    world.start(0)
    state = world.state[0]
    state["ghosts"]["state"] = GhostState.HOUSE
    if ghost:
        state["ghosts"][0] = (*ghost, OPTION_NAMES.index(heading), doing, "fright_timer" in timers)
    for name, ticks in timers.items():
        state[name] = ticks
    rows = np.zeros((5, len(Column)))
    assert world.ask(rows) == len(WAYS)
    names = [column.name.lower() for column in Column][Column.LEAD :]
    return {way: dict(zip(names, row[Column.LEAD :], strict=True)) for way, row in zip(WAYS, rows, strict=False)}


def neighbours(tile):
    around = {move: ((tile[0] + move[0]) % 28, tile[1] + move[1]) for move in MOVES.values()}
    return {move: (x, y) for move, (x, y) in around.items() if ROWS[y][x] not in "#-"}


def spread(first, steps, blocked, may_enter=lambda tile, steps: True):
    """The steps to each tile."""
    reached = {}
    front = {first}
    while front := {tile for tile in front if tile not in reached and tile not in blocked and may_enter(tile, steps)}:
        reached |= dict.fromkeys(front, steps)
        front = {each for tile in front for each in neighbours(tile).values()}
        steps += 1
    return reached


def threats(tile, heading, delay=0.0):
    """The steps in which a ghost that never turns round gets to each tile. It crosses the tunnel at half speed."""
    arrivals = {}
    seen = set()
    queue = [(delay, tile, MOVES[heading])]
    while queue:
        steps, tile, (across, down) = heapq.heappop(queue)
        if (tile, across, down) not in seen:
            seen.add((tile, across, down))
            arrivals.setdefault(tile, steps)
            cost = 2 if tile[1] == 14 and not 6 <= tile[0] <= 21 else 1
            for move, neighbour in neighbours(tile).items():
                if move != (-across, -down):
                    heapq.heappush(queue, (steps + cost, neighbour, move))
    return arrivals


def safety(option, threat):
    path, origin, first, first_steps = WAYS[option]

    def is_safe(tile, steps):
        return steps <= 26 and steps < threat.get(tile, math.inf)

    safe = {}
    for tile, steps in path.items():
        if not is_safe(tile, steps):
            break
        safe[tile] = steps
    else:
        safe |= spread(first, first_steps, {origin, *path}, is_safe)
    food = {tile: steps for tile, steps in safe.items() if tile in FOOD}
    return {
        "safe_tiles": len(safe),
        "safe_steps": max(safe.values(), default=0),
        "safe_food": min(food.values(), default=math.nan),
        "safe_power": min((steps for tile, steps in food.items() if FOOD[tile] == "o"), default=math.nan),
        "safe_food_weight": sum(0.85 ** int(steps) for steps in food.values()),
    }


def assert_safety(facts, threat):
    for option in WAYS:
        expected = safety(option, threat)
        assert {name: facts[option][name] for name in expected} == pytest.approx(expected, nan_ok=True), option


def test_with_no_ghost_out_all_that_is_near_is_safe():
    facts = board_facts()
    assert_safety(facts, {})
    assert {(each["lead"], each["escape_lead"]) for each in facts.values()} == {(15, 15)}


def test_the_food_facts():
    facts = board_facts()
    assert [facts[option]["corridor_food"] for option in WAYS] == [1, 1, 0]  # the start's own tiles are bare
    assert [facts[option]["food_beyond"] for option in WAYS] == [1, 1, 2]
    for option, (_, origin, first, first_steps) in WAYS.items():
        steps = spread(first, first_steps, {origin}) | {origin: first_steps - 1}
        assert facts[option]["mean_food"] == pytest.approx(np.mean([steps[tile] for tile in FOOD]), abs=0.0501)


def test_a_ghost_that_comes_down_the_corridor():
    """It is 3 steps from the junction, and Pac-Man 1.5. Going back, he starts 4.5 steps ahead of it."""
    facts = board_facts((9, 23), "right")
    assert [facts[option]["lead"] for option in WAYS] == [1.5, -4.5, 4.5]
    assert [facts[option]["escape_lead"] for option in WAYS] == [1.5, 0, 4.5]
    assert (facts["left"]["safe_tiles"], facts["left"]["safe_steps"]) == (2, 1.5)


def test_a_ghost_that_moves_away_counts_only_if_it_is_about_to_turn_round():
    assert board_facts((9, 23), "left")["back"]["lead"] > 10
    assert board_facts((9, 23), "left", mode_timer=0)["back"]["lead"] == 4.5


def test_a_frightened_ghost_is_no_threat_until_its_fright_is_nearly_over():
    assert board_facts((9, 23), "right", fright_timer=180) == board_facts()
    assert 1.5 <= board_facts((9, 23), "right", fright_timer=3)["up"]["lead"] < 2.5


def test_a_ghost_that_leaves_the_house_first_has_to_get_out():
    """Three tiles at half of Pac-Man's speed, and half a tile to the first centre."""
    assert_safety(board_facts((13.5, 14), "up", GhostState.LEAVING), threats((13, 11), "left", delay=6.5))


def test_the_safe_tiles_with_a_ghost_anywhere():
    random = Random(0)
    tiles = sorted(spread((1, 1), 0, {(12, 23), (13, 23), (14, 23), (15, 23)}))
    for tile in [(2, 14), (25, 14), *random.sample(tiles, 60)]:
        across, down = random.choice(list(neighbours(tile)))
        [heading] = [name for name, move in MOVES.items() if move == (-across, -down)]
        assert_safety(board_facts(tile, heading), threats(tile, heading))
