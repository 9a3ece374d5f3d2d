"""Where a training run keeps its files. A model that is being replaced stays until the new one is whole."""

import shutil
from pathlib import Path

from policy_lab.data.dataset import DataSet, holds_data_set
from policy_lab.data.draft import holds_collection
from policy_lab.train import checkpoint
from structured_policy import Policy, PolicyError, holds_model

_REPLACEMENT = ".training"
_DATA = "dataset"


def holds_run(folder: Path) -> bool:
    """A model, or a run that has made none yet."""
    return holds_model(folder) or (folder / checkpoint.FILE).is_file()


def forget_run(folder: Path) -> None:
    """Its model has been replaced, so --resume must not bring that back."""
    (folder / checkpoint.FILE).unlink(missing_ok=True)
    shutil.rmtree(folder / _REPLACEMENT, ignore_errors=True)


class RunFolder:
    """`work` holds the checkpoint, the data and the best model so far. It is `out`, unless that holds an old model."""

    def __init__(self, out: Path, *, resume: bool, force: bool) -> None:
        self.out = out
        stopped = [folder for folder in (out / _REPLACEMENT, out) if (folder / checkpoint.FILE).is_file()]
        self.is_resumed = resume and bool(stopped)
        if self.is_resumed:
            self.work = stopped[0]
        elif not holds_model(out):
            self.work = out
        elif force:
            self.work = out / _REPLACEMENT
        else:
            raise PolicyError(f"{out} has no {checkpoint.FILE} to resume; to continue from a model, pass --from")

    def begin(self) -> None:
        if not self.is_resumed:
            shutil.rmtree(self.out / _REPLACEMENT, ignore_errors=True)

    def data_folder(self) -> Path:
        final = self.out / _DATA
        if final.exists() and not (final.is_dir() and (holds_collection(final) or not any(final.iterdir()))):
            raise PolicyError(f"{final} holds other files than a data set; move them, or choose another --out")
        return self.work / _DATA

    def finish(self, policy: Policy) -> None:
        policy.save_pretrained(self.out, force=True)
        if self.work != self.out:
            if holds_data_set(self.work / _DATA):
                DataSet.open(self.work / _DATA).copy_to(self.out / _DATA, link=True)
            (self.work / checkpoint.FILE).replace(self.out / checkpoint.FILE)
            shutil.rmtree(self.work)
