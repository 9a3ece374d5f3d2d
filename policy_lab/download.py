"""Get a data set: fetch it from the hub, or rebuild it and check it against its card."""

import re
import tempfile
from pathlib import Path
from typing import Any

from policy_lab.data.dataset import SPLITS, DataSet, holds_data_set
from policy_lab.data.decisions import DataError
from policy_lab.outputs import PathLike, output_folder, say
from structured_policy import PolicyError, located


def card_hashes(card: PathLike) -> dict[str, str]:
    rows = re.findall(r"(?m)^\| (\w+) \|.*\b([0-9a-f]{64})\b", Path(card).read_text(encoding="utf-8"))
    if dict(rows).keys() != set(SPLITS):
        raise DataError(f"{card}: expected a table with a content hash for each of {', '.join(SPLITS)}")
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
    expected = card_hashes(card) if card else {}
    there = Path(out).expanduser()
    if not force and holds_data_set(there) and DataSet.open(there).hashes == expected:
        DataSet.open(there).verify()
        say(f"{out} is already there, and matches {card}.")
        return DataSet.open(there)
    with (
        output_folder(out, holds_data_set, "a data set", force=force) as folder,
        tempfile.TemporaryDirectory() as scratch,
    ):
        if repo is not None:
            with located(repo):
                found = DataSet.from_hub(repo, revision)
        else:
            from policy_lab.collect import collect

            found = collect(str(game), scratch, **options)
        for split, digest in expected.items():
            if found.hashes[split] != digest:
                raise DataError(f"the {split} split does not match its hash in {card}; nothing was written")
        found.verify()
        copied = found.copy_to(folder)
    if expected:
        say(f"Every split matches {card}.")
    return copied
