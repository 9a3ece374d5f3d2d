"""Make a model, from a game, from labelled decisions or from a recording."""

import time
from typing import TYPE_CHECKING, Any

from policy_lab.data.dataset import DataSet
from policy_lab.data.recordings.folders import are_recordings, only_one
from policy_lab.data.tables.reading import is_source
from policy_lab.detection import is_labelled_frames
from policy_lab.outputs import PathLike, output_folder
from policy_lab.train.fit import find_device
from policy_lab.train.folder import RunFolder, forget_run, holds_run
from policy_lab.train.schedule import TimeLimit, check_minutes_and_seed
from structured_policy import Policy, PolicyError, as_policy

if TYPE_CHECKING:
    from oracle.games import GameLike
    from oracle.sight.detector import DetectorLike
    from policy_lab.players import TeacherName
    from policy_lab.recipes import Recipe
    from policy_lab.train.run import OnBest


def train(
    out: PathLike,
    *,
    game: "GameLike | None" = None,
    data: Any = None,
    recipe: "str | Recipe" = "default",
    teacher: "TeacherName | None" = None,
    start: PathLike | Policy | None = None,
    minutes: float | None = None,
    resume: bool = False,
    force: bool = False,
    device: str = "auto",
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    see: str | None = None,
    detector: "DetectorLike | None" = None,
    on_best: "OnBest | None" = None,
    began: float | None = None,
    **settings: Any,
) -> Policy:
    """Writes a model folder and returns its model. `start` is the model to continue from.

    `settings` are the game's or, without a game, the flags for a table's columns or for a recording. `data` may be a
    list of recordings. `minutes` count from `began`, a `time.time()` that is now by default.
    For a game, `on_best(policy, point)` is called with each new best model.
    """
    if game is None and data is None:
        raise PolicyError("name what to learn from: --game G or --data PATH")
    has_recordings = are_recordings(data)
    data = data if has_recordings else only_one(data)
    if is_labelled_frames(data):
        raise PolicyError(f"{data}: these are labelled frames, which train-detector learns from; use that command")
    if has_recordings and game is not None:
        raise PolicyError("a recording is learnt from with no game; leave out --game")
    see = None if has_recordings and see == "screen" else see
    if game is None and (resume or recipe != "default" or teacher or scheduler or see):
        flags = "--see, --teacher, --scheduler, --recipe and --resume"
        raise PolicyError(f"{flags} go with --game; to go on training on data, pass --from MODEL")
    if has_recordings:
        settings["detector"] = detector
    elif game is None and detector is not None:
        raise PolicyError("--detector goes with pictures: --game G, or a recording")
    if game is not None and data is not None and is_source(data):
        raise PolicyError("with --game, --data is a folder that 'collect' wrote; leave --game out for a table or a log")
    check_minutes_and_seed(minutes, seed)
    limit = TimeLimit(began or time.time(), minutes)
    start = None if start is None else as_policy(start)

    with output_folder(out, holds_run, "a model", force=force, resume=None if game is None else resume) as folder:
        if game is None:
            if has_recordings:
                from policy_lab.train.imitation import train_on_recordings as train_on_data
            else:
                from policy_lab.train.from_data import train_on_data

            deadline = time.monotonic() + limit.end - time.time()
            policy = train_on_data(
                data, folder, start=start, deadline=deadline, device=find_device(device), seed=seed or 0, **settings
            )
            forget_run(folder)
            return policy

        from oracle.parallel.workers import Workers
        from policy_lab.train.from_game import train_for_game

        with Workers(workers, scheduler) as pool:
            return train_for_game(
                game,
                RunFolder(folder, resume=resume, force=force),
                data=None if data is None else DataSet.find(data),
                recipe=recipe,
                teacher=teacher,
                start=start,
                limit=limit,
                device=find_device(device),
                seed=seed,
                workers=pool,
                see=see,
                detector=detector,
                on_best=on_best,
                settings=settings,
            )
