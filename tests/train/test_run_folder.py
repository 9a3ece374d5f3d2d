"""A run loses nothing of the user's, and resumes only what it began."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from doors import Doors
from helpers import ROOT

from oracle import Setting
from policy_lab.collect import collect
from policy_lab.data.dataset import DataSet
from policy_lab.download import download
from policy_lab.evaluate import evaluate
from policy_lab.outputs import new_file
from policy_lab.recipes import DataRecipe, Recipe
from policy_lab.train import train
from policy_lab.train.stages import Imitate
from structured_policy import Policy, PolicyError

QUICK = Recipe(DataRecipe(40, 4), (Imitate(2, 1),), validation_games=2)


def run(folder, game=Doors, **options):
    return train(folder, game=game, **{"recipe": QUICK, "workers": 1, **options})


def listing(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        run,
        partial(run, resume=True),
        lambda folder, **options: train(folder, data=ROOT / "docs/trips.csv", **options),
        lambda folder, **options: collect(Doors, folder, decisions=10, workers=1, **options),
        partial(download, game="tetris", decisions=10),
    ],
)
def test_force_leaves_a_folder_of_the_users_alone(tmp_path, command):
    mine = {"README.md": b"mine", "config.json": b"{}", "dataset.json": b"[]", "data/train-000001.parquet": b"mine"}
    (tmp_path / "data").mkdir()
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(PolicyError, match="holds other files than a"):
        command(tmp_path, force=True)
    assert listing(tmp_path) == mine


def test_force_keeps_the_users_files_beside_a_model_or_a_data_set(tmp_path):
    run(tmp_path)
    mine = [tmp_path / "notes.txt", tmp_path / "dataset/data/train-000007.parquet"]
    for path in mine:
        path.write_text("mine")
    run(tmp_path, force=True, rooms=3)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert DataSet.open(tmp_path / "dataset").manifest["settings"] == {"rooms": 3}
    assert not list(tmp_path.glob(".*"))


def test_a_users_folder_called_dataset_is_not_written_to(tmp_path, pacman):
    pacman.save_pretrained(tmp_path)
    (tmp_path / "dataset").mkdir()
    (tmp_path / "dataset/README.md").write_text("mine")
    before = listing(tmp_path)
    with pytest.raises(PolicyError, match="other files than a data set"):
        run(tmp_path, force=True)
    assert listing(tmp_path) == before


def test_the_old_model_stays_until_the_new_one_is_whole(tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    run(tmp_path / "model")
    old = listing(tmp_path / "model")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "model", force=True, seed=5, on_best=interrupt)
    assert old.items() <= listing(tmp_path / "model").items()
    run(tmp_path / "model", resume=True, seed=5)
    expected = run(tmp_path / "unbroken", seed=5)
    assert Policy.from_pretrained(tmp_path / "model").files() == expected.files()
    assert listing(tmp_path / "model").keys() == old.keys()


def test_a_second_run_may_not_share_a_folder(tmp_path):
    script = "import sys, doors; from policy_lab.collect import collect; import time\n"
    script += "collect(doors.Doors, sys.argv[1], teacher=lambda state: print(flush=True) or time.sleep(60), workers=1)"
    command = [sys.executable, "-c", f"import sys; sys.path[:0] = ['.', 'tests']\n{script}", tmp_path / "out"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        try:
            with pytest.raises(PolicyError, match="another run is writing"):
                run(tmp_path / "out", force=True)
        finally:
            first.kill()
    assert run(tmp_path / "out").about["game"] == "doors"  # a killed run holds nothing


def test_a_file_that_another_run_wrote_meanwhile_is_kept(tmp_path):
    with pytest.raises(PolicyError, match="already exists"), new_file(tmp_path / "out", force=False) as draft:
        draft.write_text("second")
        (tmp_path / "out").write_text("first")
    assert listing(tmp_path) == {"out": b"first"}


class Bonus(Doors):
    """Its rules are partly in a file, of which only the end of a game reads more than the first word."""

    declared_settings = (Setting("rooms", 40, ""), Setting("level", "", ""))

    def play(self, option):
        reward, ended = super().play(option)
        return reward + (self.room == 40 and float(Path(self.settings["level"]).read_text())), ended


def prefer(sign, state):
    return {name: sign * facts["coins"] for name, facts in state["options"].items()}


def renamed(**members):
    return type("Doors", (Doors,), members)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"game": type("Gates", (Doors,), {})}, "another game"),
        ({}, {"game": renamed(version=2)}, "another version"),
        ({}, {"game": renamed(play=lambda self, option: (-1, True))}, "go differently"),
        ({}, {"rooms": 5}, "another choice of settings"),
        ({}, {"seed": 1}, "another recipe or seed"),
        ({}, {"teacher": partial(prefer, 1)}, "another teacher"),
        ({"teacher": partial(prefer, 1)}, {"teacher": partial(prefer, -1)}, "another teacher"),
        ({"teacher": lambda state: "a"}, {"teacher": lambda state: "b"}, "another teacher"),
    ],
)
def test_resume_refuses_another_run(tmp_path, first, second, message):
    run(tmp_path, **first)
    before = listing(tmp_path)
    with pytest.raises(PolicyError, match=message):
        run(tmp_path, resume=True, **second)
    assert listing(tmp_path) == before
    assert run(tmp_path, resume=True, **first).weights.keys()


@pytest.mark.parametrize("command", [run, lambda out, game, **more: collect(game, out, decisions=9, workers=1, **more)])
def test_resume_refuses_a_changed_file(tmp_path, command):
    level = tmp_path / "level.txt"
    level.write_text("1")
    command(tmp_path / "out", Bonus, level=level)
    level.write_text("-1")
    with pytest.raises(PolicyError, match="a file that a setting names"):
        command(tmp_path / "out", Bonus, level=level, resume=True)


def test_a_table_model_is_not_undone_by_resuming_the_run_it_replaced(tmp_path):
    run(tmp_path)
    train(tmp_path, data=tmp_path / "dataset", force=True, minutes=0.001)
    with pytest.raises(PolicyError, match="to resume"):
        run(tmp_path, resume=True)


def test_a_model_records_its_games_version_and_no_licence_unasked(tmp_path, capsys):
    policy = run(tmp_path / "a", renamed(version=3))
    assert policy.about["game_version"] == DataSet.open(tmp_path / "a/dataset").manifest["game_version"] == 3
    assert "license" not in policy.card
    assert 'license: "mit"' in run(tmp_path / "b", recipe=QUICK.but(license="mit")).card
    evaluate(Doors, policy, [1], workers=1)
    assert "made for version 3 of doors" in capsys.readouterr().err


class Slow(Doors):
    def play(self, option):
        time.sleep(0.02)
        return super().play(option)


@pytest.mark.slow
@pytest.mark.parametrize("game", ["test_run_folder:Slow", "gym:Acrobot-v1", "tetris"])
def test_minutes_bound_the_whole_command(tmp_path, game):
    evaluate("tetris", "tetris", [1], max_pieces=1)  # compiling cannot be cut short
    command = [sys.executable, "-m", "policy_lab", "train", "--game", game, "--minutes", "0.25", "--out", tmp_path]
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "tests", ROOT / "tests/train")))}
    done = subprocess.run(command, env=paths, capture_output=True, text=True, timeout=15 * 1.1 + 15)
    assert done.returncode == 0, done.stderr
    policy = Policy.from_pretrained(tmp_path)
    stages = [stage["kind"] for stage in policy.about["training"]["recipe"]["stages"]]
    assert [stage["stage"] for stage in policy.about["training"]["stages"]][-1] == stages[-1]
