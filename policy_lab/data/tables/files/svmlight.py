"""Reads SVMlight files with query ids, the usual form of ranking data: `2 qid:7 1:0.5 4:12 # a comment`."""

import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policy_lab.data.decisions import DataError, Floats
from policy_lab.data.tables.cells import first
from policy_lab.data.tables.files.kinds import open_text
from policy_lab.data.tables.files.sheet import MAX_COLUMNS, Sheet
from policy_lab.data.tables.layout import Layout
from structured_policy import shown

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_line = re.compile(rf"\s*({_NUMBER})\s+(?i:qid):([^\s#]+)([^#]*)(?:#(?:.*?docid\s*=\s*(\S+))?)?").match
_FEATURES = rf"^(\s+\d{{1,9}}:{_NUMBER})*\s*$"
_LINES_AT_ONCE = 5000


class _Line(NamedTuple):
    number: int
    grade: float
    query: str
    features: str
    document: str


def _lines(path: Path) -> Iterator[_Line]:
    with open_text(path) as file:
        for number, text in enumerate(file, 1):
            if text.isspace() or text.lstrip().startswith("#"):
                continue
            found = _line(text)
            if not found:
                raise DataError(f"{path}, line {number}: expected a grade and then qid:ID, got {shown(text.strip())}")
            grade = float(found[1])
            # Files of two classes write the grade 0 as -1.
            yield _Line(number, 0.0 if grade == -1 else grade, found[2], found[3], found[4] or str(number))


def _features(path: Path, lines: list[_Line]) -> dict[int, Floats]:
    """Each feature's value on each line, which is 0 where the line leaves it out."""
    texts = pa.array([line.features for line in lines])
    bad = np.asarray(pc.invert(pc.match_substring_regex(texts, _FEATURES)))
    if bad.any():
        line = lines[first(bad)]
        odd = next((word for word in line.features.split() if not re.fullmatch(rf"\d{{1,9}}:{_NUMBER}", word)), "")
        raise DataError(f"{path}, line {line.number}: expected features like 3:0.5, got {shown(odd)}")
    words = pc.list_flatten(pc.ascii_split_whitespace(pc.replace_substring(texts, ":", " ")))
    indices, values = words.filter(pc.not_equal(words, "")).cast(pa.float64()).to_numpy().reshape(-1, 2).T
    rows = np.repeat(np.arange(len(lines)), pc.count_substring(texts, ":").to_numpy())
    encoded = pc.dictionary_encode(pa.array(indices.astype(np.int64)))
    if len(encoded.dictionary) > MAX_COLUMNS:
        raise DataError(f"{path}: its features are past the limit of {MAX_COLUMNS:,}")
    table = np.zeros((len(encoded.dictionary), len(lines)))
    cells = encoded.indices.to_numpy().astype(np.int64) * len(lines) + rows
    repeated = np.bincount(cells)[cells] > 1
    if repeated.any():
        at = first(repeated)
        raise DataError(f"{path}, line {lines[rows[at]].number}: the feature {indices[at]:g} is given twice; keep one")
    table.flat[cells] = values
    return dict(zip(encoded.dictionary.to_pylist(), table, strict=True))


def read_svmlight(path: Path, layout: Layout) -> Sheet:
    """A long table whose facts are f1, f2 and so on. An option's name is its docid, or else its line's number."""
    facts = layout.schema.facts if layout.schema else ()
    features = {int(fact.name[1:]): array("d") for fact in facts if re.fullmatch(r"f\d+", fact.name)}
    heads = []
    numbers = array("q")
    lines = _lines(path)
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        found = _features(path, batch)
        for index in found.keys() - features.keys():
            features[index] = array("d", bytes(8 * len(numbers)))
        if len(features) > MAX_COLUMNS:
            raise DataError(f"{path}: its features are past the limit of {MAX_COLUMNS:,}")
        for index, values in features.items():
            values.frombytes(found.get(index, np.zeros(len(batch))).tobytes())
        numbers.extend(line.number for line in batch)
        head = {
            "decision": [line.query for line in batch],
            "option": [line.document for line in batch],
            "relevance": [line.grade for line in batch],
        }
        heads.append(pa.table(head))
    if not heads:
        raise DataError(f"{path}: the file is empty")
    table = pa.concat_tables(heads)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    columns |= {f"f{index}": pa.chunked_array([np.frombuffer(features[index])]) for index in sorted(features)}
    return Sheet(str(path), columns, np.array(numbers))
