"""One shard of a data set: a Parquet file with a row for each decision."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from policy_lab.data.decisions import DataError, Decisions, Floats, Integers, Objects
from structured_policy import Fact, Schema, fold


def _label_column(temperature: float | None) -> str:
    return "probabilities" if temperature is None else "values"


def _to_arrow(fact: Fact, values: Floats) -> Any:
    values = np.ascontiguousarray(values)
    absent = np.isnan(values)
    if fact.type == "number":
        return pa.array(values, mask=absent)
    codes = np.nan_to_num(values).astype(np.int64)
    if fact.type == "boolean":
        return pa.array(codes != 0, mask=absent)
    return pa.array(fact.categories).take(pa.array(codes, mask=absent))


def _from_arrow(fact: Fact, array: Any) -> Floats:
    if fact.type == "category":
        array = pc.index_in(array, pa.array(fact.categories))
    return np.asarray(array.cast(pa.float64()))


def _lists(counts: Integers, values: Any) -> Any:
    return pa.ListArray.from_arrays(pa.array(np.append(0, np.cumsum(counts)), pa.int32()), values)


def _lengths(lists: Any) -> Integers:
    return np.asarray(pc.list_value_length(lists)).astype(np.int64)


def to_parquet(decisions: Decisions, ticks: Integers, players: Sequence[str]) -> bytes:
    """Shared facts are plain columns of the struct `facts`; option facts are lists in it, in the order of `options`."""
    facts = {}
    for fact, values in zip(decisions.facts, decisions.rows.T, strict=True):
        if fact.source == "shared":
            facts[fact.name] = _to_arrow(fact, values[decisions.starts])
        elif fact.source == "option":
            facts[fact.name] = _lists(decisions.counts, _to_arrow(fact, values))
    columns = {
        "seed": decisions.groups,
        "tick": ticks,
        "player": pa.array(players, pa.string()),
        "options": _lists(decisions.counts, pa.array(decisions.option_names, pa.string()).take(decisions.options)),
        _label_column(decisions.temperature): _lists(decisions.counts, decisions.labels),
    }
    if facts:
        columns["facts"] = pa.StructArray.from_arrays(list(facts.values()), list(facts))
    if objects := decisions.objects:
        fields = list(map(_to_arrow, objects.facts, objects.rows.T))
        each = pa.StructArray.from_arrays(fields, [fact.name for fact in objects.facts])
        columns["objects"] = _lists(objects.counts, each)
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def _read_objects(table: Any, facts: tuple[Fact, ...]) -> Objects:
    each = pc.list_flatten(table["objects"])
    columns = [_from_arrow(fact, pc.struct_field(each, [fact.name])) for fact in facts]
    return Objects(facts, np.column_stack(columns), _lengths(table["objects"]))


def _from_table(table: Any, schema: Schema, temperature: float | None) -> Decisions:
    counts = _lengths(table["options"])
    names = pc.list_flatten(table["options"])
    declared = next((fact.categories for fact in schema.facts if fact.source == "name"), None)
    option_names = declared or tuple(sorted(names.unique().to_pylist(), key=lambda name: (fold(name), name)))
    columns = []
    for fact in schema.facts:
        array = names if fact.source == "name" else pc.struct_field(table["facts"], [fact.name])
        values = _from_arrow(fact, pc.list_flatten(array) if fact.source == "option" else array)
        columns.append(np.repeat(values, counts) if fact.source == "shared" else values)
    rows = np.column_stack(columns)
    labels = np.asarray(pc.list_flatten(table[_label_column(temperature)]))
    options = np.asarray(pc.index_in(names, pa.array(option_names, pa.string())))
    objects = _read_objects(table, schema.object_facts) if schema.object_facts else None
    return Decisions(
        schema.facts, rows, counts, option_names, options, labels, np.asarray(table["seed"]), temperature, objects
    )


def read_shard(path: Path, schema: Schema, temperature: float | None) -> Decisions:
    try:
        return _from_table(pq.ParquetFile(path).read(), schema, temperature)
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise DataError(f"{path}: cannot be read ({error}); collect or fetch the data again") from None
