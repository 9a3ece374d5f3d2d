"""Measures a detector on labelled frames, by COCO's rules and with COCO's own code."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from oracle.sight.detector import Detection, Detector, as_detector
from oracle.sight.detector.model import CONFIDENCE, check_confidence
from policy_lab.data.decisions import DataError
from policy_lab.detection.images import read_image
from policy_lab.detection.yolo import Frame, LabelledFrames
from policy_lab.outputs import PathLike, text_table
from structured_policy import PolicyError, fold, shown, suggest

_LEAST_CONFIDENCE = 0.01  # of a box on the curve of precision against recall
_MOST_BOXES = 1000  # of one kind in an image. COCO's 100 would miss some in a hail of bullets

COLUMNS = ("objects", "precision", "recall", "map50", "map50_95")


def _as_coco(images: Sequence[Sequence[Detection]], kinds: Sequence[str]) -> COCO:
    annotations: list[dict[str, Any]] = []
    for image, objects in enumerate(images):
        for kind, (left, top, right, bottom), confidence in objects:
            place = {"bbox": [left, top, right - left, bottom - top], "area": (right - left) * (bottom - top)}
            numbers = {"id": len(annotations) + 1, "image_id": image, "category_id": kinds.index(kind)}
            annotations.append({**numbers, **place, "score": confidence, "iscrowd": 0})
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(len(images))],
        "categories": [{"id": number} for number in range(len(kinds))],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _kind_report(evaluation: COCOeval, kind: int, confidence: float) -> dict[str, Any]:
    images = [each for each in evaluation.evalImgs if each and each["category_id"] == kind]
    objects = sum(len(each["gtIds"]) for each in images)
    # The first threshold of overlap is 0.5.
    matches = [
        bool(match)
        for each in images
        for match, score in zip(each["dtMatches"][0], each["dtScores"], strict=True)
        if score >= confidence
    ]
    precisions = evaluation.eval["precision"][:, :, kind, 0, 0]  # by threshold, then by recall
    return {
        "objects": objects,
        "precision": _share(sum(matches), len(matches)),
        "recall": _share(sum(matches), objects),
        "map50": float(precisions[0].mean()) if objects else None,
        "map50_95": float(precisions.mean()) if objects else None,
    }


def compare(
    truths: Sequence[Sequence[Detection]], found: Sequence[Sequence[Detection]], kinds: Sequence[str], confidence: float
) -> dict[str, Any]:
    """Each has a list for each image. Precision and recall are at `confidence`, and the means are over the kinds."""
    with redirect_stdout(io.StringIO()):  # the library prints its progress
        evaluation = COCOeval(_as_coco(truths, kinds), _as_coco(found, kinds), "bbox")
        evaluation.params.areaRng = [[0, np.inf]]
        evaluation.params.areaRngLbl = ["all"]
        evaluation.params.maxDets = [_MOST_BOXES]
        evaluation.evaluate()
        evaluation.accumulate()
    by_kind = {name: _kind_report(evaluation, kind, confidence) for kind, name in enumerate(kinds)}
    present = [each for each in by_kind.values() if each["objects"]]
    means = {name: float(np.mean([each[name] or 0 for each in present])) for name in COLUMNS[1:]}
    objects = sum(each["objects"] for each in present)
    return {"images": len(truths), "objects": objects, **means, "confidence": confidence, "kinds": by_kind}


def measure(
    detector: Detector, frames: Sequence[Frame], names: Sequence[str], confidence: float = CONFIDENCE
) -> dict[str, Any]:
    """`names` are the detector's for the labels' numbers."""
    truths = []
    found = []
    for frame in frames:
        picture = read_image(frame.image)
        rows = zip(frame.labels.kinds, frame.boxes(picture.shape[:2]).tolist(), strict=True)
        truths.append([Detection(names[kind], box, 1.0) for kind, box in rows])
        found.append(detector.detect(picture, confidence=min(_LEAST_CONFIDENCE, confidence)))
    return compare(truths, found, detector.kinds, confidence)


def score_detector(
    path: PathLike, model: Any, split: str | None = None, *, confidence: float = CONFIDENCE, **others: Any
) -> dict[str, Any]:
    """Kinds go by their names, so the file may number them in another order than the detector's own did."""
    if others:
        raise PolicyError(f"--{next(iter(others)).replace('_', '-')} goes with a table, not with labelled frames")
    check_confidence(confidence)
    detector = as_detector(model)
    data = LabelledFrames(path)
    split = split or ("test" if data.has("test") and not data.has("validation") else "validation")
    frames = data.frames(split)
    known = {fold(kind): kind for kind in detector.kinds}
    for kind in np.unique(np.concatenate([frame.labels.kinds for frame in frames])):
        if fold(name := data.kinds[kind]) not in known:
            raise DataError(f"{data.file}: the detector knows no kind {shown(name)}; {suggest(name, detector.kinds)}")
    names = [known.get(fold(kind), kind) for kind in data.kinds]
    return {"split": split, **measure(detector, frames, names, confidence)}


def report_rows(report: Mapping[str, Any]) -> list[list[Any]]:
    rows = [*report["kinds"].items(), ("all", report)]
    return [[name, *(each[column] for column in COLUMNS)] for name, each in rows]


def describe(report: Mapping[str, Any]) -> str:
    return text_table((f"{report['images']:,} {report['split']} images", *COLUMNS), report_rows(report))
