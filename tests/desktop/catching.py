"""A user's game with a picture: a paddle catches a falling ball."""

import random

import numpy as np

from oracle import PlainGame, Setting, declare

COLUMNS = 7
CELL = 8
PADDLE = (240, 240, 240)
BALL = (250, 60, 60)
SKY = (10, 20, 60)


class Catch(PlainGame):
    schema = declare(("left", "right", "stay"), shared={"offset": (-COLUMNS, COLUMNS)})
    declared_settings = (Setting("balls", 3, "in a game", low=1, high=10_000),)
    pictures_per_second = 20

    def start(self, seed):
        self.rng = random.Random(seed)
        self.paddle = COLUMNS // 2
        self.ball = self.rng.randrange(COLUMNS)
        self.row = self.fallen = 0

    def question(self):
        return {"offset": self.ball - self.paddle, "options": {name: {} for name in self.options}}

    def rule(self, state):
        return "stay" if not state["offset"] else "left" if state["offset"] < 0 else "right"

    def play(self, option):
        self.paddle = min(max(self.paddle + (option == "right") - (option == "left"), 0), COLUMNS - 1)
        self.row += 1
        if self.row < COLUMNS:
            return 0, False
        caught = self.ball == self.paddle
        self.ball = self.rng.randrange(COLUMNS)
        self.row = 0
        self.fallen += 1
        return caught, self.fallen == self.settings["balls"]

    def render(self):
        cells = np.full((COLUMNS + 1, COLUMNS, 3), SKY, np.uint8)
        cells[self.row, self.ball] = BALL
        cells[-1, self.paddle] = PADDLE
        return cells.repeat(CELL, 0).repeat(CELL, 1)


class Blind(Catch):
    def render(self):
        return None


def column_of(picture, colour):
    return int(np.nonzero((picture == colour).all(-1))[1][0]) // CELL


def always_left(state):
    return "left"


def hesitant(state):
    """As the rule, but for a ball that is far to the right."""
    return "stay" if state["offset"] > 3 else Catch().rule(state)
