"""Reads a take with nothing of the product's, as another program would."""

import csv
import json
from typing import NamedTuple

import av


class Take(NamedTuple):
    info: dict
    times: list
    frames: list
    rows: list  # of (seconds, key, pressed)

    def held_before(self, seconds):
        held = set()
        for at, key, pressed in self.rows:
            if at < seconds:
                (held.add if pressed else held.remove)(key)
        return held

    def labels(self):
        """Of each decision: the keys held just before the next one's first frame."""
        step = self.info["frames_per_decision"]
        return ["+".join(sorted(self.held_before(at))) or "none" for at in self.times[step::step]]


def read_take(folder):
    with av.open(str(folder / "video.mkv")) as video:
        frames = [(round(each.time, 3), each.to_ndarray(format="rgb24")) for each in video.decode(video=0)]
    with (folder / "keys.csv").open() as file:
        rows = [(float(row["seconds"]), row["key"], int(row["pressed"])) for row in csv.DictReader(file)]
    info = json.loads((folder / "take.json").read_text())
    return Take(info, [at for at, _ in frames], [picture for _, picture in frames], rows)
