"""Collection in shards: whole, resumable, and the same however it was cut."""

import errno
import subprocess
import sys
import time
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from doors import Doors
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from policy_lab.collect import collect
from policy_lab.data import collection as collecting
from policy_lab.data import draft as shards
from policy_lab.data.dataset import DataSet
from policy_lab.data.novelty import Seen, keys_of


def doors(folder, **options):
    return collect(Doors, folder, **{"decisions": 200, "workers": 1, **options})


def listing(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(collecting, "_NUMBERS_PER_SHARD", 600)


def test_the_cut_into_shards_changes_no_hash(tmp_path, request):
    whole = doors(tmp_path / "whole")
    request.getfixturevalue("small_shards")
    cut = doors(tmp_path / "cut")
    assert cut.manifest["splits"]["train"]["shards"] == 3 and whole.manifest["splits"]["train"]["shards"] == 1
    assert (cut.hashes, cut.manifest["temperature"]) == (whole.hashes, whole.manifest["temperature"])
    assert np.array_equal(cut.split("train").labels, whole.split("train").labels)


def test_a_full_disk_at_any_write_is_resumed(tmp_path, small_shards, monkeypatch):
    doors(tmp_path / "clean")
    staged = shards.staged
    for failing in count():
        writes = count()

        def filling(path, failing=failing, writes=writes):
            if next(writes) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return staged(path)

        monkeypatch.setattr(shards, "staged", filling)
        monkeypatch.setattr("policy_lab.data.dataset.staged", filling)
        try:
            doors(folder := tmp_path / str(failing))
        except OSError:
            assert not (folder / "dataset.json").exists()
            doors(folder, resume=True)
            assert listing(folder) == listing(tmp_path / "clean")
        else:
            break
    assert failing == 19  # five shards written and entered in the journal; they and two more files published


def test_a_kill_is_resumed(tmp_path, cli):
    arguments = ["collect", "--game", "pacman", "--decisions", "30000", "--out", str(tmp_path / "a")]
    script = (
        "import sys, policy_lab.data.collection as c, policy_lab.cli as m; c._NUMBERS_PER_SHARD = 100_000; m.main()"
    )
    with subprocess.Popen([sys.executable, "-c", script, *arguments], cwd=ROOT) as process:
        while not (tmp_path / "a/.collecting/data/train-000002.parquet").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "a/dataset.json").exists() and "--resume" in cli(*arguments).refusal()
    assert "another recipe" in cli(*arguments, "--resume", "--decisions", 9).refusal()
    assert cli(*arguments, "--resume").status == 0 == cli(*arguments, "--resume").status
    resumed = DataSet.open(tmp_path / "a")
    assert resumed.manifest["splits"]["train"]["shards"] > 2 and resumed.files()
    assert resumed.hashes == collect("pacman", tmp_path / "b", decisions=30_000).hashes


def test_the_old_data_stays_until_the_new_is_whole(tmp_path, small_shards):
    old, answers = doors(tmp_path).files(), count()
    with pytest.raises(ValueError, match="the teacher must return"):
        doors(tmp_path, force=True, teacher=lambda state: "a" if next(answers) < 150 else None)
    assert DataSet.open(tmp_path).files() == old
    (tmp_path / "data/notes.txt").write_text("mine")
    new = doors(tmp_path, force=True, decisions=20).files()
    assert set(map(str, listing(tmp_path))) == {*new, "data/notes.txt"}


def test_resume_leaves_a_folder_of_the_users_alone(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(ValueError, match="other files than a data set"):
        doors(tmp_path, resume=True)
    assert list(listing(tmp_path).values()) == [b"mine"]


@given(st.lists(st.lists(st.integers(0, 30))))
def test_the_filter_keeps_each_decision_once(games):
    seen, kept = Seen(), []
    for game in games:
        keys = keys_of(SimpleNamespace(rows=np.array(game, float), counts=np.ones(len(game), int), objects=None))
        seen.add(keys[fresh := seen.new(keys)])
        kept += [game[index] for index in fresh]
    assert kept == list(dict.fromkeys(each for game in games for each in game))
