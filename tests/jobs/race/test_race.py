"""A race in Python: against a plain twin, and however its calls behave."""

import asyncio
import contextvars
import math
import random
import sys
import threading
import time
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, stats
from support import serious

from occamkit import OccamError, race
from occamkit.theory.sequential import planned_stakes

pytestmark = pytest.mark.usefixtures("clock")

ERRORS = {"a": 0.1, "b": 0.13, "c": 0.3, "d": 0.5, "e": 0.9}


def mark(error, row):
    return random.Random(f"{error} {row}").random() > error


def plain_race(marks, rows, delta=0.05):
    """The row at which each candidate is dropped, from the marks in the order that they ran."""
    running, stakes = list(marks), (0.8, 0.4, 0.2, 0.1, 0.05)
    wealth = {name: [1.0] * 5 for name in marks}
    right, beaten, left, look = Counter(), set(), {}, 5
    for row in range(rows):
        leaders = [name for name in running if right[name] == max(right[n] for n in running)]
        par = np.mean([marks[name][row] for name in leaders])
        for name in running:
            behind = par - marks[name][row]
            wealth[name] = [w * (1 + s * behind) for w, s in zip(wealth[name], stakes, strict=True)]
            right[name] += marks[name][row]
            if np.mean(wealth[name]) >= 1 / (0.8 * delta):
                beaten.add(name)
        if row + 1 == look:
            best, look = max(right[n] for n in running), look + max(5, look // 25)
            left |= {name: row + 1 for name in running if name in beaten and right[name] < best}
            running = [name for name in running if name not in left]
    return left


def plain_bound(values, weight, planned, level):
    def wealth(g):
        every, later = (
            np.mean([math.prod(1 - s + s * y / g for y in some) for s in planned_stakes(planned)])
            for some in (values, values[planned // 10 :])
        )
        return math.log(every / 10 + weight * later / 2) + math.log(level)

    return optimize.brentq(wealth, 0.2, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("graded", [False, True])
def test_against_a_plain_twin(seed, graded):
    given = {name: [] for name in ERRORS}

    def evaluate(name, row):
        given[name].append(mark(ERRORS[name], row))
        return given[name][-1]

    found = race(list(ERRORS), range(400), evaluate, seed=seed, graded=graded)
    left = plain_race(given, 400)
    assert {row.name: row.rows for row in found.table} == dict.fromkeys(ERRORS, 400) | left
    assert (found.calls, found.full_calls) == (sum(map(len, given.values())), 2000)
    assert found.contenders[0] == found.winner.name == max(given, key=lambda n: sum(given[n]))

    masses = {n: math.exp(sum(marks[:40]) / 2) for n, marks in given.items() if len(marks) >= 40}
    own = np.array(given[found.winner.name], float)
    weight = 0.9 * masses[found.winner.name] / sum(masses.values()) + 0.02
    upper = 1 - plain_bound(own, weight, 400, 0.01)
    upper = min(upper, stats.beta.isf(0.04 * weight, 361 - own[40:].sum(), own[40:].sum()))
    assert 0 <= found.certificate.upper - upper < 2e-6
    rivals = [(1 + own - given[name]) / 2 for name in found.contenders[1:]]
    least = min([0.5, *(plain_bound(each, weight, 400, 0.01) for each in rivals)])
    assert 0 <= found.within - (1 - 2 * least) < 4e-6


def test_the_baseline_runs_on_after_it_is_dropped():
    found = race(ERRORS, range(600), mark, baseline="c")
    row = next(row for row in found.table if row.name == "c")
    assert (row.rows, row.status, found.baseline.better) == (600, "dropped", True)
    assert 0.1 < found.baseline.gain_at_least < found.baseline.gain
    assert found.baseline.gain == pytest.approx(row.error - found.winner.error)


def test_parking_caps_the_calls_and_keeps_the_contenders():
    found = race({str(j): 0.3 + j / 1e6 for j in range(50)}, range(400), mark, park=True)
    assert found.calls < 0.23 * found.full_calls
    assert Counter(row.status for row in found.table)["parked"] + 2 == len(found.contenders) > 45


def slow_if_wrong(error, row):
    time.sleep(0 if mark(error, row) else 0.002)
    return mark(error, row)


async def slow_if_right(error, row):
    await asyncio.sleep(0.002 * mark(error, row))
    return mark(error, row)


@pytest.mark.parametrize("evaluate", [slow_if_wrong, slow_if_right, lambda *a: slow_if_right(*a)])
@pytest.mark.parametrize("budget", [None, 303])
def test_the_order_in_which_calls_finish_does_not_matter(evaluate, budget):
    expected = race(ERRORS, range(200), mark, budget=budget)
    assert race(ERRORS, range(200), evaluate, concurrency=9, budget=budget) == expected
    assert (expected.stopped, expected.calls <= (budget or 1000)) == (budget and "budget", True)


def test_calls_overlap_as_far_as_asked_even_inside_a_running_loop():
    meeting, inside, most = threading.Barrier(5, timeout=30), [], []

    async def evaluate(error, row):
        inside.append(row)
        most.append(len(inside))
        await asyncio.to_thread(meeting.wait)
        inside.pop()
        return True

    async def notebook():
        return race(ERRORS, range(10), evaluate, concurrency=5)

    assert (asyncio.run(notebook()).calls, max(most)) == (50, 5)


def test_it_stops_when_the_user_has_seen_enough():
    found = race(ERRORS, range(2000), mark, until=lambda so_far: so_far.certificate.upper < 0.2)
    assert (found.stopped, found.finished, found.certificate.upper < 0.2) == ("until", False, True)
    assert found.rows < 1000
    alone = partial(race, {"a": 0.1}, range(999), mark, until=lambda so_far: so_far.rows > 30)
    assert alone() == alone(concurrency=8)


def test_a_failure_is_repeated_and_never_scored():
    tries = Counter()

    def flaky(error, row):
        tries[error, row] += 1
        if row % 7 == 0 and tries[error, row] <= 3:
            raise ConnectionError("busy")
        return mark(error, row)

    assert race(ERRORS, range(100), flaky) == race(ERRORS, range(100), mark)
    found = race(ERRORS, range(100), lambda error, row: mark(error, row) if row != 5 else 1 / 0)
    assert (found.stopped, found.finished, found.rows < 100) == ("failure", False, True)
    assert "on row '6' failed 4 times: ZeroDivisionError: division by zero" in found.cause


def test_rows_in_any_container():
    rows = [{"id": f"q{n}", "n": n} for n in range(60)]
    first, *others = (
        race(ERRORS, given, lambda error, row: np.bool_(mark(error, row["n"])))
        for given in (
            rows,
            iter(rows),
            pl.DataFrame(rows),
            pd.DataFrame(rows),
            dict(enumerate(rows)),
        )
    )
    assert others == [first] * 4


def test_a_plan_caps_the_rows_or_waits_for_more():
    capped, waiting = (race(ERRORS, range(300), mark, planned=m) for m in (100, 500))
    assert (capped.rows, capped.finished, capped.full_calls) == (100, True, 500)
    assert (waiting.rows, waiting.finished, waiting.stopped) == (300, False, "rows")


def test_copied_rows_are_refused():
    rows = [
        {"id": n, "question": f"What is the capital of the country {n // 2}?"} for n in range(40)
    ]
    assert serious(race, ["a"], rows, lambda *_: pytest.fail("It was paid for.")) == "copied-rows"
    accepted = race(["a"], rows, lambda *_: 1, accept="copied-rows")
    assert "'copied-rows' does not apply" in accepted.certificate.assumes[-1]
    assert serious(race, ["a"], rows[::2], lambda *_: 1) is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"candidates": []}, "needs candidates"),
        ({"candidates": "ab"}, "must be a list"),
        ({"candidates": ["a", "b", "a"]}, "2 candidates are named 'a'"),
        ({"candidates": [print]}, "is no name"),
        ({"rows": []}, "needs rows"),
        ({"rows": {"text": ["x"], "label": [1]}}, "rows or columns"),
        ({"rows": [{"id": 1}, {"id": 1}]}, "2 rows have the id '1'"),
        ({"rows": [{"id": 1}, {}]}, "Row 2 has no 'id'"),
        ({"evaluate": lambda *_: 1.5}, "gave '1.5'. A mark is true or 1"),
        ({"evaluate": lambda *_: -0.1, "graded": True}, "from 0 to 1"),
        ({"evaluate": lambda *_: math.nan, "graded": True}, "gave 'nan'"),
        ({"evaluate": lambda *_: 0.5}, "pass graded=True"),
        ({"evaluate": lambda *_: "1"}, "gave '1'. That is text"),
        ({"evaluate": lambda *_: sys.exit(0)}, "failed 4 times: SystemExit"),
        ({"rows": {"text": {0: "x", 1: "y"}}}, "rows or columns"),
        ({"until": 5}, "a plain function"),
        ({"evaluate": lambda *_: None, "concurrency": 3}, "gave 'None'"),
        ({"evaluate": lambda: 1}, "failed 4 times: TypeError"),
        ({"budget": 1}, "one round of the candidates takes 2"),
        ({"baseline": "z"}, "no candidate 'z'"),
        ({"planned": 0}, "whole number"),
        ({"timeout": 0}, "number of seconds"),
        ({"rate": 0}, "number of calls a minute"),
        ({"rate": math.nan}, "number of calls a minute"),
    ],
)
def test_bad_input(change, cause, tmp_path):
    call = {"candidates": ["a", "b"], "rows": [1, 2], "evaluate": lambda *_: 1} | change
    with pytest.raises(OccamError, match=cause):
        race(**call, journal=tmp_path / "race.db")
    assert list(tmp_path.iterdir()) == []


def test_rows_that_share_a_conversation_are_refused():
    rows = [{"conversation_id": n // 5, "n": n} for n in range(100)]
    assert serious(race, ["a"], rows, lambda *_: 1) == "clusters"


def test_a_call_gets_its_own_row_and_the_callers_context():
    setting = contextvars.ContextVar("setting", default=False)
    setting.set(True)

    def evaluate(_, row):
        row["turns"].append("prompt")
        return len(row["turns"]) == 1 and setting.get()

    found = race(["a", "b"], [{"turns": []}] * 9, evaluate, concurrency=2, timeout=60)
    assert [row.mistakes for row in found.table] == [0, 0]


def test_races_share_one_loop_as_clients_need():
    loops = set()

    async def evaluate(*_):
        loops.add(asyncio.get_running_loop())
        return 1

    assert (race(["a"], [1], evaluate).calls, race(["a"], [1], evaluate).calls, len(loops)) == (
        1,
        1,
        1,
    )


def test_a_late_bad_mark_comes_with_the_race_so_far():
    with pytest.raises(OccamError, match="gave 'None'") as caught:
        race(["a"], range(300), lambda _, row: None if row == 7 else 1)
    assert caught.value.result.rows > 0
