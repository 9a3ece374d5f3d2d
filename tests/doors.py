"""A second game, in plain Python: open one of three doors, twelve times. A marked door is usually trapped."""

import copy
import random

from oracle import Setting
from oracle.adapters.plain import PlainGame
from oracle.contract import name_fact
from structured_policy import Fact, Input, Schema

NAMES = ("a", "b", "c")


class Doors(PlainGame):
    name = "doors"
    declared_settings = (Setting("rooms", 12, "how many rooms there are", low=1, high=100),)
    schema = Schema(
        [name_fact(NAMES), Fact("coins", minimum=0), Fact("marked", type="boolean")],
        [Input("coins", "coins", 0, 1, 0.5, 0.5), Input("marked", "marked")],
    )
    totals = ("coins",)
    horizon = 3

    def start(self, seed):
        self.random, self.coins, self.room, self.trapped = random.Random(seed), 0.0, 0, False
        self._furnish()

    def _furnish(self):
        marked = self.random.choice(NAMES)
        self.doors = {name: {"coins": round(self.random.random(), 2), "marked": name == marked} for name in NAMES}

    def question(self):
        return {"options": self.doors}

    def play(self, option):
        door, self.room = self.doors[option], self.room + 1
        self.trapped = self.random.random() < 0.8 * door["marked"]
        reward = 0.0 if self.trapped else door["coins"]
        self.coins += reward
        self._furnish()
        return reward, self.trapped or self.room == self.settings["rooms"]

    def copy(self, seed):
        twin = copy.copy(self)
        twin.random = random.Random(seed)
        return twin

    def report(self):
        return {"coins": self.coins}
