"""A game's own pictures, as the page stores them and in a GIF."""

import base64
import gzip

import numpy as np
import pytest
from doors import Doors
from PIL import Image
from sample_pages import ORCHARD_POLICY, Orchard, orchard_moments

from policy_lab.explore import explore
from policy_lab.explore.pictures import MAX_SIDE, packed_pictures
from structured_policy import PolicyError


def stored_bytes(packed):
    return [base64.b64decode(packed[part]["gzipped"]) for part in ("tiles", "layout")]


def unpacked(packed):
    tiles, layout = map(gzip.decompress, stored_bytes(packed))
    side = packed["tileSide"]
    width, height = packed["size"]
    grid = np.frombuffer(layout, "<u2").reshape(packed["count"], -(-height // side), -(-width // side))
    pixels = np.frombuffer(tiles, np.uint8).reshape(-1, side, side, 3)[grid].swapaxes(2, 3)
    return pixels.reshape(len(grid), grid.shape[1] * side, -1, 3)[:, :height, :width]


@pytest.mark.parametrize("seed", range(20))
def test_pictures_of_any_size_are_stored_exactly(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 70, 2)
    pictures = [rng.integers(0, 256, (height, width, 3), np.uint8)]
    for _ in range(6):
        pictures.append(pictures[rng.integers(len(pictures))].copy())
        pictures[-1][rng.integers(height), rng.integers(width)] = rng.integers(0, 256, 3)
    assert np.array_equal(unpacked(packed_pictures(pictures, 10**6)), pictures)


def test_a_picture_that_recurs_costs_almost_nothing():
    noise = np.random.default_rng(0).integers(0, 256, (2, 96, 96, 3), np.uint8)
    packed = packed_pictures([*noise] * 200, 10**6)
    assert packed["count"] == 400 and sum(map(len, stored_bytes(packed))) < 1.05 * noise.nbytes


def test_endless_large_pictures_are_scaled_down_and_stop_at_the_limit():
    rng = np.random.default_rng(0)

    def noise():
        while True:
            yield rng.integers(0, 256, (100, 2 * MAX_SIDE, 3), np.uint8)

    packed = packed_pictures(noise(), 500_000)
    assert packed["size"] == (MAX_SIDE, 50) and 500_000 < sum(map(len, stored_bytes(packed))) < 650_000


def test_a_gif_shows_the_games_own_pictures(tmp_path):
    path = explore([ORCHARD_POLICY, "random"], tmp_path / "a.gif", game=Orchard(), clip="0.5-1.5", workers=1)
    _, expected = list(orchard_moments(100))[5]
    with Image.open(path) as gif:
        assert gif.n_frames > 8
        first = gif.convert("RGB").crop((0, 24, 280, gif.height)).resize((105, 50), Image.Resampling.NEAREST)
    assert np.abs(np.asarray(first, int) - expected).max() <= 8


def test_a_gymnasium_environment_draws_itself(tmp_path):
    with Image.open(explore(["random"], tmp_path / "a.gif", game="gym:CartPole-v1", workers=1)) as gif:
        assert gif.n_frames > 1 and gif.convert("L").getpixel((5, 30)) > 250  # its white sky


def test_a_game_that_draws_nothing_has_no_gif(tmp_path):
    with pytest.raises(PolicyError, match="no drawing"):
        explore(["first"], tmp_path / "a.gif", game=Doors(), workers=1)
    assert not list(tmp_path.iterdir())
