"""Settles what a run for a game will do, and refuses a bad recipe before any work."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle import seeds
from oracle.check import check_contract, copy_fault
from oracle.contract import Game
from oracle.games import is_built_in
from oracle.play.arena import Arena, Sampling
from oracle.play.teachers import FunctionTeacher, Teacher
from policy_lab.identity import run_identity, weights_digest
from policy_lab.outputs import say
from policy_lab.recipes import DataRecipe, GameSetup, Recipe, convert, default_data
from policy_lab.train.stages import STAGES, Evolve, Imitate, Ppo, Rounds, StageSettings
from structured_policy import Policy, PolicyError, fold, located

_VALIDATION_GAMES = 50
# The default mix knows nothing of a game's length or noise, so it plays as many games as fit in so many decisions.
_MOST_VALIDATION_GAMES = 4000
_VALIDATION_DECISIONS = 50_000
_PROBE_GAMES = 12
_PROBE_DECISIONS = 8  # of each game


@dataclass(frozen=True)
class Plan:
    setup: GameSetup
    recipe: Recipe
    stages: tuple[StageSettings, ...]
    data: DataRecipe | None  # what is to be collected
    teacher: Teacher | None
    start: Policy | None
    validation_games: int
    validation_decisions: float

    @property
    def game(self) -> Game:
        return self.setup.game

    def practice(self, stage: StageSettings | None = None) -> Game:
        """The game with a stage's variety, or else the recipe's."""
        return self.setup.practice(getattr(stage, "variety", ()) or self.recipe.variety)

    def recipe_json(self) -> dict[str, Any]:
        """Without the words that change nothing in a run."""
        recipe = self.recipe.but(stages=(), validation_games=self.validation_games).to_json()
        recipe["stages"] = [stage.to_json() for stage in self.stages]
        left_out = ("description", "minutes", "license", "teacher_model")  # a run's identity has its teacher apart
        return {key: value for key, value in recipe.items() if key not in left_out}

    def identity(self) -> dict[str, Any]:
        start = self.start and weights_digest(self.start)
        return {**run_identity(self.practice(), self.teacher, self.recipe_json()), "start": start}


def _stage_settings(given: Any) -> StageSettings:
    if isinstance(given, StageSettings):
        return given
    kind = fold(str(given.get("kind"))) if isinstance(given, Mapping) else None
    if kind not in STAGES:
        raise PolicyError(f"each stage needs a kind: {', '.join(STAGES)}")
    return convert({key: value for key, value in given.items() if key != "kind"}, STAGES[kind])


def _search_tells_options_apart(game: Game, deadline: float) -> bool:
    """It does not where every reward lies beyond its horizon."""
    arena = Arena(game, "random", sampling=Sampling(0.3, labelled=True, most=_PROBE_DECISIONS, deadline=deadline))
    for seed in seeds.TRAINING[:_PROBE_GAMES]:
        kept = arena.play(seed).kept
        if any(np.ptp(values) > 0 for values in kept.by_decision(kept.values)):
            return True
    return False


def default_stages(game: Game, *, has_labels: bool, can_label_play: bool) -> tuple[StageSettings, ...]:
    """The mix for a game without a recipe: a quick start from labels, then rewards, then whole games' scores."""
    stages: list[StageSettings] = [Imitate(check_every=10, batch=128, share=0.2)] if has_labels else []
    if can_label_play:
        stages.append(Rounds(steps=2, decisions=default_data(game).decisions // 5, batch=128, share=0.6))
    evolve = Evolve(share=4.0, stretch=True)
    if game.totals[0] == "reward":  # PPO has aimed at the score itself, and large steps would undo its work
        evolve = evolve.but(share=1.5, noise=0.02, learning_rate=0.004)
    return (*stages, Ppo(stretch=True), evolve)


def make_plan(
    setup: GameSetup,
    recipe: Recipe,
    teacher: Teacher | None,
    start: Policy | None,
    *,
    has_data: bool,
    deadline: float,
) -> Plan:
    """`deadline` bounds the checks that play the game."""
    if start is not None:
        setup.game = setup.game.for_model(start.schema)
        start.schema.scaling_for(setup.game.schema.facts)
    game = setup.game
    has_function = isinstance(teacher, FunctionTeacher)
    stages = []
    for number, given in enumerate(recipe.stages, 1):
        with located(f"the recipe's stage {number}"):
            stages.append(_stage_settings(given))

    if stages:
        has_teacher = teacher is not None or (recipe.data is not None and recipe.data.teacher == "rule")
        searches_for_data = not has_data and not has_teacher and any(stage.reads_data for stage in stages)
        searches = searches_for_data or (not has_function and any(stage.searches for stage in stages))
    else:
        fault = None if has_function else copy_fault(game)
        if fault:
            say(f"{fault}. So it is learnt from its rewards.")
        searches = not has_function and not fault
    if not is_built_in(game):
        check_contract(game, copies=searches, deadline=deadline)
    if not stages:
        searches = searches and _search_tells_options_apart(game, deadline)
        has_labels = has_data or teacher is not None or searches
        stages = list(default_stages(game, has_labels=has_labels, can_label_play=has_function or searches))

    if start is not None and not has_data:  # imitating the search again would only undo what the model has learnt
        stages = [stage for stage in stages if not (stage.reads_data or stage.starts_afresh)] or stages
    if has_function:
        stages = [stage.for_any_teacher() for stage in stages]
    collects = not has_data and any(stage.reads_data for stage in stages)
    fits_validation = recipe.validation_games is None and not recipe.stages
    plan = Plan(
        setup,
        recipe,
        tuple(stages),
        (recipe.data or default_data(game).but(repeats=True)) if collects else None,
        teacher,
        start,
        _MOST_VALIDATION_GAMES if fits_validation else recipe.validation_games or _VALIDATION_GAMES,
        _VALIDATION_DECISIONS if fits_validation else math.inf,
    )
    for stage in (None, *stages):
        plan.practice(stage)  # refuses a bad variant
    return plan
