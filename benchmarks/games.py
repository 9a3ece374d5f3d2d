"""Plays the released models of the smaller games beside their rules: python benchmarks/games.py [GAME ...]"""

import sys
from typing import Any

from oracle.games.racing.track import BUNDLED
from policy_lab.evaluate import evaluate
from policy_lab.report.cards import markdown_table


def _mean(report: dict[str, Any], total: str) -> str:
    return f"{report['mean'][total]:,.1f} ± {report['ci95'][total][1] - report['mean'][total]:,.1f}"


def _both(game: str, seeds: str, **settings: Any) -> list[dict[str, Any]]:
    return [evaluate(game, player, seeds, **settings) for player in (game, "rule")]


def flappy() -> str:
    rows = []
    for settings in ({}, {"max_pipes": 2000}, {"gap": 85}):
        cells = []
        for report in _both("flappy", "100-199", **settings):
            crashes, pipes = (sum(game[total] for game in report["games"]) for total in ("crashed", "pipes"))
            cells.append(f"{_mean(report, 'pipes')}; {crashes} crashes in {pipes:,} pipes")
        rows.append([settings, *cells])
    return markdown_table(("settings", "flappy", "rule"), rows)


def racing() -> str:
    rows = []
    for track in BUNDLED:
        for direction in ("clockwise", "anticlockwise"):
            reports = _both("racing", "100-131", track=track, direction=direction)
            ours, theirs = (report["mean"]["lap_seconds"] for report in reports)
            finished = [sum(game["finished"] for game in report["games"]) for report in reports]
            rows.append([track, direction, *finished, ours, theirs, f"{theirs / ours - 1:.1%}"])
    return markdown_table(("track", "direction", "finished", "rule", "seconds", "rule", "faster"), rows)


def tetris() -> str:
    cases = {"10 rows, 200 games": ("100-299", 10), "20 rows, 10 games": ("100-109", 20)}
    rows = [
        [name, *(_mean(report, "lines") for report in _both("tetris", seeds, height=height))]
        for name, (seeds, height) in cases.items()
    ]
    rows.append(["by keys, 200 games", "", _mean(evaluate("tetris-keys", "rule", "100-299"), "lines")])
    return markdown_table(("board", "tetris", "Dellacherie"), rows)


def snake() -> str:
    rows = []
    for size, seeds in ((10, "100-299"), (9, "100-149"), (20, "100-109")):
        cells = []
        for report in _both("snake", seeds, size=size):
            filled = report["mean"]["filled"]
            full = sum(game["filled"] == 1 for game in report["games"])
            margin = report["ci95"]["filled"][1] - filled
            cells.append(f"{filled:.1%} ± {margin:.1%}; {full} full boards; {_mean(report, 'steps')} steps")
        rows.append([size, seeds, *cells])
    return markdown_table(("size", "seeds", "snake", "rule"), rows)


if __name__ == "__main__":
    for table in (racing, tetris, snake, flappy):
        if table.__name__ in (sys.argv[1:] or [table.__name__]):
            print(table(), end="\n\n", flush=True)
