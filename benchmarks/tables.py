"""Time and memory of training as a table grows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from measure import Row, process_cost

OPTIONS, FACTS = 4, 6


def write_table(path: Path, decisions: int) -> None:
    rng = np.random.default_rng(0)
    facts, income = rng.normal(size=(FACTS, decisions, OPTIONS)).round(3), rng.integers(10, 99, (decisions, 1))
    utility = facts[0] * income / 40 - np.abs(facts[1]) + facts[2] * facts[3] + rng.gumbel(size=facts[0].shape)
    columns = {
        "decision": np.repeat(np.arange(decisions), OPTIONS),
        "option": pa.array(["air", "bus", "car", "train"]).take(np.tile(np.arange(OPTIONS), decisions)),
        "chosen": (utility == utility.max(axis=1, keepdims=True)).ravel().astype(np.int8),
        "income": np.repeat(income, OPTIONS),
        **{f"fact{number}": values.ravel() for number, values in enumerate(facts)},
    }
    pyarrow.csv.write_csv(pa.table(columns), path)


def growth() -> Iterator[Row]:
    costs = []
    for size in (1_000_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            write_table(table := Path(folder, "table.csv"), size)
            command = ("-m", "policy_lab", "train", "--data", table, "--out", Path(folder, "model"))
            costs.append(process_cost(*command, repeats=1))
    for measure, unit in enumerate(("s", "MB")):
        yield Row("train on a CSV of a million decisions", costs[0][measure], "100,000", costs[1][measure], unit)
