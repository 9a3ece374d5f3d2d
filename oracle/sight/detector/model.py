"""A trained detector, and how it is loaded, saved and published."""

import json
import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from oracle.contract import Picture
from oracle.sight.compiled.records import Records
from oracle.sight.detector.kernels import Singles
from oracle.sight.detector.layers import BOX_OUTPUTS, tensor_shapes
from oracle.sight.detector.merging import DETECTION, decode, merge
from oracle.sight.detector.network import Network
from oracle.sight.detector.sizing import MOST_PIXELS, RULES, Sizing
from oracle.sight.frames import checked_frame
from structured_policy import (
    DETECTOR_FILE,
    MODEL_FILES,
    ModelError,
    Policy,
    PolicyError,
    card_with_id,
    check_hub_id,
    find_model,
    fold,
    holds_model,
    hub_upload,
    located,
    read_model_file,
    shown,
    write_files,
)

VERSION = 1
MOST_KINDS = 256
CONFIDENCE = 0.5  # the least that is reported, unless another is asked for

CARD_FILE = "README.md"
SCORES_FILE = "scores.json"
_CONFIG_FILE = "config.json"
_MODEL_TYPE = "structured-policy-detector"
_NO_DETECTOR = f"this is no detector, as it has no {DETECTOR_FILE}; make one with train-detector"
_FILES = (DETECTOR_FILE, _CONFIG_FILE, CARD_FILE, SCORES_FILE)


class Detection(NamedTuple):
    kind: str
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels
    confidence: float


def holds_detector(folder: str | os.PathLike[str]) -> bool:
    """Whether the folder is a detector's own, and not that of a model which plays through one."""
    return Path(folder, DETECTOR_FILE).expanduser().is_file() and not holds_model(Path(folder).expanduser())


def check_confidence(confidence: float) -> None:
    if not 0 <= confidence <= 1:
        raise PolicyError(f"--confidence: expected a number from 0 to 1, got {confidence}")


def _stored(folder: Path) -> bytes:
    if not (folder / DETECTOR_FILE).is_file():
        raise ModelError(_NO_DETECTOR)
    return read_model_file(folder, DETECTOR_FILE)


class Detector:
    """Finds objects of the kinds that it was trained on. Any number of threads may share one."""

    def __init__(
        self,
        kinds: Sequence[str],
        sizing: Sizing,
        weights: Mapping[str, Singles],
        companions: Mapping[str, bytes] | None = None,
    ) -> None:
        """`companions` are the card and the scores, by file name."""
        self.kinds = tuple(kinds)
        self.sizing = sizing
        self.weights = {name: np.ascontiguousarray(tensor) for name, tensor in weights.items()}
        self.companions = dict(companions or {})
        self._check()
        self._local = threading.local()

    def _check(self) -> None:
        """Compiled code trusts these sizes."""
        if not 1 <= len({fold(kind) for kind in self.kinds}) == len(self.kinds) <= MOST_KINDS:
            raise ModelError(f"a detector has 1 to {MOST_KINDS} kinds, each with a name of its own")
        if self.sizing.rule not in RULES or not 0 < self.sizing.value <= MOST_PIXELS:
            raise ModelError("its sizing is out of range")
        if {name: tensor.shape for name, tensor in self.weights.items()} != tensor_shapes(len(self.kinds)):
            raise ModelError("its tensors have the wrong names or shapes")
        if not all(tensor.dtype == np.float32 and np.isfinite(tensor).all() for tensor in self.weights.values()):
            raise ModelError("its tensors must hold finite float32 numbers")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kinds, self.sizing, self.weights, self.companions)

    @property
    def scores(self) -> Any:
        """What training measured, or None."""
        try:
            return json.loads(self.companions.get(SCORES_FILE, "null"))
        except (ValueError, RecursionError) as error:
            raise ModelError(f"the detector's {SCORES_FILE} is damaged ({error}); fetch it again") from None

    def in_order(self, kinds: Sequence[str]) -> "Detector":
        """The same detector, with its kinds numbered in this order."""
        outputs = [*range(BOX_OUTPUTS), *(BOX_OUTPUTS + self.kinds.index(kind) for kind in kinds)]
        last = {name: tensor[outputs] for name, tensor in self.weights.items() if name.startswith("head_output.")}
        return Detector(kinds, self.sizing, self.weights | last, self.companions)

    # Detecting

    def _network(self, size: tuple[int, int]) -> Network:
        network = getattr(self._local, "network", None)
        if network is None or network.size != size:
            network = self._local.network = Network(self.weights, size)
        return network

    def find(self, frame: Picture, confidence: float = CONFIDENCE) -> Records:
        """`detect`, as records of DETECTION, for a frame that has been checked."""
        picture = self.sizing.resized(frame)
        network = self._network(picture.shape[:2])
        rows, columns = network.candidates(network.gates(picture))
        found = np.empty(len(rows), DETECTION)
        decode(np.ascontiguousarray(network.head(rows, columns)), rows, columns, found)
        found = found.take(np.argsort(-found["confidence"], kind="stable"))
        height, width, _ = map(float, frame.shape)
        scale_x = width / picture.shape[1]
        scale_y = height / picture.shape[0]
        return found[: merge(found, float(confidence), scale_x, scale_y, width, height)]

    def detect(self, frame: Any, *, confidence: float = CONFIDENCE) -> list[Detection]:
        """The objects in one RGB uint8 frame of shape (height, width, 3), the surest first."""
        check_confidence(confidence)
        found = self.find(checked_frame(frame), confidence).tolist()
        return [Detection(self.kinds[kind], tuple(box), sureness) for *box, sureness, kind in found]

    # Loading, saving and publishing

    def to_bytes(self) -> bytes:
        settings = json.dumps({"version": VERSION, "kinds": self.kinds, "sizing": self.sizing._asdict()})
        return safetensors.numpy.save({**self.weights, "settings": np.frombuffer(settings.encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, content: bytes, companions: Mapping[str, bytes] | None = None) -> "Detector":
        if content.startswith(b"version https://git-lfs"):
            raise ModelError(f"{DETECTOR_FILE} is a Git LFS pointer, not the weights; run 'git lfs pull'")
        try:
            weights = safetensors.numpy.load(content)
            settings = json.loads(weights.pop("settings").tobytes())
            if settings["version"] == VERSION:
                return cls(settings["kinds"], Sizing(**settings["sizing"]), weights, companions)
        except (safetensors.SafetensorError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise ModelError(f"{DETECTOR_FILE} is damaged ({error}); fetch the model again") from None
        version = shown(settings["version"])
        raise ModelError(f"{DETECTOR_FILE} has version {version}, not {VERSION}; upgrade structured-policy")

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *, revision: str | None = None) -> "Detector":
        """Load a folder, else a bundled model, else "owner/name" from the hub. A model gives the one that it holds."""
        with located(str(name)):
            folder = find_model(name, revision, _FILES, lambda first: cls.from_bytes(_stored(first)))
            own = [each for each in (CARD_FILE, SCORES_FILE) if holds_detector(folder) and (folder / each).is_file()]
            return cls.from_bytes(_stored(folder), {each: read_model_file(folder, each) for each in own})

    def files(self) -> dict[str, bytes]:
        """The detector's folder, as file name to content."""
        config = json.dumps({"model_type": _MODEL_TYPE, "format_version": VERSION}, indent=1) + "\n"
        return {**self.companions, _CONFIG_FILE: config.encode(), DETECTOR_FILE: self.to_bytes()}

    def save_pretrained(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the detector's folder. `force` replaces a detector that is there, and never any other file."""
        path = Path(folder).expanduser()
        taken = [name for name in MODEL_FILES if os.path.lexists(path / name)]
        if taken and not holds_detector(path):
            raise ModelError(f"{path / taken[0]} already exists, and is no detector's file; choose another folder")
        files = self.files()
        write_files(path, files, force=force)
        for name in set(_FILES) - files.keys():
            (path / name).unlink(missing_ok=True)  # it described the detector that was replaced

    def hub_files(self, repo_id: str) -> dict[str, bytes]:
        check_hub_id(repo_id)
        files = self.files()
        if CARD_FILE in files:
            files[CARD_FILE] = card_with_id(files[CARD_FILE], repo_id)
        return files

    def push_to_hub(self, repo_id: str, *, private: bool = False) -> str:
        """Publish in one commit, and return its URL."""
        with located(repo_id):
            return hub_upload(repo_id, "model", self.hub_files(repo_id), private=private)


DetectorLike = str | os.PathLike[str] | Detector | Policy


def as_detector(model: DetectorLike, revision: str | None = None) -> Detector:
    """A loaded detector as it is, or else the one that it names or holds."""
    if isinstance(model, Policy):
        if DETECTOR_FILE not in model.companions:
            raise ModelError(_NO_DETECTOR)
        return Detector.from_bytes(model.companions[DETECTOR_FILE])
    return model if isinstance(model, Detector) else Detector.from_pretrained(model, revision=revision)


def with_detector(policy: Policy, detector: DetectorLike | None) -> Policy:
    """The model with another detector of the same kinds in place of its own. None leaves it as it is."""
    if detector is None:
        return policy
    if DETECTOR_FILE not in policy.companions:
        raise ModelError("--detector: this model was trained without one, and knows other kinds; train a new one")
    known = as_detector(policy).kinds
    other = as_detector(detector)
    if sorted(other.kinds) != sorted(known):
        raise ModelError(f"--detector: it finds {', '.join(other.kinds)}, but the model knows {', '.join(known)}")
    companions = policy.companions | {DETECTOR_FILE: other.in_order(known).to_bytes()}
    return Policy(policy.schema, policy.weights, policy.about, companions)
