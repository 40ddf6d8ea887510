"""The short assumptions hide nothing of this run, and one candidate is never said to be picked."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from occamkit.evidence.basis import Basis, Fitted, assumptions, in_short

PICKING = re.compile(r"(?i)\b(luck|pick\w*|contenders?|winner|leaders?|truly best|nearest)\b")


@pytest.fixture(autouse=True)
def _tables(write):
    rng = np.random.default_rng(0)
    truth = rng.random(600) < 0.5
    rates = {"label": 0, "old": 0.2, "new": 0.05}
    two = pl.DataFrame({name: truth ^ (rng.random(600) < rate) for name, rate in rates.items()})
    sure = (two["old"] == two["label"]).to_numpy() * 0.3 + rng.random(600)
    marks = two.select((pl.col("new") == pl.col("label")).cast(int), task=np.arange(600) % 3)
    write(two.write_csv(), "two.csv")
    write(two.drop("old").write_csv(), "one.csv")
    write(two.drop("old").reverse().head(300).write_csv(), "fresh.csv")
    write(two.with_columns(sure=sure).write_csv(), "log.csv")
    write(two.with_columns(copy="label").write_csv(), "leak.csv")
    write(two.write_csv() + ",true,true\n", "unlabelled.csv")
    write(marks.write_csv(), "marks.csv")
    write("name,cost\nnew,3\n", "costs.csv")


def clauses_of(cli, words):
    found = json.loads(cli(*words, "--json").out)
    return found.get("assumes") or found["certificate"]["assumes"]


@pytest.mark.parametrize(
    "command",
    [
        "select two.csv",
        "select one.csv",
        "compare two.csv --old old --new new",
        "race --replay two.csv",
        "route log.csv --cheap old --dear new --confidence sure",
        "watch one.csv --require accuracy>=0.9",
        "vote two.csv",
        "demo",
    ],
)
def test_a_plain_run_fits_a_screen_and_assumes_in_two_lines(command, cli):
    ran = cli(*command.split())
    assert len(ran.out[ran.out.index("Assumes:") :].partition("Warning")[0].splitlines()) <= 2
    assert len(ran.out.splitlines()) <= 24
    assert "--explain" in ran.text
    if not command.startswith("watch"):
        assert "independent rows like those you will meet; nothing tuned on them" in ran.text
    explained = cli(*command.split(), "--explain").text
    assert all(clause in explained for clause in clauses_of(cli, command.split()))


@pytest.mark.parametrize(
    ("command", "particular"),
    [
        ("select leak.csv --accept leakage", "the fault 'leakage' does not apply"),
        ("select unlabelled.csv", "only rows like those that have a label"),
        ("select two.csv --tried 500", "one of 500 that were fixed without looking"),
        ("select two.csv --baseline old", "the baseline was named beforehand"),
        ("select two.csv --planned-rows 900", "between looks you only added rows"),
        ("select two.csv --measure precision --positive true --prevalence 0.1", "10% of the rows"),
        ("select marks.csv --cells marks --by task", "with no partial credit"),
        ("select one.csv --certify-on fresh.csv", "which only ids could show"),
        ("compare unlabelled.csv --old old --new new", "only rows like those that have a label"),
        ("race --replay two.csv --baseline old", "the baseline was named beforehand"),
    ],
)
def test_what_is_particular_to_a_run_stays_on_the_screen(command, particular, cli):
    (clause,) = (each for each in clauses_of(cli, command.split()) if particular in each)
    assert f"Also that {clause}." in cli(*command.split()).text


def test_a_clause_that_has_no_short_form_is_kept_whole():
    standing, particular = in_short([*assumptions(Basis(Fitted(1), "group")), "pigs fly"])
    assert standing[0] == "independent groups like those you will meet"
    assert particular == ["pigs fly"]


@pytest.mark.parametrize(
    "command",
    [
        "select one.csv --explain --markdown out.md",
        "select one.csv --rule mdl --baseline new --cost costs.csv",
        "select one.csv --require accuracy>=0.99 --markdown out.md",
        "select one.csv --certify-on fresh.csv",
        "select two.csv --candidates new",
        "select marks.csv --cells marks --by task",
        "race --replay one.csv --baseline new",
    ],
)
def test_one_candidate_is_not_said_to_be_picked(command, cli):
    ran = cli(*command.split(), "--html", "out.html")
    assert "Certified" in ran.out, ran.err
    page = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", Path("out.html").read_text("utf-8"))
    markdown = [path.read_text("utf-8") for path in Path().glob("*.md")]
    for text in ran.out, ran.err, page, *markdown, *clauses_of(cli, command.split()):
        assert PICKING.findall(text) == []


def test_one_candidate_must_be_the_only_one_that_was_tried(cli):
    assert "no other candidate tried" in cli("select", "one.csv").text
    assert "no candidate left out" in cli("select", "two.csv").text
