"""Play games, have a teacher label their decisions, and write a data set."""

import json
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from oracle import seeds
from oracle.check import check_unless_built_in
from oracle.contract import Game
from oracle.games import GameLike, make_game
from oracle.importing import is_attribute
from oracle.parallel.workers import Workers
from oracle.play.arena import Arena, Played, PlayerSpec, Sampling, Teacher
from oracle.play.teachers import TaughtGame, TeacherFunction
from oracle.variety import without
from policy_lab.client import DecisionServer, ServedGame, is_url
from policy_lab.data import dataset
from policy_lab.data.dataset import ContentHash, DataSet
from policy_lab.data.decisions import DataError, Decisions, fitted_temperature
from policy_lab.data.draft import DRAFT, Draft, check_same_run
from policy_lab.data.labelling import as_decisions
from policy_lab.data.novelty import MAX_DECISIONS, Keys, Seen, keys_of
from policy_lab.evaluate import find_player
from policy_lab.outputs import PathLike, output_path, progress_bar, say
from policy_lab.recipes import DataRecipe, Recipe, find_recipe
from policy_lab.report.game_cards import data_card
from structured_policy import PolicyError, shown

_SEEDS = dict(zip(dataset.SPLITS, (seeds.TRAINING, seeds.VALIDATION, seeds.TEST), strict=True))
# A small game has only so many situations: stop once so many games in a row add none.
_FRUITLESS_GAMES = 50
_MOST_HELD_OUT = 50_000
_FEWEST_GAMES = 4  # that a split comes from, however long games are
_NUMBERS_PER_GAME = 1 << 22
# A shard ends at this size or this age, so a kill loses little even of a slow teacher's work.
_NUMBERS_PER_SHARD, _SECONDS_PER_SHARD = 1 << 22, 30
_TEMPERATURE_FROM = 20_000  # the first decisions

Games = Generator[tuple[Played, Keys], None, None]


def _with_keys(played: Played) -> tuple[Played, Keys]:
    counts = played.notes["count"].tolist()
    return played, keys_of(facts[:count] for facts, count in zip(played.facts, counts, strict=True))


def _sampling(game: Game, plan: DataRecipe, wanted: int) -> Sampling:
    most = min(wanted // _FEWEST_GAMES, _NUMBERS_PER_GAME // (len(game.options) * len(game.schema.facts)))
    return Sampling(plan.rate, labelled=True, slips=plan.slips, most=max(most, 1))


def _play_one(
    players: list[PlayerSpec], teacher: Teacher, sampling: Sampling, game: Game, seed: int
) -> tuple[Played, Keys]:
    return _with_keys(Arena(game, players[seed % len(players)], teacher, sampling).play(seed))


def _taught_locally(game: Game, plan: DataRecipe, workers: Workers, sampling: Sampling, split_seeds: range) -> Games:
    players = [find_player(game, player)[1] for player in plan.players]
    return workers.map(partial(_play_one, players, Teacher(rollouts=plan.rollouts), sampling), game, split_seeds)


def _taught_by_server(game: ServedGame, sampling: Sampling, split_seeds: range) -> Games:
    """The server plays, and its probabilities are the labels. Every answer is kept: each one is paid for."""
    arena = Arena(game, "rule", sampling=sampling._replace(labelled=False))
    with closing(game.server):
        for seed in split_seeds:
            played = arena.play(seed)
            for values, answer in zip(played.values, game.answers, strict=True):
                values[: len(answer.probabilities)] = answer.probabilities
            game.answers.clear()
            yield _with_keys(played)


class _Collection:
    """`temperature` is None where the labels are probabilities."""

    def __init__(self, game: Game, plan: DataRecipe, draft: Draft, temperature: float | None) -> None:
        self.game, self.plan, self.draft, self.temperature = game, plan, draft, temperature
        self._seen, self._hashes = Seen(), {split: ContentHash() for split in dataset.SPLITS}

    def stored(self, split: str) -> Iterable[Decisions]:
        return self.draft.read(split, self.game.schema, self.temperature)

    def _store(self, split: str, games: list[Played]) -> None:
        """`games` are the latest that the split's progress counts."""
        progress, shard = self.draft.splits[split], None
        used = _SEEDS[split][progress.games - len(games) : progress.games]
        found = as_decisions(self.game, games, used, self.temperature)
        if len(found) or (progress.done and not progress.shards):
            ticks = np.concatenate([played.notes["time"] for played in games])
            players = [self.plan.players[seed % len(self.plan.players)] for seed in found.groups.tolist()]
            shard = dataset.to_parquet(found, ticks, players)
            self._hashes[split].add(found)
        self.draft.add(split, shard)

    def _gather(self, split: str, games: Games, wanted: int) -> None:
        """Keep the decisions not seen before, until there are enough."""
        progress, kept, numbers, began = self.draft.splits[split], [], 0, 0.0
        with closing(games), progress_bar(split, wanted, progress.decisions, "decision") as bar:
            for played, keys in games:
                began = began or time.monotonic()  # not before the first game, which may have to be compiled
                fresh = self._seen.new(keys)[: wanted - progress.decisions]
                self._seen.add(keys[fresh])
                kept.append(Played(played.totals, played.notes[fresh], played.facts[fresh], played.values[fresh]))
                progress.games, progress.decisions = progress.games + 1, progress.decisions + len(fresh)
                progress.fruitless = 0 if len(fresh) else progress.fruitless + 1
                exhausted = progress.fruitless == _FRUITLESS_GAMES or progress.games == len(_SEEDS[split])
                progress.done, numbers = exhausted or progress.decisions == wanted, numbers + kept[-1].facts.size
                bar.update(len(fresh))
                if progress.done and split == "train" and not progress.decisions:
                    raise DataError(f"{self.game.name} asked no question; check its settings")
                if progress.done or numbers >= _NUMBERS_PER_SHARD or time.monotonic() > began + _SECONDS_PER_SHARD:
                    self._store(split, kept)
                    kept, numbers, began = [], 0, time.monotonic()
                if progress.done:
                    return

    def fill(self, split: str, play: Callable[[Sampling, range], Games]) -> dict[str, Any]:
        """Finish a split, and return its entry in the manifest."""
        progress, wanted = self.draft.splits[split], self.plan.decisions if split == "train" else self.plan.held_out
        for found in self.stored(split):
            self._hashes[split].add(found)
            self._seen.add(keys_of(np.split(found.rows, found.starts[1:]) if len(found) else ()))
        if not progress.done:
            self._gather(split, play(_sampling(self.game, self.plan, wanted), _SEEDS[split][progress.games :]), wanted)
        if progress.decisions < wanted:
            say(f"{split}: the games gave only {progress.decisions:,} new decisions of the {wanted:,} asked for")
        used, digest = seeds.span_text(_SEEDS[split][: progress.games]), self._hashes[split].hexdigest()
        return {"decisions": progress.decisions, "seeds": used, "shards": progress.shards, "sha256": digest}

    def fitted_temperature(self) -> float:
        parts: list[Decisions] = []
        for part in self.stored("train"):
            parts.append(part)
            if (count := sum(map(len, parts))) >= _TEMPERATURE_FROM:
                break
        return fitted_temperature(Decisions.join(parts).take(np.arange(min(count, _TEMPERATURE_FROM))))


def teacher_function(game: Game, teacher: str | TeacherFunction | None) -> TeacherFunction | None:
    """None for the search or a server."""
    if teacher is None or is_url(teacher):
        return None
    if isinstance(teacher, str) and not is_attribute(teacher):
        raise PolicyError(f"--teacher: expected a URL (http:// or https://) or module:function, got {shown(teacher)}")
    return TaughtGame(game, teacher).function


def collect(
    game: GameLike,
    out: PathLike,
    *,
    recipe: str | Recipe = "default",
    decisions: int | None = None,
    teacher: str | TeacherFunction | None = None,
    force: bool = False,
    resume: bool = False,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> DataSet:
    """`teacher` is a function or a decision server's URL, in place of the search. `settings` override the recipe's."""
    folder = output_path(out, force or resume, folder=True, mend="--resume or --force")
    game = make_game(game, **settings)
    whole = find_recipe(recipe, game.recipes)
    plan = whole.data
    settings = {**game.chosen_settings, **settings}
    variety = without(plan.variety, settings)
    game = game.changed(**{**whole.settings, **plan.settings, **settings}).varied(variety)
    plan = replace(plan, variety=variety)
    if decisions is not None:
        plan = replace(plan, decisions=decisions, held_out=min(max(decisions // 10, 1), _MOST_HELD_OUT))
    if not 1 <= plan.decisions <= MAX_DECISIONS:
        raise PolicyError(f"--decisions: expected 1 to {MAX_DECISIONS:,}, got {plan.decisions}")
    function, served = teacher_function(game, teacher), is_url(teacher)
    if served:
        plan = replace(plan, players=("server",), rate=1.0)
    elif function:  # a recipe's temperature is on the scale of the search's values
        plan, game = replace(plan, temperature=None), TaughtGame(game, function)
    else:
        check_unless_built_in(game)

    run = {
        "game": game.name,
        "settings": game.settings,
        "teacher": "server" if served else "function" if function else "search",
        "teacher_name": getattr(function, "__qualname__", None),
        "recipe": asdict(plan),
        "schema": game.schema.to_json(),
    }
    if resume and not force and not (folder / DRAFT).exists() and any(folder.glob("*")):
        check_same_run(folder, (finished := DataSet.open(folder)).manifest, run)
        return finished
    draft = Draft.begin(folder, run, resume=resume)
    collection = _Collection(game, plan, draft, None if served else plan.temperature or 1.0)
    with Workers.of(workers, scheduler) as pool:
        play: Callable[[Sampling, range], Games] = partial(_taught_locally, game, plan, pool)
        if served:
            play = partial(_taught_by_server, ServedGame(DecisionServer(str(teacher), game), timed=False))
        splits = {split: collection.fill(split, play) for split in dataset.SPLITS}
    temperature = None if served else plan.temperature or collection.fitted_temperature()
    manifest = {"data_type": dataset.DATA_TYPE, "format_version": dataset.FORMAT_VERSION, **run}
    manifest |= {"temperature": temperature, "splits": splits}
    stored = (json.dumps(manifest, indent=1) + "\n").encode()
    draft.publish({"README.md": data_card(manifest).encode(), dataset.MANIFEST: stored})
    say("Collected " + ", ".join(f"{each['decisions']:,} {name}" for name, each in splits.items()) + " decisions.")
    return DataSet.open(folder)
