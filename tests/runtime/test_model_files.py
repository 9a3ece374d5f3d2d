import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, example, run_python

from structured_policy import ModelError, Policy, bundled_models


@pytest.fixture
def folder(pacman, tmp_path):
    pacman.save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["pacman", "pacman-board"])
def test_released_models_are_the_stated_size_and_answer_their_example(name):
    policy = Policy.from_pretrained(name)
    assert (policy.parameter_count, len(policy.schema.inputs)) == (17_601, 15)
    assert policy.decide(json.loads(policy.companions["example.json"])).choice


def test_saving_is_lossless_and_repeatable(pacman, folder):
    for name in ("model.safetensors", "config.json", "README.md"):
        assert (folder / name).read_bytes() == (bundled_models()["pacman"] / name).read_bytes()
    (plain := folder / "plain").touch()
    assert (folder / "model.safetensors").stat().st_mode == plain.stat().st_mode


def test_arrays_in_another_memory_order_are_not_scrambled(pacman, tmp_path):
    Policy(pacman.schema, {k: np.asfortranarray(v) for k, v in pacman.weights.items()}).save_pretrained(tmp_path)
    assert Policy.from_pretrained(tmp_path).decide(example()) == pacman.decide(example())


def test_saving_overwrites_only_when_asked(pacman, folder):
    (folder / "README.md").write_text("mine")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match="already exists"):
        pacman.save_pretrained(folder)
    assert (folder / "README.md").read_text() == "mine"
    pacman.save_pretrained(folder, force=True)
    assert (folder / "README.md").read_text() != (folder / "notes.txt").read_text() == "mine"


def test_a_replaced_model_does_not_leave_its_scores_behind(pacman, folder):
    Policy(pacman.schema, pacman.weights).save_pretrained(folder, force=True)
    assert sorted(path.name for path in folder.iterdir()) == ["README.md", "config.json", "model.safetensors"]


def test_a_failed_save_leaves_nothing(pacman, tmp_path, monkeypatch):
    def write_bytes(path, content, real=Path.write_bytes):
        if path.name == "model.safetensors":
            raise OSError("the disk is full")
        return real(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    for target in (tmp_path / "new", tmp_path):
        with pytest.raises(OSError, match="full"):
            pacman.save_pretrained(target)
        assert not list(tmp_path.iterdir())


def tensors(**changes):
    def damage(content):
        weights = safetensors.numpy.load(content) | {name.replace("_", "."): each for name, each in changes.items()}
        return safetensors.numpy.save({name: each for name, each in weights.items() if each is not None})

    return "model.safetensors", damage


def config(old, new):
    return "config.json", lambda content: content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (("model.safetensors", lambda content: content[:-9]), "truncated"),
        (("model.safetensors", lambda _: b"version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
        (tensors(score_bias=None), "'score.bias' is missing"),
        (tensors(extra=np.zeros(1, np.float32)), "'extra' is unexpected"),
        (tensors(embed_weight=np.zeros((64, 14), np.float32)), "has shape"),
        (tensors(score_bias=np.full(1, np.nan, np.float32)), "NaN"),
        (tensors(score_bias=np.zeros(1, np.int32)), "must be float32"),
        (("config.json", lambda content: content[:99]), "not valid JSON"),
        (config(b'"format_version": 1', b'"format_version": 3'), "newer"),
        (config(b'"structured-policy"', b'"bert"'), "other kind of model"),
        (config(b'"hidden": 64', b'"hidden": 32'), "layer sizes"),
        (config(b'"scale": 0.5', b'"scale": 0'), "damaged"),
        (config(b'"facts"', b'"fact"'), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(folder, damage, message):
    name, change = damage
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(ModelError, match=message):
        Policy.from_pretrained(folder)


@pytest.mark.parametrize(
    "name", ["./owner/name", "/owner/name", "owner/name/", "~/name", "runs/typo", Path("owner/name")]
)
def test_a_path_is_never_looked_up_on_the_hub(name, tmp_path, monkeypatch):
    (tmp_path / "runs").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match="no such folder; check the path"):
        Policy.from_pretrained(name)


def test_a_folder_comes_before_a_bundled_name(tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="did you mean 'pacman'"):
        Policy.from_pretrained("pacmn")
    shutil.copytree(bundled_models()["pacman-board"], tmp_path / "pacman")
    monkeypatch.chdir(tmp_path)
    assert "lead" in [fact.name for fact in Policy.from_pretrained("pacman").schema.facts]


def test_the_runtime_works_when_copied_alone(pacman, folder, tmp_path):
    for name in ("structured_policy.py", "predict_tiny.py", "example.json"):
        shutil.copy(ROOT / name, tmp_path)
    outcome = run_python("predict_tiny.py", "--request", "example.json", "--model", folder, cwd=tmp_path)
    assert outcome.json() == pacman.decide(example())._asdict()
