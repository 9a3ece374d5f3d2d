"""Time and memory of training as a table grows. As a script, it takes the numbers of decisions to try."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import made_up
import pyarrow.csv
from measure import Row, process_cost

USUAL_DECISIONS = 4000


def training_cost(decisions: int) -> tuple[float, float]:
    """The seconds and peak MB of `train` on a CSV with four options and six facts."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        pyarrow.csv.write_csv(made_up.choices("smooth", decisions, seed=0), table)
        return process_cost("-m", "policy_lab", "train", "--data", table, "--out", Path(folder, "model"), repeats=1)


def growth() -> Iterator[Row]:
    usual = training_cost(USUAL_DECISIONS)
    large = training_cost(10 * USUAL_DECISIONS)
    for index, unit in enumerate(("s", "MB")):
        work = f"train on a CSV of {10 * USUAL_DECISIONS:,} decisions"
        yield Row(work, large[index], f"{USUAL_DECISIONS:,}", usual[index], unit)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:]):
        print("{:,} decisions: {:.1f} s, {:.0f} MB".format(size, *training_cost(size)), flush=True)
