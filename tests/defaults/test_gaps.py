"""Missing results, and answers that nearly match a label."""

import numpy as np
import polars as pl
import pytest
from made import marks, predictions
from support import ROOT, mended, mistakes, refusal, serious

from occamkit import OccamError, compare, select


def with_gaps(table, column, share, seed=5):
    lacking = np.random.default_rng(seed).random(len(table)) < share
    return table.with_columns(
        pl.when(pl.Series(~lacking)).then(column).alias(column)
    ).with_row_index("id"), lacking


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("share", [0.04, 0.45])
def test_gaps_that_decide_the_winner_are_refused_and_both_answers_work(share, stream, write):
    whole = predictions(3000, (0.05, 0.07))
    table, lacking = with_gaps(whole, "m0", share)
    path = write(table.write_csv())
    error = refusal(select, path, stream=stream)
    assert (error.code, f"'m0' has no result on {lacking.sum():,} of" in str(error)) == (
        "missing-decides",
        True,
    )
    wrong = select(path, stream=stream, gaps="wrong")
    assert mistakes(wrong) == mistakes(select(table.fill_null("neither")))
    assert (wrong.winner.name, wrong.contenders) == ("m1", ("m1",))
    skipped = select(path, gaps="skip")
    assert (skipped.winner.name, mistakes(skipped)) == (
        "m0",
        mistakes(select(whole.filter(~lacking))),
    )
    assert (mended(skipped), "are like the others" in skipped.certificate.assumes[-1]) == (
        ["missing"],
        True,
    )


def test_gaps_that_decide_nothing_count_against_both_limits():
    table, _ = with_gaps(predictions(1000, (0.05, 0.5)), "m0", 0.2)
    found = select(table)
    assert found.measure.at_least < 0.76 < 0.95 < found.measure.at_most
    assert select(table, gaps="wrong").measure.at_most < 0.85


@pytest.mark.parametrize(
    "options",
    [
        {"require": "accuracy>=0.85"},
        {"measure": "f1", "positive": "spam"},
        {"measure": "recall", "positive": "spam"},
    ],
)
def test_gaps_may_decide_a_requirement_or_a_measure(options):
    table, _ = with_gaps(predictions(1001, (0.05, 0.2)), "m0", 0.3)
    assert serious(select, table, **options) == "missing-decides"
    found = select(table, gaps="skip", **options)
    assert (found.winner.name, bool(found)) == ("m0", True)


def test_a_column_with_few_cells_is_no_rival():
    table, _ = with_gaps(marks(500).with_columns(m1=pl.col("m0") & pl.col("m1")), "m1", 0.9)
    assert 'ignore="m1"' in str(refusal(select, table, cells="marks"))
    assert select(table, cells="marks", ignore="m1").winner.name == "m0"


@pytest.mark.parametrize("form", ["{}.", "**{}**", '"{}"', "Answer: {}", "({})"])
@pytest.mark.parametrize("kind", [None, "csv", "parquet"])
def test_answers_that_nearly_match_are_gaps(form, kind, tmp_path):
    whole, odd = predictions(600, (0.05, 0.2)), np.arange(600) % 3 == 1
    table = whole.with_columns(
        m0=pl.when(pl.Series(odd)).then(pl.format(form, "m0")).otherwise("m0")
    )
    if kind:
        getattr(table, f"write_{kind}")(table := tmp_path / f"table.{kind}")
    assert "only nearly matches a label" in str(refusal(select, table, stream=bool(kind)))
    assert select(table, gaps="wrong").winner.name == "m1"
    assert mistakes(select(table, gaps="skip")) == mistakes(select(whole.filter(~odd)))


def test_signs_that_tell_classes_apart_are_plain_mistakes():
    table = predictions(600, (0.05, 0.2), classes=["A", "B"])
    table = table.with_columns(
        m0=pl.when(pl.int_range(600) % 3 == 1).then(pl.col("m0") + "+").otherwise("m0")
    )
    assert select(table).winner.name == "m1"


@pytest.mark.parametrize("stream", [False, True])
def test_rows_of_empty_cells_are_asked_about(stream, write):
    lines = marks(100).write_csv().splitlines()
    path = write("\n".join([*lines[:40], *[","] * 20, *lines[40:], ",", ","]))
    assert "20 rows of empty cells" in str(refusal(select, path, cells="marks", stream=stream))
    assert [select(path, cells="marks", gaps=gaps).rows for gaps in ("wrong", "skip")] == [120, 100]


def test_skipping_works_on_attempts_and_on_scores():
    table = {"id": [1, 1, 2, 2, 3, 3], "a": [1, 0, 1, None, 1, 1], "b": [1, 1, 0, 0, 0, 1]}
    assert mistakes(select(table, cells="marks", gaps="skip")) == {"a": 0.5, "b": 0.5}
    scores = {"label": [0, 1, 1], "a": [0.2, None, 0.4]}
    assert mistakes(select(scores, scores=True, gaps="skip")) == {"a": 1}
    with pytest.raises(OccamError, match="leaves none"):
        select({"a": [1, None], "b": [None, 1]}, cells="marks", gaps="skip")


def gate(table, **options):
    return compare(table, old="m0", new="m1", cells="marks", **options)


SAME = marks(2000, rate=0.9).with_columns(m1="m0")


def test_a_judge_that_was_down_decides_the_verdict():
    table, _ = with_gaps(SAME, "m1", 0.1)
    assert serious(gate, table) == "missing-decides"
    assert [gate(table, gaps=gaps).verdict for gaps in ("wrong", "skip")] == ["worse", "not-worse"]


def test_gaps_that_cannot_change_the_verdict_are_a_remark():
    table, _ = with_gaps(SAME, "m1", 0.002)
    assert gate(table).verdict == "not-worse"


@pytest.mark.parametrize("share", [0.01, 0.04, 0.5, 1])
@pytest.mark.parametrize("gaps", [None, "wrong", "skip"])
def test_a_change_that_crashes_never_passes_for_lack_of_proof(share, gaps, cli, write):
    write(with_gaps(SAME, "m1", share)[0].write_csv())
    flags = [
        "--old",
        "m0",
        "--new",
        "m1",
        "--cells",
        "marks",
        "--fail-on",
        "worse",
        "--margin",
        "0.005",
    ]
    ran = cli("compare", "table.csv", *flags, *["--gaps", gaps] * bool(gaps))
    assert ran.status == (1 if gaps == "wrong" else 2)


def test_the_user_may_say_that_the_gaps_are_the_judges():
    table, _ = with_gaps(SAME, "m1", 0.1)
    assert gate(table, fail_on="worse", gaps="skip", accept="missing-decides").passed
    assert gate(with_gaps(SAME, "m0", 0.1)[0], fail_on="worse", gaps="skip").passed


def test_skipping_does_not_hide_the_rows_that_a_log_lost(tmp_path):
    for path in (ROOT / "tests" / "logs" / "lm_eval" / "plain" / "toy__small").iterdir():
        lines = path.read_text("utf-8").splitlines(keepends=True)
        if path.suffix == ".jsonl":
            lines = [line for line in lines if '"exact_match": 1.0' in line]
        (tmp_path / path.name).write_text("".join(lines), "utf-8")
    assert select(tmp_path).rows == 12
    assert serious(select, tmp_path, gaps="skip") == "log-score-differs"


@pytest.mark.parametrize("form", ["{}</s>", "<answer>{}</answer>", "\\boxed{{{}}}", "{}<|eot_id|>"])
def test_an_answer_in_a_models_markup_nearly_matches(form):
    table = predictions(600, (0.05, 0.2))
    wrapped = [form.format(said) if n % 3 == 0 else said for n, said in enumerate(table["m0"])]
    assert serious(select, table.with_columns(m0=pl.Series(wrapped))) == "missing-decides"


def test_skipping_cannot_hide_a_slice_in_which_a_change_crashes():
    task, old = np.arange(1000) % 4, marks(1000, 1)["m0"]
    options = {
        "old": "old",
        "new": "new",
        "by": "task",
        "each": True,
        "gaps": "skip",
        "cells": "marks",
    }

    def table(old_lacks, new_lacks):
        kept = {"old": ~old_lacks, "new": ~new_lacks}
        return pl.select(
            task=task, **{name: pl.when(pl.Series(rows)).then(old) for name, rows in kept.items()}
        )

    assert serious(compare, table(task < 0, task == 3), **options) == "missing-slices"
    assert compare(table(task < 0, task == 3), **options | {"gaps": "wrong"}).verdict == "worse"
    some = table((task == 0) & (np.arange(1000) < 900), (task == 3) & (np.arange(1000) < 800))
    assert serious(compare, some, fail_on="worse", **options) == "missing-decides"


def test_a_few_gaps_hide_no_other_fault():
    table = predictions(600).with_columns(label=np.array(["ham", "spam"])[np.arange(600) % 2])
    few = pl.when(pl.int_range(600) > 2)
    options = {"measure": "precision", "positive": "spam", "gaps": "skip"}
    assert serious(select, table.with_columns(m0=few.then("m0")), **options) == "equal-classes"
    assert serious(select, predictions(600).with_columns(zz=few.then("label"))) == "leakage"
