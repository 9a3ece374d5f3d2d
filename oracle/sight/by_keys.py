"""Plays a game with a model whose options are held keys, as a model's are that learnt from a recording."""

from collections.abc import Sequence

import numpy as np

from oracle.contract import Game, Picture
from oracle.errors import GameError
from oracle.keys import Controls
from oracle.schema import Array
from oracle.sight.playing import OnScreen, ScreenWorld
from oracle.sight.recorded import Recorded
from oracle.sight.sight import Sight


class KeyboardWorld(ScreenWorld):
    """Any keys may be held at any time. The game's controls say which of its legal options they mean."""

    def __init__(self, game: Game, sight: Sight, frames: int) -> None:
        super().__init__(game, sight)
        self._controls = Controls(game)
        self._frames = frames
        self._all = np.arange(len(sight.options))

    def start(self, seed: int) -> None:
        super().start(seed)
        self._controls.reset()

    def latest_frames(self) -> Sequence[Picture]:
        return super().latest_frames()[-self._frames :]

    def _offered(self) -> np.ndarray:
        return self._all

    def play(self, option: int) -> float:
        self.observer.note_played(option)
        self._has_looked = False
        legal = [self._game.options[int(index)] for index in self._options]
        return self._world.play(legal.index(self._controls.option(self._sight.options[option], legal, self._world)))

    def rule(self, facts: Array, count: int) -> int:
        raise GameError(f"{self._game.name}: its rule does not play by a model's keys")


class ByKeys(OnScreen):
    def __init__(self, game: Game, sight: Sight, recorded: Recorded) -> None:
        self._recorded = recorded
        super().__init__(game.for_keys(), sight)
        self.rule_names = ()
        vars(self).update(option_notes={}, option_keys={})

    def _check_options(self, game: Game, sight: Sight) -> None:
        keys = Controls(game).keys
        if unknown := sorted(set(self._recorded.keys) - set(keys)):
            raise GameError(f"the model presses {', '.join(unknown)}, but {game.name} has the keys {', '.join(keys)}")

    @property
    def options(self) -> tuple[str, ...]:
        return self.sight.options

    def new_world(self) -> ScreenWorld:
        return KeyboardWorld(self.game, self.sight, self._recorded.frames_per_decision)
