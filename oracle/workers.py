"""Spreads games over the cores. Results come back in order, so the number of cores never shows in them."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import TypeVar

from oracle.arena import Arena, Contestant, Played, Sampling, Teacher
from oracle.contract import Game, GameError

Task = TypeVar("Task")
Result = TypeVar("Result")


def _play_seeds(
    game: Game, who: Contestant, teacher: Teacher, sampling: Sampling, seeds: Sequence[int]
) -> list[Played]:
    arena = Arena(game, who, teacher, sampling)
    return [arena.play(seed) for seed in seeds]


class Workers:
    """Threads for a compiled game, which needs no GIL, and processes for a plain one."""

    def __init__(self, game: Game, count: int | None = None) -> None:
        if count is not None and count < 1:
            raise GameError(f"--workers: expected 1 or more, got {count}")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = count or cores or 1
        self._executor: Executor
        if game.compiled or self.count == 1:
            self._executor = ThreadPoolExecutor(self.count)
        else:
            from loky import get_reusable_executor

            self._executor = get_reusable_executor(self.count)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Generator[Result, None, None]:
        """Runs only a little ahead of its reader, so `tasks` may be endless and the reader may stop."""
        futures = (self._executor.submit(function, task) for task in tasks)
        pending: deque[Future[Result]] = deque(islice(futures, 3 * self.count))
        try:
            while pending:
                result = pending.popleft().result()
                pending.extend(islice(futures, 1))
                yield result
        finally:
            for future in pending:
                future.cancel()

    def play(
        self,
        game: Game,
        who: Contestant,
        seeds: Sequence[int],
        teacher: Teacher = Teacher(),
        sampling: Sampling = Sampling(),
    ) -> Iterator[Played]:
        """One game for each seed."""
        most = 1 if sampling.labelled or who == "oracle" else 16
        size = max(min(len(seeds) // (4 * self.count), most), 1)
        chunks = (seeds[start : start + size] for start in range(0, len(seeds), size))
        for games in self.map(partial(_play_seeds, game, who, teacher, sampling), chunks):
            yield from games
