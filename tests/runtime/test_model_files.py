import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, example, random_policy, run_python
from skies import SKY

from structured_policy import (
    DETECTOR_FILE,
    MODEL_FILES,
    SIGHT_FILE,
    Fact,
    Input,
    ModelError,
    Policy,
    Schema,
    bundled_models,
)


@pytest.fixture
def folder(pacman, tmp_path):
    pacman.save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["pacman", "pacman-board"])
def test_released_models_are_the_stated_size_and_answer_their_example(name):
    policy = Policy.from_pretrained(name)
    assert (policy.parameter_count, len(policy.schema.inputs)) == (17_601, 15)
    assert policy.decide(policy.example).choice


def test_saving_is_lossless_and_repeatable(pacman, folder):
    for name in ("model.safetensors", "config.json", "README.md"):
        assert (folder / name).read_bytes() == (bundled_models()["pacman"] / name).read_bytes()
    plain = folder / "plain"
    plain.touch()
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
        (config(b'"format_version": 1', b'"format_version": 5'), "newer"),
        (config(b'"format_version": 1', b'"format_version": 3'), "sight.safetensors is missing"),
        (config(b'"format_version": 1', b'"format_version": 2'), "needs format version 1"),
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


@pytest.mark.parametrize("name", MODEL_FILES)
def test_force_never_touches_a_folder_that_holds_no_model(pacman, tmp_path, name):
    (tmp_path / name).write_text('{"mine": true}')
    with pytest.raises(ModelError, match="no model's file"):
        Policy(pacman.schema, pacman.weights).save_pretrained(tmp_path, force=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: '{"mine": true}'}


def test_force_replaces_a_damaged_model(pacman, folder):
    (folder / "config.json").write_bytes((folder / "config.json").read_bytes()[:99])
    pacman.save_pretrained(folder, force=True)
    assert Policy.from_pretrained(folder).files() == pacman.files()


def test_companions_are_given_and_read_back(pacman, tmp_path):
    given = {"about": {"by": "me"}, "card": "# Mine", "scores": {"mean": 1}, "example": example(), "curve": "<svg/>"}
    bare = Policy(pacman.schema, pacman.weights)
    bare.with_companions(**given).save_pretrained(tmp_path)
    loaded = Policy.from_pretrained(tmp_path)
    assert {name: getattr(loaded, name) for name in given} == given and bare.scores is None
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(set(MODEL_FILES) - {SIGHT_FILE, DETECTOR_FILE})


def fields_in(value):
    """Each (object, key) of a config."""
    if isinstance(value, list):
        yield from (found for each in value[:1] for found in fields_in(each))
    elif isinstance(value, dict):
        for key in list(value):
            yield value, key
            yield from fields_in(value[key])


def test_any_missing_or_mistyped_field_is_refused(tmp_path):
    random_policy(SKY, hidden=2).save_pretrained(tmp_path)
    stored = json.loads((tmp_path / "config.json").read_bytes())
    fields = list(fields_in(stored))
    assert len(fields) == 45
    for owner, key in fields:
        right = owner[key]
        wrong = ["1", True, None] if type(right) in (int, float) else [[[]]] if right is None else [0, None, [0]]
        for value in ["missing", *wrong]:
            owner[key] = value
            if value == "missing":
                del owner[key]
            (tmp_path / "config.json").write_text(json.dumps(stored))
            with pytest.raises(ModelError):
                Policy.from_pretrained(tmp_path)
        owner[key] = right


def test_only_a_model_with_objects_is_format_2(tmp_path):
    flat = Schema([Fact("objects.0.x", "shared"), Fact("y")], [Input("x", "objects.0.x"), Input("y", "y")])
    for schema, version in ((flat, 1), (SKY, 2)):
        policy = random_policy(schema)
        policy.save_pretrained(tmp_path, force=True)
        assert json.loads((tmp_path / "config.json").read_bytes())["format_version"] == version
        assert Policy.from_pretrained(tmp_path).decide(schema.example()) == policy.decide(schema.example())
    assert flat.to_json().keys() == {"facts", "inputs", "ignored"}
    assert flat.read({"objects": [{"x": 0.5}], "options": {"a": {"y": 1}}}).rows.tolist() == [[0.5, 1]]


@pytest.mark.slow
def test_each_released_format_gives_its_answer(shared):
    folders = sorted(shared.glob("formats/*/model"))
    assert folders
    for folder in folders:
        policy = Policy.from_pretrained(folder)
        answer = json.loads((folder / "answer.json").read_bytes())
        assert policy.decide(policy.example) == (answer["choice"], pytest.approx(answer["probabilities"], abs=1e-6))
