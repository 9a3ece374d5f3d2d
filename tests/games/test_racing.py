"""Tracks as users draw them, and a score that cannot be cheated."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from oracle.games import make_game
from oracle.games.racing.track import BUNDLED, load_track
from policy_lab.evaluate import evaluate


def ring(
    path,
    background="white",
    road="black",
    line=(200, 15, 200, 65),
    mode="RGB",
    scale=1,
    gap=False,
    kerb=False,
    width=40,
):
    image = Image.new("RGBA", (400, 400), background)
    pen = ImageDraw.Draw(image)
    pen.arc((20, 20, 380, 380), 0, 340 if gap else 360, road, width)
    if kerb:
        pen.arc((20, 20, 380, 380), 60, 90, "red", 4)
    if line:
        pen.line(line, (237, 28, 36), 3)
    image.resize((int(400 * scale),) * 2, Image.Resampling.LANCZOS).convert(mode).save(path)
    return str(path)


@pytest.mark.parametrize(
    "drawing",
    [
        {},
        {"background": "black", "road": "white"},
        {"background": "green", "road": "gray", "mode": "P"},
        {"background": (0, 0, 0, 0), "mode": "RGBA"},
        {"scale": 2.5},
        {"line": (68, 68, 105, 105)},
    ],
    ids=str,
)
def test_any_drawing_of_a_ring_is_the_same_track(tmp_path, drawing):
    path = ring(tmp_path / "ring.png", **drawing)
    track = load_track(path)
    assert track.lap / track.width == pytest.approx(2 * np.pi * 140 / 40, rel=0.12)
    assert evaluate("racing", "rule", "1-5", track=path)["mean"]["finished"] == 1


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        ({"line": None}, "no finish line"),
        ({"line": (200, 15, 200, 40)}, "closed loop"),
        ({"kerb": True}, "several red marks"),
        ({"gap": True}, "closed loop"),
        ({"line": (200, 150, 200, 200)}, "does not touch the road"),
        ({"road": "white"}, "no road"),
        ({"width": 5}, "draw it at least 8 wide"),
        ({"scale": 10.3}, "past the limit"),
    ],
)
def test_a_bad_track_is_refused_with_the_reason(cli, tmp_path, drawing, message):
    path = ring(tmp_path / "ring.png", **drawing)
    assert message in cli("evaluate", "--game", "racing", "--player", "rule", "--track", path).refusal()


def test_a_file_that_is_no_png_is_refused(cli, tmp_path):
    (path := tmp_path / "cut.png").write_bytes(BUNDLED["harbour"].read_bytes()[:900])
    assert "not a whole PNG" in cli("evaluate", "--game", "racing", "--player", "rule", "--track", path).refusal()


@pytest.mark.parametrize(("direction", "sign"), [("clockwise", 1), ("anticlockwise", -1)])
def test_the_car_goes_the_way_that_was_asked(tmp_path, direction, sign):
    world = make_game("racing", track=ring(tmp_path / "a.png"), direction=direction).new_world()
    facts = np.zeros((9, 9))
    world.start(3)
    heading = world.car[0]["heading"]
    while not world.ended():
        world.play(world.rule(facts, world.ask(facts)))
    assert world.car[0]["finished"] and world.car[0]["heading"] - heading == pytest.approx(sign * 2 * np.pi, abs=1)


def test_circling_earns_nothing_even_over_the_finish_line(tmp_path):
    game = make_game("racing", track=ring(tmp_path / "ring.png"), road_metres=30)
    world = game.new_world()
    totals = np.zeros(4)
    world.start(0)
    car = world.car[0]
    pixel = world.course[0]["pixel"]
    car["x"], car["y"], car["heading"] = 202 * pixel, 36 * pixel, 0
    car["progress"] = world.progress[36, 202] * pixel
    marks = []
    while not world.ended():
        world.play(game.options.index("throttle_right" if car["speed"] < 6 else "coast_right"))
        marks.append(car["progress"])
    world.report(totals)
    assert car["heading"] > 100 and np.ptp(marks) > 0.9 * world.course[0]["lap"] and abs(car["covered"]) < 15
    assert totals[0] < 0.03 and not totals[1]


def test_a_crash_has_no_lap_time():
    report = evaluate("racing", lambda state: "throttle_straight", "1-3", workers=1)
    assert report["mean"]["finished"] == 0 and report["mean"]["lap_seconds"] is None
    assert {game["lap_seconds"] for game in report["games"]} == {None}


def test_every_start_of_every_bundled_track_is_on_the_road():
    for name in BUNDLED:
        track = load_track(name)
        x, y = track.starts["x"].astype(int), track.starts["y"].astype(int)
        assert len(x) > 300 and track.clearance[y, x].min() > track.width / 3
