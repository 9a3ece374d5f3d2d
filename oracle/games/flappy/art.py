"""Draws Flappy Bird in shapes of our own."""

import numpy as np

from oracle.film import Film, Shape, box

GROUND = 404
_SIZE = (288, 430)
_PIPE, _NOTHING, _BIRD = range(3)
_LOOKS = [
    [box("#3f9b45", -26, 0, 26, 320), box("#58c05e", -26, 0, 26, 14)],
    [],
    [Shape("#ffd23c", [(-5, 0), (5, 0)], 24), Shape("#f2702c", [(10, 2), (17, 2)], 6), Shape("#101010", [(7, -5)], 5)],
]


def film(frames: np.ndarray, bird_x: float) -> Film:
    """Each frame is the environment's observation (three pipes' x, top and bottom; y, speed, tilt) and the score."""
    x, top, bottom = frames[:, :9].reshape(-1, 3, 3).T
    y, _, tilt, pipes = frames[:, 9:].T
    look, level = np.where(top > 0, _PIPE, _NOTHING), np.zeros_like(y)
    sprites = [
        (x[pipe] + 26, edge[pipe], level + angle, look[pipe])
        for pipe in range(3)
        for edge, angle in ((top, 180), (bottom, 0))
    ]
    sprites.append((level + bird_x + 17, y + 12, -tilt.clip(-60, 20), level + _BIRD))
    placed = np.array(sprites).transpose(2, 0, 1)
    markers = (placed[:-1, -1, None, :3] * (1, 1, 0) + [(0, -8, 270), (0, 8, 90)]).reshape(-1, 3)
    ground = [box("#6b5a36", 0, GROUND, *_SIZE)]
    return Film(_SIZE, 30, "#17425c", ground, _LOOKS, [], placed, {"pipes": pipes}, markers)
