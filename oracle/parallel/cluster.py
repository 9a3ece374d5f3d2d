"""A Dask cluster as executors."""

import sys
import sysconfig
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

from distributed import Client, KilledWorker

from oracle.contract import Game
from oracle.errors import GameError
from structured_policy import __version__

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30  # how long a cluster may have no worker, at the start or later
_MOST_CLOCK_SKEW_SECONDS = 5


def _single_file(code: object) -> Path | None:
    """The module that defines a user's game or teacher, if that is one file that is not installed."""
    if "<" in getattr(code, "__qualname__", ""):  # a lambda or a local class travels whole
        return None
    module = getattr(code, "__module__", None) or "__main__"
    name = getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or name is None:
        return None
    file = Path(name)
    installed = any(file.is_relative_to(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib"))
    return None if installed or file.suffix != ".py" or file.with_name("__init__.py").exists() else file


class Cluster:
    """Dask runs a lost worker's games again elsewhere, and a game depends on its seed alone."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GameError(f"--scheduler: cannot connect ({error}); is 'dask scheduler' running there?") from None
        self._sent: set[Path] = set()
        try:
            self.check_alive()
            self._check_versions()
        except BaseException:
            self.close()
            raise

    def _check_versions(self) -> None:
        def version() -> str | None:  # nested, so that it travels whole to a worker without this package
            try:
                import structured_policy
            except ImportError:
                return None
            return structured_policy.__version__

        for address, found in self._client.run(version, on_error="ignore").items():
            if found != __version__:
                raise GameError(f"--scheduler: install structured-policy {__version__} on {address}, which has {found}")

    def check_clocks(self) -> None:
        """A time limit reaches the workers as a time of day."""
        before = time.time()
        clocks = self._client.run(time.time, on_error="ignore")
        for address, clock in clocks.items():
            if not before - _MOST_CLOCK_SKEW_SECONDS < clock < time.time() + _MOST_CLOCK_SKEW_SECONDS:
                raise GameError(f"--minutes: the clock of {address} is {clock - before:+.0f} s off; set it right")

    def _threads_by_worker(self) -> dict[str, int]:
        try:
            if self._client.status == "running":
                return self._client.sync(self._client.scheduler.ncores_running, callback_timeout=_CONNECT_SECONDS)
        except (OSError, CancelledError, AttributeError, RuntimeError):  # the client may close while it is asked
            pass
        raise GameError("--scheduler: the connection to it was lost; start it again, and pass --resume to go on")

    def check_alive(self) -> None:
        """Dask itself waits for ever for a scheduler or a worker to come back."""
        deadline = time.monotonic() + _WORKER_SECONDS
        while not self._threads_by_worker():
            if time.monotonic() > deadline:
                raise GameError("--scheduler: it has no workers; start some with 'dask worker ADDRESS'")
            time.sleep(0.2)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """A task's failure may be the cluster's."""
        try:
            yield
        except KilledWorker:
            raise GameError("--scheduler: a game killed every worker that played it; try it with --workers 1") from None
        except Exception:
            self._threads_by_worker()
            raise

    def threads(self) -> int:
        return max(sum(self._threads_by_worker().values()), 1)

    def send(self, code: object) -> None:
        """Upload the file of a user's game or teacher."""
        file = _single_file(code)
        if file is None or file in self._sent:
            return
        try:
            self._client.upload_file(str(file))
        except ImportError as error:
            raise GameError(f"--scheduler: {file.name} needs more ({error}); install that on the cluster") from None
        self._sent.add(file)

    def executors(self, game: Game, count: int, *, pinned: bool) -> list[Executor]:
        self.send(game)
        workers = sorted(self._threads_by_worker().items()) if pinned else []
        addresses = [address for address, threads in workers for _ in range(threads)]
        if not addresses:
            return [self._client.get_executor(pure=False)] * count
        return [
            self._client.get_executor(pure=False, workers=[address], allow_other_workers=True)
            for address in islice(cycle(addresses), count)
        ]

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)
