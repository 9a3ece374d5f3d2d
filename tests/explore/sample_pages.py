"""The pages that the browser tests open, and the games and decisions behind them."""

import numpy as np
from doors import Doors
from helpers import OFFERS, offer_request, random_policy, write_lines

from policy_lab.explore import explore

HOSTILE = "</script><img src=x onerror=alert(1)>"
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


GAMES = {
    "pacman": (["pacman", "greedy"], {"game": "pacman", "seeds": "100-101"}),
    "tetris": (["tetris", "random"], {"game": "tetris", "max_pieces": TETRIS_PIECES}),
    "racing": (["racing", "random"], {"game": "racing"}),
    "flappy": (["flappy", "random"], {"game": "flappy", "max_pipes": 3}),
    "doors": ([random_policy(Doors.schema), "first"], {"game": DeadlyDoors(rooms=60)}),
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
    players, options = GAMES[name]
    return explore(players, path, **{"seeds": "100", "score_seeds": "100-102", "workers": 1, **options})
