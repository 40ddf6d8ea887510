"""The gate on few rows: its default margin, what it says, its cap, and its list of changes."""

import numpy as np
import polars as pl
import pytest
from made import named, predictions
from support import serious

from occamkit import OccamError, compare


def results(rows, fixed=0, broken=0, wrong=0):
    row = np.arange(rows)
    is_hard = row >= rows - wrong
    old = ~(row < fixed) & ~is_hard
    new = ~((row >= fixed) & (row < fixed + broken)) & ~is_hard
    return pl.DataFrame({"old": old, "new": new})


def gate(table, **options):
    kind = {} if "label" in table.columns or "scale" in options else {"cells": "marks"}
    return compare(table, old="old", new="new", **kind, **options)


@pytest.mark.parametrize(
    ("rows", "margin"),
    [(1, 0.96), (30, 0.097), (100, 0.03), (300, 0.011), (320, 0.01), (9000, 0.01)],
)
def test_the_default_margin_follows_the_number_of_rows_alone(rows, margin):
    same = results(rows, wrong=rows // 5)
    tables = same, same.cast(pl.Int8), same.cast(pl.Float64) * 0.7, results(rows, broken=rows // 2)
    assert [gate(table).margin for table in tables] == [margin] * 4
    assert [gate(table).verdict for table in tables[:3]] == ["not-worse"] * 3
    assert gate(same.cast(pl.Int8) * 4 + 1, scale="1:5").margin == pytest.approx(
        4 * margin, rel=0.1
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"group": "ward"},
        {"by": "task"},
        {"by": "task", "each": True},
        {"delta": 0.001},
        {"planned_rows": 120},
        {"prevalence": 0.1, "positive": "spam"},
        *({"measure": name, "positive": "spam"} for name in ("recall", "precision", "f1")),
        {"measure": "precision", "positive": "spam", "group": "ward"},
        {"measure": "balanced-accuracy"},
        {"measure": "macro-f1"},
    ],
    ids=str,
)
def test_an_unchanged_candidate_passes_and_would_not_at_a_tenth_less(options):
    row = np.arange(120)
    table = predictions(120).select("label", old="m0", new="m0")
    table = table.with_columns(ward=named("w", row // 2), task=named("t", row // 50))
    found = gate(table, **options)
    assert (found.verdict, found.margin) == ("not-worse", found.least_margin)
    assert gate(table, margin=0.89 * found.margin, **options).verdict == "undecided"


def test_missing_results_do_not_widen_the_margin():
    table = predictions(100).select("label", old="m0", new="m0")
    gappy = table.with_columns(table["old"].clone().scatter(range(10), None))
    for options in {}, {"measure": "recall", "positive": "spam"}:
        found = gate(gappy, accept="missing-decides", **options)
        assert found.margin == gate(table, **options).margin


def test_a_table_that_grows_keeps_the_margin_of_its_plan():
    early, late = (gate(results(rows), planned_rows=200) for rows in (20, 200))
    assert (early.margin, early.passed, late.passed) == (late.margin, False, True)


def test_the_verdict_names_the_margin_and_why():
    lines = str(gate(results(100)))
    assert lines.startswith("Passed: new is not worse than old by more than 3 points.")
    assert "the least that an unchanged candidate can pass with 100" in lines
    assert "the least that" not in str(gate(results(1000)))
    assert "--fail-on worse --most-broken N" in " ".join(str(gate(results(100, 1, 1))).split())


def test_a_margin_out_of_reach_says_so_first():
    said = " ".join(str(gate(results(100), margin=0.01)).split())
    assert said.startswith(
        "Failed: undecided. A margin of 1 point is out of reach with 100 rows: even an unchanged "
        "candidate would need 3 points."
    )
    assert gate(results(100, fixed=4), margin=0.01).passed
    assert "out of reach" not in str(gate(results(100), margin=0))


def test_what_is_only_let_through_is_not_called_passed(cli, write):
    path = write(results(100, 2, 3).write_csv())
    ran = cli(
        "compare", path, "--old", "old", "--new", "new", "--cells", "marks", "--fail-on", "worse"
    )
    assert (ran.status, ran.text.split()[0], "Passed" in ran.text) == (0, "Undecided:", False)


@pytest.mark.parametrize(("cap", "passed"), [(0, False), (2, False), (3, True)])
@pytest.mark.parametrize(("fixed", "fail_on"), [(30, "unproved"), (0, "worse")])
def test_the_cap_on_broken_rows_is_a_further_condition(cap, passed, fixed, fail_on):
    table = results(100, fixed, broken=3)
    found = gate(table, most_broken=cap, fail_on=fail_on)
    assert (bool(found), found.verdict) == (passed, gate(table).verdict)
    assert str(found).startswith(f"Failed: new broke 3 rows, and the cap is {cap}.") != passed
    assert not gate(results(100, broken=3), most_broken=50).passed


def test_crashes_do_not_slip_under_the_cap():
    table = results(200, fixed=40)
    table = table.with_columns(table["new"].scatter([100, 101], None))
    assert serious(gate, table, most_broken=1) == "missing-decides"
    assert gate(table, most_broken=2).passed
    assert not gate(table, most_broken=1, gaps="wrong").passed


@pytest.mark.parametrize("cap", [-1, 1.5, True])
def test_a_cap_is_a_count(cap):
    with pytest.raises(OccamError, match="whole number"):
        gate(results(10), most_broken=cap)


def test_the_changes_show_the_label_and_both_answers(cli, write):
    path = write("id,label,old,new\na,cat,cat,=Dog()\nb,dog,cat,DOG\nc,dog,dog,dog\nd,cat,cat,\n")
    flags = "--old", "old", "--new", "new", "--accept", "missing-decides"
    cli("compare", path, *flags, "--changes", "changes.csv")
    changes = pl.read_csv("changes.csv").select("id", "change", "label", "old_answer", "new_answer")
    assert changes.rows() == [
        ("a", "broken", "cat", "cat", "'=Dog()"),
        ("d", "missing", "cat", "cat", None),
        ("b", "fixed", "dog", "cat", "DOG"),
    ]


def test_the_changes_show_every_attempt():
    table = {"id": [1, 2, 1, 2], "label": [*"xyxy"], "old": [*"xyxy"], "new": [*"yyxy"]}
    (row,) = gate(pl.DataFrame(table)).changes().rows(named=True)
    assert (row["old_answer"], row["new_answer"], row["new"]) == ("x | x", "y | x", 0.5)


def test_the_rows_needed_allow_for_the_default_margin_shrinking():
    times = gate(results(100, 1, 1)).rows_needed // 100
    assert gate(results(100 * times, times, times)).passed


def test_a_refusal_names_both_where_both_lack_a_result():
    table = results(100).with_columns(
        pl.when(pl.int_range(100) > 0).then(pl.all()), id=pl.int_range(100)
    )
    with pytest.raises(OccamError, match=r"no result on 1 of 100 rows\. 'old' has none on 1"):
        gate(table)
    assert gate(table, gaps="skip").passed


def test_equal_classes_do_not_ask_for_a_class_that_was_named():
    table = pl.DataFrame({name: ["ham", "spam"] * 20 for name in ("label", "old", "new")})
    with pytest.raises(OccamError, match="prevalence") as caught:
        gate(table, measure="f1", positive="spam")
    assert "positive=" not in str(caught.value)
