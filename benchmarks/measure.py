"""What the benchmarks share: ways to time things, and requests to time them on."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent


class Row(NamedTuple):
    work: str
    ours: float
    peer: str
    theirs: float
    unit: str = "µs"

    def cells(self) -> list[str]:
        ratio = self.theirs / self.ours
        verdict = f"{ratio:.1f}× less" if ratio >= 1 else f"{1 / ratio:.1f}× more"
        ours, theirs = (f"{float(f'{value:.3g}'):,g} {self.unit}" for value in (self.ours, self.theirs))
        return [self.work, ours, self.peer, theirs, verdict]


def best_of_turns(
    *works: Callable[[], object], count: int = 1, turns: int = 7, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each work's least microseconds for one of its `count` items. They take turns, so noise meets all alike."""
    best = [math.inf] * len(works)
    for _ in range(turns):
        for number, work in enumerate(works):
            began = clock()
            work()
            best[number] = min(best[number], (clock() - began) / count * 1e6)
    return best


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


def played_requests(count: int, name: str = "pacman") -> list[dict[str, Any]]:
    """Bodies as the game posts them, from games that the model plays."""
    from oracle.games import make_game
    from oracle.play.arena import Arena, Sampling
    from structured_policy import Policy

    game, states, seed = make_game(name), [], 2000
    arena = Arena(game, Policy.from_pretrained(name), sampling=Sampling(0.5, most=count // 4))
    while len(states) < count:
        played = arena.play(seed := seed + 1)
        states += played.kept.states(game.schema)
    return [
        {
            "model": name,
            "state": state,
            "questions": {"move": {"type": "choice", "criteria": dict.fromkeys(state["options"])}},
        }
        for state in states[:count]
    ]
