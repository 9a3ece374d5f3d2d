"""Keeps a loop in time, and ends it in good order."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # each system has some of them


class Pace:
    """Ticks at a steady rate, the first time when it is made."""

    def __init__(self, rate: float) -> None:
        self._period = 1 / rate
        self._due = time.perf_counter()

    def wait(self) -> int:
        """Sleep until the next tick. Ticks that are over half a period past are skipped; returns how many were."""
        self._due += self._period
        missed = max(round((time.perf_counter() - self._due) / self._period), 0)
        self._due += missed * self._period
        time.sleep(max(self._due - time.perf_counter(), 0))
        return missed


class Stop:
    """Whether the user has asked for the end. A signal's handler may not take a lock, so this is no Event."""

    asked = False

    def ask(self) -> None:
        self.asked = True


@contextmanager
def stop_on_signals() -> Iterator[Stop]:
    """The first signal asks for the end. A second one interrupts whatever is slow to notice."""
    stop = Stop()

    def handle(*_: object) -> None:
        if stop.asked:
            raise KeyboardInterrupt
        stop.ask()

    may_handle = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _ENDING_SIGNALS if may_handle and hasattr(signal, name)]
    before = {number: signal.signal(number, handle) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
