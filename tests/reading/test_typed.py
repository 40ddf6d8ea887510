"""Frames, Parquet and workbooks keep their types and their labels."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from support import mistakes, serious

from occamkit import OccamError, select, vote

TRUTH = pd.Series(list("xxxyyyxy"), index=list("abcdefgh"))
TABLE = pd.DataFrame({"good": list("xxxyyyxx"), "bad": list("yxyyyxxx")}, index=TRUTH.index)
RIGHT = {"good": 1, "bad": 4}


def test_pandas_objects_are_matched_by_their_index():
    assert mistakes(select(TABLE, TRUTH[::-1])) == RIGHT
    assert mistakes(select({"good": TABLE.good[::-1], "bad": TABLE.bad}, TRUTH)) == RIGHT
    counted = TABLE.reset_index(drop=True)
    given = counted[::-1], TRUTH.reset_index(drop=True)
    assert serious(select, *given) == "by-index"
    assert mistakes(select(*(each.sort_index() for each in given))) == RIGHT


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("abcdefgh", "abcdefgz"), ("aabcdefg", "gfedcbaa"), (range(8), range(1, 9))],
)
def test_indexes_that_disagree_are_refused(ours, theirs):
    with pytest.raises(OccamError, match=r"indexes .* disagree"):
        select(TABLE.set_axis(list(ours)), TRUTH.set_axis(list(theirs)))


def test_predictions_made_from_arrays_meet_their_test_labels_by_position():
    found = select(
        TABLE.reset_index(drop=True), TRUTH.set_axis(pd.array([31, 2, None, 5, 40, 9, 11, 3]))
    )
    assert (mistakes(found), found.warnings[0].code) == (RIGHT, "by-position")


@pytest.mark.parametrize("levels", [["copy"], [None], ["copy", "n"], [None, None]])
@pytest.mark.parametrize("saved", [None, "arrow", "whole", "streamed"])
def test_an_index_is_never_a_candidate(levels, saved, tmp_path):
    """Here it would win, since it equals the labels."""
    truth = np.arange(8)[::-1] * 3
    frame = pd.DataFrame({"label": truth, "a": truth * (truth > 5)})
    index = pd.MultiIndex.from_arrays([truth] * len(levels), names=levels)
    table = frame.set_axis(index if len(levels) > 1 else index.get_level_values(0))
    if saved == "arrow":
        table = pa.Table.from_pandas(table, preserve_index=True)
    elif saved:
        table.to_parquet(table := tmp_path / "t.parquet", index=True)
    found = select(table, stream=saved == "streamed")
    assert (mistakes(found), found.tried) == ({"a": 1}, 1)


@pytest.mark.parametrize(
    "form",
    [
        pa.table,
        pa.record_batch,
        pl.LazyFrame,
        lambda columns: {name: pd.Categorical(cells) for name, cells in columns.items()},
        lambda columns: {name: pd.array(cells) for name, cells in columns.items()},
        lambda columns: {name: pa.chunked_array([cells]) for name, cells in columns.items()},
    ],
)
def test_any_frame_keeps_its_names(form):
    table = form(TABLE.to_dict("list"))
    assert mistakes(select(table, list(TRUTH))) == RIGHT
    assert vote(table, list(TRUTH)).predict(table) == list(TABLE.good)


@pytest.mark.parametrize(
    "labels",
    [
        TRUTH.values,
        TRUTH.to_frame(),
        TRUTH.to_numpy()[:, None],
        TRUTH.astype("category").values,
        pd.array(TRUTH),
        pl.DataFrame({"y": list(TRUTH)}),
        pl.Series(list(TRUTH), dtype=pl.Categorical),
        pa.array(TRUTH),
    ],
    ids=type,
)
def test_labels_in_any_form(labels):
    assert mistakes(select(TABLE, labels)) == RIGHT


def test_columns_may_be_named_by_numbers():
    frame = pd.DataFrame(np.column_stack([range(8), TRUTH, TABLE.good, TABLE.bad]))
    assert mistakes(select(frame, id=0, label=1, ignore=3)) == {"2": 1}


def workbook(fill):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        fill(book.add_worksheet())
    return buffer.getvalue()


def test_a_workbook_keeps_every_digit(write):
    def fill(sheet):
        sheet.write_column("A1", ["id", "007", "7", "07"])
        sheet.write_column("B1", ["label", 1e-12, 2e-12, 0.1234567891234])
        sheet.write_column("C1", ["a", 1e-12, 3e-12, 0.1234567891235])

    found = select(write(workbook(fill)))
    assert (found.rows, found.winner.mistakes) == (3, 2)


def merged(sheet):
    sheet.merge_range("C1:D1", "Results")
    sheet.write_row("C2", ["label", "a"])
    sheet.merge_range("C3:C5", "x")
    sheet.merge_range("C6:C8", "y")
    sheet.write_column("D3", "xxyyyx")


def test_merged_cells_hold_their_value(write):
    found = select(write(workbook(merged)))
    assert (found.rows, found.winner.mistakes) == (6, 2)


@pytest.mark.parametrize("saved", [0, ""])
def test_formulas_that_were_never_calculated_are_not_zeros(saved, cli, write):
    def fill(formulas, value):
        def inner(sheet):
            sheet.write_row("A1", ["id", "a", "b"])
            for row, cells in enumerate([[1, 1, 1], [2, 0, 1], ["Total", 1, 2]], 1):
                sheet.write_row(row, 0, cells)
            for cell in formulas:
                sheet.write_formula(cell, "=1+0", None, value)

        return write(workbook(inner))

    flags = "--cells", "losses", "--json"
    assert cli("select", fill(["C2", "C3"], saved), *flags).refused("row 2, column 'b'", "formula")
    assert cli("select", fill(["B4", "C4"], saved), *flags).json["rows"] == 2
    assert cli("select", fill(["C2", "C3"], 1), *flags).json["winner"]["name"] == "a"


def test_a_workbook_of_one_long_text_is_refused(cli, write):
    book = workbook(lambda sheet: sheet.write_column("A1", ["x" * 30_000] * 10_000))
    assert cli("select", write(book)).refused("256 MB of text")


def test_parquet_that_unpacks_to_too_much_is_refused(cli, write, monkeypatch):
    monkeypatch.setattr("occamkit.reading.formats.parquet._FEW_CELLS", 1000)
    pl.select(label=pl.repeat(1, 10**7, dtype=pl.Int8)).write_parquet(
        write(""), row_group_size=10**7
    )
    assert cli("fit", "table.csv").refused("10,000,000 cells", "limit")


CLASSES = [[0, 1, 2], ["cat", "dög", 'a, "b"'], [True, False], [0.5, 1e-12, 1 / 3]]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.sampled_from(CLASSES), st.integers(8, 60), st.integers(0, 2**32))
def test_one_table_in_any_form_and_order_gets_one_answer(tmp_path_factory, classes, rows, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("forms")
    truth = rng.integers(len(classes), size=rows)
    columns = {"id": [f"q{n}" for n in range(rows)], "label": [classes[c] for c in truth]}
    for name in "abc":
        said = np.where(rng.random(rows) < 0.7, truth, rng.integers(len(classes), size=rows))
        columns[name] = [None if rng.random() < 0.03 else classes[c] for c in said]
    expected = {
        name: sum(a != b for a, b in zip(columns[name], columns["label"], strict=True))
        for name in "abc"
    }

    def saved(name, write):
        return lambda frame: (write(frame, folder / name), folder / name)[1]

    def as_json(shape):
        return saved("t.json", lambda frame, path: path.write_text(json.dumps(shape(frame))))

    forms = [
        saved("t.csv", pl.DataFrame.write_csv),
        saved("t.parquet", pl.DataFrame.write_parquet),
        saved("t.xlsx", pl.DataFrame.write_excel),
        saved("t.jsonl", pl.DataFrame.write_ndjson),
        as_json(pl.DataFrame.to_dicts),
        as_json(lambda frame: frame.to_dict(as_series=False)),
        pl.DataFrame.to_pandas,
        pl.DataFrame.to_arrow,
        pl.DataFrame.clone,
    ]
    answers = set()
    for form in forms:
        frame = pl.DataFrame(columns)[rng.permutation(rows)].select(*rng.permutation([*columns]))
        found = select(form(frame), gaps="wrong")
        assert mistakes(found) == expected
        answers.add((found.rows, found.tried, found.winner.mistakes, found.certificate))
    assert len(answers) == 1


@pytest.mark.parametrize("index", [range(4, 12), [0, 1, 2, 3] * 2])
def test_a_default_index_on_either_side_goes_by_position(index):
    table = {"label": TRUTH.set_axis(index), **TABLE.reset_index(drop=True)}
    assert mistakes(select(table)) == RIGHT
