"""Stable-Baselines3's DQN and PPO beside `train`: the same facts, one core and the same wall time.

python benchmarks/reinforcement.py flappy|racing [--tune]
"""

import argparse
import tempfile
import time
from contextlib import suppress
from statistics import fmean
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from oracle import seeds
from oracle.environments import GameEnvironment
from oracle.games import make_game
from policy_lab.evaluate import evaluate
from policy_lab.train import train

SECONDS, TUNING_SECONDS, GAMES, ENVIRONMENTS = 120, 25, 32, 16
_QUICK_DQN = {"crash": 5, "learning_rate": 1e-3, "target_update_interval": 2000}
# The first of each is the library's defaults but for what a short run needs. `crash` is taken from a last reward.
CANDIDATES: dict[str, list[dict[str, Any]]] = {
    "DQN": [
        {"crash": 0, "target_update_interval": 1000},
        {**_QUICK_DQN, "batch_size": 128, "train_freq": 1},
        {**_QUICK_DQN, "batch_size": 256, "train_freq": 2, "n_steps": 5},
    ],
    "PPO": [
        {"crash": 0, "n_steps": 128},
        {"crash": 5, "n_steps": 128, "batch_size": 256, "n_epochs": 5, "learning_rate": 1e-3, "ent_coef": 0.01},
        {"crash": 5, "n_steps": 256, "batch_size": 512, "n_epochs": 4, "learning_rate": 3e-3, "gamma": 0.98},
    ],
}
CHOSEN = {"flappy": {"DQN": 1, "PPO": 2}, "racing": {"DQN": 2, "PPO": 1}}  # by --tune, on validation seeds


def practice(name: str, crash: float) -> gymnasium.Env:
    """Racing's peers meet the same tracks as our model."""

    class Penalised(GameEnvironment):
        def step(self, action: Any) -> Any:
            observation, reward, lost, *rest = super().step(action)
            return observation, reward - crash * lost, lost, *rest

    game = make_game(name)
    return Penalised(game.varied(game.recipes["default"]["variety"]) if name == "racing" else game)


def learn(name: str, method: str, settings: dict[str, Any], seed: int, seconds: float) -> Any:
    """The learning rate, and DQN's exploration, fall with the clock, since the number of steps is not known."""
    settings, end = dict(settings), time.monotonic() + seconds
    crash, rate = settings.pop("crash"), settings.pop("learning_rate", {"DQN": 1e-4, "PPO": 3e-4}[method])

    def left() -> float:
        return max(end - time.monotonic(), 0) / seconds

    games: Any = DummyVecEnv([lambda: practice(name, crash)] * ENVIRONMENTS)
    games = VecNormalize(games, norm_obs=False) if method == "PPO" else games
    kind: Any = {"DQN": DQN, "PPO": PPO}[method]
    first_seed = seeds.TRAINING.start + ENVIRONMENTS * seed
    model = kind("MlpPolicy", games, learning_rate=lambda _: rate * left(), seed=first_seed, device="cpu", **settings)
    model.exploration_schedule = lambda _: max(1 - 10 * (1 - left()), 0.01)
    return model.learn(1 << 40, lambda *_: left() > 0)


def peer_score(name: str, model: Any, game_seeds: range) -> float:
    games, scores = [GameEnvironment(name) for _ in game_seeds], []
    playing = [(game, game.reset(seed=seed)[0]) for game, seed in zip(games, game_seeds, strict=True)]
    while playing:
        actions = model.predict(np.array([observation for _, observation in playing]), deterministic=True)[0]
        stepped = [(game, game.step(action)) for (game, _), action in zip(playing, actions, strict=True)]
        scores += [next(iter(outcome[-1]["totals"].values())) for _, outcome in stepped if "totals" in outcome[-1]]
        playing = [(game, outcome[0]) for game, outcome in stepped if "totals" not in outcome[-1]]
    return fmean(scores)


def our_scores(name: str, seed: int) -> list[float]:
    """The best model of the whole recipe's run within half the time, and within all of it."""
    models = {}
    began = time.monotonic()

    def keep(policy: Any, _point: Any) -> None:
        seconds = time.monotonic() - began
        if seconds > SECONDS:
            raise TimeoutError
        models[seconds] = policy

    with tempfile.TemporaryDirectory() as folder, suppress(TimeoutError):
        train(folder, game=name, seed=seed, workers=1, on_best=keep)
    chosen = [models[max(seconds for seconds in models if seconds <= limit)] for limit in (SECONDS / 2, SECONDS)]
    reports = [evaluate(name, policy, seeds.EVALUATION[:GAMES], workers=1) for policy in chosen]
    return [next(iter(report["mean"].values())) for report in reports]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("game", choices=CHOSEN)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()
    name = arguments.game
    torch.set_num_threads(1)
    if arguments.tune:
        for method, candidates in CANDIDATES.items():
            for number, settings in enumerate(candidates):
                score = peer_score(name, learn(name, method, settings, 0, TUNING_SECONDS), seeds.VALIDATION[:16])
                print(f"{name} {method} candidate {number}: {score:.3f}", flush=True)
        return
    evaluate(name, name, [seeds.TRAINING.start], workers=1)  # compiling is no part of anyone's time
    for seed in arguments.seeds:
        half, whole = our_scores(name, seed)
        print(f"{name} ours seed {seed}: {half:.3f} in half the time, {whole:.3f} in all of it", flush=True)
        for method, candidates in CANDIDATES.items():
            model = learn(name, method, candidates[CHOSEN[name][method]], seed, SECONDS)
            score = peer_score(name, model, seeds.EVALUATION[:GAMES])
            print(f"{name} {method} seed {seed}: {score:.3f} after {model.num_timesteps:,} steps", flush=True)


if __name__ == "__main__":
    main()
