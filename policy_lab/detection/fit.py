"""The detector's training loop."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from oracle.sight.detector.layers import CONTRAST, GREY
from policy_lab.detection.examples import Example
from policy_lab.detection.loss import mosaic_loss
from policy_lab.detection.mosaic import Mosaic, MosaicMaker, Spot
from policy_lab.detection.network import Weights, new_weights
from policy_lab.detection.optimiser import Optimiser
from policy_lab.outputs import progress_bar

MOSAICS = 2  # in a step. Each may have a thread of its own, and the result is the same bits with any number

_MOSAICS_WHITENED = 8
_LEAST_VARIANCE = 0.02  # so that noise is not magnified without end
_WARM_UP_STEPS = 30
_FALL = 0.7  # the last share of the run, over which the learning rate falls to nothing


class Budget(NamedTuple):
    """Either may be infinite. The run ends at the first."""

    steps: float
    seconds: float


class Fitted(NamedTuple):
    weights: dict[str, np.ndarray]
    steps: int


def _whitening(maker: MosaicMaker, rng: np.random.Generator) -> np.ndarray:
    """A matrix that gives a patch's fine detail as much variance as its colour has, so that shapes are learnt early."""
    patches = np.concatenate([maker.make(rng).patches for _ in range(_MOSAICS_WHITENED)])
    inputs = (patches.reshape(-1, patches.shape[-1]).astype(np.float32) - GREY) / CONTRAST
    variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    return axes / np.sqrt(variances + _LEAST_VARIANCE) @ axes.T


def _whitened(weights: Weights, whitening: Tensor) -> Weights:
    """The network's own weights. The whitening is part of its first layer, so it costs nothing when that runs."""
    return weights | {"map4.weight": weights["map4.weight"] @ whitening}


def _gradient(weights: Weights, whitening: Tensor, mosaic: Mosaic) -> tuple[Sequence[Tensor], list[Spot]]:
    loss, mistakes = mosaic_loss(_whitened(weights, whitening), mosaic)
    return torch.autograd.grad(loss, list(weights.values())), mistakes


def fit(
    examples: Sequence[Example], kinds: int, budget: Budget, *, device: torch.device, seed: int, workers: int
) -> Fitted:
    began = time.monotonic()
    torch.set_num_threads(1)  # the layers are too small to share among threads
    first, *rngs = np.random.default_rng(seed).spawn(1 + MOSAICS)
    weights = {
        name: torch.tensor(tensor, device=device, requires_grad=True)
        for name, tensor in new_weights(kinds, first).items()
    }
    maker = MosaicMaker(examples)
    whitening = torch.tensor(_whitening(maker, first), dtype=torch.float32, device=device)
    optimiser = Optimiser(weights)
    steps = 0
    done = 0.0
    with (
        ThreadPoolExecutor(min(workers, MOSAICS), initializer=torch.set_num_threads, initargs=(1,)) as pool,
        progress_bar("train-detector", 100, unit="%") as bar,
    ):
        while done < 1:
            results = list(pool.map(lambda rng: _gradient(weights, whitening, maker.make(rng)), rngs))
            by_tensor = zip(*(gradient for gradient, _ in results), strict=True)
            gradients = {name: sum(parts[1:], parts[0]) for name, parts in zip(weights, by_tensor, strict=True)}
            steps += 1
            optimiser.step(gradients, min(steps / _WARM_UP_STEPS, (1 - done) / _FALL, 1))
            for _, mistakes in results:
                maker.note_mistakes(mistakes)
            done = max(steps / budget.steps, (time.monotonic() - began) / budget.seconds)
            bar.update(min(int(100 * done), 100) - bar.n)
    final = _whitened(weights, whitening)
    return Fitted({name: tensor.detach().cpu().numpy() for name, tensor in final.items()}, steps)
