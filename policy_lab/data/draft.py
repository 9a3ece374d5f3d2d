"""A data set being written: whole shards, and a journal from which a stopped run goes on."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from policy_lab.data.dataset import CARD, MANIFEST, SPLITS, DataSet, holds_data_set, shard_file
from policy_lab.data.decisions import DataError, Decisions
from policy_lab.data.shards import read_shard
from structured_policy import Schema, staged

DRAFT = ".collecting"
_JOURNAL = "journal.json"


def holds_collection(folder: Path) -> bool:
    """A data set, or the draft of one."""
    return holds_data_set(folder) or (folder / DRAFT).is_dir()


@dataclass
class SplitProgress:
    shards: int = 0
    decisions: int = 0
    games: int = 0
    # Of the latest few games: how many decisions they gave, and how many of those were new.
    lately_offered: int = 0
    lately_new: int = 0
    keeps_repeats: bool = False
    done: bool = False


class Draft:
    """Lives in a hidden folder inside `folder`, so a data set that is there stays whole until the new one is."""

    def __init__(self, folder: Path, identity: Mapping[str, Any], *, resume: bool) -> None:
        """With `resume`, `identity` is the stopped run's, if there is one."""
        self._target = folder
        self.folder = folder / DRAFT
        self.identity = identity
        self.splits = {name: SplitProgress() for name in SPLITS}
        journal = self.folder / _JOURNAL
        if not (resume and journal.exists()):
            shutil.rmtree(self.folder, ignore_errors=True)
            return
        try:
            stored = json.loads(journal.read_bytes())
            self.identity = stored["identity"]
            self.splits = {name: SplitProgress(**stored[name]) for name in SPLITS}
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{journal} is damaged or too old ({error}); start again with --force") from None

    def _write(self, name: str, content: bytes) -> None:
        with staged(self.folder / name) as path, open(path, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # the journal must never name a shard that a power cut lost

    def save(self) -> None:
        splits = {name: asdict(each) for name, each in self.splits.items()}
        self._write(_JOURNAL, json.dumps({"identity": self.identity, **splits}).encode())

    def add(self, split: str, shard: bytes | None) -> None:
        """Store a shard, if there is one, and then the progress that it completes."""
        progress = self.splits[split]
        if shard is not None:
            self._write(shard_file(split, progress.shards), shard)
            progress.shards += 1
        self.save()

    def read(self, split: str, schema: Schema, temperature: float | None) -> Iterator[Decisions]:
        for number in range(self.splits[split].shards):
            yield read_shard(self.folder / shard_file(split, number), schema, temperature)

    def publish(self, manifest: Mapping[str, Any], card: str) -> DataSet:
        """The draft stays whole until the end, so a stop at any point here can be resumed too."""
        self._write(CARD, card.encode())
        self._write(MANIFEST, (json.dumps(manifest, indent=1) + "\n").encode())
        published = DataSet.open(self.folder).copy_to(self._target, link=True)
        shutil.rmtree(self.folder)
        return published
