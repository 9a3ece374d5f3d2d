"""Shapes the noise of evolution strategies to what changes a model's choices.

Plain noise spends nearly all its effect on the few directions that common situations excite.
Here each layer's noise is divided by the spread of its inputs, and by how strongly its outputs
move the margin between the two best options (the two factors of K-FAC), so that rare situations
are explored as much as common ones.
"""

import torch
from torch import Tensor

from oracle.jit.scorer import Matrix
from policy_lab.network import OptionScorer
from structured_policy import Policy


def _inverse_root(samples: Tensor, damping: float) -> Tensor:
    """The samples' second moment, scaled to a mean eigenvalue of 1 and damped, to the power -1/2."""
    samples = samples.detach().double()
    values, vectors = torch.linalg.eigh(samples.T @ samples)
    values = values.clamp(min=0) / values.mean().clamp(min=1e-30)
    return (vectors * (values + damping).rsqrt() @ vectors.T).float()


def noise_factors(policy: Policy, inputs: Tensor, legal: Tensor, damping: float, inner: float) -> dict[str, Matrix]:
    """The factors for `oracle.play.trials.shape`, from situations of shape (decisions, options, inputs)."""
    network = OptionScorer.from_policy(policy)
    layers = network.trace(inputs, legal)
    top = layers.scores.topk(2)
    margins = (top.values[:, 0] - top.values[:, 1])[legal.sum(-1) > 1]
    slopes = torch.autograd.grad(margins.sum(), [layers.embedded, layers.encoded, layers.compared])
    pooled = layers.pooled.unsqueeze(1).expand(-1, legal.shape[1], -1)
    read = (inputs, layers.embedded.relu(), torch.cat([layers.encoded.relu(), pooled], -1))
    factors = {}
    for name, values, slope in zip(("embed", "encode", "compare"), read, slopes, strict=True):
        with_bias = torch.nn.functional.pad(values[legal], (1, 0), value=1.0)
        sizes = torch.tensor([1.0] + [1.0 if name == "embed" else inner] * values.shape[-1])
        factors[f"{name}.in"] = _inverse_root(with_bias, damping) * sizes
        factors[f"{name}.out"] = _inverse_root(slope.sum(1), damping)
    best_two = layers.compared.relu().take_along_dim(top.indices.unsqueeze(-1), 1)
    factors["score.in"] = _inverse_root(best_two[:, 0] - best_two[:, 1], damping)
    return {name: factor.numpy() for name, factor in factors.items()}
