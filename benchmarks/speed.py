"""Times prediction and play beside their peers. Run it on a quiet machine: python benchmarks/speed.py"""

import json
import tempfile
from pathlib import Path

import numpy as np
import torch_peer
from measure import best_seconds, played_requests, process_cost

from policy_lab.evaluate import evaluate
from policy_lab.outputs import text_table
from structured_policy import Policy

ORIGINAL_SEARCH_US = 5600  # the original game's, as reported for this class of machine; not run here
Row = tuple[str, float, str, float]


def cold_start() -> list[Row]:
    ours = process_cost("predict_tiny.py", "--request", "example.json", repeats=9)
    peer = process_cost("benchmarks/torch_peer.py", "example.json")
    return [
        ("predict_tiny.py, cold, ms", ours[0] * 1e3, "torch", peer[0] * 1e3),
        ("  its memory, MB", ours[1], "torch", peer[1]),
    ]


def deciding() -> list[Row]:
    policy, requests = Policy.from_pretrained("pacman"), played_requests(50_000)
    few, lines = requests[:3000], [json.dumps(request) for request in requests]
    peer = best_seconds(lambda: list(map(torch_peer.decide, few))) / len(few) * 1e6
    rows = [
        ("decide, us", best_seconds(lambda: list(map(policy.decide, few))) / len(few) * 1e6, "torch", peer),
        (
            "decide_many, us each",
            best_seconds(lambda: policy.decide_many(few)) / len(few) * 1e6,
            "torch, one by one",
            peer,
        ),
    ]
    parsing = best_seconds(lambda: [json.loads(line) and None for line in lines], 2) / len(lines) * 1e6
    with tempfile.TemporaryDirectory() as folder:
        for count in (5000, 50_000):
            (path := Path(folder, "requests.jsonl")).write_text("\n".join(lines[:count]))
            seconds, memory = process_cost("predict_tiny.py", "--request", path, repeats=3)
            rows.append(
                (f"{count:,} JSON lines ({memory:.0f} MB), us each", seconds / count * 1e6, "json.loads alone", parsing)
            )
    return rows


def per_decision(player: str, seeds: str, workers: int = 1, **settings: str) -> float:
    report = evaluate("pacman", player, seeds, workers=workers, **settings)
    seconds = best_seconds(lambda: evaluate("pacman", player, seeds, workers=workers, **settings), 3)
    return seconds / np.sum([game["decisions"] for game in report["games"]]) * 1e6


def playing() -> list[Row]:
    one_core = per_decision("pacman", "2000-2199")
    return [
        (
            "five-second search, us",
            per_decision("oracle", "2000-2019", clock="lockstep"),
            "the original",
            ORIGINAL_SEARCH_US,
        ),
        ("model and game on two cores, us", per_decision("pacman", "2000-2199", 2), "one core", one_core),
    ]


def main() -> None:
    rows = [(*row, row[3] / row[1]) for row in (*cold_start(), *deciding(), *playing())]
    print(text_table(("work", "ours", "beside", "theirs", "ratio"), rows))
    for name, arguments in {
        "evaluate, ten games": "evaluate --game pacman --player pacman",
        "--help": "--help",
    }.items():
        print(f"{name}: {process_cost('-m', 'policy_lab', *arguments.split())[0]:.2f} s")


if __name__ == "__main__":
    main()
