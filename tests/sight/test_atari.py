"""The Atari adapter against the emulator itself, and the released models."""

import numpy as np
import pytest
from ale_py import Action, ALEInterface, roms

from oracle import GameError, ScreenPolicy, check_game
from oracle.adapters.atari import AtariGame
from oracle.games import as_seen_by, make_game
from oracle.play.arena import Arena
from policy_lab.evaluate import evaluate
from structured_policy import Policy


def test_a_decision_is_four_frames_of_which_the_last_two_are_seen():
    game = AtariGame("space invaders", sticky=0)
    assert game.name == "atari:SpaceInvaders"
    assert game.options == ("fire", "left", "leftfire", "noop", "right", "rightfire")
    world = game.new_world()
    world.start(100)
    emulator = ALEInterface()
    emulator.setFloat("repeat_action_probability", 0.0)
    emulator.loadROM(roms.get_rom_path("space_invaders"))
    emulator.reset_game()
    noops = world.game.report()["frames"]
    assert 1 <= noops <= 30
    score = sum(emulator.act(Action.NOOP) for _ in range(noops))
    while not emulator.game_over():
        _, is_over = world.game.play("rightfire")
        frames = []
        for _ in range(4):
            score += emulator.act(Action.RIGHTFIRE)
            frames.append(emulator.getScreenRGB())
        assert np.array_equal(game.latest_frames(world), frames[2:])
    assert is_over and not world.game.was_truncated()
    assert world.game.report()["score"] == score > 0 and world.failures() == 3


def test_a_seed_fixes_the_game_and_sticky_actions_change_it():
    def trace(game):
        game.start(7)
        return [(game.play(("left", "right")[step // 2 % 2]), game.render().tobytes()) for step in range(40)]

    game = AtariGame("Breakout")
    assert trace(game) == trace(game) != trace(AtariGame("Breakout", sticky=0))


def test_going_back_to_a_bookmark_shows_what_a_replay_does():
    policy = Policy.from_pretrained("breakout")
    game = as_seen_by(make_game("atari:Breakout"), policy)
    choices = np.random.default_rng(0).integers(4, size=80).tolist()

    def seen_from_here(arena):
        facts = []
        for choice in choices[40:]:
            question = arena.waiting_question()
            facts.append((question.shared.tobytes(), question.objects.tobytes(), arena.world.play(choice)))
        return facts

    arena = Arena(game, policy)
    arena.replay(1000, choices[:40])
    rewind = arena.world.bookmark()
    first = seen_from_here(arena)
    rewind()
    assert seen_from_here(arena) == first and len(set(first)) == 40


def test_a_game_on_a_used_emulator_is_the_same_game():
    def last_frame(seed):
        game = AtariGame("Boxing")
        game.start(seed)
        for _ in range(50):
            game.play("upright")
        return game.render().tobytes(), id(game._emulator)

    first = last_frame(1)
    assert last_frame(2) != first == last_frame(1)


def test_the_cap_truncates():
    game = AtariGame("Pong", max_frames=100)
    game.start(1)
    while not game.play("noop")[1]:
        pass
    assert game.was_truncated() and 100 <= game.report()["frames"] < 104


@pytest.mark.parametrize(("name", "words"), [("Brekout", "Breakout"), ("", "no ROM"), ("Joust", "one player")])
def test_a_rom_that_cannot_be_played_is_refused(name, words):
    with pytest.raises(GameError, match=words):
        make_game(f"atari:{name}")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "column"), [("Pong", 142), ("Freeway", 47)])
def test_the_player_is_told_from_its_look_alike(name, column):
    game = make_game(f"atari:{name}")
    check_game(game)
    assert game.sight.player_range[::2] == pytest.approx([column, column], abs=2)


RELEASED = ["asteroids", "breakout", "invaders", "pong"]


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_is_small_and_finds_its_player(name):
    policy = ScreenPolicy.from_pretrained(name)
    game = AtariGame(policy.policy.about["game"].removeprefix("atari:"))
    world = game.new_world()
    world.start(1000)
    for _ in range(60):
        world.game.play(policy.decide(game.latest_frames(world)).choice)
    assert policy.policy.parameter_count <= 50_000 and policy.seen()[0].is_player


@pytest.mark.slow
@pytest.mark.parametrize(("name", "floor"), list(zip(RELEASED, [1000, 200, 700, 0], strict=True)))
def test_a_released_model_plays_far_better_than_chance(name, floor):
    policy = Policy.from_pretrained(name)
    assert evaluate(policy.about["game"], policy, "100-102", workers=1, max_frames=12_000)["mean"]["score"] > floor
