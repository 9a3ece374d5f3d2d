"""Write pictures of a game with the boxes of its objects, in YOLO's layout, for a detector to learn from."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from oracle import seeds
from oracle.contract import Game, Label, Picture
from oracle.errors import GameError
from oracle.games import GameLike, make_game
from oracle.play.arena import Arena, Sampling
from oracle.play.question import ask, new_question
from policy_lab.outputs import PathLike, output_folder, progress_bar, say
from structured_policy import PolicyError

MAX_FRAMES = 20_000

_MARK = "# Frames that a game labelled itself, written by structured-policy."
_PARTS = ("images", "labels", "data.yaml")
_VALIDATION_SHARE = 1 / 6
_FRAMES_A_GAME = 5  # neighbouring frames are alike
_SLIPS = 0.05  # the share of random moves, so that the frames show mistakes too
_MOST_DECISIONS = 3000  # of one game


def _holds_frames(folder: Path) -> bool:
    """A data set that a person has labelled is never replaced."""
    data = folder / "data.yaml"
    return data.is_file() and data.read_bytes().startswith(_MARK.encode())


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


def label_rows(labels: Sequence[Label], kinds: Sequence[str], width: int, height: int) -> str:
    """YOLO's rows: a kind's number, and then the centre and the size of its box, as shares of the picture's."""
    rows = []
    for kind, box in labels:
        left, top, right, bottom = np.clip(np.divide(box, (width, height, width, height)), 0, 1).tolist()
        if left < right and top < bottom:
            shares = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
            rows.append(f"{kinds.index(kind)} {' '.join(f'{share:.6f}' for share in shares)}\n")
    return "".join(rows)


def _write_split(game: Game, folder: Path, split: str, game_seeds: Sequence[int], count: int) -> None:
    images = folder / "images" / split
    labels = folder / "labels" / split
    images.mkdir(parents=True)
    labels.mkdir(parents=True)
    moments = (moment for seed in game_seeds for moment in _game_frames(game, seed))
    with progress_bar(f"{split} frames", count, unit="frame") as bar:
        for name, picture, found in islice(moments, count):
            height, width, _ = picture.shape
            Image.fromarray(picture).save(images / f"{name}.png", compress_level=1)
            (labels / f"{name}.txt").write_text(label_rows(found, game.label_kinds, width, height), encoding="utf-8")
            bar.update()


def frames(game: GameLike, out: PathLike, *, count: int = 300, force: bool = False, **settings: Any) -> Path:
    """Returns the path of data.yaml. One frame in six is for validation, and those come from other games."""
    game = make_game(game, **settings).for_screen()
    if not game.label_kinds:
        raise PolicyError(
            f"{game.name} does not label its pictures; 'boss' does, and 'record' makes frames of any game"
        )
    if not 2 <= count <= MAX_FRAMES:
        raise PolicyError(f"--count: expected 2 to {MAX_FRAMES:,}, got {count}")
    held_out = max(round(count * _VALIDATION_SHARE), 1)
    with (
        output_folder(out, _holds_frames, "a game's labelled frames", force=force) as folder,
        TemporaryDirectory(dir=folder, prefix=".partial-") as scratch,
    ):
        draft = Path(scratch)
        _write_split(game, draft, "train", seeds.TRAINING[:count], count - held_out)
        _write_split(game, draft, "val", seeds.validation_seeds(held_out), held_out)
        lines = [_MARK, "train: images/train", "val: images/val", f"names: {json.dumps(game.label_kinds)}", ""]
        (draft / "data.yaml").write_text("\n".join(lines), encoding="utf-8")
        for part in _PARTS:
            with suppress(FileNotFoundError):
                (folder / part).replace(draft / f"old-{part}")
            (draft / part).replace(folder / part)
    say(f"Wrote {count - held_out:,} training and {held_out:,} validation frames to {out}.")
    return folder / "data.yaml"
