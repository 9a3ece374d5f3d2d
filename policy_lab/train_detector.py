"""Train a detector on labelled frames."""

import json
import math
import time
from collections.abc import Sequence

import numpy as np

from oracle.parallel.workers import Workers
from oracle.sight.detector import Detector
from oracle.sight.detector.model import CARD_FILE, SCORES_FILE, holds_detector
from policy_lab.detection import metrics
from policy_lab.detection.card import detector_card
from policy_lab.detection.examples import choose_sizing, load_examples
from policy_lab.detection.fit import Budget, fit
from policy_lab.detection.images import read_image
from policy_lab.detection.network import new_weights
from policy_lab.detection.yolo import Frame, LabelledFrames
from policy_lab.outputs import PathLike, output_folder, say
from policy_lab.train.fit import find_device
from policy_lab.train.schedule import TimeLimit, check_minutes_and_seed
from structured_policy import PolicyError

DEFAULT_STEPS = 6000

_FEW_OBJECTS = 10
_FRAMES_MEASURED = 200  # at most, of those that it learnt from
_CLOSING_SECONDS = 2.0  # are kept back from --minutes, with the time for scoring
_SCORING_OVER_READING = 5  # how many times as long a frame takes to score as to read, at most
_LEAST_SHARE = 0.5  # of the time left, for training


def _note_rare_kinds(frames: Sequence[Frame], kinds: Sequence[str]) -> None:
    counts = np.bincount(np.concatenate([frame.labels.kinds for frame in frames]), minlength=len(kinds))
    if rare := [f"{kind!r} ({count})" for kind, count in zip(kinds, counts, strict=True) if count < _FEW_OBJECTS]:
        say(f"These kinds have too few objects to learn well; label more: {', '.join(rare)}.")


def _frames_to_score(data: LabelledFrames, training: list[Frame]) -> tuple[str, list[Frame]]:
    """Only frames that it never learnt from count as validation."""
    learnt = {frame.image.resolve() for frame in training}
    frames = data.frames("validation") if data.has("validation") else []
    unseen = [frame for frame in frames if frame.image.resolve() not in learnt]
    if any(len(frame.labels.kinds) for frame in unseen):
        return "validation", unseen
    say("There are no val frames apart from the training frames, so the scores will flatter the detector.")
    return "train", sorted(training, key=lambda frame: not len(frame.labels.kinds))[:_FRAMES_MEASURED]


def _seconds_to_read(frames: Sequence[Frame]) -> float:
    began = time.monotonic()
    for frame in frames:
        read_image(frame.image)
    return time.monotonic() - began


def _seconds_to_train(limit: TimeLimit, reading_seconds: float) -> float:
    left = limit.end - time.time()
    return max(left - _CLOSING_SECONDS - _SCORING_OVER_READING * reading_seconds, _LEAST_SHARE * left)


def train_detector(
    data: PathLike,
    out: PathLike,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    force: bool = False,
    device: str = "auto",
    seed: int = 0,
    workers: int | None = None,
    began: float | None = None,
) -> Detector:
    """Writes a detector's folder, and returns the detector. `data` is a data.yaml.

    It trains until `steps` are done or `minutes` are up. Those count from `began`, a `time.time()` that is now by
    default.
    """
    began = began or time.time()
    check_minutes_and_seed(minutes, seed)
    if minutes == math.inf or (steps is not None and steps < 1):
        raise PolicyError("--steps and --minutes: expected a finite number over 0")
    threads = Workers(workers).count
    found_device = find_device(device)
    with output_folder(out, holds_detector, "a detector", force=force) as folder:
        labelled = LabelledFrames(data)
        kinds = labelled.kinds
        frames = labelled.frames("train")
        split, scored = _frames_to_score(labelled, frames)
        _note_rare_kinds(frames, kinds)
        sizing = choose_sizing(frames)
        examples = load_examples(frames, sizing)

        # What can fail or must be compiled goes before the training, so that neither wastes it or overruns the limit.
        untrained = Detector(kinds, sizing, new_weights(len(kinds), np.random.default_rng(0)))
        untrained.detect(read_image(frames[0].image))
        reading_seconds = _seconds_to_read(scored)

        seconds = _seconds_to_train(TimeLimit(began, minutes), reading_seconds) if minutes else math.inf
        budget = Budget(steps or (math.inf if minutes else DEFAULT_STEPS), seconds)
        fitted = fit(examples, len(kinds), budget, device=found_device, seed=seed, workers=threads)
        detector = Detector(kinds, sizing, fitted.weights)
        training = {"frames": len(frames), "steps": fitted.steps, "seed": seed}
        scores = {"split": split, **metrics.measure(detector, scored, kinds), "training": training}
        detector.companions[SCORES_FILE] = (json.dumps(scores, indent=1) + "\n").encode()
        detector.companions[CARD_FILE] = detector_card(detector, scores).encode()
        detector.save_pretrained(folder, force=True)
    return detector


def describe(detector: Detector) -> str:
    return metrics.describe(detector.scores)
