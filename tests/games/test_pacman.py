"""The engine against the original game."""

import gzip
import json

import numpy as np
import pytest
from helpers import read_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle.games import make_game
from oracle.games.pacman.facts import Column
from oracle.games.pacman.grid import COLUMNS, OPTION_NAMES
from oracle.games.pacman.schema import BOARD_SCHEMA
from oracle.games.pacman.state import GhostState
from oracle.play.arena import Arena, Sampling
from policy_lab.evaluate import evaluate
from structured_policy import Policy

TOTALS = ("pellets", "score", "deaths", "ghosts_eaten", "level", "ticks", "decisions")


def totals(player, seed, **game_settings):
    [game] = evaluate("pacman", player, [seed], **game_settings)["games"]
    return tuple(game[name] for name in TOTALS)


@pytest.mark.parametrize(
    ("player", "seed", "game_settings", "expected"),
    [
        ("random", 100, {}, (27, 270, 3, 0, 1, 989, 977)),
        ("first", 101, {"clock": "lockstep"}, (40, 1040, 3, 2, 1, 848, 120)),
        ("greedy", 105, {}, (312, 3680, 3, 2, 2, 3166, 3007)),
        ("greedy", 104, {"latency_ms": 55}, (449, 10370, 3, 12, 2, 3359, 1122)),
        ("rule", 102, {"speed": 1.5}, (707, 14950, 3, 18, 3, 3675, 3675)),
        ("oracle", 104, {"clock": "lockstep", "max_seconds": 420}, (1841, 27650, 0, 26, 8, 12606, 2282)),
    ],
)
def test_totals_of_the_original_game(player, seed, game_settings, expected):
    assert totals(player, seed, **game_settings) == expected


@pytest.mark.slow
def test_every_recorded_game(shared):
    games = read_lines(shared / "pacman/games.jsonl")
    assert len(games) >= 80
    for game in games:
        given_settings = {name: game[name] for name in ("clock", "latency_ms", "speed", "max_seconds")}
        assert totals(game["player"], game["seed"], **given_settings) == tuple(game[name] for name in TOTALS), game


def board(state):
    pacman = state["pacman"]
    return {
        **{name: state[name] for name in ("ticks", "level", "score", "rng")},
        "pac": [pacman["x"], pacman["y"], OPTION_NAMES[pacman["heading"]] if state["moving"] else None],
        "ghosts": [
            [x, y, OPTION_NAMES[heading], GhostState(doing).name.lower(), frightened]
            for x, y, heading, doing, frightened in state["ghosts"].tolist()
        ],
        "junction": [state["junction"] % COLUMNS, state["junction"] // COLUMNS],
    }


@pytest.mark.slow
def test_every_row_of_every_trace(shared):
    traces = sorted((shared / "pacman/traces").glob("*.jsonl.gz"))
    assert len(traces) >= 5
    for path in traces:
        player, clock, latency, seed = path.name.split(".")[0].split("-")
        game = make_game("pacman", clock=clock, latency_ms=latency[:-2], max_seconds=420 if player == "oracle" else 300)
        played = Arena(game, player, sampling=Sampling(1.0)).play(int(seed[4:]))
        world = game.new_world()
        world.start(int(seed[4:]))
        rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        kept = played.kept
        decisions = zip(rows, kept.notes, kept.states(game.schema), kept.by_decision(kept.values), strict=True)
        for row, note, state, values in decisions:
            for option in state["options"].values() if "frightened_seconds_left" in state else ():
                option.setdefault("edible", None)
            names = list(state["options"])
            ours = {**board(world.state[0]), "state": state, "choice": names[note["choice"]]}
            if player == "oracle":
                ours["values"] = dict(zip(names, values, strict=False))
            assert ours == row and names == list(row["state"]["options"]), path.name
            world.play(int(note["choice"]))
        assert world.ended()


@pytest.mark.parametrize("name", ["pacman", "pacman-board"])
@pytest.mark.parametrize("clock", ["realtime", "lockstep"])
def test_a_model_in_the_compiled_loop_chooses_as_decide_does(name, clock):
    policy = Policy.from_pretrained(name)
    game = make_game("pacman", clock=clock).for_model(policy.schema)
    played = Arena(game, policy, sampling=Sampling(1.0)).play(1000)
    states = list(played.kept.states(game.schema))
    chosen = [list(state["options"])[choice] for state, choice in zip(states, played.kept.notes["choice"], strict=True)]
    assert len(chosen) > 300 and chosen == [decision.choice for decision in policy.decide_many(states)]


@settings(max_examples=25)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from(["random", "greedy", "first"]),
    st.fixed_dictionaries(
        {
            "clock": st.sampled_from(["realtime", "lockstep", "browser"]),
            "slow_share": st.sampled_from([0, 0.2]),
            "speed": st.sampled_from([0.5, 0.9, 1, 1.1, 1.98, 4]),
            "latency_ms": st.sampled_from([0, 10, 200]),
            "maze": st.sampled_from(["classic", "arches", "ladders", "rings", "generated"]),
        }
    ),
)
def test_every_question_is_a_valid_request(seed, player, game_settings):
    game = make_game("pacman", facts="board", max_seconds=60, **game_settings)
    arena = Arena(game, player, sampling=Sampling(0.1))
    played = arena.play(seed)
    for state, count in zip(played.kept.states(game.schema), played.kept.notes["count"], strict=True):
        assert len(game.schema.read(state).names) == count > 1
    assert played.totals[1] >= 10 * played.totals[0]
    arena.play(seed ^ 1)
    assert arena.play(seed).kept.rows(game.schema).tobytes() == played.kept.rows(game.schema).tobytes()


def test_facts_do_not_see_the_random_draws():
    game = make_game("pacman", facts="board")
    world, twin = game.new_world(), game.new_world()
    ours, theirs = np.zeros((2, 5, len(Column)))
    world.start(7)
    while not world.ended():
        twin.state[:] = world.state
        twin.scratch[:] = world.scratch
        twin.state["rng"] += 1
        count = world.ask(ours)
        before = world.state.tobytes()
        assert twin.ask(theirs) == count and ours.tobytes() == theirs.tobytes()
        world.branch(twin, 0, 30)
        assert twin.state["rng"] != world.state["rng"]
        twin.play(0)
        assert world.state.tobytes() == before
        world.play(world.rule(ours, count))


def test_columns_and_schema_agree():
    assert [fact.name for fact in BOARD_SCHEMA.facts] == [column.name.lower() for column in Column]


def test_a_random_opening_differs_by_seed_and_is_not_the_players():
    arena = Arena(make_game("pacman", random_opening=3), "greedy", sampling=Sampling(1.0))
    games = [arena.play(seed).kept for seed in range(5)]
    assert all(90 <= game.notes["time"][0] < 95 for game in games)
    assert len({game.own[0].tobytes() for game in games}) > 2
