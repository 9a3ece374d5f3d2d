"""Tells a recording from other data, and finds its takes' folders. Tables pass through it too, so it imports little."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from policy_lab.data.dataset import holds_data_set
from policy_lab.data.decisions import DataError
from policy_lab.desktop.take import KEYS_FILE

FRAMES_FOLDER = "frames"
VIDEO_ENDINGS = (".mkv", ".mp4", ".m4v", ".mov", ".webm", ".avi", ".flv", ".ts", ".wmv", ".mpg", ".ogv", ".gif")


def entry_named(folder: Path, name: str) -> Path | None:
    """Whatever its letter case."""
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == name), None)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_ENDINGS and not path.name.startswith(".") and path.is_file()


def has_keys(folder: Path) -> bool:
    return entry_named(folder, KEYS_FILE) is not None


def picture_sources(folder: Path) -> list[Path]:
    frames = entry_named(folder, FRAMES_FOLDER)
    return [frames] if frames and frames.is_dir() else sorted(filter(is_video, folder.iterdir()))


def as_list(data: Any) -> list[Any]:
    return list(data) if isinstance(data, (list, tuple)) else [data]


def named_path(data: Any) -> tuple[str | None, Path]:
    """From PATH or NAME=PATH. One of a take's files stands for its folder."""
    name, _, rest = str(data).partition("=")
    path = Path(data).expanduser()
    is_named = name.strip() and rest and not path.exists() and Path(rest).expanduser().exists()
    path = Path(rest).expanduser() if is_named else path
    if is_video(path) or (path.name.lower() == KEYS_FILE and path.is_file() and picture_sources(path.parent)):
        path = path.parent
    return name.strip() if is_named else None, path


def _folders_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__MACOSX")))


def take_folders(folder: Path, depth: int = 2) -> Iterator[Path]:
    """Also those that lack a part, so that they are refused by name. Takes may lie in a folder for each sitting."""
    if has_keys(folder):
        yield folder
        return
    inner = [take for each in _folders_in(folder) for take in take_folders(each, depth - 1)] if depth else []
    yield from inner or [folder] * bool(picture_sources(folder))


def is_recording(data: Any) -> bool:
    if not isinstance(data, (str, os.PathLike)):
        return False
    _, path = named_path(data)
    return path.is_dir() and any(take_folders(path)) and not holds_data_set(path)


def are_recordings(data: Any) -> bool:
    """Whether any of what --data names is one."""
    return any(map(is_recording, as_list(data)))


def only_one(data: Any) -> Any:
    """What --data names, where that is no recording."""
    first, *others = as_list(data) or [None]
    if others:
        raise DataError(f"{first} is no recording, and --data is given more than once only for those; name one source")
    return first
