"""Find the objects in images with a detector."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from oracle.sight.detector import Detection, DetectorLike, as_detector
from oracle.sight.detector.model import CONFIDENCE, check_confidence
from oracle.sight.drawing import with_detections
from policy_lab.data.decisions import DataError
from policy_lab.detection.images import SUFFIXES, images_in, read_image
from policy_lab.outputs import PathLike, new_file, output_path
from structured_policy import PolicyError


def _image_names(images: Iterable[PathLike]) -> list[str]:
    """A file keeps the name that it was given by, and a folder gives all its images."""
    names = []
    for name in map(str, images):
        path = Path(name).expanduser()
        if not path.exists():
            raise DataError(f"{name}: no such file or folder; check the path")
        found = [str(each) for each in images_in(path)] if path.is_dir() else [name]
        if not found:
            raise DataError(f"{name}: there is no image in this folder; expected PNG or JPEG files")
        names += found
    return names


def _drawing_paths(images: Sequence[Path], draw: PathLike, force: bool) -> list[Path]:
    """One image may go to a file. In a folder, images keep the parts of their paths that differ."""
    target = Path(draw).expanduser()
    sources = [image.resolve() for image in images]
    if target.suffix.lower() in SUFFIXES and not target.is_dir():
        if len(images) > 1:
            raise PolicyError(f"--draw: {draw} is one file, but there are {len(images)} images; name a folder")
        paths = [target]
    elif target.exists() and not target.is_dir():
        raise PolicyError(f"--draw: {draw} is a file; name a folder")
    else:
        whole = [Path(os.path.abspath(image)) for image in images]
        common = os.path.commonpath([image.parent for image in whole])
        paths = [target / image.relative_to(common).with_suffix(".png") for image in whole]
        if len(set(paths)) < len(set(whole)):  # such as 1.jpg beside 1.png
            paths = [target / f"{image.relative_to(common)}.png" for image in whole]
    if not set(sources).isdisjoint(path.resolve() for path in paths):
        raise PolicyError(f"--draw: {draw} would replace the images themselves; choose another path")
    return [output_path(path, force) for path in paths]


def _as_json(found: Detection) -> dict[str, Any]:
    box = [round(edge, 1) for edge in found.box]
    return {"kind": found.kind, "box": box, "confidence": round(found.confidence, 3)}


def detections(
    images: PathLike | Iterable[PathLike],
    *,
    model: DetectorLike,
    confidence: float = CONFIDENCE,
    draw: PathLike | None = None,
    force: bool = False,
    revision: str | None = None,
) -> Iterator[dict[str, Any]]:
    """`detect`, one image at a time. The drawings appear together, once every image has been read."""
    check_confidence(confidence)
    names = _image_names([images] if isinstance(images, (str, os.PathLike)) else images)
    paths = [Path(name).expanduser() for name in names]
    drawings = dict(zip(paths, _drawing_paths(paths, draw, force), strict=True)) if draw is not None and paths else {}
    detector = as_detector(model, revision)
    with ExitStack() as drafts:
        for name, path in zip(names, paths, strict=True):
            picture = read_image(path)
            found = detector.detect(picture, confidence=confidence)
            if path in drawings:
                draft = drafts.enter_context(new_file(drawings.pop(path), force))
                with_detections(picture, found, detector.kinds).save(draft)
            yield {"image": name, "objects": [_as_json(each) for each in found]}


def detect(images: PathLike | Iterable[PathLike], *, model: DetectorLike, **options: Any) -> list[dict[str, Any]]:
    """For each image, its name and its `objects`, each with a `kind`, a `box` in pixels and a `confidence`.

    `images` are files or folders. The options are `confidence`, `draw`, `force` and `revision`.
    """
    return list(detections(images, model=model, **options))


def print_detections(**arguments: Any) -> None:
    for each in detections(**arguments):
        print(json.dumps(each), flush=True)
