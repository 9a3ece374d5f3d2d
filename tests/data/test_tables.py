"""Reading a long table: the schema that is inferred, the forms accepted, and the errors."""

import bz2
import csv
import gzip
import io
import json
import lzma
import uuid
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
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
from trips import as_text, trips

from policy_lab.data.tables.cells import Cells
from policy_lab.data.tables.files.opening import read_sheet
from policy_lab.data.tables.files.writing import write_rows
from policy_lab.data.tables.layout import Layout
from policy_lab.predict import predict_table
from policy_lab.score import score
from structured_policy import PolicyError


def test_the_inferred_schema(tmp_path):
    found = read(tmp_path / "a.csv", CLEAN)
    schema = found.schema
    decisions = found.decisions
    assert {fact.name: (fact.source, fact.type, fact.required) for fact in schema.facts} == {
        "option": ("name", "category", True),
        "cost": ("option", "number", True),
        "minutes": ("option", "number", False),
        "rain": ("shared", "boolean", True),
        "purpose": ("shared", "category", True),
    }
    assert set(schema.ignored) == {"decision", "option", "chosen", "person_id"}
    assert (len(decisions), len(decisions.rows)) == (60, len(ROWS))


def as_r_writes_it(delimiter):
    """With quoted text, and row names that have no cell in the header."""
    rows = [list(ROWS[0]), *([str(number), *row.values()] for number, row in enumerate(ROWS, 1))]
    return "".join(delimiter.join(json.dumps(cell) if cell != "" else "NA" for cell in row) + "\n" for row in rows)


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("trips.csv", content)
    return packed.getvalue()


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
        with_column("minutes", lambda number, row: row["minutes"] or [".", ".a", "?", "\\N", "<NA>"][number % 5]),
        with_column("decision", lambda number, row: f"{row['decision']}{'.0' * (number % 2)}"),
        with_column("cost", lambda _, row: f"R$ {row['cost']}"),
        as_r_writes_it(" "),
        as_r_writes_it("\t"),
        "".join("".join(f"{cell or 'NA':>12}" for cell in line.split(",")) + "\n" for line in CLEAN.splitlines()),
        CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    ],
    ids=range(25),
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, content):
    assert as_seen_by_training(read(tmp_path / "b.CSV", content)) == as_seen_by_training(
        read(tmp_path / "a.csv", CLEAN)
    )


def test_parquet_and_other_column_names(tmp_path):
    table = arrow_csv.read_csv(io.BytesIO(CLEAN.encode()))
    pq.write_table(
        table.rename_columns({"decision": "Trip", "option": "mode", "chosen": "took"}), tmp_path / "b.parquet"
    )
    renamed = read(tmp_path / "b.parquet", decision="trip", option="MODE", chosen="took")
    assert as_seen_by_training(renamed) == as_seen_by_training(read(tmp_path / "a.csv", CLEAN))


def with_cell(row_number, name, cell):
    """`row_number` is as a spreadsheet shows it."""
    return with_column(name, lambda number, row: cell if number + 2 == row_number else row[name])


def with_stray_quotes(name, *row_numbers):
    text = as_text(with_column(name, lambda number, row: "~" * (number + 2 in row_numbers) + row[name]))
    return text.replace("~", '"')


def labelled(name, cell):
    return as_text([{key: row[key] for key in row if key != "chosen"} | {name: cell(row)} for row in ROWS])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_column("chosen", lambda _, row: row["chosen"] * (row["decision"] != 1)), "row 2: .* no chosen option"),
        (with_column("chosen", lambda _, row: int(row["chosen"] or row["decision"] == 1)), "row 2: .* chosen options"),
        (with_cell(7, "chosen", "maybe"), "row 7, column 'chosen': expected true or false"),
        (with_cell(7, "cost", "about 5"), "row 7, column 'cost': expected a number .* got 'about 5'"),
        ("A title\n\n" + as_text(with_cell(7, "cost", "#DIV/0!")).replace("\n", "\n \n\n", 1), "row 11, column 'cost'"),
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
        (with_stray_quotes("purpose", 9), "row 9: a quote opens here"),
        (with_stray_quotes("purpose", 9, 10), "row 9: a quote opens here"),
        (with_stray_quotes("option", 30), "row 30: a quote opens here"),
        (with_stray_quotes("purpose", 9) + CLEAN * 300, "row 9: a quote opens here"),
        (with_column("note", lambda number, _: f"订单{number}的包裹还没有送到"), "free text is not a fact"),
        (with_column("note", lambda number, _: f"พัสดุหมายเลข{number}ยังไม่มาถึง"), "free text is not a fact"),
        (
            with_column("cost", lambda n, row: f"{'€' if n == 5 else '$'}{row['cost']}"),
            "row 7, .* write them all alike",
        ),
        (with_column("time", lambda n, _: "1:02:10" if n == 5 else f"{n % 50}:30"), "row 7, .* write them all alike"),
        (with_column("Weight", lambda _, row: row["decision"] % 3), "pass --weight Weight if so, or --keep Weight"),
        (with_column("available", lambda n, row: 1 - row["chosen"]), "the chosen option '\\w+' is not available"),
        (with_column("available", lambda n, _: "" if n == 5 else 1), "row 7, column 'available': expected true"),
        (b"\x8f\x01\x02\x03\0\0\x07" * 9, "it holds NUL bytes"),
        (with_cell(7, "decision", "#N/A"), "row 7, column 'decision': the id is empty"),
        (CLEAN + "Total,,60,900,,,,\n", "a row of totals"),
    ],
    ids=range(41),
)
def test_a_fault_is_reported_with_its_place(tmp_path, content, message):
    with pytest.raises(PolicyError, match=message):
        read(tmp_path / "a.csv", content)


def test_a_fact_that_decides_by_comparison_is_no_leak(tmp_path):
    least = {row["decision"]: min(r["cost"] for r in ROWS if r["decision"] == row["decision"]) for row in ROWS}
    schema = read(
        tmp_path / "a.csv", with_column("chosen", lambda _, row: int(row["cost"] == least[row["decision"]]))
    ).schema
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
    schema = read(tmp_path / "a.csv", with_column(name, cell)).schema
    assert name in schema.ignored and name not in [fact.name for fact in schema.facts]


def test_flags_override_the_inference(tmp_path):
    flags = {"ignore": "Cost,rain", "category": ["person_id"], "keep": "paid"}
    schema = read(tmp_path / "a.csv", with_column("paid", lambda _, row: row["chosen"]), **flags).schema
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


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.csv.gz", gzip.compress),
        ("a.TSV.bz2", bz2.compress),
        ("a.xz", lzma.compress),
        ("a.zip", zipped),
        ("a.dat", bytes),
        ("a", bytes),
    ],
)
def test_compressed_files_and_any_ending(tmp_path, name, pack):
    packed = pack(CLEAN.replace(",", "\t").encode())
    assert as_seen_by_training(read(tmp_path / name, packed)) == as_seen_by_training(read(tmp_path / "b.csv", CLEAN))
    if pack is not bytes:
        with pytest.raises(PolicyError, match="cannot be unpacked"):
            read(tmp_path / name, packed[:-30])


def test_a_quoted_cell_may_hold_lines(tmp_path):
    found = read(tmp_path / "a.csv", with_column("note", lambda *_: 'first, "this"\nthen that'), ignore="note")
    assert len(found.decisions) == 60


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("₩1,200", ".", 1200), ("₹12,34,567.5", ".", 1234567.5), ("1 200,50 zł", ",", 1200.5), ("Rs. 40", ".", 40),
        ("CHF 1\u2019200.-", ".", 1200), ("US$3", ".", 3), ("1.200 €", ",", 1200), ("300円", ".", 300),
        ("($1,017.04)", ".", -1017.04), ("£(3)", ".", -3), ("-$3", ".", -3), ("$-3", ".", -3), ("17,5-", ",", -17.5),
        ("\u22123", ".", -3), ("1\u202f000", ",", 1000), ("\uff11\uff12", ".", 12), ("12.3 %", ".", 0.123),
        ("1:30", ".", 90), ("0:01:30", ".", 1.5), ("-0:15", ".", -15), ("1 days 01:00:00", ".", 1500),
        ("2h05", ".", 125),
        ("1h 30m", ".", 90), ("45 min", ".", 45), ("PT1H30M", ".", 90), ("12:15 AM", ".", 15), ("1:00 pm", ".", 780),
    ],
)  # fmt: skip
def test_numbers_as_people_write_them(cell, decimal, value):
    assert Cells("x", pa.array([cell, "."]), str, decimal).numbers().values[0] == value


@pytest.mark.parametrize(
    "cell", ["item12", "12a", "1,23", "1.2.3", "3-4", "(1", "$", "--3", "1:75", "12m", "5 $ 3", "10²", "FR1"]
)
def test_what_is_no_number(cell):
    with pytest.raises(PolicyError, match="expected a number"):
        Cells("x", pa.array([cell]), str).numbers()


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
def test_points_that_may_be_thousands_need_a_flag_or_a_sign(tmp_path, delimiter):
    rents = [700 + 13 * number for number in range(len(ROWS))]
    rows = with_column("rent", lambda number, _: f"{rents[number]:,}".replace(",", "."), without("cost"))
    text = as_text(rows).replace(",", delimiter)
    with pytest.raises(PolicyError, match=r"'1.012' could be a decimal or thousands"):
        read(tmp_path / "a.txt", text)
    assert values(read(tmp_path / "a.txt", decimal=","), "rent").tolist() == rents
    assert values(read(tmp_path / "a.txt", text.replace("1.012", "1.012.000")), "rent")[25] == 1025


def test_a_model_remembers_its_decimal_mark(tmp_path):
    model = model_of(read(tmp_path / "a.csv", as_text(without("minutes")).replace(",", ";").replace(".", ",")))
    new = "decision;option;cost;rain;purpose\n1;bus;{};true;fun\n1;car;9;true;fun\n"
    plain = answers(tmp_path / "b.csv", new.format("1200"), model)
    assert answers(tmp_path / "b.csv", new.format("1.200"), model) == plain
    assert answers(tmp_path / "b.csv", new.format("1.200"), model, decimal=".") != plain
    assert answers(tmp_path / "b.csv", new.format("1.2"), model) == answers(
        tmp_path / "b.csv", new.format("1,2"), model
    )


@pytest.mark.parametrize(("trained", "new"), [("{}", "{}%"), ("{}%", "{}"), ("${}", "€{}")])
def test_a_model_remembers_its_units(tmp_path, trained, new):
    model = model_of(read(tmp_path / "a.csv", with_column("cost", lambda _, row: trained.format(row["cost"]))))
    assert len(list(predict_table(tmp_path / "a.csv", model=model))) == 60
    with pytest.raises(PolicyError, match=r"row 2, column 'cost': .* unlike in training"):
        answers(tmp_path / "b.csv", with_column("cost", lambda _, row: new.format(row["cost"])), model)


def offers(*pairs):
    return [
        {"decision": decision, "option": option, "cost": 2 + number} for number, (decision, option) in enumerate(pairs)
    ]


@pytest.fixture
def by_cost(tmp_path):
    """A model that takes any option's name."""
    rows = with_column("option", lambda number, _: f"item{number}", without("minutes", "rain", "purpose"))
    return model_of(read(tmp_path / "train.csv", rows))


def test_ids_that_differ_at_all_are_different_decisions(tmp_path, by_cost):
    ids = ["kQ", "Kq", "7", "07", "12345678901234567891", "12345678901234567892"]
    rows = offers(*((each, f"{number}{letter}") for number, each in enumerate(ids) for letter in "ab"))
    assert [answer["decision"] for answer in answers(tmp_path / "a.csv", rows, by_cost)] == ids


def test_an_id_that_comes_back_is_refused_unless_the_rows_are_in_no_order(tmp_path, by_cost):
    with pytest.raises(PolicyError, match="row 6, column 'decision': the id '5' was used further up"):
        answers(tmp_path / "a.csv", offers(*zip("556655", "abcdef", strict=True)), by_cost)
    assert len(answers(tmp_path / "a.csv", offers(*zip("565656", "aabbcc", strict=True)), by_cost)) == 2


def test_a_slip_in_an_id_does_not_cut_a_row_off(tmp_path, by_cost):
    assert len(answers(tmp_path / "a.csv", offers(*zip("11\uff1122", "abcab", strict=True)), by_cost)) == 2
    with pytest.raises(PolicyError, match="row 4, column 'decision': expected a whole number"):
        answers(tmp_path / "a.csv", offers(*zip("11l22", "abcab", strict=True)), by_cost)


def test_ids_that_start_again_for_each_person(tmp_path):
    rows = [row | {"person_id": (row["decision"] - 1) // 3, "decision": (row["decision"] - 1) % 3} for row in ROWS]
    found = read(tmp_path / "a.csv", rows)
    assert as_seen_by_training(found) == as_seen_by_training(read(tmp_path / "a.csv", group="person_id"))
    assert len(answers(tmp_path / "b.csv", rows, model_of(found))) == len(found.decisions) == 60
    for order in (rows, sorted(rows, key=lambda row: row["decision"])):
        with pytest.raises(PolicyError, match="started again for each 'person_id'"):
            answers(tmp_path / "b.csv", without("person_id", rows=order), model_of(found))
    assert len(answers(tmp_path / "b.csv", without("person_id"), model_of(found))) == 60


@pytest.mark.parametrize(
    ("name", "cell", "groups"),
    [
        ("respondent", lambda decision: decision % 12, 12),
        ("SessionID", lambda decision: f"s{decision % 6}", 6),
        ("ID", lambda decision: (decision - 1) // 6, 10),
        ("who", lambda decision: f"R{(decision - 1) // 3:03}", 20),
        ("question_id", lambda decision: decision % 6, None),
        ("customer", lambda decision: "abc"[decision % 3], None),
        ("household", lambda decision: (decision - 1) // 6, None),
        ("user_id", lambda decision: decision, None),
    ],
)
def test_an_id_that_looks_like_a_group_is_one(tmp_path, name, cell, groups):
    found = read(tmp_path / "a.csv", with_column(name, lambda _, row: cell(row["decision"]), without("person_id")))
    assert (found.grouped, len(set(found.decisions.groups))) == (groups is not None, groups or 60)
    if groups:
        assert name not in facts(found) and f"{name!r} is taken for the group" in found.notes[0]
        assert name in facts(read(tmp_path / "a.csv", keep=name))


@pytest.mark.parametrize(("name", "flags"), [("Available", {}), ("in_stock", {"available": "in_stock"})])
def test_an_unavailable_option_is_no_option(tmp_path, name, flags):
    closed = {"option": "ferry", "chosen": 0, "cost": "n/a yet", name: "no"}
    rows = [each for row in with_column(name, lambda *_: "yes") for each in [row, row | closed][: 1 + row["chosen"]]]
    found = read(tmp_path / "a.csv", rows, **flags)
    assert as_seen_by_training(found) == as_seen_by_training(read(tmp_path / "b.csv", CLEAN))
    given = list(predict_table(tmp_path / "a.csv", model=model_of(found), out=tmp_path / "out.csv"))
    assert given == answers(tmp_path / "b.csv", CLEAN, model_of(found))
    written = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert all((float(row["probability"]) == 0) == (row["option"] == "ferry") for row in written)


def test_a_count_called_available_is_a_fact(tmp_path):
    assert "available" in facts(read(tmp_path / "a.csv", with_column("available", lambda number, _: number % 7)))


def test_weights_are_asked_for_and_remembered(tmp_path):
    found = read(tmp_path / "a.csv", with_column("wt", lambda _, row: row["decision"] % 3 + 0.5), weight="wt")
    assert found.decisions.weights.tolist() == [number % 3 + 0.5 for number in range(1, 61)] and "wt" not in facts(
        found
    )
    assert read(tmp_path / "a.csv", model=model_of(found)).decisions.weights.sum() == 90
    assert "wt" in facts(read(tmp_path / "a.csv", keep="wt"))
    assert "weight" in facts(read(tmp_path / "b.csv", with_column("weight", lambda number, _: number % 5)))
    with pytest.raises(PolicyError, match="row 3: the weight 'weight' must be the same"):
        read(tmp_path / "b.csv", weight="weight")


@pytest.mark.parametrize("names", ["0123", "1230", "ynxt", ("yes", "no", "0", "maybe")])
@pytest.mark.parametrize("mark", ["flag", "name", "name on its row"])
def test_options_that_are_called_like_marks(tmp_path, names, mark):
    name_of = dict(zip(["bus", "car", "train", "bike"], names, strict=True))
    rows = [row for row in trips(200) if TWO.get(row["decision"])]

    def cell(row):
        name = name_of[TWO[row["decision"]]]
        return {"flag": row["chosen"], "name": name, "name on its row": name * row["chosen"]}[mark]

    found = read(tmp_path / "a.csv", [row | {"option": name_of[row["option"]], "chosen": cell(row)} for row in rows])
    assert found.decisions.labels.tolist() == [row["chosen"] for row in rows]


TWO = {row["decision"]: row["option"] for row in trips(200) if row["chosen"] and row["option"] in ("bus", "car")}


def test_a_code_is_known_however_it_is_written(tmp_path):
    def coded(form):
        numbers = {"bus": 1, "car": 2, "train": 3, "bike": 40}
        return [
            row | {"option": form.format(numbers[row["option"]]), "zone": form.format(row["decision"] % 3)}
            for row in ROWS
        ]

    found = read(tmp_path / "a.csv", coded("{}.0"), category="zone")
    assert facts(found)["zone"].categories == ("0", "1", "2")
    given = [answers(tmp_path / "b.csv", coded(form), model_of(found)) for form in ("{}", "{}.0", "{}.00")]
    assert given[0] == given[1] == given[2]


@pytest.mark.parametrize("code", [-999, -99, -9, 9999, 999.9])
def test_a_code_for_missing_is_read_as_missing(tmp_path, code):
    found = read(tmp_path / "a.csv", with_column("minutes", lambda _, row: row["minutes"] or code))
    assert as_seen_by_training(found) == as_seen_by_training(read(tmp_path / "b.csv", CLEAN))
    assert f"{code} is read as missing" in found.notes[-1]
    model = model_of(found)
    assert list(predict_table(tmp_path / "a.csv", model=model)) == list(predict_table(tmp_path / "b.csv", model=model))
    assert code in values(read(tmp_path / "a.csv", number="minutes"), "minutes")


def test_a_doubtful_code_is_named_and_a_true_value_is_left_alone(tmp_path):
    found = read(tmp_path / "a.csv", with_column("minutes", lambda _, row: row["minutes"] or -1))
    assert -1 in values(found, "minutes") and "pass --missing -1" in found.notes[-1]
    assert as_seen_by_training(read(tmp_path / "a.csv", missing=-1)) == as_seen_by_training(
        read(tmp_path / "b.csv", CLEAN)
    )
    found = read(tmp_path / "a.csv", with_column("balance", lambda number, _: number * 7 % 199 - 99))
    assert not np.isnan(values(found, "balance")).any() and len(found.notes) == 1


@pytest.mark.parametrize(
    ("name", "codes"), [("home_zip", (94110, 10001, 60614)), ("from", ("02139", "10001", "60614"))]
)
def test_postcodes_are_categories(tmp_path, name, codes):
    rows = with_column(name, lambda _, row: codes[row["decision"] % 3])
    found = read(tmp_path / "a.csv", rows)
    assert facts(found)[name].categories == tuple(sorted(map(str, codes)))
    resaved = with_column(name, lambda _, row: int(row[name]), rows)
    assert answers(tmp_path / "b.csv", resaved, model_of(found)) == answers(tmp_path / "b.csv", rows, model_of(found))
    assert (
        "pass --category there" in read(tmp_path / "b.csv", with_column("there", lambda n, _: 60611 + n % 5)).notes[-1]
    )


def test_words_for_missing_in_a_column_of_categories(tmp_path):
    def categories(*words):
        return facts(read(tmp_path / "a.csv", with_column("x", lambda n, _: words[n % 3])))["x"].categories

    assert categories("red", "NA", "none") == ("none", "red")
    assert categories("EU", "NA", "APAC") == ("APAC", "EU", "NA")


@pytest.mark.parametrize("flags", [{}, {"keep": "reviewed"}])
def test_a_fact_named_reviewed(tmp_path, flags):
    found = read(
        tmp_path / "a.csv", with_column("reviewed", lambda number, _: ["yes", "no", "no"][number % 3]), **flags
    )
    assert len(found.decisions) == 60 and facts(found)["reviewed"].type == "boolean"


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.parquet"])
def test_our_own_table_reads_back(tmp_path, name):
    text = CLEAN.replace("bus", "=bus").replace("work", "+work").replace("minutes", "@minutes")
    found = read(tmp_path / "a.csv", text)
    predict_table(tmp_path / "a.csv", model=model_of(found), out=tmp_path / name, change="cost*2")
    assert score(tmp_path / name, model=model_of(found)) == score(tmp_path / "a.csv", model=model_of(found))
    assert read(tmp_path / name).schema.facts == found.schema.facts


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("purpose", lambda cells: cells.cast(pa.string_view())),
        ("option", lambda cells: cells.cast(pa.binary()).cast(pa.binary_view())),
        ("purpose", lambda cells: cells.cast(pa.large_binary())),
        ("option", lambda cells: cells.dictionary_encode()),
        ("decision", lambda cells: pa.array([uuid.UUID(int=each).bytes for each in cells.to_pylist()], pa.uuid())),
        ("decision", lambda cells: pa.array([bytes([255, each]) for each in cells.to_pylist()], pa.binary(2))),
        ("decision", lambda cells: cells.cast(pa.decimal128(38, 0))),
        ("decision", lambda cells: cells.cast(pa.timestamp("s"))),
        ("cost", lambda cells: cells.cast(pa.string()).cast(pa.decimal128(9, 2))),
        ("minutes", lambda cells: pa.array([each and 60 * each for each in cells.to_pylist()], pa.duration("s"))),
    ],
)
def test_parquet_columns_of_any_type(tmp_path, name, convert):
    table = arrow_csv.read_csv(io.BytesIO(CLEAN.encode()))
    pq.write_table(table.set_column(table.column_names.index(name), name, convert(table[name])), tmp_path / "a.parquet")
    found = read(tmp_path / "a.parquet")
    assert as_seen_by_training(found) == as_seen_by_training(read(tmp_path / "b.csv", CLEAN))
    given = predict_table(tmp_path / "a.parquet", model=model_of(found), out=tmp_path / "out.csv")
    assert len({json.dumps(answer["decision"]) for answer in given}) == 60


def test_a_parquet_column_of_lists_is_named(tmp_path):
    table = arrow_csv.read_csv(io.BytesIO(CLEAN.encode()))
    pq.write_table(table.append_column("tags", pa.array([["a"]] * len(table))), tmp_path / "a.parquet")
    with pytest.raises(PolicyError, match=r"column 'tags': .* --ignore tags"):
        read(tmp_path / "a.parquet")
    assert len(read(tmp_path / "a.parquet", ignore="tags").decisions) == 60


def test_a_misspelt_setting_is_one_line(tmp_path):
    with pytest.raises(PolicyError, match="did you mean 'group'"):
        read(save(tmp_path / "a.csv", CLEAN), grup="person_id")
