"""Classes that were made equal, and measures at a prevalence that the user gives."""

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier
from support import refusal, serious

from occamkit import (
    OccamError,
    OccamSearch,
    OccamTreeClassifier,
    compare,
    load,
    select,
    upper_bound,
)

# Of 300 positives a misses 30 and b 60. Of 300 negatives a flags 45 and b 6.
LABELS = np.repeat([1, 0], 300)
PLACE = np.tile(np.random.default_rng(0).permutation(300), 2)
TABLE = pl.DataFrame(
    {
        "label": LABELS,
        "a": LABELS ^ (np.where(LABELS, 30, 45) > PLACE),
        "b": LABELS ^ (np.where(LABELS, 60, 6) > PLACE),
    }
)
FORMULAS = {
    "accuracy": lambda found, missed, flagged, cleared: found + cleared,
    "precision": lambda found, missed, flagged, cleared: found / (found + flagged),
    "npv": lambda found, missed, flagged, cleared: cleared / (cleared + missed),
    "f1": lambda found, missed, flagged, cleared: 2 * found / (2 * found + missed + flagged),
}


def at(share, name, miss, alarm):
    return FORMULAS[name](
        share * (1 - miss), share * miss, (1 - share) * alarm, (1 - share) * (1 - alarm)
    )


@pytest.mark.parametrize("name", ["precision", "npv", "f1", "macro-f1"])
def test_equal_classes_are_refused(name):
    assert refusal(select, TABLE, measure=name).code == "equal-classes"
    assert serious(select, TABLE, require=f"{name}>=0.5") == "equal-classes"
    assert serious(select, TABLE, measure=name, accept="equal-classes") is None
    assert serious(select, TABLE[1:], measure=name) is None


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("stream", [False, True])
def test_each_class_has_half_of_delta(name, stream, write):
    found = select(write(TABLE.write_csv()), measure=name, prevalence=0.03, stream=stream)
    counts = {"a": (30, 45), "b": (60, 6)}[found.winner.name]
    worst = [upper_bound(count, 300, bits=1, delta=0.025) for count in counts]
    best = [1 - upper_bound(300 - count, 300, bits=1, delta=0.025) for count in counts]
    assert found.winner.name == ("a" if name == "npv" else "b")
    assert found.measure.observed == pytest.approx(at(0.03, name, *np.divide(counts, 300)))
    assert found.measure.at_least == pytest.approx(at(0.03, name, *worst))
    assert found.measure.at_most == pytest.approx(at(0.03, name, *best))
    assert found.certificate.upper == pytest.approx(1 - at(0.03, "accuracy", *worst))
    assert "at a prevalence of 3%" in " ".join(str(found).split())


def test_recall_does_not_move():
    plain, moved = (select(TABLE, measure="recall", prevalence=share) for share in (None, 0.03))
    assert moved.measure == plain.measure


def test_a_threshold_is_tuned_for_the_prevalence():
    scores = np.random.default_rng(0).normal(2.0 * LABELS - 1)
    common, rare = (
        select({"s": scores}, LABELS, scores=True, tune_threshold=True, prevalence=p)
        for p in (0.6, 0.05)
    )
    assert rare.threshold > 1 > 0.2 > common.threshold


def test_a_gain_is_weighed_by_class():
    found = compare(TABLE, old="a", new="b", prevalence=0.03)
    sides = [
        compare(TABLE, old="a", new="b", measure=name, delta=0.025)
        for name in ("recall", "specificity")
    ]
    for key in "gain", "gain_at_least", "gain_at_most", "new_score":
        assert getattr(found, key) == pytest.approx(
            np.dot([0.03, 0.97], [getattr(s, key) for s in sides])
        )
    assert (found.verdict, compare(TABLE, old="a", new="b", prevalence=0.9).verdict) == (
        "better",
        "worse",
    )


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (TABLE, {"prevalence": 3}, "For 3%, write 0.03"),
        (TABLE, {"prevalence": 0.1, "measure": "macro-f1"}, "does not go with macro-f1"),
        (TABLE.with_columns(task=PLACE % 2), {"prevalence": 0.1, "by": "task"}, "groups or slices"),
        (TABLE.with_columns(label=PLACE % 3), {"prevalence": 0.1, "positive": 1}, "two classes"),
        ({"a": [1, 0]}, {"prevalence": 0.1, "cells": "marks"}, "its cells are marks"),
    ],
)
def test_bad_input(table, options, cause):
    with pytest.raises(OccamError, match=cause):
        select(table, **options)


X = np.random.default_rng(0).normal(3.0 * LABELS)[:, None]


def test_fit_certifies_no_precision_on_equal_classes(cli, write):
    write(pl.DataFrame({"x": X[:, 0], "label": LABELS}).write_csv())
    assert cli("fit", "table.csv", "--json").json["measures"]["precision"]["at_least"] == 0
    assert cli("fit", "table.csv", "--require", "precision>=0.5").refused(
        "--prevalence", "--positive"
    )
    assert cli("fit", "table.csv", "--prevalence", 0.1).refused("--positive")


def test_a_tree_is_grown_and_certified_for_the_prevalence(cli, write):
    write(pl.DataFrame({"x": X[:, 0], "label": LABELS}).write_csv())
    flags = "--prevalence", 0.03, "--positive", 1, "--depth", 1, "--out", "m.json"
    found = cli("fit", "table.csv", *flags, "--json").json
    halves = cli("fit", "table.csv", "--depth", 1, "--json").json
    assert found["tree"]["value"] > halves["tree"]["value"]
    miss, alarm = (1 - found["measures"][name]["at_least"] for name in ("recall", "specificity"))
    # Each side has half of delta here, and all of it there.
    assert 0.2 < found["measures"]["precision"]["at_least"] < at(0.03, "precision", miss, alarm)
    assert 1 - at(0.03, "accuracy", miss, alarm) < found["certificate"]["upper"] < 0.1
    assert "at a prevalence of 3%" in cli("verify", "m.json", "table.csv").text
    assert load("m.json").prevalence == 0.03


def test_the_estimators_ask_about_all_their_rows():
    search = OccamSearch(DecisionTreeClassifier(), {"max_depth": [1]}, scoring="precision")
    assert serious(search.fit, X, LABELS) == "equal-classes"
    assert search.set_params(prevalence=0.03).fit(X, LABELS).best_score_ < 0.6
    assert (
        serious(OccamTreeClassifier(require="f1>=0.5", positive=1).fit, X, LABELS)
        == "equal-classes"
    )
