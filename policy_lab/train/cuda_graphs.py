"""Replays a training step as one CUDA graph. At this size, launching its kernels takes longer than running them."""

import gc
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from policy_lab.outputs import say

WARM_UP_STEPS = 3
CHECKED_STEPS = 3
_TOLERANCE = 0.01  # of the length of the eager step's change

Work = Callable[[], None]


class Recorder(Protocol):
    def warm_up(self, work: Work) -> None:
        """Runs `work` where it will be recorded."""

    def record(self, work: Work) -> Work:
        """Records `work` without running it, and returns what replays it."""


class CudaRecorder:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._side = torch.cuda.Stream(device)

    def warm_up(self, work: Work) -> None:
        main = torch.cuda.current_stream(self._device)
        self._side.wait_stream(main)
        with torch.cuda.stream(self._side):
            work()
        main.wait_stream(self._side)

    def record(self, work: Work) -> Work:
        graph = torch.cuda.CUDAGraph()
        # torch leaves the side stream current when a capture fails; the outer context puts the main one back.
        main = torch.cuda.stream(torch.cuda.current_stream(self._device))
        with torch.cuda.device(self._device), main, torch.cuda.graph(graph, stream=self._side):
            work()
        return graph.replay


class _Graph(NamedTuple):
    replay: Work
    slots: list[Tensor | None]  # the tensors that it reads

    def run(self, tensors: Sequence[Tensor | None]) -> None:
        for slot, tensor in zip(self.slots, tensors, strict=True):
            if slot is not None and tensor is not None:
                slot.copy_(tensor)
        self.replay()


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Freeing an older graph in the middle of a capture would spoil it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Replayed:
    """Calls `step(tensors, *constants)`, which must change only `state`, in place, and never wait for the device.

    Each set of shapes and constants gets a graph. Its first calls run eagerly, as the warm-up, and its first replays
    are compared with the eager step. If a capture fails or a replay differs, every later step is eager.
    """

    def __init__(self, step: Callable[..., None], state: Sequence[Tensor], recorder: Recorder) -> None:
        self._step = step
        self._state = state
        self._recorder = recorder
        self._calls: Counter[Hashable] = Counter()
        self._graphs: dict[Hashable, _Graph] = {}
        self._given_up = False

    def __call__(self, tensors: Sequence[Tensor | None], *constants: Hashable) -> None:
        eager = partial(self._step, tensors, *constants)
        key = (*(None if tensor is None else tensor.shape for tensor in tensors), *constants)
        self._calls[key] += 1
        if self._given_up:
            eager()
        elif self._calls[key] <= WARM_UP_STEPS:
            self._recorder.warm_up(eager)
        elif self._calls[key] <= WARM_UP_STEPS + CHECKED_STEPS:
            self._check(eager, partial(self._replay, key, tensors, constants))
        else:
            self._replay(key, tensors, constants)

    def _replay(self, key: Hashable, tensors: Sequence[Tensor | None], constants: Sequence[Hashable]) -> None:
        if key not in self._graphs:
            slots = [None if tensor is None else tensor.clone() for tensor in tensors]
            with _no_garbage_collection():
                replay = self._recorder.record(partial(self._step, slots, *constants))
            self._graphs[key] = _Graph(replay, slots)
        self._graphs[key].run(tensors)

    def _check(self, eager: Work, replay: Work) -> None:
        """Takes one step both ways from the same state, and keeps the eager result."""
        before = self._copy_of_state()
        eager()
        expected = self._copy_of_state()
        self._set_state(before)
        try:
            replay()
        except RuntimeError:
            self._give_up("could not be captured")
        else:
            if not all(map(_agree, before, expected, self._state)):
                self._give_up("differs from the eager step")
        self._set_state(expected)

    def _give_up(self, reason: str) -> None:
        say(f"The CUDA graph of a training step {reason}, so training goes on without it.")
        self._given_up = True
        self._graphs.clear()

    def _copy_of_state(self) -> list[Tensor]:
        return [tensor.clone() for tensor in self._state]

    def _set_state(self, values: Sequence[Tensor]) -> None:
        for tensor, value in zip(self._state, values, strict=True):
            tensor.copy_(value)


def _agree(before: Tensor, expected: Tensor, found: Tensor) -> bool:
    return bool((found - expected).norm() <= _TOLERANCE * (expected - before).norm())
