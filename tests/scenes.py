"""Small drawn games whose every object is known, for sight's tests."""

import random
from functools import cache

import numpy as np

from oracle import PlainGame, declare
from oracle.games import make_game

MOVES = {"left": -4, "right": 4, "stay": 0}
RED, WHITE, YELLOW, GREEN, BLUE = (220, 30, 30), (250, 250, 250), (240, 220, 20), (20, 200, 60), (40, 60, 250)


def paint(picture, left, top, width, height, colour):
    picture[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)] = colour


class Catch(PlainGame):
    """A basket of two colours catches fruit. A look-alike wanders above it, a moth flickers, and bricks go."""

    schema = declare(MOVES, shared={"offset": (-96, 96)})
    max_decisions = 120
    brick_lifetime = 30
    backdrop = np.zeros((96, 96, 3), np.uint8)

    def start(self, seed):
        self.rng = random.Random(seed)
        self.x = self.twin = 44
        self.fruit = [self.rng.randrange(8, 84), 40]
        self.moth = self.rng.randrange(80)
        self.bricks = 12
        self.steps = 0

    def question(self):
        return {"offset": self.fruit[0] - self.x - 4, "options": {name: {} for name in MOVES}}

    def rule(self, state):
        return "stay" if abs(state["offset"]) < 3 else "left" if state["offset"] < 0 else "right"

    def play(self, option):
        self.steps += 1
        self.x = min(max(self.x + MOVES[option], 0), 84)
        self.twin = min(max(self.twin + self.rng.choice((-4, 0, 4)), 0), 84)
        self.moth = (self.moth + 2) % 88
        self.fruit[1] += 5
        if self.steps % self.brick_lifetime == 0:
            self.bricks -= 1
        if self.fruit[1] < 84:
            return 0, False
        caught = abs(self.fruit[0] - self.x - 4) <= 8
        self.fruit = [self.rng.randrange(8, 84), 40]
        return float(caught), False

    def render(self, has_moth=True):
        picture = self.backdrop.copy()
        paint(picture, 0, 16, 8 * self.bricks, 6, BLUE)
        for place, digit in enumerate(f"{self.steps // 3:02}"):
            paint(picture, 36 + 12 * place, 1, 2 + int(digit) % 5, 6, YELLOW)
        for left, top in ((self.x, 88), (self.twin, 32)):
            paint(picture, left, top, 12, 3, RED)
            paint(picture, left, top + 3, 12, 3, WHITE)
        paint(picture, *self.fruit, 4, 4, YELLOW)
        if has_moth:
            paint(picture, self.moth, 25, 6, 4, GREEN)
        return picture

    def latest_frames(self, world):
        has_moth = world.game.steps % 2 == 0
        return [world.game.render(has_moth), world.game.render(not has_moth)]


class CatchOnPicture(Catch):
    brick_lifetime = 1000
    backdrop = np.random.default_rng(0).integers(60, 180, (96, 96, 3), np.uint8)


class Runner(PlainGame):
    """The view follows a runner past pillars, under far clouds. A bird flies at 3 pixels a decision."""

    schema = declare(MOVES, shared={"x": (-1000, 1000)})
    max_decisions = 100
    pillars = np.cumsum(np.random.default_rng(1).integers(20, 50, 100)) - 1700

    def start(self, seed):
        self.x = 0
        self.bird = seed % 100
        self.steps = 0

    def question(self):
        return {"x": self.x, "options": {name: {} for name in MOVES}}

    def play(self, option):
        self.steps += 1
        self.x += 2 * MOVES[option]
        self.bird += 3
        return MOVES[option], False

    def render(self):
        picture = np.full((96, 160, 3), (120, 180, 240), np.uint8)
        for cloud in range(-600, 600, 70):
            paint(picture, cloud - self.x // 4, 4, 30, 8, WHITE)
        for pillar in self.pillars.tolist():
            paint(picture, pillar - self.x, 64, 10 + pillar % 5, 32, (130, 80, 30))
        paint(picture, (self.bird - self.x) % 150, 24, 6, 4, YELLOW)
        paint(picture, 76, 50 + self.steps % 2 * 2, 8, 5, RED)
        paint(picture, 76, 55 + self.steps % 2 * 2, 8, 5, BLUE)
        return picture


@cache
def on_screen(kind):
    return make_game(kind, see="screen")
