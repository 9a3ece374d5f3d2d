"""A data set on disk: Parquet shards for each split, and a manifest with their hashes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from policy_lab.data.decisions import DataError, Decisions
from policy_lab.data.shards import read_shard
from structured_policy import Schema, check_hub_id, hub_download, is_hub_id, located, staged

MANIFEST = "dataset.json"
CARD = "README.md"
DATA_TYPE = "structured-policy-decisions"
FORMAT_VERSION = 2
SPLITS = ("train", "validation", "test")
HUB_FILES = (MANIFEST, CARD, "data/*.parquet")

_MAX_SHARDS = 1_000_000


def shard_file(split: str, number: int) -> str:
    return f"data/{split}-{number:06}.parquet"


def _hashed_bytes(array: np.ndarray) -> bytes:
    """All NaNs are alike, and so are the two zeros."""
    return np.where(np.isnan(array), np.inf, array + 0.0).astype("<f8", copy=False).tobytes()


class ContentHash:
    """A hash of the decisions themselves, which neither a Parquet writer nor the cut into shards can change."""

    def __init__(self) -> None:
        self._header = b""
        self._columns: dict[str, Any] = {}

    @staticmethod
    def _contents(decisions: Decisions) -> tuple[bytes, dict[str, bytes]]:
        fields = ("counts", "groups", "options", "rows", "labels")
        columns = {name: _hashed_bytes(getattr(decisions, name)) for name in fields}
        header: list[Any] = [[fact.name for fact in decisions.facts]]
        if any(fact.source == "name" for fact in decisions.facts):
            header.append(decisions.option_names)
        else:  # each shard numbers its own names
            columns["options"] = "".join(
                json.dumps(decisions.option_names[code]) for code in decisions.options
            ).encode()
        if objects := decisions.objects:
            header.append([fact.name for fact in objects.facts])
            columns |= {"object_counts": _hashed_bytes(objects.counts), "objects": _hashed_bytes(objects.rows)}
        return json.dumps(header).encode(), columns

    def add(self, decisions: Decisions) -> None:
        self._header, columns = self._contents(decisions)
        for name, content in columns.items():
            self._columns.setdefault(name, hashlib.sha256()).update(content)

    def hexdigest(self) -> str:
        return hashlib.sha256(self._header + b"".join(each.digest() for each in self._columns.values())).hexdigest()

    @classmethod
    def of_one_file(cls, decisions: Decisions) -> str:
        """The hash of format 1's data sets that hold each split in one file."""
        header, columns = cls._contents(decisions)
        return hashlib.sha256(header + b"".join(columns.values())).hexdigest()


def holds_data_set(folder: Path) -> bool:
    """Also one that is damaged or of a later format."""
    try:
        return json.loads((folder / MANIFEST).read_bytes())["data_type"] == DATA_TYPE
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False


def _check_manifest(manifest: Mapping[str, Any]) -> None:
    for split in SPLITS:
        entry = manifest["splits"][split]
        shards = entry.get("shards", 1) if manifest["format_version"] == 1 else entry["shards"]
        if not entry["sha256"] or not 0 < len(range(shards)) <= _MAX_SHARDS:
            raise ValueError(f"no hash or shards for {split}")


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
                if manifest["data_type"] == DATA_TYPE and manifest["format_version"] <= FORMAT_VERSION:
                    _check_manifest(manifest)
                    return cls(folder, manifest, Schema.from_json(manifest["schema"]))
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
                raise DataError(f"{MANIFEST} is damaged ({error}); collect or fetch the data again") from None
            raise DataError(f"its format is not {DATA_TYPE} up to version {FORMAT_VERSION}; upgrade structured-policy")

    @classmethod
    def find(cls, name: str | os.PathLike[str], revision: str | None = None) -> "DataSet":
        """A folder, or else "owner/name" on the hub."""
        folder = Path(name).expanduser()
        if folder.exists():
            return cls.open(folder)
        with located(str(name)):
            if not is_hub_id(name):
                raise DataError("no such file or folder; check the path")
            return cls.from_hub(str(name), revision)

    @classmethod
    def from_hub(cls, repo_id: str, revision: str | None = None) -> "DataSet":
        check_hub_id(repo_id)
        return cls.open(
            hub_download(repo_id, revision, "dataset", HUB_FILES, cls.open, lambda folder: cls.open(folder).verify())
        )

    @property
    def hashes(self) -> dict[str, str]:
        return {split: self.manifest["splits"][split]["sha256"] for split in SPLITS}

    def _is_one_file(self, split: str) -> bool:
        return "shards" not in self.manifest["splits"][split]

    def _split_files(self, split: str) -> list[str]:
        if self._is_one_file(split):
            return [f"data/{split}.parquet"]
        return [shard_file(split, number) for number in range(self.manifest["splits"][split]["shards"])]

    def file_names(self) -> list[str]:
        """The manifest comes last, so that a folder written in this order is whole once it has one."""
        card = [CARD] if (self.folder / CARD).is_file() else []
        return [*(name for split in SPLITS for name in self._split_files(split)), *card, MANIFEST]

    def _shards(self, split: str) -> Iterator[Decisions]:
        content = ContentHash()
        for name in self._split_files(split):
            shard = read_shard(self.folder / name, self.schema, self.manifest["temperature"])
            content.add(shard)
            yield shard
        found = ContentHash.of_one_file(shard) if self._is_one_file(split) else content.hexdigest()
        if found != self.hashes[split]:
            fix = "collect or fetch the data again"
            raise DataError(f"{self.folder}: the {split} split differs from the hash in {MANIFEST}; {fix}")

    def split(self, name: str) -> Decisions:
        """Reads a split, and checks it against its hash."""
        return Decisions.join(list(self._shards(name)))

    def verify(self) -> None:
        """Check every split against its hash."""
        for split in SPLITS:
            for _ in self._shards(split):
                pass

    def files(self) -> dict[str, bytes]:
        """The data set's own files, once every split has matched its hash."""
        self.verify()
        return {name: (self.folder / name).read_bytes() for name in self.file_names()}

    def copy_to(self, folder: Path, *, link: bool = False) -> "DataSet":
        """Replace the data set in `folder`, if there is one, and touch no other file. `link` is for a draft."""
        replaced = []
        with suppress(DataError):
            replaced = DataSet.open(folder).file_names()
        names = self.file_names()
        for name in names:
            with staged(folder / name) as draft:
                with suppress(OSError):  # a file system may have no hard links
                    if link:
                        os.link(self.folder / name, draft)
                if not draft.exists():
                    shutil.copyfile(self.folder / name, draft)
        for name in set(replaced) - set(names):
            (folder / name).unlink(missing_ok=True)
        return DataSet.open(folder)
