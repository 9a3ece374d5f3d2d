"""Labelled frames, and how a detector is trained and measured on them. oracle/sight/detector runs one."""

import os
from pathlib import Path
from typing import Any

YAML_SUFFIXES = (".yaml", ".yml")


def is_labelled_frames(data: Any) -> bool:
    """Whether it names a data.yaml, or a folder with one."""
    if not isinstance(data, (str, os.PathLike)):
        return False
    path = Path(os.path.expanduser(data))
    return path.suffix.lower() in YAML_SUFFIXES or os.path.isfile(path / "data.yaml")
