"""What the network should say of a mosaic, and how far it is from that."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from oracle.sight.detector.layers import BOX_OUTPUTS, CELL, MOST_LOG_SIDE, PATCH, USUAL_SIDE
from policy_lab.detection import network
from policy_lab.detection.mosaic import Mosaic, Spot

# An object's *core* is the cells near its centre, which must pass the gate. Its *ring* is the cells around those, which
# may. Any cell of either that reaches the head must give the object's box.
_CORE = 0.2  # of the box's side, from its centre
_CORE_PIXELS = (5.0, 10.0)  # the least and most
_RING_PIXELS = 6.0
_REACH = 2  # cells, which covers the widest ring
_SMALLER_FIRST = 0.1  # pixels of distance for each pixel of size, where two objects want one cell
_WHOLE = 0.8  # an object that shows less of itself in its tile is neither right nor wrong to find
_OTHER_CELLS = 1 / 16  # of all the cells: those outside any core that the head gets, by the gate's order
_BOX_WEIGHT = 2.0
_KIND_WEIGHT = 0.5
_MISTAKE = -1.0  # a logit, of a kind where there is nothing

_NONE = -1


class Targets(NamedTuple):
    """Each is (cells,), over the mosaic's rows."""

    owner: np.ndarray  # the index of the object in whose core or ring it is
    is_core: np.ndarray
    is_ignored: np.ndarray


def assign(mosaic: Mosaic) -> Targets:
    side = len(mosaic.tile_of_cell)
    centres = (mosaic.boxes[:, :2] + mosaic.boxes[:, 2:]) / 2
    sides = mosaic.boxes[:, 2:] - mosaic.boxes[:, :2]
    is_whole = mosaic.shown >= _WHOLE
    offsets = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1).T
    cells = (centres // CELL).astype(np.intp)[:, None] + offsets  # (objects, cells around each, x and y)
    distances = np.abs((cells + 0.5) * CELL - centres[:, None])
    outside = (distances - (_CORE * sides).clip(*_CORE_PIXELS)[:, None]).max(2)
    is_near = (outside <= _RING_PIXELS) & ((cells >= 0) & (cells < side)).all(2)
    is_core = (outside <= 0) & is_whole[:, None]
    costs = np.hypot(*distances.T).T + _SMALLER_FIRST * np.sqrt(sides.prod(1, keepdims=True))

    # The best claim on a cell is a core's, and then the nearest.
    order = np.lexsort((costs[is_near], ~is_core[is_near]))
    claimed, best = np.unique((cells[..., 1] * side + cells[..., 0])[is_near][order], return_index=True)
    targets = Targets(np.full(side * side, _NONE), np.zeros(side * side, bool), np.zeros(side * side, bool))
    targets.owner[claimed] = np.nonzero(is_near)[0][order[best]]
    targets.is_core[claimed] = is_core[is_near][order[best]]
    targets.is_ignored[claimed] = ~is_whole[targets.owner[claimed]]
    return targets


def _inputs(mosaic: Mosaic, device: torch.device) -> Tensor:
    side = len(mosaic.tile_of_cell)
    ratio = CELL // PATCH
    tile_of_patch = torch.as_tensor(mosaic.tile_of_cell.repeat(ratio, axis=1), device=device)
    gains, offsets = (
        functional.embedding(tile_of_patch, torch.as_tensor(each, device=device))[:, None] for each in mosaic.colours
    )
    patches = torch.as_tensor(mosaic.patches, device=device).view(side, ratio, side * ratio, -1)
    return patches.float().mul_(gains).add_(offsets).flatten(0, 1)


def _focal(logits: Tensor, wanted: Tensor) -> Tensor:
    """The cross-entropy, which counts for less where the answer is nearly right."""
    errors = (logits.detach().sigmoid() - wanted).abs()
    return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none") * errors


def _overlaps(outputs: Tensor, wanted: Tensor) -> Tensor:
    """The intersection over union of boxes that are given as the head gives them."""
    own, true = (each[:, 2:].clamp(-MOST_LOG_SIDE, MOST_LOG_SIDE).exp() * USUAL_SIDE for each in (outputs, wanted))
    apart = (outputs[:, :2] - wanted[:, :2]).abs() * CELL
    shared = torch.minimum((own + true) / 2 - apart, torch.minimum(own, true)).clamp(min=0).prod(1)
    return shared / (own.prod(1) + true.prod(1) - shared)


def _chosen_cells(gates: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Those that the head gets: the ones with an owner, and the ones with none."""
    count = int(_OTHER_CELLS * len(gates))
    others = np.argpartition(np.where(targets.is_core | targets.is_ignored, np.inf, -gates), count)[:count]
    others = others[~(targets.is_core | targets.is_ignored)[others]]
    is_owned = targets.owner[others] != _NONE
    return np.concatenate([np.flatnonzero(targets.is_core), others[is_owned]]), others[~is_owned]


def mosaic_loss(weights: network.Weights, mosaic: Mosaic) -> tuple[Tensor, list[Spot]]:
    """The loss, and the places at which the network saw what is not there."""
    device = weights["gate.bias"].device

    def tensor(array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=device)

    targets = assign(mosaic)
    maps = network.feature_maps(weights, _inputs(mosaic, device))
    gates = network.gates(weights, maps).flatten()
    gate_losses = _focal(gates, tensor(targets.is_core)) * tensor(targets.is_core | (targets.owner == _NONE))

    owned, empty = _chosen_cells(gates.detach().cpu().numpy(), targets)
    rows, columns = np.divmod(np.concatenate([owned, empty]), len(mosaic.tile_of_cell))
    outputs = network.head(weights, maps, torch.as_tensor(rows, device=device), torch.as_tensor(columns, device=device))

    boxes = mosaic.boxes[targets.owner[owned]]
    sides = boxes[:, 2:] - boxes[:, :2]
    offsets = (boxes[:, :2] + sides / 2) / CELL - 0.5 - np.column_stack([columns, rows])[: len(owned)]
    wanted = tensor(np.hstack([offsets, np.log(sides / USUAL_SIDE)]))
    given = outputs[: len(owned), :BOX_OUTPUTS]
    # An error in the centre counts by its share of the box's side, as it does in the overlap.
    box_losses = (given - wanted).abs() * tensor(np.hstack([2 * CELL / np.maximum(sides, CELL), np.ones_like(sides)]))

    # A kind's confidence is the overlap that the box may be expected to have, so that the best box of an object wins.
    logits = outputs[:, BOX_OUTPUTS:]
    confidences = torch.zeros_like(logits)
    kinds = torch.as_tensor(mosaic.kinds[targets.owner[owned]], device=device)
    confidences[: len(owned)].scatter_(1, kinds[:, None], _overlaps(given.detach(), wanted).sqrt()[:, None])
    kind_loss = functional.binary_cross_entropy_with_logits(logits, confidences, reduction="sum")
    loss = gate_losses.sum() + _BOX_WEIGHT * box_losses.sum() / BOX_OUTPUTS + _KIND_WEIGHT * kind_loss

    is_mistake = (logits.detach()[len(owned) :].amax(1) > _MISTAKE).cpu().numpy()
    mistakes = [mosaic.spot(*divmod(cell, len(mosaic.tile_of_cell))) for cell in empty[is_mistake].tolist()]
    return loss, mistakes
