"""A program at a game's controls, with a person's reaction time and slips if they are asked for."""

import random
from collections import deque
from typing import Protocol

import numpy as np

from oracle.check import check_for_search
from oracle.contract import Game, World
from oracle.errors import GameError
from oracle.jit.compiler import entry
from oracle.keys import held_keys
from oracle.play.players import PlayerSpec, choose, make_player
from oracle.play.search import SearchSettings, make_search, search_options
from oracle.play.teachers import Teacher
from oracle.sight.policy import ScreenPolicy
from oracle.sight.recorded import Recorded, for_game
from policy_lab.client import is_url
from policy_lab.desktop.live import LiveGame, Move
from policy_lab.desktop.take import PlayerInfo
from policy_lab.players import PlayerName, find_player, find_teacher, identify_player
from structured_policy import SIGHT_FILE, Policy


class _Chooser(Protocol):
    def start(self, seed: int) -> None: ...

    def choose(self, live: LiveGame, played: str | None) -> Move:
        """`played` is the last option that the game got."""


class _ByFacts:
    def __init__(self, game: Game, spec: PlayerSpec) -> None:
        if spec == "oracle":
            check_for_search(game)
        if isinstance(spec, Teacher) and not game.has_facts:
            raise GameError(f"{game.name} gives only pictures, so its player must be a model, random or first")
        self._teacher = spec if isinstance(spec, Teacher) else None
        self._search = make_search(game, SearchSettings()) if spec == "oracle" else None
        self._player = self._search.player if self._search else make_player(game, spec)
        self._values = np.zeros(game.option_limit)

    def start(self, seed: int) -> None:
        self._player.stream[0] = seed

    def _row(self, live: LiveGame, count: int) -> int:
        world: World = live.world
        if self._teacher:
            return self._teacher.consult(live.game, world, live.question, count).row
        if self._search:
            search = entry(search_options, type(world)) if live.game.compiled else search_options
            return search(self._search, world, count, self._values)
        return choose(self._player, world, live.question, count)

    def choose(self, live: LiveGame, played: str | None) -> Move:
        legal = live.legal()
        return live.move_by_option(legal[self._row(live, len(legal))])


class _BySight:
    def __init__(self, policy: Policy) -> None:
        self._screen = ScreenPolicy(policy)

    def start(self, seed: int) -> None:
        self._screen.reset()

    def choose(self, live: LiveGame, played: str | None) -> Move:
        return live.move_by_option(self._screen.decide(live.frames(), played=played, options=live.legal()).choice)


class _ByKeys:
    """A model that learnt from a recording, so that its options are keys."""

    def __init__(self, policy: Policy, recorded: Recorded) -> None:
        self._screen = ScreenPolicy(policy)
        self._frames = recorded.frames_per_decision

    def start(self, seed: int) -> None:
        self._screen.reset()

    def choose(self, live: LiveGame, played: str | None) -> Move:
        return live.move_by_keys(held_keys(self._screen.decide(live.frames()[-self._frames :]).choice))


def player_name(player: PlayerName) -> str:
    return "model" if isinstance(player, Policy) else str(getattr(player, "__name__", player))


def _chooser(game: Game, player: PlayerName, game_name: str | None) -> tuple[Game, _Chooser]:
    if is_url(player):  # as a teacher it is not timed, so the game waits for its answers
        return game, _ByFacts(game, find_teacher(game, str(player)))
    if game_name and isinstance(model := identify_player(game, player), Policy):
        player = for_game(model, game_name)
    set_up, spec = find_player(game, player)
    if not (isinstance(spec, Policy) and SIGHT_FILE in spec.companions):
        return set_up, _ByFacts(set_up, spec)
    recorded = Recorded.of(spec)
    return game, _ByKeys(spec, recorded) if recorded else _BySight(spec)


class Program:
    def __init__(
        self, game: Game, player: PlayerName, game_name: str | None = None, reaction_ms: float = 0.0, noise: float = 0.0
    ) -> None:
        """Its `game` is this one, set up for the player."""
        self.game, self._chooser = _chooser(game, player, game_name)
        self._delay = round(reaction_ms / 1000 * game.pictures_per_second)  # keys take effect only at a decision
        self.info = PlayerInfo(player_name(player), round(self._delay / game.pictures_per_second * 1000, 1), noise)
        self.needs_keys = bool(self._delay) or isinstance(self._chooser, _ByKeys)

    def start(self, seed: int) -> None:
        self._chooser.start(seed)
        self._rng = random.Random(f"noise {seed}")  # apart from a game's own draws from that seed
        self._on_their_way: deque[frozenset[str]] = deque([frozenset()] * self._delay)

    def move(self, live: LiveGame, played: str | None) -> Move:
        move = self._chooser.choose(live, played)
        if self._rng.random() < self.info.noise:
            move = live.move_by_option(self._rng.choice(live.legal()))
        if not self._delay:
            return move
        self._on_their_way.append(move.keys)
        return live.move_by_keys(self._on_their_way.popleft())
