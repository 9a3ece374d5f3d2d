"""`review` with pictures."""

import csv
import json

import numpy as np
import pytest
from helpers import read_lines, write_lines
from PIL import Image

from oracle.games import make_game
from policy_lab.data.tables.reading import read_labelled
from policy_lab.evaluate import evaluate
from policy_lab.review import review
from structured_policy import PolicyError

SETTINGS = {"skill": "pipe", "latency_ms": 50}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "play.jsonl"
    evaluate("platformer", "rule", "1000-1001", record=path, workers=1, **SETTINGS)
    return path


def pictures_of(path):
    return [entry["outcome"].get("picture") for entry in read_lines(path)]


def test_each_decision_has_its_own_picture(recording, tmp_path):
    game = make_game("platformer", **SETTINGS)
    expected = {}
    for seed in (1000, 1001):
        lines = [line for line in read_lines(recording) if line["seed"] == seed]
        pictures = game.pictures(seed, [game.options.index(line["choice"]) for line in lines])
        expected |= {(seed, line["tick"]): picture for line, picture in zip(lines, pictures, strict=False)}
    entries = read_lines(review(recording, tmp_path / "review.jsonl"))
    assert len(entries) == len(expected)
    for entry in entries:
        written = np.asarray(Image.open(tmp_path / entry["outcome"]["picture"]))
        assert np.array_equal(written, expected[entry["seed"], entry["outcome"]["tick"]])


def test_equal_pictures_are_written_once(tmp_path):
    evaluate("platformer", lambda state: "wait", [1000], record=tmp_path / "play.jsonl", workers=1, skill="recover")
    with review(tmp_path / "play.jsonl", tmp_path / "review.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 1000
    assert {tmp_path / row["outcome.picture"] for row in rows} == set((tmp_path / "review-pictures").iterdir())
    assert len({row["outcome.picture"] for row in rows}) == 1


def test_only_reviewed_rows_are_labels_and_a_picture_is_no_fact(recording, tmp_path):
    path = review(recording, tmp_path / "review.jsonl")
    write_lines(path, [entry | {"reviewed": "jump" if n < 20 else None} for n, entry in enumerate(read_lines(path))])
    found = read_labelled(path, {})
    assert len(found.decisions) == 20 and not any("picture" in fact.name for fact in found.schema.facts)


def test_pictures_stop_where_the_replay_departs(recording, tmp_path, capfd):
    lines = read_lines(recording)
    lines[4]["state"]["speed"] += 1
    path = review(write_lines(tmp_path / "play.jsonl", lines), tmp_path / "review.jsonl")
    assert pictures_of(path).count(None) == sum(line["seed"] == 1000 for line in lines) - 4
    assert "Seed 1000 has pictures for only 4 of" in capfd.readouterr().err


def test_a_recording_cannot_name_code_to_run(recording, tmp_path, cli):
    name = "oracle.games.platformer.game:Platformer"
    renamed = tmp_path / "play.jsonl"
    renamed.write_text(recording.read_text().replace('"platformer"', json.dumps(name)))
    assert not any(pictures_of(review(renamed, tmp_path / "without.jsonl")))
    assert cli("review", renamed, "--out", tmp_path / "with.jsonl", "--game", name).status == 0
    assert all(pictures_of(tmp_path / "with.jsonl"))
    assert not (tmp_path / "without-pictures").exists()


def test_a_game_without_pictures_is_refused_only_if_it_is_named(tmp_path):
    evaluate("tetris", "first", [1000], record=tmp_path / "play.jsonl", workers=1)
    assert not any(pictures_of(review(tmp_path / "play.jsonl", tmp_path / "review.jsonl")))
    with pytest.raises(PolicyError, match="draws no pictures"):
        review(tmp_path / "play.jsonl", tmp_path / "other.jsonl", game="tetris")
    assert not (tmp_path / "other.jsonl").exists()
