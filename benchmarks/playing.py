"""Playing on two cores beside one, and collection as it grows."""

import math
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
from policy_lab.recipes import GameSetup, find_recipe
from policy_lab.train.plan import Plan, make_plan
from policy_lab.train.stages.base import Context, Step
from structured_policy import Policy

# Games to evaluate and decisions to collect, for a few seconds of work on one core.
SIZES = {"pacman": (400, 60_000), "flappy": (24, 3000), "racing": (1500, 10_000), "tetris": (32, 10_000)}


def _collect(name: str, decisions: int, workers: Workers) -> None:
    with tempfile.TemporaryDirectory() as folder:
        collect(name, folder, decisions=decisions, workers=workers)


def _plan(name: str) -> Plan:
    game = make_game(name)
    recipe = find_recipe("default", game.recipes)
    return make_plan(GameSetup(game, {}, recipe), recipe, None, None, has_data=False, deadline=math.inf)


def _steps(name: str, kind: str, workers: Workers) -> None:
    plan = _plan(name)
    settings = next(stage for stage in plan.stages if stage.kind == kind)
    stage = settings.start(Policy.from_pretrained(name), Context(plan.practice(settings), workers, torch.device("cpu")))
    for number in range(1 if kind == "rounds" else 5):
        stage.step(Step(number, 0.0, np.random.default_rng(number)))


def cores() -> Iterator[Row]:
    for name, (games, decisions) in SIZES.items():
        kinds = dict.fromkeys(stage.kind for stage in _plan(name).stages[1:])
        works = {
            "evaluate": partial(evaluate, name, name, range(2000, 2000 + games)),
            "collect": partial(_collect, name, decisions),
            **{kind: partial(_steps, name, kind) for kind in kinds},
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
