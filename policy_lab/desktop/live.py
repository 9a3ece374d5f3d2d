"""A game in progress that is played a move at a time, and drawn after each."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Game, Picture
from oracle.errors import GameError
from oracle.games import GameLike, make_game
from oracle.keys import Controls
from oracle.play.arena import new_world
from oracle.play.question import ask, new_question
from oracle.schema import NAME_COLUMN
from oracle.sight.observer import checked_frames
from oracle.sight.playing import OnScreen
from structured_policy import RequestError

_MOST_DECISIONS_A_SECOND = 240
_NO_HORIZON = 1 << 40


class Move(NamedTuple):
    option: str
    keys: frozenset[str]  # that were held for it


def own_game(game: GameLike, settings: Mapping[str, Any]) -> Game:
    """Without the sight that a game of pictures alone is otherwise given, which would take seconds to learn."""
    made = make_game(game, **settings)
    return made.game if isinstance(made, OnScreen) else made


def keyed(game: Game) -> Game:
    """The game as it is played by keys. A setting that this would undo is refused, not ignored."""
    made = game.for_keys()
    for setting in game.declared_settings:
        chosen = game.chosen_settings.get(setting.name)
        if chosen is not None and made.settings.get(setting.name) != chosen:
            raise GameError(f"{setting.flag} does not apply when {game.name} is played by keys; leave it out")
    if not 0 < made.pictures_per_second <= _MOST_DECISIONS_A_SECOND:
        raise GameError(f"{game.name}: pictures_per_second must be above 0 and at most {_MOST_DECISIONS_A_SECOND}")
    return made


class LiveGame:
    def __init__(self, game: Game, *, has_keys: bool = True) -> None:
        """A game that is only watched needs no keys."""
        self.game = game
        self.controls = Controls(game) if has_keys else None
        self.world: Any = new_world(game)
        self.question = new_question(game)
        self._legal: list[str] | None = None

    def start(self, seed: int) -> None:
        self.world.start(seed)
        self._legal = None
        if self.controls:
            self.controls.reset()

    def copy(self) -> "LiveGame":
        """With no keys, and with random draws of its own."""
        copy = LiveGame(self.game, has_keys=False)
        self.world.branch(copy.world, 0, _NO_HORIZON)
        return copy

    def legal(self) -> list[str]:
        """The waiting question's options, by row. This fills `question`."""
        if self._legal is None:
            rows = self.question.facts[: ask(self.world, self.question)]
            options = self.game.options
            self._legal = [options[int(index)] for index in rows[:, NAME_COLUMN]] if options else self.world.names
        return self._legal

    def frames(self) -> list[Picture]:
        """The latest pictures, oldest first."""
        frames = self.game.latest_frames(self.world)
        if frames is None:
            raise GameError(f"{self.game.name} has no picture; give it a render() that returns RGB bytes")
        try:
            return checked_frames(frames, None)
        except RequestError as error:
            raise GameError(f"{self.game.name}: {error}") from None

    def move_by_keys(self, keys: Iterable[str]) -> Move:
        assert self.controls
        held = keys if isinstance(keys, frozenset) else list(keys)
        return Move(self.controls.option(held, self.legal(), self.world), frozenset(held))

    def move_by_option(self, option: str) -> Move:
        return Move(option, self.controls.keys_of(option, self.world) if self.controls else frozenset())

    def play(self, option: str) -> None:
        self.world.play(self.legal().index(option))
        self._legal = None

    def play_frame(self, option: str) -> None:
        """In a `Framed` game."""
        self.game.play_frame(self.world, option)  # type: ignore[attr-defined]
        self._legal = None

    def totals(self) -> dict[str, float | None]:
        totals = np.zeros(len(self.game.totals))
        self.world.report(totals)
        return {
            name: None if np.isnan(each) else float(each) for name, each in zip(self.game.totals, totals, strict=True)
        }
