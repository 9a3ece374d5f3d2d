"""SVG charts of how games went: labelled bars, and running totals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from policy_lab.report.charts import ACCENT, WIDTH, Axis, line, svg, text, tick_label

_ROW_HEIGHT = 17
_LABEL_WIDTH = 92
_LABEL_LETTERS = 13
_VALUE_WIDTH = 46
_MOST_POINTS = 200  # of one curve
_DASHES = ("none", "6 3", "2 3")


class Curve(NamedTuple):
    name: str
    values: np.ndarray  # before the first decision, and after each one
    marks: Sequence[int]  # places in `values` that get a cross


def grouped_bars(title: str, groups: Mapping[str, Mapping[str, float]], style: str) -> str:
    """A heading for each group, and under it a bar for each value, all on one scale. `style` formats a value."""
    largest = max((value for bars in groups.values() for value in bars.values()), default=0)
    x = Axis(0, largest, _LABEL_WIDTH, WIDTH - _VALUE_WIDTH)
    parts = []
    y = 0
    for heading, bars in groups.items():
        y += _ROW_HEIGHT
        parts.append(text(4, y, heading))
        for name, value in bars.items():
            y += _ROW_HEIGHT
            width = round(x(value) - x.start, 1)
            parts.append(text(x.start - 6, y, name[:_LABEL_LETTERS], "end", 0.7))
            parts.append(f'<rect x="{x.start}" y="{y - 10}" width="{width}" height="12" fill="{ACCENT}"/>')
            parts.append(text(x(value) + 5, y, format(value, style)))
        y += 6
    return svg(title, y + 4, parts)


def _cross(x: float, y: float) -> str:
    return f'<path d="M{x - 3} {y - 3}l6 6m0-6l-6 6" stroke="currentColor" stroke-width="1.5"/>'


def running_totals(title: str, curves: Sequence[Curve]) -> str:
    """Up to three curves over the decisions, told apart by their dashes."""
    every = np.concatenate([curve.values for curve in curves])
    x = Axis(0, max(len(curve.values) for curve in curves) - 1, 50, WIDTH - 16)
    y = Axis(float(every.min()), float(every.max()), 170, 24)
    parts = [text(0, 12, "reward so far")]
    for tick in y.ticks():
        parts += [line(x.start, y(tick), x.end, y(tick)), text(x.start - 6, y(tick) + 4, tick_label(tick), "end", 0.7)]
    parts += [text(x(tick), y.start + 16, tick_label(tick), "middle", 0.7) for tick in x.ticks()]
    parts.append(text((x.start + x.end) / 2, y.start + 32, "decisions →", "middle"))
    for number, (curve, dashes) in enumerate(zip(curves, _DASHES, strict=False)):
        values = curve.values.tolist()
        places = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int)).tolist()
        pen = f'fill="none" stroke="{ACCENT}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts.append(f'<polyline points="{" ".join(f"{x(place)},{y(values[place])}" for place in places)}" {pen}/>')
        parts += [_cross(x(place), y(values[place])) for place in curve.marks[:_MOST_POINTS]]
        key = y.start + 50 + number * _ROW_HEIGHT
        parts += [f'<path d="M{x.start} {key - 4}h28" {pen}/>', text(x.start + 34, key, curve.name)]
    return svg(title, y.start + 42 + len(curves) * _ROW_HEIGHT, parts)
