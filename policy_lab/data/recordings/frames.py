"""A take's pictures, from a folder of PNG files or from a video. Only their times are kept in memory."""

import math
import os
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from oracle.contract import Picture
from oracle.sight.frames import MAX_PIXELS, MIN_SIDE
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.key_log import Times

MILLISECOND = 1000

_MOST_DIGITS = 14
_MOST_REPEATS = 30
_OTHER_PICTURES = (".jpg", ".jpeg", ".bmp", ".webp")
# A file could otherwise be a playlist, which makes FFmpeg open other files.
_VIDEO_OPTIONS = {"format_whitelist": "matroska,mov,avi,flv,mpegts,asf,mpeg,ogg,gif", "fflags": "+genpts"}


class Frames(Protocol):
    path: Path
    times: Times  # rising
    size: tuple[int, int]  # height and width

    def read(self, numbers: np.ndarray) -> Iterator[Picture]:
        """The frames with these rising indices into `times`."""


def _checked_size(place: object, size: tuple[int, int], usual: tuple[int, int] | None = None) -> tuple[int, int]:
    height, width = size
    if usual and size != usual:
        problem = f"it is {width}×{height} pixels, but the take's first frame is {usual[1]}×{usual[0]}"
        raise DataError(f"{place}: {problem}; give every frame the same size")
    if min(size) < MIN_SIDE or height * width > MAX_PIXELS:
        raise DataError(f"{place}: it is {width}×{height} pixels; a frame is from {MIN_SIDE}×{MIN_SIDE} to 3840×2160")
    return size


class PngFrames:
    """Files named for their time in milliseconds, such as 1500.png or 001500.png."""

    def __init__(self, path: Path) -> None:
        self.path = path
        times = array("q")
        forms = array("H")
        known: dict[tuple[int, str], int] = {}  # a name's count of digits, and its ending
        for digits, ending in self._names():
            times.append(int(digits))
            forms.append(known.setdefault((len(digits), ending), len(known)))
        if not times:
            raise DataError(f"{path}: there are no frames; put them there as <milliseconds>.png")
        order = np.argsort(times)
        self.times = np.asarray(times)[order] * MILLISECOND
        self._form_of = np.asarray(forms)[order]
        self._forms = list(known)
        for number in np.flatnonzero(self.times[1:] == self.times[:-1])[:1]:
            raise DataError(f"{self._file(number)}: {self._file(number + 1).name} has the same time; delete one")
        with self._opened(0) as image:
            self.size = _checked_size(self._file(0), image.size[::-1])

    def _names(self) -> Iterator[tuple[str, str]]:
        with os.scandir(self.path) as entries:
            for entry in entries:
                stem, ending = os.path.splitext(entry.name)
                if stem.startswith("."):
                    continue
                if ending.lower() in _OTHER_PICTURES:
                    raise DataError(f"{entry.path}: frames are PNG files; convert it, or take it out")
                if ending.lower() != ".png":
                    continue
                if not (stem.isascii() and stem.isdigit() and len(stem) <= _MOST_DIGITS):
                    raise DataError(f"{entry.path}: name a frame for its time in whole milliseconds, such as 1500.png")
                yield stem, ending

    def _file(self, number: int) -> Path:
        digits, ending = self._forms[self._form_of[number]]
        return self.path / f"{self.times[number] // MILLISECOND:0{digits}}{ending}"

    @contextmanager
    def _opened(self, number: int) -> Iterator[Any]:
        try:
            with Image.open(self._file(number), formats=["PNG"]) as image:
                yield image
        except DataError:
            raise
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            raise DataError(f"{self._file(number)}: it is no whole PNG file; delete it to do without it") from None

    def read(self, numbers: np.ndarray) -> Iterator[Picture]:
        for number in numbers:
            with self._opened(number) as image:
                if image.size[::-1] != self.size:
                    _checked_size(self._file(number), image.size[::-1], self.size)
                if image.mode == "I;16":  # Pillow would clip it
                    picture = np.dstack([np.asarray(image) >> 8] * 3).astype(np.uint8)
                else:
                    picture = np.array(image if image.mode == "RGB" else image.convert("RGBA").convert("RGB"))
            yield picture


class VideoFrames:
    """Its first frame is at time 0, as a video player shows it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        stamps = array("q")
        with self._opened() as (container, stream):
            self._tick = stream.time_base
            for packet in container.demux(stream):
                if packet.size and packet.pts is not None and not packet.is_discard:
                    stamps.append(packet.pts)
            self.size = _checked_size(path, (stream.codec_context.height, stream.codec_context.width))
        if not stamps:
            raise DataError(f"{path}: the video has no frames; take this take out")
        self._stamps = np.unique(stamps)
        # Rounded down, so that a key whose time was rounded to the millisecond does not fall before its frame.
        milliseconds = (self._stamps - self._stamps[0]) * (1000 * self._tick.numerator) // self._tick.denominator
        self.times = milliseconds * MILLISECOND

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        import av

        try:
            with av.open(str(self.path.resolve()), options=_VIDEO_OPTIONS) as container:
                if not container.streams.video:
                    raise DataError(f"{self.path}: it holds no video; replace it")
                yield container, container.streams.video[0]
        except av.FFmpegError as error:
            raise DataError(f"{self.path}: the video cannot be read ({error.strerror}); replace it") from None

    def _place(self, number: int) -> str:
        return f"{self.path}, at {self.times[number] // MILLISECOND} ms"

    def _decoded(self, container: Any, stream: Any, first: int) -> Iterator[Any]:
        """From a frame at or before the `first`. Some formats seek only roughly, so it may try further back."""
        lead = 0
        while True:
            start = max(first - lead, 0)
            if first:
                container.seek(int(self._stamps[start]) - (0 if start else math.ceil(1 / self._tick)), stream=stream)
            frames = container.decode(stream)
            frame = next((each for each in frames if each.key_frame or not start), None)
            if not start or (frame is not None and frame.pts <= self._stamps[first]):
                break
            lead = 4 * lead + 32
        if frame is not None:
            yield frame
            yield from frames

    def read(self, numbers: np.ndarray) -> Iterator[Picture]:
        """A frame that gives no picture of its own, such as a repeat, gets the one before it."""
        from av.video.reformatter import VideoReformatter

        if not len(numbers):
            return
        reformatter = VideoReformatter()
        with self._opened() as (container, stream):
            frames = self._decoded(container, stream, int(numbers[0]))
            frame = coming = next(frames, None)
            for number in numbers:
                while coming is not None and coming.pts <= self._stamps[number]:
                    frame = coming
                    coming = next(frames, None)
                if frame is None or frame.pts < self._stamps[max(number - _MOST_REPEATS, 0)]:
                    raise DataError(f"{self._place(number)}: the video's frames cannot be read here; replace it")
                if (frame.height, frame.width) != self.size:
                    _checked_size(self._place(number), (frame.height, frame.width), self.size)
                yield np.ascontiguousarray(reformatter.reformat(frame, format="rgb24").to_ndarray())
