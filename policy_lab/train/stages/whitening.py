"""Shapes the noise of evolution strategies to what changes a model's choices.

Plain noise spends nearly all its effect on the few directions that common situations excite.
Here each layer's noise is divided by the spread of its inputs, and by how strongly its outputs
move the margin between the two best options (the two factors of K-FAC), so that rare situations
are explored as much as common ones.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from oracle.jit.packing import Matrix
from policy_lab.network import Layers, OptionScorer
from structured_policy import Policy


class _Layer(NamedTuple):
    inputs: Tensor  # (rows, inputs), for the legal options or the objects that are present
    outputs: Tensor  # (decisions, options or objects, hidden)
    given_inputs: int  # how many of the inputs are the model's own, and no outputs of an earlier layer


def _inverse_root(samples: Tensor, damping: float) -> Tensor:
    """The samples' second moment, scaled to a mean eigenvalue of 1 and damped, to the power -1/2."""
    samples = samples.detach().double()
    values, vectors = torch.linalg.eigh(samples.T @ samples)
    values = values.clamp(min=0) / values.mean().clamp(min=1e-30)
    return (vectors * (values + damping).rsqrt() @ vectors.T).float()


def _beside(rows: Tensor, shared: Tensor) -> Tensor:
    """Each decision's rows (decisions, rows, columns), with its shared columns (decisions, columns) after each."""
    return torch.cat([rows, shared.unsqueeze(1).expand(-1, rows.shape[1], -1)], -1)


def _layers(
    traced: Layers, inputs: Tensor, legal: Tensor, objects: Tensor | None, present: Tensor
) -> dict[str, _Layer]:
    seen = traced.objects
    embed_inputs = inputs if seen is None else _beside(inputs, seen.summary)
    layers = {
        "embed": _Layer(embed_inputs[legal], traced.embedded, inputs.shape[-1]),
        "encode": _Layer(traced.embedded.relu()[legal], traced.encoded, 0),
        "compare": _Layer(_beside(traced.encoded.relu(), traced.pooled)[legal], traced.compared, 0),
    }
    if seen is not None and objects is not None:
        object_inputs = _beside(objects, seen.shared)[present]
        layers["object_embed"] = _Layer(object_inputs, seen.embedded, object_inputs.shape[-1])
        layers["object_encode"] = _Layer(seen.embedded.relu()[:, : present.shape[1]][present], seen.encoded, 0)
    return layers


def noise_factors(
    policy: Policy,
    inputs: Tensor,
    legal: Tensor,
    damping: float,
    inner: float,
    objects: Tensor | None = None,
    present: Tensor | None = None,
) -> dict[str, Matrix]:
    """The factors for `oracle.play.trials.shape`, from situations as `OptionScorer` takes them.

    `inner` multiplies the noise of the weights that read an earlier layer.
    """
    traced = OptionScorer.from_policy(policy).trace(inputs, legal, objects, present)
    top = traced.scores.topk(2)
    margins = (top.values[:, 0] - top.values[:, 1])[legal.sum(-1) > 1]
    if present is None:
        present = torch.ones(() if objects is None else objects.shape[:2], dtype=torch.bool)
    layers = _layers(traced, inputs, legal, objects, present)
    slopes = torch.autograd.grad(margins.sum(), [layer.outputs for layer in layers.values()])
    factors = {}
    for (name, layer), slope in zip(layers.items(), slopes, strict=True):
        with_bias = torch.nn.functional.pad(layer.inputs, (1, 0), value=1.0)
        sizes = torch.ones(with_bias.shape[-1])
        sizes[1 + layer.given_inputs :] = inner
        factors[f"{name}.in"] = _inverse_root(with_bias, damping) * sizes
        factors[f"{name}.out"] = _inverse_root(slope.sum(1), damping)
    best_two = traced.compared.relu().take_along_dim(top.indices.unsqueeze(-1), 1)
    factors["score.in"] = _inverse_root(best_two[:, 0] - best_two[:, 1], damping)
    return {name: factor.numpy() for name, factor in factors.items()}
