"""The baseline recipe's fit, beside a plain eager loop with a DataLoader. It uses CUDA too, if there is one."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from measure import Row
from torch.utils.data import DataLoader, TensorDataset

from oracle.games import make_game
from policy_lab.collect import collect
from policy_lab.data.decisions import Decisions
from policy_lab.network import OptionScorer, fresh_policy
from policy_lab.recipes import Imitate, find_recipe
from policy_lab.report.metrics import cross_entropy
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from structured_policy import Policy


def ours(start: Policy, data: Decisions, plan: Imitate, device: torch.device) -> Policy:
    fitter, rng = Fitter(start, device, plan.weight_decay), np.random.default_rng(0)
    batches = Batches(data, start.schema, Objective(), device)
    for _ in range(plan.steps):
        fitter.epoch(batches, plan.batch, plan.learning_rate, rng)
    return fitter.policy()


def eager(start: Policy, data: Decisions, plan: Imitate, device: torch.device) -> Policy:
    network = OptionScorer.from_policy(start).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), plan.learning_rate, weight_decay=plan.weight_decay)
    tensors = Batches(data, start.schema, Objective(), torch.device("cpu")).padded()[:3]
    loader = DataLoader(TensorDataset(*tensors), plan.batch, shuffle=True)
    for _ in range(plan.steps):
        for batch in loader:
            inputs, legal, targets = (each.to(device) for each in batch)
            loss = -(targets * network(inputs, legal).log_softmax(-1).masked_fill(~legal, 0)).sum(-1).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return network.to_policy(start.schema)


def compare() -> Iterator[Row]:
    game = make_game("pacman")
    baseline, start = find_recipe("baseline", game.recipes).stages[0], fresh_policy(game.schema, 0)
    with tempfile.TemporaryDirectory() as folder:
        everything = collect(game, folder, decisions=100_000).split("train")
    cases = {
        "the baseline recipe": baseline,
        "100,000 decisions, 4 epochs": replace(baseline, decisions=100_000, steps=4),
    }
    for device in map(torch.device, ["cpu"] + ["cuda"] * torch.cuda.is_available()):
        for name, plan in cases.items():
            data, seconds, losses = everything.take(np.arange(plan.decisions)), [], []
            for fit in (ours, eager):
                fit(start, data, replace(plan, steps=1), device)
                began = time.perf_counter()
                policy = fit(start, data, plan, device)
                seconds.append(time.perf_counter() - began)
                losses.append(cross_entropy(data, data.scores(policy)))
            peer = f"an eager loop (loss {losses[1]:.3f})"
            yield Row(f"{name}, {device} (loss {losses[0]:.3f})", seconds[0], peer, seconds[1], "s")
