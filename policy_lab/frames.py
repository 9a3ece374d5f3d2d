"""Write pictures of a game with the boxes of its objects, in YOLO's layout, for a detector to learn from."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from oracle import seeds
from oracle.contract import Game, Label, Picture
from oracle.errors import GameError
from oracle.games import GameLike, make_game
from oracle.play.arena import Arena, Sampling
from oracle.play.question import ask, new_question
from policy_lab.detection.writing import Labelled, check_count, write_labelled
from policy_lab.outputs import PathLike
from structured_policy import PolicyError

_MARK = "# Frames that a game labelled itself, written by structured-policy."
_VALIDATION_SHARE = 1 / 6
_FRAMES_A_GAME = 5  # neighbouring frames are alike
_SLIPS = 0.05  # the share of random moves, so that the frames show mistakes too
_MOST_DECISIONS = 3000  # of one game


def _game_frames(game: Game, seed: int) -> Iterator[tuple[str, Picture, Sequence[Label]]]:
    """A few moments of one game, each with a name. The game's best player of its own shows the most of it."""
    player = "oracle" if game.rule_names else "random"
    arena = Arena(game, player, sampling=Sampling(1.0, slips=_SLIPS, most=_MOST_DECISIONS))
    choices = arena.play(seed).kept.notes["choice"].tolist()
    if not choices:
        raise GameError(f"{game.name} asked no question; check its settings")
    chosen = set(np.random.default_rng(seed).permutation(len(choices))[:_FRAMES_A_GAME].tolist())
    question = new_question(game)
    arena.start(seed)
    for decision, choice in enumerate(choices):
        ask(arena.world, question)
        if decision in chosen and (latest := game.latest_frames(arena.world)):
            yield f"{seed}-{decision}", latest[-1], game.picture_labels(arena.world)
        arena.world.play(choice)


def _labelled(game: Game, split: str, game_seeds: Sequence[int], count: int) -> Iterator[Labelled]:
    moments = (moment for seed in game_seeds for moment in _game_frames(game, seed))
    return (Labelled(split, *moment) for moment in islice(moments, count))


def frames(game: GameLike, out: PathLike, *, count: int = 300, force: bool = False, **settings: Any) -> Path:
    """Returns the path of data.yaml. One frame in six is for validation, and those come from other games."""
    game = make_game(game, **settings).for_screen()
    if not game.label_kinds:
        raise PolicyError(
            f"{game.name} does not label its pictures; 'boss' does, and 'record' makes frames of any game"
        )
    check_count(count)
    held_out = max(round(count * _VALIDATION_SHARE), 1)
    training = _labelled(game, "train", seeds.TRAINING[:count], count - held_out)
    validation = _labelled(game, "val", seeds.validation_seeds(held_out), held_out)
    return write_labelled(out, chain(training, validation), game.label_kinds, count=count, mark=_MARK, force=force)
