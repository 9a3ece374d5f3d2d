"""Time and memory of reading each kind of file into labelled decisions, at two sizes. Prints a table of docs/tables.md.

python benchmarks/reading.py [KIND ...]
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from policy_lab.report.cards import markdown_table

OPTIONS = ("air", "bus", "car", "train")
FACTS = 6
OBJECTS = 8

# Prints the CPU seconds of reading alone, and the process's peak memory. A frame is loaded before the clock starts.
_MEASURE = """
import re, sys, time
from policy_lab.data.tables.reading import read_labelled
source = sys.argv[1]
if source.endswith(".parquet"):
    import pandas
    source = pandas.read_parquet(source)
began = time.process_time()
read_labelled(source, {})
print(time.process_time() - began, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def made_up(decisions: int) -> tuple[np.ndarray, np.ndarray]:
    """Facts (decisions, options, facts), and each decision's chosen option."""
    rng = np.random.default_rng(0)
    facts = rng.normal(size=(decisions, len(OPTIONS), FACTS)).round(3)
    return facts, (facts[:, :, 0] + rng.gumbel(size=facts.shape[:2])).argmax(axis=1)


def long_table(decisions: int) -> Any:
    facts, chosen = made_up(decisions)
    columns = {
        "decision": np.repeat(np.arange(decisions), len(OPTIONS)),
        "option": np.tile(OPTIONS, decisions),
        "chosen": (chosen[:, None] == np.arange(len(OPTIONS))).ravel().astype(np.int8),
    }
    return pa.table(columns | {f"fact{fact}": facts[:, :, fact].ravel() for fact in range(FACTS)})


def wide_table(decisions: int, options: tuple[str, ...] = OPTIONS) -> Any:
    facts, chosen = made_up(decisions)
    columns = {f"{name}_fact{fact}": facts[:, at, fact] for at, name in enumerate(options) for fact in range(FACTS)}
    return pa.table(columns | {"choice": np.array(OPTIONS)[chosen]})


def write_workbook(decisions: int, path: Path) -> None:
    table = wide_table(decisions)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(table.column_names)
    for row in zip(*table.to_pydict().values(), strict=True):
        sheet.append(row)
    book.save(path)


def write_svmlight(decisions: int, path: Path) -> None:
    facts, chosen = made_up(decisions)
    with path.open("w") as file:
        for query, options in enumerate(facts.tolist()):
            for option, values in enumerate(options):
                features = " ".join(f"{index}:{value}" for index, value in enumerate(values, 1))
                print(f"{int(option == chosen[query])} qid:{query} {features}", file=file)


def write_log(decisions: int, path: Path) -> None:
    facts, chosen = made_up(decisions)
    places = np.random.default_rng(1).normal(size=(decisions, OBJECTS, 2)).round(3)
    with path.open("w") as file:
        for number in range(decisions):
            own = [{f"fact{fact}": value for fact, value in enumerate(values)} for values in facts[number].tolist()]
            objects = [{"x": x, "y": y} for x, y in places[number].tolist()]
            state = {"objects": objects, "options": dict(zip(OPTIONS, own, strict=True))}
            print(json.dumps({"state": state, "label": OPTIONS[chosen[number]]}), file=file)


# Each kind's file, usual number of decisions, and writer.
KINDS: dict[str, tuple[str, int, Callable[[int, Path], None]]] = {
    "long": ("a.csv", 20_000, lambda size, path: pyarrow.csv.write_csv(long_table(size), path)),
    "wide": ("a.csv", 20_000, lambda size, path: pyarrow.csv.write_csv(wide_table(size), path)),
    "plain": ("a.csv", 20_000, lambda size, path: pyarrow.csv.write_csv(wide_table(size, ("own",)), path)),
    "pandas": ("a.parquet", 20_000, lambda size, path: pyarrow.parquet.write_table(long_table(size), path)),
    "SVMlight": ("a.txt", 20_000, write_svmlight),
    "workbook": ("a.xlsx", 5_000, write_workbook),
    "log": ("a.jsonl", 5_000, write_log),
}


def cost(kind: str, times: int) -> str:
    name, usual, write = KINDS[kind]
    with tempfile.TemporaryDirectory() as folder:
        write(usual * times, Path(folder, name))
        printed = subprocess.check_output([sys.executable, "-c", _MEASURE, Path(folder, name)])
    seconds, megabytes = map(float, printed.split())
    return f"{seconds:.2f} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    rows = [[kind, f"{KINDS[kind][1]:,}", cost(kind, 1), cost(kind, 10)] for kind in sys.argv[1:] or KINDS]
    print(markdown_table(("kind", "decisions", "at that size", "at ten times"), rows))
