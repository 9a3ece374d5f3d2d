"""Writes labelled frames in YOLO's layout."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from PIL import Image

from oracle.contract import Label, Picture
from policy_lab.outputs import PathLike, output_folder, progress_bar, say
from structured_policy import PolicyError

MAX_FRAMES = 20_000

_PARTS = ("images", "labels", "data.yaml")


class Labelled(NamedTuple):
    split: str  # "train" or "val"
    name: str
    picture: Picture
    labels: Sequence[Label]


def check_count(count: int) -> None:
    if not 2 <= count <= MAX_FRAMES:
        raise PolicyError(f"--count: expected 2 to {MAX_FRAMES:,}, got {count}")


def label_rows(labels: Sequence[Label], kinds: Sequence[str], width: int, height: int) -> str:
    """YOLO's rows: a kind's number, and then the centre and the size of its box, as shares of the picture's."""
    rows = []
    for kind, box in labels:
        left, top, right, bottom = np.clip(np.divide(box, (width, height, width, height)), 0, 1).tolist()
        if left < right and top < bottom:
            shares = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
            rows.append(f"{kinds.index(kind)} {' '.join(f'{share:.6f}' for share in shares)}\n")
    return "".join(rows)


def _write_frame(folder: Path, frame: Labelled, kinds: Sequence[str]) -> None:
    images, labels = (folder / part / frame.split for part in ("images", "labels"))
    images.mkdir(parents=True, exist_ok=True)
    labels.mkdir(parents=True, exist_ok=True)
    height, width, _ = frame.picture.shape
    Image.fromarray(frame.picture).save(images / f"{frame.name}.png", compress_level=1)
    (labels / f"{frame.name}.txt").write_text(label_rows(frame.labels, kinds, width, height), encoding="utf-8")


def write_labelled(
    out: PathLike, frames: Iterable[Labelled], kinds: Sequence[str], *, count: int, mark: str, force: bool
) -> Path:
    """Returns the path of data.yaml, whose first line is the comment `mark`. `count` is for the progress bar.

    Only a folder with that mark is ever replaced, so a data set that came from elsewhere is safe.
    """

    def holds_ours(folder: Path) -> bool:
        return (folder / "data.yaml").is_file() and (folder / "data.yaml").read_bytes().startswith(mark.encode())

    written = {"train": 0, "val": 0}
    with (
        output_folder(out, holds_ours, "frames that this command wrote", force=force) as folder,
        TemporaryDirectory(dir=folder, prefix=".partial-") as scratch,
        progress_bar("frames", count, unit="frame") as bar,
    ):
        draft = Path(scratch)
        for frame in frames:
            _write_frame(draft, frame, kinds)
            written[frame.split] += 1
            bar.update()
        splits = [f"{split}: images/{split}" for split, number in written.items() if number]
        lines = [mark, *splits, f"names: {json.dumps(kinds, ensure_ascii=False)}", ""]
        (draft / "data.yaml").write_text("\n".join(lines), encoding="utf-8")
        for part in _PARTS:
            with suppress(FileNotFoundError):
                (folder / part).replace(draft / f"old-{part}")
            (draft / part).replace(folder / part)
    say(f"Wrote {written['train']:,} training and {written['val']:,} validation frames to {out}.")
    return folder / "data.yaml"
