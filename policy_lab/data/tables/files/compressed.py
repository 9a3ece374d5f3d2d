"""Opens compressed files."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from structured_policy import PolicyError


def _only_file(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise PolicyError(f"{path}: it holds {len(names)} files; unpack it, and name one")
        try:
            return archive.open(names[0])
        except (RuntimeError, NotImplementedError) as error:  # a password, or a rare method of compression
            raise zipfile.BadZipFile(error) from None


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_file}


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS[path.suffix.lower()](path) as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise PolicyError(f"{path}: cannot be unpacked ({error}); fetch or compress it again") from None
