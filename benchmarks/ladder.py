"""Plays the tables of docs/pacman.md: python benchmarks/ladder.py [TABLE ...] [--baseline MODEL]"""

import argparse
from typing import Any

from policy_lab.evaluate import evaluate
from policy_lab.report.cards import markdown_table

MODELS = ("pacman", "pacman-board")
LADDERS = {"200 games": ("100-299", 300), "ladder": ("100-109", 300), "pilot": ("100-102", 180)}
SETTINGS: dict[str, list[dict[str, Any]]] = {
    "browser": [
        {"clock": "browser", "latency_ms": latency_ms, "slow_share": slow_share}
        for latency_ms, slow_share in ((2, 0), (2, 0.02), (2, 0.2), (8, 0), (55, 0))
    ],
    "timings": [
        {"random_opening": 3},
        {"latency_ms": 10},
        {"latency_ms": 55},
        {"clock": "lockstep"},
        *({"speed": speed} for speed in (0.9, 0.9001, 0.95, 1.05, 1.1, 1.1001)),
        *({"speed": speed, "random_opening": 3} for speed in (0.9, 1.1)),
    ],
    "mazes": [{"maze": maze} for maze in ("arches", "ladders", "rings")],
}
TABLES = ("ladder", *SETTINGS)


def pellets(player: str, seeds: str = "100-299", **settings: Any) -> str:
    settings.setdefault("max_seconds", 300 / settings.get("speed", 1))
    report = evaluate("pacman", player, seeds, **settings)
    return f"{report['mean']['pellets']:.0f} ± {report['ci95']['pellets'][1] - report['mean']['pellets']:.0f}"


def ladder_table(baselines: list[str]) -> str:
    rows = [
        [player, *(pellets(player, seeds, max_seconds=cap) for seeds, cap in LADDERS.values())]
        for player in (*MODELS, *baselines, "random", "greedy", "oracle")
    ]
    return markdown_table(("player", *LADDERS), rows)


def settings_table(variants: list[dict[str, Any]]) -> str:
    players = (*MODELS, "greedy")
    rows = []
    for settings in variants:
        flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
        rows.append([flags, *(pellets(player, **settings) for player in players)])
    return markdown_table(("settings", *players), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default, all")
    parser.add_argument("--baseline", action="append", default=[], help="a further model for the ladder")
    arguments = parser.parse_args()
    if not set(arguments.tables) <= set(TABLES):
        parser.error(f"the tables are {', '.join(TABLES)}")
    for table in arguments.tables or TABLES:
        text = ladder_table(arguments.baseline) if table == "ladder" else settings_table(SETTINGS[table])
        print(text, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
