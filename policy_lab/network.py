"""The network in torch."""

import os
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from structured_policy import Policy, Schema

HIDDEN = 64


class Layers(NamedTuple):
    """Each layer's outputs, before its rectifier."""

    embedded: Tensor
    encoded: Tensor
    pooled: Tensor
    compared: Tensor
    scores: Tensor


class OptionScorer(nn.Module):
    """Scaled inputs (..., options, inputs) and a legal mask (..., options) to scores (..., options)."""

    def __init__(self, inputs: int, hidden: int = HIDDEN) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, hidden)
        self.encode = nn.Linear(hidden, hidden)
        self.compare = nn.Linear(3 * hidden, hidden)
        self.score = nn.Linear(hidden, 1)

    def trace(self, inputs: Tensor, legal: Tensor) -> Layers:
        embedded = self.embed(inputs)
        encoded = self.encode(embedded.relu())
        # Encodings are never negative, so zeroed illegal options cannot win the maximum either.
        weight = legal.unsqueeze(-1).to(inputs.dtype)
        options = encoded.relu() * weight
        pooled = torch.cat([options.sum(-2) / weight.sum(-2).clamp(min=1), options.max(-2).values], -1)
        # The pooled part of this layer is the same for every option, so it is computed once.
        own, shared = self.compare.weight.split([options.shape[-1], pooled.shape[-1]], 1)
        compared = functional.linear(options, own) + functional.linear(pooled, shared, self.compare.bias).unsqueeze(-2)
        scores = self.score(compared.relu()).squeeze(-1)
        return Layers(embedded, encoded, pooled, compared, scores.masked_fill(~legal, torch.finfo(scores.dtype).min))

    def forward(self, inputs: Tensor, legal: Tensor) -> Tensor:
        return self.trace(inputs, legal).scores

    @classmethod
    def from_policy(cls, policy: Policy) -> "OptionScorer":
        network = cls(len(policy.schema.inputs), policy.hidden)
        network.load_state_dict({name: torch.tensor(tensor) for name, tensor in policy.weights.items()})
        return network

    def to_policy(self, schema: Schema) -> Policy:
        return Policy(schema, {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()})


def fresh_policy(schema: Schema, seed: int) -> Policy:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return OptionScorer(len(schema.inputs)).to_policy(schema)


def sharpened(policy: Policy, factor: float) -> Policy:
    """The same model with every score multiplied."""
    scaled = {name: policy.weights[name] * factor for name in ("score.weight", "score.bias")}
    return Policy(policy.schema, {**policy.weights, **scaled})


class PolicyModule(nn.Module):
    """Raw facts (..., options, facts), NaN where absent, and a legal mask to probabilities (..., options)."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.network = OptionScorer.from_policy(policy)
        self.fact_names = [fact.name for fact in policy.schema.facts]
        for name, values in policy.schema.scaling._asdict().items():
            self.register_buffer(
                name, torch.tensor(values.astype(np.float32) if values.dtype == np.float64 else values)
            )
        # (x - center) * gain keeps its precision in float32 where x * gain + offset would not.
        self.register_buffer(
            "center", torch.tensor([each.center for each in policy.schema.inputs], dtype=torch.float32)
        )
        self._has_asinh = bool(policy.schema.scaling.asinh.any())

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *, revision: str | None = None) -> "PolicyModule":
        return cls(Policy.from_pretrained(name, revision=revision)).eval()

    def forward(self, facts: Tensor, legal: Tensor) -> Tensor:
        rule = dict(self.named_buffers())
        raw = facts.to(rule["low"].dtype).index_select(-1, rule["column"])
        values = torch.minimum(torch.maximum(raw, rule["low"]), rule["high"])
        if self._has_asinh:
            values = torch.where(rule["asinh"], values.asinh(), values)
        values = torch.where(rule["equals"].isnan(), values, (raw == rule["equals"]).to(raw.dtype))
        inputs = torch.where(raw.isnan(), rule["absent"], (values - rule["center"]) * rule["gain"])
        return self.network(inputs, legal).softmax(-1) * legal
