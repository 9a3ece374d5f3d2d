"""The network in torch."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from structured_policy import Input, Policy, Scaling, Schema

HIDDEN = 64


class ObjectLayers(NamedTuple):
    """The objects' layers. Outputs are those before the rectifier."""

    shared: Tensor  # (..., shared inputs): what is read beside each object
    embedded: Tensor  # (..., objects, hidden), like `encoded`
    encoded: Tensor
    summary: Tensor  # (..., 2 * hidden + 1): the mean, the maximum and log(1 + count)


class Layers(NamedTuple):
    """Each layer's outputs, before its rectifier."""

    embedded: Tensor
    encoded: Tensor
    pooled: Tensor
    compared: Tensor
    scores: Tensor
    objects: ObjectLayers | None


def _pool(encoded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The rectified rows with those outside the mask zeroed, and their mean and maximum side by side."""
    # Encodings are never negative, so zeroed rows cannot win the maximum either.
    weight = mask.unsqueeze(-1).to(encoded.dtype)
    rows = encoded.relu() * weight
    mean = rows.sum(-2) / weight.sum(-2).clamp(min=1)
    peak = rows.max(-2).values if rows.requires_grad else rows.amax(-2)  # amax is quicker, but its gradient slower
    return rows, torch.cat([mean, peak], -1)


class OptionScorer(nn.Module):
    """Scaled inputs (..., options, inputs) and a legal mask (..., options) to scores (..., options).

    A model with objects also takes those (..., objects, object inputs), and a mask of the ones present.
    Masked rows may hold any finite numbers.

    `shared` (..., shared inputs) gives the shared inputs once for a decision, which is quicker where they are many.
    `inputs` then holds only the other columns.
    """

    shared_columns: Tensor
    own_columns: Tensor

    def __init__(
        self, inputs: int, hidden: int = HIDDEN, object_inputs: int = 0, shared_columns: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.inputs = inputs
        self.object_inputs = object_inputs
        self.embed = nn.Linear(inputs + (2 * hidden + 1 if object_inputs else 0), hidden)
        self.encode = nn.Linear(hidden, hidden)
        self.compare = nn.Linear(3 * hidden, hidden)
        self.score = nn.Linear(hidden, 1)
        if object_inputs:
            self.object_embed = nn.Linear(object_inputs + len(shared_columns), hidden)
            self.object_encode = nn.Linear(hidden, hidden)
            with torch.no_grad():  # or the few inputs that tell options apart would start out drowned by the summary
                self.embed.weight[:, :inputs] *= math.sqrt(self.embed.in_features / inputs)
        own_columns = sorted(set(range(inputs)) - set(shared_columns))
        self.register_buffer("shared_columns", torch.tensor(shared_columns, dtype=torch.long), persistent=False)
        self.register_buffer("own_columns", torch.tensor(own_columns, dtype=torch.long), persistent=False)

    def _shared_of(self, inputs: Tensor, legal: Tensor) -> Tensor:
        """The shared inputs of the first legal option."""
        first = legal.to(torch.int32).argmax(-1)[..., None, None]
        shared = inputs.index_select(-1, self.shared_columns)
        return shared.gather(-2, first.expand(*first.shape[:-1], shared.shape[-1])).squeeze(-2)

    def _trace_objects(self, shared: Tensor, objects: Tensor, present: Tensor | None) -> ObjectLayers:
        if present is None:
            present = objects.new_ones(objects.shape[:-1], dtype=torch.bool)
        if objects.shape[-2] == 0:  # a maximum needs a row
            objects = functional.pad(objects, (0, 0, 0, 1))
            present = functional.pad(present, (0, 1))
        own_weight, shared_weight = self.object_embed.weight.split([self.object_inputs, shared.shape[-1]], 1)
        bias: Tensor = self.object_embed.bias
        if shared.shape[-1]:
            bias = functional.linear(shared, shared_weight, bias).unsqueeze(-2)
        embedded = functional.linear(objects, own_weight) + bias
        encoded = self.object_encode(embedded.relu())
        count = present.to(encoded.dtype).sum(-1, keepdim=True)
        return ObjectLayers(shared, embedded, encoded, torch.cat([_pool(encoded, present)[1], count.log1p()], -1))

    def _embed(self, inputs: Tensor, shared: Tensor | None, seen: ObjectLayers | None) -> Tensor:
        """What is the same for every option is multiplied once."""
        if shared is None and seen is None:
            return self.embed(inputs)
        weight = self.embed.weight[:, : self.inputs]
        bias: Tensor = self.embed.bias
        if seen is not None:
            bias = functional.linear(seen.summary, self.embed.weight[:, self.inputs :], bias)
        if shared is not None:
            bias = bias + functional.linear(shared, weight.index_select(1, self.shared_columns))
            weight = weight.index_select(1, self.own_columns)
        return functional.linear(inputs, weight) + bias.unsqueeze(-2)

    def trace(
        self,
        inputs: Tensor,
        legal: Tensor,
        objects: Tensor | None = None,
        present: Tensor | None = None,
        shared: Tensor | None = None,
    ) -> Layers:
        seen = None
        if self.object_inputs:
            if objects is None:
                raise ValueError("this network reads objects; pass a tensor, with no rows if there are none")
            seen = self._trace_objects(self._shared_of(inputs, legal) if shared is None else shared, objects, present)
        embedded = self._embed(inputs, shared, seen)
        encoded = self.encode(embedded.relu())
        options, pooled = _pool(encoded, legal)
        # The pooled part of this layer is the same for every option, so it is computed once.
        own_weight, pooled_weight = self.compare.weight.split([options.shape[-1], pooled.shape[-1]], 1)
        from_own = functional.linear(options, own_weight)
        compared = from_own + functional.linear(pooled, pooled_weight, self.compare.bias).unsqueeze(-2)
        scores = self.score(compared.relu()).squeeze(-1)
        scores = scores.masked_fill(~legal, torch.finfo(scores.dtype).min)
        return Layers(embedded, encoded, pooled, compared, scores, seen)

    def forward(
        self,
        inputs: Tensor,
        legal: Tensor,
        objects: Tensor | None = None,
        present: Tensor | None = None,
        shared: Tensor | None = None,
    ) -> Tensor:
        return self.trace(inputs, legal, objects, present, shared).scores

    @classmethod
    def for_schema(cls, schema: Schema, hidden: int = HIDDEN) -> "OptionScorer":
        return cls(len(schema.inputs), hidden, len(schema.object_inputs), schema.shared_inputs.tolist())

    @classmethod
    def from_policy(cls, policy: Policy) -> "OptionScorer":
        network = cls.for_schema(policy.schema, policy.hidden)
        network.load_state_dict({name: torch.tensor(tensor) for name, tensor in policy.weights.items()})
        return network

    def to_policy(self, schema: Schema) -> Policy:
        return Policy(schema, {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()})


def fresh_policy(schema: Schema, seed: int, hidden: int = HIDDEN) -> Policy:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return OptionScorer.for_schema(schema, hidden).to_policy(schema)


def sharpened(policy: Policy, factor: float) -> Policy:
    """The same model with every score multiplied."""
    scaled = {name: policy.weights[name] * factor for name in ("score.weight", "score.bias")}
    return Policy(policy.schema, {**policy.weights, **scaled})


class _Scaler(nn.Module):
    """Raw facts to inputs. Float64 facts are centred before they are rounded to float32."""

    def __init__(self, scaling: Scaling, inputs: Sequence[Input]) -> None:
        super().__init__()
        # (x - center) * gain keeps its precision in float32 where x * gain + offset would not.
        arrays = {**scaling._asdict(), "center": np.array([each.center for each in inputs], float)}
        for name, values in arrays.items():
            self.register_buffer(name, torch.tensor(values))
        self._has_asinh = bool(scaling.asinh.any())

    def forward(self, facts: Tensor) -> Tensor:
        rule = dict(self.named_buffers())
        raw = facts.index_select(-1, rule["column"])
        if raw.dtype != torch.float32:
            raw = raw.double()
        low, high, center, gain, absent, equals = (
            rule[name].to(raw.dtype) for name in ("low", "high", "center", "gain", "absent", "equals")
        )
        values = torch.minimum(torch.maximum(raw, low), high)
        if self._has_asinh:
            values = torch.where(rule["asinh"], _asinh(values), values)
        values = torch.where(equals.isnan(), values, (raw == equals).to(raw.dtype))
        return torch.where(raw.isnan(), absent, (values - center) * gain).float()


def _asinh(values: Tensor) -> Tensor:
    if values.dtype == torch.float32:
        return values.asinh()
    # ONNX Runtime has no Asinh for float64.
    return values.sign() * (values.abs() + (values * values + 1).sqrt()).log()


class PolicyModule(nn.Module):
    """Raw facts (..., options, facts), NaN where absent, and a legal mask to probabilities (..., options).

    A model with objects also takes those (..., objects, object facts), and a mask of the ones present.
    """

    sort_weights: Tensor

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        schema = policy.schema
        self.network = OptionScorer.from_policy(policy)
        self.fact_names = [fact.name for fact in schema.facts]
        self.object_fact_names = [fact.name for fact in schema.object_facts]
        self.scale = _Scaler(schema.scaling, schema.inputs)
        self.scale_objects = _Scaler(schema.object_scaling, schema.object_inputs)
        sort_weights = np.random.default_rng(0).uniform(1, 2, len(schema.object_inputs))
        self.register_buffer("sort_weights", torch.tensor(sort_weights))

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *, revision: str | None = None) -> "PolicyModule":
        return cls(Policy.from_pretrained(name, revision=revision)).eval()

    def _sorted_objects(self, objects: Tensor, present: Tensor | None) -> tuple[Tensor, Tensor]:
        """Scaled, and in an order of their own, so that the order in which they came changes no bit of a sum."""
        if present is None:
            present = objects.new_ones(objects.shape[:-1], dtype=torch.bool)
        # An exported graph cannot branch on there being no objects, so there is always an absent one.
        present = torch.cat([present, present.new_zeros(*present.shape[:-1], 1)], -1)
        objects = self.scale_objects(functional.pad(objects, (0, 0, 0, 1)))
        keys = (objects.double() * self.sort_weights).sum(-1)
        order = keys.masked_fill(~present, math.inf).argsort(-1)
        return objects.gather(-2, order.unsqueeze(-1).expand_as(objects)), present.gather(-1, order)

    def forward(
        self, facts: Tensor, legal: Tensor, objects: Tensor | None = None, present: Tensor | None = None
    ) -> Tensor:
        if objects is not None and self.object_fact_names:
            objects, present = self._sorted_objects(objects, present)
        return self.network(self.scale(facts), legal, objects, present).softmax(-1) * legal
