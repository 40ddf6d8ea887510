"""Wide tables, and the quick ways of reading that they need, against the general ways."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from occamkit import OccamError, OccamTreeClassifier
from occamkit.reading import grid
from occamkit.reading.features import frame as frames
from occamkit.reading.features.frame import frame_of, read_frame
from occamkit.reading.features.reading import _Cells, first_reading
from occamkit.reading.options import DataOptions


def test_a_wide_table_is_refused_with_advice_that_works():
    X = np.random.default_rng(0).random((40, 1800))
    y = X[:, 1234] > 0.5
    with pytest.raises(OccamError, match=r"look_ahead=True.*depth to 1\.$"):
        OccamTreeClassifier().fit(X, y)
    assert OccamTreeClassifier(look_ahead=True, certify="code").fit(X, y).tree_.column == "x1234"


@pytest.mark.parametrize("at_once", [1, 70, 10**6])
def test_columns_read_in_blocks_are_the_files_columns(at_once, write, monkeypatch):
    monkeypatch.setattr(frames, "_CELLS_AT_ONCE", at_once)
    table = pl.DataFrame(np.random.default_rng(0).integers(99, size=(20, 11))).cast(pl.String)
    frame = read_frame(Path(write(table.write_csv())), DataOptions())
    for j in [*range(11), 7, 0, 10]:
        assert frame.series(j).to_list() == table[:, j].to_list()


def test_a_block_joins_the_pieces_of_a_file():
    pieces = [
        grid.encode(pl.Series(list(cells)), np.arange(len(cells) // 3))
        for cells in ("abcdef", "ghi")
    ]
    whole = grid.Grid.of("file", ["x", "y", "z"], pieces)
    assert "".join(frames._end_to_end(whole, np.array([0, 2]))) == "adgcfi"


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "-7", ""],
        ["1", "NA", "2", "?", "NA"],
        ["NA", "0.25", "1.250", "1e-04"],
        ["1.250", "NULL", "3.125"],
        ["1", "NA", "1,5"],
        ["007", "12", "N/A"],
        ["NA", "None"],
        ["red", " Red", "none", "nat", ""],
        ["true", "FALSE", "na"],
    ],
)
def test_quick_readings_are_those_of_the_general_reader(cells, monkeypatch):
    def read():
        column = first_reading(frame_of({"a": pl.Series(cells)}), 0, DataOptions(decimal="."))
        return column.type, str(column.values), column.levels, column.reading, column.notes

    quick = read()
    monkeypatch.setattr(_Cells, "_quick", None)
    monkeypatch.setattr(_Cells, "_plain_words", None)
    assert quick == read()


def test_columns_are_found_as_written_before_in_any_case():
    frame = frame_of({"Age": [1], "age": [2], "Full Name": [3]})
    assert frame.places_of(["age", "full_name", "Age"]) == [1, 2, 0]
    with pytest.raises(OccamError, match="could be"):
        frame.places_of(["AGE"])
