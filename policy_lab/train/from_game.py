"""Train for a game: plan, collect, run the stages, release."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import torch
from threadpoolctl import threadpool_limits

from oracle.games import GameLike, as_playing, as_seen_by, make_game
from oracle.parallel.workers import Workers
from oracle.play.teachers import FunctionTeacher
from policy_lab.collect import write_data_set
from policy_lab.data.dataset import DataSet
from policy_lab.identity import check_same_run
from policy_lab.outputs import say
from policy_lab.players import TeacherName, find_teacher, model_teacher, note_other_version
from policy_lab.recipes import GameSetup, Recipe, find_recipe
from policy_lab.train.checkpoint import Checkpoint
from policy_lab.train.folder import RunFolder
from policy_lab.train.plan import Plan, make_plan
from policy_lab.train.release import described, released, result_line
from policy_lab.train.run import OnBest, Run
from policy_lab.train.schedule import TimeLimit
from policy_lab.train.stages import Imitate
from policy_lab.train.stages.base import Context
from policy_lab.train.validation import DataValidation, PlayValidation, Validation
from structured_policy import Policy

if TYPE_CHECKING:
    from oracle.sight.detector import DetectorLike


def _open_checkpoint(plan: Plan, folder: RunFolder) -> Checkpoint:
    identity = plan.identity()
    if not folder.is_resumed:
        return Checkpoint(identity, [0] * len(plan.stages))
    checkpoint = Checkpoint.load(folder.work)
    check_same_run(folder.out, checkpoint.identity, identity)
    return checkpoint


def _validation(plan: Plan, context: Context) -> Validation:
    by_loss = [stage for stage in plan.stages if isinstance(stage, Imitate) and stage.select_by == "cross_entropy"]
    if len(by_loss) == len(plan.stages):
        return DataValidation(by_loss[0].read_split(context, "validation"))
    return PlayValidation(plan, context.workers)


def train_for_game(
    game: GameLike,
    folder: RunFolder,
    *,
    data: DataSet | None,
    recipe: str | Recipe,
    teacher: TeacherName | None,
    start: Policy | None,
    limit: TimeLimit,
    device: torch.device,
    seed: int | None,
    workers: Workers,
    see: str | None,
    detector: "DetectorLike | None",
    on_best: OnBest | None,
    settings: Mapping[str, Any],
) -> Policy:
    game = make_game(game, see=see, detector=detector, **settings)
    start = start and as_playing(game, start)
    game = game if start is None else as_seen_by(game, start)
    recipe = find_recipe(recipe, game.recipes)
    recipe = recipe if seed is None else recipe.but(seed=seed)
    setup = GameSetup(game, settings, recipe)
    found = None if teacher is None else find_teacher(setup.game, teacher, workers)
    if found is None and recipe.teacher_model:
        found = model_teacher(setup.game, recipe.teacher_model)
    plan = make_plan(setup, recipe, found, start, has_data=data is not None, deadline=limit.for_checking())
    if data is not None:
        note_other_version(plan.game, data.manifest, "The data")
    if workers.cluster and limit.is_set:
        workers.cluster.check_clocks()
    checkpoint = _open_checkpoint(plan, folder)
    data_folder = folder.data_folder() if plan.data else None
    if recipe.minutes and not limit.is_set:
        say(f"This recipe takes about {recipe.minutes:g} minutes on two cores. Ctrl-C stops it, and --resume goes on.")

    folder.begin()
    if plan.data and data_folder:
        checkpoint.save(folder.work)
        began = time.monotonic()
        deadline = limit.for_collecting(plan.stages)
        data = write_data_set(
            data_folder, setup, plan.data, found, workers, resume=folder.is_resumed, deadline=deadline
        )
        checkpoint.seconds += time.monotonic() - began
    if data is not None:
        check_same_run(folder.out, checkpoint.identity, {"data": data.hashes})
        checkpoint.identity["data"] = data.hashes
    checkpoint.save(folder.work)

    function = found if isinstance(found, FunctionTeacher) else None  # a server labels the data alone
    context = Context(plan.game, workers, device, recipe.seed, data, function)
    validation = _validation(plan, context)
    run = Run(plan, context, validation, checkpoint, folder.work, limit, on_best)
    with threadpool_limits(1):  # the cores are busy with games, and BLAS threads would only spin
        best = described(run.run(), plan, context, validation, checkpoint)
        policy = released(best, plan, context, limit.for_release())
    folder.finish(policy)
    say(f"{folder.out}: {result_line(policy.scores)}")
    if run.was_cut_short():
        say("The time limit shortened the recipe; --resume goes on from this model.")
    return policy
