"""How often sound tables are refused or regrouped, and whether real clusters are caught."""

import warnings
from collections import Counter

import numpy as np
import polars as pl
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import occamkit
from benchmarks.harness import DATA, report
from occamkit.notes import mends

RESULTS = ["select/*[!t]s.csv", "select/*prompts.csv", "judged/*.csv", "routes/*.csv"]
TRAINING = ["fit/*.csv", "rare/[!p]*.csv"]
TRIALS = 120


def tables(patterns):
    paths = sorted({path for pattern in patterns for path in DATA.glob(pattern)})
    return {path.stem: pl.read_csv(path, infer_schema=False) for path in paths}


def subset(whole, rng, in_order, unrelated):
    """Some rows, perhaps with columns of topics, dates, and yes or no that bear on nothing."""
    size = min(rng.choice([30, 100, 400]), len(whole))
    rows = rng.choice(len(whole), size, replace=False)
    table = whole[np.sort(rows) if in_order else rows]
    if not unrelated:
        return table
    drawn = {
        name: [f"c{n}" for n in rng.integers(rng.choice([2, 5, 20, 100]), size=size)]
        for name in ("team", "category")
    }
    days = np.datetime64("2025-01-01") + rng.integers(rng.choice([10, 100]), size=size)
    # Dates that rise through a sorted file would follow its classes, and so would bear on them.
    drawn["date"] = (days if in_order else np.sort(days)).astype(str)
    drawn["student"] = rng.choice(["yes", "no"], size)
    return pl.DataFrame(drawn).hstack(table)


def selected(table):
    reading = {} if "label" in table else {"cells": "marks"}
    if "GPT-2" in table:
        reading = {"scale": "1:5"}
    ignore = ["student"] if "student" in table else []
    return occamkit.select(table, estimate=False, ignore=ignore, **reading).warnings


def compared(table):
    old, new = [name for name in table.columns if name != "confidence"][-2:]
    reading = (
        {"scale": "1:5"} if "GPT-2" in table else {} if "label" in table else {"cells": "marks"}
    )
    return occamkit.compare(table, old=old, new=new, **reading).warnings


def fitted(table):
    with warnings.catch_warnings(action="ignore"):
        tree = occamkit.OccamTreeClassifier(max_depth=1, n_jobs=1)
        return tree.fit(table[:, :-1], table[:, -1]).warnings_


def alarm(job, table):
    """The code of a refusal, or of a mend that changes the rows or the units; or None."""
    try:
        codes = [note.code for note in mends(job(table))]
    except occamkit.OccamError as error:
        return error.code  # A small subset may have only one class, which is no alarm.
    return next((code for code in codes if code not in ("row-time", "leakage")), None)


def alarms(job, whole, trials):
    rng = np.random.default_rng(0)
    some = (subset(whole, rng, trial % 4 < 2, trial % 2) for trial in range(trials))
    return Counter(filter(None, (alarm(job, table) for table in some)))


def new_patients(fit, splits=20):
    """In how many splits of the patients the error on the unseen half exceeds the certificate."""
    visits = pl.read_csv(DATA / "rare" / "pbc_visits.csv", infer_schema_length=None)
    visits = visits.with_columns(pl.col("sex") == "f")
    failures = 0
    for seed in range(splits):
        patients = np.random.default_rng(seed).permutation(visits["patient"].unique().sort())
        is_seen = pl.col("patient").is_in(patients[: len(patients) // 2])
        seen, new = visits.filter(is_seen), visits.filter(~is_seen)
        with warnings.catch_warnings(action="ignore"):
            model = fit(seen.drop("died"), seen["died"])
        wrong = new.with_columns(wrong=model.predict(new.drop("died")) != new["died"].to_numpy())
        error = wrong.group_by("patient").agg(pl.col("wrong").mean())["wrong"].mean()
        failures += error > model.certificate_.upper
    return failures


def search(**options):
    steps = make_pipeline(SimpleImputer(), DecisionTreeClassifier(random_state=0))
    grid = {"decisiontreeclassifier__max_depth": [2, 4, 8, None]}
    return occamkit.OccamSearch(steps, grid, **options)


def run():
    if not DATA.exists():
        print("Skipped: this needs ../shared/data.")
        return
    results = tables(RESULTS)
    # Its subjects truly differ, so that column is no sound one. It is counted apart.
    subjects = results["mmlu_subjects_marks"]
    results["mmlu_subjects_marks"] = subjects.drop("subject")
    report(
        "select, percent refused by subject",
        100 * alarms(selected, subjects, TRIALS).total() / TRIALS,
    )
    pairs = {name: table for name, table in results.items() if table.width > 2}
    for title, job, some in (
        ("select", selected, results),
        ("compare", compared, pairs),
        ("fit", fitted, tables(TRAINING)),
    ):
        found = {name: alarms(job, whole, TRIALS) for name, whole in some.items()}
        share = 100 * sum(each.total() for each in found.values()) / (TRIALS * len(found))
        detail = {name: dict(each) for name, each in found.items() if each}
        report(
            f"{title}, percent refused or regrouped",
            share,
            at_most=2,
            detail=f"{len(found)} tables: {detail}",
        )
        whole = {name: code for name, table in some.items() if (code := alarm(job, table))}
        print(f"  Whole tables: {whole or 'none'}")
    for title, make in ("tree", occamkit.OccamTreeClassifier), ("search", search):
        report(f"{title}, failures in 20 splits", new_patients(make().fit), at_most=2)
        report(f"{title}, with clusters accepted", new_patients(make(accept="clusters").fit))
