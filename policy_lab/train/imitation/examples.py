"""A game's recording as a network's inputs and labels, a bounded part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from oracle.schema import NAME_COLUMN
from oracle.sight.mirroring import Mirror
from oracle.sight.recorded import Recorded, game_inputs
from oracle.sight.sight import Sight
from policy_lab.data.recordings.finding import Recording
from policy_lab.data.recordings.observed import Block, Observed
from policy_lab.data.recordings.options import KeyOptions
from policy_lab.train.imitation.splitting import Split
from policy_lab.train.reinforcement.observations import InputRows, Observations
from structured_policy import Schema

IN_MEMORY = 1 << 15  # decisions

_COUNTS = np.dtype([("count", np.int64), ("object_count", np.int64)])


class Mirroring(NamedTuple):
    facts: Mirror
    options: NDArray[np.int64]  # each option's mirror image


@dataclass
class GameData:
    recording: Recording
    sight: Sight
    options: KeyOptions
    observed: Observed
    longest_still: int
    appearance: dict[str, Any]
    split: Split
    mirroring: Mirroring | None
    earlier: Recorded | None  # what the model that is continued keeps of this game
    lag: int = 0  # the player's reaction, in decisions

    @cached_property
    def keeps_own_play(self) -> bool:
        """Whether the model's keys between corrections are labels too, since it would otherwise forget them."""
        return self.earlier is not None and all(take.is_corrections for take in self.recording.takes)

    def recorded(self) -> Recorded:
        """What the new model keeps. Corrections alone show too little of the game to say how it looks."""
        recording = self.recording
        earlier = self.earlier
        seen = earlier if earlier and self.keeps_own_play else self
        fingerprints = [*(earlier.takes if earlier else ()), *(take.fingerprint for take in recording.takes)]
        return Recorded(
            game=recording.game,
            keys=self.options.keys,
            rate=recording.rate,
            frames_per_decision=recording.takes[0].frames_per_decision,
            region=recording.region or (earlier.region if earlier else None),
            reaction_ms=round(1000 * self.lag / recording.rate, 1),
            longest_still=seen.longest_still,
            appearance=seen.appearance,
            takes=tuple(dict.fromkeys(fingerprints)),
        )


class Part(NamedTuple):
    game: int
    block: Block
    is_mirrored: bool = False


def training_parts(games: Sequence[GameData], *, with_validation: bool = False) -> list[Part]:
    return [
        Part(number, block, is_mirrored)
        for number, game in enumerate(games)
        for block in (game.observed.blocks if with_validation else game.split.training)
        for is_mirrored in ((False, True) if game.mirroring else (False,))
    ]


def validation_parts(games: Sequence[GameData]) -> list[Part]:
    return [Part(number, block) for number, game in enumerate(games) for block in game.split.validation]


def in_portions(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    """As few portions of about equal size as fit in memory."""
    count = -(-sum(part.block.stop - part.block.start for part in parts) // IN_MEMORY)
    for number in range(count):
        yield parts[len(parts) * number // count : len(parts) * (number + 1) // count]


class _Scaler:
    """Scales one game's facts into a model's inputs."""

    def __init__(self, model: Schema, game: GameData) -> None:
        self._model = model
        self._given = game_inputs(model, game.recording.game, game.sight)
        rows = np.zeros((len(game.options), len(game.sight.schema.facts)))
        rows[:, NAME_COLUMN] = range(len(rows))
        self._own = np.delete(self._inputs(rows), model.shared_inputs, 1)

    def _inputs(self, rows: np.ndarray) -> NDArray[np.float32]:
        inputs = np.tile(self._given.constants, (len(rows), 1))
        inputs[:, self._given.columns] = self._given.schema.scale(rows)
        return inputs

    def scale(self, rows: np.ndarray, objects: np.ndarray) -> InputRows:
        object_inputs = np.zeros((len(objects), len(self._model.object_inputs)), np.float32)
        object_inputs[:, self._given.object_columns] = self._given.schema.scale_objects(objects)
        shared = self._inputs(rows)[:, self._model.shared_inputs]
        return InputRows(shared, np.tile(self._own, (len(rows), 1)), object_inputs)


class Reader:
    def __init__(self, model: Schema, games: Sequence[GameData], device: torch.device) -> None:
        self.games = games
        self.device = device
        self._scalers = [_Scaler(model, game) for game in games]

    def observations(self, parts: Sequence[Part]) -> Observations:
        inputs = []
        counts = []
        for part in parts:
            game = self.games[part.game]
            rows, objects, object_counts = game.observed.facts(part.block)
            if part.is_mirrored and game.mirroring:
                rows = game.mirroring.facts.rows(rows)
                objects = game.mirroring.facts.objects(objects)
            inputs.append(self._scalers[part.game].scale(rows, objects))
            counts.append(np.column_stack(np.broadcast_arrays(len(game.options), object_counts)))
        joined = InputRows._make(map(np.concatenate, zip(*inputs, strict=True)))
        return Observations(joined, np.concatenate(counts).view(_COUNTS).ravel(), self.device)

    def options_played(self, part: Part, lags: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """So many decisions after each of the part's, and whether that is a label: both (decisions, lags)."""
        game = self.games[part.game]
        later = part.block.decisions[:, None] + np.asarray(lags)
        labels = part.block.take.labels(game.options.keys, np.arange(later.min(), later.max() + 1))
        played = game.options.nearest(labels.played)
        if part.is_mirrored and game.mirroring:
            played = game.mirroring.options[played]
        return played[later - later.min()], labels.usable[later - later.min()]
