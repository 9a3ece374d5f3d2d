"""Spreads games over cores or machines. Results come back in order, so where they ran never shows in them."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import islice
from pickle import PicklingError
from typing import Self, TypeVar

from oracle.contract import Game, GameError
from oracle.play.arena import Arena, Played, PlayerSpec, Sampling, Teacher, give_up_when

Task = TypeVar("Task")
Result = TypeVar("Result")

_IDLE_SECONDS = 120  # a process outlasts the fitting between two rounds


def _play_seeds(
    who: PlayerSpec, teacher: Teacher, sampling: Sampling, game: Game, seeds: Sequence[int]
) -> list[Played]:
    arena = Arena(game, who, teacher, sampling)
    return [arena.play(seed) for seed in seeds]


class Workers:
    """Threads for a compiled game, which needs no GIL; processes for a plain one; or a Dask cluster for either."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 1:
            raise GameError(f"--workers: expected 1 or more, got {count}")
        self._cluster = None
        if scheduler is not None:
            from oracle.parallel.cluster import Cluster

            self._cluster = Cluster(scheduler)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._count = count if self._cluster else count or cores or 1
        self._closed = threading.Event()
        self._threads = ThreadPoolExecutor(self._count, initializer=give_up_when, initargs=(self._closed,))

    @classmethod
    def of(cls, workers: "int | Workers | None", scheduler: str | None = None) -> "AbstractContextManager[Workers]":
        """The workers that a caller lends, or else new ones that close with the block."""
        return nullcontext(workers) if isinstance(workers, Workers) else cls(workers, scheduler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._cluster:
            self._cluster.close()

    @property
    def count(self) -> int:
        return self._count or (self._cluster.threads() if self._cluster else 1)

    def _executor(self, game: Game) -> Executor:
        if self._cluster:
            return self._cluster.executor(game)
        if game.compiled or self.count == 1:
            return self._threads
        from loky import get_reusable_executor

        # A changed path starts new processes, which can then import the user's game.
        variables = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
        return get_reusable_executor(self.count, timeout=_IDLE_SECONDS, env=variables)

    def map(
        self, function: Callable[[Game, Task], Result], game: Game, tasks: Iterable[Task]
    ) -> Generator[Result, None, None]:
        """Runs only a little ahead of its reader, so `tasks` may be endless and the reader may stop."""
        executor = self._executor(game)
        futures = (executor.submit(function, game, task) for task in tasks)
        pending: deque[Future[Result]] = deque(islice(futures, 3 * self.count))
        try:
            while pending:
                result = pending.popleft().result()
                pending.extend(islice(futures, 1))
                yield result
        except PicklingError:
            mend = "open files and connections in start() or on first use, or pass --workers 1"
            raise GameError(f"{game.name} or its teacher cannot be sent to another process; {mend}") from None
        finally:
            for future in pending:
                future.cancel()

    def play(
        self,
        game: Game,
        who: PlayerSpec,
        seeds: Sequence[int],
        teacher: Teacher = Teacher(),
        sampling: Sampling = Sampling(),
    ) -> Iterator[Played]:
        """One game for each seed."""
        most = 1 if sampling.rate or who == "oracle" else 16
        size = max(min(len(seeds) // (4 * self.count), most), 1)
        chunks = (seeds[start : start + size] for start in range(0, len(seeds), size))
        for games in self.map(partial(_play_seeds, who, teacher, sampling), game, chunks):
            yield from games
