import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import run_python

from oracle import seeds
from policy_lab.collect import collect
from policy_lab.data.dataset import SPLITS, DataSet
from policy_lab.data.decisions import Decisions
from policy_lab.download import download
from policy_lab.report.game_cards import split_table
from policy_lab.report.metrics import measure
from structured_policy import PolicyError


def test_splits_are_whole_games_without_duplicates(small_data):
    seen = []
    for name, allowed, count in zip(
        SPLITS, (seeds.TRAINING, seeds.VALIDATION, seeds.TEST), (3000, 300, 300), strict=True
    ):
        split = small_data.split(name)
        assert len(split) == count
        assert all(seed in allowed and seed not in seeds.EVALUATION for seed in split.groups.tolist())
        seen += [rows.tobytes() for rows in np.split(split.rows, split.starts[1:])]
    assert len(set(seen)) == len(seen)


def test_any_number_of_cores_gives_the_same_data(small_data, tmp_path):
    assert collect("pacman", tmp_path, decisions=3000, workers=5).files() == small_data.files()


def test_the_datasets_library_opens_it(small_data, tmp_path):
    from datasets import load_dataset

    loaded = load_dataset(str(small_data.folder), cache_dir=str(tmp_path))
    assert {name: len(split) for name, split in loaded.items()} == {"train": 3000, "validation": 300, "test": 300}
    row = loaded["train"][0]
    assert len(row["options"]) == len(row["values"]) == len(row["facts"]["ghost"]) and row["facts"]["lives"] == 3
    assert set(loaded["train"]["player"]) == {"oracle", "greedy", "random"}


def test_changed_or_truncated_data_is_refused(small_data, tmp_path, cli):
    path = shutil.copytree(small_data.folder, tmp_path / "copy") / "data/test-000000.parquet"
    pq.write_table(pq.read_table(path).slice(1), path)
    assert "differs from the hash" in cli("score", "--data", tmp_path / "copy").refusal()
    path.write_bytes(path.read_bytes()[:-20])
    assert "cannot be read" in cli("score", "--data", tmp_path / "copy").refusal()


def test_a_rebuild_is_checked_against_its_card(small_data, tmp_path, cli):
    (card := tmp_path / "card.md").write_text(split_table(small_data.manifest))

    assert download(tmp_path / "a", game="pacman", card=card, decisions=3000).hashes == small_data.hashes
    with pytest.raises(ValueError, match="does not match its hash"):
        download(tmp_path / "b", game="pacman", card=card, decisions=2999)
    assert not (tmp_path / "b").exists()
    assert "already exists" in cli("collect", "--game", "pacman", "--out", tmp_path / "a").refusal()


def test_metrics_on_a_case_worked_by_hand():
    labels, probabilities = np.array([1.0, 0, 0, 1, 0, 1, 0]), np.array([0.8, 0.2, 0.6, 0.4, 0.25, 0.5, 0.25])
    options = np.array([0, 1, 0, 1, 0, 1, 2])
    report = measure(
        Decisions((), np.empty((7, 0)), np.array([2, 2, 3]), ("a", "b", "c"), options, labels, np.arange(3)),
        np.log(probabilities),
    )
    assert report["cross_entropy"] == pytest.approx(-np.log(0.8 * 0.4 * 0.5) / 3)
    assert report["agreement"] == pytest.approx(2 / 3) == report["macro_f1"]
    assert report["calibration_error"] == pytest.approx((0.2 + 0.6 + 0.5) / 3)
    assert report["confusion"] == {"a": {"a": 1, "b": 0}, "b": {"a": 1, "b": 1}}
    assert report["baselines"]["first_option"]["agreement"] == pytest.approx(1 / 3)
    assert report["baselines"]["uniform"]["agreement"] == pytest.approx(4 / 9)


def test_score_reads_a_data_set(small_data, cli):
    report = cli("score", "--data", small_data.folder, "--split", "train", "--json").json()
    assert sum(sum(row.values()) for row in report["confusion"].values()) == report["decisions"] == 3000
    assert "first option" in cli("score", "--data", small_data.folder).out


@pytest.mark.slow
def test_the_released_data_is_rebuilt_to_its_hashes(tmp_path):
    outcome = run_python("download_data.py", "--out", tmp_path)
    assert outcome.status == 0 and "Every split matches" in outcome.err
    assert len(DataSet.open(tmp_path).split("train")) == 200_000


@pytest.mark.slow
def test_every_released_format_opens_whole(shared, tmp_path, pacman):
    folders = sorted(shared.glob("formats/*/dataset"))
    assert len(folders) >= 2
    for folder in folders:
        data = DataSet.open(folder).copy_to(tmp_path / folder.parent.name)
        for name in SPLITS:
            split = data.split(name)
            assert (
                len(split)
                == data.manifest["splits"][name]["decisions"]
                == measure(split, split.scores(pacman))["decisions"]
            )
        test_file = next(data.folder.glob("data/test*.parquet"))
        pq.write_table(pq.read_table(test_file).slice(1), test_file)
        with pytest.raises(PolicyError, match="differs from the hash"):
            data.verify()
