"""Playing on two cores beside one, and collection as it grows."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from measure import Row, best_of_turns, process_cost

from oracle.games import make_game
from oracle.parallel.workers import Workers
from policy_lab.collect import collect
from policy_lab.evaluate import evaluate
from policy_lab.recipes import Rounds, find_recipe
from policy_lab.train.stages.base import RoundsStage, Workshop
from policy_lab.train.stages.evolve import EvolveStage
from structured_policy import Policy

# Games to evaluate and decisions to collect, for a few seconds of work on one core.
SIZES = {"pacman": (400, 60_000), "flappy": (24, 3000), "racing": (1500, 10_000), "tetris": (32, 10_000)}


def _collect(name: str, decisions: int, workers: Workers) -> None:
    with tempfile.TemporaryDirectory() as folder:
        collect(name, folder, decisions=decisions, workers=workers)


def _steps(name: str, kind: type, workers: Workers) -> None:
    game = make_game(name)
    recipe, policy = find_recipe("default", game.recipes), Policy.from_pretrained(name)
    plan = next(stage for stage in recipe.stages if isinstance(stage, kind))
    shop = Workshop(game, game.varied(plan.variety or recipe.variety), workers, torch.device("cpu"))
    stage = (RoundsStage if kind is Rounds else EvolveStage)(plan, policy, shop)
    for number in range(1 if kind is Rounds else 5):
        stage.step(number, np.random.default_rng(number))


def cores() -> Iterator[Row]:
    for name, (games, decisions) in SIZES.items():
        kinds = {type(stage) for stage in find_recipe("default", make_game(name).recipes).stages[1:]}
        works = {
            "evaluate": partial(evaluate, name, name, range(2000, 2000 + games)),
            "collect": partial(_collect, name, decisions),
            **{kind.kind: partial(_steps, name, kind) for kind in sorted(kinds, key=str, reverse=True)},
        }
        evaluate(name, name, range(2000, 2004), workers=2)  # so that the processes are up
        for work, run in works.items():
            two, one = best_of_turns(*(partial(run, workers=Workers(count)) for count in (2, 1)), turns=2)
            yield Row(f"{work}, {name}, two cores", two / 1e6, "one core", one / 1e6, "s")


def collection_growth() -> Iterator[Row]:
    costs = []
    for decisions in (10_000_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            command = f"-m policy_lab collect --game pacman --decisions {decisions} --out".split()
            costs.append(process_cost(*command, Path(folder, "data"), repeats=1))
    for measure, unit in enumerate(("s", "MB")):
        yield Row("collect ten million decisions", costs[0][measure], "one million", costs[1][measure], unit)
