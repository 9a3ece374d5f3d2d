"""Plays games for a data set, split by split, and stores the decisions that are new."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oracle import seeds
from oracle.contract import Game
from oracle.parallel.workers import Workers
from oracle.play.arena import Arena, Sampling, TeacherSpec
from oracle.play.log import Kept
from oracle.play.players import PlayerSpec
from oracle.play.teachers import Teacher
from policy_lab.client import ServerTeacher
from policy_lab.data.dataset import SPLITS, ContentHash
from policy_lab.data.decisions import Decisions, fitted_temperature
from policy_lab.data.draft import Draft, SplitProgress
from policy_lab.data.labelling import FEWEST_GAMES, as_decisions
from policy_lab.data.novelty import Keys, Seen, keys_of
from policy_lab.data.shards import to_parquet
from policy_lab.outputs import figure, progress_bar
from policy_lab.recipes import DataRecipe

_SEEDS = dict(zip(SPLITS, (seeds.TRAINING, seeds.VALIDATION, seeds.TEST), strict=True))
_TIME_SHARES = dict(zip(SPLITS, (0.8, 0.5, 1.0), strict=True))  # of the time that is left
# A small game has only so many situations. Once so few of the decisions of so many games are new, repeats are kept.
_WINDOW_GAMES = 50
_FEWEST_NEW = 0.02
_MOST_SILENT_GAMES = 1000  # that give no decision at all
_NUMBERS_PER_GAME = 1 << 22
_USUAL_ROWS = 32  # options or objects of a decision, where a game does not say
# A shard ends at this size or this age, so a kill loses little even of a slow teacher's work.
_NUMBERS_PER_SHARD = 1 << 22
_SECONDS_PER_SHARD = 30
_TEMPERATURE_FROM = 20_000  # the first decisions


class _LabelledGame(NamedTuple):
    kept: Kept
    keys: Keys
    score: float
    out_of_time: bool


def _play(players: Sequence[PlayerSpec], teacher: TeacherSpec, game: Game, task: tuple[int, Sampling]) -> _LabelledGame:
    seed, sampling = task
    played = Arena(game, players[seed % len(players)], teacher, sampling).play(seed)
    keys = keys_of(as_decisions(game, [played.kept], [seed], None))
    return _LabelledGame(played.kept, keys, float(played.totals[0]), played.out_of_time)


def _numbers_in(game: Game, kept: Kept) -> int:
    return len(kept.own) * len(game.schema.facts) + kept.objects.size


class Collection:
    def __init__(
        self,
        game: Game,
        recipe: DataRecipe,
        players: Sequence[PlayerSpec],
        teacher: TeacherSpec,
        draft: Draft,
        workers: Workers,
    ) -> None:
        self._game = game
        self._recipe = recipe
        self._play = partial(_play, players, teacher)
        self._draft = draft
        self._workers = workers
        self._is_server = isinstance(teacher, ServerTeacher)
        gives_probabilities = isinstance(teacher, Teacher) and teacher.gives_probabilities
        self._temperature = None if gives_probabilities else recipe.temperature or 1.0
        self._seen = Seen()
        self._hashes = {split: ContentHash() for split in SPLITS}

    def _stored(self, split: str) -> Iterator[Decisions]:
        return self._draft.read(split, self._game.schema, self._temperature)

    def _tasks(self, split: str, wanted: int, deadline: float) -> Iterator[tuple[int, Sampling]]:
        schema = self._game.schema
        progress = self._draft.splits[split]
        numbers = (len(self._game.options) or _USUAL_ROWS) * len(schema.facts) + _USUAL_ROWS * len(schema.object_facts)
        most = max(min(wanted // FEWEST_GAMES, _NUMBERS_PER_GAME // numbers), 1)
        sampling = Sampling(self._recipe.rate, labelled=True, slips=self._recipe.slips, most=most, deadline=deadline)
        for seed in _SEEDS[split][progress.games :]:
            if self._is_server:  # its answers are paid for, and its games are played one by one
                sampling = sampling._replace(most=min(most, wanted - progress.decisions))
            yield seed, sampling

    def _select(self, progress: SplitProgress, labelled: _LabelledGame, wanted: int) -> Kept:
        """The game's decisions that go into the data. `progress` counts them."""
        offered = len(labelled.keys)
        new = self._seen.new(labelled.keys)
        taken = (np.arange(offered) if progress.keeps_repeats else new)[: wanted - progress.decisions]
        self._seen.add(labelled.keys[taken])
        progress.games += 1
        progress.decisions += len(taken)
        progress.lately_offered += offered
        progress.lately_new += len(new)
        if progress.games % _WINDOW_GAMES == 0:
            progress.keeps_repeats |= progress.lately_new < _FEWEST_NEW * progress.lately_offered
            progress.done = progress.decisions == 0 and progress.games >= _MOST_SILENT_GAMES
            progress.lately_offered = progress.lately_new = 0
        return labelled.kept.only(np.isin(np.arange(offered), taken))

    def _store(self, split: str, games: list[Kept]) -> None:
        """`games` are the latest that the split's progress counts."""
        progress = self._draft.splits[split]
        used = _SEEDS[split][progress.games - len(games) : progress.games]
        found = as_decisions(self._game, games, used, self._temperature)
        shard = None
        if len(found) or (progress.done and not progress.shards):
            ticks = np.concatenate([kept.notes["time"] for kept in games])
            players = [self._recipe.players[seed % len(self._recipe.players)] for seed in found.groups.tolist()]
            shard = to_parquet(found, ticks, players)
            self._hashes[split].add(found)
        self._draft.add(split, shard)

    def _gather(self, split: str, wanted: int, deadline: float) -> None:
        progress = self._draft.splits[split]
        games: list[Kept] = []
        numbers = 0
        shard_began = None
        best_score = -math.inf
        results = self._workers.map(self._play, self._game, self._tasks(split, wanted, deadline))
        with closing(results), progress_bar(f"collect {split}", wanted, progress.decisions, "decision") as bar:
            for labelled in results:
                shard_began = shard_began or time.monotonic()  # not before the first game, which may be compiled
                games.append(self._select(progress, labelled, wanted))
                numbers += _numbers_in(self._game, games[-1])
                best_score = max(best_score, labelled.score)
                bar.set_postfix_str(f"best {self._game.totals[0]} {figure(best_score)}", refresh=False)
                bar.update(len(games[-1].notes))
                has_no_seeds = progress.games == len(_SEEDS[split])
                progress.done |= progress.decisions == wanted or has_no_seeds or labelled.out_of_time
                if (
                    progress.done
                    or numbers >= _NUMBERS_PER_SHARD
                    or time.monotonic() > shard_began + _SECONDS_PER_SHARD
                ):
                    self._store(split, games)
                    games = []
                    numbers = 0
                    shard_began = time.monotonic()
                if progress.done:
                    return

    def fill(self, split: str, deadline: float) -> dict[str, Any]:
        """Finish a split within its share of the time, and return its entry in the manifest."""
        progress = self._draft.splits[split]
        progress.keeps_repeats |= self._recipe.repeats or self._draft.splits["train"].keeps_repeats
        for found in self._stored(split):
            self._hashes[split].add(found)
            self._seen.add(keys_of(found))
        if not progress.done:
            now = time.time()
            wanted = self._recipe.decisions if split == "train" else self._recipe.held_out
            self._gather(split, wanted, now + (deadline - now) * _TIME_SHARES[split])
        return {
            "decisions": progress.decisions,
            "seeds": seeds.span_text(_SEEDS[split][: progress.games]),
            "repeats": progress.keeps_repeats,
            "shards": progress.shards,
            "sha256": self._hashes[split].hexdigest(),
        }

    def temperature(self) -> float | None:
        """What makes the values soft labels. None where the labels are probabilities."""
        if self._temperature is None or self._recipe.temperature or not self._draft.splits["train"].decisions:
            return self._temperature
        parts: list[Decisions] = []
        for part in self._stored("train"):
            parts.append(part)
            if sum(map(len, parts)) >= _TEMPERATURE_FROM:
                break
        first = Decisions.join(parts)
        return fitted_temperature(first.take(np.arange(min(len(first), _TEMPERATURE_FROM))))
