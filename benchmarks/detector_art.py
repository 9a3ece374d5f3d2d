"""Two unlike kinds of art for the detector's benchmark, as labelled frames of 640×480 with objects of 9 to 90 pixels.

`reef` is smooth, shaded and turned to any angle, on a cloudy background, and saved as JPEG. `dungeon` is pixel art of
one palette, on tiles of that palette. Both have overlaps, objects cut by the edge, rare kinds, kinds that differ only
in colour or shape, and unlabelled things that resemble the labelled ones.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

from oracle.contract import Label
from policy_lab.detection.writing import label_rows

WIDTH, HEIGHT = 640, 480
Rng = np.random.Generator


class Kind(NamedTuple):
    name: str | None  # None is not labelled
    usual_count: float
    draw: Callable[[Rng], Image.Image]


class Art(NamedTuple):
    background: Callable[[Rng], Image.Image]
    kinds: list[Kind]
    suffix: str


def _clouds(rng: Rng, size: tuple[int, int], grain: int, spread: float) -> np.ndarray:
    noise = rng.normal(128, spread, (size[1] // grain + 2, size[0] // grain + 2, 3)).clip(0, 255).astype(np.uint8)
    return np.asarray(Image.fromarray(noise).resize(size, Image.Resampling.BICUBIC)) - 128.0


def _creature(
    sizes: tuple[int, int], colour: tuple[int, int, int], lobes: int, depth: float, aspect: float = 1, alpha: int = 255
) -> Callable[[Rng], Image.Image]:
    def draw(rng: Rng) -> Image.Image:
        angles = np.linspace(0, 2 * np.pi, 90)
        radii = 46 * (1 - depth * rng.uniform(0.8, 1.2) * (1 + np.cos(lobes * angles)) / 2)
        points = radii * (np.cos(angles) + 1j * aspect * np.sin(angles)) * np.exp(2j * np.pi * rng.random())
        sprite = Image.new("RGBA", (96, 96))
        for share in (1, 0.85, 0.6, 0.3):
            shade = (np.array(colour) * (1.45 - 0.8 * share) + rng.normal(0, 10, 3)).clip(0, 255).astype(int)
            outline = [(48 + share * each.real, 48 + share * each.imag) for each in points]
            ImageDraw.Draw(sprite).polygon(outline, (*shade.tolist(), alpha))
        sprite = sprite.crop(sprite.getbbox())
        scale = rng.uniform(*sizes) / max(sprite.size)
        return sprite.resize([round(scale * side) for side in sprite.size], Image.Resampling.LANCZOS)

    return draw


def _water(rng: Rng) -> Image.Image:
    size = (WIDTH, HEIGHT)
    water = (
        np.array([60, 110, 130]) + _clouds(rng, size, 120, 30) + _clouds(rng, size, 24, 18) + _clouds(rng, size, 5, 10)
    )
    image = Image.fromarray(water.clip(0, 255).astype(np.uint8))
    for _ in range(14):
        weed = np.cumsum(rng.normal((0, -14), 7, (12, 2)), axis=0) + rng.uniform((0, 150), (WIDTH, HEIGHT + 50))
        ImageDraw.Draw(image).line(weed.ravel().tolist(), tuple(rng.integers(30, 200, 3).tolist()), 4, "curve")
    return image


def _reef() -> Art:
    kinds = [
        Kind("whale", 0.5, _creature((70, 90), (110, 120, 170), 3, 0.3, 0.6)),
        Kind(None, 1.5, _creature((40, 80), (120, 120, 120), 2, 0.2)),
        Kind("jelly", 1.2, _creature((36, 54), (230, 150, 230), 7, 0.3, alpha=150)),
        Kind("player", 1, _creature((32, 40), (240, 200, 60), 1, 0.4, 0.6)),
        Kind("starfish", 1.5, _creature((20, 30), (230, 110, 60), 5, 0.55)),
        Kind("urchin", 1.5, _creature((20, 30), (230, 110, 60), 11, 0.4)),
        Kind("pearl", 0.25, _creature((11, 14), (250, 210, 240), 1, 0)),
        Kind("dart", 3, _creature((14, 18), (120, 240, 90), 2, 0.2, 0.55)),
        Kind("spore", 4, _creature((9, 11), (240, 60, 70), 4, 0.2)),
        Kind(None, 8, _creature((7, 16), (200, 230, 250), 1, 0, alpha=130)),
        Kind(None, 5, _creature((4, 6), (240, 110, 70), 1, 0)),
    ]
    return Art(_water, kinds, ".jpg")


def _dungeon() -> Art:
    design = np.random.default_rng(5)
    palette = design.integers(20, 256, (12, 3), np.uint8)

    def pixels(columns: int, rows: int, zoom: int, like: int, colours: list[int]) -> Callable[[Rng], Image.Image]:
        """Sprites with the same `like` have the same shape. Each has four poses, and faces either way."""
        shapes = np.random.default_rng(like)
        y, x = np.mgrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]
        body = np.hypot(x, y) + shapes.normal(0, 0.18, x.shape)
        paint = palette[colours][shapes.integers(len(colours), size=x.shape)]
        masks = [body + shapes.normal(0, 0.1, x.shape) < 1.1 for _ in range(4)]

        def draw(rng: Rng) -> Image.Image:
            sprite = np.dstack([paint, masks[rng.integers(4)] * np.uint8(255)])[:, :: rng.choice((1, -1))]
            return Image.fromarray(sprite.repeat(zoom, 0).repeat(zoom, 1))

        return draw

    shades = design.uniform(0.35, 0.7, (10, 1, 1, 1))
    tiles = [palette[design.choice(12, 3)][design.choice(3, (8, 8), p=(0.7, 0.2, 0.1))] for _ in shades] * shades
    tiles = tiles.astype(np.uint8).repeat(4, 1).repeat(4, 2)

    def floor(rng: Rng) -> Image.Image:
        grid = tiles[rng.choice(10, 4)[rng.integers(4, size=(16, 21))]].transpose(0, 2, 1, 3, 4).reshape(512, 672, 3)
        left, top = rng.integers(32, size=2)
        return Image.fromarray(grid[top : top + HEIGHT, left : left + WIDTH])

    kinds = [
        Kind("dragon", 0.4, pixels(30, 22, 3, 1, [0, 1, 2, 3])),
        Kind("gate", 0.6, pixels(6, 24, 3, 2, [4, 5])),
        Kind(None, 2, pixels(12, 12, 3, 3, [0, 4, 6])),
        Kind("player", 1, pixels(9, 14, 3, 4, [6, 7, 8])),
        Kind("knight", 2, pixels(9, 14, 3, 4, [6, 7, 1])),
        Kind("bat", 2.5, pixels(12, 7, 2, 5, [9, 2])),
        Kind("key", 0.25, pixels(5, 8, 2, 6, [10, 3])),
        Kind("coin", 3, pixels(6, 6, 2, 7, [10, 11])),
        Kind("bolt", 4, pixels(9, 9, 1, 8, [8, 0])),
        Kind(None, 6, pixels(5, 5, 2, 9, [11, 5])),
        Kind(None, 6, pixels(3, 3, 2, 10, [8, 10])),
    ]
    return Art(floor, kinds, ".png")


ARTS = {"reef": _reef, "dungeon": _dungeon}


def _frame(art: Art, rng: Rng) -> tuple[Image.Image, list[Label]]:
    image = art.background(rng)
    labels = []
    for kind in art.kinds:
        for _ in range(rng.poisson(kind.usual_count)):
            sprite = kind.draw(rng)
            left, top = (rng.uniform(0, (WIDTH, HEIGHT)) - np.array(sprite.size) / 2).astype(int).tolist()
            image.paste(sprite, (left, top), sprite)
            if kind.name:
                labels.append(Label(kind.name, np.add(sprite.getbbox(), (left, top, left, top))))
    flashed = ImageEnhance.Brightness(image).enhance(1.35) if rng.random() < 0.08 else image
    return flashed, labels


def write_frames(name: str, folder: Path, counts: dict[str, int], seed: int = 0) -> Path:
    """`counts` are of the frames of train and val. Returns the data.yaml."""
    art = ARTS[name]()
    names = [kind.name for kind in art.kinds if kind.name]
    for split, rng in zip(counts, np.random.default_rng(seed).spawn(len(counts)), strict=True):
        for part in ("images", "labels"):
            (folder / part / split).mkdir(parents=True)
        for number in range(counts[split]):
            image, labels = _frame(art, rng)
            image.save(folder / "images" / split / f"{number}{art.suffix}", quality=85, compress_level=1)
            (folder / "labels" / split / f"{number}.txt").write_text(label_rows(labels, names, WIDTH, HEIGHT))
    splits = "".join(f"{split}: images/{split}\n" for split in counts)
    (folder / "data.yaml").write_text(f"{splits}names: [{', '.join(names)}]\n")
    return folder / "data.yaml"
