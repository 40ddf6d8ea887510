"""Markdown fits on GitHub, and marks each verdict for what it is."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import occamkit
from occamkit.notes import Mend, Note
from occamkit.report.comparison_markdown import comparison_markdown
from occamkit.report.markdown import MOST_BYTES, Part, document
from occamkit.report.selection_markdown import selection_markdown

LONGEST_COMMENT = 65_536


def fits(text):
    return len(text.replace("\n", "\r\n").encode()) <= LONGEST_COMMENT


def compared(old_wrong, new_wrong, **options):
    rows = np.arange(400)
    table = pl.DataFrame({"a": ~np.isin(rows, old_wrong), "b": ~np.isin(rows, new_wrong)})
    return occamkit.compare(table, old="a", new="b", margin=0.02, cells="marks", **options)


@pytest.mark.parametrize(
    ("new_wrong", "fail_on", "verdict", "mark"),
    [
        (range(5), "unproved", "better", "✅"),
        (range(40), "unproved", "not-worse", "✅"),
        (range(90), "unproved", "worse", "❌"),
        (range(38, 80), "unproved", "undecided", "⚠️"),
        (range(38, 80), "worse", "undecided", "⚠️"),
    ],
)
def test_each_verdict_has_its_mark(new_wrong, fail_on, verdict, mark):
    found = compared(range(40), new_wrong, fail_on=fail_on)
    assert found.verdict == verdict
    assert re.findall("✅|❌|⚠️", comparison_markdown(found)) == [mark]


def test_a_passing_verdict_that_fails_the_gate_has_the_cross():
    found = replace(compared(range(40), range(5)), passed=False)
    assert comparison_markdown(found).startswith("### ❌")


def test_a_long_leaderboard_keeps_its_verdict_its_best_rows_and_its_assumptions():
    marks = np.random.default_rng(0).random((40, 700)) < 0.7
    names = [f"模型|{'é' * 50}{number}" for number in range(700)]
    found = occamkit.select(pl.DataFrame(marks, schema=names), cells="marks", all=True)
    text = selection_markdown(found)
    assert fits(text)
    assert len(text.encode()) > 0.95 * MOST_BYTES
    shown = re.findall(r"(?m)^\| <code>.*é(\d+)</code> \|.*\|$", text)
    assert shown == [row.name.rpartition("é")[2] for row in found.table[: len(shown)]]
    assert f"|\n\n*Cut to fit on GitHub: the last {700 - len(shown)} of 700 candidates.*" in text
    assert text.count("Cut to fit") == 1
    assert all(part in text for part in ("### The winner", "**Certified:**", "It assumes that"))
    assert text.endswith("</details>\n")


def test_notes_of_any_length_and_number_leave_the_verdict_whole():
    found = compared(range(40), range(90))
    verdict = comparison_markdown(found).partition("<details>")[0]
    long = Mend("long", f"It starts {'😀' * 100_000} and ends.")
    many = [kind("many", f"Note {n} of many.") for n in range(5000) for kind in (Mend, Note)]
    text = comparison_markdown(replace(found, warnings=(long, *many)))
    assert fits(text)
    assert f"\n\n{verdict}" in text
    assert "and ends.</code> *(cut in the middle, from 100,020 characters)*" in text
    assert f"the last {5001 - text.count('> **Note:**'):,} of 5,001 notes" in text
    assert "It assumes that" in text
    assert text.endswith(" details.*\n\n\n</details>\n")


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 900)), min_size=1, max_size=5))
def test_every_item_is_shown_or_counted(shapes):
    parts = [
        Part([f"open {n}"], [f"{n}:{'é' * width}"] * count, [f"close {n}"], f"item{n}")
        for n, (count, width) in enumerate(shapes)
    ]
    whole = "\n".join(line for p in parts for line in (*p.opening, *p.items, *p.closing))
    text = document(parts)
    assert fits(text)
    if len(whole.replace("\n", "\r\n").encode()) + 2 <= MOST_BYTES:
        assert text == whole
    for n, part in enumerate(parts):
        inside = text.partition(f"open {n}\n")[2].partition(f"close {n}")[0]
        cut = sum(map(int, re.findall(rf"the last (\d+) of \d+ item{n}", inside)))
        assert sum(line in part.items[:1] for line in inside.splitlines()) + cut == len(part.items)
        assert f"close {n}" in text
