"""Small SVG charts, for the explorer page and the model cards. Marks differ by shape and label, not by colour alone."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

from policy_lab.outputs import figure
from policy_lab.report.intervals import interval

WIDTH = 420
ACCENT = "#3f7fe0"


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


def learning_curve(training: Mapping[str, Any], *, standalone: bool = False) -> str:
    """One point a checkpoint, in order, with the stages marked and the released one ringed."""
    curve, height = training["curve"], 220
    scores = [float(point["score"]) for point in curve]
    margin = (max(scores) - min(scores)) / 10 or 1
    x, y = (
        Axis(-0.5, len(curve) - 0.5, 44, WIDTH - 8),
        Axis(min(scores) - margin, max(scores) + margin, height - 34, 24),
    )
    parts = [text(4, 14, f"{training['measure']}, by checkpoint")]
    for tick in y.ticks():
        parts += [line(x.start, y(tick), x.end, y(tick)), text(x.start - 6, y(tick) + 4, f"{tick:g}", "end", 0.7)]
    stages = groupby(enumerate(curve), lambda pair: (pair[1]["number"], pair[1]["stage"]))
    for number, ((_, stage), points) in enumerate(stages):
        edge, baseline = x(next(points)[0] - 0.5), height - 19 + number % 2 * 14
        parts += [
            line(edge, y.end, edge, baseline - 10 * (1 - number % 2), 0.3),
            text(edge + 3, baseline, stage, opacity=0.7),
        ]
    path = " ".join(f"{x(index)},{y(score)}" for index, score in enumerate(scores))
    best = curve.index(training["best"])
    parts += [
        f'<polyline points="{path}" fill="none" stroke="{ACCENT}" stroke-width="2" stroke-linejoin="round"/>',
        f'<circle cx="{x(best)}" cy="{y(scores[best])}" r="5" fill="none" stroke="currentColor" stroke-width="1.5"/>',
    ]
    return svg("The learning curve", height, parts, standalone=standalone)


def score_plot(total: str, played: Mapping[str, Sequence[float]], published: Mapping[str, float]) -> str:
    """A dot for each game, a bar for the mean's 95% interval, and a diamond for each published mean."""
    every = [0, *published.values(), *(score for scores in played.values() for score in scores)]
    x, top, parts = Axis(min(every), max(every), 12, WIDTH - 18), 16, []
    for name, scores in played.items():
        (low, high), mean, middle = interval(scores), fmean(scores), top + 20
        parts += [text(x.start, top, f"{name[:36]}: {figure(mean)} over {len(scores)} games")]
        for number, score in enumerate(scores):
            height = round(middle + (number * 0.618 % 1 - 0.5) * 20, 1)
            parts.append(f'<circle cx="{x(score)}" cy="{height}" r="2.2" fill="{ACCENT}" opacity="0.5"/>')
        if low is not None and high is not None:
            parts.append(line(max(x(low), 0), middle, min(x(high), WIDTH), middle, 1, 5))
        parts.append(line(x(mean), middle - 12, x(mean), middle + 12, 1, 2))
        top += 52
    for name, score in sorted(published.items(), key=lambda pair: -pair[1]):
        side = (10, "start") if x(score) < WIDTH / 2 else (-10, "end")
        parts += [
            diamond(x(score), top - 4),
            text(x(score) + side[0], top, f"{name}: {score:g}, published", side[1], 0.8),
        ]
        top += 20
    for tick in x.ticks():
        parts += [line(x(tick), 20, x(tick), top - 6, 0.1), text(x(tick), top + 8, f"{tick:g}", "middle", 0.7)]
    return svg(f"{total} in each game", top + 30, [*parts, text(WIDTH / 2, top + 25, total, "middle", 0.7)])
