"""How well models play that have learnt from recordings of a program, from pictures and keys alone.

    python benchmarks/imitation.py runs/imitation snake pong           # a row for each of these games
    python benchmarks/imitation.py runs/imitation pong --flawed        # the program reacts late, and slips
    python benchmarks/imitation.py runs/imitation --together           # one model for all seven games

Each step's result is kept in the folder and is not worked out again, so delete the folder to start afresh.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from oracle.seeds import EVALUATION, TEST, TRAINING
from policy_lab.desktop.live import LiveGame, keyed, own_game
from policy_lab.desktop.programs import Program
from policy_lab.evaluate import evaluate
from policy_lab.record import record
from policy_lab.report.intervals import interval
from policy_lab.report.keys import BASELINE
from policy_lab.score import score
from policy_lab.train import train

FLAWS = {"reaction_ms": 150.0, "noise": 0.05}
TEST_MINUTES = 3
FIVE_MINUTES = {"max_frames": 18_000}
HEADER = (
    *("game", "minutes", "reaction, ms: true", "estimated", "F1 of each key", "mean F1", "repeat the last keys"),
    *("the program's score", "the model's score"),
)


class Case(NamedTuple):
    game: str
    player: str
    minutes: float
    live_games: int
    settings: dict[str, Any]


CASES = {
    "tetris": Case("tetris", "rule", 30, 10, {}),
    "snake": Case("snake", "snake", 30, 30, {}),
    "flappy": Case("flappy", "flappy", 5, 5, {"max_pipes": 50}),
    "breakout": Case("atari:Breakout", "breakout", 30, 5, FIVE_MINUTES),
    "pong": Case("atari:Pong", "pong", 30, 3, FIVE_MINUTES),
    "invaders": Case("atari:SpaceInvaders", "invaders", 30, 10, FIVE_MINUTES),
    "asteroids": Case("atari:Asteroids", "asteroids", 30, 10, FIVE_MINUTES),
}


def kept(path: Path, work: Callable[[], Any]) -> Any:
    if not path.exists():
        began = time.process_time()
        path.write_text(json.dumps(work()))
        print(f"{path}: {time.process_time() - began:.0f} CPU seconds", file=sys.stderr)
    return json.loads(path.read_text())


def programs_scores(case: Case, flaws: dict[str, float]) -> list[float]:
    program = Program(keyed(own_game(case.game, case.settings)), case.player, **flaws)
    live = LiveGame(program.game)
    scores = []
    for seed in EVALUATION[: case.live_games]:
        live.start(seed)
        program.start(seed)
        played = None
        while not live.world.ended():
            played = program.move(live, played).option
            live.play(played)
        scores.append(next(iter(live.totals().values())))
    return scores


def models_scores(case: Case, model: Path) -> list[float]:
    report = evaluate(case.game, model, EVALUATION[: case.live_games], workers=1, **case.settings)
    return [game[next(iter(report["mean"]))] for game in report["games"]]


def recorded(folder: Path, case: Case, flaws: dict[str, float]) -> Path:
    """Makes `takes` to learn from and `test` to be scored on, from seeds that no live game has."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, minutes, seeds in (("takes", case.minutes, TRAINING[:200]), ("test", TEST_MINUTES, TEST)):
        arguments = {"game": case.game, "player": case.player, "minutes": minutes, "seeds": seeds}
        kept(folder / f"{name}.json", lambda: record(folder / name, **arguments, **flaws, **case.settings))  # noqa: B023
    return folder / "takes"


def trained(model: Path, recordings: list[Path]) -> Path:
    kept(model.with_suffix(".json"), lambda: train(model, data=recordings, force=True).parameter_count)
    return model


def with_interval(scores: list[float]) -> str:
    low, high = interval(scores)
    digits = 2 if max(map(abs, scores)) <= 1 else 1 if abs(fmean(scores)) < 100 else 0
    return f"{fmean(scores):,.{digits}f} ± {(high - low) / 2:,.{digits}f}"


def row(folder: Path, case: Case, flaws: dict[str, float], model: Path) -> list[str]:
    keys = kept(folder / f"{model.name}-keys.json", lambda: score(folder / "test", model=model))
    own = kept(folder / f"{model.name}-live.json", lambda: models_scores(case, model))
    theirs = kept(folder / "program-live.json", lambda: programs_scores(case, flaws))
    takes = json.loads((folder / "takes.json").read_text())["games"]
    info = json.loads(next((folder / "test").glob("*/take.json")).read_text())
    repeated = keys["baselines"][BASELINE]
    return [
        f"`{case.game}`",
        f"{sum(take['seconds'] for take in takes) / 60:.0f}",
        f"{info['player']['reaction_ms']:.0f}",
        f"{keys['reaction_ms']:.0f}",
        ", ".join(f"{key} {f1:.2f} ({repeated['key_f1'].get(key, 0):.2f})" for key, f1 in keys["key_f1"].items()),
        f"{keys['key_macro_f1']:.2f}",
        f"{repeated['key_macro_f1']:.2f}",
        with_interval(theirs),
        with_interval(own),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("games", nargs="*", default=list(CASES), help=f"of {', '.join(CASES)} (all)")
    parser.add_argument("--flawed", action="store_true")
    parser.add_argument("--together", action="store_true")
    parser.add_argument("--minutes", type=float, help="of each recording, in place of each game's own")
    arguments = parser.parse_args()
    flaws = FLAWS if arguments.flawed else {}
    root = arguments.folder / ("flawed" if flaws else "clean")
    cases = {name: CASES[name]._replace(minutes=arguments.minutes or CASES[name].minutes) for name in arguments.games}
    shared = None
    if arguments.together:
        recordings = [recorded(root / name, cases[name], flaws) for name in arguments.games]
        shared = trained(root / "+".join(arguments.games), recordings)
    print(f"| {' | '.join(HEADER)} |\n|{' --- |' * len(HEADER)}")
    for name in arguments.games:
        model = shared or trained(root / name / "model", [recorded(root / name, cases[name], flaws)])
        print(f"| {' | '.join(row(root / name, cases[name], flaws, model))} |", flush=True)


if __name__ == "__main__":
    main()
