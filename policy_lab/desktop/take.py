"""What a take's folder holds. A recording is a folder of takes."""

from typing import Any

import msgspec

VERSION = 1
VIDEO_FILE = "video.mkv"
KEYS_FILE = "keys.csv"
INFO_FILE = "take.json"
KEYS_HEADER = ("seconds", "key", "pressed")

Stretch = tuple[float, float]  # in seconds; it holds the frames from its start up to, but not at, its end


class GameInfo(msgspec.Struct):
    name: str
    version: int | str
    settings: dict[str, Any]  # those that differ from their defaults
    seed: int
    totals: dict[str, float | None] | None = None  # once the take is complete


class PlayerInfo(msgspec.Struct):
    """A program that played in a person's place."""

    name: str
    reaction_ms: float = 0.0
    noise: float = 0.0


class TakeInfo(msgspec.Struct, kw_only=True):
    """The content of `INFO_FILE`."""

    version: int = VERSION
    rate: float  # decisions a second
    frames_per_decision: int = 1  # a decision's label is that of its last frame
    keys: list[str]  # all that were watched
    region: tuple[int, int, int, int] | None = None  # left, top, width and height on the screen
    game: GameInfo | None = None
    player: PlayerInfo | None = None
    model: str | None = None  # that played while nobody took over
    person: list[Stretch] | None = None  # with a model, only these stretches are labels
    unlabelled: list[Stretch] = []  # these never are
    frames: int = 0
    dropped_frames: int = 0
    seconds: float = 0.0
    complete: bool = False  # a kill leaves it false, and the three counts a little behind
