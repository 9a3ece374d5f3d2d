"""A kart, with much grip and weak brakes, behind the game contract.

Lengths are in metres. Angles grow clockwise, so to the car's right.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable, method

TOTALS = ("score", "finished", "lap_fraction", "lap_seconds")

STEPS_PER_SECOND = 10
TOP_SPEED = 40.0
RAY_DEGREES = (-90, -40, -15, 0, 15, 40, 90)
RAY_METRES = 100.0
PEDALS = ("brake", "coast", "throttle")
STEERS = ("left", "right", "straight")
OPTION_NAMES = tuple(f"{pedal}_{steer}" for pedal in PEDALS for steer in STEERS)

_ACCELERATION = (-7.0, -1.0, 7.0)  # by pedal
_TURN = (-1.0, 1.0, 0.0)  # by steer
_BRAKE, _COAST, _THROTTLE = range(3)
_LEFT, _RIGHT, _STRAIGHT = range(3)
_GRIP = 24.0  # the greatest acceleration that the tyres give, shared between the pedal and the turn
_SCRUB = 0.15  # the share of a turn's acceleration that drags on the car
_TIGHTEST_RADIUS = 5.0
_SUBSTEPS = 5  # so that the car moves less than its radius between two looks at the walls
_RAYS = tuple(map(math.radians, RAY_DEGREES))
_MOST_ASKEW = 0.2  # radians off the road's direction, at the start
_OPTIONS = len(OPTION_NAMES)
_STEERS = len(STEERS)
_START_PURPOSE = 11
_METRES_PER_REWARD = 10.0

# The columns of the facts. The rays run from left to right, so a pair lies equally far each side of the front one.
_NAME = 0
_FIRST_RAY = 1
_FRONT_RAY = _FIRST_RAY + RAY_DEGREES.index(0)
_SPEED = _FIRST_RAY + len(RAY_DEGREES)
_AHEAD_PAIR, _DIAGONAL_PAIR, _SIDE_PAIR = 1, 2, 3

CAR = np.dtype(
    [
        ("x", np.float64),
        ("y", np.float64),
        ("heading", np.float64),
        ("speed", np.float64),
        ("progress", np.float64),  # the track's, where the car stands
        ("covered", np.float64),  # of the lap
        ("seconds", np.float64),
        ("steps", np.int64),
        ("last_step", np.int64),
        ("crashed", np.int64),
        ("finished", np.int64),
    ]
)
COURSE = np.dtype(
    [
        ("pixel", np.float64),  # a pixel's side
        ("lap", np.float64),
        ("direction", np.float64),  # 1 for clockwise, or -1
        ("radius", np.float64),  # the car's
        ("last_step", np.float64),
    ]
)


class Tuning(NamedTuple):
    """The rule's numbers."""

    side_weight: float
    diagonal_weight: float
    ahead_weight: float
    sight: float  # longer rays count as this long when steering
    dead_band: float
    least_speed: float
    speed_gain: float  # times the root of the room ahead
    fan_share: float  # how much of that room is the longest of the three forward rays, and not the middle one
    coast_band: float


class RacingWorld(NamedTuple):
    car: Any  # (1,) of CAR
    course: Any  # (1,) of COURSE
    clearance: Any  # this and the next two are the Track's, in pixels
    progress: Any
    starts: Any
    tuning: Tuning


@inlined
def _at(world: Any, field: Any, x: float, y: float) -> float:
    pixel = world.course[0].pixel
    return field[np.uint64(y / pixel), np.uint64(x / pixel)] * pixel


@method(RacingWorld)
def start(world: Any, seed: int) -> None:
    car = world.car[0]
    course = world.course[0]
    state = streams.derive(seed, _START_PURPOSE)
    place = world.starts[int(streams.uniform(state) * len(world.starts))]
    car.x, car.y = place.x * course.pixel, place.y * course.pixel
    askew = 2 * _MOST_ASKEW * (streams.uniform(streams.advance(state)) - 0.5)
    car.heading = place.heading + askew + (math.pi if course.direction < 0 else 0.0)
    car.progress = _at(world, world.progress, car.x, car.y)
    car.last_step = course.last_step
    car.speed = car.covered = car.seconds = 0.0
    car.steps = car.crashed = car.finished = 0


@method(RacingWorld)
def ended(world: Any) -> bool:
    car = world.car[0]
    return car.crashed > 0 or car.finished > 0 or car.steps >= car.last_step


@inlined
def _ray(world: Any, angle: float) -> float:
    """Each stride is shorter than the way to the nearest wall, which the flood overstates by up to 8%."""
    car = world.car[0]
    pixel = world.course[0].pixel
    x, y = car.x / pixel, car.y / pixel
    across, down = math.cos(angle), math.sin(angle)
    limit = RAY_METRES / pixel
    length = 0.0
    while length < limit:
        room = world.clearance[np.uint64(y + length * down), np.uint64(x + length * across)]
        if room <= 0:
            break
        length += max(0.92 * room - 0.5, 0.7)
    return min(length * pixel, RAY_METRES)


@method(RacingWorld)
def ask(world: Any, facts: Any) -> int:
    car = world.car[0]
    for ray in range(len(_RAYS)):
        metres = _ray(world, car.heading + _RAYS[ray])
        for option in range(_OPTIONS):
            facts[option, _FIRST_RAY + ray] = metres
    for option in range(_OPTIONS):
        facts[option, _NAME] = option
        facts[option, _SPEED] = car.speed
    return _OPTIONS


@inlined
def _move(car: Any, pedal: int, steer: int, seconds: float) -> None:
    along = _ACCELERATION[pedal]
    across = _TURN[steer] * min(car.speed**2 / _TIGHTEST_RADIUS, _GRIP)
    granted = min(_GRIP / math.sqrt(along**2 + across**2), 1.0)  # the share of both that the tyres give
    if car.speed > 0:
        car.heading += granted * across / car.speed * seconds
    car.speed = min(max(car.speed + granted * (along - _SCRUB * abs(across)) * seconds, 0.0), TOP_SPEED)
    metres = car.speed * seconds
    car.x, car.y = car.x + metres * math.cos(car.heading), car.y + metres * math.sin(car.heading)
    car.seconds += seconds


@jitable
def _check_position(world: Any) -> None:
    """Note a crash, or else the way covered and the end of the lap."""
    car = world.car[0]
    course = world.course[0]
    if _at(world, world.clearance, car.x, car.y) < course.radius:
        car.crashed = 1
        return
    # Only differences in progress count, so a circle, or going to and fro over the line, adds up to nothing.
    progress = _at(world, world.progress, car.x, car.y)
    gain = progress - car.progress
    car.covered += course.direction * (gain - course.lap * math.floor(gain / course.lap + 0.5))
    car.progress = progress
    car.finished = car.covered >= course.lap


@method(RacingWorld)
def play(world: Any, option: int) -> float:
    car = world.car[0]
    covered = car.covered
    for _ in range(_SUBSTEPS):
        if not (car.crashed or car.finished):
            _move(car, option // _STEERS, option % _STEERS, 1 / (STEPS_PER_SECOND * _SUBSTEPS))
            _check_position(world)
    car.steps += 1
    return (car.covered - covered) / _METRES_PER_REWARD


@inlined
def _opening(facts: Any, pair: int, sight: float) -> float:
    """How much longer a ray on the right is than its mirror on the left."""
    return min(facts[0, _FRONT_RAY + pair], sight) - min(facts[0, _FRONT_RAY - pair], sight)


@method(RacingWorld)
def rule(world: Any, facts: Any, count: int) -> int:
    """Steer towards open space, at a speed that suits the room ahead."""
    tuning = world.tuning
    pull = tuning.ahead_weight * _opening(facts, _AHEAD_PAIR, tuning.sight)
    pull += tuning.diagonal_weight * _opening(facts, _DIAGONAL_PAIR, tuning.sight)
    pull += tuning.side_weight * _opening(facts, _SIDE_PAIR, tuning.sight)
    steer = _STRAIGHT if abs(pull) <= tuning.dead_band else _RIGHT if pull > 0 else _LEFT
    front = facts[0, _FRONT_RAY]
    longest = max(facts[0, _FRONT_RAY - _AHEAD_PAIR], front, facts[0, _FRONT_RAY + _AHEAD_PAIR])
    room = front + tuning.fan_share * (longest - front)
    excess = facts[0, _SPEED] - tuning.least_speed - tuning.speed_gain * math.sqrt(room)
    pedal = _THROTTLE if excess < 0 else _COAST if excess < tuning.coast_band else _BRAKE
    return pedal * _STEERS + steer


@method(RacingWorld)
def branch(world: Any, twin: Any, stream: int, horizon: int) -> None:
    twin.car[0] = world.car[0]
    twin.car[0].last_step = world.car[0].steps + horizon
    twin.car[0].covered = 0.0  # a rollout drives on past the end of the lap


@method(RacingWorld)
def time(world: Any) -> int:
    return world.car[0].steps


@method(RacingWorld)
def failures(world: Any) -> int:
    return world.car[0].crashed


@method(RacingWorld)
def truncated(world: Any) -> bool:
    car = world.car[0]
    return car.crashed == 0 and car.finished == 0


@method(RacingWorld)
def report(world: Any, totals: Any) -> None:
    """The score is the share of the lap and, for a whole lap, its mean speed as a share of the top speed."""
    car = world.car[0]
    lap = world.course[0].lap
    fraction = min(max(car.covered / lap, 0.0), 1.0)
    score = fraction + (lap / car.seconds / TOP_SPEED if car.finished else 0.0)
    lap_seconds = round(car.seconds, 2) if car.finished else math.nan
    for index, total in enumerate((score, float(car.finished), fraction, lap_seconds)):
        totals[index] = total
