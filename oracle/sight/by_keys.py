"""Plays a game with a model whose options are held keys, as a model's are that learnt from a recording."""

from collections.abc import Sequence

import numpy as np

from oracle.contract import Game, Picture
from oracle.errors import CannotCopyError, GameError
from oracle.keys import Controls
from oracle.schema import Array
from oracle.sight.playing import OnScreen, ScreenWorld
from oracle.sight.recorded import Recorded
from oracle.sight.sight import Sight


class KeyboardWorld(ScreenWorld):
    """Any keys may be held at any time. The game's controls say which of its legal options they mean."""

    def __init__(self, game: Game, sight: Sight, recorded: Recorded) -> None:
        super().__init__(game, sight)
        self._controls = Controls(game)
        self._recorded = recorded
        self._key_sets: np.ndarray | None = None  # that the waiting question offers

    def start(self, seed: int) -> None:
        super().start(seed)
        self._controls.reset()
        self._stalls = self._recorded.stall_breaker()
        self._key_sets = None
        self._last: int | None = None

    def latest_frames(self) -> Sequence[Picture]:
        return super().latest_frames()[-self._recorded.frames_per_decision :]

    def _offered(self) -> np.ndarray:
        if self._key_sets is None:
            every = range(len(self._sight.options))
            self._key_sets = np.array(self._stalls.offered(self.latest_frames()[-1], every, self._last))
        return self._key_sets

    def play(self, option: int) -> float:
        self._last = int(self._offered()[option])
        self.observer.note_played(self._last)
        self._has_looked = False
        self._key_sets = None
        legal = [self._game.options[int(index)] for index in self._options]
        meant = self._controls.option(self._sight.options[self._last], legal, self._world)
        return self._world.play(legal.index(meant))

    def branch(self, twin: ScreenWorld, stream: int, horizon: int) -> None:
        raise CannotCopyError(f"{self._game.name} cannot be searched while it is played by a model's keys")

    def bookmark(self) -> None:
        return None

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
        return KeyboardWorld(self.game, self.sight, self._recorded)
