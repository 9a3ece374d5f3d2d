"""How soon `train` and Stable-Baselines3's PPO reach a score, on one core and in a fixed time.

python benchmarks/screens_race.py Breakout 100 [--seconds 60] [--peer-seconds 60]

Both play without sticky actions. A side's score is the mean of its last 10 practice games, with all their lives, and
its clock is CPU time, which for us includes learning the sight and trying the reflexes. Our decisions are PPO's alone.
"""

import argparse
import time
from statistics import fmean
from typing import Any

import ale_py
import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import VecFrameStack

from oracle.games import make_game
from oracle.parallel.workers import Workers
from policy_lab.network import fresh_policy
from policy_lab.outputs import figure, text_table
from policy_lab.train.stages import STAGES
from policy_lab.train.stages.base import Context, Step

GAMES = 10
# RL Baselines3 Zoo's settings for Atari. Its learning rate and clip range fall to 0 over 10 million steps.
ZOO_STEPS, ZOO_ENVIRONMENTS = 10_000_000, 8
ZOO: dict[str, Any] = {
    "n_steps": 128,
    "n_epochs": 4,
    "batch_size": 256,
    "learning_rate": lambda left: 2.5e-4 * left,
    "clip_range": lambda left: 0.1 * left,
    "vf_coef": 0.5,
    "ent_coef": 0.01,
}


class Racer:
    """Runs until it has the score, or its time is up."""

    def __init__(self, goal: float, seconds: float) -> None:
        self._goal = goal
        self._began = time.process_time()
        self._seconds = seconds
        self.scores: list[float] = []
        self.decisions = 0

    def progress(self) -> float:
        return (time.process_time() - self._began) / self._seconds

    def has_arrived(self) -> bool:
        return len(self.scores) >= GAMES and fmean(self.scores[-GAMES:]) >= self._goal

    def goes_on(self) -> bool:
        return self.progress() < 1 and not self.has_arrived()

    def row(self, name: str) -> list[str]:
        score = figure(fmean(self.scores[-GAMES:])) if self.scores else "no game ended"
        seconds = f"{self.progress() * self._seconds:.0f}"
        return [name, "yes" if self.has_arrived() else "no", seconds, f"{self.decisions:,}", score]


def ours(rom: str, racer: Racer, seed: int) -> list[str]:
    """The default recipe's first two stages, without the validation games, as the peer plays none."""
    game = make_game(f"atari:{rom}", sticky=0)
    reflexes, ppo, _ = (
        STAGES[table["kind"]](**{key: value for key, value in table.items() if key != "kind"})
        for table in game.recipes["default"]["stages"]
    )
    context = Context(game, Workers(1), torch.device("cpu"), seed)
    start = reflexes.start(fresh_policy(game.schema, seed), context)
    for number in range(reflexes.steps):
        start.step(Step(number, number / reflexes.steps, np.random.default_rng([seed, 0, number])))
    stage: Any = ppo.start(start.policy(), context)
    finish = stage._collector.finish

    def noted(deadline: float) -> Any:
        experience = finish(deadline)
        racer.scores += experience.scores
        racer.decisions += len(experience.notes)
        return experience

    stage._collector.finish = noted
    number = 0
    while racer.goes_on():
        stage.step(Step(number, min(racer.progress(), 1), np.random.default_rng([seed, 1, number])))
        number += 1
    return racer.row("structured-policy")


def peer(rom: str, racer: Racer, seed: int) -> list[str]:
    def on_step(variables: dict[str, Any], _: object) -> bool:
        racer.scores += [info["episode"]["r"] for info in variables["infos"] if "episode" in info]
        racer.decisions += ZOO_ENVIRONMENTS
        return racer.goes_on()

    gymnasium.register_envs(ale_py)
    environments = VecFrameStack(make_atari_env(f"{rom}NoFrameskip-v4", ZOO_ENVIRONMENTS, seed), 4)
    PPO("CnnPolicy", environments, seed=seed, device="cpu", **ZOO).learn(ZOO_STEPS, on_step)
    return racer.row("SB3's PPO")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rom")
    parser.add_argument("score", type=float)
    parser.add_argument("--seconds", type=float, default=60, help="our CPU time")
    parser.add_argument("--peer-seconds", type=float, default=60, help="SB3's; 10 times ours shows a tenfold lead")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    torch.set_num_threads(1)
    rows = [ours(given.rom, Racer(given.score, given.seconds), given.seed)]
    rows.append(peer(given.rom, Racer(given.score, given.peer_seconds), given.seed))
    print(text_table(["learner", f"reached {given.score:g}", "CPU seconds", "decisions", "score"], rows))


if __name__ == "__main__":
    main()
