"""Replays a training step as one CUDA graph. At this size, launching its kernels takes longer than running them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import torch
from torch import Tensor

_WARM_UP_STEPS = 3


class Replayed:
    """Calls `step(*tensors, *constants)`, which must work in place and never wait for the device.

    Each set of shapes and constants gets a graph. Its first calls are real steps, run eagerly as the warm-up.
    """

    def __init__(self, step: Callable[..., None], device: torch.device) -> None:
        self._step, self._device, self._side = step, device, torch.cuda.Stream(device)
        self._calls: Counter[Hashable] = Counter()
        self._graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}

    def __call__(self, tensors: Sequence[Tensor], *constants: Hashable) -> None:
        key = (*(tensor.shape for tensor in tensors), *constants)
        self._calls[key] += 1
        with torch.cuda.device(self._device):
            if self._calls[key] <= _WARM_UP_STEPS:
                self._side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self._side):
                    self._step(*tensors, *constants)
                torch.cuda.current_stream().wait_stream(self._side)
                return
            if key not in self._graphs:
                graph, slots = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in tensors]
                with torch.cuda.graph(graph, stream=self._side):  # records the step without running it
                    self._step(*slots, *constants)
                self._graphs[key] = graph, slots
            graph, slots = self._graphs[key]
            for slot, tensor in zip(slots, tensors, strict=True):
                slot.copy_(tensor)
            graph.replay()
