"""A stream gets the checks of a table that is read whole, also where only its later rows fail."""

import numpy as np
import polars as pl
import pytest
from made import hard_by, named, predictions
from support import refusal

from occamkit import compare, select
from occamkit.errors import ReadingWhole
from occamkit.reading.stream import parquet, shards

ROWS = 4000
ROW = np.arange(ROWS)
LATE = ROW >= ROWS // 2
SITE = np.where(LATE, ROW % 20, ROW + 100)
SOUND = predictions(ROWS, np.linspace(0.1, 0.4, 12))


def late(column, then):
    return SOUND.with_columns(pl.when(pl.Series(LATE)).then(then).otherwise(column).alias(column))


FAULTS = {
    "clusters": SOUND.with_columns(user=named("u", SITE)),
    "clusters by site": predictions(
        ROWS, [np.where(LATE, 1 - hard_by(ROW % 20), 0.4)]
    ).with_columns(site=named("s", SITE)),
    "drift": predictions(ROWS, [np.where(LATE, 0.3, 0.1)]).with_columns(
        date=np.datetime64("2026-01-01") + ROW // 20
    ),
    "training-rows": SOUND.with_columns(split=np.where(LATE, "train", "test")),
    "training-rows by id": SOUND.with_columns(
        id=pl.Series(np.where(LATE, "train_", "test_")) + named("", ROW)
    ),
    "folds": SOUND.with_columns(fold=LATE.astype(int) + 2),
    "copied-rows": pl.concat([SOUND[: ROWS // 2]] * 2),
    "copied-rows by question": SOUND.with_columns(
        question=named("What is the meaning of the long number ", ROW % (ROWS // 2))
    ).with_columns(label=SOUND["label"].gather(ROW % (ROWS // 2))),
    "missing-decides": late("m0", pl.col("m0") + "."),
    "missing-as-class": predictions(ROWS, classes=[0, 1]).with_columns(
        label=pl.when(pl.Series(ROW >= ROWS - 400)).then(-100).otherwise("label")
    ),
    "chosen-labels": late("label", pl.when(pl.col("m0") == "spam").then("label")),
    "merged-labels": SOUND.select(
        pl.when(pl.Series(LATE & (ROW % 2 == 0)))
        .then(pl.col(name).str.to_uppercase())
        .otherwise(name)
        .alias(name)
        for name in SOUND.columns
    ),
}


@pytest.fixture(params=["csv", "parquet"])
def saved(request, tmp_path, monkeypatch):
    """Saves a table as four parts, of which the first rows see only a few hundred."""
    monkeypatch.setattr(shards, "FIRST_CELLS", 1000)
    monkeypatch.setattr(parquet, "MOST_ROWS", 512)

    def save(table):
        for number, part in enumerate(table.iter_slices(ROWS // 4)):
            getattr(part, f"write_{request.param}")(tmp_path / f"part-{number}.{request.param}")
        return tmp_path

    return save


@pytest.mark.parametrize("fault", FAULTS)
def test_a_late_fault_stops_a_stream_until_it_is_accepted(fault, saved):
    folder, code = saved(FAULTS[fault]), fault.split()[0]
    assert refusal(select, folder, stream=True).code == code
    streamed, whole = (
        select(folder, stream=stream, accept=[code, "clusters"]) for stream in (True, False)
    )
    assert (streamed.streamed, streamed.certificate.upper) == (True, whole.certificate.upper)


def test_a_sound_table_with_such_columns_streams(saved):
    table = SOUND.with_columns(
        user=named("u", ROW), site=named("s", ROW % 20), split=pl.lit("test")
    )
    assert select(saved(table), stream=True).certificate == select(table).certificate


def test_a_large_table_that_needs_a_mend_is_read_whole(saved, monkeypatch):
    monkeypatch.setattr("occamkit.reading.stream.size.LARGE_CELLS", 1000)
    with pytest.warns(ReadingWhole, match="'user' puts the rows into groups"):
        assert select(saved(FAULTS["clusters"])).groups == 2020


def test_compare_looks_at_the_late_gains(saved):
    table = SOUND.with_columns(
        m1=pl.when(pl.Series(SITE < 2)).then("m11").otherwise("m0"), site=named("s", SITE)
    )
    assert refusal(compare, saved(table), old="m0", new="m1", stream=True).code == "clusters"
