"""Reads a log's entries: JSON Lines, one JSON array, or objects that each take several lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from policy_lab.data.decisions import DataError
from policy_lab.data.tables.files.kinds import ending, open_text
from structured_policy import MAX_REQUEST_BYTES, located, parse_json

_end_of_value = json.JSONDecoder().raw_decode
_skip_spaces = re.compile(r"\s*").match
_skip_comma = re.compile(r"\s*,?\s*").match


def _is_whole(line: str) -> bool:
    try:
        _end_of_value(line.strip())
    except (ValueError, RecursionError):
        return False
    return True


def _after(skip: Any, text: str, position: int) -> int:
    return int(skip(text, position).end())


def _texts_of_document(path: Path, text: str) -> Iterator[tuple[int, str]]:
    position = _after(_skip_spaces, text, 0)
    is_array = text.startswith("[", position)
    if is_array and not text.rstrip().endswith("]"):
        raise DataError(f"{path}: the array is not closed; is the file cut short?")
    end = len(text.rstrip()) - is_array
    position = _after(_skip_spaces, text, position + is_array)
    line = 1 + text.count("\n", 0, position)
    while position < end:
        try:
            _, stop = _end_of_value(text, position)
        except json.JSONDecodeError as error:
            raise DataError(
                f"{path}, line {error.lineno}: not valid JSON at column {error.colno}: {error.msg}"
            ) from None
        except (ValueError, RecursionError):
            raise DataError(f"{path}, line {line}: a number is too long, or the nesting too deep") from None
        yield line, text[position:stop]
        following = _after(_skip_comma, text, stop)
        line += text.count("\n", position, following)
        position = following


def _texts(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        lines = enumerate(iter(lambda: file.readline(MAX_REQUEST_BYTES + 2), ""), 1)
        entries = ((number, line) for number, line in lines if not line.isspace())
        number, line = next(entries, (0, ""))
        if not line:
            return
        by_lines = ending(path) in (".jsonl", ".ndjson") and line.strip() != "{"
        if line.lstrip().startswith("[") or not (by_lines or _is_whole(line)):
            yield from _texts_of_document(path, "\n" * (number - 1) + line + file.read())
            return
        yield number, line
        yield from entries


def read_entries(path: Path) -> Iterator[tuple[int, Any]]:
    """Each entry, after the number of the line on which it begins."""
    for number, text in _texts(path):
        with located(f"{path}, line {number}"):
            value = parse_json(text.rstrip("\n"))
        yield number, value
