"""Snake's rules and facts, against a second writing of them in plain Python."""

import random

import numpy as np
import pytest

from oracle.games import make_game
from oracle.games.snake.board import STRIDE
from oracle.keys import Controls
from oracle.play.arena import Arena, Sampling, new_world
from oracle.play.question import ask, new_question, state_of
from policy_lab.evaluate import evaluate

MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def place(cell):
    return int(cell) % STRIDE, int(cell) // STRIDE


def around(cell):
    return [(cell[0] + across, cell[1] + down) for across, down in MOVES.values()]


def moved(body, way, apple):
    head = (body[0][0] + MOVES[way][0], body[0][1] + MOVES[way][1])
    return [head, *(body if head == apple else body[:-1])]


def expected_facts(body, apple, size):
    """Of the snake after a step."""
    board = {(x, y) for x in range(1, size + 1) for y in range(1, size + 1)}
    if body[0] not in board or body[0] in body[1:]:
        return {"fatal": True, "reaches_apple": False, "reaches_tail": False}
    free = board - set(body)
    steps = {body[0]: 0}
    for cell in (queue := [body[0]]):
        for other in free.intersection(around(cell)) - steps.keys():
            steps[other] = steps[cell] + 1
            queue.append(other)
    to_tail = [steps[cell] + 1 for cell in around(body[-1]) if cell in steps]
    return {
        "fatal": False,
        "apple_distance": abs(body[0][0] - apple[0]) + abs(body[0][1] - apple[1]),
        "reaches_apple": apple in steps,
        "apple_steps": steps.get(apple, 0),
        "reaches_tail": bool(to_tail),
        "tail_steps": min(to_tail, default=0),
        "cut_off": len(free - steps.keys()),
        "exits": len(free.intersection(around(body[0]))),
    }


@pytest.mark.parametrize("size", [4, 5, 6])
def test_play_facts_and_pictures_match_a_second_writing(size):
    game = make_game("snake", size=size)
    world = new_world(game)
    question = new_question(game)
    endings = set()
    for seed in range(6):
        draws = random.Random(seed)
        world.start(seed)
        middle = size // 2 + 1
        body = [(middle - back, middle) for back in range(3)]
        while not world.ended():
            apple = place(world.state[0]["apple"])
            assert apple not in body
            options = state_of(game, world, question, ask(world, question))["options"]
            assert set(options) == {way for way in MOVES if moved(body, way, apple)[0] != body[1]}
            for way, facts in options.items():
                assert expected_facts(moved(body, way, apple), apple, size).items() <= facts.items()
            cells = game.latest_frames(world)[0][6::12, 6::12]
            drawn = np.argwhere((cells != (0x10, 0x14, 0x1C)).any(2)[1:-1, 1:-1]) + 1
            assert {(x, y) for y, x in drawn.tolist()} == {*body, apple}
            row = draws.randrange(3) if seed % 2 and draws.random() < 0.05 else world.rule(question.facts, 3)
            way = list(options)[row]
            reward = world.play(row)
            if not options[way]["fatal"]:
                body = moved(body, way, apple)
            assert reward == (body[0] == apple)
        totals = np.zeros(4)
        world.report(totals)
        assert totals[[0, 1, 3]].tolist() == [len(body) / size**2, len(body) - 3, options[way]["fatal"]]
        endings.add(bool(totals[3]))
    assert endings == {True, False}


def test_a_snake_that_circles_starves():
    world = new_world(make_game("snake"))
    world.start(3)
    while not world.ended():
        world.play(1)
    assert world.state[0]["hunger"] == 400 and world.failures() == 1 and not world.state[0]["crashed"]


def test_a_full_board_ends_the_game_without_a_failure():
    games = evaluate("snake", "rule", "0-19", size=4, workers=1)["games"]
    assert any(each["filled"] == 1 and each["apples"] == 13 and not each["crashed"] for each in games)


def test_no_key_and_the_reverse_key_go_straight_on():
    game = make_game("snake").for_keys()
    controls = Controls(game)
    world = new_world(game)
    question = new_question(game)
    world.start(0)
    played = []
    for held in ("left", "none", "up", "none", "down", "left"):
        legal = list(state_of(game, world, question, ask(world, question))["options"])
        played.append(controls.option(held, legal, world))
        world.play(legal.index(played[-1]))
    assert played == ["right", "right", "up", "up", "up", "left"]


def test_the_film_shows_the_whole_snake_in_every_frame():
    game = make_game("snake", size=6)
    choices = Arena(game, "rule", sampling=Sampling(1.0)).play(1).kept.notes["choice"].tolist()
    film = game.film(1, choices)
    links = [sum(item.first <= frame <= item.last for item in film.items) for frame in range(len(choices) + 1)]
    assert links == (film.counters["apples"] + 2).tolist() and links[-1] > 20
