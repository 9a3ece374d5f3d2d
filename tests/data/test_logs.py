"""Reading logs: their forms, their labels and groups, sets of objects, and review files."""

import csv
import gzip
import json

import numpy as np
import pytest
from helpers import read_lines, write_lines
from table_helpers import as_seen_by_training, facts, model_of, read, save

from policy_lab.data.tables.reading import read_unreviewed
from policy_lab.predict import predict_table
from policy_lab.review import review
from policy_lab.score import score
from structured_policy import PolicyError


def entries(count=30, objects=False):
    rng = np.random.default_rng(0)
    made = []
    for number in range(count):
        options = {name: {"gap": int(rng.integers(50))} for name in ("right", "left")}
        state = {"speed": int(rng.integers(9)), "options": options}
        if objects:
            kinds = rng.choice(["rock", "coin"], number % 4).tolist()
            state["objects"] = [{"id": 7 * number, "kind": kind, "at": {"x": rng.normal()}} for kind in kinds]
        made.append({"state": state, "choice": str(rng.choice(list(options)))})
    return made


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(entries())),
        ("a.json", json.dumps(entries(), indent=2).encode("utf-16")),
        ("a.jsonl", "".join(json.dumps(entry, indent=1) + "\n" for entry in entries())),
        ("a.jsonl.gz", gzip.compress(as_lines(entries()).encode())),
        ("a.txt", as_lines(entries())),
        ("a.log", as_lines(entry | {"reviewed": True} for entry in entries())),
        ("a.jsonl", as_lines({**entry["state"], "choice": entry["choice"]} for entry in entries())),
    ],
    ids=range(7),
)
def test_a_log_in_any_form(tmp_path, name, content):
    clean = read(write_lines(tmp_path / "clean.jsonl", entries()))
    assert as_seen_by_training(read(tmp_path / name, content)) == as_seen_by_training(clean)
    assert as_seen_by_training(read(tmp_path / name, model=model_of(clean))) == as_seen_by_training(clean)


def test_an_array_may_be_larger_than_a_request_and_its_faults_have_lines(tmp_path):
    padded = [entry | {"note": "x" * 50_000} for entry in entries()]
    assert len(read(tmp_path / "a.json", json.dumps(padded)).decisions) == 30
    text = "[\n" + ",\n".join(map(json.dumps, entries())) + "\n]"
    with pytest.raises(PolicyError, match="line 4: choice: 'up' is not one"):
        read(tmp_path / "a.json", text.replace(json.dumps(entries()[2]), json.dumps(entries()[2] | {"choice": "up"})))
    with pytest.raises(PolicyError, match="not closed"):
        read(tmp_path / "a.json", text[:-20])


@pytest.mark.parametrize("where", ["line", "state"])
def test_a_logs_group_and_weight(tmp_path, where):
    made = entries()
    for number, entry in enumerate(made):
        (entry if where == "line" else entry["state"]).update(user_id=f"u{number % 6}", n=number)
    found = read(write_lines(tmp_path / "a.jsonl", made), weight="n")
    again = read(tmp_path / "a.jsonl", model=model_of(found))
    for each in (found, again):
        assert each.grouped and each.decisions.groups.tolist() == [number % 6 for number in range(30)]
        assert each.decisions.weights.tolist() == list(range(30))
    assert list(facts(found)) == ["option", "gap", "speed"]


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        (lambda number: {"gap": f"{number}.5"}, "line 1, field 'gap': .* without quotes"),
        (lambda number: {"available": number % 3 > 0}, "leave unavailable options out"),
        (lambda number: {"text": f"荷物{number}がまだ届きません"}, "free text is not a fact"),
    ],
)
def test_what_a_model_could_not_read_from_a_request_is_refused(tmp_path, fact, message):
    made = [{"state": {"options": {"a": fact(2 * n), "b": fact(2 * n + 1)}}, "label": "ab"[n % 2]} for n in range(30)]
    with pytest.raises(PolicyError, match=message):
        read(write_lines(tmp_path / "a.jsonl", made))


def test_clicks_in_a_log(tmp_path):
    made = [entry | {"seen": [[], ["left"], ["left", "right"]][number % 3]} for number, entry in enumerate(entries())]
    found = read(write_lines(tmp_path / "a.jsonl", made), clicks="seen")
    assert found.decisions.labels.tolist() == [0, 1, 0.5, 0.5] * 10 and found.decisions.ids[:3].tolist() == [2, 3, 5]


def test_objects_are_a_set_with_facts_of_their_own(tmp_path):
    made = entries(objects=True)
    found = read(write_lines(tmp_path / "a.jsonl", made))
    assert [(fact.name, fact.type) for fact in found.schema.object_facts] == [("at.x", "number"), ("kind", "category")]
    assert found.decisions.objects.counts.tolist() == [number % 4 for number in range(30)]
    model = model_of(found)
    expected = -np.mean([np.log(model.decide(entry).probabilities[entry["choice"]]) for entry in made])
    assert score(tmp_path / "a.jsonl", model=model)["cross_entropy"] == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(
        found.decisions.scores(model), read(tmp_path / "a.jsonl", model=model).decisions.scores(model)
    )
    assert [fact.name for fact in read(tmp_path / "a.jsonl", ignore="objects.kind").schema.object_facts] == ["at.x"]
    blind = read(tmp_path / "a.jsonl", ignore="objects")
    assert not blind.schema.object_facts and model_of(blind).decide(made[3]).choice in ("left", "right")


@pytest.mark.parametrize(
    ("objects", "message"),
    [([{"kind": 3}], "line 6: kind: expected text"), ([{}] * 1025, "line 6: 1,025 objects"), (4, "on some lines only")],
)
def test_bad_objects(tmp_path, objects, message):
    made = entries(objects=True)
    made[5]["state"]["objects"] = objects
    with pytest.raises(PolicyError, match=message):
        read(write_lines(tmp_path / "a.jsonl", made))


def numbered_model(tmp_path):
    """As a model from before there were sets of objects: its facts are objects.0.kind and so on."""
    made = entries(objects=True)
    for entry in made:
        entry["state"]["objects"] = dict(enumerate(entry["state"]["objects"]))
    model = model_of(read(write_lines(tmp_path / "numbered.jsonl", made)))
    assert "objects.0.kind" in [fact.name for fact in model.schema.facts] and not model.schema.object_facts
    return model


@pytest.mark.parametrize("name", ["review.jsonl", "review.csv"])
@pytest.mark.parametrize("numbered", [False, True])
def test_a_review_file_keeps_its_objects(tmp_path, name, numbered):
    made = entries(objects=True)
    log = write_lines(tmp_path / "a.jsonl", made)
    model = numbered_model(tmp_path) if numbered else model_of(read(log))
    expected = [model.decide(entry).probabilities["right"] for entry in made]
    path = review(log, tmp_path / name)
    if name.endswith(".csv"):
        assert [answer["probabilities"]["right"] for answer in predict_table(path, model=model)] == pytest.approx(
            expected
        )
        rows = csv.DictReader(path.read_text().splitlines())
        save(path, [row | {"reviewed": "x" * (int(row["decision"]) <= 8 and row["option"] == "left")} for row in rows])
    else:
        write_lines(path, [entry | {"reviewed": "left" if n < 8 else None} for n, entry in enumerate(read_lines(path))])
    reviewed = read(path, model=model).decisions
    assert reviewed.labels.tolist() == [0, 1] * 8
    parts = (reviewed, read_unreviewed(path, {}, model))
    found = np.concatenate([np.exp(part.log_softmax(part.scores(model)))[::2] for part in parts])
    assert found == pytest.approx(expected, abs=1e-6)
    assert read(path).decisions.objects.counts.tolist() == [0, 1, 2, 3] * 2
    assert read_unreviewed(log, {}, model) is None
