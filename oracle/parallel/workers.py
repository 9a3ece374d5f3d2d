"""Spreads games over cores or machines. Results come back in order, so where they ran never shows in them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from itertools import cycle
from pickle import PicklingError
from typing import Any, Self, TypeVar

from oracle.contract import Game
from oracle.errors import GameError, exit_as_error
from oracle.play.arena import Arena, Played, Sampling, TeacherSpec, stop_when
from oracle.play.players import PlayerSpec
from oracle.play.search import SearchSettings

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_EACH = 2  # one that runs, and one that is ready for when it ends
_RESULTS_AHEAD_EACH = 4
_POLL_SECONDS = 2
_GRACE_SECONDS = 1
_MOST_GAMES_A_TASK = 16


def _run(function: Callable[[Game, Task], Result], game: Game, task: Task) -> Result:
    with exit_as_error(game.name):
        return function(game, task)


def _play_seeds(
    player: PlayerSpec, teacher: TeacherSpec, sampling: Sampling, game: Game, seeds: Sequence[int]
) -> list[Played]:
    arena = Arena(game, player, teacher, sampling)
    return [arena.play(seed) for seed in seeds]


def _seed_chunks(seeds: Sequence[int], workers: int, most: int) -> Iterable[Sequence[int]]:
    size = max(min(len(seeds) // (4 * workers), most), 1)
    return (seeds[start : start + size] for start in range(0, len(seeds), size))


class Workers:
    """Threads for a compiled game, which needs no GIL; processes for a plain one; or a Dask cluster for either.

    A single local worker is the calling thread itself, where Ctrl-C and a debugger reach the game.
    """

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 1:
            raise GameError(f"--workers: expected 1 or more, got {count}")
        self.cluster = None
        if scheduler is not None:
            from oracle.parallel.cluster import Cluster

            self.cluster = Cluster(scheduler)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._count = count if self.cluster else count or cores or 1
        self._cancelled = threading.Event()
        self._threads: list[Executor] = []
        self._uses_processes = False
        self._unfinished: set[Future[Any]] = set()

    @classmethod
    def of(cls, workers: "int | Workers | None", scheduler: str | None = None) -> "AbstractContextManager[Workers]":
        """The workers that a caller lends, or else new ones that close with the block."""
        return nullcontext(workers) if isinstance(workers, Workers) else cls(workers, scheduler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancelled.set()
        for thread in self._threads:
            thread.shutdown(wait=False, cancel_futures=True)
        if self.cluster:
            self.cluster.close()
        if self._uses_processes and wait(self._unfinished.copy(), _GRACE_SECONDS).not_done:
            self._stop_processes()

    @staticmethod
    def _stop_processes() -> None:
        from oracle.parallel.processes import stop_processes

        stop_processes()

    @property
    def count(self) -> int:
        return self._count or (self.cluster.threads() if self.cluster else 1)

    @property
    def _is_inline(self) -> bool:
        return not self.cluster and self._count == 1

    def _executors(self, game: Game, *, pinned: bool = False) -> list[Executor]:
        """One for each worker. Only `pinned` ones keep to one machine of a cluster."""
        if self.cluster:
            return self.cluster.executors(game, self.count, pinned=pinned)
        if game.compiled:
            while len(self._threads) < self.count:
                self._threads.append(ThreadPoolExecutor(1, initializer=stop_when, initargs=(self._cancelled,)))
            return self._threads
        from oracle.parallel.processes import process_executors

        self._uses_processes = True
        return process_executors(self.count)

    def _submit(
        self, executor: Executor, function: Callable[[Game, Task], Result], game: Game, task: Task
    ) -> Future[Result]:
        future: Future[Result]
        try:
            future = executor.submit(_run, function, game, task)
        except Exception as error:  # a lost worker or scheduler, which `_result` explains
            future = Future()
            future.set_exception(error)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _wait_for_any(self, futures: Iterable[Future[Any]]) -> None:
        if not wait(futures, _POLL_SECONDS, FIRST_COMPLETED).done and self.cluster:
            self.cluster.check_alive()

    def _result(self, game: Game, future: Future[Result]) -> Result:
        while not future.done():
            self._wait_for_any([future])
        try:
            with self.cluster.explained() if self.cluster else nullcontext():
                return future.result()
        except PicklingError:
            fix = "open files and connections in start() or on first use, or pass --workers 1"
            raise GameError(f"{game.name} or its teacher cannot be sent to another process; {fix}") from None
        except BrokenExecutor:
            self._stop_processes()
            raise GameError(f"a process that played {game.name} died; pass --workers 1 to see why") from None

    def map(
        self, function: Callable[[Game, Task], Result], game: Game, tasks: Iterable[Task]
    ) -> Generator[Result, None, None]:
        """Runs only a little ahead of its reader, so `tasks` may be endless and the reader may stop."""
        if self._is_inline:
            yield from (_run(function, game, task) for task in tasks)
            return
        executors = self._executors(game)
        running: list[list[Future[Result]]] = [[] for _ in executors]
        in_order: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                while True:
                    running = [[future for future in each if not future.done()] for each in running]
                    loads = list(map(len, running))
                    idlest = loads.index(min(loads))
                    if loads[idlest] < _TASKS_EACH and len(in_order) < _RESULTS_AHEAD_EACH * len(executors):
                        break
                    if in_order[0].done():
                        yield self._result(game, in_order.popleft())
                    else:
                        self._wait_for_any([future for each in running for future in each])
                in_order.append(self._submit(executors[idlest], function, game, task))
                running[idlest].append(in_order[-1])
            while in_order:
                yield self._result(game, in_order.popleft())
        finally:
            for future in in_order:
                future.cancel()

    def start_each(
        self, function: Callable[[Game, Task], Result], game: Game, tasks: Sequence[Task]
    ) -> Callable[[], list[Result]]:
        """Start the first task on the first worker, and so on. The function returned waits for the results."""
        if self._is_inline:
            return lambda: [_run(function, game, task) for task in tasks]
        executors = cycle(self._executors(game, pinned=True))
        futures = [self._submit(next(executors), function, game, task) for task in tasks]
        return lambda: [self._result(game, future) for future in futures]

    def play(
        self,
        game: Game,
        player: PlayerSpec,
        seeds: Sequence[int],
        teacher: TeacherSpec = SearchSettings(),
        sampling: Sampling = Sampling(),
    ) -> Generator[Played, None, None]:
        """One game for each seed."""
        if self._is_inline:
            yield from map(Arena(game, player, teacher, sampling).play, seeds)
            return
        one_at_a_time = sampling.rate or player == "oracle"
        chunks = _seed_chunks(seeds, self.count, 1 if one_at_a_time else _MOST_GAMES_A_TASK)
        with closing(self.map(partial(_play_seeds, player, teacher, sampling), game, chunks)) as results:
            for games in results:
                yield from games
