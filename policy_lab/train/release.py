"""Gives the chosen model its description, its evaluation and its card."""

import math
import time
from contextlib import closing
from dataclasses import replace
from datetime import date
from itertools import takewhile
from typing import Any

import numpy as np

from oracle import seeds
from oracle.play.arena import Sampling
from oracle.schema import as_state
from oracle.sight.recorded import ONE_GAME
from policy_lab.data.decisions import Decisions, usual_gap
from policy_lab.evaluate import summarise, with_progress
from policy_lab.network import sharpened
from policy_lab.outputs import figure
from policy_lab.report.charts import learning_curve
from policy_lab.report.game_cards import game_card
from policy_lab.train.checkpoint import Checkpoint
from policy_lab.train.plan import Plan
from policy_lab.train.stages import STAGES
from policy_lab.train.stages.base import Context, own_play
from policy_lab.train.validation import Validation
from structured_policy import Policy

_SITUATIONS = 500
_SITUATION_RATE = 0.2
_USUAL_GAP = 2.0  # between the two best scores, which makes one about seven times as likely as the other
_PUBLIC_IDENTITY = ("settings", "recipe", "teacher", "data")
_SUMMARIES = {"start": "the model that training began with", **{kind: each.summary for kind, each in STAGES.items()}}


def _stage_table(curve: list[dict[str, Any]], sign: int) -> list[dict[str, Any]]:
    table = []
    for number, kind in dict.fromkeys((point["number"], point["stage"]) for point in curve):
        points = [point for point in curve if (point["number"], point["stage"]) == (number, kind)]
        best = max(reversed(points), key=lambda point: sign * point["score"])
        table.append(
            {
                "stage": kind,
                "summary": _SUMMARIES[kind],
                "steps": points[-1]["step"],
                "best_step": best["step"],
                "score": best["score"],
            }
        )
    return table


def described(policy: Policy, plan: Plan, context: Context, validation: Validation, checkpoint: Checkpoint) -> Policy:
    """The model, with how it was made."""
    earlier = plan.start.about.get("training", {}).get("stages", []) if plan.start else []
    sentences = [f"Training seed {plan.recipe.seed}."]
    if context.data:
        sentences.append(f"The data: {context.data.manifest['splits']['train']['decisions']:,} labelled decisions.")
    sentences.append(validation.method)
    if earlier:
        sentences.append("Stages above a start were earlier runs, each with its own validation games.")
    training: dict[str, Any] = {
        "summary": " ".join(filter(None, sentences)),
        "measure": validation.measure,
        "stages": [*earlier, *_stage_table(checkpoint.curve, validation.sign)],
        "best": checkpoint.best,
        **{key: value for key, value in checkpoint.identity.items() if key in _PUBLIC_IDENTITY},
        "curve": checkpoint.curve,
    }
    about = {
        "game": plan.game.name,
        "game_version": plan.game.version,
        "date": str(date.today()),
        "description": plan.recipe.description or f"Plays {plan.game.name}.",
        **({"license": plan.recipe.license} if plan.recipe.license else {}),
        "training": training,
    }
    if plan.start and ONE_GAME in plan.start.about:  # its options are still keys
        about[ONE_GAME] = plan.start.about[ONE_GAME]
    return Policy(policy.schema, policy.weights, about, plan.game.model_files())


def _with_usual_scores(policy: Policy, situations: Decisions) -> Policy:
    """Scales the scores by a power of two, so that no choice can change."""
    gap = usual_gap(situations, situations.scores(policy))
    scaled = sharpened(policy, 2.0 ** round(math.log2(_USUAL_GAP / gap)))
    return Policy(scaled.schema, scaled.weights, policy.about, policy.companions)


def _example(plan: Plan, situations: Decisions) -> dict[str, Any]:
    widest = situations.take(np.array([situations.counts.argmax()]))
    names = [widest.option_names[code] for code in widest.options]
    objects = widest.objects.rows.astype(float) if widest.objects else None
    return {"state": as_state(plan.game.schema, widest.rows.astype(float), names, objects)}


def released(policy: Policy, plan: Plan, context: Context, deadline: float) -> Policy:
    """Only now are the evaluation seeds played: the model has been chosen. The card has the games that end in time."""
    now = time.time()
    sampling = Sampling(_SITUATION_RATE, deadline=now + (deadline - now) / 5)
    rng = np.random.default_rng(plan.recipe.seed)
    situations = own_play(replace(context, game=plan.practice()), policy, rng, _SITUATIONS, sampling)
    best_stage = STAGES.get(policy.about["training"]["best"]["stage"])
    if best_stage and best_stage.inflates_scores and len(situations):
        policy = _with_usual_scores(policy, situations)
    evaluation = seeds.EVALUATION[: plan.game.evaluation_games]
    with closing(context.workers.play(plan.game, policy, evaluation, sampling=Sampling(deadline=deadline))) as games:
        whole = takewhile(lambda played: not played.out_of_time, games)
        totals = [played.totals for played in with_progress("evaluate", plan.game, whole, len(evaluation))]
    scores = summarise(plan.game, seeds.EVALUATION[: len(totals)], totals)
    return policy.with_companions(
        card=game_card(policy, scores),
        curve=learning_curve(policy.about["training"], standalone=True),
        scores=scores,
        example=_example(plan, situations) if len(situations) else policy.schema.example(),
    )


def result_line(scores: dict[str, Any]) -> str:
    if not scores["games"]:
        return "no evaluation game ended in the time that was left; run 'evaluate'"
    total = next(iter(scores["mean"]))
    low, high = map(figure, scores["ci95"][total])
    played = seeds.span_text(seeds.EVALUATION[: len(scores["games"])])
    return f"mean {total} {figure(scores['mean'][total])} ({low} to {high}) on evaluation seeds {played}"
