"""Upload a model, a data set or an explorer page to the hub."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from policy_lab.outputs import PathLike, text_table
from structured_policy import (
    DETECTOR_FILE,
    ModelError,
    Policy,
    check_hub_id,
    holds_model,
    hub_upload,
    is_hub_id,
    located,
)

_SPACE_CARD = b"---\ntitle: structured-policy explorer\nsdk: static\n---\n"


def _contents(path: PathLike, repo_id: str) -> tuple[str, Mapping[str, bytes | Path]]:
    """The kind of repository, and its files."""
    source = Path(path).expanduser()
    if (source / "dataset.json").is_file():
        from policy_lab.data.dataset import DataSet

        data = DataSet.open(source)
        data.verify()
        return "dataset", {name: source / name for name in data.file_names()}
    if source.suffix.lower() == ".html":
        return "space", {"index.html": source.read_bytes(), "README.md": _SPACE_CARD}
    if not source.exists() and is_hub_id(path):
        raise ModelError(f"{path}: no such folder; the order is PATH, then owner/name")
    if (source / DETECTOR_FILE).is_file() and not holds_model(source):
        from oracle.sight.detector import Detector

        return "model", Detector.from_pretrained(path).hub_files(repo_id)
    return "model", Policy.from_pretrained(path).hub_files(repo_id)


def _size(content: bytes | Path) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def publish(path: PathLike, repo_id: str, *, private: bool = False, dry_run: bool = False) -> dict[str, Any]:
    """Returns the size of each file, and the last commit's `url` (None for a dry run)."""
    with located(repo_id):
        check_hub_id(repo_id)
    kind, files = _contents(path, repo_id)
    sizes = {name: _size(files[name]) for name in sorted(files)}
    with located(repo_id):
        url = None if dry_run else hub_upload(repo_id, kind, files, private=private)
    return {"kind": kind, "repo_id": repo_id, "files": sizes, "url": url}


def describe(result: Mapping[str, Any]) -> str:
    outcome = result["url"] or f"Dry run: nothing was uploaded to the {result['kind']} {result['repo_id']}."
    return f"{text_table(('file', 'bytes'), result['files'].items())}\n{outcome}"
