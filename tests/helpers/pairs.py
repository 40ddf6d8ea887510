"""Every option of ``select``, ``compare`` and ``fit``, alone and in pairs, on one made table."""

from itertools import combinations

import numpy as np
import polars as pl

import occamkit

ROWS = 600
NAMES = ["m0", "m1", "m2", "m3"]
MEASURES = ["recall", "precision", "f1", "balanced-accuracy", "macro-f1"]
# At most one of each of these can be given.
CHOICES = [
    {*MEASURES},
    {"marks", "graded", "scale", "tune-threshold"},
    {"learned", "order", "bits"},
]

SHARED = {
    **{name: {"measure": name} for name in MEASURES},
    "marks": {"cells": "marks"},
    "graded": {"cells": "marks"},
    "scale": {"scale": "1:5"},
    "blanks": {"accept": ["missing-decides"]},
    "group": {"group": "ward"},
    "by": {"by": "task"},
    "folds": {},
    "prevalence": {"prevalence": 0.1},
    "planned-rows": {"planned_rows": 2 * ROWS},
    "stream": {"stream": True, "jobs": 1},
}
OPTIONS = {
    "select": {
        **SHARED,
        "require": {"require": "accuracy>=0.6"},
        "require-each": {"require_each": "accuracy>=0.5", "by": "task"},
        "cost": {"cost": [4, 3, 2, 1]},
        "tune-threshold": {"tune_threshold": True, "scores": True},
        "all": {"all": True},
        "baseline": {"baseline": "m2"},
        "mdl": {"rule": "mdl"},
        "learned": {"prior": "learned"},
        "order": {"prior": "rissanen"},
        "bits": {"bits": [3, 1, 3, 2]},
        "tried": {"tried": 50},
        "certify-on": {},
    },
    "compare": {**SHARED, "each": {"each": True, "by": "task"}},
    "fit": {
        "group": {},
        "prevalence": {"prevalence": 0.1},
        "require": {"require": "recall>=0.6"},
        "class-weight": {"class_weight": "balanced"},
        "tried": {"tried": 5},
        "code": {"certify": "code"},
    },
}


def cases(job):
    """Each option, and each pair of them."""
    names = list(OPTIONS[job])
    pairs = [pair for pair in combinations(names, 2) if not any({*pair} <= one for one in CHOICES)]
    return [(), *((name,) for name in names), *pairs]


def table_for(case, seed=0):
    rng, rows = np.random.RandomState(seed), np.arange(ROWS)
    labels = rng.rand(ROWS) < 0.35
    noise = rng.randn(ROWS, 1) + rng.randn(ROWS, 4) * [0.5, 0.3, 1.2, 2.5]
    chances = (1 / (1 + np.exp(noise - np.where(labels, 1.6, -1.6)[:, None]))).round(3)
    credit = np.where(labels[:, None], chances, 1 - chances)
    cells = np.where(chances > 0.5, "spam", "ham")
    if "tune-threshold" in case:
        cells = chances
    if "marks" in case:
        cells = (credit > 0.5).astype(int)
    if "graded" in case:
        cells = credit
    if "scale" in case:
        cells = 1 + (4 * credit).round()
    table = pl.DataFrame(cells, NAMES, orient="row")
    if "blanks" in case:
        table = table.with_columns(table["m1"].scatter(rows[::97], None))
    columns = {"id": rows + seed * ROWS}
    if not {"marks", "graded", "scale"} & {*case}:
        columns["label"] = np.where(labels, "spam", "ham")
    if "group" in case:
        columns["ward"] = [f"w{seed}-{n // 4}" for n in rows]
    if {"by", "each", "require-each"} & {*case}:
        columns["task"] = [f"t{max(n // 4 % 4, 1)}" for n in rows]
    if "folds" in case:
        columns["fold"] = rows // 4 % 3
    return table.with_columns(**{name: pl.Series(values) for name, values in columns.items()})


def answer(job, case):
    """The result as JSON. Files are written to the current folder."""
    options = {key: value for name in case for key, value in OPTIONS[job][name].items()}
    if job == "fit":
        return _fitted(case, options)
    if "scale" in case:
        for key in {"require", "require_each"} & {*options}:
            options[key] = "score>=3.4"
    table_for(case).write_csv("table.csv")
    if "certify-on" in case:
        table_for(case, seed=1).write_csv("fresh.csv")
        options["certify_on"] = "fresh.csv"
    if job == "compare":
        return occamkit.compare("table.csv", old="m0", new="m1", **options).to_dict()
    return occamkit.select("table.csv", **options).to_dict()


def _fitted(case, options):
    table = table_for((*case, "tune-threshold"))
    tree = occamkit.OccamTreeClassifier(2, positive="spam", n_jobs=1, **options)
    groups = table["ward"] if "group" in case else None
    return tree.fit(table.select(NAMES), table["label"], groups=groups)._model.to_dict()
