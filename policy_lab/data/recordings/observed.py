"""What sight makes of a recording. It is kept on disk in blocks, so that memory does not grow with the frames."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Picture
from oracle.sight.base import BaseObserver
from oracle.sight.observer import new_observer
from oracle.sight.sight import Sight
from policy_lab.data.recordings.finding import Recording
from policy_lab.data.recordings.take import Take
from policy_lab.outputs import progress_bar

_LARGEST_BLOCK = 256  # decisions
_SMALLEST_BLOCK = 8
_FEWEST_BLOCKS = 40  # so that a short recording can be split too


class Facts(NamedTuple):
    """The raw facts of some decisions, in the columns of a sight's schema."""

    shared: NDArray[np.float32]  # (decisions, facts): any option's row
    objects: NDArray[np.float32]  # (objects, object facts), one decision's after another's
    counts: NDArray[np.int64]  # (decisions,): of objects


class Block(NamedTuple):
    """Decisions that follow each other in a take."""

    take: Take
    start: int
    stop: int
    offset: int  # in the file

    @property
    def decisions(self) -> NDArray[np.int64]:
        return np.arange(self.start, self.stop)


class Observed:
    def __init__(self, file: IO[bytes]) -> None:
        """Others may add to the `file` too."""
        self.blocks: list[Block] = []
        self._file = file

    def _look_at_block(self, observer: BaseObserver, decisions: Iterator[list[Picture]]) -> Iterator[Picture]:
        rows = []
        objects = []
        for frames in decisions:
            observer.look(frames)
            rows.append(np.empty((1, len(observer.sight.schema.facts))))
            observer.write_options(rows[-1], [0])
            objects.append(observer.objects.astype(np.float32))
            yield frames[-1]
        counts = np.array(list(map(len, objects)))
        for array in Facts(np.concatenate(rows, dtype=np.float32), np.concatenate(objects), counts):
            np.save(self._file, array)

    def look(self, recording: Recording, sight: Sight) -> Iterator[Picture]:
        """Keeps the facts of every decision. It passes each picture on, so that others need not decode it again."""
        size = int(np.clip(recording.decisions // _FEWEST_BLOCKS, _SMALLEST_BLOCK, _LARGEST_BLOCK))
        with progress_bar(f"see {recording.game}", recording.decisions, unit="frame") as bar:
            for take in recording.takes:
                observer = new_observer(sight)
                pictures = take.pictures(0, len(take))
                for start in range(0, len(take), size):
                    block = Block(take, start, min(start + size, len(take)), self._file.seek(0, os.SEEK_END))
                    yield from self._look_at_block(observer, islice(pictures, size))
                    self.blocks.append(block)
                    bar.update(block.stop - start)

    def facts(self, block: Block) -> Facts:
        self._file.seek(block.offset)
        return Facts._make(np.load(self._file) for _ in Facts._fields)
