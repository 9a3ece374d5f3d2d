"""The pages that the browser tests open, and the games and decisions behind them."""

import random

import numpy as np
from doors import Doors
from helpers import OFFERS, offer_request, random_policy, write_lines

from oracle import PlainGame, declare
from oracle.games.tetris.keys_game import TetrisKeys
from policy_lab.explore import explore

HOSTILE = "</script><img src=x onerror=alert(1)>"
ORDERS = ["B-17", "0042", "A-3"]
TETRIS_PIECES = 1600  # more than a replay shows


class DeadlyDoors(Doors):
    """A trap costs one of two lives."""

    fact_notes = {"coins": "gold behind the door, in purses", "marked": "whether a skull is painted on it"}

    def start(self, seed):
        super().start(seed)
        self.lost = 0

    def play(self, option):
        reward, _ = super().play(option)
        self.lost += self.trapped
        return reward, self.lost == 2 or self.room == self.settings["rooms"]

    def failures(self):
        return self.lost


class Orchard(PlainGame):
    """Walk along a row of trees to where the apples are. It has objects, pictures, and options named as it goes."""

    schema = declare(each={"steps": (-3, 3)}, shared={"place": (0, 20)}, objects={"offset": (-20, 20), "ripe": bool})
    fact_notes = {"offset": "trees from the picker; negative is to the left"}
    horizon = 2
    max_decisions = 25

    def start(self, seed):
        self.random = random.Random(seed)
        self.place = 10
        self.apples = self.random.sample(range(21), 9)

    def question(self):
        reachable = [tree for tree in range(21) if 0 < abs(tree - self.place) <= 3]
        return {
            "place": self.place,
            "options": {f"tree {tree}": {"steps": tree - self.place} for tree in reachable},
            "objects": [{"offset": tree - self.place, "ripe": tree % 2 == 0} for tree in self.apples],
        }

    def play(self, option):
        self.place = int(option.split()[1])
        found = self.place in self.apples
        self.apples = [tree for tree in self.apples if tree != self.place]
        return float(found), False

    def render(self):
        picture = np.full((50, 21 * 5, 3), (20, 90, 30), np.uint8)
        for tree in self.apples:
            picture[10:15, 5 * tree : 5 * tree + 4] = (220, 40, 40)
        picture[30:45, 5 * self.place : 5 * self.place + 5] = (250, 250, 255)
        return picture


ORCHARD_POLICY = random_policy(Orchard.schema)


def orchard_moments(seed):
    """The state and the picture before each of the model's decisions, and at the end."""
    game = Orchard()
    game.start(seed)
    for _ in range(Orchard.max_decisions + 1):
        yield game.question(), game.render()
        game.play(ORCHARD_POLICY.decide(game.question()).choice)


GAMES = {
    "pacman": (["pacman", "greedy"], {"game": "pacman", "seeds": "100-101"}),
    "tetris": (["tetris", "random"], {"game": "tetris", "max_pieces": TETRIS_PIECES}),
    "racing": (["racing", "random"], {"game": "racing"}),
    "flappy": (["flappy", "random"], {"game": "flappy", "max_pipes": 3}),
    "snake": (["snake", "random"], {"game": "snake", "size": 6}),
    "keys": ([random_policy(TetrisKeys.schema), "rule"], {"game": "tetris-keys", "max_pieces": 20}),
    "platformer": (["platformer", "random"], {"game": "platformer"}),
    "doors": ([random_policy(Doors.schema), "first"], {"game": DeadlyDoors(rooms=60)}),
    "orchard": ([ORCHARD_POLICY, "random"], {"game": Orchard()}),
}
# The rest have tests of their own.
PICTURED = {
    "invaders": (["invaders"], {"game": "atari:SpaceInvaders", "max_frames": 1200, "score_seeds": "100"}),
    "mixed": (["platformer-screen", "platformer"], {"game": "platformer", "score_seeds": "100"}),
    "cartpole": (["random"], {"game": "gym:CartPole-v1"}),
    "boss": (["first"], {"game": "boss", "score_seeds": "100"}),
}
PAGES = [*GAMES, "table"]

OFFERS_POLICY = random_policy(OFFERS)


def offers():
    """Thirty requests. In the second, one option's name is markup."""
    rng = np.random.default_rng(0)
    requests = [offer_request(rng, 3) for _ in range(30)]
    for request in requests:
        for facts in request["options"].values():
            facts["price"] = int(rng.integers(1, 900))
    requests[1]["options"][HOSTILE] = {"price": 7, "colour": "red"}
    return requests


def build(name, folder):
    path = folder / f"{name}.html"
    if name == "table":
        log = write_lines(folder / "offers.jsonl", [{"state": request, "choice": "o1"} for request in offers()])
        return explore([OFFERS_POLICY], path, data=log)
    if name == "orders":
        rows = [f"{order},{shop},{shop == 'north'},{len(shop)}\n" for order in ORDERS for shop in ("north", "east")]
        (folder / "orders.csv").write_text("order,option,chosen,miles\n" + "".join(rows))
        policy = random_policy(declare(each={"miles": (0, 9)}))
        return explore([policy], path, data=folder / "orders.csv", decision="order")
    players, options = (GAMES | PICTURED)[name]
    return explore(players, path, **{"seeds": "100", "score_seeds": "100-102", "workers": 1, **options})
