"""Each kind of column, loaded as people load it: the SQL agrees with ``predict``, or it fails."""

import csv
import datetime as dt
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from databases import TARGETS, QueryFailed, detected_by_duckdb, table_in, written_by_pandas

import occamkit
from occamkit import OccamTreeClassifier
from occamkit.errors import Refusal
from occamkit.models.sql.dialects import double

STORED = Path(__file__).parents[1] / "stored"
OWN = [each for each in TARGETS if each[1]]


@cache
def fitted(yes, no, as_categories=False):
    """A tree that tells two lists of cells apart, each given with bars between its cells."""
    cells = np.array([*yes.split("|"), *no.split("|")])
    labels = np.where(np.arange(len(cells)) <= yes.count("|"), "yes", "no")
    # The first cell stays first, since a model keeps it as its example.
    rows = [0, *np.random.default_rng(0).integers(len(cells), size=300)]
    column = pl.Series("due", cells[rows], dtype=pl.Categorical if as_categories else pl.String)
    model = OccamTreeClassifier(3, rule="erm").fit(with_noise(column), labels[rows])
    assert predicted(model, cells.tolist()) == labels.tolist()
    return model


def with_noise(cells):
    """A table in which no row is a copy of another."""
    return pl.DataFrame({"due": cells, "noise": np.random.default_rng(1).random(len(cells))})


def predicted(model, cells):
    return model.predict(with_noise(cells)).tolist()


def answers(select, model, dialect, setting=None):
    return [answer for (answer,) in select(model.to_sql(dialect), setting)]


def stored_as(database, kind, cells):
    """As COPY loads them, with NULL for an empty cell. SQLite's .import keeps the empty text."""
    rows = [[None if cell == "" and database != "sqlite" else cell] for cell in cells]
    return table_in(database, {"due": kind}, rows)


def as_file(tmp_path, cells):
    with (tmp_path / "table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("place", "due"), *enumerate(cells)])
    return tmp_path / "table.csv"


def cells_of(case):
    return "|".join(case[:2]).split("|")


PLAIN = [
    ("yes|YES", "no|"),
    ("t", "f"),
    ("N", "Y|NA"),
    ("TRUE|true", "False|"),
    ("1|3", "2|", True),
    ("1|2", "10|NA|-|"),
    ("NaN|", "1.5|-2"),
    ("ITALY|İzmir", "Izmir|india"),
    ("ЛИПЕЦК|Липецк|Straße", "Пермь|STRASE"),
    ("N/A|nat|MISSING|\\N|", "north|south"),
    ("2019-12-31|1950-01-01", "2020-01-01|NaT|"),
    ("2020-01-02T10:29:59.9996", "2020-01-02T10:30:00|2020-01-03T00:00:00"),
    ("09:59:59", "10:00|10:00:01"),
]
FORMATTED = [
    ("01|03", "02|10", True),
    ("$25.50|($3.00)", "$1,000.00|NA"),
    ("2,25|3", "1.234,5|"),
    ("0.7%|7.5%", "57%"),
    ("15/06/2019|01/02/2020", "02/03/2020|1/12/2020"),
    ("6/15/2019 9:30|1/2/2020 9:30", "1/2/2020 10:00|2/1/2020"),
    ("Jun 15, 2019", "Jan 2, 2021"),
    ("2020-01", "2020-02"),
    ("9:30", "10:00"),
]
SHORT_YEARS = [("21/01/70|16/06/19", "15/06/21|20/01/69"), ("15-Jun-99", "1-JAN-45")]


@pytest.mark.parametrize(("database", "dialect"), TARGETS)
@pytest.mark.parametrize("case", PLAIN, ids=str)
def test_plain_text_agrees(case, database, dialect):
    model, cells = fitted(*case), cells_of(case)
    with stored_as(database, "TEXT", cells) as select:
        assert answers(select, model, dialect) == predicted(model, cells)


@pytest.mark.parametrize(("database", "dialect"), OWN)
@pytest.mark.parametrize("case", FORMATTED + SHORT_YEARS, ids=str)
def test_formatted_text_agrees(case, database, dialect):
    model, cells = fitted(*case), cells_of(case)
    with stored_as(database, "TEXT", cells) as select:
        assert answers(select, model, dialect) == predicted(model, cells)


@pytest.mark.parametrize("case", PLAIN + FORMATTED, ids=str)
def test_guessed_types_agree(case, tmp_path):
    model, cells = fitted(*case), cells_of(case)
    path = as_file(tmp_path, cells)
    for dialect in ["duckdb", None] if case in PLAIN else ["duckdb"]:
        with detected_by_duckdb(path) as select:
            assert answers(select, model, dialect) == predicted(model, cells)
    for dialect in "sqlite", "duckdb":
        with written_by_pandas(dialect, pd.read_csv(path)) as select:
            assert answers(select, model, dialect) == predicted(model, cells)


@pytest.mark.parametrize(("database", "dialect"), TARGETS)
@pytest.mark.parametrize(
    ("case", "kind", "values"),
    [
        (("true", "false|"), "DECIMAL(9, 4)", [1, 0, None]),
        (("1|3", "2|", True), "DECIMAL(9, 4)", [1, 3, 2, None]),
        (("1", "0", True), "BOOLEAN", [True, False]),
        (("$25.50|($3.00)", "$1,000.00|NA"), "DECIMAL(9, 4)", [25.5, -3, 1000, None]),
        (("2,25|3", "1.234,5|"), "DOUBLE PRECISION", [2.25, 3, 1234.5, None]),
    ],
    ids=str,
)
def test_typed_columns_agree(case, kind, values, database, dialect):
    model = fitted(*case)
    with stored_as(database, kind, values) as select:
        assert answers(select, model, dialect) == predicted(model, cells_of(case))


@pytest.mark.parametrize("dialect", ["postgres", None])
@pytest.mark.parametrize("cells", [("yes", "no"), ("N", "Y"), ("off", "on")])
def test_words_that_postgres_takes_for_booleans(cells, dialect):
    with stored_as("postgres", "BOOLEAN", cells) as select:
        assert answers(select, fitted(*cells), dialect) == ["yes", "no"]


def test_codes_in_bits_fail():
    with stored_as("mysql", "BIT", [1, 0]) as select, pytest.raises(QueryFailed, match="converted"):
        answers(select, fitted("1", "0", True), "mysql")


@pytest.mark.parametrize("dialect", ["sqlite", None])
def test_thousands_that_sqlite_took_for_decimals_fail(dialect):
    model = fitted("2,25|3", "1.234,5|")
    with (
        stored_as("sqlite", "REAL", ["1.234"]) as select,
        pytest.raises(QueryFailed, match=r"thousands|overflow"),
    ):
        answers(select, model, dialect)
    with stored_as("sqlite", "TEXT", ["1.234"]) as select:
        assert answers(select, model, "sqlite") == ["no"]


def test_numbers_in_an_enum_are_not_their_places():
    with stored_as("mysql", "ENUM('50', '1')", ["1", "50"]) as select:
        assert answers(select, fitted("1", "50"), "mysql") == ["yes", "no"]


@pytest.mark.filterwarnings("ignore:.*never saw")
@pytest.mark.parametrize(("database", "dialect"), TARGETS)
def test_a_new_category_answers_no_unless_it_may_be_an_old_one(database, dialect):
    model = fitted("new york|café", "boston|rome|oslo")
    new = ["Zürich", "york", "true", "NEW YORK", "CAFÉ"]
    with stored_as(database, "TEXT", new) as select:
        assert answers(select, model, dialect) == predicted(model, new)
    for cell in "new\u200b york", "ca\ufefffé":
        assert predicted(model, [cell]) == ["yes"]
        with stored_as(database, "TEXT", [cell]) as select, pytest.raises(QueryFailed):
            answers(select, model, dialect)


@pytest.mark.parametrize(("database", "dialect"), TARGETS)
@pytest.mark.parametrize(
    ("case", "cell"),
    [
        (("1", "50"), "N/A"),
        (("1", "50"), "1,5"),
        (("1", "50"), "1-2"),
        (("NaN|", "1.5|-2"), "N/A"),
        (("$25.50|($3.00)", "$1,000.00|NA"), "$99,5"),
        (("true", "false|"), "yes"),
        (("01|03", "02|10", True), "1"),
        (("2019-12-31", "2020-01-01"), "31/12/2019"),
        (("2019-12-31", "2020-01-01"), "0000-00-00"),
        (("2019-12-31", "2020-01-01"), "2019-12-31 23:00:00-05:00"),
        (("2019-12-31T00:00:00Z", "2020-01-01T00:00:00Z"), "2019-12-31 00:00:00"),
        (("09:59:59", "10:00|10:00:01"), "09:00 PM"),
    ],
    ids=str,
)
def test_a_cell_that_sql_cannot_read_fails(case, cell, database, dialect):
    model = fitted(*case)
    with stored_as(database, "TEXT", [cell]) as select, pytest.raises(QueryFailed):
        answers(select, model, dialect)


@pytest.mark.parametrize(
    "case",
    [
        ("21/01/70|16/06/19", "15/06/21|20/01/69"),
        ("1.1", "1.10|2.5", True),
        ("1.500|2.000", "250.000|12,5"),
        ("01/02/2020", "03/04/2020|02/01/2020"),
        ("01.02.2020|01.03.2020", "01.06.2020|01.07.2020"),
        ("9:30", "10:00", True),
    ],
    ids=str,
)
def test_what_a_loader_may_have_misread_fails_until_it_is_text(case, tmp_path):
    model = fitted(*case)
    cells = [cell for cell in cells_of(case) if "," not in cell]
    with (
        detected_by_duckdb(as_file(tmp_path, cells)) as select,
        pytest.raises(QueryFailed, match=r"column 'due'.*Load it as (the file's )?text"),
    ):
        answers(select, model, "duckdb")
    with stored_as("duckdb", "TEXT", cells) as select:
        assert answers(select, model, "duckdb") == predicted(model, cells)


def test_a_category_that_pandas_takes_for_a_gap(tmp_path):
    model, cells = fitted("None", "mild|severe|"), ["None", "mild", ""]
    path = as_file(tmp_path, cells)
    with (
        written_by_pandas("sqlite", pd.read_csv(path)) as select,
        pytest.raises(QueryFailed, match="empty text for a gap"),
    ):
        answers(select, model, "sqlite")
    with written_by_pandas("sqlite", pd.read_csv(path, keep_default_na=False)) as select:
        assert answers(select, model, "sqlite") == ["yes", "no", "no"]


@pytest.mark.parametrize(("database", "dialect"), [t for t in TARGETS if t[0] != "sqlite"])
def test_a_float_of_32_bits_at_a_threshold(database, dialect):
    model, cells = fitted("0.06", "0.14"), ["0.06", "0.1", "0.14"]
    assert "<= 0.1\n" in model.to_sql(dialect)
    with (
        stored_as(database, "FLOAT4", cells) as select,
        pytest.raises(QueryFailed, match="DOUBLE PRECISION"),
    ):
        answers(select, model, dialect)
    with stored_as(database, "DOUBLE PRECISION", cells) as select:
        assert answers(select, model, dialect) == ["yes", "yes", "no"]


@pytest.mark.parametrize("database", ["duckdb", "postgres", "mysql"])
def test_codes_too_long_for_a_float(database):
    model, cells = fitted("123456789", "987654321", True), ["123456789", "987654321"]
    with stored_as(database, "FLOAT4", cells) as select, pytest.raises(QueryFailed):
        answers(select, model, database)
    with stored_as(database, "BIGINT", cells) as select:
        assert answers(select, model, database) == ["yes", "no"]


def test_a_threshold_that_sqlite_would_round_twice():
    for limit in 0.002877, 0.8448851, 0.1166144, 0.7645787, 0.0809239:
        with table_in("sqlite", {"due": "REAL"}, [[limit]]) as select:
            assert select(f"due <= {double(limit)}") == [(1,)]


@pytest.mark.parametrize("style", ["SQL, DMY", "SQL, MDY", "German", "Postgres"])
def test_date_styles(style):
    model, setting = fitted("2020-01-02", "2020-02-01"), f"SET DateStyle = '{style}'"
    with stored_as("postgres", "DATE", ["2020-01-02", "2020-02-01"]) as select:
        assert answers(select, model, "postgres", setting) == ["yes", "no"]
        with pytest.raises(QueryFailed, match="pass --dialect"):
            answers(select, model, None)
        with pytest.raises(QueryFailed, match="converted"):
            answers(select, fitted("2020-01-02", "2020-02-01", True), "postgres")


@pytest.mark.parametrize("database", ["duckdb", "postgres"])
def test_a_session_outside_utc(database):
    cells = ["2020-06-15T11:00:00Z", "2020-06-15T13:00:00Z"]
    model = fitted(*cells)
    with stored_as(database, "TIMESTAMPTZ", cells) as select:
        assert answers(select, model, None, "SET TimeZone = 'UTC'") == ["yes", "no"]
        assert answers(select, model, database, "SET TimeZone = 'Asia/Kolkata'") == ["yes", "no"]
        with pytest.raises(QueryFailed, match="pass --dialect"):
            answers(select, model, None)


@pytest.mark.parametrize(
    ("database", "dialect", "kind"),
    [
        ("postgres", "postgres", 'TEXT COLLATE "tr-x-icu"'),
        ("postgres", None, 'TEXT COLLATE "tr-x-icu"'),
        ("mysql", "mysql", "TEXT COLLATE utf8mb4_turkish_ci"),
        ("duckdb", "duckdb", "TEXT COLLATE NOACCENT"),
    ],
)
def test_collations(database, dialect, kind):
    with stored_as(database, kind, ["ITALY", "İzmir", "IZMIR", "ítaly"]) as select:
        model = fitted("italy|İzmir", "Izmir|ítaly|india")
        assert answers(select, model, dialect) == ["yes", "yes", "no", "no"]


def test_a_collation_that_only_a_dialect_can_set_aside():
    with (
        stored_as("duckdb", "TEXT COLLATE NOACCENT", ["ítaly"]) as select,
        pytest.raises(QueryFailed, match="Pass --dialect"),
    ):
        answers(select, fitted("italy|İzmir", "Izmir|ítaly|india"), None)


@pytest.mark.parametrize(
    ("database", "setting"),
    [
        ("mysql", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"),
        ("mysql", "SET character_set_client = latin1"),
        ("postgres", "SET standard_conforming_strings = off"),
    ],
)
def test_settings_that_change_strings(database, setting):
    with stored_as(database, "TEXT", ["a\\b", "é", "spa"]) as select:
        model = fitted("a\\b|é", "spa|ab|e")
        assert answers(select, model, database, setting) == ["yes", "yes", "no"]


@pytest.mark.parametrize(("database", "dialect"), [*TARGETS, ("mysql", None)])
@pytest.mark.parametrize("case", [("1", "50"), ("north", "south"), ("true", "false|")], ids=str)
def test_a_missing_column_fails(case, database, dialect):
    sql = fitted(*case).to_sql(dialect, proba=True)
    with table_in(database, {"other": "TEXT"}, [["1"]]) as select, pytest.raises(QueryFailed):
        select(sql)


@pytest.mark.parametrize(
    "case", [("due", "paid"), ("01", "1|2", True), ("1.500|2.000", "250.000|12,5")], ids=str
)
def test_what_needs_a_dialect_is_refused_without_one(case):
    model, cells = fitted(*case), cells_of(case)
    with pytest.raises(Refusal, match="the database with `dialect=`"):
        model.to_sql()
    with stored_as("sqlite", "TEXT", cells) as select:
        assert answers(select, model, "sqlite") == predicted(model, cells)


def test_names_that_differ_only_in_case():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"t": rng.integers(999, size=200), "T": rng.integers(9, size=200)})
    labels = (table["T"] > 4).to_numpy() * 1
    with pytest.raises(Refusal, match="Rename one"):
        OccamTreeClassifier(1).fit(table, labels).to_sql("duckdb")
    table = table.rename({"T": "heat"})
    with table_in("duckdb", {"t": "INT", "heat": "INT"}, table.rows()) as select:
        model = OccamTreeClassifier(1).fit(table, labels)
        assert answers(select, model, "duckdb") == labels.tolist()


@pytest.mark.parametrize("database", ["duckdb", "postgres"])
def test_durations_need_intervals(database):
    spans = [dt.timedelta(hours=1), dt.timedelta(days=2)]
    picks = np.random.default_rng(0).integers(2, size=100)
    labels = np.array(["yes", "no"])[picks]
    model = OccamTreeClassifier(1).fit(with_noise([spans[n] for n in picks]), labels)
    with pytest.raises(Refusal, match="durations"):
        model.to_sql("sqlite")
    with stored_as(database, "INTERVAL", spans) as select:
        assert answers(select, model, database) == ["yes", "no"]
    for kind in "BIGINT", "TEXT":
        with stored_as(database, kind, ["60"]) as select, pytest.raises(QueryFailed):
            answers(select, model, database)


@pytest.mark.parametrize(("database", "dialect"), OWN)
@pytest.mark.parametrize("name", ["model-1", "model-2"])
def test_stored_models_on_the_text_of_their_files(name, database, dialect):
    model = occamkit.load(STORED / f"{name}.json")
    table = pl.read_csv(STORED / f"{name}.csv", infer_schema=False)
    with table_in(database, dict.fromkeys(table.columns, "TEXT"), table.rows()) as select:
        assert answers(select, model, dialect) == model.predict(table).tolist()
