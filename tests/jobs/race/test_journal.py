"""No paid call is lost or repeated, and no other race can use a journal."""

import json
import random
import re
import shutil
import sqlite3
import threading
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
from occamkit.jobs.race.running import report

pytestmark = pytest.mark.usefixtures("clock")

ERRORS = {"a": 0.1, "b": 0.13, "c": 0.3, "d": 0.5}
ROWS = [{"id": f"q{n}", "n": n} for n in range(300)]


def mark(error, row):
    return random.Random(f"{error} {row['n']}").random() > error


def forbidden(*_):
    raise SystemExit("No call may be made.")


def content(journal):
    with closing(sqlite3.connect(journal)) as file:
        return list(file.iterdump())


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
        ({"evaluate": lambda *_: None, "graded": True}, "gave 'None'"),
    ],
)
def test_another_race_is_refused(change, cause, journal):
    before = content(journal)
    call = {"candidates": ERRORS, "rows": ROWS, "evaluate": forbidden, "baseline": "b"} | change
    with pytest.raises(OccamError, match=cause):
        race(**call, journal=journal)
    assert content(journal) == before


def test_going_on_with_partial_credit_changes_no_bound(journal):
    found = race(ERRORS, ROWS, mark, journal=journal, baseline="b", graded=True)
    for graded in False, True:
        other = race(ERRORS, ROWS, mark, baseline="b", graded=graded)
        assert found.certificate.upper == pytest.approx(other.certificate.upper, rel=1e-9)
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
        ("UPDATE race SET format = 'occamkit.journal/3'", "Upgrade occamkit"),
        ("UPDATE race SET plan = '{}'", "damaged"),
        ("UPDATE race SET plan = replace(plan, '0.05', '5')", "damaged"),
        ("UPDATE marks SET mark = 0.5", "damaged"),
        ("UPDATE race SET plan = replace(plan, '0.05', '0.07')", "damaged"),
        ("UPDATE rows SET lot = 1 WHERE place = 3", "damaged"),
        ("UPDATE marks SET mark = 1 - mark WHERE call = 7", "damaged"),
        ("DELETE FROM marks WHERE call = 7", "damaged"),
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


def test_a_flipped_bit_is_noticed_or_does_no_harm(journal):
    whole, data, rng = report(journal), journal.read_bytes(), random.Random(0)
    refused = 0
    for place in rng.sample(range(len(data)), 300):
        flipped = bytearray(data)
        flipped[place] ^= 1 << rng.randrange(8)
        journal.write_bytes(flipped)
        try:
            assert report(journal) == whole, place
        except OccamError:
            refused += 1
    assert refused > 100


def test_partial_credit_is_read_back_exactly(tmp_path):
    marks = [-0.0, 0.1, 1 / 3, 5e-324, 1.0]
    found = race(["a"], range(5), lambda _, row: marks[row], graded=True, journal=tmp_path / "j")
    assert report(tmp_path / "j") == found


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_journal_reports_and_resumes(version, tmp_path, cli):
    path = Path(shutil.copy(ROOT / "tests" / "stored" / f"journal-{version}.db", tmp_path))
    found = json.loads(cli("race", "--report", path, "--json").out)
    assert (found["calls"], found["rows"], found["contenders"]) == (295, 120, ["a", "b"])
    before, made = content(path), []
    assert race(ERRORS, ROWS[:120], forbidden, journal=path, baseline="b").to_dict() == found
    assert content(path) == before

    def evaluate(error, row):
        made.append(row["n"])
        return mark(error, row)

    resumed = race(ERRORS, ROWS, evaluate, journal=path, baseline="b")
    assert (min(made), resumed.calls) == (120, 295 + len(made))
    assert "occamkit.journal/2" in "".join(content(path))
    assert report(path) == resumed
    race(ERRORS, ROWS[:120], mark, journal=tmp_path / "fresh", baseline="b")
    assert race(ERRORS, ROWS, mark, journal=tmp_path / "fresh", baseline="b") == resumed


def test_a_killed_journal_of_format_1_resumes_with_the_marks_in_its_log(tmp_path):
    path = Path(shutil.copy(ROOT / "tests" / "stored" / "journal-1.db", tmp_path))
    whole = report(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        late = file.execute("SELECT * FROM marks WHERE row >= 50").fetchall()
        file.execute("DELETE FROM marks WHERE row >= 50")
        file.execute("PRAGMA journal_mode = WAL")
        file.executemany("INSERT INTO marks VALUES (?, ?, ?)", late[:-9])
        for ending in "", "-wal", "-shm":
            shutil.copy(f"{path}{ending}", tmp_path / f"killed{ending}")
    made = []

    def evaluate(error, row):
        made.append(row)
        return mark(error, row)

    assert race(ERRORS, ROWS[:120], evaluate, journal=tmp_path / "killed", baseline="b") == whole
    assert len(made) == 9


def test_a_running_journal_is_whole_with_its_log_and_shares_no_memory(tmp_path):
    """Shared memory is what a network drive lacks."""
    (tmp_path / "here").mkdir()

    def copy(_):
        return shutil.copytree(tmp_path / "here", tmp_path / "there")

    found = race(ERRORS, ROWS, mark, journal=tmp_path / "here" / "race.db", until=copy)
    copied = sorted(path.name for path in (tmp_path / "there").glob("race*"))
    assert copied == ["race.db", "race.db-wal"]
    assert report(tmp_path / "there" / "race.db").calls == found.calls
    assert [path.name for path in (tmp_path / "here").iterdir()] == ["race.db"]


def test_a_path_that_is_no_good_as_a_uri(tmp_path):
    """Two slashes begin the path of a network share on Windows."""
    path = Path(f"/{tmp_path}") / "a b?mode=ro#%41.db"
    assert race(ERRORS, ROWS, mark, journal=path, budget=40).calls == report(path).calls == 40


@pytest.mark.parametrize("room", [0, 100_000])
def test_a_full_disk_is_found_before_any_call_or_gives_the_standing(room, tmp_path):
    resource, made = pytest.importorskip("resource"), []
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def evaluate(error, row):
        made.append(row)
        return mark(error, row)

    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with pytest.raises(OccamError, match="Cannot write ") as caught:
            race(ERRORS, ROWS, evaluate, journal=tmp_path / "j")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    if room:
        assert caught.value.result.calls == len(made) == report(tmp_path / "j").calls + 1
    else:
        assert made == []
    assert race(ERRORS, ROWS, mark, journal=tmp_path / "j") == race(ERRORS, ROWS, mark)
