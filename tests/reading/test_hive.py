"""Hive folders without ids: when they are stacked, joined by position, or refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from occamkit import compare, select
from occamkit.errors import TableError

ROWS = 120
RNG = np.random.default_rng(0)
LABELS = RNG.choice(["cat", "dog", "fox"], ROWS)
SAID = {
    name: np.where(RNG.random(ROWS) < error, np.roll(LABELS, 1), LABELS)
    for name, error in {"gpt-3.5": 0.5, "org/gpt-4": 0.2}.items()
}
OLD, NEW = SAID
RIGHT = {name: said == LABELS for name, said in SAID.items()}
MISTAKES = {name: int((~right).sum()) for name, right in RIGHT.items()}
PAIRED = int((RIGHT[NEW] & ~RIGHT[OLD]).sum()), int((RIGHT[OLD] & ~RIGHT[NEW]).sum())
DATES = np.repeat(["2026-03-01", "2026-03-02", "2026-03-03"], [25, 55, 40])

pytestmark = pytest.mark.usefixtures("write")


def results(name, labelled):
    if labelled:
        return pd.DataFrame({"label": LABELS, "prediction": SAID[name]})
    return pd.DataFrame({"correct": np.where(RIGHT[name], "pass", "fail")})


def save(frame, folder, writer, keys):
    if writer == "pandas":
        frame.to_parquet(folder, partition_cols=keys, index=False)
    else:
        pl.from_pandas(frame).write_parquet(folder, partition_by=keys)


def in_parts(write, frame, folder, edges):
    for n, rows in enumerate(np.split(np.arange(len(frame)), edges)):
        write(frame.iloc[rows].to_parquet(index=False), f"{folder}/part-{n}.parquet")


def folder_of(name):
    return "runs/model=" + name.replace("/", "%2F")


def mistakes(found):
    return {row["name"]: row["mistakes"] for row in found.to_dict()["table"]}


def check_both(**options):
    found = select("runs", **options)
    assert (found.rows, mistakes(found)) == (ROWS, MISTAKES)
    paired = compare("runs", old=OLD, new=NEW, **options)
    assert (paired.fixed, paired.broken) == PAIRED
    return found


@pytest.mark.parametrize("writer", ["pandas", "polars"])
@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("keys", [["model"], ["model", "date"], ["date", "model"]], ids="/".join)
def test_a_folder_for_each_model_is_joined_by_position(keys, labelled, writer):
    frame = pd.concat(results(name, labelled).assign(model=name, date=DATES) for name in SAID)
    save(frame if "date" in keys else frame.drop(columns="date"), "runs", writer, keys)
    assert any("same order" in clause for clause in check_both().certificate.assumes)


@pytest.mark.parametrize("writer", ["pandas", "polars"])
@pytest.mark.parametrize("key", ["date", "region"])
def test_folders_that_describe_rows_are_stacked(key, writer):
    save(pd.DataFrame({"label": LABELS, **SAID, key: DATES}), "runs", writer, [key])
    check_both()


def test_two_folders_of_dates_are_compared():
    for folder, name in ("old", OLD), ("new", NEW):
        save(results(name, False).assign(date=DATES), folder, "pandas", ["date"])
    found = compare("old", "new")
    assert (found.fixed, found.broken) == PAIRED


def test_parts_that_are_cut_alike_are_joined(write):
    for name in SAID:
        in_parts(write, results(name, False), folder_of(name), [50, 70])
    check_both()


@pytest.mark.parametrize("labelled", [False, True])
def test_parts_that_are_cut_otherwise_need_labels_or_the_flag(labelled, write):
    for name, edges in (OLD, [50]), (NEW, range(10, ROWS, 10)):
        in_parts(write, results(name, labelled), folder_of(name), edges)
    if not labelled:
        with pytest.raises(TableError, match="nothing shows that their rows are in one order"):
            select("runs")
    check_both(files=None if labelled else "candidates")


def test_labels_in_another_order_are_refused(write):
    in_parts(write, results(OLD, True), folder_of(OLD), [])
    in_parts(write, results(NEW, True)[::-1], folder_of(NEW), [])
    with pytest.raises(TableError, match="'label' is"):
        select("runs")


def test_a_model_that_lacks_a_date_is_not_joined_by_position():
    for name, dates in (OLD, DATES), (NEW, np.char.replace(DATES, "03-01", "03-04")):
        save(
            results(name, False).assign(model=name, date=dates), "runs", "pandas", ["model", "date"]
        )
    with pytest.raises(TableError, match="in one order"):
        select("runs")


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("lost", [0, 3])
def test_what_could_be_one_test_run_each_night_is_not_stacked(labelled, lost, write):
    for day, name in enumerate(SAID):
        run = results(name, labelled).sample(frac=1, random_state=day)[lost * day :]
        in_parts(write, run, f"runs/date=2026-03-0{day + 1}", [])
    with pytest.raises(TableError, match="two runs on the same ones"):
        select("runs")
    assert select("runs", files="parts").rows == 2 * ROWS - lost


@pytest.mark.parametrize("shown_by", ["label", "question"])
def test_nightly_runs_that_show_it_are_candidates(shown_by, write):
    for day, name in enumerate(SAID):
        run = results(name, shown_by == "label")
        if shown_by == "question":
            run = run.assign(question=[f"What is {n} squared?" for n in range(ROWS)])
            run = run.sample(frac=1, random_state=day)
        in_parts(write, run, f"runs/date=2026-03-0{day + 1}", [])
    found = select("runs")
    assert (found.rows, [*mistakes(found).values()]) == (ROWS, sorted(MISTAKES.values()))


def test_folders_of_settings_are_never_stacked(write):
    in_parts(write, results(OLD, False), "runs/lr=0.1", [])
    in_parts(write, results(NEW, False)[:70], "runs/lr=0.2", [])
    with pytest.raises(TableError, match="has no ids"):
        select("runs")


def test_dates_inside_a_models_folder_get_no_advice_that_cannot_work(write):
    for name, folder in (OLD, "model=a"), (NEW, "model=b"):
        for day, rows in enumerate([slice(60), slice(60, None)], 1):
            part = results(name, False)[rows].to_csv(index=False)
            write(part, f"t/{folder}/date=2026-03-0{day}/part-0.csv")
    for job, paths in (select, ["t"]), (compare, ["t/model=a", "t/model=b"]):
        with pytest.raises(TableError, match="Add a column of ids, or put"):
            job(*paths)
