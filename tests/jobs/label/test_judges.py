"""People's marks on a few rows, beside a judge's on all."""

import numpy as np
import polars as pl
import pytest
from made import named
from pools import judged, marker
from support import codes, refusal

from occamkit import OccamError, compare, label, select
from occamkit.numerics.dirichlet import invert_dirichlet

JUDGE, PEOPLE = judged(favoured=0.7)
SOME = PEOPLE.sample(125, seed=0)
MARKS = {"cells": "marks"}


@pytest.fixture
def people(write):
    return lambda table=SOME: write(table.write_csv(), "people.csv")


def test_the_certificate_is_about_people_and_not_the_judge(people):
    assert select(JUDGE, **MARKS).winner.name == "m1"
    found = select(JUDGE, people=people(PEOPLE.sample(400, seed=0)), **MARKS)
    assert (found.winner.name, found.rows, found.certificate.rows) == ("m0", 1000, 400)
    assert found.measure.at_least < 0.7 < found.measure.at_most
    assert "accuracy by people's marks is at least" in str(found)
    assert not compare(JUDGE, people="people.csv", old="m0", new="m1", **MARKS).passed


def test_a_constant_judge_leaves_only_the_wider_range(people):
    """Blocks of eight rows reach 0.6 * 7/8 beyond the marks."""
    found = select(JUDGE.select("id", m0=1), people=people(), candidates="m0", **MARKS)
    wrong, reach = 125 - SOME["m0"].sum(), 0.6 * 7 / 8
    values = (np.array([[0.0, 1]]) + reach) / (1 + 2 * reach)
    upper = invert_dirichlet(values, np.array([[125.0 - wrong, wrong]]), -np.log([0.05]))[0]
    assert found.certificate.upper == pytest.approx(upper * (1 + 2 * reach) - reach)
    assert (found.judge.marks_saved < 0, "the judge did not help" in str(found)) == (True, True)


def test_the_observed_score_and_the_judges_figures(people):
    found = select(JUDGE.select("id", "m1"), people=people(), **MARKS)
    theirs, own = JUDGE[SOME["id"]]["m1"], SOME["m1"]
    expected = own.mean() + 0.6 * (JUDGE["m1"].mean() - theirs.mean())
    assert found.measure.observed == pytest.approx(expected) == 1 - found.winner.error
    assert found.judge.agreement == pytest.approx((theirs == own).mean())
    assert found.judge.bias == pytest.approx(theirs.mean() - own.mean())
    gate = compare(JUDGE, people="people.csv", old="m0", new="m1", **MARKS)
    lenient = (JUDGE[SOME["id"]] - SOME).mean()
    assert gate.judge.bias == pytest.approx(lenient["m1"][0] - lenient["m0"][0])


def test_with_all_rows_marked_the_judge_has_no_say(people):
    found, alone = select(JUDGE, people=people(PEOPLE), **MARKS), select(PEOPLE, **MARKS)
    assert found.certificate.upper == pytest.approx(alone.certificate.upper)
    assert abs(found.judge.marks_saved) <= 1


def test_a_good_judge_saves_marks(people):
    judge, truth = judged(3000, flips=0.02)
    some = truth.sample(150, seed=0)
    found, alone = select(judge, people=people(some), **MARKS), select(some, **MARKS)
    ratio = (found.certificate.upper - found.winner.error) / (
        alone.certificate.upper - alone.winner.error
    )
    assert ratio < 0.8
    assert found.judge.marks_saved == pytest.approx(150 * (ratio**-2 - 1), abs=1)


@pytest.mark.parametrize("cells", ["marks", "losses"])
def test_ratings_speak_in_their_scale(cells, people):
    rng = np.random.default_rng(0)
    truth = pl.DataFrame({"id": range(900), "a": rng.integers(1, 5, 900)})
    judge = truth.with_columns(pl.col("a") + 1)
    found = select(judge, people=people(truth.sample(90, seed=0)), scale="1:5", cells=cells)
    assert found.measure.at_least < 2.5 < found.measure.at_most < 3
    assert (found.judge.bias, found.judge.agreement) == pytest.approx((1, 0.75))
    assert "differs from people by 1.000 on average" in str(found)


def test_a_log_takes_peoples_marks(people, stored_logs):
    alone = select(stored_logs)
    ids = sorted(
        {*compare(stored_logs, old=alone.table[0].name, new=alone.table[1].name).changes()["id"]}
    )
    marks = pl.DataFrame({"id": ids[:3], alone.winner.name: ["fail"] * 3})
    found = select(stored_logs, people=people(marks), accept="chosen-labels")
    assert (found.candidates, found.tried, found.labelled) == (1, alone.tried, 3)
    assert found.measure.observed < alone.measure.observed


@pytest.fixture
def stored_logs(request):
    return request.config.rootpath / "tests" / "logs" / "lm_eval" / "plain"


def test_candidates_that_people_did_not_mark_still_count_as_tried(people):
    found = select(JUDGE, people=people(SOME.drop("m1")), **MARKS)
    assert (found.candidates, found.tried, found.winner.bits) == (1, 2, 1)
    with pytest.raises(OccamError, match="marks for 'm1'"):
        compare(JUDGE, people="people.csv", old="m0", new="m1", **MARKS)


@pytest.mark.parametrize("chosen", [pl.col("m0") == 0, pl.col("m0") != pl.col("m1")])
def test_rows_that_were_chosen_by_the_judge_are_refused(chosen, people):
    ids = JUDGE.filter(chosen)["id"].head(100)
    assert refusal(select, JUDGE, people=people(PEOPLE[ids]), **MARKS).code == "chosen-labels"


def test_a_blank_mark_counts_against_both_limits(people):
    full = select(JUDGE.select("id", "m0"), people=people(), **MARKS)
    skipping = SOME.with_columns(pl.col("m0").replace(0, None))
    found = select(JUDGE.select("id", "m0"), people=people(skipping), **MARKS)
    assert found.measure.at_least == pytest.approx(full.measure.at_least)
    assert (found.measure.at_most > 0.95, "skipped-rows" in codes(found)) == (True, True)


def test_a_file_that_lists_every_id_has_marked_only_some(people):
    listed = PEOPLE.select("id").join(SOME, "id", how="left")
    expected = select(JUDGE, people=people(), **MARKS).certificate
    assert select(JUDGE, people=people(listed), **MARKS).certificate == expected


def test_label_draws_the_rows_and_hides_the_judge(cli, write):
    table = JUDGE.with_columns(
        question=named("what is number ", range(1000)),
        m0_answer=named("it is ", range(1000)),
        judge_reasoning=named("looks right to me ", range(1000)),
    )
    rows = []
    found = label(
        table,
        lambda row: rows.append(row) or marker(PEOPLE)(row),
        budget=50,
        out="sheet.csv",
        **MARKS,
    )
    assert ([*rows[0]], len(rows), found.judge.marked) == (["id", "question", "m0_answer"], 50, 50)
    path = write(table.write_csv())
    again = cli("select", path, "--people", "sheet.csv", "--cells", "marks", "--json").json
    assert again["certificate"]["upper"] == found.certificate.upper
    assert cli("select", path, "--labels", "sheet.csv").refused("Give it to --people")
    gate = cli(
        "compare", path, "--people", "sheet.csv", "--cells", "marks", "--old", "m1", "--new", "m0"
    )
    assert "by the judge's marks" in gate.text


@pytest.mark.parametrize(
    ("marks", "options", "cause"),
    [
        ("id,m0,m1\n5000,1,1\n", MARKS, "line 2: the table has no id '5000'"),
        ("id,m0,m1\n5,1,1\n5,0,1\n", MARKS, "stands twice"),
        ("id,m0,m1\n5,1,great\n", MARKS, "'great' is not a mark"),
        ("id,m0,m1\n5,1,7\n", {"scale": "0:5"}, "'7' is not a score from 0 to 5"),
        ("m0,m1\n1,1\n", MARKS, "needs a column of ids"),
        ("id,other\n5,1\n", MARKS, "needs a column of people's marks"),
        ("id,m0,m1\n5,1,1\n", {}, "cells of the table are a judge's"),
        ("id,m0,m1\n5,1,1\n", {**MARKS, "planned_rows": 900}, "plan alone must choose"),
        ("id,m0,m1\n5,1,1\n", {**MARKS, "group": "ward"}, "only independent rows"),
    ],
)
def test_bad_input(marks, options, cause, write):
    table = JUDGE.with_columns(ward=named("w", np.arange(1000) // 2))
    with pytest.raises(OccamError, match=cause):
        select(table, people=write(marks, "people.csv"), **options)


def test_ask_must_mark_every_candidate():
    with pytest.raises(OccamError, match="a dict with a mark for each"):
        label(JUDGE, lambda row: 1, budget=20, **MARKS)


@pytest.mark.parametrize(("filler", "skipped"), [("", "?"), ("NA", "?"), ("", "n/a")])
def test_a_skipped_row_counts_in_a_file_that_lists_every_id(people, filler, skipped):
    marks = pl.when(pl.col("m0") == 0).then(pl.lit(skipped)).otherwise(pl.lit("1"))
    drawn = SOME.select("id", m0=marks)
    every = JUDGE.select("id").join(drawn, on="id", how="left").fill_null(filler)
    listed, only_drawn = (select(JUDGE, people=people(t), **MARKS) for t in (every, drawn))
    assert (listed.labelled, listed.certificate.upper) == (125, only_drawn.certificate.upper)
    assert "skipped-rows" in codes(listed)


def test_the_judges_count_of_broken_rows_gates_nothing(people):
    with pytest.raises(OccamError, match="counts broken rows"):
        compare(JUDGE, people=people(), old="m0", new="m1", most_broken=0, **MARKS)


def test_all_of_a_results_figures_are_by_peoples_marks(people):
    found = select(JUDGE, people=people(), require="accuracy>=0.9", **MARKS)
    assert found.winner.mistakes == pytest.approx(found.winner.error * found.rows)
    assert found.requirements.checks[0].bound == pytest.approx(found.measure.at_least)


def test_a_sheet_of_marks_names_its_pair_and_serves_any_pair_of_its_own(tmp_path):
    judge, marks = judged(rates=(0.7, 0.6, 0.5))
    pair, three = tmp_path / "pair.csv", tmp_path / "three.csv"
    ask = marker(marks.drop("m2"))
    found = label(judge, ask, old="m1", new="m0", budget=50, out=pair, **MARKS)
    assert compare(judge, people=pair, **MARKS).gain_at_least == found.gain_at_least
    label(judge, marker(marks), budget=200, out=three, **MARKS)
    found = compare(judge, people=three, old="m2", new="m0", **MARKS)
    assert (found.labelled, found.verdict) == (200, "better")
    assert found.gain_at_least < 0.2 < found.gain_at_most
