"""Measures the platformer and its players: python benchmarks/platformer.py [PART ...]

test         how the search, the rule and two blind players do
facts        the model from facts and the rule, by skill, difficulty, map and latency
screen       the same for the model from pictures
agreement    the two models' choices in the same scenes
corrections  one round of play, correct and retrain
tune         tunes the rule on training seeds
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tune_rules

from oracle import seeds
from oracle.games import as_seen_by, make_game
from oracle.games.platformer.generator import HARDEST, SKILLS
from oracle.games.platformer.maps import BUNDLED
from oracle.games.platformer.rule import Tuning
from oracle.play.arena import Arena, Sampling
from policy_lab.evaluate import evaluate
from policy_lab.players import find_teacher
from policy_lab.report.cards import markdown_table
from policy_lab.review import review
from policy_lab.train import train
from structured_policy import Policy

GAME = "platformer"
SEEDS = "100-299"
LATENCIES_MS = (17, 33, 50, 67, 83, 100, 133, 167, 200, 300, 418)
CORRECTED = {"level": "cliffs"}
REVIEWED_SCENES = 30
HELPED_SHARE = 0.7  # of the recorded moves are the rule's, or the model would never reach the later parts of the map


def always_right_run_jump(state: Any) -> str:
    return "right_run_jump"


def _cleared(player: Any, **settings: Any) -> str:
    return f"{evaluate(GAME, player, SEEDS, workers=1, **settings)['mean']['cleared']:.1%}"


def test() -> None:
    rows = []
    for player in ("oracle", "rule", always_right_run_jump, "random"):
        mean = evaluate(GAME, player, SEEDS, workers=1)["mean"]
        rows.append([getattr(player, "__name__", player), f"{mean['cleared']:.1%}", mean["distance"]])
    print(markdown_table(("player", "cleared", "distance"), rows))


def _by_setting(players: tuple[str, ...], latencies: tuple[int, ...]) -> None:
    cases = [
        {"clock": "lockstep"},
        *({"skill": skill} for skill in SKILLS),
        {"difficulty": HARDEST},
        *({"level": level} for level in BUNDLED),
        *({"latency_ms": latency} for latency in latencies),
    ]
    rows = [[case, *(_cleared(player, **case) for player in players)] for case in cases]
    print(markdown_table(("settings", *players), rows))


def facts() -> None:
    _by_setting(("platformer", "rule"), LATENCIES_MS)


def screen() -> None:
    _by_setting(("platformer-screen",), (50, 100, 200, 418))


def agreement() -> None:
    """The model from facts plays each skill's scenes, and the other is shown the pictures of that play."""
    student = Policy.from_pretrained("platformer-screen")
    options = make_game(GAME).options
    confusion = np.zeros((len(options), len(options)), int)
    for skill in SKILLS:
        game = as_seen_by(make_game(GAME, skill=skill), student)
        arena = Arena(game, find_teacher(game, "platformer"), sampling=Sampling(1.0))
        for seed in seeds.EVALUATION[:25]:
            kept = arena.play(seed).kept
            answers = student.decide_many(list(kept.states(game.schema)))
            np.add.at(confusion, (kept.notes["choice"], [options.index(each.choice) for each in answers]), 1)
    print(f"They agree on {confusion.trace() / confusion.sum():.1%} of {confusion.sum():,} decisions.")
    rows = [[name, *counts] for name, counts in zip(options, confusion.tolist(), strict=True)]
    print(markdown_table(("facts, by screen", *options), rows))


def corrections() -> None:
    """The model plays the scenes that it fails again, and the rule marks the decisions in which it would differ."""
    policy = Policy.from_pretrained("platformer")
    game = make_game(GAME, **CORRECTED)
    world = game.new_world()
    played = evaluate(game, policy, seeds.TRAINING[:200], workers=1)["games"]
    failed = [each["seed"] for each in played if not each["cleared"]][:REVIEWED_SCENES]
    rng = np.random.default_rng(0)

    def by_rule(state: Any) -> str:
        return game.options[world.rule(np.array(game.schema.read(state).rows), len(game.options))]

    def helped(state: Any) -> str:
        return by_rule(state) if rng.random() < HELPED_SHARE else policy.decide(state).choice

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        evaluate(game, helped, failed, record=folder / "play.jsonl", workers=1)
        path = review(folder / "play.jsonl", folder / "review.jsonl")
        entries = [json.loads(line) for line in path.read_text().splitlines()]
        wrong = [each for each in entries if by_rule(each["state"]) != policy.decide(each["state"]).choice]
        for entry in wrong:
            entry["reviewed"] = by_rule(entry["state"])
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        corrected = train(folder / "corrected", data=path, start=policy)
    print(f"{len(wrong)} of {len(entries)} decisions were marked, in {len(failed)} failed scenes.")
    rows = [[case, _cleared(policy, **case), _cleared(corrected, **case)] for case in (CORRECTED, {})]
    print(markdown_table(("settings", "before", "after"), rows))


def tune() -> None:
    guess = (4.5, 2.5, 6.0, 1.4, 0.3, 0.2, 0.12, 1.5, 0.2, 0.5, 1.3, 1.0, 0.6)
    assert len(guess) == len(Tuning._fields)
    tune_rules.PLANS[GAME] = (guess, [0.3 * number + 0.03 for number in guess], 24, 40, 150, 2000)
    tune_rules.main(GAME)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (test, facts, screen, agreement, corrections, tune)}
    for name in sys.argv[1:] or ("test", "facts"):
        parts[name]()
