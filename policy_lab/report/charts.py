"""Small SVG charts, for the explorer page and the model cards. Marks differ by shape and label, not by colour alone."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

from policy_lab.outputs import figure
from policy_lab.report.intervals import interval

WIDTH = 340  # narrow enough for its text to be read on a phone
ACCENT = "#3f7fe0"

_LINE_HEIGHT = 15
_LETTERS_A_LINE = 50
_GOLDEN_RATIO = 0.618  # its multiples spread dots evenly


class Axis(NamedTuple):
    """Maps low..high to the pixels start..end."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low or 1) * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        rough = (self.high - self.low or 1) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return [round(step * n, 9) for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def text(x: float, y: float, words: object, anchor: str = "start", opacity: float = 1) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" opacity="{opacity}">{escape(figure(words))}</text>'


def line(x1: float, y1: float, x2: float, y2: float, opacity: float = 0.15, width: float = 1) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="currentColor" stroke-width="{width}" opacity="{opacity}"/>'


def diamond(x: float, y: float) -> str:
    return f'<path d="M{x} {y - 5}l5 5-5 5-5-5z" fill="none" stroke="currentColor" stroke-width="1.5"/>'


def svg(title: str, height: float, parts: Sequence[str], *, standalone: bool = False, width: int = WIDTH) -> str:
    """In a page it takes the page's colours. As a file it brings its own paper."""
    own = f' width="{width}" color="#222"' if standalone else ""
    paper = '<rect width="100%" height="100%" fill="#fff"/>' if standalone else ""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        f' role="img" aria-label="{escape(title)}"'
        f' font-family="system-ui, sans-serif" font-size="12" fill="currentColor"{own}>{paper}{"".join(parts)}</svg>\n'
    )


def tick_label(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:g}"


def _paragraph(words: str, top: float) -> list[str]:
    lines = textwrap.wrap(words, _LETTERS_A_LINE)
    return [text(4, top + number * _LINE_HEIGHT, each) for number, each in enumerate(lines)]


def one_checkpoint(training: Mapping[str, Any]) -> str:
    """What there is to say of a training run that has no curve to draw."""
    [point] = training["curve"]
    return (
        f"Training had one checkpoint, so there is no curve. After the stage '{point['stage']}',"
        f" the mean was {figure(float(point['score']))} ({training['measure']})."
    )


def learning_curve(training: Mapping[str, Any], *, standalone: bool = False) -> str:
    """One point a checkpoint, in order, with the stages numbered and the released one ringed."""
    title = "The learning curve"
    curve = training["curve"]
    if len(curve) == 1:
        parts = _paragraph(one_checkpoint(training), 18)
        return svg(title, 12 + len(parts) * _LINE_HEIGHT, parts, standalone=standalone)

    scores = [float(point["score"]) for point in curve]
    margin = (max(scores) - min(scores)) / 10 or 1
    x = Axis(-0.5, len(curve) - 0.5, 50, WIDTH - 8)
    y = Axis(min(scores) - margin, max(scores) + margin, 180, 24)
    parts = [text(4, 14, training["measure"])]
    for tick in y.ticks():
        parts.append(line(x.start, y(tick), x.end, y(tick)))
        parts.append(text(x.start - 6, y(tick) + 4, tick_label(tick), "end", 0.7))

    stages: list[str] = []
    first = 0
    for (_, stage), points in groupby(curve, lambda point: (point["number"], point["stage"])):
        count = len(list(points))
        stages.append(f"{len(stages) + 1}\N{NO-BREAK SPACE}{stage}")
        parts.append(line(x(first - 0.5), y.end, x(first - 0.5), y.start + 14, 0.3))
        parts.append(text(x(first + (count - 1) / 2), y.start + 13, len(stages), "middle", 0.7))
        first += count
    parts.append(text((x.start + x.end) / 2, y.start + 29, f"{len(curve)} checkpoints, by stage →", "middle"))
    key = _paragraph(f"Stages: {', '.join(stages)}. The ring marks the model that was kept.", y.start + 50)

    path = " ".join(f"{x(index)},{y(score)}" for index, score in enumerate(scores))
    best = curve.index(training["best"])
    parts += [
        f'<polyline points="{path}" fill="none" stroke="{ACCENT}" stroke-width="2" stroke-linejoin="round"/>',
        f'<circle cx="{x(best)}" cy="{y(scores[best])}" r="5" fill="none" stroke="currentColor" stroke-width="1.5"/>',
    ]
    return svg(title, y.start + 42 + len(key) * _LINE_HEIGHT, parts + key, standalone=standalone)


def _score_strip(name: str, scores: Sequence[float], x: Axis, top: float) -> list[str]:
    mean = fmean(scores)
    low, high = interval(scores)
    middle = top + 20
    games = "1 game" if len(scores) == 1 else f"{len(scores):,} games"
    parts = [text(x.start, top, f"{name[:28]}: mean {figure(mean)}, {games}")]
    for number, score in enumerate(scores):
        height = round(middle + (number * _GOLDEN_RATIO % 1 - 0.5) * 20, 1)
        parts.append(f'<circle cx="{x(score)}" cy="{height}" r="2.2" fill="{ACCENT}" opacity="0.5"/>')
    if low is not None and high is not None:
        parts.append(line(max(x(low), 0), middle, min(x(high), WIDTH), middle, 1, 5))
    return [*parts, line(x(mean), middle - 12, x(mean), middle + 12, 1, 2)]


def score_plot(total: str, played: Mapping[str, Sequence[float]], published: Mapping[str, float]) -> str:
    """A dot for each game, a bar for the mean's 95% interval, and a diamond for each published mean."""
    every = [0, *published.values(), *(score for scores in played.values() for score in scores)]
    x = Axis(min(every), max(every), 14, WIDTH - 26)
    top = 16
    parts = []
    for name, scores in played.items():
        parts += _score_strip(name, scores, x, top)
        top += 52
    for name, score in sorted(published.items(), key=lambda pair: -pair[1]):
        gap, anchor = (10, "start") if x(score) < WIDTH / 2 else (-10, "end")
        parts += [diamond(x(score), top - 4), text(x(score) + gap, top, f"{name}: {score:g}", anchor, 0.8)]
        top += 20
    for tick in x.ticks():
        parts += [line(x(tick), 20, x(tick), top - 6, 0.1), text(x(tick), top + 8, tick_label(tick), "middle", 0.7)]
    return svg(
        f"{total} in each game", top + 30, [*parts, text(WIDTH / 2, top + 25, f"{total} in one game →", "middle")]
    )
