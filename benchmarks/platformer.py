"""Measures the platformer and its players: python benchmarks/platformer.py [PART ...]

The parts are `test` (is it a real test?) and `models`, which both run if none is named, and `tune`, which tunes the
rule on training seeds.
"""

import sys
from typing import Any

import tune_rules

from oracle.games.platformer.generator import HARDEST, SKILLS
from oracle.games.platformer.maps import BUNDLED
from oracle.games.platformer.rule import Tuning
from policy_lab.evaluate import evaluate
from policy_lab.report.cards import markdown_table

GAME = "oracle.games.platformer.game:Platformer"
SEEDS = "100-299"
LATENCIES_MS = (17, 33, 50, 67, 83, 100, 133, 167, 200, 300, 418)


def always_right_run_jump(state: Any) -> str:
    return "right_run_jump"


def _cleared(player: Any, **settings: Any) -> str:
    return f"{evaluate(GAME, player, SEEDS, workers=1, **settings)['mean']['cleared']:.1%}"


def test() -> None:
    rows = []
    for player in ("oracle", "rule", always_right_run_jump, "random"):
        mean = evaluate(GAME, player, SEEDS, workers=1)["mean"]
        rows.append([getattr(player, "__name__", player), f"{mean['cleared']:.1%}", mean["distance"]])
    print(markdown_table(("player", "cleared", "distance"), rows))


def models() -> None:
    players = ("platformer", "rule")
    cases = [
        {"clock": "lockstep"},
        *({"skill": skill} for skill in SKILLS),
        *({"difficulty": difficulty} for difficulty in range(1, HARDEST + 1)),
        *({"level": level} for level in BUNDLED),
        *({"latency_ms": latency} for latency in LATENCIES_MS),
    ]
    rows = [[case, *(_cleared(player, **case) for player in players)] for case in cases]
    print(markdown_table(("settings", *players), rows))


def tune() -> None:
    guess = (4.5, 2.5, 6.0, 1.4, 0.3, 0.2, 0.12, 1.5, 0.2, 0.5, 1.3, 1.0, 0.6)
    assert len(guess) == len(Tuning._fields)
    tune_rules.PLANS[GAME] = (guess, [0.3 * number + 0.03 for number in guess], 24, 40, 150, 2000)
    tune_rules.main(GAME)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("test", "models"):
        {"test": test, "models": models, "tune": tune}[part]()
