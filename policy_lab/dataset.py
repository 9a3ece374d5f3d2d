"""A data set on disk: one Parquet file for each split, one row for each decision, and a manifest."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from policy_lab.decisions import DataError, Decisions, Integers
from structured_policy import Fact, Schema, fold, hub_download, is_hub_id, located

MANIFEST = "dataset.json"
DATA_TYPE = "structured-policy-decisions"
FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")


def split_file(split: str) -> str:
    return f"data/{split}.parquet"


FILES = (MANIFEST, "README.md", *map(split_file, SPLITS))


def content_hash(decisions: Decisions) -> str:
    """A hash of the decisions themselves, which no Parquet writer's version can change."""
    digest = hashlib.sha256(json.dumps([[fact.name for fact in decisions.facts], decisions.option_names]).encode())
    for array in (decisions.counts, decisions.groups, decisions.options, decisions.rows, decisions.labels):
        digest.update(np.where(np.isnan(array), np.inf, array + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()


def _fact_array(fact: Fact, values: np.ndarray) -> Any:
    absent = np.isnan(values)
    if fact.type == "number":
        return pa.array(values, mask=absent)
    codes = np.nan_to_num(values).astype(np.int64)
    if fact.type == "boolean":
        return pa.array(codes != 0, mask=absent)
    return pa.array(fact.categories).take(pa.array(codes, mask=absent))


def to_parquet(decisions: Decisions, ticks: Integers, players: list[str]) -> bytes:
    """Shared facts are plain columns of the struct `facts`; option facts are lists in it, in the order of `options`."""
    offsets = pa.array(np.append(decisions.starts, len(decisions.rows)), pa.int32())
    facts = {}
    for fact, values in zip(decisions.facts, decisions.rows.T, strict=True):
        if fact.source == "shared":
            facts[fact.name] = _fact_array(fact, values[decisions.starts])
        elif fact.source == "option":
            facts[fact.name] = pa.ListArray.from_arrays(offsets, _fact_array(fact, np.ascontiguousarray(values)))
    label = "probabilities" if decisions.temperature is None else "values"
    columns = {
        "seed": decisions.groups,
        "tick": ticks,
        "player": players,
        "options": pa.ListArray.from_arrays(offsets, pa.array(decisions.option_names).take(decisions.options)),
        label: pa.ListArray.from_arrays(offsets, decisions.labels),
    }
    if facts:
        columns["facts"] = pa.StructArray.from_arrays(list(facts.values()), list(facts))
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def _from_table(table: Any, schema: Schema, temperature: float | None) -> Decisions:
    counts = pc.list_value_length(table["options"]).to_numpy().astype(np.int64)
    names = pc.list_flatten(table["options"])
    known = next((fact.categories for fact in schema.facts if fact.source == "name"), None)
    option_names = known or tuple(sorted(names.unique().to_pylist(), key=fold))
    columns = []
    for fact in schema.facts:
        array = names if fact.source == "name" else pc.struct_field(table["facts"], [fact.name])
        if fact.source == "option":
            array = pc.list_flatten(array)
        if fact.type == "category":
            array = pc.index_in(array, pa.array(fact.categories))
        values = array.cast(pa.float64()).to_numpy()
        columns.append(np.repeat(values, counts) if fact.source == "shared" else values)
    labels = pc.list_flatten(table["probabilities" if temperature is None else "values"]).to_numpy()
    options = pc.index_in(names, pa.array(option_names)).to_numpy()
    seeds = table["seed"].to_numpy()
    return Decisions(schema.facts, np.column_stack(columns), counts, option_names, options, labels, seeds, temperature)


@dataclass(frozen=True)
class DataSet:
    folder: Path
    manifest: Mapping[str, Any]
    schema: Schema

    @classmethod
    def open(cls, folder: Path) -> "DataSet":
        with located(str(folder)):
            if not (folder / MANIFEST).is_file():
                raise DataError(f"there is no {MANIFEST}; name a folder that 'collect' wrote")
            try:
                manifest = json.loads((folder / MANIFEST).read_bytes())
                version = manifest["format_version"]
                if manifest["data_type"] == DATA_TYPE and version <= FORMAT_VERSION:
                    for split in SPLITS:
                        manifest["splits"][split]["sha256"]
                    return cls(folder, manifest, Schema.from_json(manifest["schema"]))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                raise DataError(f"{MANIFEST} is damaged ({error}); collect or fetch the data again") from None
            raise DataError(f"its format is not version {FORMAT_VERSION} of {DATA_TYPE}; upgrade structured-policy")

    @classmethod
    def find(cls, name: str | os.PathLike[str], revision: str | None = None) -> "DataSet":
        """A folder, or else "owner/name" on the hub."""
        folder = Path(name).expanduser()
        if not folder.exists():
            with located(str(name)):
                if not is_hub_id(name):
                    raise DataError("no such file or folder; check the path")
                folder = hub_download(str(name), revision, "dataset", FILES, cls.open)
        return cls.open(folder)

    def files(self) -> dict[str, bytes]:
        """The data set's own files, once every split has matched its hash."""
        for split in SPLITS:
            self.split(split)
        return {name: (self.folder / name).read_bytes() for name in FILES}

    @property
    def hashes(self) -> dict[str, str]:
        return {split: self.manifest["splits"][split]["sha256"] for split in SPLITS}

    def split(self, name: str) -> Decisions:
        """Reads a split, and checks it against its hash."""
        path = self.folder / split_file(name)
        try:
            decisions = _from_table(pq.ParquetFile(path).read(), self.schema, self.manifest["temperature"])
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise DataError(f"{path}: cannot be read ({error}); collect or fetch the data again") from None
        if content_hash(decisions) != self.hashes[name]:
            raise DataError(f"{path}: its content differs from the hash in {MANIFEST}; collect or fetch the data again")
        return decisions
