"""Draws Flappy Bird in shapes of our own."""

import numpy as np

from oracle.contract import Picture
from oracle.film import Death, Film, Marker, Shape, arrowhead, box
from oracle.painting import Canvas

GROUND = 404
_SIZE = (288, 430)
FRAMES_PER_SECOND = 30
_LEGEND = "The yellow bird must pass between the pipes. The arrow above it is flap, and the one below it is wait."
_HALF_PIPE = 26
_BIRD_CENTRE = (17, 12)  # from the corner at which the environment places the bird
_PIPE, _NOTHING, _BIRD, _ARROW = range(4)
_LOOKS = [
    [box("#3f9b45", -_HALF_PIPE, 0, _HALF_PIPE, 320), box("#58c05e", -_HALF_PIPE, 0, _HALF_PIPE, 14)],
    [],
    [Shape("#ffd23c", [(-5, 0), (5, 0)], 24), Shape("#f2702c", [(10, 2), (17, 2)], 6), Shape("#101010", [(7, -5)], 5)],
    [arrowhead("#ffffff", 18, 12)],
]
_SKY = "#17425c"
_BACKDROP = [box("#6b5a36", 0, GROUND, *_SIZE)]
_CANVAS = Canvas(_SIZE, 1, _SKY, _BACKDROP)
_UP, _DOWN = 270, 90
_LABEL_DISTANCE = 46


def _markers(x: float, y: float) -> list[Marker]:
    """For flap, and for wait."""
    return [Marker(x, y, _UP, _ARROW, x, y - _LABEL_DISTANCE), Marker(x, y, _DOWN, _ARROW, x, y + _LABEL_DISTANCE)]


def _sprites(frames: np.ndarray, bird_x: float) -> np.ndarray:
    """(frames, sprites, 4), from observations: three pipes' x, top and bottom, and the bird's y, speed and tilt."""
    lefts, tops, bottoms = frames[:, :9].reshape(-1, 3, 3).T
    bird_y, _, tilt = frames[:, 9:12].T
    sprites = []
    for left, top, bottom in zip(lefts, tops, bottoms, strict=True):
        look = np.where(top > 0, _PIPE, _NOTHING)
        sprites.append(np.broadcast_arrays(left + _HALF_PIPE, top, 180, look))
        sprites.append(np.broadcast_arrays(left + _HALF_PIPE, bottom, 0, look))
    sprites.append(np.broadcast_arrays(bird_x + _BIRD_CENTRE[0], bird_y + _BIRD_CENTRE[1], -tilt.clip(-60, 20), _BIRD))
    return np.array(sprites).transpose(2, 0, 1)


def picture(observation: np.ndarray, bird_x: float) -> Picture:
    [sprites] = _sprites(observation[None], bird_x).tolist()
    return _CANVAS.picture((_LOOKS[int(look)], x, y, angle) for x, y, angle, look in sprites)


def film(frames: np.ndarray, bird_x: float) -> Film:
    """Each frame is the environment's observation and the score."""
    sprites = _sprites(frames, bird_x)
    places = sprites[:, -1, :2].tolist()
    return Film(
        size=_SIZE,
        frames_per_second=FRAMES_PER_SECOND,
        legend=_LEGEND,
        background=_SKY,
        backdrop=_BACKDROP,
        looks=_LOOKS,
        sprites=sprites,
        counters={"pipes": frames[:, -1]},
        markers=[marker for x, y in places[:-1] for marker in _markers(x, y)],
        deaths=[Death(len(frames) - 1, *places[-1])],
    )
