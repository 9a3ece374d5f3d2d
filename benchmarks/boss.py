"""Measures the boss fight and its players: python benchmarks/boss.py [PART ...]

test       that it is a real test: the search, the rule, chance and standing still. boss_dqn.py has the published method
objects    the model of true objects, at each latency
screen     the model of pictures, at each latency, and its time for a decision
same       trains and evaluates the recipe of that model on true objects, in place of the detector's
unlabelled a twentieth of that recipe, on label-free sight and through the detector
"""

import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import Any

from oracle import ScreenPolicy, seeds
from oracle.games import make_game
from oracle.games.boss.bodies import RUN_SPEED
from oracle.games.boss.state import COMMAND_FRAMES
from oracle.play.arena import Arena, Sampling
from policy_lab.evaluate import evaluate
from policy_lab.recipes import Recipe, find_recipe
from policy_lab.report.cards import markdown_table
from policy_lab.train import train

GAME = "boss"
TEACHER = "boss-objects"
LATENCIES_MS = (0, 50, 100)
SHORT_ROUNDS = 6  # label-free sight is too slow on this picture for all of the recipe's
STANDING_PLACES = range(60, 290, 30)
HEADER = ("player", "won", "damage", "reached phase 3", "hits a fight")


def _row(name: object, report: Mapping[str, Any]) -> list[object]:
    mean = report["mean"]
    third = sum(each["phase"] == 3 for each in report["games"]) / len(report["games"])
    return [name, f"{mean['won']:.1%}", f"{mean['damage']:.1%}", f"{third:.1%}", f"{4 - mean['health']:.2f}"]


def _played(player: Any, **settings: Any) -> dict[str, Any]:
    return evaluate(GAME, player, seeds.EVALUATION, workers=1, **settings)


def _standing_at(x: float) -> Callable[[Any], str]:
    return lambda state: "right" if state["x"] < x - RUN_SPEED * COMMAND_FRAMES / 2 else "none"


def test() -> None:
    rows = [_row(player, _played(player)) for player in ("oracle", "rule", "random")]
    rows += [_row(f"stands at x = {x}", _played(_standing_at(x))) for x in STANDING_PLACES]
    print(markdown_table(HEADER, rows))


def _by_latency(player: str) -> None:
    reports = {latency: _played(player, latency_ms=latency) for latency in LATENCIES_MS}
    print(markdown_table(HEADER, [_row(f"{player}, {latency} ms", report) for latency, report in reports.items()]))


def objects() -> None:
    _by_latency(TEACHER)


def screen() -> None:
    _by_latency(GAME)
    game = make_game(GAME)
    seed = seeds.EVALUATION[0]
    choices = Arena(game, "oracle", sampling=Sampling(1.0)).play(seed).kept.notes["choice"].tolist()
    pictures = list(game.pictures(seed, choices) or ())
    policy = ScreenPolicy.from_pretrained(GAME)
    began = time.process_time()
    for picture in pictures:
        policy.decide(picture)
    print(f"From a picture to a decision: {1e6 * (time.process_time() - began) / len(pictures):.0f} µs of CPU time.")


def _taught(name: str, recipe: str | Recipe, **seeing: Any) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        return _row(name, train(folder, game=GAME, recipe=recipe, workers=1, **seeing).scores)


def same() -> None:
    print(markdown_table(HEADER, [_taught("true objects", "screen")]))


def unlabelled() -> None:
    whole = find_recipe("screen", make_game(GAME).recipes)
    short = whole.but(stages=({**whole.stages[0], "steps": SHORT_ROUNDS},), validation_games=1, minutes=None)
    rows = [_taught("label-free sight", short, see="screen"), _taught("the detector", short, detector=GAME)]
    print(markdown_table(HEADER, rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (test, objects, screen, same, unlabelled)}
    for name in sys.argv[1:] or ("test", "objects"):
        parts[name]()
