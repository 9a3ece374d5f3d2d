"""Our defaults beside conditional logit and LightGBM, on a table of real choices.

python benchmarks/choices.py TRAIN.csv TEST.csv      # all three, with their settled settings
python benchmarks/choices.py TRAIN.csv --tune ours   # cross-validation on the training file alone
python benchmarks/choices.py TRAIN.csv --tune lightgbm
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from scipy.optimize import minimize

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.data.tables.reading import read_labelled
from policy_lab.network import fresh_policy
from policy_lab.outputs import text_table
from policy_lab.report.metrics import cross_entropy, measure
from policy_lab.train.from_data import fit_decisions, plan_for, split_into_folds
from structured_policy import Schema

Method = Callable[[Schema, Decisions, Decisions], Floats]  # trains on the first, scores the second

FOLDS = 5
LIGHTGBM = {"rounds": 300, "num_leaves": 20, "min_data_in_leaf": 20, "feature_fraction": 0.5, "lambda_l2": 30}
OUR_CHANGES: list[dict[str, Any]] = [
    {},
    {"members": 1},
    {"learning_rate": 0.003, "weight_decay": 0.01},
]


def ours(schema: Schema, train: Decisions, test: Decisions, **changes: Any) -> Floats:
    plan = replace(plan_for(train), **changes)
    folds = split_into_folds(train, plan.folds, 0)
    return test.scores(fit_decisions(train, partial(fresh_policy, schema), folds, plan)[0])


def whole_inputs(decisions: Decisions, schema: Schema) -> Floats:
    """The scaled inputs without the bands, as the peers were tuned on."""
    return decisions.inputs(schema)[:, [" from " not in each.name for each in schema.inputs]]


def conditional_logit(schema: Schema, train: Decisions, test: Decisions) -> Floats:
    """Linear in the scaled inputs, with a coefficient for each pairing of an option's name and an input."""

    def features(decisions: Decisions) -> Floats:
        inputs = whole_inputs(decisions, schema).astype(np.float64)
        names = inputs[:, : len(schema.facts[0].categories)]
        return np.hstack([inputs, (names[:, :, None] * inputs[:, None, :]).reshape(len(inputs), -1)])

    seen, targets = features(train), train.targets()

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = train.log_softmax(seen @ weights)
        return weights @ weights / 10 - targets @ log_odds, weights / 5 + (np.exp(log_odds) - targets) @ seen

    return features(test) @ minimize(loss, np.zeros(seen.shape[1]), jac=True, method="L-BFGS-B").x


def boosted_trees(schema: Schema, train: Decisions, test: Decisions, rounds: int, **settings: Any) -> Floats:
    """Boosts the softmax over each decision. It also sees each fact's gap to the decision's least and mean."""

    def features(decisions: Decisions) -> Floats:
        own = [rows for rows, fact in zip(decisions.rows.T, schema.facts, strict=True) if fact.source == "option"]
        gaps = [decisions.shortfall(-each) for each in own]
        gaps += [each - decisions.spread(decisions.each(np.add, each) / decisions.counts) for each in own]
        return np.column_stack([whole_inputs(decisions, schema), *gaps, decisions.spread(decisions.counts)])

    def objective(scores: Floats, _: object) -> tuple[Floats, Floats]:
        odds = np.exp(train.log_softmax(scores))
        return odds - train.targets(), odds * (1 - odds) + 1e-6

    fixed = {"objective": objective, "learning_rate": 0.05, "verbosity": -1, "num_threads": 1, "seed": 0}
    return np.asarray(
        lightgbm.train(fixed | settings, lightgbm.Dataset(features(train)), rounds).predict(features(test))
    )


def lightgbm_candidates(count: int = 30) -> Iterator[dict[str, Any]]:
    choices = {
        "rounds": (100, 200, 300, 500),
        "num_leaves": (4, 6, 8, 12, 20),
        "min_data_in_leaf": (5, 20, 60),
        "feature_fraction": (0.2, 0.35, 0.5, 1.0),
        "lambda_l2": (0, 3, 10, 30),
    }
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield {name: values[rng.integers(len(values))] for name, values in choices.items()}


def cross_validate(method: Method, schema: Schema, decisions: Decisions) -> float:
    folds = np.random.default_rng(0).permutation(len(decisions)) % FOLDS
    parts = [
        [decisions.take(np.flatnonzero((folds == fold) == held)) for held in (False, True)] for fold in range(FOLDS)
    ]
    return float(np.mean([cross_entropy(test, method(schema, train, test)) for train, test in parts]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("test", type=Path, nargs="?")
    task.add_argument("--tune", choices=("ours", "lightgbm"))
    arguments = parser.parse_args()
    read = read_labelled(arguments.train, {})
    schema, train = read.schema, read.decisions
    if arguments.tune:
        method, candidates = (ours, OUR_CHANGES) if arguments.tune == "ours" else (boosted_trees, lightgbm_candidates())
        for settings in candidates:
            print(f"{cross_validate(partial(method, **settings), schema, train):.4f}", settings, flush=True)
        return
    test, rows = read_labelled(arguments.test, {}, fresh_policy(schema, 0)).decisions, []
    methods = {"conditional logit": conditional_logit, "LightGBM": partial(boosted_trees, **LIGHTGBM), "ours": ours}
    for name, method in methods.items():
        began = time.perf_counter()
        report = measure(test, method(schema, train, test))
        measures = [f"{report[key]:.4f}" for key in ("cross_entropy", "agreement", "calibration_error")]
        rows.append([name, *measures, f"{time.perf_counter() - began:.1f}"])
    print(text_table(("model", "cross-entropy", "agreement", "calibration error", "seconds"), rows))


if __name__ == "__main__":
    main()
