"""How soon `train` and Stable-Baselines3's PPO reach a score in Gymnasium's environments, on the same cores.

python benchmarks/environments.py [ENV_ID ...] [--minutes 1] [--seed 0]

Each side keeps models as it goes. Afterwards each model plays the same evaluation games, so scoring them costs
neither side any time. Our time includes our own validation .
"""

import argparse
import copy
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from statistics import fmean
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from oracle import seeds
from policy_lab.evaluate import evaluate
from policy_lab.train import train

GAMES = {"FrozenLake-v1": 1000}  # its games are short, and pay 0 or 1; any other plays 200
SECONDS_BETWEEN_MODELS = 5
# An easier score (the RL Baselines3 Zoo's published one, but for Acrobot), and our target.
SCORES = {
    "LunarLander-v3": (242, 270),
    "Acrobot-v1": (-80, -73),
    "MountainCar-v0": (-110, -104),
    "Taxi-v4": (7.5,),
    "FrozenLake-v1": (0.72,),
}
# From hyperparams/ppo.yml of rl_zoo3 2.9.2, which gives any other environment the library's defaults.
_TUNED = {"n_envs": 16, "n_epochs": 4}
ZOO: dict[str, dict[str, Any]] = {
    "LunarLander-v3": {**_TUNED, "n_steps": 1024, "gae_lambda": 0.98, "gamma": 0.999, "ent_coef": 0.01},
    "Acrobot-v1": {**_TUNED, "normalize": True, "n_steps": 256, "gae_lambda": 0.94},
    "MountainCar-v0": {**_TUNED, "normalize": True, "n_steps": 16, "gae_lambda": 0.98},
}

Models = list[tuple[float, Callable[[], float]]]  # when each was ready, and what measures its score


def _seeds(name: str) -> range:
    return seeds.MORE_EVALUATION[: GAMES.get(name, 200)]


def _our_score(name: str, policy: Any) -> float:
    return evaluate(f"gym:{name}", policy, _seeds(name))["mean"]["reward"]


def our_models(name: str, minutes: float, seed: int) -> Models:
    models: Models = []
    began = time.monotonic()

    def keep(policy: Any, _point: Any) -> None:
        models.append((time.monotonic() - began, partial(_our_score, name, policy)))

    with tempfile.TemporaryDirectory() as folder:
        train(folder, game=f"gym:{name}", minutes=minutes, seed=seed, on_best=keep)
    return models


def _peer_score(name: str, policy: Any, moments: Any) -> float:
    games = [gymnasium.make(name) for _ in _seeds(name)]
    playing = [(game, game.reset(seed=seed)[0]) for game, seed in zip(games, _seeds(name), strict=True)]
    totals = dict.fromkeys(games, 0.0)
    while playing:
        observations = np.array([observation for _, observation in playing])
        if moments:
            observations = np.clip((observations - moments.mean) / np.sqrt(moments.var + 1e-8), -10, 10)
        actions = policy.predict(observations, deterministic=True)[0].tolist()
        outcomes = [(game, game.step(action)) for (game, _), action in zip(playing, actions, strict=True)]
        playing = []
        for game, (observation, reward, terminated, truncated, _) in outcomes:
            totals[game] += float(reward)
            if not (terminated or truncated):
                playing.append((game, observation))
    return fmean(totals.values())


def peer_models(name: str, minutes: float, seed: int) -> Models:
    torch.set_num_threads(1)  # quicker than two for networks of this size
    settings = dict(ZOO.get(name, {}))
    began = time.monotonic()
    games: Any = make_vec_env(name, settings.pop("n_envs", 1), seed=seeds.TRAINING.start + 16 * seed)
    if settings.pop("normalize", False):
        games = VecNormalize(games)
    model = PPO("MlpPolicy", games, seed=seeds.TRAINING.start + 16 * seed, device="cpu", **settings)
    models: Models = []

    def goes_on(*_: Any) -> bool:
        seconds = time.monotonic() - began
        if seconds > (len(models) + 1) * SECONDS_BETWEEN_MODELS:
            kept = copy.copy(model.policy)
            kept._modules = copy.deepcopy(model.policy._modules)
            models.append((seconds, partial(_peer_score, name, kept, copy.deepcopy(getattr(games, "obs_rms", None)))))
        return seconds < 60 * minutes

    model.learn(1 << 40, goes_on)
    print(f"{name}: Stable-Baselines3 took {model.num_timesteps:,} steps", flush=True)
    return models


def times_to(targets: Iterable[float], models: Models) -> str:
    """The first model that reaches each score counts, though later ones may fall back."""
    left = sorted(targets)
    results = []
    best = -np.inf
    for seconds, measure in models:
        best = max(best, measure())
        while left and best >= left[0]:
            results.append(f"{left.pop(0):g} after {seconds:.0f} s")
        if not left:
            break
    return "; ".join(results + [f"{target:g} not reached (best {best:.4g})" for target in left])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(SCORES))
    parser.add_argument("--minutes", type=float, default=1.0, help="our limit; the peer gets twice as long")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    our_models("CartPole-v1", 0.1, 0)  # compiling happens once on a machine, and is no part of anyone's time
    for name in arguments.names:
        ours = times_to(SCORES[name], our_models(name, arguments.minutes, arguments.seed))
        print(f"{name}: ours {ours}", flush=True)
        theirs = times_to(SCORES[name], peer_models(name, 2 * arguments.minutes, arguments.seed))
        print(f"{name}: Stable-Baselines3 {theirs}", flush=True)


if __name__ == "__main__":
    main()
