"""Tells the kinds of file apart, and opens compressed ones. It needs nothing but the standard library."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import IO, Any

from structured_policy import PolicyError

HEAD_BYTES = 1 << 20


class Kind(Enum):
    DELIMITED = "delimited text"
    JSON = "JSON"
    SVMLIGHT = "SVMlight"
    PARQUET = "Parquet"
    FEATHER = "Feather"
    WORKBOOK = "a workbook"


_KIND_OF_ENDING = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Kind.JSON),
    **dict.fromkeys((".parquet", ".pq"), Kind.PARQUET),
    **dict.fromkeys((".feather", ".arrow"), Kind.FEATHER),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), Kind.WORKBOOK),
}
_is_json = re.compile(r'\s*(\{|\[\s*[\]{"\d])').match
_is_svmlight = re.compile(r"(?i)(\s*#[^\r\n]*[\r\n])*\s*[+-]?[\d.]+[ \t]+(qid|\d+):\S").match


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
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked if its name says that it is compressed."""
    opener = _OPENERS.get(path.suffix.lower())
    if opener is None:
        with path.open("rb") as file:
            yield file
        return
    try:
        with opener(path) as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise PolicyError(f"{path}: cannot be unpacked ({error}); fetch or compress it again") from None


def read_head(path: Path) -> tuple[str, str]:
    """The start of a text file, and its encoding."""
    with open_bytes(path) as file:
        head = file.read(HEAD_BYTES)
    encoding = json.detect_encoding(head)
    return head.decode(encoding, errors="replace"), encoding


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    _, encoding = read_head(path)
    try:
        with open_bytes(path) as file:
            yield io.TextIOWrapper(file, encoding)
    except UnicodeError:
        raise PolicyError(f"{path}: it is not UTF-8 text; save it as UTF-8") from None


def ending(path: Path) -> str:
    """The ending of the name, before any that says how it is compressed."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def kind_of(path: Path) -> Kind:
    """By the name's ending, or else by how the file begins."""
    if kind := _KIND_OF_ENDING.get(ending(path)):
        return kind
    head, _ = read_head(path)
    if _is_json(head):
        return Kind.JSON
    return Kind.SVMLIGHT if _is_svmlight(head[:10_000]) else Kind.DELIMITED


def is_frame(source: object) -> bool:
    """Whether it is a DataFrame, eager or lazy, or anything else that has Arrow's stream interface."""
    return any(hasattr(type(source), name) for name in ("__arrow_c_stream__", "collect_schema", "iloc"))


def is_table_file(name: str | os.PathLike[str]) -> bool:
    """Whether it is a table, as against requests. A pipe is not looked into, which would use it up."""
    path = Path(name).expanduser()
    return path.is_file() and kind_of(path) is not Kind.JSON
