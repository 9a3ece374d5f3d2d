"""Reads the takes that --data names, and sorts them by game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.folders import as_list, is_recording, named_path, take_folders
from policy_lab.data.recordings.take import SAME_RATE, Take, read_info, read_take
from policy_lab.desktop.take import KEYS_FILE
from policy_lab.outputs import say
from structured_policy import fold, shown

MAX_KEYS = 32
MAX_RATE = 60.0

_SURE_OF_RATE = 20  # decisions
_LONGEST_FALSE_START = 1.0  # seconds
_MOST_NOTES = 20


@dataclass(frozen=True)
class Recording:
    """The takes of one game."""

    game: str
    takes: tuple[Take, ...]
    rate: float  # decisions a second

    @property
    def keys(self) -> tuple[str, ...]:
        """Those that are ever pressed."""
        return tuple(sorted({key for take in self.takes for key in take.key_log.holds}))

    @property
    def size(self) -> tuple[int, int]:
        return self.takes[0].frames.size

    @property
    def decisions(self) -> int:
        return sum(map(len, self.takes))

    @property
    def region(self) -> tuple[int, int, int, int] | None:
        """Where the game was last on the screen."""
        return next((take.info.region for take in reversed(self.takes) if take.info and take.info.region), None)

    def at_rate(self, rate: float) -> "Recording":
        """Velocities are in pixels a decision, so all takes must have the same pace."""
        for take in self.takes:
            if SAME_RATE * take.rate < rate and len(take) >= _SURE_OF_RATE:
                problem = f"it has {take.rate:g} decisions a second, and the model {rate:g}"
                raise DataError(f"{take.path}: {problem}; record at that rate")
        if faster := [take for take in self.takes if take.rate > SAME_RATE * rate]:
            say(f"{faster[0].path}: it has {faster[0].rate:g} frames a second, of which {rate:g} are read.")
        return replace(self, takes=tuple(take.at_rate(rate) for take in self.takes), rate=rate)

    def check_size(self, size: tuple[int, int], owner: str, fix: str) -> None:
        for take in self.takes:
            if take.frames.size != size:
                sizes = f"{take.frames.size[1]}×{take.frames.size[0]} pixels, and {owner} {size[1]}×{size[0]}"
                raise DataError(f"{take.path}: its frames are {sizes}; {fix}")


def _read_takes(path: Path, decimal: str | None) -> Iterator[Take]:
    for folder in take_folders(path):
        info = read_info(folder)
        if info and not info.complete and info.seconds < _LONGEST_FALSE_START:
            try:
                yield read_take(folder, decimal)
            except DataError:
                say(f"{folder}: its recorder was killed as it began, so it is left out.")
        else:
            yield read_take(folder, decimal)


def _corrected_game(take: Take, games: dict[str, list[Take]]) -> str | None:
    """The only game whose frames have the size of these corrections'."""
    alike = [name for name, takes in games.items() if takes[0].frames.size == take.frames.size]
    return alike[0] if len(alike) == 1 else None


def _by_game(data: Sequence[Any], decimal: str | None) -> dict[str, list[Take]]:
    games: dict[str, list[Take]] = {}
    folders: dict[str, Path] = {}  # of the games that are named for theirs
    corrections = []
    seen = set()
    for each in data:
        if not is_recording(each):
            what = "is no recording" if Path(str(each)).expanduser().exists() else "does not exist"
            raise DataError(f"{each} {what}; --data is given more than once only for folders of takes")
        name, path = named_path(each)
        for take in _read_takes(path, decimal):
            if take.path.resolve() in seen:
                continue
            seen.add(take.path.resolve())
            game = name or (take.info.game.name if take.info and take.info.game else None)
            if game is None and take.is_corrections:
                corrections.append((path, take))
                continue
            if game is None:
                game = path.resolve().name
                if folders.setdefault(fold(game), path.resolve()) != path.resolve():
                    raise DataError(f"two recordings are called {shown(game)}; name their games, as --data NAME=PATH")
            games.setdefault(next((known for known in games if fold(known) == fold(game)), game), []).append(take)
    for path, take in corrections:
        own = path.resolve().name
        games.setdefault(own if own in games else _corrected_game(take, games) or own, []).append(take)
    return games


def _lowest_rate(takes: Sequence[Take]) -> float:
    sure = [take for take in takes if len(take) >= _SURE_OF_RATE] or takes
    return min(MAX_RATE, *(take.rate for take in sure))


def read_recordings(data: Any, decimal: str | None = None) -> list[Recording]:
    """`data` is a folder of takes or one take, or a list of those. Each may be written NAME=PATH, to name its game."""
    games = _by_game(as_list(data), decimal)
    recordings = [Recording(game, tuple(takes), _lowest_rate(takes)) for game, takes in games.items()]
    if not recordings:
        raise DataError(f"{as_list(data)[0]}: it has no take that can be read; record again")
    notes = [note for recording in recordings for take in recording.takes for note in take.notes()]
    for note in notes[:_MOST_NOTES]:
        say(note)
    if len(notes) > _MOST_NOTES:
        say(f"There are {len(notes) - _MOST_NOTES:,} more such notes.")
    for recording in recordings:
        first = recording.takes[0].path
        recording.check_size(recording.size, f"those of {first}", "give another game a --data of its own")
        if len(recording.keys) > MAX_KEYS:
            problem = f"{len(recording.keys)} keys are past the limit of {MAX_KEYS}"
            raise DataError(f"{first.parent}: {problem}; keep only the game's keys in {KEYS_FILE}")
    return recordings
