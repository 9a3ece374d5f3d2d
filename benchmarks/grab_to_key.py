"""The time from grab to key of `play --model` for a 640×480 region, and what a take of that size costs. It needs Xvfb.

python benchmarks/grab_to_key.py
"""

import io
import json
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from measure import ROOT
from PIL import Image

from oracle import PlainGame, declare
from policy_lab.desktop.pacing import Pace
from policy_lab.desktop.take import VIDEO_FILE, TakeInfo
from policy_lab.desktop.writer import TakeWriter
from policy_lab.outputs import text_table
from policy_lab.record import record
from policy_lab.train import train

sys.path.append(str(ROOT / "tests/desktop"))
from virtual_screen import VirtualScreen

WIDTH = 640
HEIGHT = 480
SIDE = 24
STONES = 12
PLAYED_SECONDS = 30
WRITTEN_FRAMES = 300


class Rain(PlainGame):
    """A paddle follows a ball, among falling stones that give sight a usual amount to do."""

    schema = declare(("left", "right", "stay"), shared={"offset": (-WIDTH, WIDTH)})
    pictures_per_second = 30
    max_decisions = 600

    def start(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.paddle = WIDTH // 2
        self.things = [[self.rng.randrange(WIDTH - SIDE), self.rng.randrange(HEIGHT)] for _ in range(1 + STONES)]

    def question(self) -> dict[str, Any]:
        return {"offset": self.things[0][0] - self.paddle, "options": {name: {} for name in self.options}}

    def rule(self, state: Any) -> str:
        return "stay" if abs(state["offset"]) < SIDE else "left" if state["offset"] < 0 else "right"

    def play(self, option: str) -> tuple[float, bool]:
        step = SIDE * ((option == "right") - (option == "left"))
        self.paddle = min(max(self.paddle + step, 0), WIDTH - SIDE)
        for thing in self.things:
            thing[1] += SIDE
            if thing[1] > HEIGHT - 2 * SIDE:
                thing[:] = self.rng.randrange(WIDTH - SIDE), 0
        return 0, False

    def render(self) -> np.ndarray:
        picture = np.full((HEIGHT, WIDTH, 3), 20, np.uint8)
        for number, (x, y) in enumerate(self.things):
            picture[y : y + SIDE, x : x + SIDE] = (90, 120, 200) if number else (250, 60, 60)
        picture[-SIDE:, self.paddle : self.paddle + SIDE] = 240
        return picture


def played_report(model: Path) -> dict[str, Any]:
    """The real command plays the game through an X server, while this process draws it."""
    game = Rain()
    game.start(0)
    with VirtualScreen() as screen:
        window = screen.new_window(0, 0, game.render())
        screen.focus(window)
        command = ("play", "--model", model, "--region", "0,0", "--minutes", PLAYED_SECONDS / 60, "--json")
        player = screen.run(*command).wait_for("Playing.")
        pace = Pace(game.pictures_per_second)
        while player.process.poll() is None:
            game.play("left" if screen.holds("Left") else "right" if screen.holds("Right") else "stay")
            screen.paint(window, game.render())
            pace.wait()
        return json.loads(player.output())


def writing_costs(folder: Path) -> list[list[Any]]:
    game = Rain()
    game.start(0)
    video_seconds = png_seconds = 0.0
    png = io.BytesIO()
    with TakeWriter(folder, TakeInfo(rate=30, keys=[])) as writer:
        for number in range(WRITTEN_FRAMES):
            game.play(game.rule(game.question()))
            picture = game.render()
            began = time.process_time()
            writer.add_frame(number / 30, picture)
            between = time.process_time()
            Image.fromarray(picture).save(png, "png", compress_level=1)
            video_seconds += between - began
            png_seconds += time.process_time() - between
    costs = {
        "our video": ((writer.folder / VIDEO_FILE).stat().st_size, video_seconds),
        "PNG": (png.tell(), png_seconds),
    }
    return [[name, size // WRITTEN_FRAMES, 1000 * seconds / WRITTEN_FRAMES] for name, (size, seconds) in costs.items()]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        record(folder / "takes", game=Rain, player="rule", seeds="1000-1002", noise=0.1)
        train(data=folder / "takes", out=folder / "model")
        report = played_report(folder / "model")
        print(text_table(["a frame as", "bytes", "CPU ms"], writing_costs(folder)))
    times = report["grab_to_key_ms"]
    print(f"grab to key: p50 {times['p50']:.2f} ms, p95 {times['p95']:.2f} ms, over {report['key_changes']} changes")
    print(f"{report['dropped_frames']} of {report['frames'] + report['dropped_frames']} frames dropped")


if __name__ == "__main__":
    main()
