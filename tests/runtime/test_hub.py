"""The unmodified hub client against a stand-in. It reads HF_ENDPOINT at import, so each call is a process."""

import json

import pytest
from helpers import OFFERS, example, random_policy, run_python
from huggingface_hub import ModelCard
from stand_in_hub import TOKEN, Hub, Repo

from policy_lab.data.dataset import DataSet
from structured_policy import Policy

PUBLISHED = {
    *("model.safetensors", "config.json", "README.md", "scores.json", "curve.svg"),
    *("LICENSE", "structured_policy.py", "predict_tiny.py", "example.json"),
}
PREDICT = ("predict_tiny.py", "--request", "example.json", "--model")
PUBLISH = ("-m", "policy_lab", "publish")


@pytest.fixture
def hub():
    hub = Hub()
    yield hub
    hub.stop()


@pytest.fixture
def client(hub, tmp_path):
    def run(*arguments, token=TOKEN, **options):
        outcome = run_python(*arguments, HF_ENDPOINT=hub.url, HF_HOME=str(tmp_path / "hf"), HF_TOKEN=token, **options)
        assert not token or token not in outcome.out + outcome.err
        return outcome

    return run


def add(hub, name, files, private=False):
    return hub.repos.setdefault(("model", name), Repo(private)).commit(files)


def test_one_publish_is_one_commit_that_runs_by_itself(hub, client, pacman, tmp_path):
    pacman.save_pretrained(tmp_path / "model")
    (tmp_path / "model/secret.env").write_text("mine")
    assert "/owner/name/commit/" in client(*PUBLISH, tmp_path / "model", "owner/name").out
    _, files = hub.repos["model", "owner/name"].commits.values()
    assert files.keys() == PUBLISHED | {".gitattributes"}
    [pellets, _] = ModelCard(files["README.md"].decode()).data.eval_results
    assert pellets.metric_value == pytest.approx(json.loads(files["scores.json"])["mean"]["pellets"])

    empty = tmp_path / "empty"
    empty.mkdir()
    for name in ("structured_policy.py", "predict_tiny.py", "example.json"):
        (empty / name).write_bytes(files[name])
    hub.requests.clear()
    answer = client("predict_tiny.py", "--request", "example.json", cwd=empty, token="").json()
    assert answer == pacman.decide(json.loads(files["example.json"]))._asdict()
    assert any(path.endswith("model.safetensors") for path in hub.requests)
    assert not any(path.endswith(".py") for path in hub.requests)


def test_private_stays_private(hub, client, pacman):
    push = (
        "from structured_policy import Policy; Policy.from_pretrained('pacman').push_to_hub('owner/name', private=True)"
    )
    assert client("-c", push).status == 0
    assert "private" in client(*PREDICT, "owner/name", token="").refusal()
    assert client(*PREDICT, "owner/name").json()["choice"] == pacman.decide(example()).choice
    add(hub, "owner/open", {})
    assert "is public" in client(*PUBLISH, "pacman", "owner/open", "--private").refusal()
    assert len(hub.repos["model", "owner/open"].commits) == 1


def test_a_dry_run_and_a_missing_token_upload_nothing(hub, client):
    listed = client(*PUBLISH, "pacman", "owner/name", "--dry-run", token="").out
    assert all(name in listed for name in PUBLISHED) and not hub.requests
    assert "needs a token" in client(*PUBLISH, "pacman", "owner/name", token="").refusal()
    assert "valid token" in client(*PUBLISH, "pacman", "owner/name", token="hf_wrong").refusal()
    assert not hub.repos


def test_revisions_and_the_cache(hub, client, pacman):
    old = pacman
    new = random_policy(pacman.schema)
    sha = add(hub, "owner/name", old.files())
    assert client(*PREDICT, "owner/name").json() == old.decide(example())._asdict()
    add(hub, "owner/name", new.files())
    assert client(*PREDICT, "owner/name", "--revision", sha).json() == old.decide(example())._asdict()
    assert "no such revision" in client(*PREDICT, "owner/name", "--revision", "v9").refusal()
    answer = client(*PREDICT, "owner/name").json()
    assert answer == new.decide(example())._asdict()
    assert not any("/resolve/main/" in path for path in hub.requests)

    hub.requests.clear()
    assert client(*PREDICT, "owner/name", HF_HUB_OFFLINE="1").json() == answer and not hub.requests
    hub.broken = True
    assert client(*PREDICT, "owner/name").json() == answer
    hub.requests.clear()
    assert "status 503), and this model is not in the cache" in client(*PREDICT, "owner/other").refusal()
    assert hub.requests.count("/api/models/owner/other") == 1  # no retries
    hub.stop()
    assert client(*PREDICT, "owner/name").json() == answer
    assert "cannot be reached" in client(*PREDICT, "owner/other").refusal()


def test_other_repositories_get_their_own_messages(hub, client):
    add(hub, "owner/bert", {"config.json": b'{"model_type": "bert"}', "model.safetensors": b"gigabytes"})
    assert "other kind of model" in client(*PREDICT, "owner/bert").refusal()
    assert not any(path.endswith("model.safetensors") for path in hub.requests)
    assert "no such repository" in client(*PREDICT, "owner/none").refusal()


def test_a_model_without_an_example_is_published_with_one():
    policy = random_policy(OFFERS)
    assert policy.decide(json.loads(policy.hub_files("owner/name")["example.json"])).choice
    with pytest.raises(ValueError, match="a hub id is owner/name"):
        policy.hub_files('owner/x"; import os #')


def test_a_data_set_goes_up_and_comes_back(client, small_data, tmp_path):
    from datasets import load_dataset

    assert "/commit/" in client(*PUBLISH, small_data.folder, "owner/data").out
    assert client("download_data.py", "--repo", "owner/data", "--out", tmp_path / "back").status == 0
    assert DataSet.open(tmp_path / "back").files() == small_data.files()
    assert list(load_dataset(str(tmp_path / "back"), cache_dir=str(tmp_path))) == ["train", "validation", "test"]
    assert client("-m", "policy_lab", "score", "--data", "owner/data", "--json").json()["decisions"] == 300


def test_a_page_becomes_a_static_space(hub, client, tmp_path):
    page = tmp_path / "explorer.html"
    page.write_text("<title>replay</title>")
    assert "/commit/" in client(*PUBLISH, page, "owner/replay").out
    _, files = hub.repos["space", "owner/replay"].commits.values()
    assert files["index.html"] == page.read_bytes() and b"sdk: static" in files["README.md"]


def latest(hub, kind, name):
    return list(hub.repos[kind, name].commits.values())[-1]


def test_publishing_again_removes_our_stale_files_and_no_others(hub, client, pacman, tmp_path):
    add(hub, "owner/name", {**pacman.hub_files("owner/name"), "notes.md": b"mine"})
    add(hub, "owner/foreign", {"scores.json": b"mine"})
    Policy(pacman.schema, pacman.weights).save_pretrained(tmp_path / "bare")
    for name in ("owner/name", "owner/foreign"):
        assert client(*PUBLISH, tmp_path / "bare", name).status == 0
    assert latest(hub, "model", "owner/name").keys() == PUBLISHED - {"scores.json", "curve.svg"} | {"notes.md"}
    assert latest(hub, "model", "owner/foreign")["scores.json"] == b"mine"


def test_a_card_that_was_published_before_gets_the_new_id(pacman):
    card = pacman.hub_files("first/name")["README.md"].decode() + "Unlike first/name-2."
    again = pacman.with_companions(card=card).hub_files("second/name")["README.md"]
    assert again == pacman.hub_files("second/name")["README.md"] + b"Unlike first/name-2."
    assert b'from_pretrained("second/name")' in again


def test_many_shards_go_up_in_several_commits_and_the_manifest_last(hub, client):
    old = {"dataset.json": b"old", "data/train.parquet": b"", "data/test-000200.parquet": b"", "data/mine.parquet": b""}
    hub.repos.setdefault(("dataset", "owner/data"), Repo()).commit(old)
    files = {"dataset.json": b"new"} | {f"data/train-{number:06}.parquet": b"shard" for number in range(120)}
    upload = f"from structured_policy import hub_upload; hub_upload('owner/data', 'dataset', {files}, private=False)"
    assert client("-c", upload).status == 0
    commits = list(hub.repos["dataset", "owner/data"].commits.values())
    assert [each["dataset.json"] for each in commits] == [b"old", b"old", b"old", b"new"]
    assert commits[-1] == files | {"data/mine.parquet": b""}


def test_a_failed_update_leaves_the_cached_model_in_place(hub, client, pacman):
    add(hub, "owner/name", pacman.files())
    answer = client(*PREDICT, "owner/name").json()
    add(hub, "owner/name", random_policy(pacman.schema).files())
    hub.pages = {"model.safetensors": 200}
    assert client(*PREDICT, "owner/name").json() == answer
    hub.pages = {}
    add(hub, "owner/name", {"model.safetensors": b"half"})
    assert "damaged" in client(*PREDICT, "owner/name").refusal()
    hub.pages = {"/": 200}
    assert client(*PREDICT, "owner/name").json() == answer


@pytest.mark.parametrize(("part", "status"), [("/", 200), ("/", 502), ("validate-yaml", 502), ("/commit/", 200)])
def test_a_web_page_in_place_of_a_reply_is_one_line(hub, client, part, status):
    hub.pages = {part: status}
    assert "the hub is not answering" in client(*PUBLISH, "pacman", "owner/name").refusal()


def test_a_rejected_card_is_one_line(client, pacman, tmp_path):
    pacman.with_companions(card="---\nlicense: mine\n---\n").save_pretrained(tmp_path / "model")
    refusal = client(*PUBLISH, tmp_path / "model", "owner/name").refusal()
    assert "README.md" in refusal and '"license" must be one of' in refusal
