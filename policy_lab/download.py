"""Get a data set: fetch it from the hub, or rebuild it and check it against its card."""

import re
import tempfile
from pathlib import Path
from typing import Any

from policy_lab.data import dataset
from policy_lab.data.dataset import DataSet
from policy_lab.data.decisions import DataError
from policy_lab.outputs import PathLike, output_path, say
from structured_policy import PolicyError, located, write_files


def card_hashes(card: PathLike) -> dict[str, str]:
    rows = re.findall(r"(?m)^\| (\w+) \|.*\b([0-9a-f]{64})\b", Path(card).read_text(encoding="utf-8"))
    if dict(rows).keys() != set(dataset.SPLITS):
        raise DataError(f"{card}: expected a table with a content hash for each of {', '.join(dataset.SPLITS)}")
    return dict(rows)


def download(
    out: PathLike,
    *,
    repo: str | None = None,
    revision: str | None = None,
    game: str | None = None,
    card: PathLike | None = None,
    force: bool = False,
    **options: Any,
) -> DataSet:
    """From the hub's `repo`, or else by collecting `game`. Nothing is written unless it matches `card`, if given."""
    if (repo is None) == (game is None):
        raise PolicyError("name one source: --repo owner/name or --game G")
    expected = card_hashes(card) if card else None
    there = Path(out).expanduser()
    if not force and (there / dataset.MANIFEST).is_file() and (found := DataSet.open(there)).hashes == expected:
        found.files()
        say(f"{out} is already there, and matches {card}.")
        return found
    folder = output_path(out, force, folder=True)
    with tempfile.TemporaryDirectory() as scratch:
        if repo is not None:
            with located(repo):
                found = DataSet.from_hub(repo, revision)
        else:
            from policy_lab.collect import collect

            found = collect(str(game), scratch, **options)
        if expected and (differing := [split for split in expected if found.hashes[split] != expected[split]]):
            raise DataError(f"the {differing[0]} split does not match its hash in {card}; nothing was written")
        write_files(folder, files := found.files(), force=True)
    dataset.remove_other_shards(folder, files)
    if expected:
        say(f"Every split matches {card}.")
    return DataSet.open(folder)
