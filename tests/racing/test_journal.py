"""No paid call is lost or repeated, and no other race can use a journal."""

import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

import jinja2
import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from support import ROOT

from occamkit import OccamError, race

ERRORS = {"a": 0.1, "b": 0.13, "c": 0.3, "d": 0.5}
ROWS = [{"id": f"q{n}", "n": n} for n in range(300)]


def mark(error, row):
    return random.Random(f"{error} {row['n']}").random() > error


def forbidden(*_):
    raise SystemExit("No call may be made.")


@pytest.fixture
def journal(tmp_path):
    race(ERRORS, ROWS, mark, journal=tmp_path / "race.db", budget=200, baseline="b")
    return tmp_path / "race.db"


def test_resuming_repeats_no_call(tmp_path):
    made = []

    def evaluate(error, row):
        made.append((error, row["n"]))
        return mark(error, row)

    for budget in 50, 50, 333, None, None:
        found = race(ERRORS, ROWS, evaluate, journal=tmp_path / "j", budget=budget)
        assert found == race(ERRORS, ROWS, mark, budget=budget)
    assert found == race(ERRORS, ROWS, mark)
    assert len(made) == len(set(made)) == found.calls
    turned = dict(reversed(ERRORS.items())), ROWS[::-1]
    assert race(*turned, forbidden, journal=tmp_path / "j") == found


def test_further_rows_come_after_the_earlier_ones(tmp_path):
    run = partial(race, ERRORS, evaluate=mark, journal=tmp_path / "j")
    first = run(ROWS[100:200], planned=200)
    second, third = run(ROWS[100:]), run(ROWS)
    assert [(r.rows, r.finished) for r in (first, second, third)] == [(100, 0), (200, 1), (200, 1)]
    assert second.certificate.upper < first.certificate.upper
    unplanned = [run(rows, journal=tmp_path / "k") for rows in (ROWS[:100], ROWS)]
    assert [(r.rows, r.planned) for r in unplanned] == [(100, 100), (300, 100)]


_SCRIPT = """
import os, random, signal, sys, occamkit
log, left = os.open("calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT), [int(sys.argv[1])]

def evaluate(error, row):
    os.write(log, f"{error} {row}\\n".encode())
    left[0] -= 1
    if not left[0]:  # The timer lands anywhere, also inside a commit.
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 1e-3))
    return random.Random(f"{error} {row}").random() > error

errors = {"a": 0.1, "b": 0.11, "c": 0.12, "d": 0.5}
found = occamkit.race(errors, range(600), evaluate, journal=sys.argv[2] or None, concurrency=3)
print(found.to_dict())
"""


@pytest.mark.slow
def test_killed_at_random_moments(tmp_path):
    def run(calls, journal="race.db"):
        command = [sys.executable, "-c", _SCRIPT, str(calls), journal]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    whole = run(0, "")
    needed = Counter((tmp_path / "calls").read_text().splitlines())
    (tmp_path / "calls").unlink()
    assert [run(calls).returncode for calls in (1, 40, 3, 150, 300)] == [-14] * 5
    assert (run(0).stdout, whole.returncode) == (whole.stdout, 0)
    made = Counter((tmp_path / "calls").read_text().splitlines())
    assert made.keys() == needed.keys()
    assert made.total() - needed.total() <= 5 * 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"candidates": ERRORS | {"e": 0}}, "did not have the candidate 'e'"),
        ({"candidates": {"a": 0.1, "b": 0.13}}, "also had the candidate 'c', 'd'"),
        ({"candidates": ERRORS | {"a": 0.2}}, "candidate 'a' has changed"),
        ({"rows": ROWS[1:]}, "row 'q0' is now missing"),
        ({"rows": [{"id": "q0", "n": 7}, *ROWS[1:]]}, "row 'q0' has changed"),
        ({"planned": 100}, "began with planned=300"),
        ({"delta": 0.1}, "began with delta=0.05"),
        ({"seed": 1}, "began with seed=0"),
        ({"baseline": "c"}, 'began with baseline="b"'),
        ({"baseline": None}, 'began with baseline="b"'),
        ({"park": True}, "began without `park=`"),
        ({"evaluate": lambda *_: 0.5}, "partial credit"),
    ],
)
def test_another_race_is_refused(change, cause, journal):
    before = journal.read_bytes()
    call = {"candidates": ERRORS, "rows": ROWS, "evaluate": forbidden, "baseline": "b"} | change
    with pytest.raises(OccamError, match=cause):
        race(**call, journal=journal)
    assert journal.read_bytes() == before


def test_going_on_with_partial_credit_earns_no_tighter_bound(journal):
    found = race(ERRORS, ROWS, mark, journal=journal, baseline="b", graded=True)
    others = (race(ERRORS, ROWS, mark, baseline="b", graded=graded) for graded in (False, True))
    assert all(found.certificate.upper > other.certificate.upper for other in others)
    with pytest.raises(OccamError, match="began with graded=True"):
        race(ERRORS, ROWS, mark, journal=journal, baseline="b")


class Model:
    def __init__(self, prompt):
        self._prompt, self.lock, self.itself = prompt, threading.Lock(), [self, self]


def asking(prompt):
    return lambda row: prompt


@pytest.mark.parametrize(
    "make",
    [
        Model,
        asking,
        lambda p: partial(print, p),
        lambda p: {p, "z"},
        lambda p: LogisticRegression().fit([[0], [len(p)]], [0, 1]),
        lambda p: DecisionTreeClassifier(random_state=0).fit([[0], [len(p)]], [0, 1]),
        lambda p: pl.DataFrame({"shots": ["x"] * 50 + [p] + ["x"] * 50}),
        lambda p: jinja2.Template(p).render,
        lambda p: re.compile("x" * 300 + p),
        lambda p: asking(len(p)),
        lambda p: np.array([len(p)]),
    ],
)
def test_a_changed_object_is_noticed_and_a_remade_one_is_not(make, tmp_path):
    run = partial(race, rows=[1], evaluate=lambda *_: 1, journal=tmp_path / "j")
    assert run({"a": make("Be brief.")}) == run({"a": make("Be brief.")})
    with pytest.raises(OccamError, match="has changed"):
        run({"a": make("Be thorough.")})
    assert run({"a": make("Be thorough.")}, accept="changed").warnings[0].code == "changed"


def test_a_second_writer_is_refused_but_a_reader_is_not(tmp_path, cli):
    path, seen = tmp_path / "race.db", []

    def look(so_far):
        with pytest.raises(OccamError, match="Another race is writing"):
            race(ERRORS, ROWS, forbidden, journal=path)
        seen.append((cli("race", "--report", path, "--json").json, so_far.to_dict()))
        return True

    race(ERRORS, ROWS, mark, journal=path, until=look)
    assert seen[0][0] == seen[0][1]


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        ("UPDATE race SET format = 'occamkit.journal/2'", "Upgrade occamkit"),
        ("UPDATE race SET plan = '{}'", "damaged"),
        ("UPDATE race SET plan = replace(plan, '0.05', '5')", "damaged"),
        ("UPDATE marks SET mark = 0.5", "damaged"),
        ("UPDATE marks SET mark = NULL", "damaged"),
        ("UPDATE marks SET row = row + 1000", "damaged"),
        ("DELETE FROM rows WHERE place = 3", "damaged"),
        ("DROP TABLE marks", "damaged"),
        ("DROP TABLE race", "no journal of a race"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"id,a\n" * 99, "is no journal"),
    ],
)
def test_a_damaged_or_newer_journal_is_left_alone(harm, cause, journal, cli):
    if callable(harm):
        journal.write_bytes(harm(journal.read_bytes()))
    else:
        with closing(sqlite3.connect(journal)) as file, file:
            file.execute(harm)
    before = journal.read_bytes()
    with pytest.raises(OccamError, match=cause):
        race(ERRORS, ROWS, forbidden, journal=journal, baseline="b")
    assert cli("race", "--report", journal).refused("race.db", cause)
    assert journal.read_bytes() == before


def test_a_stored_journal_reports_and_resumes(tmp_path, cli):
    path = Path(shutil.copy(ROOT / "tests" / "stored" / "journal-1.db", tmp_path))
    found = json.loads(cli("race", "--report", path, "--json").out)
    assert (found["calls"], found["rows"], found["contenders"]) == (295, 120, ["a", "b"])
    assert race(ERRORS, ROWS[:120], mark, journal=path, baseline="b").finished
