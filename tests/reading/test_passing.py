"""pass@K and pass^K, against every set of K attempts."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier
from support import most_failures

from occamkit import OccamError, OccamSearch, OccamTreeClassifier, compare, select


def table_of(passes, numbered=True):
    """From a list of attempts for each example."""
    rows = [
        {"id": example, "attempt": number, "agent": None if mark is None else int(mark)}
        for example, attempts in enumerate(passes)
        for number, mark in enumerate(attempts)
    ]
    table = pl.DataFrame(rows, schema=dict.fromkeys(rows[0], pl.Int64))
    return table if numbered else table.drop("attempt")


def measured(table, measure, **options):
    return select(table, cells="marks", measure=measure, estimate=False, **options)


def until_a_pass(attempts):
    return attempts[: attempts.index(True) + 1] if True in attempts else attempts


@pytest.mark.parametrize(("k", "sign"), [*product([1, 2, 3, 5], "@^")])
def test_it_is_the_share_of_all_sets_of_attempts_that_pass(k, sign):
    passes = (np.random.default_rng(k).random((40, 5)) < 0.6).tolist()
    solved = any if sign == "@" else all
    expected = np.mean([[*map(solved, combinations(attempts, k))] for attempts in passes])
    shuffled = table_of(passes, numbered=False).sample(fraction=1, shuffle=True, seed=0)
    found = measured(shuffled, f"pass{sign}{k}")
    assert (found.measure.name, found.rows) == (f"pass{sign}{k}", 40)
    assert found.measure.at_least < found.measure.observed == pytest.approx(expected)
    assert f"its true pass{sign}{k} is at least" in str(found)


@pytest.mark.parametrize("measure", ["pass@2", "pass^2", "retried"])
def test_it_has_no_bias(measure):
    """Each outcome of three attempts at a chance of 1/3 stands as often as it is likely."""
    passes = [[mark == 0 for mark in marks] for marks in product(range(3), repeat=3)]
    if measure == "retried":
        measure, passes = "pass@2", [*map(until_a_pass, passes)]
    expected = 5 / 9 if "@" in measure else 1 / 9
    assert measured(table_of(passes), measure).measure.observed == pytest.approx(expected)


@pytest.mark.parametrize(("measure", "worst", "best"), [("pass@2", 0, 2 / 3), ("pass^2", 0, 0)])
def test_a_missing_attempt_counts_against_both_limits(measure, worst, best):
    passes = [[False, None, False]] * 2000 + [[True, True, True]]
    found = measured(table_of(passes), measure).measure
    assert (found.observed, found.at_most) == pytest.approx((worst, best), abs=0.01)
    assert measured(table_of(passes), measure, gaps="wrong").measure.at_most < 0.01


def test_a_requirement_and_a_gate():
    rng = np.random.default_rng(0)
    table = table_of((rng.random((150, 4)) < 0.5).tolist()).with_columns(new=rng.random(600) < 0.8)
    assert measured(table, "pass@3", require="pass@3>=0.9").requirements.qualified == ("new",)
    found = compare(table, old="agent", new="new", cells="marks", measure="pass^2")
    assert (found.verdict, found.old_score) == ("better", pytest.approx(0.25, abs=0.07))
    assert str(found).startswith("Passed: new is better than agent, by pass^2.")


def test_averaged_attempts_are_not_called_mistakes():
    said = " ".join(str(measured(table_of([[True, False], [True, True]] * 25), "accuracy")).split())
    assert "75.00% on average over 50 rows" in said
    assert "mistakes in" not in said


EVEN = table_of([[True, False], [False, False], [True, True]])
RETRIED = [[True], [False, True], [False, False, False]]


@pytest.mark.parametrize(
    ("table", "measure", "options", "cause"),
    [
        (EVEN, "pass@3", {}, 'at most 2 attempts.*measure="pass@2"'),
        (EVEN.unique("id").drop("attempt"), "pass@2", {}, "at most 1 attempt"),
        (EVEN.with_columns(pl.col("agent") / 2), "pass@2", {}, "partial credit"),
        (EVEN, "pass@2", {"scale": "0:1"}, "pass or fail"),
        (table_of(RETRIED, numbered=False), "pass@2", {}, "which attempts came first"),
        (table_of(RETRIED), "pass^2", {}, "stop at the first pass"),
        (EVEN, "pass@2", {"require": "accuracy>=0.5"}, "name the same"),
        (EVEN, "accuracy", {"require": "pass@2>=0.5"}, "name the same"),
        (EVEN, "pass@0", {}, "Unknown measure"),
        (EVEN, "pass@K", {}, "Unknown measure"),
    ],
)
def test_bad_input(table, measure, options, cause):
    with pytest.raises(OccamError, match=cause):
        measured(table, measure, **options)


def test_a_stream_and_the_estimators_refuse_it(write):
    with pytest.raises(OccamError, match="cannot be streamed"):
        measured(write(EVEN.write_csv()), "pass@2", stream=True)
    X, y = np.arange(40.0)[:, None] % 7, np.arange(40) % 2
    with pytest.raises(OccamError, match="several attempts"):
        OccamSearch(DecisionTreeClassifier(), {}, scoring="pass@2").fit(X, y)
    with pytest.raises(OccamError, match="one attempt"):
        OccamTreeClassifier(require="pass@2>=0.5").fit(X, y)


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
@pytest.mark.parametrize(("measure", "truth"), [("pass@3", 0.75), ("pass^3", 0.25)])
def test_how_often_the_certificate_fails(measure, truth):
    """Each example's chance is uniform. The control works from the rate of all attempts."""
    rng, trials, delta, ours, naive = np.random.default_rng(1), 150, 0.2, 0, 0
    for _ in range(trials):
        passes = rng.random((60, 4)) < rng.random((60, 1))
        found = measured(table_of(passes.tolist()), measure, delta=delta).measure
        ours += np.array([found.at_least > truth, found.at_most < truth])
        rate = passes.mean() + np.array([-1, 1]) * 0.8416 * (0.25 / passes.size) ** 0.5
        low, high = 1 - (1 - rate) ** 3 if "@" in measure else rate**3
        naive += low > truth or high < truth
    assert ours.max() <= most_failures(trials, delta) < naive
