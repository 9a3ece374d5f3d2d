"""Upload a model, a data set or an explorer page to the hub, in one commit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from policy_lab.outputs import PathLike, text_table
from structured_policy import ModelError, Policy, check_hub_id, hub_upload, is_hub_id, located

_SPACE_CARD = b"---\ntitle: structured-policy explorer\nsdk: static\n---\n"


def publish(path: PathLike, repo_id: str, *, private: bool = False, dry_run: bool = False) -> dict[str, Any]:
    """Returns the size of each file, and the commit's `url` (None for a dry run)."""
    with located(repo_id):
        check_hub_id(repo_id)
    folder = Path(path).expanduser()
    if (folder / "dataset.json").is_file():
        from policy_lab.data.dataset import DataSet

        kind, files = "dataset", DataSet.open(folder).files()
    elif folder.suffix.lower() == ".html":
        kind, files = "space", {"index.html": folder.read_bytes(), "README.md": _SPACE_CARD}
    elif not folder.exists() and is_hub_id(path):
        raise ModelError(f"{path}: no such folder; the order is PATH, then owner/name")
    else:
        kind, files = "model", Policy.from_pretrained(path).hub_files(repo_id)
    with located(repo_id):
        url = None if dry_run else hub_upload(repo_id, kind, files, private=private)
    return {"kind": kind, "repo_id": repo_id, "files": {name: len(files[name]) for name in sorted(files)}, "url": url}


def describe(result: Mapping[str, Any]) -> str:
    outcome = result["url"] or f"Dry run: nothing was uploaded to the {result['kind']} {result['repo_id']}."
    return f"{text_table(('file', 'bytes'), result['files'].items())}\n{outcome}"
