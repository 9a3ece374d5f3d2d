import numpy as np

from oracle.adapters.copying import fresh_copy
from oracle.games import make_game
from policy_lab.evaluate import evaluate


def flown(game, steps):
    states = []
    for _ in range(steps):
        states.append(game.question())
        game.play(game.rule(states[-1]))
    return states


def test_the_quick_copy_plays_like_a_deep_one_until_a_hidden_pipe_shows():
    game = make_game("flappy")
    game.start(1)
    flown(game, 130)
    hidden = [pipe["x"] for pipe in game._environment._lower_pipes if pipe["x"] > 288]
    same = int((min(hidden) - 288) // 4)
    truth = flown(fresh_copy(game, None), 60)
    copies = [flown(game.copy(seed), 60) for seed in range(6)]
    assert all(each[:same] == truth[:same] for each in copies)
    assert len({str(each) for each in copies}) > 2 and flown(game, 60) == truth


def test_the_facts_tell_when_the_bird_is_in_a_pipe():
    game = make_game("flappy")
    rng = np.random.default_rng(0)
    for seed in range(40):
        game.start(seed)
        ended = False
        state = game.question()
        while not ended:
            _, ended = game.play("flap" if rng.random() < 0.02 else game.rule(state))
            state = game.question()
            # pygame cuts a pipe's position to whole pixels.
            if abs(state["distance"] + 0.5) > 1 and state["distance"] > -85:
                touching = state["distance"] < 0 and (state["gap_top"] > 0 or state["gap_bottom"] < 0)
                assert ended == touching


def test_the_cap_ends_a_game():
    assert evaluate("flappy", "rule", [1], max_pipes=3, workers=1)["mean"] == {"pipes": 3, "crashed": 0}
