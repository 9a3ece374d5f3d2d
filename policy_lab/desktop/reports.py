"""What `record` and `play` print."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from policy_lab.outputs import figure, text_table

_MOST_ROWS = 20
_STRETCHES = {
    "taken_over_seconds": "taken over",
    "paused_seconds": "paused",
    "unfocused_seconds": "another window had the keyboard",
}


def _games(report: Mapping[str, Any]) -> str:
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


def _screen(report: Mapping[str, Any]) -> str:
    if report.get("take", "") is None:
        return "Nothing was recorded."
    counts = f"{report['seconds']:.1f} seconds, {report['frames']} frames, {report['dropped_frames']} dropped"
    lines = [f"{report.get('take', 'played')}: {counts}"]
    if "presses" in report:
        lines.append("presses: " + ", ".join(f"{key} {count}" for key, count in report["presses"].items()))
    lines += [f"{words}: {report[name]:.1f} seconds" for name, words in _STRETCHES.items() if report.get(name)]
    if latency := report.get("grab_to_key_ms"):
        times = f"p50 {latency['p50']:.1f} ms, p95 {latency['p95']:.1f} ms"
        lines.append(f"grab to key: {times}, over {report['key_changes']} changes of keys")
    elif "grab_to_key_ms" in report:
        lines.append("grab to key: the model pressed no key, so there is no p50 or p95")
    return "\n".join(lines)


def describe_report(report: Mapping[str, Any]) -> str:
    return _games(report) if "games" in report else _screen(report)
