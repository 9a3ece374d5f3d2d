"""A rectangle of the screen, and how users write one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from oracle.sight.sight import MAX_PIXELS, MIN_SIDE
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
