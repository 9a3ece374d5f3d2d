"""Times every interface beside its peer, and prints the tables of docs/speed.md. Run it on a quiet machine.

python benchmarks/speed.py [PART ...]
"""

import os
import sys

# Before NumPy loads: every side gets one thread, unless a row says otherwise.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import fitting
import playing
import prediction
import server
import tables

from policy_lab.report.cards import markdown_table

PARTS = {
    "start": prediction.cold_start,
    "decide": prediction.deciding,
    "arrays": prediction.arrays,
    "streams": prediction.streams,
    "server": server.compare,
    "fitting": fitting.compare,
    "cores": playing.cores,
    "growth": lambda: [*playing.collection_growth(), *tables.growth()],
}


def main(names: list[str]) -> None:
    for name in names or PARTS:
        rows = [row.cells() for row in PARTS[name]()]
        print(f"## {name}\n\n{markdown_table(('work', 'ours', 'beside', 'theirs', 'ratio'), rows)}\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
