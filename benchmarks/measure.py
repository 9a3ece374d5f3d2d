"""What the benchmarks share: ways to time things, and requests to time them on."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).parent.parent


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The quickest of several runs, after one to warm up."""
    work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
_LAUNCHER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - began, usage.ru_maxrss / 1024)
sys.exit(status > 0)
"""


def process_cost(*arguments: object, repeats: int = 5) -> tuple[float, float]:
    """The median seconds and peak MB of a Python process."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    runs = [subprocess.check_output(command, cwd=ROOT, env=environment).split() for _ in range(repeats)]
    return median(float(run[0]) for run in runs), median(float(run[1]) for run in runs)


def played_requests(count: int) -> list[dict[str, Any]]:
    """Bodies as the game posts them, from games that the model plays."""
    from oracle.arena import Arena, Sampling
    from oracle.contract import as_state
    from oracle.games import make_game
    from structured_policy import Policy

    game, states, seed = make_game("pacman"), [], 2000
    arena = Arena(game, Policy.from_pretrained("pacman"), sampling=Sampling(0.5))
    while len(states) < count:
        played = arena.play(seed := seed + 1)
        states += [
            as_state(game.schema.facts, rows[:n]) for rows, n in zip(played.facts, played.notes["count"], strict=True)
        ]
    return [
        {
            "model": "pacman",
            "state": state,
            "questions": {"move": {"type": "choice", "criteria": dict.fromkeys(state["options"])}},
        }
        for state in states[:count]
    ]
