"""Any ROM that ale-py ships, as a game that gives pictures and no facts: atari:NAME."""

import random
import re
import weakref
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode, roms

from oracle.adapters.plain import PlainGame, Rows
from oracle.contract import Picture, Rewind
from oracle.errors import CannotCopyError, GameError
from oracle.schema import NAME_COLUMN, Array, declare
from oracle.settings import Setting
from structured_policy import shown, suggest

FRAMES_A_DECISION = 4
_FRAMES_A_SECOND = 60
_MOST_NOOPS = 30

_spare_emulators: dict[str, list[tuple[ALEInterface, ALEState]]] = defaultdict(list)


def _title(rom: str) -> str:
    return rom.title().replace("_", "")


def _find_rom(name: str) -> str:
    """Case, spaces and underscores do not matter."""
    by_letters = {_title(rom).lower(): rom for rom in roms.get_all_rom_ids()}
    letters = re.sub(r"[\s_-]", "", name).lower()
    if letters not in by_letters:
        raise GameError(f"ale-py has no ROM {shown(name)}; {suggest(name, map(_title, by_letters.values()))}")
    return by_letters[letters]


def _new_emulator(rom: str) -> ALEInterface:
    ALEInterface.setLoggerMode(LoggerMode.Error)
    path = roms.get_rom_path(rom)
    if path is None or ALEInterface.isSupportedROM(path) is None:  # loading it would end the process
        raise GameError(f"ale-py cannot play {_title(rom)} with one player")
    emulator = ALEInterface()
    emulator.setInt("random_seed", 0)
    emulator.setFloat("repeat_action_probability", 0.0)
    emulator.loadROM(path)
    return emulator


def _borrow_emulator(rom: str, borrower: object) -> tuple[ALEInterface, ALEState]:
    """An emulator and its state when it was switched on. Loading a ROM takes as long as a short game."""
    try:
        loan = _spare_emulators[rom].pop()
    except IndexError:
        emulator = _new_emulator(rom)
        loan = emulator, emulator.cloneState(include_rng=True)
    weakref.finalize(borrower, _spare_emulators[rom].append, loan)
    return loan


@cache
def _actions(rom: str) -> dict[str, Action]:
    return {action.name.lower(): action for action in _new_emulator(rom).getMinimalActionSet()}


class AtariGame(PlainGame):
    """A game is all its lives. The emulator takes a seed only as it loads a ROM, so the draws are made here."""

    declared_settings = (
        Setting("sticky", 0.25, "the chance that a frame repeats the last action, not the chosen one", low=0, high=1),
        Setting("max_frames", 108_000, "the cap on a game's length", low=100, high=1e9),
    )
    totals = ("score", "frames")
    has_facts = False
    has_bookmarks = True
    usual_variety = ({"sticky": 0.0}, {"sticky": 0.25})
    failure_cost = 2.0
    evaluation_games = 30
    pictures_per_second = _FRAMES_A_SECOND / FRAMES_A_DECISION
    max_decisions = float("inf")
    _emulator: Any = None

    def __init__(self, name: str, **settings: Any) -> None:
        self._rom = _find_rom(name)
        self.name = f"atari:{_title(self._rom)}"
        super().__init__(**settings)
        self.schema = declare(_actions(self._rom))

    def start(self, seed: int) -> None:
        if self._emulator is None:
            self._emulator, self._switched_on = _borrow_emulator(self._rom, self)
            self._actions = _actions(self._rom)
            self._frames = list(np.zeros((2, *self._emulator.getScreenDims(), 3), np.uint8))
        self._emulator.restoreState(self._switched_on)
        self._emulator.reset_game()
        self._rng = random.Random(seed)
        self._action = Action.NOOP
        self._score = self._frame_count = self._failures = 0
        self._emulator.getScreenRGB(self._frames[0])
        self._lives = self._emulator.lives()
        self._hold(Action.NOOP, self._rng.randint(1, _MOST_NOOPS))

    def _hold(self, action: Action, frames: int) -> float:
        emulator = self._emulator
        sticky = self.settings["sticky"]
        reward = 0
        for left in range(frames - 1, -1, -1):
            if self._action is not action and self._rng.random() >= sticky:
                self._action = action
            reward += emulator.act(self._action)
            if left < len(self._frames):
                emulator.getScreenRGB(self._frames[-1 - left])
        self._score += reward
        self._frame_count += frames
        lives = emulator.lives()
        self._failures += lives < self._lives
        self._lives = lives
        return reward

    def question(self) -> Mapping[str, Any]:
        return {"options": {name: {} for name in self.options}}

    def write_question(self, facts: Array) -> tuple[list[str], Rows]:
        facts[:, NAME_COLUMN] = range(len(facts))
        return list(self.options), ()

    def play(self, option: str) -> tuple[float, bool]:
        reward = self._hold(self._actions[option], FRAMES_A_DECISION)
        return reward, self._emulator.game_over() or self._frame_count >= self.settings["max_frames"]

    def was_truncated(self) -> bool:
        return not self._emulator.game_over()

    def failures(self) -> int:
        return self._failures

    def report(self) -> Mapping[str, float]:
        return {"score": self._score, "frames": self._frame_count}

    def render(self) -> Picture:
        return self._frames[-1]

    def latest_frames(self, world: Any) -> Sequence[Picture]:
        return world.game._frames

    def bookmark(self) -> Rewind:
        memory = dict(vars(self))
        machine = self._emulator.cloneState(include_rng=True)
        draws = self._rng.getstate()
        frames = np.array(self._frames)

        def rewind() -> None:
            vars(self).update(memory, _frames=list(frames.copy()))
            self._emulator.restoreState(machine)
            self._rng.setstate(draws)

        return rewind

    def copy(self, seed: int) -> Self:
        raise CannotCopyError(f"{self.name} cannot be searched: a copy of the emulator knows the game's future")
