"""A data set being written: whole shards, and a journal from which a stopped run goes on."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from policy_lab.data import dataset
from policy_lab.data.decisions import DataError, Decisions
from structured_policy import Schema, staged, write_files

DRAFT = ".collecting"
_JOURNAL = "journal.json"


@dataclass
class SplitProgress:
    shards: int = 0
    decisions: int = 0
    games: int = 0
    fruitless: int = 0  # the latest games in a row that added no decision
    done: bool = False


@dataclass
class Draft:
    """Lives in a hidden folder inside `folder`, so a data set that is there stays whole until the new one is."""

    folder: Path
    run: Mapping[str, Any]  # what must be the same to resume
    splits: dict[str, SplitProgress] = field(default_factory=lambda: {name: SplitProgress() for name in dataset.SPLITS})

    @classmethod
    def begin(cls, folder: Path, run: Mapping[str, Any], *, resume: bool) -> "Draft":
        journal = folder / DRAFT / _JOURNAL
        if not (resume and journal.exists()):
            shutil.rmtree(folder / DRAFT, ignore_errors=True)
            return cls(folder, run)
        try:
            stored = json.loads(journal.read_bytes())
            draft = cls(folder, stored["run"], {name: SplitProgress(**stored[name]) for name in dataset.SPLITS})
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{journal} is damaged ({error}); start again with --force") from None
        check_same_run(folder, draft.run, run)
        return draft

    def _write(self, name: str, content: bytes) -> None:
        with staged(self.folder / DRAFT / name) as path, open(path, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # the journal must never name a shard that a power cut lost

    def add(self, split: str, shard: bytes | None) -> None:
        """Store a shard, if there is one, and then the progress that it completes."""
        progress = self.splits[split]
        if shard is not None:
            self._write(dataset.shard_file(split, progress.shards), shard)
            progress.shards += 1
        splits = {name: asdict(each) for name, each in self.splits.items()}
        self._write(_JOURNAL, json.dumps({"run": self.run, **splits}).encode())

    def read(self, split: str, schema: Schema, temperature: float | None) -> Iterator[Decisions]:
        for number in range(self.splits[split].shards):
            yield dataset.read_shard(self.folder / DRAFT / dataset.shard_file(split, number), schema, temperature)

    def publish(self, files: Mapping[str, bytes]) -> None:
        """The draft stays whole until the end, so a stop at any point here can be resumed too."""
        names = {
            dataset.shard_file(split, number) for split, each in self.splits.items() for number in range(each.shards)
        }
        for name in names:
            with staged(self.folder / name) as path:
                try:
                    os.link(self.folder / DRAFT / name, path)
                except OSError:  # a file system without hard links
                    shutil.copyfile(self.folder / DRAFT / name, path)
        write_files(self.folder, files, force=True)
        dataset.remove_other_shards(self.folder, names)
        shutil.rmtree(self.folder / DRAFT)


def check_same_run(folder: Path, stored: Mapping[str, Any], run: Mapping[str, Any]) -> None:
    if differing := [key for key, value in json.loads(json.dumps(run)).items() if stored.get(key) != value]:
        raise DataError(f"{folder} was started with another {differing[0]}; pass the same to resume, or --force")
