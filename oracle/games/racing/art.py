"""Draws a lap from above, and under it a pad of the nine options: a row for each pedal, a column for each steering."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from oracle.contract import Picture
from oracle.film import Caption, Death, Film, Marker, Point, Shape, arrowhead, box, placed
from oracle.games.racing.track import Track
from oracle.games.racing.world import PEDALS, STEERS, STEPS_PER_SECOND
from oracle.painting import Canvas

_LEGEND = (
    "The arrow ahead of the blue car bends the way it steers. It is long and yellow for throttle, white for coast, and"
    " short and red for brake. The pad under the track has a cell for each option, and the chosen one is lit."
)
_MOST_ROWS = 300  # of strips that the road is drawn in
_KMH = 3.6  # in a metre a second
_OPTIONS = list(product(PEDALS, STEERS))
_PEDAL_COLOURS = {"throttle": "#ffd23c", "coast": "#ffffff", "brake": "#ff4d4d"}  # in the pad's order
_PEDAL_LENGTHS = {"throttle": 1.0, "coast": 0.8, "brake": 0.6}
_STEER_DEGREES = {"left": -70, "straight": 0, "right": 70}  # in the pad's order
_GRASS = "#16301c"
_PICTURE_PIXELS = 640  # of the longer side
_CAR = Shape("#7fd4ff", [(6, 0), (-4.5, 3), (-3, 0), (-4.5, -3)])  # three times life size, or it would be a speck
_ARROW_STEPS = 6
_ROW_HEIGHT = 0.09  # of the pad's width
_LIT_CELL, _NOTHING = len(_OPTIONS), len(_OPTIONS) + 1  # the looks that follow the car's, which has one an option


def _road(track: Track, pixel: float) -> list[Shape]:
    step = math.ceil(len(track.clearance) / _MOST_ROWS)
    edges = np.argwhere(np.diff(track.clearance[::step] > 0, axis=1)).reshape(-1, 2, 2) * (step, 1) * pixel
    strips = [box("#4b505c", left, top, right, top + 1.5 * step * pixel) for (top, left), (_, right) in edges.tolist()]
    long_axis = np.ptp(track.finish, axis=0).argmax()
    ends = track.finish[np.argsort(track.finish[:, long_axis])[[0, -1]]] * pixel
    return [*strips, Shape("#ffffff", ends.round(2).tolist(), 1.2)]


def _arrow(pedal: str, steer: str, length: float, start: Point, angle: float = 0) -> list[Shape]:
    """An option as an arrow that bends with the steering, and whose colour and length show the pedal."""
    colour = _PEDAL_COLOURS[pedal]
    stride = length * _PEDAL_LENGTHS[pedal] / _ARROW_STEPS
    path = [start]
    for _ in range(_ARROW_STEPS):
        angle += _STEER_DEGREES[steer] / _ARROW_STEPS
        path += placed([(stride, 0)], *path[-1], angle)
    head = arrowhead(colour, 0, length / 3)
    return [Shape(colour, path, round(length / 8, 2)), Shape(colour, placed(head.points, *path[-1], angle))]


class _Pad:
    """A grid of four by four cells, of which the first row and column hold the headings."""

    def __init__(self, width: float, top: float) -> None:
        self.top = top
        self.cell_width = width / 4
        self.cell_height = width * _ROW_HEIGHT
        self.bottom = top + 4 * self.cell_height
        self.xs = {steer: (column + 1.5) * self.cell_width for column, steer in enumerate(_STEER_DEGREES)}
        self.ys = {pedal: top + (row + 1.5) * self.cell_height for row, pedal in enumerate(_PEDAL_COLOURS)}
        self.centres = np.array([(self.xs[steer], self.ys[pedal]) for pedal, steer in _OPTIONS])

    def backdrop(self) -> list[Shape]:
        shapes = [box("#10141c", 0, self.top, 4 * self.cell_width, self.bottom)]
        for pedal, steer in _OPTIONS:
            start = (self.xs[steer], self.ys[pedal] + 0.32 * self.cell_height)
            shapes += _arrow(pedal, steer, 0.52 * self.cell_height, start, -90)
        return shapes

    def captions(self) -> list[Caption]:
        columns = [Caption(steer, x, self.top + self.cell_height / 2) for steer, x in self.xs.items()]
        return columns + [Caption(pedal, self.cell_width / 2, y) for pedal, y in self.ys.items()]

    def lit_cell(self) -> list[Shape]:
        across = 0.47 * self.cell_width
        down = 0.46 * self.cell_height
        corners = box("", -across, -down, across, down).points
        return [Shape("#7fb0ff", [*corners, corners[0]], round(self.cell_height / 10, 2))]


def _drive(world: Any, seed: int, choices: Sequence[int]) -> Any:
    """The car's record before each choice, and after the last."""
    world.start(seed)
    moments = [world.car[0].copy()]
    for choice in choices:
        world.play(choice)
        moments.append(world.car[0].copy())
    return np.array(moments)


def canvas(world: Any, track: Track) -> Canvas:
    pixel = float(world.course[0]["pixel"])
    height, width = (length * pixel for length in track.clearance.shape)
    return Canvas((width, height), _PICTURE_PIXELS / max(width, height), _GRASS, _road(track, pixel))


def picture(world: Any, road: Canvas) -> Picture:
    car = world.car[0]
    return road.picture([([_CAR], float(car["x"]), float(car["y"]), math.degrees(car["heading"]))])


def film(world: Any, track: Track, seed: int, choices: Sequence[int]) -> Film:
    cars = _drive(world, seed, choices)
    course = world.course[0]
    pixel = float(course["pixel"])
    height, width = (length * pixel for length in track.clearance.shape)
    pad = _Pad(width, height)
    shown = np.array([*choices, choices[-1]])
    car = np.column_stack([cars["x"], cars["y"], np.degrees(cars["heading"]), shown])
    lit_cell = np.column_stack(np.broadcast_arrays(*pad.centres[shown].T, 0, _LIT_CELL))
    car_looks = [[_CAR, *_arrow(pedal, steer, width / 14, (9, 0))] for pedal, steer in _OPTIONS]
    return Film(
        size=(width, pad.bottom),
        frames_per_second=STEPS_PER_SECOND,
        legend=_LEGEND,
        background=_GRASS,
        backdrop=_road(track, pixel) + pad.backdrop(),
        looks=[*car_looks, pad.lit_cell(), []],
        sprites=np.stack([lit_cell, car], axis=1),
        counters={
            "lap seconds": cars["seconds"].round(2),
            "km/h": (cars["speed"] * _KMH).round(),
            "lap %": (cars["covered"] / course["lap"] * 100).clip(0, 100).round(),
        },
        markers=[Marker(x, y, 0, _NOTHING, x, y) for x, y in pad.centres.tolist()] * len(choices),
        captions=pad.captions(),
        deaths=[Death(len(choices), *car[-1, :2].tolist())],
    )
