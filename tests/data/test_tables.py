"""Reading a user's tables: the schema that is inferred, the forms accepted, and the errors."""

import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trips import as_text, trips

from policy_lab.data.tables.cells import Cells
from policy_lab.data.tables.files.opening import read_sheet
from policy_lab.data.tables.files.writing import write_rows
from policy_lab.data.tables.layout import Layout
from policy_lab.data.tables.reading import read_labelled
from structured_policy import PolicyError

ROWS = trips(60)
CLEAN = as_text(ROWS)
TAKEN = {row["decision"]: row["option"] for row in ROWS if row["chosen"]}


def read(path, content=None, **flags):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    found = read_labelled(path, flags)
    return found.schema, found.decisions


def as_seen_by_training(schema, decisions):
    order = np.lexsort((decisions.options, decisions.spread(np.arange(len(decisions)))))
    return decisions.inputs(schema)[order].tolist(), decisions.labels[order].tolist(), decisions.counts.tolist()


def with_column(name, cell):
    return as_text([{**row, name: cell(number, row)} for number, row in enumerate(ROWS)])


def test_the_inferred_schema(tmp_path):
    schema, decisions = read(tmp_path / "a.csv", CLEAN)
    assert {fact.name: (fact.source, fact.type, fact.required) for fact in schema.facts} == {
        "option": ("name", "category", True),
        "cost": ("option", "number", True),
        "minutes": ("option", "number", False),
        "rain": ("shared", "boolean", True),
        "purpose": ("shared", "category", True),
    }
    assert set(schema.ignored) == {"decision", "option", "chosen", "person_id"}
    assert (len(decisions), len(decisions.rows)) == (60, len(ROWS))


def shuffled():
    return as_text([ROWS[index] for index in np.random.default_rng(0).permutation(len(ROWS))])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("utf-16"),
        "sep=,\nTrips, 1989\n\n" + CLEAN.replace("\n", "\n\n", 9) + "  \n,,,,,,,\n,,\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.upper(),
        CLEAN.replace("bus", "BUS", 3),
        CLEAN.replace("true", "Yes").replace("false", "no"),
        CLEAN.replace("true", "1").replace("false", "0"),
        with_column("chosen", lambda _, row: "x" if row["chosen"] else ""),
        with_column("chosen", lambda _, row: TAKEN[row["decision"]]),
        with_column("minutes", lambda _, row: row["minutes"] or "N/A"),
        with_column("", lambda *_: ""),
        as_text([{"": number, **row} for number, row in enumerate(ROWS)]),
        as_text([dict(reversed(row.items())) for row in ROWS]),
        shuffled(),
    ],
    ids=range(18),
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, content):
    assert as_seen_by_training(*read(tmp_path / "b.CSV", content)) == as_seen_by_training(
        *read(tmp_path / "a.csv", CLEAN)
    )


def test_parquet_and_other_column_names(tmp_path):
    table = arrow_csv.read_csv(io.BytesIO(CLEAN.encode()))
    pq.write_table(
        table.rename_columns({"decision": "Trip", "option": "mode", "chosen": "took"}), tmp_path / "b.parquet"
    )
    renamed = read(tmp_path / "b.parquet", decision="trip", option="MODE", chosen="took")
    assert as_seen_by_training(*renamed) == as_seen_by_training(*read(tmp_path / "a.csv", CLEAN))


def with_cell(row_number, name, cell):
    """`row_number` is as a spreadsheet shows it."""
    return with_column(name, lambda number, row: cell if number + 2 == row_number else row[name])


def labelled(name, cell):
    return as_text([{key: row[key] for key in row if key != "chosen"} | {name: cell(row)} for row in ROWS])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_column("chosen", lambda _, row: row["chosen"] * (row["decision"] != 1)), "row 2: .* no chosen option"),
        (with_column("chosen", lambda _, row: int(row["chosen"] or row["decision"] == 1)), "row 2: .* chosen options"),
        (with_cell(7, "chosen", "maybe"), "row 7, column 'chosen': expected true or false"),
        (with_cell(7, "cost", "about 5"), "row 7, column 'cost': expected a number .* got 'about 5'"),
        ("A title\n\n" + with_cell(7, "cost", "#DIV/0!").replace("\n", "\n \n\n", 1), "row 11, column 'cost'"),
        (with_cell(7, "cost", "inf"), "row 7, column 'cost': expected a finite number"),
        (with_cell(7, "cost", "1,5"), "row 7, column 'cost': expected a number"),
        (with_cell(7, "decision", ""), "row 7, column 'decision': the id is empty"),
        (with_cell(7, "option", ""), "row 7: the option has no name"),
        (with_cell(3, "option", ROWS[0]["option"]), "row 3: the option .* is repeated"),
        (with_cell(7, "purpose", "work."), "row 7: 'work.' looks like a slip"),
        (CLEAN + "1,2\n", f"row {len(ROWS) + 2}: 2 cells"),
        (with_column("cost", lambda _, row: f"{row['cost']} km"), "take the unit out"),
        (with_column("cost", lambda number, _: f"1,{number:03}"), "could be a decimal or thousands"),
        (with_column("note", lambda number, _: f"called back on day {number}"), "'note' .* free text is not a fact"),
        (with_column("paid", lambda _, row: row["cost"] * row["chosen"]), "'paid' gives the label away"),
        (with_column("rating", lambda n, row: n % 5 if row["chosen"] else ""), "'rating' gives the label away"),
        (with_column("status", lambda _, row: "won" if row["chosen"] else "lost"), "'status' gives the label away"),
        (with_column("took", lambda _, row: TAKEN[row["decision"]]), "'took' gives the label away"),
        (labelled("probability", lambda _: 0.1), "row 2: this decision's probabilities sum to"),
        (labelled("value", lambda _: ""), "row 2: the value is missing"),
        (labelled("picked", lambda row: row["chosen"]), "no label column"),
        (CLEAN.replace("decision", "decison"), "did you mean 'decison'"),
        (CLEAN.replace("minutes", "Cost"), "two columns are named"),
        (CLEAN.replace("work", "café").encode("cp1252"), "not UTF-8"),
        (CLEAN.splitlines()[0], "no rows"),
        ("", "empty"),
    ],
    ids=range(27),
)
def test_a_fault_is_reported_with_its_place(tmp_path, content, message):
    with pytest.raises(PolicyError, match=message):
        read(tmp_path / "a.csv", content)


def test_a_fact_that_decides_by_comparison_is_no_leak(tmp_path):
    least = {row["decision"]: min(r["cost"] for r in ROWS if r["decision"] == row["decision"]) for row in ROWS}
    schema, _ = read(
        tmp_path / "a.csv", with_column("chosen", lambda _, row: int(row["cost"] == least[row["decision"]]))
    )
    assert "cost" in [fact.name for fact in schema.facts]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("value", lambda number, row: row["chosen"] + number),
        ("requestId", lambda number, _: number % 7),
        ("ref", lambda number, _: f"a{number:x}"),
        ("day", lambda number, _: f"{number % 3 + 1}/2/2024"),
        ("n", lambda number, _: number),
    ],
)
def test_ids_dates_and_label_columns_are_never_inputs(tmp_path, name, cell):
    schema, _ = read(tmp_path / "a.csv", with_column(name, cell))
    assert name in schema.ignored and name not in [fact.name for fact in schema.facts]


def test_flags_override_the_inference(tmp_path):
    flags = {"ignore": "Cost,rain", "category": ["person_id"], "keep": "paid"}
    schema, _ = read(tmp_path / "a.csv", with_column("paid", lambda _, row: row["chosen"]), **flags)
    assert {fact.name: fact.type for fact in schema.facts if fact.name not in ("option", "purpose", "minutes")} == {
        "paid": "number",
        "person_id": "category",
    }
    with pytest.raises(PolicyError, match="did you mean 'cost'"):
        read(tmp_path / "a.csv", ignore="cots")


@given(st.lists(st.floats(-1e12, 1e12), min_size=1), st.sampled_from(["{!r}", "{:,.2f}", " {:+.3e} "]), st.booleans())
def test_numbers_in_either_convention(numbers, form, european):
    texts = [form.format(number) for number in numbers]
    cells = [text.translate(str.maketrans(",.", ".,")) if european else text for text in texts]
    values = Cells("x", pa.array(cells), str, "," if european else ".").numbers().values
    assert values.tolist() == [float(text.replace(",", "")) for text in texts]


@given(st.lists(st.text('ab ,;"\n=-1', max_size=6), min_size=1, max_size=5), st.sampled_from(",;"))
def test_any_text_survives_a_round_trip_and_stays_text(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.mktemp("sheet") / "a.csv"
    write_rows(
        path,
        [("decision", "option", *"abcdef"), *((number, text, *"123456") for number, text in enumerate(texts))],
        delimiter,
    )
    back = read_sheet(path, Layout()).columns["option"].to_pylist()
    assert back == texts
    with path.open(newline="") as file:
        assert not any(row[1].lstrip().startswith(("=", "-a")) for row in csv.reader(file, delimiter=delimiter))
