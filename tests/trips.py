"""Made-up travel choices with a known rule behind them."""

import csv
import io

import numpy as np


def trips(count, seed=0):
    """One row an option. Cheap is good, and in the rain so is the car."""
    rng, rows = np.random.default_rng(seed), []
    for decision in range(1, count + 1):
        shared = {
            "person_id": decision % 20,
            "rain": str(rng.random() < 0.4).lower(),
            "purpose": str(rng.choice(["work", "fun"])),
        }
        names = rng.permutation(["bus", "car", "train", "bike"])[: rng.integers(2, 5)].tolist()
        costs = rng.uniform(1, 20, len(names)).round(2)
        utility = -costs / 3 + [3 * (name == "car" and shared["rain"] == "true") for name in names]
        taken = np.argmax(utility + rng.gumbel(size=len(names)))
        for index, name in enumerate(names):
            minutes = int(rng.integers(5, 60)) if rng.random() < 0.9 else ""
            own = {"cost": float(costs[index]), "minutes": minutes}
            rows.append({"decision": decision, "option": name, "chosen": int(index == taken), **own, **shared})
    return rows


def true_cross_entropy(rows):
    """What the rule itself scores on these choices."""
    losses = {}
    for row in rows:
        utility = -row["cost"] / 3 + 3 * (row["option"] == "car" and row["rain"] == "true")
        losses.setdefault(row["decision"], []).append((row["chosen"], utility))
    return np.mean([np.logaddexp.reduce([u for _, u in each]) - max(each)[1] for each in losses.values()])


def as_text(rows):
    writer = csv.DictWriter(text := io.StringIO(), rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
