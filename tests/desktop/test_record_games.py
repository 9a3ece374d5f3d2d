"""`record --game` with a program, which needs no display."""

import json

import numpy as np
import pytest
from catching import BALL, PADDLE, Catch, column_of
from take_files import read_take

from policy_lab.evaluate import evaluate
from policy_lab.record import record

CATCH = "catching:Catch"


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)


def wanted_keys(picture):
    offset = column_of(picture, BALL) - column_of(picture, PADDLE)
    return "none" if not offset else "left" if offset < 0 else "right"


def test_each_game_is_a_take_whose_labels_answer_its_pictures(cli, tmp_path):
    done = cli(
        "record", "--game", CATCH, "--player", "rule", "--seeds", "7-8", "--balls", 5, "--out", tmp_path, "--json"
    )
    assert [each["totals"] for each in json.loads(done.out)["games"]] == [{"reward": 5}] * 2
    for seed, folder in enumerate(sorted(tmp_path.iterdir()), 7):
        take = read_take(folder)
        assert take.times == [round(number / 20, 3) for number in range(36)]
        assert take.labels() == [wanted_keys(each) for each in take.frames[:-1]]
        game = {"name": "catch", "version": 1, "settings": {"balls": 5}, "seed": seed, "totals": {"reward": 5}}
        assert (take.info["game"], take.info["keys"], take.info["rate"]) == (game, ["left", "right"], 20)


@pytest.mark.parametrize("player", ["random", "first", "oracle", "catching:always_left"])
def test_a_player_scores_as_it_does_in_evaluate(tmp_path, player):
    recorded = record(tmp_path, game=Catch, player=player, seeds="1-3")["games"]
    evaluated = evaluate(Catch, player, "1-3", workers=1)["games"]
    assert [each["totals"]["reward"] for each in recorded] == [each["reward"] for each in evaluated]


def test_a_reaction_time_makes_the_keys_answer_an_earlier_picture(tmp_path):
    record(tmp_path, game=Catch, player="rule", seeds=[1], reaction_ms=160, balls=8)
    take = read_take(tmp_path / "take-001")
    assert take.labels() == ["none"] * 3 + [wanted_keys(each) for each in take.frames[:-4]]
    assert take.info["player"] == {"name": "rule", "reaction_ms": 150, "noise": 0}


def test_noise_replaces_its_share_of_the_moves(tmp_path):
    record(tmp_path, game=Catch, player="rule", seeds=[1], noise=0.3, balls=100)
    take = read_take(tmp_path / "take-001")
    slips = np.mean([keys != wanted_keys(each) for keys, each in zip(take.labels(), take.frames, strict=False)])
    assert slips == pytest.approx(0.3 * 2 / 3, abs=0.05)


def test_minutes_limit_the_play_and_a_second_run_adds_other_games(tmp_path):
    runs = [record(tmp_path, game=Catch, player="rule", minutes=0.05)["games"] for _ in range(2)]
    assert [(each["decisions"], each["finished"]) for each in runs[0]] == [(21, True), (21, True), (18, False)]
    assert len({each["seed"] for run in runs for each in run}) == len(list(tmp_path.iterdir())) == 6


def test_a_program_takes_over_from_a_model_when_they_disagree(tmp_path):
    record(tmp_path, game=Catch, player="rule", start="catching:hesitant", seeds=[1], balls=60)
    take = read_take(tmp_path / "take-001")
    stretches = take.info["person"]
    assert len(stretches) > 1 and all(end - start > 0.99 for start, end in stretches[:-1])
    assert take.labels() == [wanted_keys(each) for each in take.frames[:-1]]
    for start, _ in stretches:
        picture = take.frames[take.times.index(start)]
        assert column_of(picture, BALL) - column_of(picture, PADDLE) > 3


def test_a_server_can_be_the_player(tmp_path, server):
    [game] = record(tmp_path, game="pacman", player=server, seeds=[1], max_seconds=0.2)["games"]
    assert game["finished"] and game["totals"]["answer_age_ticks"] == 0


def test_atari_keeps_both_frames_of_a_decision(tmp_path):
    pytest.importorskip("ale_py")
    record(tmp_path, game="atari:Pong", player="random", seeds=[1], max_frames=100)
    take = read_take(tmp_path / "take-001")
    assert (take.info["frames_per_decision"], take.info["rate"]) == (2, 15)
    assert take.times[:4] == [0, 0.017, 0.067, 0.084] and "left+space" in take.labels()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--game", "catching:Blind", "--player", "rule"], "render()"),
        (["--game", CATCH, "--player", "rule", "--noise", 5], "--noise: expected a number from 0 to 1"),
        (["--game", CATCH, "--player", "rule", "--minutes", "nan"], "--minutes"),
        (["--game", CATCH, "--reaction-ms", 150], "--player"),
        (["--game", CATCH], "no display"),
        (["--game", "platformer", "--player", "rule", "--latency-ms", 50], "--latency-ms does not apply"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(cli, tmp_path, arguments, words):
    done = cli("record", *arguments, "--out", tmp_path / "takes")
    assert done.status == 2 and words in done.err and done.err.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_files_is_left_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "other files" in cli("record", "--game", CATCH, "--player", "rule", "--out", tmp_path).err
    assert [each.name for each in tmp_path.iterdir()] == ["notes.txt"]
