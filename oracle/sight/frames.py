"""What sight takes as a frame."""

from typing import Any

import numpy as np

from oracle.contract import Picture
from structured_policy import RequestError

FRAMES_SEEN = 2  # of a decision's, the latest
MAX_PIXELS = 3840 * 2160
MIN_SIDE = 16


def checked_frame(frame: Any, size: tuple[int, int] | None = None) -> Picture:
    if not isinstance(frame, np.ndarray):
        raise RequestError(f"a frame must be a NumPy array, got {type(frame).__name__}; convert it with numpy.asarray")
    if frame.dtype != np.uint8:
        raise RequestError(f"a frame must be of type uint8, from 0 to 255; got {frame.dtype}")
    if frame.ndim != 3 or frame.shape[2] != 3:
        raise RequestError(f"a frame must be RGB, of shape (height, width, 3); got {frame.shape}")
    height, width, _ = frame.shape
    if size is None and (min(height, width) < MIN_SIDE or height * width > MAX_PIXELS):
        raise RequestError(f"a frame must be from {MIN_SIDE}×{MIN_SIDE} to 3840×2160 pixels, got {width}×{height}")
    if size is not None and (height, width) != size:
        raise RequestError(f"sight was learnt on frames of shape {(*size, 3)}, got {frame.shape}; give it that size")
    return np.ascontiguousarray(frame)


def checked_frames(frames: Any, size: tuple[int, int] | None) -> list[Picture]:
    """The latest of a decision's frames, from one frame or a sequence of them. With no `size`, any will do."""
    if not isinstance(frames, (list, tuple)) and getattr(frames, "ndim", None) != 4:
        frames = [frames]
    if not len(frames):
        raise RequestError("there is no frame; give one, or a list of the latest ones")
    return [checked_frame(frame, size) for frame in frames[-FRAMES_SEEN:]]
