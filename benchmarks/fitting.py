"""A fit on Pac-Man's labels, beside a plain eager loop with a DataLoader. It uses CUDA too, if there is one."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from measure import Row
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, TensorDataset

from oracle.games import make_game
from policy_lab.collect import collect
from policy_lab.data.decisions import Decisions
from policy_lab.network import OptionScorer, fresh_policy
from policy_lab.report.metrics import cross_entropy
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from structured_policy import Policy

# As in the baseline recipe.
DECISIONS = 4096
BATCH = 128
LEARNING_RATE = 0.001
WEIGHT_DECAY = 0.0001

EPOCHS = 20
TURNS = 5

Fit = Callable[[Policy, Decisions, torch.device], Policy]


class Result(NamedTuple):
    seconds: float
    loss: float


def ours(start: Policy, data: Decisions, device: torch.device, quick: bool) -> Policy:
    fitter = Fitter(start, device, WEIGHT_DECAY, quick=quick)
    rng = np.random.default_rng(0)
    batches = Batches(data, start.schema, Objective(), device)
    for _ in range(EPOCHS):
        fitter.epoch(batches, BATCH, LEARNING_RATE, rng)
    return fitter.policy()


def eager(start: Policy, data: Decisions, device: torch.device) -> Policy:
    network = OptionScorer.from_policy(start).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    whole = Batches(data, start.schema, Objective(), torch.device("cpu")).padded()
    loader = DataLoader(TensorDataset(whole.inputs, whole.legal, whole.targets), BATCH, shuffle=True)
    for _ in range(EPOCHS):
        for batch in loader:
            inputs, legal, targets = (each.to(device) for each in batch)
            loss = -(targets * network(inputs, legal).log_softmax(-1).masked_fill(~legal, 0)).sum(-1).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return network.to_policy(start.schema)


def best_results(fits: list[Fit], start: Policy, data: Decisions, device: torch.device) -> list[Result]:
    """Each fit's quickest turn. They take turns, so noise meets all alike."""
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    results: list[list[Result]] = [[] for _ in fits]
    for _ in range(TURNS):
        for fit, own in zip(fits, results, strict=True):
            began = clock()
            policy = fit(start, data, device)
            seconds = clock() - began
            own.append(Result(seconds, cross_entropy(data, data.scores(policy))))
    return list(map(min, results))


def compare() -> Iterator[Row]:
    game = make_game("pacman")
    start = fresh_policy(game.schema, 0)
    with tempfile.TemporaryDirectory() as folder:
        data = collect(game, folder, decisions=DECISIONS).split("train").take(np.arange(DECISIONS))
    fits = {"a fit on data": partial(ours, quick=True), "a game's recipe": partial(ours, quick=False)}
    for device in map(torch.device, ["cpu"] + ["cuda"] * torch.cuda.is_available()):
        with threadpool_limits(1):
            *results, plain = best_results([*fits.values(), eager], start, data, device)
        for name, result in zip(fits, results, strict=True):
            work = f"{EPOCHS} epochs as in {name}, {device} (loss {result.loss:.3f})"
            yield Row(work, result.seconds, f"an eager loop (loss {plain.loss:.3f})", plain.seconds, "s")


if __name__ == "__main__":
    for row in compare():
        print(*row.cells(), sep=" | ")
