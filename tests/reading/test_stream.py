"""A streamed table must give what the same table gives when it is read whole."""

import gzip
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import most_failures

from occamkit import OccamError, select, upper_bound
from occamkit.errors import ReadingWhole
from occamkit.reading.formats import source
from occamkit.reading.stream import on_disk, parquet, shards

ROWS = 700


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(shards, "FIRST_CELLS", 600)
    monkeypatch.setattr(shards, "_TEXT_CELLS", 1500)
    monkeypatch.setattr(shards, "_END_CELLS", 200)
    monkeypatch.setattr(parquet, "MOST_ROWS", 256)
    monkeypatch.setattr(on_disk, "_CELLS_AT_ONCE", 500)
    monkeypatch.setattr(source.Source.blocks, "__defaults__", (2048,))


def predictions(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.integers(0, 3, rows)
    rates = {"a": 0.2, "b": 0.17, "c": 0.4, "d": 0.19}
    said = {name: (label + (rng.random(rows) < rate)) % 3 for name, rate in rates.items()}
    return pl.DataFrame({"id": rng.permutation(rows), "label": label, **said, "e": said["a"]})


def changed(frame, column, rows, value):
    at = pl.int_range(pl.len()).is_in(rows)
    return frame.with_columns(pl.when(at).then(pl.lit(value)).otherwise(column).alias(column))


def as_words(frame):
    words = {0: "cat", 1: "dog", 2: "café"}
    return frame.with_columns(pl.exclude("id").replace_strict(words), id=pl.format("q{}", "id"))


def marks(frame=None):
    return (predictions() if frame is None else frame).select(
        "id", pl.exclude("id", "label") == pl.col("label")
    )


def scores():
    noise = np.random.default_rng(1).random(ROWS) * (np.arange(ROWS) > 400)
    return marks().with_columns(pl.exclude("id") * (1 - noise / 4))


def with_gaps(frame):
    frame = changed(changed(frame, "c", range(300, 420), None), "b", [5, 650], None)
    return changed(frame, "label", [*range(256, 512), 699], None) if "label" in frame else frame


MARKS = {"cells": "marks"}
TABLES = {
    "numbers": (predictions(), {}),
    "no ids": (predictions().drop("id"), {"rule": "mml", "prior": "dyadic"}),
    "sorted by class": (predictions().sort("label"), {"tried": 50}),
    "mixed widths": (predictions().cast({"a": pl.Int8, "b": pl.UInt32}), {}),
    "mixed types": (predictions().cast({"a": pl.Float64, "b": pl.String}), {}),
    "gaps": (with_gaps(predictions()), {}),
    "words": (as_words(predictions()), {}),
    "words sorted by class": (as_words(predictions()).sort("label"), {}),
    "categories": (as_words(predictions()).cast({"a": pl.Categorical}), {}),
    "words with gaps": (changed(with_gaps(as_words(predictions())), "d", [600], "N/A"), {}),
    "other spellings": (changed(as_words(predictions()), "b", range(500, 600), " CAT"), {}),
    "late merged labels": (changed(as_words(predictions()), "label", [600], "Cat"), {}),
    "exact": (changed(as_words(predictions()), "b", range(600), "CAT"), {"exact_labels": True}),
    "None is a class": (as_words(predictions()).select(pl.all().replace("dog", "None")), {}),
    "exact None": (
        changed(
            as_words(predictions()).select(pl.all().replace("dog", "None")),
            "c",
            range(400, 700),
            "none",
        ),
        {"exact_labels": True},
    ),
    "ignored, and late": (changed(predictions(), "d", range(290), None), {"ignore": "d"}),
    "odd names": (as_words(predictions()).rename({"a": "^a.*$"}), {}),
    "wide integers": (predictions().cast({"id": pl.Int128, "a": pl.UInt128}), {}),
    "flags": (predictions().with_columns(pl.exclude("id") > 0), {}),
    "left out": (predictions().with_columns(latency=0.5, notes=pl.lit("x")), {"ignore": "d"}),
    "marks": (with_gaps(marks()), MARKS),
    "losses": (marks().cast(pl.Int16), {"cells": "losses"}),
    "verdicts": (marks().with_columns(pl.exclude("id").replace_strict({1: "pass", 0: "✗"})), {}),
    "late partial credit": (with_gaps(scores()), MARKS),
    "ratings": (scores().with_columns(pl.exclude("id") * 4 + 1), {"scale": "1:5"}),
    "partial losses": (scores(), {"cells": "losses", "bits": [1, 2, 3, 4, 4]}),
    "a total": (
        pl.concat(
            [
                marks().cast(pl.Int16).cast(pl.String),
                pl.DataFrame([["Total", *"34567"]], marks().columns, orient="row"),
            ]
        ),
        MARKS,
    ),
}


def save(frame, folder, kind):
    if kind == "csv":
        frame.write_csv(folder / "t.csv")
        return folder / "t.csv"
    for number, part in enumerate((frame[:300], frame[:0], frame[300:])):
        part.write_parquet(folder / f"part-{number}.parquet", row_group_size=100)
    (folder / "_SUCCESS").touch()
    return folder


def same(streamed, whole):
    if isinstance(whole, dict):
        return streamed.keys() == whole.keys() and all(same(streamed[k], whole[k]) for k in whole)
    if isinstance(whole, list):
        return len(streamed) == len(whole) and all(map(same, streamed, whole))
    return streamed == (pytest.approx(whole, abs=1e-8) if isinstance(whole, float) else whole)


def check_like_whole(path, **options):
    found = select(path, stream=True, jobs=1, **options).to_dict()
    whole = select(path, stream=False, **options).to_dict()
    whole |= {"guess": None, "confusion": None}  # Under accuracy, a stream keeps no answers.
    whole |= {"streamed": True, "estimate": None, "reading": f"{whole['reading']} It was streamed."}
    for result in found, whole:
        result["warnings"].sort(key=lambda note: note["code"])
        for note in result["warnings"]:  # A stream counts these in its first rows only.
            note["message"] *= note["code"] != "not-a-label"
    assert {key: found[key] for key in whole if not same(found[key], whole[key])} == {}, whole
    return found


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("name", TABLES)
def test_a_stream_equals_the_whole_table(tmp_path, name, kind):
    frame, options = TABLES[name]
    check_like_whole(save(frame, tmp_path, kind), baseline="c", **options)


def test_text_as_people_save_it(write):
    lines = as_words(predictions()).write_csv(separator=";", quote_style="always").splitlines()
    lines[400:400] = ["", ";;;;;;", lines[0]]
    text = "\r\n".join(["Results", *lines, ""]).replace('"q7"', '"q\r\n7"')
    path = write(gzip.compress(text.encode("cp1252")), "t.csv.gz")
    found, whole = (select(path, stream=stream) for stream in (True, False))
    assert (found.rows, found.table, found.contenders) == (ROWS, whole.table, whole.contenders)


@pytest.mark.slow
def test_workers_change_nothing(tmp_path, cluster):
    folder = save(with_gaps(scores()), tmp_path, "parquet")
    ways = {"jobs": 1}, {"jobs": 2}, {"scheduler": cluster.address}
    one, *others = (select(folder, stream=True, baseline="c", **MARKS, **way) for way in ways)
    assert others == [one, one]
    text = save(predictions(), tmp_path, "csv")
    assert select(text, scheduler=cluster.address) == select(text, stream=True, jobs=1)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (changed(predictions(), "id", [0, 690], 5000), {}, "some ids repeat"),
        (changed(as_words(predictions()), "id", [690], " q7 "), {}, "some ids repeat"),
        (pl.concat([predictions()[:1], predictions()]), {}, "some ids repeat"),
        (changed(predictions(), "id", [600], None), {}, "(602|301): this row has no id"),
        (changed(marks().cast(pl.Int64), "c", [600], 7), MARKS, "(602|301), column 'c': '7'"),
        (
            changed(changed(as_words(predictions()), "a", [600], "None"), "label", [600], "None"),
            {},
            "'None' may be a class",
        ),
        (
            changed(changed(as_words(predictions()), "a", [690], "NA"), "label", [9], "NA"),
            {},
            "'na' may be a class",
        ),
        (changed(predictions(), "label", range(290), None), {}, "first rows have no labels"),
        (
            changed(
                TABLES["verdicts"][0].with_columns(label=pl.lit("pass")), "label", range(290), "x"
            ),
            {},
            "first rows look like marks",
        ),
        (
            predictions().with_columns(epoch=pl.int_range(ROWS) // 350),
            {},
            "'epoch' shows that examples repeat",
        ),
        (
            predictions().select(pl.exclude("id"), case_no=pl.col("id") % 350 + 9),
            {},
            "examples repeat",
        ),
        (
            predictions().unpivot(index=["label", "id"], variable_name="model").sort("id"),
            {},
            "long",
        ),
        (predictions(), {"group": "label"}, "`group=` needs the whole table"),
        (predictions(), {"prior": "learned"}, 'prior="learned"'),
        (predictions(), {"certify_on": "absent.csv"}, "certify_on="),
    ],
)
def test_what_cannot_stream_is_refused(tmp_path, kind, frame, options, message):
    with pytest.raises(OccamError, match=message):
        select(save(frame, tmp_path, kind), stream=True, **options)


def test_a_large_table_streams_unasked_or_says_why_not(tmp_path, monkeypatch, cli):
    folder = save(predictions(), tmp_path, "parquet")
    assert not select(folder).streamed
    monkeypatch.setattr("occamkit.reading.stream.size.LARGE_CELLS", 1000)
    assert (select(folder).streamed, select(folder, stream=False).streamed) == (True, False)
    with pytest.warns(ReadingWhole, match='prior="learned"'):
        assert not select(folder, prior="learned").streamed
    ran = cli("select", folder, "--group", "id")
    assert ran.err.startswith("The table cannot be streamed, because --group")


@pytest.mark.parametrize("stream", [False, True])
def test_a_file_per_candidate_is_never_taken_for_more_rows(tmp_path, stream):
    def rows_read(frames, names):
        folder = tmp_path / tempfile.mkdtemp(dir=tmp_path)
        for frame, name in zip(frames, names, strict=True):
            (folder / name).parent.mkdir(exist_ok=True)
            frame.write_parquet(folder / name)
        try:
            return select(folder, stream=stream).rows
        except OccamError as error:
            return str(error)

    frame, plain = predictions(), ["x.parquet", "y.parquet"]
    assert rows_read([frame[:400], frame[400:]], plain) == ROWS
    for stems in (
        ("part-00000-5e1f-c000.snappy", "part-00001-5e1f-c001.snappy"),
        ("test-00000-of-00002", "test-00001-of-00002"),
        ("00000009", "0000000a"),
    ):
        parts = frame.drop("id").iter_slices(400)
        assert rows_read(parts, [f"{stem}.parquet" for stem in stems]) == ROWS
    alone = [frame.select(pl.col("id") + n * ROWS, "label", prediction="a") for n in (0, 1)]
    indexed = [frame.select(pl.exclude("id"), index=pl.col("id") + n * ROWS) for n in (0, 1)]
    assert all(isinstance(rows_read(frames, plain), str) for frames in (alone, indexed))
    for frames, names in (
        ([frame, frame.reverse()], plain),
        ([frame, frame], ["part-0.parquet", "part-1.parquet"]),
        *(
            ([frame.drop("id")] * 2, [f"{stem}.parquet" for stem in stems])
            for stems in (
                ("x", "y"),
                ("gpt-00000-of-00001", "llama-00000-of-00001"),
                ("part1_gpt", "part2_llama"),
                ("run-1-of-2", "run-2-of-2"),
                ("20260101", "20260102"),
                ("part-0", "part-0 copy"),
            )
        ),
        ([frame.drop("id")] * 2, ["m=a/part-0.parquet", "m=b/part-0.parquet"]),
    ):
        found = rows_read(frames, names)
        assert "cannot be streamed" in found if stream else found == ROWS


@pytest.mark.slow
def test_the_certificate_of_a_stream_holds(tmp_path):
    rng, trials, failures, naive = np.random.default_rng(0), 25, 0, 0
    for _ in range(trials):
        pl.DataFrame(rng.random((300, 40)) < 0.3).write_parquet(tmp_path / "t.parquet")
        found = select(tmp_path / "t.parquet", cells="losses", stream=True, jobs=1)
        failures += found.certificate.upper < 0.3
        naive += upper_bound(found.winner.mistakes, 300) < 0.3
    assert failures <= most_failures(trials, 0.05) < naive


# In a process of its own, since tracemalloc would also count the threads that other tests leave.
PEAKS = """
import sys, tracemalloc
from occamkit import select
from occamkit.reading.stream import on_disk
from occamkit.reading.stream import parquet, shards, streaming

shards.FIRST_CELLS, parquet.MOST_ROWS, on_disk._CELLS_AT_ONCE = 600, 2**14, 2**16
streaming.reuse_memory = lambda: None  # It would hide any growth.
for path in sys.argv[1:]:
    tracemalloc.start()
    select(path, stream=True, baseline="c", jobs=1)
    print(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
"""


@pytest.mark.slow
def test_memory_does_not_grow_with_the_rows(tmp_path):
    few, many = tmp_path / "few.parquet", tmp_path / "many.parquet"
    predictions(2**15).drop("id").write_parquet(few)
    predictions(2**19).drop("id").write_parquet(many)
    command = [sys.executable, "-c", PEAKS, few, few, many]  # The first run loads modules.
    _, small, large = map(int, subprocess.check_output(command).split())
    assert large - small < 2**19 * 5 / 16  # Half a bit for each cell of five candidates.


def test_a_full_disk_is_reported(tmp_path, monkeypatch):
    path = save(predictions(), tmp_path, "csv")
    monkeypatch.setattr(tempfile, "TemporaryFile", partial(Path("/dev/full").open, "r+b"))
    with pytest.raises(OccamError, match=r"temporary file.*TMPDIR"):
        select(path, stream=True)
