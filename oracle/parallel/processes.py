"""Worker processes for plain Python games. They outlive a command's call, since starting one takes a second."""

import os
import signal
import sys
from concurrent.futures import Executor

from loky import ProcessPoolExecutor

_IDLE_SECONDS = 120  # a process outlasts the fitting between two rounds

_executors: list[ProcessPoolExecutor] = []
_started_with: list[str] = []


def _ignore_interrupts() -> None:
    """Ctrl-C reaches every process of the terminal. The main one alone reports it, and stops the others."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def process_executors(count: int) -> list[Executor]:
    """One process each, so that a task can be sent to the process that already holds its games."""
    context = [os.getcwd(), *sys.path]
    if context != _started_with:  # new processes can import the user's game, and find its files
        stop_processes()
        _started_with[:] = context
    variables = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    while len(_executors) < count:
        _executors.append(ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=_ignore_interrupts, env=variables))
    return list(_executors[:count])


def stop_processes() -> None:
    while _executors:
        _executors.pop().shutdown(kill_workers=True)
