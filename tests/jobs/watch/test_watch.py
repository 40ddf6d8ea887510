"""``watch``: its alarm on a log that grows, what it reads, and what it refuses."""

import numpy as np
import polars as pl
import pytest
from browser import inspect_page
from support import ROOT, codes, refusal

from occamkit import OccamError, watch
from occamkit.models.storing import load_model

REQUIRE = {"require": "accuracy>=0.88"}


def made(healthy=1500, broken=1000):
    rng = np.random.default_rng(0)
    wrong = rng.random(healthy + broken) < np.repeat([0.08, 0.3], [healthy, broken])
    label = rng.integers(2, size=len(wrong))
    return pl.DataFrame({"id": np.arange(len(wrong)), "label": label, "prediction": label ^ wrong})


LOG = made()
ALARM = watch(LOG, **REQUIRE).alarm
ROW = pl.col("id")
MARKS = LOG.select("id", correct=pl.col("label") == pl.col("prediction"))


def test_it_rings_soon_and_says_since_when():
    assert 1500 < ALARM.row < 1800
    assert abs(ALARM.since - 1500) < 60
    assert watch(MARKS, **REQUIRE, cells="marks").alarm == ALARM
    ratings = MARKS.select("id", stars=1 + 4 * pl.col("correct"))
    assert watch(ratings, require="score>=4.52", scale="1:5").alarm.row == ALARM.row


@pytest.mark.parametrize(
    "keywords",
    [
        REQUIRE,
        {"require": ["recall>=0.88", "specificity>=0.88"]},
        REQUIRE | {"by": "region"},
        REQUIRE | {"group": "visit"},
    ],
)
def test_the_alarm_is_the_same_on_every_prefix(keywords):
    log = LOG
    if "by" in keywords:  # The slice that appears last is the first in the alphabet.
        log = LOG.with_columns(region=pl.format("r{}", (9 - ROW // 700) - ROW % 2))
    if "group" in keywords:
        log = LOG.with_columns(visit=ROW // 3)
    alarm = watch(log, **keywords).alarm
    needed = alarm.row + ("group" in keywords)  # A group counts once the next has begun.
    for rows in needed, needed + 1, needed + 200:
        assert watch(log.head(rows), **keywords).alarm == alarm
    assert watch(log.head(needed - 1), **keywords)


def test_recall_sees_only_its_class():
    log = LOG.with_columns(prediction=pl.col("prediction") * pl.col("label"))
    assert watch(log, require="specificity>=0.88")
    assert not watch(log, require="recall>=0.88")


def test_labels_that_have_not_arrived_only_delay_the_alarm():
    late = LOG.with_columns(label=pl.when(ROW % 10 > 0).then("label"))
    found = watch(late, **REQUIRE)
    assert found.alarm.row >= ALARM.row
    assert (found.rows, found.waiting, codes(found)) == (2500, 250, ["unlabelled"])
    found = watch(LOG.with_columns(pl.when(ROW < 1400).then("label")), **REQUIRE)
    assert "1,100 cannot be judged yet" in repr(found)


def test_marks_that_stop_may_be_a_crash():
    stopped = MARKS.with_columns(pl.when(ROW < 1400).then("correct"))
    assert refusal(watch, stopped, **REQUIRE, cells="marks").code == "missing-decides"
    found = watch(stopped, **REQUIRE, cells="marks", accept="missing-decides")
    assert "1,100 cannot be judged yet" in repr(found)


def test_gaps_neither_ring_an_alarm_nor_hide_one():
    healthy = LOG.head(1500)
    crashing = healthy.with_columns(prediction=pl.when(ROW % 3 > 0).then("prediction"))
    assert refusal(watch, crashing, **REQUIRE).code == "missing-decides"
    assert watch(crashing, **REQUIRE, gaps="skip")
    assert watch(crashing, **REQUIRE, accept="missing-decides")
    assert not watch(crashing, **REQUIRE, gaps="wrong")
    sampled = LOG.with_columns(label=pl.when(ROW % 4 == 0).then("label"))
    assert refusal(watch, sampled, **REQUIRE).code == "missing-decides"
    assert not watch(sampled, **REQUIRE, gaps="skip")


def test_times_date_the_alarm_and_never_order_the_rows():
    log = LOG.with_columns(day=(pl.date(2025, 1, 1) + pl.duration(days=ROW)).cast(pl.String))
    alarm = watch(log, **REQUIRE, time="day").alarm
    assert (alarm.time, alarm.since_time) == tuple(log["day"][[ALARM.row - 1, ALARM.since - 1]])
    late = log.with_columns(day=pl.when(ROW == 7).then(pl.lit("2024-01-01")).otherwise("day"))
    assert "back in time at row 8" in str(refusal(watch, late, **REQUIRE, time="day"))
    assert watch(late, **REQUIRE, time="day", accept="out-of-order").alarm == alarm
    assert refusal(watch, log.reverse(), **REQUIRE).code == "out-of-order"


@pytest.mark.parametrize(
    ("change", "keywords", "code"),
    [
        ({"visit": ROW % 50}, {"group": "visit"}, "growing-groups"),
        ({"user_id": ROW // 2}, {}, "clusters"),
        ({"id": ROW // 2}, {}, "copied-rows"),
    ],
)
def test_refusals(change, keywords, code):
    assert (
        refusal(watch, MARKS.with_columns(**change), **REQUIRE, **keywords, cells="marks").code
        == code
    )


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({}, "Say what to watch"),
        (REQUIRE | {"time": "when"}, "no column 'when'"),
        ({"require": "balanced-accuracy>=0.9"}, "each row on its own"),
    ],
)
def test_bad_input_names_its_cause(keywords, cause):
    with pytest.raises(OccamError, match=cause):
        watch(LOG, **keywords)


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
@pytest.mark.parametrize("require", ["accuracy>=0.88", "recall>=0.88"])
def test_a_stream_gives_what_the_whole_table_does(name, require, tmp_path, monkeypatch):
    label, answer = pl.when(ROW % 20 > 0).then("label"), pl.when(ROW % 70 > 0).then("prediction")
    log, path = LOG.with_columns(label, answer, step=ROW * 2), tmp_path / name
    log.write_csv(path) if name.endswith("csv") else log.write_parquet(path)
    whole = watch(path, require=require, time="step")
    monkeypatch.setattr("occamkit.reading.stream.in_order.LONG_CELLS", 0)
    monkeypatch.setattr("occamkit.reading.stream.in_order._ROWS_AT_ONCE", 512)
    streamed = watch(path, require=require, time="step")
    assert "streamed" in streamed.reading
    assert whole.alarm is not None
    assert (streamed.alarm, streamed.waiting) == (whole.alarm, whole.waiting)


def test_a_model_is_watched_at_its_certified_level():
    path, table = (ROOT / "tests" / "stored" / f"model-2.{kind}" for kind in ("json", "csv"))
    model = load_model(path)
    found = watch(table, model=path)
    level = float(found.requirements[0].removeprefix("error<="))
    assert 0 <= level - model.certificate.upper < 1e-4
    assert (found.alarm, found.model_delta) == (None, 0.05)
    assert "at most 10%" in " ".join(str(found).split())
    rows = pl.read_csv(table, infer_schema=False)
    shuffled = rows.with_columns(pl.col(model.label).shuffle(seed=0))
    assert not watch(pl.concat([shuffled] * 2), model=path, accept="growing-groups")


def test_the_command_and_its_page(cli, write):
    flags = "--require", "accuracy>=0.88"
    quiet = cli("watch", write(LOG.head(1500).write_csv()), *flags)
    assert (quiet.status, "Silence certifies nothing" in quiet.text) == (0, True)
    path = write(LOG.write_csv())
    assert cli("watch", path, *flags, "--html", "page.html").status == 1
    seen = inspect_page(path.with_name("page.html").absolute(), width=360)
    assert f"rang at row {ALARM.row:,}" in seen["text"]
    assert len(seen["figures"]) == 2


def test_empty_lines_among_marks_mean_what_the_user_says(write):
    path = write("correct\n" + "1\n1\n\n" * 100 + "1\n")
    assert refusal(watch, path, **REQUIRE, cells="marks").code == "empty-rows"
    assert watch(path, **REQUIRE, cells="marks", gaps="skip").rows == 301
    assert not watch(path, **REQUIRE, cells="marks", gaps="wrong")


def ending_in(rows, **cells):
    """The healthy log, with other cells in its last rows."""
    log = LOG.head(1500).cast({"label": str, "prediction": str})
    is_late = 1500 - rows <= ROW
    late = {name: pl.when(is_late).then(each).otherwise(name) for name, each in cells.items()}
    return log.with_columns(**late)


def test_a_filler_for_a_late_label_rings_no_alarm():
    log = ending_in(25, label=pl.lit("pending"))
    assert refusal(watch, log, **REQUIRE).code == "missing-as-class"
    assert watch(log, **REQUIRE, missing="pending").waiting == 25
    assert not watch(log, **REQUIRE, accept="missing-as-class")


@pytest.mark.parametrize("measure", ["recall", "specificity"])
def test_an_answer_that_is_no_class_is_a_mistake(measure):
    log = ending_in(100, prediction=pl.lit("ERROR"))
    assert watch(log, require=f"{measure}>=0.88", positive="1").alarm.row > 1400


def test_classes_that_are_respelled_do_not_silence_recall():
    log = ending_in(200, label=pl.format("c{}", "label"), prediction=pl.lit("c0"))
    assert refusal(watch, log, require="recall>=0.88", positive="1").code == "unknown-class"


@pytest.mark.parametrize(
    ("names", "are_in_order"),
    [
        (["day1", "day2"], True),
        (["2025-01-31", "2025-02-01"], True),
        (["day9", "day10"], False),
        (["31-01-2025", "01-02-2025"], False),
        (["jan", "feb"], False),
    ],
)
def test_files_count_only_in_an_order_that_their_names_show(tmp_path, names, are_in_order):
    (folder := tmp_path / "log").mkdir()
    for name, rows in zip(names, (LOG.head(1500), LOG.tail(1000)), strict=True):
        rows.write_csv(folder / f"{name}.csv")
    if are_in_order:
        assert watch(folder, **REQUIRE, files="parts").alarm == ALARM
    else:
        assert refusal(watch, folder, **REQUIRE, files="parts").code == "out-of-order"


def test_falling_ids_show_that_the_newest_rows_come_first():
    assert refusal(watch, LOG.reverse(), **REQUIRE).code == "out-of-order"


def test_a_models_level_is_not_watched_in_slices():
    stored = ROOT / "tests" / "stored"
    with pytest.raises(OccamError, match="need not hold in each slice"):
        watch(stored / "model-1.csv", model=stored / "model-1.json", by="outcome")
