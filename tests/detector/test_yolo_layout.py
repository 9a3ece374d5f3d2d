"""Labelled frames are read as labelling tools and people write them, and a fault is named by its place."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from oracle.contract import Label
from policy_lab.detection import is_labelled_frames
from policy_lab.detection.examples import choose_sizing
from policy_lab.detection.images import image_size, read_image
from policy_lab.detection.labels import Labels, read_labels
from policy_lab.detection.writing import label_rows
from policy_lab.detection.yolo import Frame, LabelledFrames
from structured_policy import PolicyError

ROW = "1 0.5 0.25 0.2 0.1\n"
BOX = [40, 10, 60, 15]  # of that row, in an image of 100×50
PLAIN = "train: images/train\nnames: [ship, rock]\n"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (100, 50)).save(root / name)
        else:
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root / "data.yaml"


def plain(root, yaml=PLAIN, row=ROW):
    return write(root, {"data.yaml": yaml, "images/train/a.png": None, "labels/train/a.txt": row})


def only_box(data):
    [frame] = LabelledFrames(data).frames("train")
    assert frame.labels.kinds.tolist() == [1]
    return frame.boxes(frame.size)[0].tolist()


@pytest.mark.parametrize(
    ("paths", "image", "label", "others"),
    [
        ("train: images/train", "images/train/a.png", "labels/train/a.txt", {}),
        ("train: ../train/images", "train/images/a.rf.1f.jpg", "train/labels/a.rf.1f.txt", {}),
        ("path: set\ntrain: images", "set/images/deep/a.JPG", "set/labels/deep/a.txt", {}),
        ("path: /home/someone/set\ntrain: images/train", "images/train/a.png", "labels/train/a.txt", {}),
        ("path: ../datasets/set\ntrain: images/train", "set/images/train/a.png", "set/labels/train/a.txt", {}),
        ("path:\ntrain: [./images/a]\ntest:", "images/a/a.webp", "labels/a/a.txt", {}),
        ("train: C:\\Users\\me\\set\\Images\\train", "Images/train/a b.bmp", "Labels/train/a b.txt", {}),
        ("train: frames", "frames/a.png", "frames/a.txt", {"frames/classes.txt": "ship", "frames/._a.png": "junk"}),
        ("path: .\nTrain: t.txt", "images/t/a.png", "labels/t/a.txt", {"t.txt": "data/images/t/a.png\r\n\r\n"}),
        ("train: lists/t.txt", "images/a.png", "labels/a.txt", {"lists/t.txt": "../images/a.png\n./../images/a.png"}),
    ],
)
def test_layouts_give_the_same_frame(tmp_path, paths, image, label, others):
    data = write(tmp_path, {"data.yaml": f"{paths}\nnames: [ship, rock]", image: None, label: ROW, **others})
    assert only_box(data) == only_box(tmp_path) == pytest.approx(BOX)
    assert is_labelled_frames(data) and is_labelled_frames(tmp_path) and not is_labelled_frames(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("names", "kinds"),
    [
        ("names:\n  1: rock\n  0: ship", ("ship", "rock")),
        ("nc: 2\nnames: {'0': ship, '1': big rock}", ("ship", "big rock")),
        ("names:\xa0[ship,\xa0big\xa0rock]", ("ship", "big rock")),
        ("names:\n- no\n- 007", ("no", "007")),
        ("names: [ship, Rock, ROCK]", ("ship", "Rock")),
    ],
)
def test_names_are_kept_as_they_were_typed(tmp_path, names, kinds):
    assert LabelledFrames(plain(tmp_path, f"\ufefftrain: images/train\n{names}".replace("\n", "\r\n"))).kinds == kinds


def test_numbers_of_one_name_are_one_kind(tmp_path):
    assert only_box(plain(tmp_path, "train: images/train\nnames: [a, a, b, c]", "2 0.5 0.25 0.2 0.1"))


@pytest.mark.parametrize(
    "row",
    [
        "\ufeff\r\n1.0\t0.5  0.25 2e-1 .1 \r\n\r\n",
        ROW + ROW,
        "1 0.5 0.25 0.2 0.1 0.87",
        "1 0.4 0.2 0.6 0.25 0.5 0.3",
        "1 0.4 0.2 0.6 0.2 0.6 0.3 0.4 0.3",
    ],
)
def test_forms_of_a_row_give_the_same_box(tmp_path, row):
    assert only_box(plain(tmp_path, row=row)) == pytest.approx(BOX)


def test_keypoints_are_not_taken_for_a_polygon(tmp_path):
    assert only_box(plain(tmp_path, PLAIN + "kpt_shape: [2, 3]", "1 0.5 0.25 0.2 0.1 0 0 2 1 1 2")) == pytest.approx(
        BOX
    )


def test_images_may_have_no_objects(tmp_path, capsys):
    write(tmp_path, {"images/train/b.png": None, "labels/train/b.txt": "", "images/train/c.png": None})
    assert [len(frame.labels.kinds) for frame in LabelledFrames(plain(tmp_path)).frames("train")] == [1, 0, 0]
    assert "1 of 3 images, such as c.png" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2 0.5 0.5 0.1 0.1", "no kind 2"),
        ("-1 0.5 0.5 0.1 0.1", "no kind -1"),
        ("0.5 0.5 0.5 0.1 0.1", "no kind 0.5"),
        ("rock 0.5 0.5 0.1 0.1", "'rock' is no number"),
        ("1 0,5 0,5 0,1 0,1", "decimals with a point"),
        ("1 nan 0.5 0.1 0.1", "no number"),
        ("1 50 25 10 10", "not in pixels"),
        ("1 0.5 0.5 0.1", "4 numbers"),
        ("1 0.1 0.1 0.2 0.2 0.3 0.1 0.4", "8 numbers"),
        ("1 0.5 0.5 0 0.1", "no width"),
    ],
)
def test_a_bad_label_is_named_by_file_and_line(tmp_path, row, message):
    with pytest.raises(PolicyError, match=rf"a\.txt, line 3: .*{message}"):
        only_box(plain(tmp_path, row=f"{ROW}\n{row}\n"))


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("train: images/train", "names: expected"),
        ("names: [a, b]", "train: this key is missing"),
        ("train: images/train\nnames:\n  0: a\n  1:", "number 1 needs a name"),
        (PLAIN + "nc: 3", "nc: it is 3"),
        ("train: images/train\nnames: {1: a, 2: b}", "number 0 is missing"),
        ("train: images/train\nnames:\n  0: a\n  0: b", "line 4.*given twice"),
        ("train: images/train\nnames:\n\t0: a", "line 3: not valid YAML"),
        ("train: other/images\nnames: [a, b]", "there is no .*other/images"),
        ("train: labels\nnames: [a, b]", "there is no image"),
        ("- a", "expected YOLO's"),
    ],
)
def test_a_bad_data_file_is_named(tmp_path, yaml, message):
    with pytest.raises(PolicyError, match=rf"data\.yaml.*{message}"):
        only_box(plain(tmp_path, yaml))


def test_frames_with_no_labels_at_all_are_refused(tmp_path):
    with pytest.raises(PolicyError, match=r"labels of a\.png belong in .*labels/train/a\.txt"):
        only_box(write(tmp_path, {"data.yaml": PLAIN, "images/train/a.png": None, "annotations/a.txt": ROW}))


def test_nothing_in_the_file_is_run(tmp_path):
    ran = tmp_path / "ran"
    scripts = f"download: open({str(ran)!r}, 'w')\nother: !!python/object/apply:os.mkdir [{ran}]\n"
    assert only_box(plain(tmp_path, PLAIN + scripts))
    with pytest.raises(PolicyError, match="never run"):
        only_box(plain(tmp_path, "train: gone\nnames: [a]\n" + scripts))
    assert not ran.exists()


@given(st.lists(st.tuples(st.integers(0, 1), *[st.integers(0, 300)] * 2, *[st.integers(1, 90)] * 2), unique=True))
def test_written_labels_are_read_back(tmp_path_factory, objects):
    labels = [Label("ab"[kind], (x, y, x + width, y + height)) for kind, x, y, width, height in objects]
    path = tmp_path_factory.getbasetemp() / "labels.txt"
    path.write_text(label_rows(labels, "ab", 640, 400))
    kinds, boxes = read_labels(path, [0, 1])
    assert kinds.tolist() == [kind for kind, *_ in objects]
    assert np.allclose(boxes * [640, 400, 640, 400], np.reshape([each.box for each in labels], (-1, 4)), atol=0.001)


@given(st.text("01.5e-,#n \t\n", max_size=40))
def test_any_text_gives_sound_boxes_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "labels.txt"
    path.write_text(f"{ROW}0 .5 .5 .5 {text}")
    try:
        boxes = read_labels(path, [0, 1]).boxes
    except PolicyError as error:
        assert ", line " in str(error)
    else:
        assert (boxes[:, 2:] > boxes[:, :2]).all() and (boxes >= 0).all() and (boxes <= 1).all()


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "I;16"])
def test_any_kind_of_png_is_read_as_rgb(tmp_path, mode):
    grey = np.arange(32 * 20, dtype=np.uint8).reshape(20, 32)
    image = Image.fromarray(grey * np.uint16(257)) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    image.save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), np.dstack([grey] * 3))


def test_a_turned_photograph_is_read_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert image_size(tmp_path / "a.jpg") == read_image(tmp_path / "a.jpg").shape[:2] == (40, 20)


def test_a_bad_image_is_named(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "whole.png")
    Image.new("1", (4000, 3000)).save(tmp_path / "huge.png")
    write(tmp_path, {"cut.png": (tmp_path / "whole.png").read_bytes()[:999], "text.png": "hello"})
    for name, message in (("cut", "cannot read"), ("text", "no image"), ("huge", "3840×2160")):
        with pytest.raises(PolicyError, match=rf"{name}\.png: .*{message}"):
            read_image(tmp_path / f"{name}.png")


def frame(height, width, side):
    return Frame(None, (height, width), Labels(np.zeros(1, int), np.array([[0, 0, side / width, side / height]])))


@pytest.mark.parametrize(
    ("frames", "picture", "working"),
    [
        ([frame(480, 640, 9)], (480, 640), (480, 640)),
        ([frame(480, 640, 9)], (960, 1280), (480, 640)),
        ([frame(480, 640, 20), frame(480, 640, 20), frame(240, 320, 10)], (240, 320), (480, 640)),  # resolutions
        ([frame(480, 640, 20), frame(480, 640, 20), frame(240, 320, 20)], (240, 320), (240, 320)),  # parts
        ([frame(512, 512, 20)], (480, 640), (512, 512)),
        ([frame(210, 160, 4)], (210, 160), (420, 320)),
        ([frame(1080, 1920, 40)], (1080, 1920), (360, 640)),
        ([frame(1080, 1920, 10)], (1080, 1920), (1080, 1920)),
    ],
)
def test_pictures_are_read_at_the_size_that_suits_their_objects(frames, picture, working):
    assert choose_sizing(frames).working_size(*picture) == working
