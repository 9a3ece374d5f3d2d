"""Make a model, from a game or from labelled decisions."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from policy_lab.data.dataset import DataSet
from policy_lab.outputs import PathLike, output_path
from policy_lab.recipes import Recipe
from policy_lab.train.fit import find_device
from structured_policy import Policy, PolicyError, as_policy

if TYPE_CHECKING:
    from oracle.games import GameLike
    from oracle.play.teachers import TeacherFunction


def train(
    out: PathLike,
    *,
    game: "GameLike | None" = None,
    data: PathLike | None = None,
    recipe: str | Recipe = "default",
    teacher: "str | TeacherFunction | None" = None,
    start: PathLike | Policy | None = None,
    minutes: float | None = None,
    resume: bool = False,
    force: bool = False,
    device: str = "auto",
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Policy:
    """Writes a model folder and returns its model. `start` is the model to continue from.

    `settings` are the game's or, without a game, the fields of `policy_lab.data.tables.layout.Layout`.
    """
    if game is None and data is None:
        raise PolicyError("name what to learn from: --game G or --data PATH")
    if game is None and (resume or recipe != "default" or teacher or scheduler):
        flags = "--teacher, --scheduler, --recipe and --resume"
        raise PolicyError(f"{flags} go with --game; to go on training on data, pass --from MODEL")
    if game is not None and data is not None and Path(data).is_file():
        raise PolicyError(f"{data}: with --game, --data is a folder that 'collect' wrote; leave --game out for a file")
    if minutes is not None and not minutes > 0:
        raise PolicyError(f"--minutes: expected a number over 0, got {minutes}")
    if seed is not None and not 0 <= seed < 1 << 32:
        raise PolicyError(f"--seed: expected a number from 0 to 2^32 - 1, got {seed}")
    deadline = time.monotonic() + 60 * (minutes or math.inf)
    folder = output_path(out, force or resume, folder=True, mend="--resume or --force" if game else "--force")
    start = None if start is None else as_policy(start)
    if game is None:
        from policy_lab.train.from_data import train_on_data

        assert data is not None
        return train_on_data(
            data, folder, start=start, deadline=deadline, device=find_device(device), seed=seed or 0, **settings
        )
    from oracle.parallel.workers import Workers
    from policy_lab.train.from_game import train_for_game

    with Workers(workers, scheduler) as pool:
        return train_for_game(
            game,
            folder,
            data=None if data is None else DataSet.find(data),
            recipe=recipe,
            teacher=teacher,
            start=start,
            deadline=deadline,
            resume=resume,
            device=find_device(device),
            seed=seed,
            workers=pool,
            settings=settings,
        )
