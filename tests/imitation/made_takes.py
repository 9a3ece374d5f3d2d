"""Takes as another recorder would write them, of a small game whose best keys are known."""

import random
from collections import deque

import av
import numpy as np
from PIL import Image

from oracle import PlainGame, declare

RATE = 20
WIDTH = 64


class Chase(PlainGame):
    """A paddle follows a target that jumps about, and must shoot while a rare spark shows."""

    schema = declare(("left", "right", "shoot", "stay"), shared={"offset": (-WIDTH, WIDTH), "spark": bool})
    totals = ("score", "sparks", "hits")
    pictures_per_second = RATE
    max_decisions = 300
    height = 40
    direction = 1

    def start(self, seed):
        self.rng = random.Random(seed)
        self.x = self.target = WIDTH // 2
        self.spark = False
        self.score = self.sparks = self.hits = 0

    def question(self):
        return {"offset": self.target - self.x, "spark": self.spark, "options": {name: {} for name in self.options}}

    def rule(self, state):
        if state["spark"]:
            return "shoot"
        return "stay" if abs(state["offset"]) < 5 else "left" if state["offset"] * self.direction < 0 else "right"

    def play(self, option):
        step = 2 * self.direction * ((option == "right") - (option == "left"))
        self.x = min(max(self.x + step, 6), WIDTH - 6)
        self.sparks += self.spark
        self.hits += self.spark and option == "shoot"
        self.spark = self.rng.random() < 0.02
        is_near = abs(self.target - self.x) < 7
        self.score += is_near
        if self.rng.random() < 0.07:
            self.target = self.rng.randrange(6, WIDTH - 5)
        return is_near, False

    def report(self):
        return {"score": self.score, "sparks": self.sparks, "hits": self.hits}

    def render(self):
        picture = np.zeros((self.height, WIDTH, 3), np.uint8)
        picture[26:29, self.x - 4 : self.x + 4] = (250, 250, 250)
        picture[12:16, self.target - 2 : self.target + 2] = (240, 60, 40)
        if self.spark:
            picture[19:22, 30:34] = (40, 220, 250)
        return picture


class Backwards(Chase):
    """It looks the same, but each key moves the paddle the other way."""

    direction = -1


KEYS = {"left": "left", "right": "right", "shoot": "space", "stay": None}


def played(game, seed, decisions, lag=0):
    """The pictures, and the key that was held after each."""
    game.start(seed)
    coming = deque(["stay"] * lag)
    pictures, keys = [], []
    for _ in range(decisions):
        pictures.append(game.render())
        coming.append(game.rule(game.question()))
        keys.append(KEYS[coming[0]])
        game.play(coming.popleft())
    return pictures, keys


def key_rows(keys, rate=RATE):
    rows = []
    for number, (before, now) in enumerate(zip([None, *keys], [*keys, None], strict=True)):
        changes = [(before, 0), (now, 1)] if before != now else []
        rows += [f"{number / rate + 0.004:.3f},{key},{pressed}" for key, pressed in changes if key]
    return rows


def write_keys(folder, rows):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "keys.csv").write_text("\n".join(["seconds,key,pressed", *rows]) + "\n")


def write_pngs(folder, pictures, times):
    (folder / "frames").mkdir(parents=True)
    for picture, time in zip(pictures, times, strict=True):
        Image.fromarray(picture).save(folder / "frames" / f"{time}.png", compress_level=1)


def write_video(path, pictures, rate=RATE, codec="libx264rgb", pixels="rgb24", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, rate, options or {"qp": "0", "preset": "ultrafast", "threads": "1"})
        stream.codec_context.height, stream.codec_context.width, _ = pictures[0].shape
        stream.codec_context.pix_fmt = pixels
        for picture in pictures:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        video.mux(stream.encode())


def write_take(folder, pictures, keys, rate=RATE):
    write_keys(folder, key_rows(keys, rate))
    write_video(folder / "play.mkv", pictures, rate)
    return folder


def numbered(count, size=(32, 48)):
    """Pictures whose brightness says which one each is."""
    return [np.full((*size, 3), 10 + 4 * (number % 60), np.uint8) for number in range(count)]


def plain_take(folder, rows=("0.05,left,1", "0.25,left,0"), times=range(0, 600, 100), size=(32, 48)):
    write_keys(folder, rows)
    write_pngs(folder, numbered(len(times), size), times)
    return folder
