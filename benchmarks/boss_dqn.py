"""RL Cuphead's method on the game `boss`: python benchmarks/boss_dqn.py [tune]

It is a DQN of 4→128→64 on the player's position and the offset to the nearest enemy, with four actions, for 3,500
fights. It is given the true positions, so no detector holds it back. `tune` tries each of CANDIDATES, and judges them
on validation seeds. Without it, the best of those is trained and then evaluated.
"""

import math
import sys
from itertools import pairwise
from typing import Any, NamedTuple

import numba
import numpy as np

from oracle import seeds
from oracle.games import make_game
from oracle.games.boss.state import COMMAND_FRAMES, HEIGHT, LAST_FRAME, OPTION_NAMES, WIDTH, Kind
from policy_lab.report.cards import markdown_table

FIGHTS = 3500
ACTIONS = tuple(OPTION_NAMES.index(name) for name in ("left", "right", "jump", "none"))
WIDTHS = (4, 128, 64, len(ACTIONS))
BATCH = 64
DECISIONS_AN_UPDATE = 4
TARGET_UPDATES = 500  # between two copies of the network to its target
REPLAY = 100_000
CHECK_FIGHTS = 250  # between two validations; the best network by those is kept
VALIDATION = seeds.VALIDATION[:100]

STEP = np.dtype(
    [
        *((name, np.float32, WIDTHS[0]) for name in ("before", "after")),
        ("action", np.int64),
        *((name, np.float32) for name in ("reward", "goes_on")),
    ]
)


class Settings(NamedTuple):
    learning_rate: float = 0.001
    discount: float = 0.95
    exploring_fights: int = 1500  # over which the share of random actions falls from 1 to `last_epsilon`
    last_epsilon: float = 0.02
    hit_cost: float = 0.0  # on top of the game's own


CANDIDATES = (
    Settings(),
    Settings(discount=0.99),
    Settings(discount=0.9),
    Settings(learning_rate=0.0003),
    Settings(hit_cost=3.0),
    Settings(exploring_fights=500),
)
BEST = CANDIDATES[-1]


@numba.njit
def _observe(world: Any, inputs: Any) -> None:
    count = world.look_around()
    player = world.sighted[count - 1]
    inputs[0] = 4 * player.x / WIDTH - 2
    inputs[1] = 8 * player.y / HEIGHT - 6
    least = math.inf
    for other in world.sighted[: count - 1]:
        distance = math.hypot(other.x - player.x, other.y - player.y)
        if other.kind != Kind.WARNING.value and distance < least:
            least = distance
            inputs[2] = (other.x - player.x) / 64
            inputs[3] = (other.y - player.y) / 32


@numba.njit
def _fight(world: Any, seed: int, layers: Any, epsilon: float, hit_cost: float, steps: Any) -> int:
    np.random.seed(seed)
    world.start(seed)
    count = 0
    while not world.ended():
        step = steps[count]
        _observe(world, step.before)
        values = step.before.copy()
        for number, (weight, bias) in enumerate(layers):
            values = (np.maximum(values, np.float32(0)) if number else values) @ weight + bias
        step.action = np.random.randint(len(ACTIONS)) if np.random.random() < epsilon else values.argmax()
        hits = world.failures()
        step.reward = world.play(ACTIONS[step.action])
        step.reward -= hit_cost * (world.failures() - hits)
        _observe(world, step.after)
        step.goes_on = not world.ended() or world.truncated()
        count += 1
    return count


class Network:
    """Its layers are views of one flat array, which Adam updates at once."""

    def __init__(self) -> None:
        self.flat = np.zeros(sum((ins + 1) * outs for ins, outs in pairwise(WIDTHS)), np.float32)
        blocks = np.split(self.flat, np.cumsum([(ins + 1) * outs for ins, outs in pairwise(WIDTHS)])[:-1])
        shaped = [block.reshape(-1, outs) for block, outs in zip(blocks, WIDTHS[1:], strict=True)]
        self.layers = tuple((block[:-1], block[-1]) for block in shaped)

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, each hidden layer's outputs, and the actions' values."""
        found = [inputs]
        for number, (weight, bias) in enumerate(self.layers, 1):
            outputs = found[-1] @ weight + bias
            found.append(outputs if number == len(self.layers) else np.maximum(outputs, 0))
        return found


class Learner:
    """Deep Q-learning with a target network, Huber's loss and Adam."""

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self.network = Network()
        for weight, _ in self.network.layers:
            weight[:] = rng.uniform(-1, 1, weight.shape) / math.sqrt(len(weight))
        self._settings = settings
        self._target = Network()
        self._gradient = Network()
        self._mean = np.zeros_like(self.network.flat)
        self._square = np.zeros_like(self.network.flat)
        self._updates = 0

    def _find_gradient(self, batch: np.ndarray) -> None:
        later = self._target.activations(batch["after"])[-1].max(1)
        wanted = batch["reward"] + self._settings.discount * batch["goes_on"] * later
        *inputs, values = self.network.activations(batch["before"])
        taken = (np.arange(len(batch)), batch["action"])
        error = np.zeros_like(values)
        error[taken] = (values[taken] - wanted).clip(-1, 1) / len(batch)
        for number in reversed(range(len(inputs))):
            weight, bias = self._gradient.layers[number]
            np.matmul(inputs[number].T, error, out=weight)
            error.sum(0, out=bias)
            if number:
                error = error @ self.network.layers[number][0].T * (inputs[number] > 0)

    def update(self, batch: np.ndarray) -> None:
        if self._updates % TARGET_UPDATES == 0:
            self._target.flat[:] = self.network.flat
        self._updates += 1
        self._find_gradient(batch)
        gradient = self._gradient.flat + np.float32(1e-12)  # a dead unit's moments would decay to slow subnormals
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        rate = self._settings.learning_rate * math.sqrt(1 - 0.999**self._updates) / (1 - 0.9**self._updates)
        self.network.flat -= rate * self._mean / (np.sqrt(self._square) + 1e-8)


def _new_steps() -> np.ndarray:
    return np.zeros(LAST_FRAME // COMMAND_FRAMES, STEP)


def judge(network: Network, fight_seeds: range) -> tuple[float, float, float]:
    """The shares of fights won, of the boss's health taken, and of fights that reach the third phase."""
    game = make_game("boss")
    world = game.new_world()
    totals = np.zeros((len(fight_seeds), len(game.totals)))
    for seed, row in zip(fight_seeds, totals, strict=True):
        _fight(world, seed, network.layers, 0.0, 0.0, _new_steps())
        world.report(row)
    columns = dict(zip(game.totals, totals.T, strict=True))
    return columns["won"].mean(), columns["damage"].mean(), (columns["phase"] == 3).mean()


def train(settings: Settings) -> Network:
    rng = np.random.default_rng(0)
    learner = Learner(settings, rng)
    world = make_game("boss").new_world()
    steps = _new_steps()
    replay = np.zeros(REPLAY, STEP)
    played = 0
    best = Network()
    best_score = (-1.0, 0.0, 0.0)
    for number, seed in enumerate(seeds.TRAINING[:FIGHTS], 1):
        epsilon = max(1 - number / settings.exploring_fights, settings.last_epsilon)
        count = _fight(world, seed, learner.network.layers, epsilon, settings.hit_cost, steps)
        replay[np.arange(played, played + count) % REPLAY] = steps[:count]
        played += count
        for rows in rng.integers(min(played, REPLAY), size=(count // DECISIONS_AN_UPDATE, BATCH)):
            learner.update(replay.take(rows))
        if number % CHECK_FIGHTS == 0 and (score := judge(learner.network, VALIDATION)) > best_score:
            best_score = score
            best.flat[:] = learner.network.flat
    return best


if __name__ == "__main__":
    tuning = sys.argv[1:] == ["tune"]
    table = []
    for candidate in CANDIDATES if tuning else (BEST,):
        shares = judge(train(candidate), VALIDATION if tuning else seeds.EVALUATION)
        table.append([candidate, *(f"{share:.1%}" for share in shares)])
        print(*table[-1], file=sys.stderr)
    print(markdown_table(("settings", "won", "damage", "reached phase 3"), table))
