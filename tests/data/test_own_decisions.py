"""From a table, a log or recorded play to a model that is used like any other."""

import csv
import gzip
import json

import httpx
import numpy as np
import polars
import pytest
from doors import Doors
from helpers import call, example, read_lines, write_lines
from trips import as_text, trips, true_cross_entropy

from policy_lab.collect import collect
from policy_lab.data.tables.reading import read_labelled
from policy_lab.evaluate import evaluate
from policy_lab.report.cards import plain
from policy_lab.review import review
from policy_lab.score import score
from policy_lab.train import train
from policy_lab.train.fitting.folds import split_into_folds
from structured_policy import Policy, PolicyError

TEST_ROWS = trips(1500, seed=1)


def write_table(path, rows):
    path.write_text(as_text(rows))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trips")
    train(folder / "model", data=write_table(folder / "trips.csv", trips(1500)))
    return folder / "model"


def test_a_table_trains_to_near_the_true_rule(model, tmp_path, cli):
    report = cli("score", "--model", model, "--data", write_table(tmp_path / "test.csv", TEST_ROWS), "--json").json()
    assert report["cross_entropy"] < true_cross_entropy(TEST_ROWS) + 0.04
    assert report["calibration_error"] < 0.05


def test_predict_takes_the_table_and_agrees_with_requests(model, tmp_path, cli):
    rows = [{key: row[key] for key in row if key != "chosen"} | {"note": "=1+1"} for row in TEST_ROWS[:40]]
    table = write_table(tmp_path / "new.csv", rows[::-1])
    first = cli("predict", "--model", model, "--data", table).lines()[-1]
    mine = [row for row in rows if row["decision"] == 1]
    options = {row["option"]: {"cost": row["cost"], "minutes": row["minutes"] or None} for row in mine}
    state = {"person_id": 99, "rain": mine[0]["rain"] == "true", "purpose": mine[0]["purpose"], "options": options}
    choice, probabilities = Policy.from_pretrained(model).decide(state)
    assert first == {"decision": "1", "choice": choice, "probabilities": pytest.approx(probabilities, abs=1e-9)}

    assert cli("predict", "--model", model, "--request", table, "--out", tmp_path / "out.csv").status == 0
    written = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["cost"] for row in written] == [str(row["cost"]) for row in rows[::-1]]
    assert float(written[-1]["probability"]) == pytest.approx(probabilities[rows[0]["option"]])
    assert written[0]["note"] == "'=1+1"
    assert "already exists" in cli("predict", "--model", model, "--data", table, "--out", table).refusal()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"purpose": "wrok"}, "row 2: the 'purpose' 'wrok' was not seen in training; did you mean 'work'?"),
        ({"option": "plane"}, "row 2: the option 'plane' was not seen"),
        ({"cost": ""}, "row 2: 'cost' is empty"),
    ],
)
def test_what_the_model_never_saw_is_reported_with_its_row(model, tmp_path, cli, change, message):
    table = write_table(tmp_path / "new.csv", [TEST_ROWS[0] | change, *TEST_ROWS[1:20]])
    assert message in cli("predict", "--model", model, "--data", table).refusal()


def test_a_misspelt_optional_column_is_not_read_as_absent(model, tmp_path, cli):
    (table := tmp_path / "new.csv").write_text(as_text(TEST_ROWS[:20]).replace("minutes", "minuets"))
    assert "did you mean 'minuets'" in cli("predict", "--model", model, "--data", table).refusal()


def test_a_long_table_without_its_options_is_not_read_as_wide(model, tmp_path, cli):
    (table := tmp_path / "new.csv").write_text(as_text(TEST_ROWS[:20]).replace("option", "optoin"))
    assert "did you mean 'optoin'" in cli("predict", "--model", model, "--data", table).refusal()


def test_a_model_of_other_options_cannot_play(model, cli):
    assert "other values of 'option'" in cli("evaluate", "--game", "pacman", "--player", model).refusal()


def test_shuffled_rows_give_the_same_weights(tmp_path):
    rows = trips(15)
    one = train(tmp_path / "a", data=write_table(tmp_path / "a.csv", rows))
    other = train(tmp_path / "b", data=write_table(tmp_path / "b.csv", rows[1::2] + rows[::2]))
    assert one.files()["model.safetensors"] == other.files()["model.safetensors"]


def test_values_at_any_scale_with_one_to_thousands_of_options(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for decision, count in enumerate([1, 2000, *rng.integers(1, 9, 150)]):
        for number, (x, y) in enumerate(rng.normal(size=(count, 2))):
            rows.append(
                {"decision": decision, "option": f"{decision}-{number}", "x": x, "y": y, "value": 1e6 * (x - y)}
            )
    policy = train(tmp_path / "model", data=(table := write_table(tmp_path / "a.csv", rows)), minutes=0.1)
    assert score(table, model=policy)["agreement"] > 0.9
    assert policy.decide({"options": {"new": {"x": 1, "y": 0}, "names": {"x": 0, "y": 1}}}).choice == "new"


def test_a_group_stays_in_one_split(tmp_path):
    decisions = read_labelled(write_table(tmp_path / "a.csv", trips(200)), {"group": "person_id"}).decisions
    held = split_into_folds(decisions, grouped=True, count=5, used=5).fold_of == 0
    assert held.sum() == 40 and not set(decisions.groups[held]) & set(decisions.groups[~held])


def logged_call(number, rng):
    tier, size = str(rng.choice(["free", "paid"])), int(rng.integers(100))
    state = {"request_id": f"r{number}", "sent": number * 7 % 50, "ticket": {"tier": tier, "size": size}}
    choice = "human" if tier == "paid" and size > 50 else "bot"
    request = {
        "model": "big",
        "state": state,
        "questions": {"route": {"type": "choice", "criteria": {"bot": None, "human": None}}},
    }
    answer = {"type": "choice", "choice": choice, "probabilities": {"bot": 0.1, "human": 0.1, choice: 0.9}}
    return {"request": request, "response": {"answers": {"route": answer}}}


def test_logged_calls_train_a_model_that_serves_the_same_calls(tmp_path, start_server):
    rng = np.random.default_rng(0)
    log = write_lines(tmp_path / "calls.jsonl", [logged_call(number, rng) for number in range(300)])
    policy = train(tmp_path / "router", data=log, ignore=["sent"], minutes=0.1)
    assert [fact.name for fact in policy.schema.facts] == ["option", "ticket.size", "ticket.tier"]
    agreed = 0
    with httpx.Client(base_url=start_server("--model", tmp_path / "router")[0], trust_env=False) as http:
        for line in (logged_call(number, rng) for number in range(1000, 1100)):
            answers = http.post("/v1/systemone", json=line["request"]).json()["answers"]
            agreed += answers["route"]["choice"] == line["response"]["answers"]["route"]["choice"]
    assert agreed >= 95


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({**example(), "choice": "down"}, "line 2: choice: 'down' is not one of the options"),
        (example(), "line 2: the label 'choice' is missing"),
        ({"state": {**example()["state"], "lives": "two"}, "choice": "up"}, "line 2: lives: expected a number"),
        ({"state": "a ghost is near", "choice": "up"}, "line 2: state: free text is not a fact"),
    ],
)
def test_a_bad_line_of_a_log(tmp_path, second, message):
    with pytest.raises(PolicyError, match=message):
        train(tmp_path / "model", data=write_lines(tmp_path / "a.jsonl", [{**call(), "choice": "up"}, second]))
    assert not (tmp_path / "model").exists()


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("play") / "play.jsonl"
    evaluate("pacman", "pacman", [1000], record=path, clock="lockstep")
    return path


def test_review_puts_failures_then_doubts_first(recording, tmp_path):
    entries = read_lines(review(recording, tmp_path / "review.jsonl"))
    assert len(entries) == len(read_lines(recording)) and all(entry["reviewed"] is None for entry in entries)
    assert [entry["outcome"]["decisions_to_failure"] for entry in entries[:6]] == [0, 0, 0, 1, 1, 1]
    doubts = [entry["outcome"]["confidence"] for entry in entries[90:]]
    assert doubts == sorted(doubts)


@pytest.mark.parametrize("name", ["review.jsonl", "review.csv"])
def test_only_reviewed_labels_are_trained_on(recording, tmp_path, pacman, name):
    path = review(recording, tmp_path / name)
    with pytest.raises(PolicyError, match="nothing is reviewed yet"):
        train(tmp_path / "model", data=path, start="pacman")
    if name.endswith(".csv"):
        rows = list(csv.DictReader(path.read_text().splitlines()))
        wrong = {
            row["decision"]: row
            for row in rows
            if int(row["decision"]) <= 5 and row["option"] != row["outcome.recorded"]
        }
        write_table(path, [row | {"reviewed": "x" * (wrong.get(row["decision"]) is row)} for row in rows])
    else:
        entries = read_lines(path)
        for entry in entries[:5]:
            entry["reviewed"] = max(entry["state"]["options"].keys() - {entry["outcome"]["recorded"]})
        write_lines(path, entries)
    before, after = (score(path, model=each) for each in (pacman, train(tmp_path / "model", data=path, start="pacman")))
    assert (before["decisions"], before["agreement"]) == (5, 0) and after["cross_entropy"] < before["cross_entropy"]
    assert after["agreement"] >= 0.6
    assert evaluate("pacman", tmp_path / "model", [1])["mean"]["pellets"] > 0
    assert not any("outcome" in fact.name for fact in train(tmp_path / "anew", data=path).schema.facts)


def test_a_data_set_trains_without_its_game(small_data, tmp_path):
    report = score(small_data.folder, model=train(tmp_path, data=small_data.folder, minutes=0.1))
    assert report["cross_entropy"] < report["baselines"]["uniform"]["cross_entropy"]


def test_an_empty_split_is_one_line(tmp_path, cli):
    collect(Doors, tmp_path, decisions=50, workers=1)
    manifest = json.loads((tmp_path / "dataset.json").read_text())
    manifest["splits"]["test"]["decisions"] = 0
    (tmp_path / "dataset.json").write_text(json.dumps(manifest))
    assert "test split has no decisions" in cli("score", "--data", tmp_path).refusal()


def test_a_dataframe_trains(tmp_path):
    rows = trips(15)
    from_file = train(tmp_path / "a", data=write_table(tmp_path / "a.csv", rows))
    from_frame = train(tmp_path / "b", data=polars.read_csv(tmp_path / "a.csv"))
    assert from_file.files()["model.safetensors"] == from_frame.files()["model.safetensors"]


def test_names_stay_text_in_a_card():
    assert plain("<b>[a](http://x) | *b*\n# c_d") == r"\<b\>\[a\](http\://x) \| \*b\* \# c_d"


@pytest.mark.slow
def test_real_travel_choices(shared, tmp_path):
    policy = train(tmp_path, data=shared / "choices/modecanada-train.csv", device="cpu")
    assert score(shared / "choices/modecanada-test.csv", model=policy)["cross_entropy"] <= 0.57


@pytest.mark.slow
def test_the_real_games_logs(shared, tmp_path):
    trace = gzip.decompress((shared / "pacman/traces/greedy-lockstep-0ms-seed107.jsonl.gz").read_bytes())
    (log := tmp_path / "log.jsonl").write_bytes(trace)
    policy = train(tmp_path / "model", data=log)
    assert score(log, model=policy)["agreement"] > 0.8
    assert len(policy.decide_many(map(json.loads, (shared / "pacman/requests.jsonl").read_bytes().splitlines()))) > 300
