"""Tells the kinds of file apart, and opens them. `predict` imports it before every request, so it imports little."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import Enum
from pathlib import Path
from typing import IO

from structured_policy import PolicyError

HEAD_BYTES = 1 << 20
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")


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


def open_bytes(path: Path) -> AbstractContextManager[IO[bytes]]:
    """The file's content, unpacked if its name says that it is compressed."""
    if path.suffix.lower() not in _COMPRESSED:
        return path.open("rb")
    from policy_lab.data.tables.files.compressed import unpacked

    return unpacked(path)


def read_head(path: Path) -> tuple[str, str]:
    """The start of a text file, and its encoding."""
    with open_bytes(path) as file:
        head = file.read(HEAD_BYTES)
    encoding = json.detect_encoding(head)
    return head.decode(encoding, errors="replace"), encoding


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    try:
        with open_bytes(path) as file:
            start = file.peek(4)[:4]  # type: ignore[attr-defined]
            yield io.TextIOWrapper(file, json.detect_encoding(start))
    except UnicodeError:
        raise PolicyError(f"{path}: it is not UTF-8 text; save it as UTF-8") from None


def ending(path: Path) -> str:
    """The ending of the name, before any that says how it is compressed."""
    return (Path(path.stem) if path.suffix.lower() in _COMPRESSED else path).suffix.lower()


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
