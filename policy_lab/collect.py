"""Play games, have a teacher label their decisions, and write a data set."""

import hashlib
import json
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from oracle.arena import Arena, Contestant, Played, Sampling, Teacher
from oracle.contract import Game
from oracle.games import make_game
from oracle.variety import without
from oracle.workers import Workers
from policy_lab import dataset, seeds
from policy_lab.cards import data_card
from policy_lab.dataset import DataSet
from policy_lab.decisions import DataError, Decisions, fitted_temperature
from policy_lab.evaluate import find_player
from policy_lab.labelling import as_decisions
from policy_lab.outputs import PathLike, claim, progress_bar, say
from policy_lab.recipes import DataRecipe, Recipe, find_recipe
from policy_lab.remote import DecisionServer, ServedGame, is_url
from structured_policy import PolicyError, shown, write_files

_SEEDS = dict(zip(dataset.SPLITS, (seeds.TRAINING, seeds.VALIDATION, seeds.TEST), strict=True))
# A small game has only so many situations: stop once so many games in a row add none.
_FRUITLESS_GAMES = 50

Games = Generator[Played, None, None]


def _play_one(game: Game, players: list[Contestant], plan: DataRecipe, seed: int) -> Played:
    sampling = Sampling(plan.rate, labelled=True, slips=plan.slips)
    return Arena(game, players[seed % len(players)], Teacher(rollouts=plan.rollouts), sampling).play(seed)


def _taught_by_server(game: ServedGame, plan: DataRecipe, split_seeds: range) -> Games:
    """The server plays, and its probabilities are the labels. Every answer is kept: each one is paid for."""
    arena = Arena(game, "rule", sampling=Sampling(1.0, slips=plan.slips))
    with closing(game.server):
        for seed in split_seeds:
            played = arena.play(seed)
            for values, answer in zip(played.values, game.answers, strict=True):
                values[: len(answer.probabilities)] = answer.probabilities
            game.answers.clear()
            yield played


def _gather(games: Games, wanted: int, seen: set[bytes], label: str) -> list[Played]:
    """Games cut down to decisions not seen before, until there are enough."""
    kept: list[Played] = []
    found = fruitless = 0
    with closing(games), progress_bar(label, wanted, unit="decision") as bar:
        for played in games:
            fresh: list[int] = []
            for index, count in enumerate(played.notes["count"].tolist()):
                key = hashlib.blake2b(played.facts[index, :count].tobytes(), digest_size=12).digest()
                if key not in seen and found + len(fresh) < wanted:
                    seen.add(key)
                    fresh.append(index)
            kept.append(Played(played.totals, played.notes[fresh], played.facts[fresh], played.values[fresh]))
            found, fruitless = found + len(fresh), 0 if fresh else fruitless + 1
            bar.update(len(fresh))
            if found == wanted or fruitless == _FRUITLESS_GAMES:
                break
    if found < wanted:
        say(f"{label}: the games gave only {found:,} new decisions of the {wanted:,} asked for")
    return kept


def collect(
    game: str | Game,
    out: PathLike,
    *,
    recipe: str | Recipe = "default",
    decisions: int | None = None,
    teacher: str | None = None,
    force: bool = False,
    workers: int | None = None,
    **settings: Any,
) -> DataSet:
    """`teacher` is a decision server's URL, in place of the search. `settings` override the recipe's."""
    folder = claim(out, force, folder=True)
    game = make_game(game)
    whole = find_recipe(recipe, game.recipes)
    plan = whole.data
    settings = {**game.chosen_settings, **settings}
    variety = without(plan.variety, settings)
    game = game.changed(**{**whole.settings, **plan.settings, **settings}).varied(variety)
    plan = replace(plan, variety=variety)
    if decisions is not None:
        if decisions < 1:
            raise PolicyError(f"--decisions: expected 1 or more, got {decisions}")
        plan = replace(plan, decisions=decisions, held_out=max(decisions // 10, 1))

    play: Callable[[range], Games]
    if teacher is None:
        players = [find_player(game, player)[1] for player in plan.players]
        play = partial(Workers(game, workers).map, partial(_play_one, game, players, plan))
    elif is_url(teacher):
        play = partial(_taught_by_server, ServedGame(DecisionServer(teacher, game), timed=False), plan)
        plan = replace(plan, players=("server",), rate=1.0)
    else:
        raise PolicyError(f"--teacher: expected a URL that starts with http:// or https://, got {shown(teacher)}")

    seen: set[bytes] = set()
    files: dict[str, bytes] = {}
    splits: dict[str, Any] = {}
    temperature = None if teacher else plan.temperature or 1.0
    for split, split_seeds in _SEEDS.items():
        games = _gather(play(split_seeds), plan.decisions if split == "train" else plan.held_out, seen, split)
        used = split_seeds[: len(games)]
        found: Decisions = as_decisions(game, games, used, temperature)
        if split == "train":
            if not len(found):
                raise DataError(f"{game.name} asked no question; check its settings")
            if not teacher and not plan.temperature:
                temperature = fitted_temperature(found)
        ticks = np.concatenate([played.notes["time"] for played in games])
        played_by = [plan.players[seed % len(plan.players)] for seed in found.groups.tolist()]
        files[dataset.split_file(split)] = dataset.to_parquet(found, ticks, played_by)
        splits[split] = {"decisions": len(found), "seeds": seeds.span_text(used), "sha256": dataset.content_hash(found)}

    manifest = {
        "data_type": dataset.DATA_TYPE,
        "format_version": dataset.FORMAT_VERSION,
        "game": game.name,
        "settings": game.settings,
        "teacher": "server" if teacher else "search",
        "recipe": asdict(plan),
        "temperature": temperature,
        "splits": splits,
        "schema": game.schema.to_json(),
    }
    files["README.md"] = data_card(manifest).encode()
    files[dataset.MANIFEST] = (json.dumps(manifest, indent=1) + "\n").encode()
    write_files(folder, files, force=True)
    say("Collected " + ", ".join(f"{each['decisions']:,} {name}" for name, each in splits.items()) + " decisions.")
    return DataSet.open(folder)
