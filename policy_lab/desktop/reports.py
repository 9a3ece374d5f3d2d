"""What `record` and `play` print."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from policy_lab.outputs import figure, text_table

_MOST_ROWS = 20


def describe_games(report: Mapping[str, Any]) -> str:
    games = report["games"]
    if not games:
        return "No game was played."
    score = next(iter(games[0]["totals"]))
    columns = [name for name in ("take", "seed", "seconds") if name in games[0]]
    rows = [
        [*(game[name] for name in columns), game["totals"][score], "yes" if game["finished"] else "no"]
        for game in games[-_MOST_ROWS:]
    ]
    lines = [text_table([*columns, score, "finished"], rows)]

    def total(name: str) -> Any:
        return sum(game[name] for game in games)

    scores = [game["totals"][score] for game in games if game["finished"] and game["totals"][score] is not None]
    mean = f", mean {score} of the {len(scores)} finished: {figure(fmean(scores))}" if scores else ""
    lines.append(f"games: {len(games)}, minutes of play: {total('seconds') / 60:.1f}{mean}")
    if "taken_over_seconds" in games[0]:
        lines.append(f"taken over: {total('taken_over_seconds'):.1f} seconds")
    if "unlabelled" in games[0]:
        labels = f"labels: {total('decisions') - total('unlabelled')} of {total('decisions')} decisions"
        lines.append(f"{labels}; replaying the other {total('unlabelled')} did not give the same outcome")
    return "\n".join(lines)
