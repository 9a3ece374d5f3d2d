"""A Dask cluster as an executor."""

import sys
import sysconfig
from concurrent.futures import Executor
from pathlib import Path

from distributed import Client

from oracle.contract import Game, GameError
from structured_policy import __version__

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 10, 60


def _own_files(game: Game) -> set[Path]:
    """The single-file modules, not installed, that define a user's game or teacher."""
    parts = [game, getattr(game, "game", None), getattr(game, "function", None)]
    by_name = [part for part in parts if "<" not in getattr(part, "__qualname__", "")]  # a lambda travels whole
    names = {getattr(part, "__module__", None) or "__main__" for part in by_name} - {"__main__"}
    files = {Path(file) for name in names if (file := getattr(sys.modules.get(name), "__file__", None))}
    installed = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib")]
    alone = {file for file in files if not file.with_name("__init__.py").exists() and file.suffix == ".py"}
    return {file for file in alone if not any(map(file.is_relative_to, installed))}


class Cluster:
    """Dask runs a lost worker's games again elsewhere, and a game depends on its seed alone."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GameError(f"--scheduler: cannot connect ({error}); is 'dask scheduler' running there?") from None
        self._uploaded: set[Path] = set()
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def _check_workers(self) -> None:
        def version() -> str | None:  # nested, so that it travels whole to a worker without this package
            try:
                import structured_policy
            except ImportError:
                return None
            return structured_policy.__version__

        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise GameError("--scheduler: it has no workers; start some with 'dask worker ADDRESS'") from None
        for address, found in self._client.run(version, on_error="ignore").items():
            if found != __version__:
                raise GameError(f"--scheduler: install structured-policy {__version__} on {address}, which has {found}")

    def threads(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def executor(self, game: Game) -> Executor:
        for file in _own_files(game) - self._uploaded:
            try:
                self._client.upload_file(str(file))
            except ImportError as error:
                raise GameError(f"--scheduler: {file.name} needs more ({error}); install that on the cluster") from None
            self._uploaded.add(file)
        return self._client.get_executor(pure=False)

    def close(self) -> None:
        self._client.close()
