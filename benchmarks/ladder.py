"""Plays the tables of docs/results.md: python benchmarks/ladder.py [BASELINE_MODEL]"""

import sys
from typing import Any

from policy_lab.evaluate import evaluate
from policy_lab.report.cards import markdown_table

MODELS = ("pacman", "pacman-board")
LADDERS = {"200 games": ("100-299", 300), "ladder": ("100-109", 300), "pilot": ("100-102", 180)}
TIMINGS: list[dict[str, Any]] = [
    {},
    {"random_opening": 3},
    {"latency_ms": 10},
    {"latency_ms": 55},
    {"clock": "lockstep"},
    *({"speed": speed} for speed in (0.9, 0.9001, 0.95, 1.05, 1.1, 1.1001)),
    *({"speed": speed, "random_opening": 3} for speed in (0.9, 1.1)),
]


def pellets(player: str, seeds: str = "100-299", **settings: Any) -> str:
    settings.setdefault("max_seconds", 300 / settings.get("speed", 1))
    report = evaluate("pacman", player, seeds, **settings)
    return f"{report['mean']['pellets']:.0f} ± {report['ci95']['pellets'][1] - report['mean']['pellets']:.0f}"


def main(baselines: list[str]) -> None:
    players = (*MODELS, *baselines, "random", "greedy", "oracle")
    rows = [
        [player, *(pellets(player, seeds, max_seconds=cap) for seeds, cap in LADDERS.values())] for player in players
    ]
    print(markdown_table(("player", *LADDERS), rows), end="\n\n")
    players = (*MODELS, "greedy")
    for variants in (TIMINGS, [{"maze": maze} for maze in ("arches", "ladders", "rings")]):
        flags = [" ".join(f"--{key.replace('_', '-')} {value}" for key, value in each.items()) for each in variants]
        rows = [
            [flag, *(pellets(player, **each) for player in players)] for flag, each in zip(flags, variants, strict=True)
        ]
        print(markdown_table(("settings", *players), rows), end="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:])
