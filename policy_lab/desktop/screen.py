"""A region of the real screen, and pictures of it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import mss
import numpy as np

from oracle.contract import Picture
from oracle.sight.sight import MAX_PIXELS, MIN_SIDE
from policy_lab.desktop.access import no_display
from structured_policy import PolicyError, shown

RegionLike = str | Sequence[int]


class Region(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def __str__(self) -> str:
        return ",".join(map(str, self))

    def overlap(self, other: "Region") -> int:
        """In pixels."""
        across = min(self.left + self.width, other.left + other.width) - max(self.left, other.left)
        down = min(self.top + self.height, other.top + other.height) - max(self.top, other.top)
        return max(across, 0) * max(down, 0)


def parse_region(region: RegionLike, usual_size: Sequence[int] = ()) -> Region:
    """With a usual width and height, the left and the top are enough."""
    text = region if isinstance(region, str) else ",".join(map(str, region))
    parts = re.split(r"\s*[,x×]\s*|\s+", text.strip("()[] \t"))
    numbers = [int(part) for part in parts if re.fullmatch(r"-?[0-9]{1,6}", part)]
    whole = [*numbers, *usual_size] if len(numbers) == 2 else numbers
    if len(numbers) != len(parts) or len(whole) != len(Region._fields):
        raise PolicyError(
            f"--region: expected left,top,width,height in pixels, like 100,200,600,150; got {shown(text)}"
        )
    found = Region(*whole)
    if min(found.width, found.height) < MIN_SIDE or found.width * found.height > MAX_PIXELS:
        limits = f"from {MIN_SIDE}×{MIN_SIDE} to 3840×2160 pixels"
        raise PolicyError(f"--region: its size must be {limits}, got {found.width}×{found.height}")
    return found


class Screen:
    """A context manager."""

    def __init__(self) -> None:
        try:
            self._grabber = mss.MSS()
            whole = self._grabber.monitors[0]
        except mss.ScreenShotError as error:
            raise no_display(error) from None
        self.whole = Region(*(whole[side] for side in Region._fields))  # around all the monitors

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._grabber.close()

    def check(self, region: Region) -> None:
        if region.overlap(self.whole) < region.width * region.height:
            fix = "give --region as left,top,width,height within it"
            raise PolicyError(f"the region {region} reaches outside the screen, which is {self.whole}; {fix}")

    def grab(self, region: Region, zoom: int = 1) -> Picture:
        """Of a game that is drawn `zoom` times its size, each square of pixels gives one."""
        try:
            shot = self._grabber.grab(region._asdict())
        except mss.ScreenShotError as error:
            raise PolicyError(f"the region {region} can no longer be read ({error}); check the display") from None
        pixels = np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)
        pixels = pixels[zoom // 2 : region.height : zoom, zoom // 2 : region.width : zoom]
        picture = np.empty((*pixels.shape[:2], 3), np.uint8)
        for channel in range(3):  # from BGRA; NumPy copies a channel at a time far quicker than a reversed axis
            picture[..., channel] = pixels[..., 2 - channel]
        return picture
