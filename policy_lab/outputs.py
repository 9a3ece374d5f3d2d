"""Guards for what the commands write, and how they show it."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from structured_policy import PolicyError

PathLike = str | os.PathLike[str]


def output_path(out: PathLike, force: bool, *, folder: bool = False, mend: str = "--force") -> Path:
    """The path to write to, once it is known that nothing there would be lost unasked."""
    path = Path(out).expanduser()
    if path.exists() and path.is_dir() != folder:
        raise PolicyError(f"{out} is {'a file; name a folder' if folder else 'a folder; name a file'}")
    if not force and path.exists() and (not folder or any(path.iterdir())):
        raise PolicyError(f"{out} already exists; choose another path or pass {mend}")
    return path


def say(message: str) -> None:
    """Progress goes to standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


def progress_bar(label: str, total: int, done: int = 0, unit: str = "step") -> Any:
    from tqdm import tqdm

    return tqdm(desc=label, total=total, initial=done, unit=unit, leave=False, disable=None, dynamic_ncols=True)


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
