"""Reflexes: the simplest players that can be made of sight's facts and a game's keys.

A reflex steers by the sign of one fact, and taps or holds the game's button. None is written for a game. Training
tries them all, since trial and error on single decisions seldom finds a habit that pays only when it is kept up.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from oracle.contract import Game
from oracle.errors import GameError
from oracle.keys import Controls, held_keys
from oracle.play.question import Question
from oracle.play.teachers import Advice, Teacher
from oracle.schema import NAME_COLUMN
from oracle.sight.learning.aim import SLOWEST_SHOT
from oracle.sight.playing import OnScreen
from oracle.sight.schema import LAST_ACTIONS

_AXES = (("left", "right"), ("up", "down"))
_BUTTON = "space"
_TARGET = "target_bearing"
_TARGET_TOLERANCES = (0.25, 0.5)  # radians
_TOLERANCES = (0.025, 0.06)  # of the picture's longer side
_LEAD = "drift_lead"
_LEAD_TOLERANCES = (0.007, 0.015)  # likewise
# Each object fact that a reflex may steer by, and the urgency that picks its object. With none, it is the nearest.
_OFFSETS = {"dx": None, "dy": None, "row_dx": "row_urgency", "column_dy": "column_urgency"}


@dataclass(frozen=True)
class Reflex(Teacher):
    kind = "reflex"
    gives_probabilities = True

    fact: str
    tolerance: float  # it does not steer while the fact is nearer to 0
    keys: tuple[str, str]  # for a fact below 0, and above
    taps: bool  # whether it lets go of the button in every second decision
    options: tuple[tuple[int, ...], ...]  # without and with the button, for a fact below, near and above 0
    presses: frozenset[int]  # the options that hold the button
    columns: dict[str, int]  # of the shared facts and of the objects'

    def __str__(self) -> str:
        below, above = self.keys
        steering = f"{below} where {self.fact} is under -{self.tolerance:.2g}, {above} where it is as far over"
        return steering + (f", and {_BUTTON} {'tapped' if self.taps else 'held'}" if self.presses else "")

    def _value(self, question: Question) -> float:
        columns = self.columns
        if self.fact == _TARGET:
            return question.facts[0, columns[_TARGET]]
        objects = question.objects[: question.object_count[0]]
        if not len(objects):
            return 0.0
        if self.fact == _LEAD:
            return self._least_lead(objects)
        urgency = _OFFSETS[self.fact]
        ranks = objects[:, columns[urgency]] if urgency else -np.hypot(*objects[:, [columns["dx"], columns["dy"]]].T)
        return objects[ranks.argmax(), columns[self.fact]]

    def _least_lead(self, objects: np.ndarray) -> float:
        """Among the things ahead that are no shots, which travel along the line of fire."""
        ahead, speed, leads = objects[:, [self.columns[name] for name in ("ahead", "v_ahead", _LEAD)]].T
        return min(leads[(ahead > 0) & (np.abs(speed) < SLOWEST_SHOT)], key=abs, default=0.0)

    def consult(self, game: Game, world: Any, question: Question, count: int) -> Advice:
        value = self._value(question)
        lets_go = self.taps and question.facts[0, self.columns[LAST_ACTIONS[0]]] in self.presses
        side = 1 + int(value > self.tolerance) - int(value < -self.tolerance)
        row = int(np.argmax(question.facts[:count, NAME_COLUMN] == self.options[not lets_go][side]))
        return Advice(row, [float(each == row) for each in range(count)])


def all_reflexes(game: Game) -> list[Reflex]:
    """There are none unless the game is seen as objects on a screen, and has a pair of opposite arrow keys."""
    if not isinstance(game, OnScreen) or game.sight.board:
        return []
    try:
        controls = Controls(game.game)
    except GameError:  # it has more options than there are keys
        return []
    schema = game.schema
    columns = {fact.name: column for facts in (schema.facts, schema.object_facts) for column, fact in enumerate(facts)}
    presses = frozenset(
        number for number, option in enumerate(game.options) if _BUTTON in held_keys(controls.option_keys[option])
    )
    steering = [(fact, share * max(game.sight.size)) for fact, share in product(_OFFSETS, _TOLERANCES)]
    if game.sight.turns:
        steering += [(_TARGET, tolerance) for tolerance in _TARGET_TOLERANCES]
    elif len(game.sight.aims):
        steering += [(_LEAD, share * max(game.sight.size)) for share in _LEAD_TOLERANCES]
    axes = [axis for axis in _AXES if set(axis) <= set(controls.keys)]
    reflexes = []
    for (below, above), (fact, tolerance) in product([*axes, *(axis[::-1] for axis in axes)], steering):
        options = tuple(
            tuple(game.options.index(controls.option([*button, *arrow])) for arrow in ([below], [], [above]))
            for button in ([], [_BUTTON])
        )
        for taps in (True, False) if presses else (False,):
            reflexes.append(Reflex(fact, tolerance, (below, above), taps, options, presses, columns))
    return reflexes
