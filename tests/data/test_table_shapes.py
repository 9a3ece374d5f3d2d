"""Wide tables, plain rows, workbooks, DataFrames and rankings read as the long table does. Changes give shares."""

import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from table_helpers import (
    CLEAN,
    ROWS,
    TAKEN,
    answers,
    as_seen_by_training,
    facts,
    model_of,
    read,
    save,
    values,
    with_column,
    without,
)
from trips import as_text

from policy_lab.data.tables.reading import read_labelled
from policy_lab.predict import predict_shares, predict_table
from policy_lab.score import score
from structured_policy import PolicyError

MODES = ("bike", "bus", "car", "train")
CODES = {"bus": 1, "car": 2, "train": 3, "bike": 4}


def wide(header="{option}_{fact}", label=str, available=None, rows=ROWS):
    """With `available`, an option that is not on offer has zeros in its columns; otherwise they are empty."""
    table = {}
    for row in rows:
        shared = {name: row[name] for name in ("person_id", "rain", "purpose")}
        nothing = {
            header.format(option=mode, fact=fact, code=CODES[mode]): 0 if available else ""
            for mode in MODES
            for fact in filter(None, ("cost", "minutes", available))
        }
        line = table.setdefault(row["decision"], {**shared, **nothing, "choice": label(TAKEN[row["decision"]])})
        for fact in filter(None, ("cost", "minutes", available)):
            line[header.format(option=row["option"], fact=fact, code=CODES[row["option"]])] = row.get(fact, 1)
    return list(table.values())


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read(tmp_path_factory.mktemp("clean") / "long.csv", CLEAN)


def probabilities(given):
    return [{name.lower(): round(p, 9) for name, p in answer["probabilities"].items()} for answer in given]


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (wide(), {}),
        (wide("{fact}.{option}"), {}),
        (wide("{fact} ({option})", str.title), {}),
        (as_text(wide(available="av")).upper(), {}),
        (wide("{fact}_{option}", CODES.get, "avail"), {"options": "1=bus,2=car,3=train,4=bike"}),
        (
            wide("{fact}{code}", lambda name: f"{CODES[name]}.0"),
            {"options": {code: name for name, code in CODES.items()}},
        ),
        (wide(available="open"), {"available": "open"}),
        (as_text(wide()).replace("choice", "mode"), {"chosen": "mode"}),
        ("Survey of 1998\n\n" + as_text(wide()).replace(",", ";").replace(".", ","), {}),
        (as_text(wide()).replace("_cost", "Cost").replace("_minutes", "Minutes"), {}),
        ([{"decision": 60 - n, **row} for n, row in enumerate(wide()[::-1])][::-1], {}),
        (
            [
                row | {f"chosen_{mode}": int(mode == TAKEN[n]) for mode in MODES}
                for n, row in enumerate(without("choice", rows=wide()), 1)
            ],
            {},
        ),
    ],
    ids=range(12),
)
def test_a_wide_table_reads_scores_and_predicts_as_the_long_one(tmp_path, clean, rows, flags):
    found = read(tmp_path / "a.csv", rows, **flags)
    assert as_seen_by_training(found) == as_seen_by_training(clean)
    assert "Read as a wide table" in found.notes[0]
    long = save(tmp_path / "long.csv", CLEAN)
    predict_table(tmp_path / "a.csv", model=model_of(found), out=tmp_path / "out.csv")
    assert as_seen_by_training(read(tmp_path / "out.csv", **flags)) == as_seen_by_training(clean)
    model = model_of(found)
    expected = score(long, model=model_of(clean))["cross_entropy"]
    assert [score(path, model=model)["cross_entropy"] for path in (tmp_path / "a.csv", long)] == pytest.approx(
        [expected] * 2
    )
    assert probabilities(predict_table(tmp_path / "a.csv", model=model)) == probabilities(
        predict_table(long, model=model)
    )


def test_a_model_of_a_long_table_answers_a_wide_one_and_writes_it_back(tmp_path, clean):
    model = model_of(clean)
    given = answers(tmp_path / "a.csv", without("choice", rows=wide()), model, out=tmp_path / "out.csv")
    assert probabilities(given) == probabilities(answers(tmp_path / "b.csv", CLEAN, model))
    for answer, row in zip(given, csv.DictReader((tmp_path / "out.csv").read_text().splitlines()), strict=True):
        assert [float(row[f"probability.{mode}"]) for mode in MODES] == [
            answer["probabilities"].get(mode, 0) for mode in MODES
        ]


def test_options_that_lack_a_fact_or_are_never_chosen(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        {"choice": ["car", "car pool", "none"][number % 3], "has_car": number % 2}
        | {name: rng.integers(1, 99) for name in ("CAR_TT", "CAR_FEE", "CAR_POOL_TT", "TAXI_TT", "TOTAL_TT")}
        for number in range(30)
    ]
    assert list(read(tmp_path / "a.csv", rows[::3] + rows[1::3]).columns["wide"]) == ["car", "car pool", "TAXI"]
    found = read(tmp_path / "a.csv", rows, options="car,car pool,none,TAXI")
    assert found.columns["wide"] == {"car": ["TT", "FEE"], "car pool": ["TT"], "none": [], "TAXI": ["TT"]}
    assert [name for name, fact in facts(found).items() if fact.source == "shared"] == ["has_car", "TOTAL_TT"]
    assert np.array_equal(values(found, "FEE")[:4], [rows[0]["CAR_FEE"], *[np.nan] * 3], equal_nan=True)
    with pytest.raises(PolicyError, match="no column holds 'TT' for 'car'"):
        answers(tmp_path / "b.csv", without("CAR_TT", rows=rows), model_of(found))


def test_a_model_goes_on_ignoring_an_options_columns(tmp_path):
    rows = [row for row in wide() if row["choice"] != "bike"]
    found = read(tmp_path / "a.csv", rows, ignore="bike_cost,bike_minutes")
    assert all("bike" not in answer["probabilities"] for answer in answers(tmp_path / "b.csv", rows, model_of(found)))


def test_numbered_options_and_numbered_facts(tmp_path):
    rng = np.random.default_rng(0)
    rows = [{f"{fact}{number}": rng.random() for fact in "xy" for number in (1, 2)} for _ in range(30)]
    found = read(tmp_path / "a.csv", with_column("choice", lambda number, _: f"alt{number % 2 + 1}", rows))
    assert found.columns["wide"] == {"alt1": ["x", "y"], "alt2": ["x", "y"]}
    assert answers(tmp_path / "b.csv", rows, model_of(found))[0]["probabilities"].keys() == {"alt1", "alt2"}
    classes = [row | {"x3": rng.random(), "class": number % 2 + 1} for number, row in enumerate(rows)]
    assert read(tmp_path / "a.csv", classes).columns["wide"] == {"1": [], "2": []}


def changed_row(rows, number, **cells):
    return [row | cells if index + 2 == number else row for index, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (
            wide(label=CODES.get),
            {},
            "'choice' holds 1, 2, 3, 4, and the headers name bike, bus, car, train; .* --options",
        ),
        (wide("{fact}{code}", lambda name: CODES[name] - 1), {}, "say which is which"),
        (wide(label=lambda name: name.replace("train", "rail")), {}, "--options bike bus car rail=NAME"),
        (changed_row(wide(), 9, choice="trian"), {}, "say which is which"),
        (
            changed_row(wide(label=CODES.get), 9, choice=0),
            {"options": "1=bus,2=car,3=train,4=bike"},
            "row 9, column 'choice': '0' is none",
        ),
        (wide(label=CODES.get), {"options": "1=bus,2=car,3=train"}, "'bike' has an option's columns"),
        (changed_row(wide(), 9, choice=""), {}, "row 9, column 'choice': the label is missing"),
        (changed_row(wide(), 2, car_cost="cheap"), {}, "row 2, column 'car_cost': expected a number"),
        (changed_row(wide(available="av"), 2, train_av=0), {}, "row 2: the chosen option 'train' is not available"),
        (without("choice", rows=wide()), {}, "no label column"),
        (CLEAN.replace("decision,option", "case,alt"), {}, "--decision case --option NAME"),
        (
            as_text(with_column("chosen", lambda _, row: TAKEN[row["decision"]])).replace(
                "decision,option", "case,alt"
            ),
            {},
            "--decision case",
        ),
        (CLEAN.replace("option", "optoin"), {}, "did you mean 'optoin'"),
        (wide(label=lambda _: ""), {}, "row 2, column 'choice': the label is missing"),
    ],
    ids=range(14),
)
def test_what_is_unclear_in_a_wide_table_is_asked_by_name(tmp_path, rows, flags, message):
    with pytest.raises(PolicyError, match=message):
        read(tmp_path / "a.csv", rows, **flags)


@given(
    st.lists(st.sampled_from(["car", "car_pool", "Bus", "air", "vélo", "alt1", "alt10"]), min_size=2, unique=True),
    st.lists(st.sampled_from(["TT", "cost", "wait_time", "x1"]), min_size=1, unique=True),
    st.sampled_from(["{0}_{1}", "{1}.{0}", "{0} {1}", "{1}[{0}]", "{0}:{1}"]),
)
def test_headers_come_apart_as_they_were_put_together(options, names, form):
    rng = np.random.default_rng(0)
    columns = {form.format(option, name): rng.random(8) for option in options for name in names}
    found = read_labelled(pl.DataFrame({**columns, "choice": (options * 4)[:8]}), {})
    assert found.columns["wide"] == dict.fromkeys(options, names)
    for name in names:
        own = found.decisions.options == found.decisions.option_names.index(options[0])
        assert values(found, name)[own].tolist() == columns[form.format(options[0], name)].tolist()


@pytest.mark.parametrize("labels", [("setosa", "virginica", "other"), (1, 2, 3), ("yes", "no")])
def test_plain_rows_read_as_a_long_table_of_shared_facts(tmp_path, labels):
    rng = np.random.default_rng(0)
    names = ("sepal_length", "sepal_width", "petal_length", "petal_width", "x1", "x2", "x3")[
        : 4 if len(labels) == 2 else 7
    ]
    rows = [{name: rng.integers(99) for name in names} | {"kind": rng.choice(labels)} for _ in range(40)]
    long = [
        {"decision": n, "option": label, "chosen": row["kind"], **row} for n, row in enumerate(rows) for label in labels
    ]
    found = read(tmp_path / "a.csv", rows, label="kind")
    assert as_seen_by_training(found) == as_seen_by_training(read(tmp_path / "b.csv", without("kind", rows=long)))
    model = model_of(found)
    given = answers(tmp_path / "c.csv", without("kind", rows=rows), model)
    assert probabilities(given) == probabilities(predict_table(tmp_path / "b.csv", model=model))
    assert score(tmp_path / "a.csv", model=model)["decisions"] == 40


def workbook(path, **sheets):
    """Each sheet has a title, an empty row and an empty first column."""
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in [["Trips", "made up"], [], list(rows[0]), *(row.values() for row in rows)]:
            page.append([None, *(None if cell == "" else cell for cell in row)])
    book.save(path)
    return path


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        wide(),
        with_column("rain", lambda _, row: row["rain"] == "true"),
        with_column("cost", lambda number, row: str(row["cost"]).replace(".", ",") if number % 2 else row["cost"]),
        with_column("minutes", lambda _, row: datetime.timedelta(minutes=row["minutes"]) if row["minutes"] else "#N/A"),
    ],
    ids=range(5),
)
def test_a_workbook_reads_as_the_text_table(tmp_path, clean, rows):
    assert as_seen_by_training(read(workbook(tmp_path / "a.xlsx", trips=rows))) == as_seen_by_training(clean)


def test_merged_cells_hold_for_each_of_their_rows(tmp_path, clean):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", trips=ROWS))
    for start, count in zip(clean.decisions.starts + 4, clean.decisions.counts, strict=True):
        for column in "BH":
            book["trips"].merge_cells(f"{column}{start}:{column}{start + count - 1}")
    book.save(tmp_path / "a.xlsx")
    assert as_seen_by_training(read(tmp_path / "a.xlsx")) == as_seen_by_training(clean)


def test_a_workbook_with_several_tables_or_a_bad_cell(tmp_path):
    path = workbook(tmp_path / "a.xlsx", north=changed_row(ROWS, 7, cost="#DIV/0!"), south=wide()[:30])
    with pytest.raises(PolicyError, match=r"'north', 'south'.* --sheet"):
        read(path)
    assert len(read(path, sheet="SOUTH").decisions) == len(read(path, sheet=3).decisions) == 30
    with pytest.raises(PolicyError, match=r"sheet 'north', row 9, column 'cost': .* got '#DIV/0!'"):
        read(path, sheet="north")
    with pytest.raises(PolicyError, match="did you mean 'south'"):
        read(path, sheet="suoth")
    with pytest.raises(PolicyError, match="cannot be read as a workbook"):
        read(path, path.read_bytes()[:-99])


def pandas_frame(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    "make",
    [
        pandas_frame,
        lambda text: pandas_frame(text).convert_dtypes().astype({"purpose": "category"}).iloc[::-1].iloc[::-1],
        lambda text: pandas_frame(text).set_index(["person_id", "purpose"]),
        lambda text: pandas_frame(text).astype(object).fillna("N/A"),
        lambda text: pl.read_csv(text.encode()).with_columns(pl.col("purpose").cast(pl.Categorical)),
        lambda text: pl.read_csv(text.encode()).lazy(),
        lambda text: pl.read_csv(text.encode()).to_arrow(),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("shape", ["long", "wide"])
def test_a_dataframe_goes_in_and_comes_out(tmp_path, clean, make, shape):
    text = CLEAN if shape == "long" else as_text(wide())
    frame = make(text)
    assert as_seen_by_training(read(frame)) == as_seen_by_training(clean)
    model = model_of(clean)
    assert score(frame, model=model) == score(save(tmp_path / "a.csv", text), model=model)
    predict_table(tmp_path / "a.csv", model=model, out=tmp_path / "out.csv")
    name = "probability" if shape == "long" else "probability.car"
    result = predict_table(frame, model=model)
    assert type(result) is (pl.DataFrame if isinstance(frame, pl.LazyFrame) else type(frame))
    assert np.asarray(result[name]).tolist() == pl.read_csv(tmp_path / "out.csv")[name].to_list()
    if isinstance(frame, pd.DataFrame):
        assert result.index.equals(frame.index) and name not in frame


GRADED = [
    row | {"grade": int(row["cost"] * 7) % 4 * (row["decision"] % 10 > 0)} for row in without("chosen", "person_id")
]


def test_several_clicks_must_be_asked_for(tmp_path):
    rows = with_column("chosen", lambda _, row: int(row["grade"] > 1), GRADED)
    with pytest.raises(PolicyError, match="--clicks"):
        read(tmp_path / "a.csv", without("grade", rows=rows))
    found = read(tmp_path / "a.csv", clicks="chosen")
    clicked = {row["decision"] for row in rows if row["chosen"]}
    decisions = found.decisions
    assert decisions.ids.tolist() == list(map(str, sorted(clicked))) and f"{60 - len(clicked)} of 60" in found.notes[0]
    assert decisions.grades.tolist() == [row["chosen"] for row in rows if row["decision"] in clicked]
    assert decisions.each(np.add, decisions.labels) == pytest.approx(1)
    assert len(list(predict_table(tmp_path / "a.csv", model=model_of(found)))) == 60


def svmlight(rows):
    def features(row):
        return " ".join(f"{index}:{row[f'f{index}']}" for index in (1, 12) if row[f"f{index}"])

    return "# made up\n" + "".join(
        f"{row['relevance']} qid:{row['decision']} {features(row)} #docid = {row['option']}\n" for row in rows
    )


RANKED = [
    {
        "decision": row["decision"],
        "option": f"d{number}",
        "relevance": row["grade"],
        "f1": row["cost"],
        "f12": row["minutes"] or 0,
    }
    for number, row in enumerate(GRADED)
]


def test_svmlight_reads_as_a_table_of_grades(tmp_path, cli):
    found = read(tmp_path / "train.txt", svmlight(RANKED))
    assert as_seen_by_training(found) == as_seen_by_training(read(tmp_path / "a.csv", RANKED))
    gains = [2 ** row["relevance"] - 1 for row in RANKED if row["decision"] == 1]
    assert found.decisions.labels[: len(gains)] == pytest.approx(np.array(gains) / sum(gains))
    model_of(found).save_pretrained(tmp_path / "model")
    shown = cli("score", "--model", tmp_path / "model", "--data", tmp_path / "train.txt").out
    assert "ndcg@10" in shown and "mrr" in shown
    sparse = [row | {"f12": 0} for row in RANKED]
    lines = cli("predict", "--model", tmp_path / "model", "--data", save(tmp_path / "new", svmlight(sparse))).lines()
    assert lines == answers(tmp_path / "b.csv", sparse, model_of(found))


def test_a_ranking_need_not_name_its_options(tmp_path):
    text = as_text(without("option", rows=RANKED)).replace("decision", "qid")
    found = read(tmp_path / "a.csv", text)
    assert found.decisions.rows.tolist() == read(tmp_path / "b.csv", RANKED).decisions.rows.tolist()
    assert answers(tmp_path / "a.csv", text, model_of(found))[0]["probabilities"].keys() == {"2", "3"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 3:0.5", "line 2: expected a grade and then qid"),
        ("1 qid:1 3:0,5", "line 2: expected features like 3:0.5, got '3:0,5'"),
        ("1 qid:1 3:1 3:2", "line 2: the feature 3 is given twice"),
        ("99 qid:1 3:1", "expected a grade from 0 to 30"),
        ("1 qid:1 " + " ".join(f"{index}:1" for index in range(2001)), "limit of 2,000"),
    ],
    ids=range(5),
)
def test_a_bad_line_of_svmlight(tmp_path, line, message):
    with pytest.raises(PolicyError, match=message):
        read(tmp_path / "a.svm", f"0 qid:1 3:2\n{line}\n")


@pytest.mark.parametrize(
    ("change", "edit"),
    [
        ("cost*1.5", lambda row: {"cost": row["cost"] * 1.5}),
        ("cost × 1.5", lambda row: {"cost": row["cost"] * 1.5}),
        ("cost[car]-10%", lambda row: {"cost": row["cost"] * (0.9 if row["option"] == "car" else 1)}),
        ("BUS_MINUTES+=5", lambda row: {"minutes": row["minutes"] and row["minutes"] + 5 * (row["option"] == "bus")}),
        (
            ["rain=yes", "purpose=work", "cost/2"],
            lambda row: {"rain": "true", "purpose": "work", "cost": row["cost"] / 2},
        ),
    ],
)
def test_a_change_gives_the_shares_of_the_edited_table(tmp_path, clean, change, edit):
    def mean_probabilities(rows):
        given = answers(tmp_path / "edited.csv", rows, model)
        return [np.mean([answer["probabilities"].get(mode, 0) for answer in given]) for mode in MODES]

    model = model_of(clean)
    expected = {"before": mean_probabilities(ROWS), "after": mean_probabilities([row | edit(row) for row in ROWS])}
    assert expected["before"] != pytest.approx(expected["after"], abs=1e-4)
    for path in (save(tmp_path / "long.csv", ROWS), save(tmp_path / "wide.csv", wide())):
        for shares in (predict_shares(path, change, model=model), score(path, model=model, change=change)["shares"]):
            for when, means in expected.items():
                assert [shares[mode][when] for mode in MODES] == pytest.approx(means)


def test_shares_on_the_command_line_count_weights(tmp_path, clean, cli):
    model_of(clean).save_pretrained(tmp_path / "model")
    table = save(tmp_path / "a.csv", with_column("n", lambda _, row: int(TAKEN[row["decision"]] == "car")))
    common = ("--model", tmp_path / "model", "--data", table, "--weight", "n", "--change")
    shares = cli("score", *common, "cost*2", "--json").json()["shares"]
    assert shares["car"]["observed"] == pytest.approx(1)
    assert f"{shares['car']['after']:.1%}" in cli("predict", *common, "cost*2").out
    for change, message in [
        ("cots*2", "did you mean 'cost'"),
        ("cost[cra]*2", "did you mean 'car'"),
        ("rain[car]=1", "all options share 'rain'"),
        ("purpose*2", "can only be set"),
        ("cost/0", "not a number that can stand there"),
        ("cost", "expected a change like"),
    ]:
        assert message in cli("predict", *common, change).refusal()
