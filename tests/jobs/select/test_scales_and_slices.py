"""Scores in their own units, and means over tasks."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import refusal, serious, shared

import occamkit
from occamkit import OccamError, select
from occamkit.theory.certificates import kl_bound

RATINGS = pl.DataFrame({"a": [4, 5, 3, 4] * 10, "b": [2, 5, 3, 2] * 10})


def test_real_tables():
    assert select(shared("select/hanna_ratings.csv"), scale="1:5").measure.at_least >= 3.05
    judged = select(shared("select/alpacaeval_judge_marks.csv"), cells="marks")
    assert judged.certificate.upper <= 0.275
    found = select(shared("select/mmlu_subjects_marks.csv"), cells="marks", by="subject").measure
    assert (round(found.observed, 4), found.at_least >= 0.781) == (0.7933, True)


def test_a_scale_is_only_a_change_of_units():
    found, plain = select(RATINGS, scale="1:5"), select((RATINGS - 1) / 4, cells="marks")
    assert found.certificate == plain.certificate
    assert (found.measure.name, found.measure.observed) == ("score", 4)
    assert found.measure.at_least == pytest.approx(5 - 4 * found.certificate.upper)
    assert plain.measure.at_most == pytest.approx((found.measure.at_most - 1) / 4)
    turned = select(RATINGS * -1 + 6, scale=(1, 5), cells="losses").measure
    assert (turned.observed, turned.at_most) == (2, pytest.approx(6 - found.measure.at_least))


def test_every_view_speaks_in_the_scale(cli, write):
    text = cli(
        "select",
        write(RATINGS.write_csv()),
        "--scale",
        "1:5",
        "--baseline",
        "b",
        "--html",
        "p.html",
    ).text
    assert "true mean score is at least 3." in text
    assert "it gains +1.000 on b" in text
    for view in text, Path("p.html").read_text("utf-8"):
        assert ("4.000" in view, "25.00%" in view, "Mistakes" in view) == (True, False, False)
    assert (
        "score is at most 3."
        in cli("select", "table.csv", "--scale", "1:5", "--cells", "losses").text
    )


def test_the_bound_does_not_depend_on_whether_partial_credit_is_possible():
    marks = {"a": [0, 1, 1] * 10}
    plain, declared = (
        select(marks, cells="marks").certificate,
        select(marks, scale="0:1").certificate,
    )
    assert (plain.method, declared.method) == ("binomial", "dirichlet")
    assert (declared.upper, declared.assumes) == (
        pytest.approx(plain.upper, rel=1e-9),
        plain.assumes,
    )
    assert "partial credit" not in str(plain.assumes)


@pytest.mark.parametrize(("kind", "is_assumed"), [(int, True), (bool, False)])
def test_only_a_mean_over_slices_of_numbers_assumes_whole_marks(kind, is_assumed):
    marks = {"task": ["x", "y"] * 15, "a": [kind(mark) for mark in (0, 1, 1)] * 10}
    assumes = select(marks, cells="marks", by="task").certificate.assumes
    assert ("no partial credit" in str(assumes)) == is_assumed


@pytest.mark.parametrize("error", [0, 0.02, 0.3, 0.7])
@pytest.mark.parametrize(("rows", "tried"), [(20, 1), (500, 1), (5000, 100)])
def test_nearly_whole_marks_lose_at_most_a_tenth_of_their_margin(error, rows, tried):
    losses = (np.arange(rows) < error * rows) * 0.999 + 0.0001
    found = select({"a": losses}, cells="losses", tried=tried, candidates="a").certificate
    before = kl_bound(losses.sum(), rows, np.log2(tried), 0.05) - losses.mean()
    assert found.upper - losses.mean() <= 1.1 * before


def test_smooth_scores_get_a_far_smaller_margin():
    losses = np.random.default_rng(0).normal(0.4, 0.05, 500)
    upper = select({"a": losses}, cells="losses").certificate.upper
    assert upper - losses.mean() < 0.35 * (kl_bound(losses.sum(), 500, 0, 0.05) - losses.mean())


@pytest.mark.parametrize(
    ("flags", "causes"),
    [
        ("", ["--scale"]),
        ("--cells marks", ["line 2", "--scale"]),
        ("--scale 1:4", ["line 3, column 'a'", "'5' is not a score from 1 to 4"]),
        *((f"--scale {bad}", ["lowest and the highest"]) for bad in ("5:1", "5", "1:inf", "a:b")),
        ("--scale 1:5 --require-below 0.5", ["does not go with --scale"]),
        ("--scale 1:5 --label a", ["need no labels"]),
    ],
)
def test_bad_ratings(flags, causes, cli, write):
    assert cli("select", write(RATINGS.write_csv()), *flags.split()).refused(*causes)


# One is better on the large task, and the other on average. Ids restart.
TASKS = pl.DataFrame(
    {
        "id": [*range(90), *range(10)],
        "task": ["large"] * 90 + ["small"] * 10,
        "a": [1] * 81 + [0] * 9 + [1] * 2 + [0] * 8,
        "b": [1] * 72 + [0] * 18 + [1] * 8 + [0] * 2,
    }
)


@pytest.mark.parametrize("form", ["wide", "long", "files"])
def test_slices_count_equally(form, write):
    table = TASKS
    if form == "long":
        table = TASKS.unpivot(index=["id", "task"], variable_name="model", value_name="correct")
    elif form == "files":
        table = [
            write(TASKS.select("id", "task", correct=name).write_csv(), f"{name}.csv")
            for name in "ab"
        ]
    found = select(table, cells="marks", by="task")
    assert (found.rows, found.winner.name, found.winner.mistakes) == (100, "b", 20)
    assert found.measure.observed == pytest.approx(0.8)
    assert [(each.name, each.rows) for each in found.slices] == [("large", 90), ("small", 10)]
    assert found.slices[1].at_least == pytest.approx(1 - occamkit.upper_bound(2, 10, 2))
    assert found.certificate.upper == occamkit.upper_bound(20, 100, 1)
    assert select(TASKS.drop("id"), cells="marks").winner.name == "a"


def test_slices_that_ask_the_same_questions_are_refused():
    known = np.random.default_rng(0).random(100) < 0.5
    table = {
        "id": [*range(100)] * 3,
        "language": np.repeat(list("xyz"), 100),
        "a": np.tile(known, 3) ^ (np.random.default_rng(1).random(300) < 0.1),
    }
    error = refusal(select, table, cells="marks", by="language")
    assert (error.code, 'ignore="language"' in str(error)) == ("clusters", True)
    assert select(table, cells="marks", ignore="language").certificate.rows == 100


def test_a_candidate_that_lacks_a_whole_slice_is_refused():
    table = TASKS.with_columns(a=pl.when(pl.col("task") == "large").then("a"))
    assert serious(select, table, cells="marks", by="task") == "missing-slices"
    assert serious(select, table, cells="marks", by="task", gaps="wrong") is None


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (
            TASKS.with_columns(pl.col("task").replace("small", "")),
            {},
            "row 91: this row has no slice",
        ),
        (TASKS.with_columns(g=pl.col("id") % 7), {"group": "g"}, "in several slices"),
        (TASKS, {"prior": "learned"}, "could empty a slice"),
        (TASKS, {"certify_on": TASKS[:50].with_columns(pl.col("id") + 100)}, "no rows in 'small'"),
        (
            TASKS.with_columns(label=pl.when(pl.col("task") == "large").then(1)),
            {"cells": None},
            "slice 'small'",
        ),
    ],
)
def test_bad_slices(table, options, cause):
    with pytest.raises(OccamError, match=cause):
        select(table, by="task", **{"cells": "marks", **options})


def test_a_plan_may_start_from_the_rows():
    wanted = occamkit.plan(0.02, error=0.1, tried=100)
    assert occamkit.plan(rows=wanted.rows, error=0.1, tried=100).upper == pytest.approx(
        wanted.upper
    )
    paired = occamkit.plan(0.02, differ=0.1)
    assert 0.019 < occamkit.plan(rows=paired.rows, differ=0.1).margin < 0.02
    for bad in {}, {"margin": 0.1, "rows": 5}, {"rows": 0}, {"rows": 5, "differ": 2}:
        with pytest.raises(OccamError):
            occamkit.plan(**bad)
