"""One take: its decisions, each with its frames and its label."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from oracle.contract import Picture
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.folders import FRAMES_FOLDER, entry_named, picture_sources
from policy_lab.data.recordings.frames import MILLISECOND, Frames, PngFrames, VideoFrames
from policy_lab.data.recordings.key_log import SECOND, KeyLog, KeySets, Times, read_key_log
from policy_lab.desktop.take import INFO_FILE, KEYS_FILE, VERSION, Stretch, TakeInfo
from structured_policy import parse_json

SAME_RATE = 1.25  # two rates within this factor are taken for one

_HIGHEST_RATE = 300
_MOST_FRAMES_PER_DECISION = 16
_MISSING = 1.75  # of the usual time between frames
_SECONDS_TO_TAKE_OVER = 1.0
_READ_AT_ONCE = 1 << 16


class Labels(NamedTuple):
    held: KeySets  # just before the next frame
    tapped: KeySets  # pressed since the last label, whether still held or not
    usable: NDArray[np.bool_]  # whether the player chose them

    @property
    def played(self) -> KeySets:
        """What a model learns to hold. A tap that falls between two frames would otherwise be lost."""
        return self.held | self.tapped


def _within(times: Times, stretches: Sequence[Stretch]) -> NDArray[np.bool_]:
    starts, ends = np.sort(np.rint(np.reshape(stretches, (-1, 2)) * SECOND), axis=0).T
    return np.searchsorted(starts, times, "right") > np.searchsorted(ends, times, "right")


@dataclass(frozen=True, eq=False)
class Take:
    path: Path
    frames: Frames
    key_log: KeyLog
    info: TakeInfo | None  # which only our own takes have
    rate: float  # decisions a second
    lasts: NDArray[np.int32]  # each decision's last frame. Another frame always follows it
    ends: NDArray[np.int32]  # the frame just before which each decision's keys are read

    def __len__(self) -> int:
        return len(self.lasts)

    @property
    def frames_per_decision(self) -> int:
        return self.info.frames_per_decision if self.info else 1

    @property
    def is_corrections(self) -> bool:
        return bool(self.info and self.info.person is not None)

    @property
    def seconds(self) -> float:
        return float(self.frames.times[-1] - self.frames.times[0]) / SECOND

    @cached_property
    def fingerprint(self) -> str:
        """The same for a copy, wherever it lies."""
        digest = hashlib.sha256(self.frames.times.data)
        for key, holds in self.key_log.holds.items():
            digest.update(key.encode() + holds.presses.tobytes())
        return digest.hexdigest()[:16]

    def at_rate(self, rate: float) -> "Take":
        """With only as many of its decisions as that lower rate has room for."""
        if self.rate <= SAME_RATE * rate:
            return self
        seconds = (self.frames.times[self.lasts] - self.frames.times[self.lasts[0]]) / SECOND
        kept = np.flatnonzero(np.diff(np.floor((seconds + 0.5 / self.rate) * rate), prepend=-1))
        return replace(self, rate=rate, lasts=self.lasts[kept], ends=self.ends[np.append(kept[1:], len(self)) - 1])

    def times(self, decisions: np.ndarray) -> Times:
        return self.frames.times[self.lasts[decisions]]

    def pictures(self, start: int, stop: int) -> Iterator[list[Picture]]:
        """Each of these decisions' frames, oldest first."""
        count = self.frames_per_decision
        for first in range(start, stop, _READ_AT_ONCE):
            lasts = self.lasts[first : min(first + _READ_AT_ONCE, stop), None]
            frames = self.frames.read((lasts + np.arange(1 - count, 1)).ravel())
            yield from map(list, zip(*[frames] * count, strict=True))

    def labels(self, keys: Sequence[str], decisions: np.ndarray) -> Labels:
        """Decisions before the first or after the last get the nearest one's keys, and are not usable."""
        inside = decisions.clip(0, len(self) - 1)
        ends = self.frames.times[self.ends[inside]]
        starts = self.frames.times[np.where(inside > 0, self.ends[inside - 1], 0)]
        usable = inside == decisions
        if self.info:
            usable &= ~_within(self.times(inside), self.info.unlabelled)
            if self.info.person is not None:
                usable &= _within(self.times(inside), self.info.person)
        return Labels(self.key_log.held_before(keys, ends), self.key_log.pressed_between(keys, starts, ends), usable)

    def left_to_model(self, decisions: np.ndarray) -> NDArray[np.bool_]:
        """Whether a model played each decision, and the person saw no cause to take over soon after."""
        if not (self.info and self.info.person is not None):
            return np.zeros(len(decisions), bool)
        doubted = [(start - _SECONDS_TO_TAKE_OVER, end) for start, end in self.info.person]
        return ~_within(self.times(decisions), doubted + self.info.unlabelled)

    def all_labels(self, keys: Sequence[str]) -> Iterator[Labels]:
        for start in range(0, len(self), _READ_AT_ONCE):
            yield self.labels(keys, np.arange(start, min(start + _READ_AT_ONCE, len(self))))

    def notes(self) -> list[str]:
        """What was odd in it, and how that was read."""
        notes = list(self.key_log.notes)
        times = self.frames.times[self.lasts]
        gaps = np.flatnonzero(np.diff(times) > _MISSING * SECOND / self.rate)
        if len(gaps):
            missing = int((np.rint((times[gaps + 1] - times[gaps]) * self.rate / SECOND) - 1).sum())
            count = "a frame is missing" if missing == 1 else f"{missing:,} frames are missing, the first"
            notes.append(f"{self.frames.path}: {count} after {times[gaps[0]] // MILLISECOND} ms. The others are read.")
        return notes


def read_info(folder: Path) -> TakeInfo | None:
    path = folder / INFO_FILE
    if not path.is_file():
        return None
    try:
        stored = parse_json(path.read_text("utf-8-sig"))
        is_newer = isinstance(stored, dict) and isinstance(stored.get("version"), int) and stored["version"] > VERSION
        info = None if is_newer else msgspec.convert(stored, TakeInfo)
    except ValueError as error:
        raise DataError(f"{path}: it is damaged ({error}); correct it, or delete it to train without it") from None
    if info is None:
        raise DataError(f"{path}: its version {stored['version']} is newer than {VERSION}; upgrade structured-policy")
    if not (0 < info.rate <= _HIGHEST_RATE and 1 <= info.frames_per_decision <= _MOST_FRAMES_PER_DECISION):
        raise DataError(f"{path}: its rate or its frames_per_decision is out of range; correct it")
    return info


def _open_frames(folder: Path) -> Frames:
    sources = picture_sources(folder)
    if not sources:
        raise DataError(f"{folder}: this take has no pictures; add {FRAMES_FOLDER}/<milliseconds>.png, or a video")
    if len(sources) > 1:
        raise DataError(f"{folder}: {sources[0].name} and {sources[1].name} are both videos; give each its own take")
    return PngFrames(sources[0]) if sources[0].is_dir() else VideoFrames(sources[0])


def _measured_rate(frames: Frames) -> float:
    """Missing frames do not count, and the rounding of times averages out."""
    steps = np.diff(frames.times)
    usual = np.quantile(steps, 0.5, method="lower")
    rate = SECOND / max(steps[steps <= _MISSING * usual].mean(), 1)
    if rate > _HIGHEST_RATE:
        problem = f"these frames would come {min(rate, 1000):.0f} times a second"
        raise DataError(f"{frames.path}: {problem}; name each for its time in milliseconds, not for its number")
    return float(round(rate) if rate > 1 and abs(rate - round(rate)) < 0.005 * rate else f"{rate:.4g}")


def _check_clocks(path: Path, key_log: KeyLog, times: Times) -> None:
    presses = np.concatenate([holds.presses for holds in key_log.holds.values()] or [times[:0]])
    is_outside = (presses < times[0] - SECOND) | (presses > times[-1] + SECOND)
    if 2 * np.count_nonzero(is_outside) > len(presses):
        keys = f"its keys are pressed from {presses.min() / SECOND:.3f} to {presses.max() / SECOND:.3f} s"
        frames = f"the frames run from {times[0] / SECOND:.3f} to {times[-1] / SECOND:.3f} s"
        raise DataError(f"{path}: {keys}, but {frames}; give seconds on the frames' clock")


def read_take(folder: Path, decimal: str | None = None) -> Take:
    keys_path = entry_named(folder, KEYS_FILE)
    if keys_path is None:
        raise DataError(f"{folder}: this take has no {KEYS_FILE}; add it, or take the folder out")
    info = read_info(folder)
    frames = _open_frames(folder)
    count = info.frames_per_decision if info else 1
    lasts = np.arange(count - 1, len(frames.times) - 1, count, dtype=np.int32)
    if not len(lasts):
        raise DataError(f"{folder}: this take has too few frames to give a label; take it out")
    key_log = read_key_log(keys_path, decimal)
    _check_clocks(keys_path, key_log, frames.times)
    return Take(folder, frames, key_log, info, info.rate if info else _measured_rate(frames), lasts, lasts + 1)
