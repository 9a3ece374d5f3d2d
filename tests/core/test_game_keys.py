"""Which held keys mean which option."""

import pytest

from oracle import GameError, PlainGame, declare
from oracle.games import REGISTRY, make_game
from oracle.keys import Controls, held_keys, keys_name
from oracle.play.arena import new_world
from oracle.play.question import ask, new_question


def controls_of(options, **members):
    methods = dict.fromkeys(("start", "question", "play"), lambda *_: None)
    return Controls(type("Own", (PlainGame,), {"schema": declare(options), **methods, **members})())


def test_keys_are_named_in_alphabetical_order():
    assert keys_name(["space", "left"]) == "left+space" and keys_name([]) == "none"
    assert held_keys("Space + left") == {"left", "space"} and held_keys("none") == set()


def test_an_own_game_gets_the_keys_that_its_options_suggest():
    controls = controls_of(["North", "up_left", "rightfire", "wait", "buy", "fire", "jump", "1", "a+shift"])
    assert controls.option_keys == {
        **{"North": "up", "up_left": "left+up", "rightfire": "right+space", "wait": "none", "fire": "space"},
        **{"1": "1", "a+shift": "a+shift", "buy": "2", "jump": "3"},
    }
    assert controls.decision_seconds == 0.1


def test_the_option_that_uses_most_of_the_held_keys_is_played():
    controls = controls_of(["noop", "left", "right", "fire", "leftfire"])
    assert controls.option({"left", "space", "q"}) == "leftfire"
    assert controls.option(["right", "left"]) == "left" and controls.option(["left", "right"]) == "right"
    assert controls.option("left+space", ["noop", "fire"]) == "fire"
    assert controls.option("none") == controls.option(["q"]) == "noop"


def test_without_an_idle_option_the_last_keys_stay_held():
    controls = controls_of(["up", "down", "left", "right"])
    assert [controls.option(held) for held in ("right", "none", "up", "none")] == ["right", "right", "up", "up"]
    assert controls.option("down", ["left", "right", "up"]) == "up"
    controls.reset()
    assert controls.option("none", ["left", "up"]) == "left"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"buy": "b"}, "'sell' has none"),
        ({"buy": "b", "sel": "s"}, "did you mean 'sell'"),
        ({"buy": "b", "sell": "spcae"}, "did you mean 'space'"),
        ({"buy": "b+s", "sell": ["x", "S+B"]}, "both have 'b\\+s'"),
        ({"buy": "b", "sell": 3}, "expected keys such as"),
        (["b", "s"], "expected a dictionary"),
    ],
)
def test_badly_declared_keys_are_explained(keys, message):
    with pytest.raises(GameError, match=message):
        controls_of(["buy", "sell"], option_keys=keys)


def test_too_many_options_for_a_keyboard_are_refused():
    with pytest.raises(GameError, match="declare option_keys"):
        controls_of([f"job{number}" for number in range(37)])


@pytest.mark.parametrize("name", [*REGISTRY, "atari:Asteroids", "gym:CartPole-v1"])
def test_every_option_of_a_built_in_game_has_its_own_keys(name):
    game = make_game(name).for_keys()
    controls = Controls(game)
    assert [controls.option(controls.keys_of(option)) for option in game.options] == list(game.options)


def test_the_usual_keys():
    assert Controls(make_game("atari:Pong")).option_keys["leftfire"] == "left+space"
    assert Controls(make_game("atari:Pong")).decision_seconds == pytest.approx(4 / 60)
    assert Controls(make_game("platformer")).option_keys["right_run_jump"] == "right+shift+space"
    assert Controls(make_game("racing")).option("left+up") == "throttle_left"
    assert Controls(make_game("flappy")).option_keys == {"flap": "space", "wait": "none"}


def test_pacman_turns_back_by_the_arrow_behind_him_and_any_choice_can_be_keyed():
    game = make_game("pacman").for_keys()
    controls = Controls(game)
    world = new_world(game)
    question = new_question(game)
    world.start(1)
    reversals = set()
    for _ in range(600):
        count = ask(world, question)
        legal = [game.options[int(index)] for index in question.facts[:count, 0]]
        assert [controls.option(controls.keys_of(option, world), legal, world) for option in legal] == legal
        if "back" in legal:
            reversals |= controls.keys_of("back", world)
        world.play(world.rule(question.facts, count))
    assert reversals == {"up", "down", "left", "right"}
