import json
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_takes import numbered, plain_take, write_keys, write_video
from PIL import Image

from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.finding import read_recordings
from policy_lab.data.recordings.folders import is_recording
from policy_lab.data.recordings.key_log import read_key_log
from policy_lab.data.recordings.options import common_options, count_key_sets
from policy_lab.data.recordings.take import read_take

CLEAN = "seconds,key,pressed\n0.05,left,1\n0.2,space,1\n0.3,left,0\n0.45,space,0\n"
# A key that goes down at a frame's own time answers that frame, and one that goes up then was held until it.
HELD = ["left", "left", "left+space", "space", ""]


def held(take, field="held"):
    keys = sorted(take.key_log.holds)
    sets = getattr(take.labels(keys, np.arange(len(take))), field)
    return ["+".join(key for bit, key in enumerate(keys) if each >> bit & 1) for each in sets]


def with_info(folder, **fields):
    (folder / "take.json").write_text(json.dumps({"rate": 10, "keys": ["left"], "complete": True, **fields}))
    return folder


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        "My game\n\n" + CLEAN.replace(",", "\t").upper() + "\n\n",
        CLEAN.replace(",1", ",True").replace(",0", ",False").replace("left", "Key.left").replace("space", "Spacebar"),
        CLEAN.replace("left", "ArrowLeft").replace("\n0.", "\n0:00:00."),
        "key,note,pressed,seconds\nspace,,0,0.45\nleft,,0,0.3\nspace,jump,1,0.2\nleft,,1,0.05\n",
        CLEAN.replace("0.2,", "0.1,left,1\n0.15,left,1\n0.2,"),
        CLEAN.replace("0.05,", "0.01,space,0\n0.05,") + "0.5,esc,1\n",
    ],
)
def test_a_label_is_the_keys_held_just_before_the_next_frame(tmp_path, text):
    plain_take(tmp_path)
    (tmp_path / "keys.csv").write_bytes(text.encode())
    assert held(read_take(tmp_path)) == HELD


@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from("abc")), min_size=1, max_size=30), st.randoms())
def test_the_order_of_rows_changes_no_label(tmp_path_factory, changes, rng):
    rows, states, down, time = [], {}, set(), 0
    for wait, key in changes:
        time += wait
        down ^= {key}
        rows.append(f"{time / 100},{key},{int(key in down)}")
        states[time] = sum(1 << "abc".index(each) for each in down)
    rng.shuffle(rows)
    folder = tmp_path_factory.getbasetemp() / "shuffled"
    write_keys(folder, rows)
    expected = [states.get(max((each for each in states if each < now), default=0), 0) for now in range(time + 2)]
    assert read_key_log(folder / "keys.csv").held_before("abc", np.arange(time + 2) * 10_000).tolist() == expected


def test_rows_of_one_time_keep_their_meaning_in_a_reversed_file(tmp_path):
    rows = ["0.05,a,1", "0.05,a,0", "0.25,a,1", "0.35,a,0", "0.35,a,1", "0.45,a,0"]
    assert held(read_take(plain_take(tmp_path, rows[::-1]))) == ["", "", "a", "a", ""]


def test_a_tap_between_two_frames_is_learnt_though_it_is_not_held(tmp_path):
    take = read_take(plain_take(tmp_path, ["0.11,a,1", "0.12,a,0"]))
    assert held(take) == [""] * 5
    assert held(take, "played") == ["", "a", "", "", ""]


def test_faults_that_can_be_read_are_named(tmp_path):
    rows = ["0.25,space,1", "0.05,left,1", "0.15,left,0"]
    take = read_take(plain_take(tmp_path, rows, times=[0, 100, 200, 400, 500, 600]))
    assert held(take) == ["left", "", "space", "space", "space"]
    assert take.rate == 10
    unsorted, unreleased, missing = take.notes()
    assert "keys.csv, row 3" in unsorted and "sorted" in unsorted
    assert "keys.csv, row 2" in unreleased and "space is never released" in unreleased
    assert "a frame is missing after 200 ms" in missing


def test_names_of_frames_may_be_padded_and_have_other_files_beside_them(tmp_path):
    frames = plain_take(tmp_path, times=[900, 1000, 1100], rows=["0.95,a,1"]) / "frames"
    (frames / "1000.png").rename(frames / "001000.PNG")
    Image.open(frames / "900.png").convert("LA").save(frames / "900.png")
    for name in ("Thumbs.db", "._900.png"):
        (frames / name).write_bytes(b"junk")
    assert [frames[0][0, 0].tolist() for frames in read_take(tmp_path).pictures(0, 2)] == [[10] * 3, [14] * 3]


def _write(name, content):
    return lambda take: (take / name).write_bytes(content.encode())


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda take: (take / "keys.csv").unlink(), "has no keys.csv"),
        (lambda take: shutil.rmtree(take / "frames"), "has no pictures"),
        (_write("keys.csv", ""), "keys.csv: the file is empty"),
        (_write("keys.csv", "0.1,left,1\n"), "first row must be seconds,key,pressed"),
        (_write("keys.csv", CLEAN.replace("seconds", "ms")), "no column 'seconds'"),
        (_write("keys.csv", CLEAN.replace("0.3", "soon")), "row 4, column 'seconds'"),
        (_write("keys.csv", CLEAN.replace("0.3", "")), "row 4, column 'seconds'"),
        (_write("keys.csv", CLEAN.replace("left,0", "left,2")), "row 4, column 'pressed'"),
        (_write("keys.csv", CLEAN.replace("space,1", "left+space,1")), "row 3, column 'key'"),
        (_write("keys.csv", CLEAN.replace("left,1", "left.,1")), "row 2, column 'key'"),
        (_write("keys.csv", "seconds,key,pressed\n50,a,1\n300,a,0\n"), "on the frames' clock"),
        (_write("frames/200.png", "not a picture"), "200.png: it is no whole PNG file"),
        (_write("frames/0200.png", ""), "has the same time"),
        (_write("frames/shot 1.png", ""), "shot 1.png: name a frame for its time"),
        (lambda take: Image.new("RGB", (20, 20)).save(take / "frames/200.png"), "200.png: it is 20×20 pixels"),
        (lambda take: [shutil.rmtree(take), plain_take(take, times=range(9))], "not for its number"),
        (lambda take: [shutil.rmtree(take), plain_take(take, size=(40, 40))], "its frames are 40×40"),
        (lambda take: [shutil.rmtree(take / "frames"), _write("a.mp4", "text")(take)], "a.mp4: the video cannot"),
        (_write("take.json", "{"), "take.json: it is damaged"),
        (_write("take.json", '{"version": 99}'), "upgrade structured-policy"),
    ],
)
def test_a_faulty_take_is_refused_by_name(tmp_path, damage, words):
    plain_take(tmp_path / "first")
    damage(plain_take(tmp_path / "second"))
    with pytest.raises(DataError) as caught:
        for take in read_recordings(tmp_path)[0].takes:
            list(take.pictures(0, len(take)))
    assert words in str(caught.value) and "second" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.mov", "mpeg4", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.mkv", "ffv1", "bgr0"),
    ],
)
def test_any_stretch_of_a_video_gives_its_own_frames(tmp_path, name, codec, pixels):
    quality = {"lossless": "1"} if codec == "libvpx-vp9" else {"qmax": "2"}
    write_video(tmp_path / name, numbered(50), 30, codec, pixels, g="12", threads="1", **quality)
    write_keys(tmp_path, ["0.033,a,1", "0.1,a,0"])
    take = read_take(tmp_path)
    assert (take.rate, len(take), held(take)[:4]) == (30, 49, ["", "a", "a", ""])
    for start, stop in ((0, 49), (17, 30), (36, 49)):
        numbers = [round((frames[0].mean() - 10) / 4) for frames in take.pictures(start, stop)]
        assert numbers == list(range(start, stop))


def test_a_video_that_was_cut_off_gives_the_frames_that_it_has(tmp_path):
    noise = list(np.random.default_rng(0).integers(256, size=(40, 32, 32, 3), dtype=np.uint8))
    write_video(tmp_path / "a.mkv", noise)
    write_keys(tmp_path, ["0.1,a,1"])
    whole = (tmp_path / "a.mkv").read_bytes()
    (tmp_path / "a.mkv").write_bytes(whole[: len(whole) // 2])
    take = read_take(tmp_path)
    assert 15 < len(take) < 25
    assert np.array_equal([frames[0] for frames in take.pictures(0, len(take))], noise[: len(take)])


def test_a_faster_take_is_thinned_to_the_pace_of_the_others(tmp_path):
    plain_take(tmp_path / "a", times=range(0, 3000, 100))
    plain_take(tmp_path / "b", ["0.06,a,1", "0.16,a,0"], times=range(0, 1500, 50))
    [recording] = read_recordings(tmp_path)
    thinned = recording.at_rate(recording.rate).takes[1]
    assert thinned.times(np.arange(3)).tolist() == [0, 100_000, 200_000]
    assert held(thinned)[:3] == ["a", "", ""]


def test_only_a_persons_stretches_of_corrections_are_labels(tmp_path):
    take = with_info(plain_take(tmp_path, times=range(0, 2100, 100)), person=[[1.5, 1.9]], unlabelled=[[1.6, 1.7]])
    take = read_take(take)
    assert np.flatnonzero(take.labels(["left"], np.arange(22)).usable).tolist() == [15, 17, 18]
    assert np.flatnonzero(take.left_to_model(np.arange(20))).tolist() == [0, 1, 2, 3, 4, 19]


def test_takes_are_sorted_into_games(tmp_path):
    pong = {"name": "atari:Pong", "version": 1, "settings": {}, "seed": 1}
    plain_take(tmp_path / "dino" / "monday" / "1")
    plain_take(tmp_path / "dino" / "2", rows=[])
    plain_take(tmp_path / "more" / "1")
    with_info(plain_take(tmp_path / "fixes" / "1"), person=[[0, 1]])
    for folder in ("a", "b"):
        with_info(plain_take(tmp_path / folder / "1", size=(20, 20)), game=pong)
    data = [tmp_path / "fixes", tmp_path / "dino", f"Dino={tmp_path / 'more'}", *(tmp_path / each for each in "aab")]
    assert {each.game: len(each.takes) for each in read_recordings(data)} == {"dino": 4, "atari:Pong": 2}
    assert is_recording(tmp_path / "more" / "1" / "keys.csv") and not is_recording(tmp_path / "more" / "1" / "frames")


def test_a_rare_key_has_an_option_and_a_rare_slip_has_none(tmp_path):
    counts = count_key_sets(read_recordings(plain_take(tmp_path, CLEAN.splitlines()[1:]))[0])
    assert counts == Counter(frozenset(filter(None, each.split("+"))) for each in HELD)
    counts.update({frozenset(): 9000, frozenset({"left", "x"}): 1})
    options = common_options(counts, {"left": "right", "right": "left"})
    assert options.names == ("left", "left+x", "none", "right", "right+x", "space")
    slip = np.array([options.key_set(["left", "space"])], np.uint32)
    assert options.names[options.nearest(slip)[0]] in ("left", "space")
