import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from take_files import read_take

from policy_lab.desktop.take import TakeInfo
from policy_lab.desktop.writer import TakeWriter, extend
from structured_policy import PolicyError

BLANK = np.zeros((16, 16, 3), np.uint8)


def new_writer(folder):
    return TakeWriter(folder, TakeInfo(rate=30, keys=["a", "left"]))


@settings(max_examples=20)
@given(
    st.tuples(st.integers(1, 50), st.integers(1, 50)),
    st.lists(st.tuples(st.integers(2, 5000), st.sets(st.sampled_from(["a", "left", "x"]))), min_size=2, max_size=8),
)
def test_pixels_times_and_watched_keys_come_back_exactly(tmp_path_factory, size, steps):
    pictures = np.random.default_rng(0).integers(0, 256, (len(steps), *size, 3), np.uint8)
    times = [sum(gap for gap, _ in steps[:number]) / 1000 for number in range(len(steps))]
    with new_writer(tmp_path_factory.mktemp("takes")) as writer:
        for seconds, picture, (_, keys) in zip(times, pictures, steps, strict=True):
            writer.add_frame(seconds, picture)
            writer.hold(seconds + 0.001, keys)
    take = read_take(writer.folder)
    assert np.array_equal(take.frames, pictures) and take.times == times
    assert take.labels() == ["+".join(sorted(keys - {"x"})) or "none" for _, keys in steps[:-1]]
    assert take.held_before(np.inf) == set()
    assert take.info["complete"] and take.info["frames"] == len(steps)


def test_all_but_the_last_frame_is_on_disk_before_the_take_ends(tmp_path):
    with new_writer(tmp_path) as writer:
        for number in range(40):
            writer.add_frame(number / 30, BLANK + number)
        writer.hold(1.31, ["a"])
        take = read_take(shutil.copytree(writer.folder, tmp_path / "as-if-killed"))
    assert len(take.frames) >= 39 and take.rows == [(1.31, "a", 1)] and not take.info["complete"]


def test_takes_are_added_after_the_last_and_an_empty_one_is_removed(tmp_path):
    (tmp_path / "take-007").mkdir()
    for frames in (2, 1, 0, 3):
        with new_writer(tmp_path) as writer:
            for number in range(frames):
                writer.add_frame(number / 30, BLANK)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["take-007", "take-008", "take-009"]


def test_a_picture_of_another_size_is_refused_and_the_rest_is_kept(tmp_path):
    with pytest.raises(PolicyError, match="16×16 to 16×8"), new_writer(tmp_path) as writer:
        for number, picture in enumerate([BLANK, BLANK, BLANK[:8]]):
            writer.add_frame(number / 30, picture)
    assert len(read_take(writer.folder).frames) == 2


def test_stretches_that_touch_are_joined():
    stretches = []
    for start, end in [(0, 1 / 3), (1 / 3, 1), (2, 3)]:
        extend(stretches, start, end)
    assert stretches == [(0, 1), (2, 3)]
