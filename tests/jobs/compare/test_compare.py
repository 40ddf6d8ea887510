import csv
import html
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import ROOT, serious

from occamkit import compare, plan, select


def table(fixed, broken, rows=400):
    old, new = np.ones((2, rows), int)
    old[:fixed], new[fixed : fixed + broken] = 0, 0
    old[-40:] = new[-40:] = 0
    return pl.DataFrame({"id": [f"q{n}" for n in range(rows)], "v1": old, "v2": new})


def run(frame, **options):
    return compare(frame, **{"old": "v1", "new": "v2", "cells": "marks", **options})


NAMES = "--old", "v1", "--new", "v2", "--cells", "marks"


@pytest.mark.parametrize(
    ("fixed", "broken", "verdict", "first_line"),
    [
        (30, 5, "better", "Passed: v2 is better than v1."),
        (6, 5, "not-worse", "Passed: v2 is not worse than v1 by more than 3 points."),
        (0, 5, "not-worse", "Passed: v2 is not worse"),
        (20, 25, "undecided", "Failed: undecided. v2 is not shown to be at most 3 points worse"),
        (5, 150, "worse", "Failed: v2 is worse than v1."),
    ],
)
def test_the_verdict_comes_first_and_is_the_exit_status(
    fixed, broken, verdict, first_line, cli, write
):
    command = "compare", write(table(fixed, broken).write_csv()), *NAMES, "--margin", 0.03
    ran, found = cli(*command), run("table.csv", margin=0.03)
    assert (ran.text.startswith(first_line), ran.status) == (True, int("Failed" in first_line))
    assert (found.verdict, found.fixed, found.broken, bool(found)) == (
        verdict,
        fixed,
        broken,
        not ran.status,
    )
    assert found.gain_at_least < found.gain == pytest.approx((fixed - broken) / 400)
    assert found.gain < found.gain_at_most == -run("table.csv", old="v2", new="v1").gain_at_least
    assert cli(*command, "--fail-on", "worse").status == (verdict == "worse")


def test_what_would_settle_it_does(cli, write):
    frame = table(20, 21)
    text, found = cli("compare", write(frame.write_csv()), *NAMES).text, run(frame)
    margin = float(re.search(r"--margin ([\d.]+)", text)[1])
    assert (run(frame, margin=margin).passed, run(frame, margin=margin - 1e-4).passed) == (
        True,
        False,
    )
    times = found.rows_needed // 400
    assert f"about {found.rows_needed:,} rows" in text
    for share, verdict in (1, "not-worse"), (4, "undecided"):
        assert run(pl.concat([frame.drop("id")] * (times // share))).verdict == verdict


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
def test_the_planned_rows_pass_about_four_times_in_five():
    rng, rows = np.random.default_rng(0), plan(0.03, differ=0.1).rows
    counts = rng.multinomial(rows, [0.05, 0.05, 0.9], 100)
    assert (
        70
        <= sum(run(table(w, d, rows), margin=0.03).verdict != "undecided" for w, d, _ in counts)
        <= 90
    )


def test_select_uses_the_same_bound_and_points_here(cli, write):
    frame = table(30, 5)
    assert (
        select(frame, cells="marks", baseline="v1").baseline.gain_at_least
        == run(frame).gain_at_least
    )
    flags = "select", write(frame.write_csv()), "--cells", "marks", "--baseline"
    assert "it gains +6.25 points on v1" in cli(*flags, "v1").text
    assert "occamkit compare" in cli(*flags, "v2").text


def test_two_files_are_old_then_new(cli, write):
    frame = table(30, 5)
    old = write(frame.select("id", correct="v1").write_csv(), "z/part-1.csv")
    new = write(frame.select("id", correct="v2").reverse().write_csv(), "z/part-0.csv")
    found = cli("compare", old, new, "--cells", "marks", "--json").json
    assert [found[key] for key in ("old", "new", "fixed", "broken")] == ["part-1", "part-0", 30, 5]
    assert compare(new, old, cells="marks").verdict == "worse"


def test_two_logs():
    runs = ROOT / "tests" / "logs" / "lm_eval" / "plain"
    found = compare(runs / "toy__small", runs / "toy__large")
    assert (found.old, found.new, found.fixed, found.broken) == ("toy/small", "toy/large", 6, 1)


def test_other_candidates_cost_nothing_and_raise_no_warning():
    frame = table(6, 5)
    wider = frame.with_columns(v3=pl.col("v1") * 0.5, v4=1)
    for each in wider, pl.concat([wider, wider.with_columns(v4=0)]):
        assert run(each).warnings == ()
    assert run(wider).gain_at_least == run(frame).gain_at_least


def test_a_stream_gives_the_same(write):
    path = write(table(30, 5).with_columns(pl.col("v1").replace(0, None)).write_csv())
    streamed, whole = (
        run(path, stream=stream, accept="missing-decides").to_dict() | {"reading": ""}
        for stream in (True, False)
    )
    assert streamed == whole


def test_missing_cells_count_against_each_claim():
    frame = table(60, 0)
    gaps = frame.with_columns(v1=pl.when(pl.int_range(400) >= 60).then("v1"))
    found = run(gaps)
    assert (found.fixed, found.missing, found.verdict) == (0, 60, "not-worse")
    assert found.gain_at_least == run(table(0, 0)).gain_at_least
    assert found.gain_at_most == run(frame).gain_at_most


@pytest.mark.parametrize("crashed", ["v1", "v2"])
def test_a_run_that_crashed_does_not_pass_for_lack_of_proof(crashed):
    rows = table(0, 300).with_columns(**{crashed: None})
    assert serious(run, rows, fail_on="worse") == "missing-decides"
    assert run(rows, fail_on="worse", gaps="wrong").passed == (crashed == "v1")


def test_a_loss_that_shows_only_in_the_mean_fails_each_too():
    frame = table(0, 100).with_columns(task=pl.int_range(400) % 20)
    found = run(frame, by="task", each=True, fail_on="worse")
    assert (found.verdict, {each.verdict for each in found.slices}) == ("worse", {"undecided"})


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ([1, 0] * 200, [1, 0] * 200, "not-worse"),
        ([1], [0], "undecided"),
        ([None] * 400, [None] * 400, "not-worse"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"scale": "0:1", "margin": 0.02}])
def test_extreme_results_simply_work(old, new, verdict, options):
    found = run({"id": range(len(old)), "v1": old, "v2": new}, gaps="wrong", **options)
    assert (found.verdict, "<h1" in found._repr_html_()) == (verdict, True)


def test_training_rows_do_not_count_in_the_gate():
    rows = table(30, 5).with_columns(is_train=pl.int_range(400) % 2)
    assert run(rows).gain == run(rows.filter(is_train=0)).gain
    assert (run(rows).rows, run(rows, accept="training-rows").rows) == (200, 400)


def test_ratings_speak_in_their_scale(cli, write):
    frame = pl.DataFrame({"v1": [4, 3] * 50, "v2": [4, 2] * 50})
    found = run(frame, scale="1:5")
    assert (found.margin, found.old_score, found.gain, found.verdict) == (0.12, 3.5, -0.5, "worse")
    assert run(frame, scale="1:5", margin=0.8).verdict == "not-worse"
    assert run(frame, scale="1:5", cells="losses").verdict == "better"
    assert found.changes().row(0) == (2, "broken", 3, 2)
    assert (
        "gain of -0.500." in cli("compare", write(frame.write_csv()), *NAMES, "--scale", "1:5").text
    )


def test_each_asks_it_of_every_slice():
    parts = {"easy": table(90, 0), "hard": table(0, 30)}
    frame = pl.concat(part.with_columns(task=pl.lit(name)) for name, part in parts.items())
    mean, each = run(frame, by="task"), run(frame, by="task", each=True)
    assert (mean.verdict, each.verdict, [s.verdict for s in each.slices]) == (
        "better",
        "worse",
        ["better", "worse"],
    )
    assert each.margin_needed == pytest.approx(-run(parts["hard"]).gain_at_least)
    assert run(frame, by="task", each=True, margin=each.margin_needed + 1e-6).verdict == "not-worse"


def test_users_text_stays_text_in_every_file(cli, write):
    name = "<img src=x>|*a* [b](c) @d `e` www.f.g\x1b"
    frame = table(2, 1).rename({"v2": name}).with_columns(id="=" + pl.col("id"), task=pl.lit(name))
    outputs = "--delimiter", ",", "--markdown", "s.md", "--html", "s.html", "--changes", "s.csv"
    ran = cli(
        "compare",
        write(frame.write_csv()),
        "--old",
        "v1",
        "--new",
        name,
        "--cells",
        "marks",
        "--by",
        "task",
        *outputs,
    )
    summary, page = (Path(path).read_text("utf-8") for path in ("s.md", "s.html"))
    for risky in "<img", "\x1b":
        assert (risky in summary, risky in page) == (False, False)
    assert ("\x1b" in ran.out, re.findall(r"\*a|\[b|@d|`e|www\.", summary)) == (False, [])
    assert name[:-1] in html.unescape(summary)
    assert {line.count("|") for line in summary.splitlines() if line.startswith("|")} == {8}
    rows = list(csv.DictReader(Path("s.csv").read_text("utf-8").splitlines()))
    assert [(row["id"], row["change"]) for row in rows] == [
        ("'=q2", "broken"),
        ("'=q0", "fixed"),
        ("'=q1", "fixed"),
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("t.csv --old v1 --new v3", "Nearest names"),
        ("t.csv --old v1 --new v1", "are the same"),
        ("t.csv --old v1 --new V1", "are the same"),
        ("t.csv --old v1", "both --old and --new"),
        ("t.csv", "or give two files"),
        ("t.csv ./t.csv", "are the same"),
        ("t.csv a.csv", "3 candidates"),
        ("a.csv b.csv", "shares no id"),
        ("long.csv --old a --new b", "share no example"),
        *((f"t.csv --old v1 --new v2 --margin {bad}", "--margin") for bad in ("-0.01", "1", "nan")),
        ("t.csv --old v1 --new v2 --each", "needs --by"),
        ("t.csv --old v1 --new v2 --fail-on better", "unproved or worse"),
        ("t.csv --old v1 --new v2 --changes t.csv", "would overwrite"),
        ("t.csv --old v1 --new v2 --changes c.csv --stream", "keeps no rows"),
    ],
)
def test_bad_input(flags, cause, cli, write):
    write(table(1, 1).write_csv(), "t.csv")
    write("id,correct\nq1,1\nq2,0\n", "a.csv")
    write("id,correct\nr1,1\nr2,0\n", "b.csv")
    write("id,model,correct\n1,a,1\n1,c,1\n2,b,1\n", "long.csv")
    assert cli("compare", *flags.split(), "--cells", "marks").refused(cause)
