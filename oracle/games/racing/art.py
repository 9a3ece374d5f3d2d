"""Draws a lap from above."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.film import Film, Shape, box
from oracle.games.racing.track import Track
from oracle.games.racing.world import PEDALS, STEERS, STEPS_PER_SECOND

_MOST_ROWS = 300  # of strips that the road is drawn in
_PEDAL_COLOURS = {"brake": "#ff4d4d", "coast": "#ffffff", "throttle": "#ffd23c"}
_STEER_DEGREES = {"left": -60, "right": 60, "straight": 0}


def _road(track: Track, pixel: float) -> list[Shape]:
    step = -(-len(track.clearance) // _MOST_ROWS)
    edges = np.argwhere(np.diff(track.clearance[::step] > 0, axis=1)).reshape(-1, 2, 2) * (step, 1) * pixel
    strips = [box("#4b505c", left, top, right, top + 1.5 * step * pixel) for (top, left), (_, right) in edges.tolist()]
    ends = track.finish[np.argsort(track.finish[:, np.ptp(track.finish, axis=0).argmax()])[[0, -1]]] * pixel
    return [*strips, Shape("#ffffff", ends.round(2).tolist(), 1.2)]


def film(world: Any, track: Track, seed: int, choices: Sequence[int]) -> Film:
    world.start(seed)
    car, pixel, lap = world.car[0], float(world.course[0]["pixel"]), float(world.course[0]["lap"])
    moments = [car.copy()]
    for choice in choices:
        world.play(choice)
        moments.append(car.copy())
    cars = np.array(moments)
    pedals = np.array([*choices, choices[-1]]) // len(STEERS)
    sprites = np.column_stack([cars["x"], cars["y"], np.degrees(cars["heading"]), pedals])
    turns = [(0, 0, _STEER_DEGREES[steer]) for _ in PEDALS for steer in STEERS]
    markers = (sprites[:-1, None, :3] + turns).reshape(-1, 3)
    # Twice life size, or the car would be a speck.
    looks = [[Shape(_PEDAL_COLOURS[pedal], [(4, 0), (-3, 2), (-2, 0), (-3, -2)])] for pedal in PEDALS]
    counters = {"km/h": (cars["speed"] * 3.6).round(), "lap %": (cars["covered"] / lap * 100).clip(0, 100).round()}
    rows, columns = track.clearance.shape
    size = (columns * pixel, rows * pixel)
    return Film(size, STEPS_PER_SECOND, "#16301c", _road(track, pixel), looks, [], sprites[:, None], counters, markers)
