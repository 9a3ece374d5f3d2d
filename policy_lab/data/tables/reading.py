"""One way in for every file of a user's own decisions."""

from pathlib import Path

import pyarrow as pa

from policy_lab.data.decisions import DataError
from policy_lab.data.tables.from_table import table_records
from policy_lab.data.tables.layout import Layout, is_table
from policy_lab.data.tables.logs import log_records
from policy_lab.data.tables.records import Records
from policy_lab.data.tables.sheet import read_sheet
from structured_policy import Schema, fold


def fact_names(schema: Schema | None) -> frozenset[str]:
    return frozenset(fold(fact.name) for fact in schema.facts) if schema else frozenset()


def read_records(path: Path, layout: Layout, schema: Schema | None = None) -> Records:
    if is_table(path):
        sheet = read_sheet(path, layout)
        records = table_records(sheet, layout, needed=fact_names(schema))
        sheet.columns = {}
        pa.default_memory_pool().release_unused()
        return records
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".gz", ".zip"):
        raise DataError(f"{path}: cannot read {path.suffix} files; save it as CSV, Parquet or JSON Lines")
    return log_records(path, layout, schema)
