"""Guards for what the commands write, and how they show it."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from structured_policy import PolicyError, staged

PathLike = str | os.PathLike[str]

_LOCK = ".structured-policy.lock"
_SECONDS_BETWEEN_LINES = 5


def output_path(out: PathLike, force: bool) -> Path:
    """The file to write, once it is known that nothing there would be lost unasked."""
    path = Path(out).expanduser()
    if path.is_dir():
        raise PolicyError(f"{out} is a folder; name a file")
    if path.exists() and not force:
        raise PolicyError(f"{out} already exists; choose another path or pass --force")
    return path


@contextmanager
def new_file(out: PathLike, force: bool) -> Iterator[Path]:
    """A draft that takes the place of `out` if the block succeeds."""
    with staged(output_path(out, force)) as draft:
        yield draft
        output_path(out, force)  # another run may have written it meanwhile


def _is_empty(folder: Path) -> bool:
    """What a killed run leaves of its lock and its drafts does not count."""
    return all(path.name == _LOCK or path.name.startswith(".partial-") for path in folder.iterdir())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and takes it away again if nothing was written."""
    from filelock import FileLock, Timeout

    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise PolicyError(f"another run is writing to {folder}; choose another path, or wait for it") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()


@contextmanager
def output_folder(
    out: PathLike, holds_ours: Callable[[Path], bool], what: str, *, force: bool, resume: bool | None = None
) -> Iterator[Path]:
    """The folder to write `what` to, held against other runs. `resume` is None for a command that cannot resume."""
    folder = Path(out).expanduser()
    if folder.exists() and not folder.is_dir():
        raise PolicyError(f"{out} is a file; name a folder")
    with _locked(folder):
        if not _is_empty(folder):
            if not holds_ours(folder):
                raise PolicyError(f"{out} already exists, and holds other files than {what}; choose another path")
            if not (force or resume):
                flags = "--force" if resume is None else "--resume or --force"
                raise PolicyError(f"{out} already exists; choose another path or pass {flags}")
        yield folder


def say(message: str) -> None:
    """Progress goes to standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


class _LineByLine:
    """Where standard error is a file or a pipe, each drawing of a bar becomes a line."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


def progress_bar(label: str, total: float, done: float = 0, unit: str = "step", **style: Any) -> Any:
    from tqdm import tqdm

    if sys.stderr.isatty():
        style |= {"dynamic_ncols": True}
    else:
        style |= {
            "file": _LineByLine(),
            "position": 0,
            "mininterval": _SECONDS_BETWEEN_LINES,
            "delay": _SECONDS_BETWEEN_LINES,
        }
    return tqdm(desc=label, total=total, initial=done, unit=unit, leave=False, miniters=0, **style)


def figure(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.1f}" if abs(value) >= 10 else f"{value:.3f}"
    return "".join(char if char.isprintable() else " " for char in str(value))


def text_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    cells = [[figure(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells
    )
