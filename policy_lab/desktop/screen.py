"""Pictures of the real screen."""

from typing import NamedTuple, Self

import mss
import numpy as np

from oracle.contract import Picture
from policy_lab.desktop.access import no_display
from policy_lab.desktop.region import Region
from structured_policy import PolicyError


class Grab(NamedTuple):
    """One look at the game."""

    time: float  # at which it began, as `time.perf_counter()`
    picture: Picture
    is_unfocused: bool  # whether another window had the keyboard
    missed: int  # frames that were dropped just before it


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
