"""Play games, have a teacher label their decisions, and write a data set."""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from oracle.check import check_for_search
from oracle.games import GameLike, make_game
from oracle.parallel.workers import Workers
from oracle.play.players import PlayerSpec
from oracle.play.search import SearchSettings
from oracle.play.teachers import RuleTeacher, Teacher
from policy_lab.client import AnswerFile, ServerTeacher
from policy_lab.data.collection import Collection
from policy_lab.data.dataset import DATA_TYPE, FORMAT_VERSION, SPLITS, DataSet, holds_data_set
from policy_lab.data.decisions import DataError
from policy_lab.data.draft import DRAFT, Draft, holds_collection
from policy_lab.data.novelty import MAX_DECISIONS
from policy_lab.identity import check_same_run, run_identity
from policy_lab.outputs import PathLike, output_folder, say
from policy_lab.players import TeacherName, find_player, find_teacher
from policy_lab.recipes import DataRecipe, GameSetup, Recipe, default_data, find_recipe
from policy_lab.report.game_cards import data_card
from structured_policy import PolicyError

_MOST_HELD_OUT = 50_000
_ANSWERS = "answers.jsonl"


def write_data_set(
    folder: Path,
    setup: GameSetup,
    recipe: DataRecipe,
    teacher: Teacher | None,
    workers: Workers,
    *,
    resume: bool,
    deadline: float = math.inf,
) -> DataSet:
    """`teacher` is None for the recipe's. Each split ends early where the time would run out."""
    game = setup.practice(recipe.variety, recipe.settings)
    recipe = recipe.but(variety=game.variety)
    if teacher is None and recipe.teacher == "rule":
        teacher = RuleTeacher(game)
    players: list[PlayerSpec]
    if isinstance(teacher, ServerTeacher):  # it plays, and every answer is kept
        recipe = recipe.but(players=("server",), rate=1.0)
        players = [teacher]
        workers = Workers(1)
    else:
        players = [find_player(game, name, workers)[1] for name in recipe.players]
    if teacher is not None:  # a recipe's temperature is on the scale of the search's values
        recipe = recipe.but(temperature=None)

    identity = run_identity(game, teacher, recipe.to_json())
    if resume and holds_data_set(folder) and not (folder / DRAFT).exists():
        finished = DataSet.open(folder)
        check_same_run(folder, finished.manifest, identity)
        return finished
    draft = Draft(folder, identity, resume=resume)
    check_same_run(folder, draft.identity, identity)
    with ExitStack() as stack:
        if isinstance(teacher, ServerTeacher):
            draft.save()
            teacher.answers = AnswerFile(draft.folder / _ANSWERS)
            stack.enter_context(closing(teacher))
        collection = Collection(
            game, recipe, players, teacher or SearchSettings(rollouts=recipe.rollouts), draft, workers
        )
        splits = {split: collection.fill(split, deadline) for split in SPLITS}
    if not splits["train"]["decisions"] and deadline == math.inf:
        raise DataError(f"{game.name} asked no question; check its settings")
    manifest = {
        "data_type": DATA_TYPE,
        "format_version": FORMAT_VERSION,
        **identity,
        "schema": game.schema.to_json(),
        "temperature": collection.temperature(),
        "splits": splits,
    }
    data = draft.publish(manifest, data_card(manifest))
    counts = ", ".join(f"{entry['decisions']:,} {split}" for split, entry in splits.items())
    is_short = sum(entry["decisions"] for entry in splits.values()) < recipe.decisions + 2 * recipe.held_out
    reason = ": all that the seeds or the time allowed" if is_short else ""
    say(f"Collected {counts} decisions{reason}.")
    return data


def collect(
    game: GameLike,
    out: PathLike,
    *,
    recipe: str | Recipe = "default",
    decisions: int | None = None,
    teacher: TeacherName | None = None,
    force: bool = False,
    resume: bool = False,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> DataSet:
    """`teacher` is a function or a decision server's URL, in place of the search. `settings` override the recipe's."""
    with output_folder(out, holds_collection, "a data set", force=force, resume=resume) as folder:
        game = make_game(game, **settings)
        whole = find_recipe(recipe, game.recipes)
        setup = GameSetup(game, settings, whole)
        wanted = whole.data or default_data(setup.game)
        if decisions is not None:
            wanted = wanted.but(decisions=decisions, held_out=min(max(decisions // 10, 1), _MOST_HELD_OUT))
        if not 1 <= wanted.decisions <= MAX_DECISIONS:
            raise PolicyError(f"--decisions: expected 1 to {MAX_DECISIONS:,}, got {wanted.decisions}")
        with Workers.of(workers, scheduler) as pool:
            found = None if teacher is None else find_teacher(setup.game, teacher, pool)
            if found is None:
                check_for_search(setup.game)
            # With both flags, a stopped run goes on, and a finished one is replaced.
            resume = resume and (not force or (folder / DRAFT).exists())
            return write_data_set(folder, setup, wanted, found, pool, resume=resume)
