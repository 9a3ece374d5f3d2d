"""A second process that releases a model's keys if the first is killed, suspended or stuck.

The system leaves a key down when the program that pressed it dies, and no handler sees SIGKILL or SIGSTOP.
"""

import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from policy_lab.desktop.keyboard import Presser
from structured_policy import PolicyError

_PATIENCE_SECONDS = 0.5  # beyond the time between two decisions
_PACKAGES = Path(__file__).parents[2]


class GuardedKeys:
    """Holds keys for as long as `hold` is called every `period` seconds. It is a context manager."""

    def __init__(self, names: Sequence[str], period: float, before_each: Callable[[str, bool], None]) -> None:
        self._presser = Presser(names, before_each)
        self._patience = period + _PATIENCE_SECONDS
        self._told_at = time.monotonic()
        # In a session of its own, so that a signal to this one's whole group passes it by.
        self._guard = subprocess.Popen(
            [sys.executable, "-m", __name__, str(self._patience), *names],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=_PACKAGES,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._guard.stdout
        self._guard.stdout.readline()  # it is ready, or else the first `hold` says that it has ended

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._guard:
            self._presser.hold(frozenset())
            with suppress(PolicyError):
                self._tell(frozenset())

    @property
    def held(self) -> frozenset[str]:
        return self._presser.held

    def _tell(self, names: frozenset[str]) -> None:
        assert self._guard.stdin
        try:
            self._guard.stdin.write(" ".join(names).encode() + b"\n")
        except OSError:
            raise PolicyError("the process that guards the keys has ended, so play has too; start it again") from None
        self._told_at = time.monotonic()

    def hold(self, names: frozenset[str]) -> None:
        if time.monotonic() - self._told_at > self._patience:
            self._presser.hold(frozenset())  # as the guard has, so that they are pressed anew
        self._tell(self.held | names)
        self._presser.hold(names)


def _guard(patience: float, names: Sequence[str]) -> None:
    """Each line of standard input names the keys that may be down."""
    presser = Presser(names)
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def read() -> None:
        for line in sys.stdin:
            lines.put(line)
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    print(flush=True)
    while True:
        try:
            line = lines.get(timeout=patience)
        except queue.Empty:
            presser.hold(frozenset())
            continue
        if line is None:
            presser.hold(frozenset())
            return
        presser.held = frozenset(line.split())


if __name__ == "__main__":
    _guard(float(sys.argv[1]), sys.argv[2:])
