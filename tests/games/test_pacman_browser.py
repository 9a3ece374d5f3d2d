"""The browser clock."""

import numpy as np
import pytest

from oracle.games import make_game
from oracle.games.pacman.facts import Column
from oracle.play.arena import Arena, Sampling
from policy_lab.evaluate import evaluate


def games(player="greedy", seeds="1-3", **settings):
    return evaluate("pacman", player, seeds, **{"clock": "browser", **settings})["games"]


def played(**settings):
    arena = Arena(make_game("pacman", clock="browser", **settings), "greedy", sampling=Sampling(1.0))
    return arena, arena.play(1)


@pytest.mark.parametrize(("latency_ms", "ticks"), [(0, 2), (2, 2), (8, 1), (55, 2), (115, 4)])
def test_how_often_the_page_asks(latency_ms, ticks):
    """It waits for the tick after an answer, and rests for one more if the answer was quick."""
    gaps = np.diff(played(latency_ms=latency_ms)[1].kept.notes["time"])
    assert np.mean(gaps == ticks) > 0.9


def test_an_answers_age_is_the_ticks_that_fell_within_it():
    """Most questions follow a tick closely, so 55 ms spans one tick, where the realtime clock rounds it to two."""
    assert all(1 <= game["answer_age_ticks"] < 1.1 and game["stale_share"] > 0 for game in games(latency_ms=55))
    assert all(game["answer_age_ticks"] == game["stale_share"] == 0 for game in games(latency_ms=0))
    assert any(0 < game["answer_age_ticks"] < 0.1 for game in games(seeds="1-20", latency_ms=4))


@pytest.mark.parametrize(("slow_share", "estimate_ms"), [(0, 250), (0.1, 8)])
def test_a_few_slow_answers_pull_the_estimate_down(slow_share, estimate_ms):
    arena, _ = played(latency_ms=2, slow_share=slow_share)
    assert arena.world.state[0]["estimate_ms"] == pytest.approx(estimate_ms, abs=0.1)


def test_a_slow_answer_takes_8_ms_or_the_usual_time_if_that_is_more():
    assert games(latency_ms=2, slow_share=1) == games(latency_ms=8) != games(latency_ms=2)
    assert games(latency_ms=20, slow_share=0.5) == games(latency_ms=20)


@pytest.mark.parametrize("clock", ["realtime", "lockstep"])
def test_the_other_clocks_have_no_slow_answers(clock):
    assert games(clock=clock, slow_share=0.5) == games(clock=clock)


def test_a_servers_measured_latency_passes(server, monkeypatch):
    seconds = iter(range(10**6))
    monkeypatch.setattr("policy_lab.client.perf_counter", lambda: next(seconds) / 8)  # every answer takes 125 ms
    assert games(server, [5], max_seconds=20) == games("pacman", [5], max_seconds=20, latency_ms=125)


def test_the_search_outplays_greedy():
    searched, greedy = (games(player, latency_ms=2, max_seconds=90) for player in ("oracle", "greedy"))
    assert sum(game["deaths"] for game in searched) <= 2 < sum(game["deaths"] for game in greedy)
    assert sum(game["pellets"] for game in searched) > sum(game["pellets"] for game in greedy)


def test_a_branch_does_not_know_which_answers_will_be_slow():
    game = make_game("pacman", clock="browser", latency_ms=2, slow_share=0.5)
    world = game.new_world()
    twin = game.new_world()
    facts = np.zeros((5, len(Column)))
    world.start(1)
    world.branch(twin, 0, 1000)

    def times(each):
        for _ in range(30):
            each.play(each.rule(facts, each.ask(facts)))
            yield each.time()

    assert list(times(twin)) != list(times(world))


@pytest.mark.parametrize("latency_ms", [2, 1999])
def test_a_film_has_every_tick(latency_ms):
    arena, game = played(latency_ms=latency_ms, slow_share=0.2)
    film = arena.game.film(1, game.kept.notes["choice"].tolist())
    totals = dict(zip(arena.game.totals, game.totals, strict=True))
    assert len(film.sprites) == totals["ticks"] + 1 and len(film.deaths) == totals["deaths"] == 3
    assert film.counters["pellets"][-1] == totals["pellets"] and (np.diff(film.counters["pellets"]) >= 0).all()


@pytest.mark.slow
@pytest.mark.parametrize(("latency_ms", "slow_share", "original"), [(2, 0, 1105), (8, 0, 1184), (2, 0.02, 1011)])
def test_the_score_is_within_a_tenth_of_the_original_loops(latency_ms, slow_share, original):
    """The original game's loop was measured with this very model, on a simulated clock."""
    results = games("pacman", "100-299", latency_ms=latency_ms, slow_share=slow_share)
    assert np.mean([game["pellets"] for game in results]) == pytest.approx(original, rel=0.1)
