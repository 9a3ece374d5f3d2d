"""Train for a game: run a recipe's stages, keep the best checkpoint, and release it."""

import json
import math
import time
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from oracle import seeds
from oracle.check import check_unless_built_in
from oracle.contract import Game, as_state
from oracle.games import GameLike, make_game
from oracle.parallel.workers import Workers
from oracle.play.arena import Sampling
from oracle.play.teachers import TeacherFunction
from oracle.variety import SHARE, without
from policy_lab.collect import collect, teacher_function
from policy_lab.data.dataset import MANIFEST, DataSet
from policy_lab.data.decisions import Decisions, usual_gap
from policy_lab.evaluate import evaluate
from policy_lab.network import fresh_policy, sharpened
from policy_lab.outputs import figure, progress_bar, say
from policy_lab.recipes import Evolve, Imitate, Recipe, Rounds, StageRecipe, find_recipe
from policy_lab.report.charts import learning_curve
from policy_lab.report.game_cards import game_card
from policy_lab.report.metrics import cross_entropy
from policy_lab.train import checkpoint
from policy_lab.train.checkpoint import Progress
from policy_lab.train.stages.base import ImitateStage, RoundsStage, Stage, Workshop, own_play
from policy_lab.train.stages.evolve import EvolveStage
from structured_policy import Policy, PolicyError, Schema

_SECONDS_BETWEEN_SAVES = 10
_SITUATIONS = 500
_USUAL_GAP = 2.0  # between the two best scores: odds of about 7 to 1
_BLOCKS = "▁▂▃▄▅▆▇█"


def _sparkline(scores: list[float]) -> str:
    low, high = min(scores), max(scores)
    picked = [scores[round(place)] for place in np.linspace(0, len(scores) - 1, min(len(scores), 40))]
    return "".join(_BLOCKS[int((score - low) / (high - low or 1) * (len(_BLOCKS) - 1))] for score in picked)


def _tempered(policy: Policy, met: Decisions) -> Policy:
    """Evolution sees only the choices, and lets the scores grow until every probability is 0 or 1.

    This scales them back, by a power of two so that no choice can change.
    """
    gap = usual_gap(met, met.scores(policy))
    return sharpened(policy, 2.0 ** round(math.log2(_USUAL_GAP / gap)))


class GameRun:
    """One run of a recipe in `folder`. Every step draws from its own seed, so a resumed run equals an unbroken one."""

    def __init__(
        self,
        shop: Workshop,
        recipe: Recipe,
        data: DataSet | None,
        start: Policy | None,
        folder: Path,
        progress: Progress,
    ) -> None:
        self.shop, self.recipe, self.data, self.start = shop, recipe, data, start
        self.folder, self.progress = folder, progress
        self.game = shop.game
        self._began = time.monotonic() - progress.seconds
        self._offline = all(isinstance(plan, Imitate) and plan.select_by == "cross_entropy" for plan in recipe.stages)
        self._validation_seeds = seeds.VALIDATION[: recipe.validation_games]

    def _best_policy(self) -> Policy:
        if self.progress.best is None:
            return self.start or fresh_policy(self.game.schema, self.recipe.seed)
        return Policy(Schema.from_json(self.progress.schema), self.progress.best_weights)

    def _open_stage(self, plan: StageRecipe) -> Stage:
        policy = self._best_policy()
        if isinstance(plan, Imitate):
            assert self.data is not None
            return ImitateStage(plan, policy, self.shop, self.data, self.recipe.seed)
        shop = replace(self.shop, practice=self.game.varied(plan.variety)) if plan.variety else self.shop
        return RoundsStage(plan, policy, shop) if isinstance(plan, Rounds) else EvolveStage(plan, policy, shop)

    def _validate(self, policy: Policy, stage: Stage | None) -> list[float]:
        """The mean score in each variant of the game."""
        if self._offline and isinstance(stage, ImitateStage):
            return [cross_entropy(stage.validation, stage.validation.scores(policy))]
        games = [self.game.varied([variant]) for variant in self.shop.practice.variety] or [self.game]
        play = partial(self.shop.workers.play, who=policy, seeds=self._validation_seeds)
        return [fmean(played.totals[0] for played in play(game)) for game in games]

    def _check(self, name: str, policy: Policy, stage: Stage | None) -> None:
        """Add a point to the learning curve, and keep the model if it is the best so far."""
        progress, score = self.progress, fmean(variants := self._validate(policy, stage))
        point = {"stage": name, "number": progress.stage, "step": progress.step, "score": score, "variants": variants}
        progress.curve.append(point)
        sign = -1 if self._offline else 1
        # Where the score has a ceiling, checkpoints tie, and the later one has had more practice.
        if progress.best is None or sign * score >= sign * progress.best["score"]:
            progress.best, progress.best_weights, progress.schema = point, dict(policy.weights), policy.schema.to_json()
            self._describe(policy).save_pretrained(self.folder, force=True)
        minutes, seconds = divmod(round(time.monotonic() - self._began), 60)
        line = f"{minutes:3}:{seconds:02}  {name:7} {progress.step:5}  {self._measure} {figure(score):>7}"
        say(f"{line}  best {figure(progress.best['score']):>7}  {_sparkline([p['score'] for p in progress.curve])}")

    @property
    def _measure(self) -> str:
        return "validation cross-entropy" if self._offline else f"validation {self.game.totals[0]}"

    def _save(self, stage: Stage | None) -> None:
        self.progress.stage_state = stage.state() if stage else {}
        self.progress.seconds = time.monotonic() - self._began
        self.progress.save(self.folder)

    def _run_stage(self, plan: StageRecipe, deadline: float) -> None:
        progress, stage, saved = self.progress, self._open_stage(plan), time.monotonic()
        if progress.step:
            stage.restore(progress.stage_state)
        with progress_bar(plan.kind, plan.steps, progress.step) as bar:
            while progress.step < plan.steps:
                stage.step(progress.step, np.random.default_rng([self.recipe.seed, progress.stage, progress.step]))
                progress.step += 1
                bar.update()
                out_of_time = time.monotonic() >= deadline
                if progress.step % plan.check_every == 0 or progress.step == plan.steps or out_of_time:
                    self._check(plan.kind, stage.policy(), stage)
                elif time.monotonic() < saved + _SECONDS_BETWEEN_SAVES:
                    continue
                self._save(stage)
                saved = time.monotonic()
                if out_of_time and progress.step < plan.steps:
                    return
        progress.stage, progress.step = progress.stage + 1, 0
        self._save(None)

    def run(self, deadline: float) -> Policy:
        progress, stages = self.progress, self.recipe.stages
        if self.start is not None and progress.best is None:
            self._check("start", self.start, self._open_stage(stages[0]) if self._offline else None)
        while progress.stage < len(stages) and (progress.best is None or time.monotonic() < deadline):
            self._run_stage(stages[progress.stage], deadline)
        policy = self._release()
        if progress.stage < len(stages):
            say(f"Out of time. {self.folder} holds the best model so far; --resume goes on from here.")
        return policy

    def _describe(self, policy: Policy) -> Policy:
        progress, stages = self.progress, []
        for key in dict.fromkeys((point["number"], point["stage"]) for point in progress.curve):
            points = [point for point in progress.curve if (point["number"], point["stage"]) == key]
            best = (min if self._offline else max)(reversed(points), key=lambda point: point["score"])
            stages.append(
                {"stage": key[1], "steps": points[-1]["step"], "best_step": best["step"], "score": best["score"]}
            )
        if self.start is not None:  # its own stages come first, so the card tells the whole story
            stages = [*self.start.about.get("training", {}).get("stages", ()), *stages]
        summary = f"Training seed {self.recipe.seed}. "
        if self.data:
            summary += f"The data: {self.data.manifest['splits']['train']['decisions']:,} labelled decisions. "
        if not self._offline:
            summary += f"Validation is the mean of games on seeds {seeds.span_text(self._validation_seeds)}"
            varied = ", ".join(sorted({name for each in self.shop.practice.variety for name in each} - {SHARE}))
            summary += f", played in each of the recipe's variants of {varied}." if varied else "."
        if stages[0]["stage"] != "start" and self.start is not None:
            summary += " Stages above a start were earlier runs, each with its own validation games."
        training = {"summary": summary.strip(), "measure": self._measure, "stages": stages, "best": progress.best}
        about = {
            "game": self.game.name,
            "date": str(date.today()),
            "description": self.recipe.description or f"Plays {self.game.name}.",
            "training": {**training, **progress.run, "curve": progress.curve},
        }
        return Policy(policy.schema, policy.weights, about)

    def _release(self) -> Policy:
        """Only now are the evaluation seeds played: the model has been chosen."""
        policy = self._best_policy()
        met = own_play(self.shop, policy, np.random.default_rng(self.recipe.seed), _SITUATIONS, Sampling(0.2))
        evolved = self.progress.best is not None and self.progress.best["stage"] == Evolve.kind
        policy = self._describe(_tempered(policy, met) if evolved else policy)
        scores = evaluate(self.game, policy, seeds.EVALUATION, workers=self.shop.workers)
        shown = met.take(np.array([met.counts.argmax()]))
        example = {"state": as_state(met.facts, shown.rows.astype(np.float64))}
        policy.companions = {
            "README.md": game_card(policy, scores).encode(),
            "curve.svg": learning_curve(policy.about["training"], standalone=True).encode(),
            "scores.json": (json.dumps(scores) + "\n").encode(),
            "example.json": (json.dumps(example, indent=2) + "\n").encode(),
        }
        policy.save_pretrained(self.folder, force=True)
        total = self.game.totals[0]
        low, high = map(figure, scores["ci95"][total])
        where = f"on evaluation seeds {seeds.span_text(seeds.EVALUATION)}"
        say(f"{self.folder}: mean {total} {figure(scores['mean'][total])} ({low} to {high}) {where}")
        return policy


def _with_settings_fixed(recipe: Recipe, game: Game, fixed: dict[str, Any]) -> Recipe:
    """What the user has set is not varied. A bad variant is refused now, not an hour into training."""

    def narrowed(part: Any) -> Any:
        return replace(part, variety=game.varied(without(part.variety, fixed)).variety)

    stages = tuple(stage if isinstance(stage, Imitate) else narrowed(stage) for stage in recipe.stages)
    return replace(narrowed(recipe), stages=stages)


def _for_any_teacher(stage: StageRecipe) -> StageRecipe:
    """A recipe's temperatures and caps are on the scale of the search's values."""
    if isinstance(stage, Imitate):
        return replace(stage, temperature=None, regret_cap=None)
    return replace(stage, temperature=None) if isinstance(stage, Rounds) else stage


def train_for_game(
    game: GameLike,
    folder: Path,
    *,
    data: DataSet | None,
    recipe: str | Recipe,
    teacher: str | TeacherFunction | None,
    start: Policy | None,
    deadline: float,
    resume: bool,
    device: torch.device,
    seed: int | None,
    workers: Workers,
    settings: dict[str, Any],
) -> Policy:
    game = make_game(game, **settings)
    plan = find_recipe(recipe, game.recipes)
    plan = plan if seed is None else replace(plan, seed=seed)
    overrides = {**game.chosen_settings, **settings}
    game = game.changed(**{**plan.settings, **overrides})
    if start is not None:
        game = game.for_model(start.schema)
        start.schema.scaling_for(game.schema.facts)
        if data is None:  # imitating the search again would only undo what the model has learnt
            later = tuple(stage for stage in plan.stages if not isinstance(stage, Imitate))
            plan = replace(plan, stages=later or plan.stages)
    plan = _with_settings_fixed(plan, game, overrides)
    if function := teacher_function(game, teacher):
        plan = replace(plan, stages=tuple(map(_for_any_teacher, plan.stages)))
    elif teacher is None or any(isinstance(stage, Rounds) for stage in plan.stages):
        check_unless_built_in(game)

    run = json.loads(json.dumps({"settings": game.settings, "recipe": plan.to_json()}))
    if teacher is not None:
        run["teacher"] = "function" if function else "server"
    for words in ("description", "minutes"):  # they change nothing in a run
        del run["recipe"][words]
    progress = Progress(run)
    if resume and (folder / checkpoint.FILE).exists():
        progress = Progress.load(folder)
        if {key: value for key, value in progress.run.items() if key != "data"} != run:
            raise PolicyError(
                f"{folder} was started with another recipe, seed, teacher or settings; pass the same ones to resume"
            )
    elif resume and any(folder.glob("[!.]*")):
        raise PolicyError(f"{folder} has no {checkpoint.FILE} to resume; to continue from a model, pass --from")
    if plan.minutes:
        say(f"This recipe takes about {plan.minutes:g} minutes on two cores. Ctrl-C stops it, and --resume goes on.")

    began = time.monotonic()
    if data is None and any(isinstance(stage, Imitate) for stage in plan.stages):
        progress.save(folder)
        if resume and (folder / "dataset" / MANIFEST).exists():
            data = DataSet.open(folder / "dataset")
        else:
            say("Collecting the labelled data.")
            how: dict[str, Any] = {"teacher": teacher, "force": True, "resume": resume, "workers": workers}
            data = collect(game, folder / "dataset", recipe=plan, **how, **overrides)
    if data is not None and progress.run.setdefault("data", data.hashes) != data.hashes:
        raise PolicyError(f"{folder} was started with other data; pass the same --data to resume")
    progress.seconds += time.monotonic() - began
    progress.save(folder)
    shop = Workshop(game, game.varied(plan.variety), workers, device, function)
    with threadpool_limits(1):  # the cores are busy with games, and BLAS threads would only spin
        return GameRun(shop, plan, data, start, folder, progress).run(deadline)
