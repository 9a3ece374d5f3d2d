"""Our defaults beside LightGBM's best of 30 settings, on tables of choices and on a ranking task.

python benchmarks/choices.py TRAIN.csv TEST.csv [TRAIN.csv TEST.csv ...]
python benchmarks/choices.py --made-up linear smooth steps relative panel
python benchmarks/choices.py --ranking

LightGBM's settings are chosen by cross-validation on the training file, on the same folds as our own fit uses.
The test file chooses nothing. Seconds are CPU time on one thread, and ours include reading and writing.
"""

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lightgbm
import made_up
import numpy as np
import pyarrow as pa
import pyarrow.csv

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.data.tables.reading import read_labelled
from policy_lab.outputs import text_table
from policy_lab.report.metrics import cross_entropy, losses, ranking_measures
from policy_lab.train import train
from policy_lab.train.fitting.folds import split_into_folds
from structured_policy import Schema

Peer = Callable[..., Floats]  # given a schema, trains on some decisions and scores others

SETTINGS = 30
FOLDS = 5
RANKING_FOLDS_USED = 2  # each has 4,000 rows
MADE_UP_DECISIONS = 2000
MADE_UP_TEST_DECISIONS = 10_000
QUERIES = 1000
_FIXED = {"learning_rate": 0.05, "verbosity": -1, "num_threads": 1, "seed": 0}


def features(decisions: Decisions, schema: Schema) -> Floats:
    """The inputs, each option's gap to its decision's least and mean value of every fact, and the number of options."""
    own = [rows for rows, fact in zip(decisions.rows.T, schema.facts, strict=True) if fact.source == "option"]
    gaps = [decisions.shortfall(-each) for each in own]
    gaps += [each - decisions.spread(decisions.each(np.add, each) / decisions.counts) for each in own]
    return np.column_stack([decisions.inputs(schema), *gaps, decisions.spread(decisions.counts)])


def boosted_softmax(schema: Schema, seen: Decisions, new: Decisions, rounds: int, **settings: Any) -> Floats:
    def objective(scores: Floats, _: object) -> tuple[Floats, Floats]:
        probabilities = np.exp(seen.log_softmax(scores))
        return probabilities - seen.targets(), probabilities * (1 - probabilities) + 1e-6

    booster = lightgbm.train(
        _FIXED | settings | {"objective": objective}, lightgbm.Dataset(features(seen, schema)), rounds
    )
    return np.asarray(booster.predict(features(new, schema), num_threads=1))


def ranker(schema: Schema, seen: Decisions, new: Decisions, rounds: int, **settings: Any) -> Floats:
    table = lightgbm.Dataset(features(seen, schema), seen.grades, group=seen.counts)
    booster = lightgbm.train(_FIXED | settings | {"objective": "lambdarank"}, table, rounds)
    return np.asarray(booster.predict(features(new, schema), num_threads=1))


def candidates() -> Iterator[dict[str, Any]]:
    choices = {
        "rounds": (100, 200, 300, 500),
        "num_leaves": (4, 6, 8, 12, 20),
        "min_data_in_leaf": (5, 20, 60),
        "feature_fraction": (0.2, 0.35, 0.5, 1.0),
        "lambda_l2": (0, 3, 10, 30),
    }
    rng = np.random.default_rng(0)
    for _ in range(SETTINGS):
        yield {name: values[rng.integers(len(values))] for name, values in choices.items()}


def ndcg_loss(decisions: Decisions, scores: Floats) -> float:
    return -ranking_measures(decisions, scores)["ndcg"]["10"]


def both_scores(training: Path, test: Path, flags: dict[str, Any]) -> tuple[Decisions, Floats, Floats, list[str]]:
    """The test decisions, our scores, the peer's, and the seconds that each took."""
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        policy = train(Path(folder, "model"), data=training, device="cpu", **flags)
    our_seconds = time.process_time() - began

    read = read_labelled(training, flags)
    is_ranking = read.decisions.grades is not None
    peer: Peer = ranker if is_ranking else boosted_softmax
    loss = ndcg_loss if is_ranking else cross_entropy
    folds = split_into_folds(
        read.decisions, grouped=read.grouped, count=FOLDS, used=RANKING_FOLDS_USED if is_ranking else FOLDS
    )
    assert folds
    rests = [read.decisions.take(np.flatnonzero(folds.is_training(fold))) for fold in range(folds.used)]

    def cross_validated(settings: dict[str, Any]) -> float:
        pairs = zip(rests, folds.held_out, strict=True)
        return sum(loss(held_out, peer(read.schema, rest, held_out, **settings)) for rest, held_out in pairs)

    began = time.process_time()
    best = min(candidates(), key=cross_validated)
    new = read_labelled(test, flags, policy).decisions
    theirs = peer(read.schema, read.decisions, new, **best)
    return new, new.scores(policy), theirs, [f"{our_seconds:.1f}", f"{time.process_time() - began:.1f}"]


def compare_choices(name: str, training: Path, test: Path) -> list[str]:
    new, ours, theirs, seconds = both_scores(training, test, {})
    gaps = losses(new, ours) - losses(new, theirs)
    difference = f"{gaps.mean():+.4f} ± {gaps.std() / len(gaps) ** 0.5:.4f}"
    return [name, f"{cross_entropy(new, ours):.4f}", f"{cross_entropy(new, theirs):.4f}", difference, *seconds]


def written(table: pa.Table, path: Path) -> Path:
    pyarrow.csv.write_csv(table, path)
    return path


def compare_rankings(folder: Path) -> str:
    training = written(made_up.searches(QUERIES, seed=0), folder / "train.csv")
    test = written(made_up.searches(3 * QUERIES, seed=1), folder / "test.csv")
    new, ours, theirs, seconds = both_scores(training, test, {"relevance": "grade"})
    rows = []
    for name, scores, took in zip(("ours", "LightGBM's ranker"), (ours, theirs), seconds, strict=True):
        measures = ranking_measures(new, scores)
        rows.append([name, *(f"{value:.4f}" for value in (*measures["ndcg"].values(), measures["mrr"])), took])
    return text_table(("model", "NDCG@1", "NDCG@5", "NDCG@10", "MRR", "seconds"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--made-up", nargs="+", choices=made_up.RULES, default=[])
    parser.add_argument("--ranking", action="store_true")
    arguments = parser.parse_args()
    if len(arguments.files) % 2 or not (arguments.files or arguments.made_up or arguments.ranking):
        parser.error("name a training file and a test file, --made-up or --ranking")
    pairs = zip(arguments.files[::2], arguments.files[1::2], strict=True)
    rows = [compare_choices(training.stem, training, test) for training, test in pairs]
    with tempfile.TemporaryDirectory() as folder:
        for rule in arguments.made_up:
            training = written(made_up.choices(rule, MADE_UP_DECISIONS, seed=0), Path(folder, "train.csv"))
            test = written(made_up.choices(rule, MADE_UP_TEST_DECISIONS, seed=1), Path(folder, "test.csv"))
            rows.append(compare_choices(rule, training, test))
        if rows:
            print(text_table(("test cross-entropy", "ours", "LightGBM", "difference", "our s", "its s"), rows))
        if arguments.ranking:
            print(compare_rankings(Path(folder)))


if __name__ == "__main__":
    main()
