"""Tables of made-up choices and rankings, whose true rules are known."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]  # each is (decisions, options), or (decisions, 1) for a shared fact
Rule = Callable[[Generator, int], tuple[Columns, NDArray[Any]]]  # the facts, and each option's utility

MODES = np.array(["air", "bus", "car", "train"])
DECISIONS_A_PERSON = 8


def _trips(rng: Generator, count: int) -> Columns:
    distance = rng.lognormal(4, 0.6, (count, 1))
    return {
        "distance": distance.round(),
        "income": rng.integers(15, 120, (count, 1)),
        "purpose": rng.choice(["work", "family", "leisure"], (count, 1)),
        "cost": (distance * rng.uniform(0.1, 0.5, (count, 4))).round(2),
        "minutes": (distance * rng.uniform(0.6, 1.6, (count, 4)) + rng.integers(0, 30, (count, 4))).round(),
        "changes": rng.integers(0, 3, (count, 4)),
    }


def linear(rng: Generator, count: int) -> tuple[Columns, NDArray[Any]]:
    """A conditional logit, beside eight facts that mean nothing."""
    facts = _trips(rng, count) | {f"noise{number}": rng.normal(size=(count, 4)).round(2) for number in range(8)}
    return facts, [0, -0.5, 0.7, 0.2] - facts["cost"] / 10 - facts["minutes"] / 35 - facts["changes"] / 2


def smooth(rng: Generator, count: int) -> tuple[Columns, NDArray[Any]]:
    """Cost matters less to the rich, and time more on the way to work."""
    facts = _trips(rng, count)
    hurry = np.where(facts["purpose"] == "work", 4, 1.5)
    utility = -8 * facts["cost"] / facts["income"] - hurry * np.log(facts["minutes"]) - facts["changes"] ** 2 / 4
    return facts, utility + (MODES == "air") * np.log(facts["distance"] / 60) * 2


def steps(rng: Generator, count: int) -> tuple[Columns, NDArray[Any]]:
    """Thresholds and their pairings, which suit trees."""
    facts = _trips(rng, count)
    utility = -2.0 * (facts["cost"] > 15) * (facts["income"] < 60) - 1.5 * (facts["minutes"] > 60)
    utility += 2 * (MODES == "car") * (facts["purpose"] == "family") + (facts["changes"] == 0)
    return facts, utility + 2 * (MODES == "train") * (facts["distance"] > 45) * (facts["distance"] < 80)


def relative(rng: Generator, count: int) -> tuple[Columns, NDArray[Any]]:
    """Being the cheapest counts, and so does the time lost against the quickest."""
    facts = _trips(rng, count)
    cheapest = facts["cost"] == facts["cost"].min(1, keepdims=True)
    lost = facts["minutes"] - facts["minutes"].min(1, keepdims=True)
    return facts, 1.5 * cheapest - np.sqrt(lost) / 3 - facts["changes"] / 3


def panel(rng: Generator, count: int) -> tuple[Columns, NDArray[Any]]:
    """People with tastes of their own choose several times each, and no column names them."""
    person = np.arange(count) // DECISIONS_A_PERSON
    facts = _trips(rng, count)
    facts["income"] = facts["income"][person]
    facts["age"] = rng.integers(18, 80, (count, 1))[person]
    facts["household"] = rng.integers(1, 6, (count, 1))[person]
    taste = rng.normal(0, 1.5, (count, 4))[person]
    return facts, taste - 6 * facts["cost"] / facts["income"] - facts["minutes"] / 30


RULES: dict[str, Rule] = {rule.__name__: rule for rule in (linear, smooth, steps, relative, panel)}


def _table(columns: Columns, shape: tuple[int, ...]) -> pa.Table:
    columns = {"decision": np.arange(shape[0])[:, None], **columns}
    return pa.table({name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()})


def choices(rule: str, count: int, seed: int) -> pa.Table:
    rng = np.random.default_rng(seed)
    facts, utility = RULES[rule](rng, count)
    felt = utility + rng.gumbel(size=utility.shape)
    chosen = (felt == felt.max(1, keepdims=True)).astype(np.int8)
    return _table({"option": MODES, "chosen": chosen, **facts}, utility.shape)


def searches(count: int, seed: int, results: int = 20) -> pa.Table:
    """Queries whose results have twelve features and a grade from 0 to 4."""
    rng = np.random.default_rng(seed)
    match, title, links, age, length, spam, *others = rng.normal(size=(12, count, results)).round(3)
    is_news = rng.random((count, 1)) < 0.3
    relevance = match + 0.8 * np.maximum(title, 0) + 0.5 * np.tanh(2 * links) * (match > -0.5)
    relevance += -0.8 * is_news * age - 0.3 * length**2 - 2 * (spam > 1.2) + rng.normal(0, 0.8, match.shape)
    features = dict(enumerate([match, title, np.exp(2 * links).round(3), age, length, spam, *others]))
    columns = {
        "option": np.char.add(np.char.add(np.arange(count).astype(str)[:, None], "-"), np.arange(results).astype(str)),
        "grade": np.digitize(relevance, [0.3, 1.2, 2.0, 2.8]),
        "news": is_news,
        **{f"feature{number}": values for number, values in features.items()},
    }
    return _table(columns, match.shape)
