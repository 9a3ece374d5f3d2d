"""Writes a take as it happens, so that a kill loses only its last moments."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import msgspec

from oracle.contract import Picture
from policy_lab.desktop.take import INFO_FILE, KEYS_FILE, KEYS_HEADER, VIDEO_FILE, Stretch, TakeInfo
from structured_policy import PolicyError, staged

_MILLISECOND = Fraction(1, 1000)
# Lossless RGB H.264 takes about as long as PNG, and a quarter to a tenth of the room. With "zerolatency" the encoder
# holds no frame back, and with no time limit on a cluster each frame reaches the file when the next one comes.
_CODEC = "libx264rgb"
_CODEC_OPTIONS = {"qp": "0", "preset": "superfast", "tune": "zerolatency", "g": "300", "threads": "1"}
_FILE_OPTIONS = {"cluster_time_limit": "0", "flush_packets": "1"}
_SECONDS_BETWEEN_SAVES = 0.5
_FEWEST_FRAMES = 2  # a frame's label is found from the next one


def _numbered_takes(recording: Path) -> dict[int, Path]:
    named = [each for each in recording.iterdir() if re.fullmatch(r"take-[0-9]+", each.name)]
    return {int(each.name.removeprefix("take-")): each for each in named}


def _new_folder(recording: Path) -> Path:
    folder = recording / f"take-{max(_numbered_takes(recording), default=0) + 1:03}"
    folder.mkdir()
    return folder


def last_screen_take(recording: Path) -> TakeInfo | None:
    """The last one that says which region of the screen it shows."""
    for _, folder in sorted(_numbered_takes(recording).items(), reverse=True):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            info = msgspec.json.decode((folder / INFO_FILE).read_bytes(), type=TakeInfo)
            if info.region:
                return info
    return None


def holds_takes(folder: Path) -> bool:
    """Whether a folder is a recording, of ours or from elsewhere."""
    return any((each / KEYS_FILE).is_file() for each in folder.iterdir())


def extend(stretches: list[Stretch], start: float, end: float) -> None:
    """Add a stretch, joined to the last one if they touch."""
    start = round(start, 3)
    if stretches and stretches[-1][1] >= start:
        start = stretches.pop()[0]
    stretches.append((start, round(end, 3)))


class TakeWriter:
    """Adds a take to a recording, as a context manager. Times are seconds from its first frame.

    The caller may change `info` at any time. A take that ends with too few frames to learn from is removed.
    """

    def __init__(self, recording: Path, info: TakeInfo) -> None:
        self.info = info
        self.folder = _new_folder(recording)
        self._files = ExitStack()
        self._keys = self._files.enter_context((self.folder / KEYS_FILE).open("w", 1, "utf-8", newline="\n"))
        self._keys.write(",".join(KEYS_HEADER) + "\n")
        self.presses: Counter[str] = Counter()
        self._stream: Any = None
        self._held: frozenset[str] = frozenset()
        self._frame_ms = -1
        self._key_ms = 0
        self._saved_at = -_SECONDS_BETWEEN_SAVES

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._files:
            self.hold((self._frame_ms + 1) / 1000, ())
            if self._stream is not None:
                self._stream.container.mux(self._stream.encode())
        if self.is_usable:
            self.info.complete = True
            self._save_info()
        else:
            shutil.rmtree(self.folder)

    @property
    def is_usable(self) -> bool:
        return self.info.frames >= _FEWEST_FRAMES * self.info.frames_per_decision

    def _open_video(self, picture: Picture) -> None:
        path = str((self.folder / VIDEO_FILE).absolute())  # FFmpeg would read a relative "a:b/..." as a protocol
        video = self._files.enter_context(av.open(path, "w", "matroska", container_options=_FILE_OPTIONS))
        rate = Fraction(self.info.rate * self.info.frames_per_decision).limit_denominator(1000)
        self._stream = video.add_stream(_CODEC, rate, _CODEC_OPTIONS)
        codec = self._stream.codec_context
        codec.height, codec.width, _ = picture.shape
        codec.pix_fmt = "rgb24"
        codec.time_base = _MILLISECOND

    def add_frame(self, seconds: float, picture: Picture) -> None:
        if self._stream is None:
            self._open_video(picture)
        codec = self._stream.codec_context
        if picture.shape[:2] != (codec.height, codec.width):
            sizes = f"from {codec.width}×{codec.height} to {picture.shape[1]}×{picture.shape[0]}"
            raise PolicyError(f"{self.folder}: the picture's size changed {sizes}; it must stay the same")
        self._frame_ms = max(round(seconds * 1000), self._frame_ms + 1)
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts = self._frame_ms
        frame.time_base = _MILLISECOND
        self._stream.container.mux(self._stream.encode(frame))
        self.info.frames += 1
        self.info.seconds = self._frame_ms / 1000
        if time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES:
            self._save_info()

    def hold(self, seconds: float, keys: Iterable[str]) -> None:
        """From this time on, these keys are held. Any that the take does not watch are left out."""
        held = frozenset(keys).intersection(self.info.keys)
        self._key_ms = max(round(seconds * 1000), self._key_ms)
        for pressed, changed in enumerate((self._held - held, held - self._held)):
            self._keys.writelines(f"{self._key_ms / 1000:.3f},{key},{pressed}\n" for key in sorted(changed))
        self.presses.update(held - self._held)
        self._held = held

    def _save_info(self) -> None:
        fields = msgspec.structs.asdict(self.info).items()
        lines = [b' "%s": %s' % (name.encode(), msgspec.json.encode(value, enc_hook=str)) for name, value in fields]
        with staged(self.folder / INFO_FILE) as draft:
            draft.write_bytes(b"{\n" + b",\n".join(lines) + b"\n}\n")
        self._saved_at = time.monotonic()
