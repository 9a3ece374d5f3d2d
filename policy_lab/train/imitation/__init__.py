"""Trains a model to play as a recording does.

preparing.py   each game's options, sight, facts, split and reaction time
fitting.py     gradient descent, first without the held-out part and then on everything
rare_keys.py   how readily each key is pressed, which is set in between
"""

import tempfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from oracle.sight.recorded import with_games
from policy_lab.network import fresh_policy
from policy_lab.outputs import say
from policy_lab.report.imitated import describe_keys, imitated_card
from policy_lab.report.keys import KeyTally, combined
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.imitation.examples import GameData, Part, Reader, training_parts, validation_parts
from policy_lab.train.imitation.fitting import HIDDEN, Fitter, find_weighting, usual_steps
from policy_lab.train.imitation.preparing import Settings, prepare
from policy_lab.train.imitation.rare_keys import option_biases
from policy_lab.train.imitation.schema import imitation_schema, with_schema
from structured_policy import Policy

_FINISHING_SHARE = 0.3  # of the steps that the best model had taken
_FEWEST_FINISHING_STEPS = 200


def _settle_keys(fitter: Fitter, reader: Reader, number: int) -> dict[str, Any] | None:
    """Sets one game's biases, and measures the model with them on what was held out."""
    game = reader.games[number]
    blocks = game.split.validation
    keys = game.options.keys
    labels = [block.take.labels(keys, block.decisions + game.lag) for block in blocks]
    if not any(each.usable.any() for each in labels):
        return None
    observations = reader.observations([Part(number, block) for block in blocks])
    scores = fitter.scores(observations)[:, : len(game.options)].cpu().numpy()
    usable = np.concatenate([each.usable for each in labels])
    biases = option_biases(scores[usable], np.concatenate([each.played for each in labels])[usable], game.options)
    fitter.biases[number, : len(biases)] = biases
    chosen = np.split(game.options.sets[(scores + biases).argmax(1)], np.cumsum([len(each.held) for each in labels]))
    tally = KeyTally(keys, game.recording.rate)
    for index, block in enumerate(blocks):
        if index and (blocks[index - 1].take, blocks[index - 1].stop) != (block.take, block.start):
            tally.end_stretch()
        before = block.take.labels(keys, block.decisions + game.lag - 1).played
        tally.add(block.take.times(block.decisions), labels[index].played, before, chosen[index], labels[index].usable)
    return {**tally.report(), "held_out": game.split.held_out}


def fit(
    games: Sequence[GameData], start: Policy | None, deadline: Deadline, device: torch.device, seed: int
) -> tuple[Policy, dict[str, dict[str, Any]]]:
    """The network, and the held-out measures of each game that has any."""
    schema = imitation_schema({game.recording.game: game.sight for game in games})
    start = with_schema(start, schema) if start else fresh_policy(schema, seed, HIDDEN)
    reader = Reader(start.schema, games, device)
    everything = training_parts(games, with_validation=True)
    fitter = Fitter(start, reader, find_weighting(reader, everything), seed)
    steps = usual_steps(everything)
    if validation := validation_parts(games):
        best_step = fitter.fit(training_parts(games), validation, deadline.share(0.7))
        steps = max(int(_FINISHING_SHARE * best_step), _FEWEST_FINISHING_STEPS)
    reports = {game.recording.game: _settle_keys(fitter, reader, number) for number, game in enumerate(games)}
    fitter.finish(everything, steps, deadline.share(0.9))
    return fitter.policy(), {name: report for name, report in reports.items() if report}


def _summary(games: Sequence[GameData], start: Policy | None, seed: int) -> str:
    takes = [take for game in games for take in game.recording.takes]
    amount = f"{sum(take.seconds for take in takes) / 60:,.1f} minutes of play ({sum(map(len, takes)):,} decisions)"
    return f"Fitted to {amount} with seed {seed}" + (", continuing from an earlier model." if start else ".")


def train_on_recordings(
    source: Any, folder: Path, *, start: Policy | None, deadline: float, device: torch.device, seed: int, **flags: Any
) -> Policy:
    """`deadline` is on the clock of `time.monotonic`. `flags` are the fields of `Settings`."""
    settings = Settings.from_flags(flags)
    torch.set_num_threads(1)  # at this size more threads only spin, and could change the bits
    # The facts go beside the model, since the system's temporary folder may be held in memory.
    with threadpool_limits(1), tempfile.TemporaryFile(prefix=".partial-", dir=folder) as file:
        games = prepare(source, settings, start, file, seed, Deadline(deadline).share(0.6))
        policy, reports = fit(games, start, Deadline(deadline), device, seed)

    summary = _summary(games, start, seed)
    about = {
        "description": "Looks at a game's pictures, and holds keys as the player in its recording did.",
        "date": str(date.today()),
        "training": {"summary": summary},
    }
    policy = with_games(policy, about, [(game.recorded(), game.sight) for game in games])
    reports = {name: {"game": name, **report} for name, report in reports.items()}
    report = combined(reports) if reports else None
    policy = policy.with_companions(card=imitated_card(policy, report), scores=report, example=policy.schema.example())
    policy.save_pretrained(folder, force=True)
    say("\n".join([*([describe_keys(report)] if report else []), summary, f"Wrote {folder}"]))
    return policy
