"""A data set on disk: Parquet shards for each split, with one row for each decision, and a manifest."""

import hashlib
import json
import os
from collections import deque
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from policy_lab.data.decisions import DataError, Decisions, Integers
from structured_policy import Fact, Schema, check_hub_id, fold, hub_download, is_hub_id, located

MANIFEST = "dataset.json"
DATA_TYPE = "structured-policy-decisions"
FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")


HUB_FILES = (MANIFEST, "README.md", "data/*.parquet")
_MAX_SHARDS = 1_000_000


def shard_file(split: str, number: int) -> str:
    return f"data/{split}-{number:06}.parquet"


def remove_other_shards(folder: Path, kept: Container[str]) -> None:
    """Those of a data set that was replaced."""
    for split in SPLITS:
        for path in folder.glob(f"data/{split}-{'[0-9]' * 6}.parquet"):
            if f"data/{path.name}" not in kept:
                path.unlink()


class ContentHash:
    """A hash of the decisions themselves, which neither a Parquet writer nor the cut into shards can change."""

    _FIELDS = ("counts", "groups", "options", "rows", "labels")

    def __init__(self) -> None:
        self._names, self._parts = b"", [hashlib.sha256() for _ in self._FIELDS]

    def add(self, decisions: Decisions) -> None:
        self._names = json.dumps([[fact.name for fact in decisions.facts], decisions.option_names]).encode()
        for name, part in zip(self._FIELDS, self._parts, strict=True):
            array = getattr(decisions, name)
            part.update(np.where(np.isnan(array), np.inf, array + 0.0).astype("<f8", copy=False).tobytes())

    def hexdigest(self) -> str:
        return hashlib.sha256(self._names + b"".join(part.digest() for part in self._parts)).hexdigest()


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


def read_shard(path: Path, schema: Schema, temperature: float | None) -> Decisions:
    try:
        return _from_table(pq.ParquetFile(path).read(), schema, temperature)
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise DataError(f"{path}: cannot be read ({error}); collect or fetch the data again") from None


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
                        entry = manifest["splits"][split]
                        if not entry["sha256"] or not 0 < len(range(entry["shards"])) <= _MAX_SHARDS:
                            raise ValueError(f"no hash or shards for {split}")
                    return cls(folder, manifest, Schema.from_json(manifest["schema"]))
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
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
                return cls.from_hub(str(name), revision)
        return cls.open(folder)

    @classmethod
    def from_hub(cls, repo_id: str, revision: str | None = None) -> "DataSet":
        check_hub_id(repo_id)
        return cls.open(hub_download(repo_id, revision, "dataset", HUB_FILES, cls.open))

    def _shard_files(self, split: str) -> list[str]:
        return [shard_file(split, number) for number in range(self.manifest["splits"][split]["shards"])]

    def files(self) -> dict[str, bytes]:
        """The data set's own files, once every split has matched its hash."""
        names = [MANIFEST, "README.md"]
        for split in SPLITS:
            deque(self._shards(split), maxlen=0)
            names += self._shard_files(split)
        return {name: (self.folder / name).read_bytes() for name in names}

    @property
    def hashes(self) -> dict[str, str]:
        return {split: self.manifest["splits"][split]["sha256"] for split in SPLITS}

    def _shards(self, split: str) -> Iterator[Decisions]:
        content = ContentHash()
        for name in self._shard_files(split):
            content.add(shard := read_shard(self.folder / name, self.schema, self.manifest["temperature"]))
            yield shard
        if content.hexdigest() != self.hashes[split]:
            mend = "collect or fetch the data again"
            raise DataError(f"{self.folder}: the {split} split differs from the hash in {MANIFEST}; {mend}")

    def split(self, name: str) -> Decisions:
        """Reads a split, and checks it against its hash."""
        return Decisions.join(list(self._shards(name)))
