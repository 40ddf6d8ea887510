"""Each division of delta, checked exactly. A simulation is too coarse to miss a factor of two.

A limit that shares delta with others must equal an independent bound at its share, or else the same
job's limit on that part alone.
"""

import numpy as np
import polars as pl
import pytest
from made import marks, named, predictions
from scipy.stats import beta

from occamkit import OccamTreeClassifier, compare, select

DELTA = 0.06
TABLE = predictions(900, (0.1, 0.2, 0.3), shares=(0.7, 0.3))
PART = np.arange(900) % 3
SPAM = {"positive": "spam"}
PAIR = {"old": "m1", "new": "m0"}


def exactly(value):
    return pytest.approx(value, rel=1e-6)


def at_least(right, shares):
    """Clopper and Pearson's lower limit, at one of so many equal shares of delta."""
    return beta.ppf(DELTA / shares, right.sum(), len(right) - right.sum() + 1)


def hits(table, name="m0", of=None):
    rows = table if of is None else table.filter(pl.col("label") == of)
    return (rows[name] == rows["label"]).to_numpy()


def parts():
    return [TABLE.filter(part == PART) for part in range(3)]


def picked(table=TABLE, **options):
    return select(table, delta=DELTA, estimate=False, **options)


def gained(table=TABLE, shares=1, **options):
    return compare(table, delta=DELTA / shares, **PAIR, **options)


@pytest.mark.parametrize(("tried", "shares"), [(None, 3), (40, 40)])
def test_among_the_candidates(tried, shares):
    assert picked(tried=tried).measure.at_least == exactly(at_least(hits(TABLE), shares))


def test_among_the_candidates_and_the_slices():
    found = picked(TABLE.with_columns(task=named("t", PART)), by="task")
    expected = [at_least(hits(part), 3 * 3) for part in parts()]
    assert [each.at_least for each in found.slices] == exactly(expected)


def test_among_the_candidates_and_the_folds():
    expected = np.mean([at_least(hits(part), 3 * 3) for part in parts()])
    assert picked(TABLE.with_columns(fold=PART)).measure.at_least == exactly(expected)


def test_between_the_classes_at_a_prevalence():
    recall, specificity = (at_least(hits(TABLE, of=each), 3 * 2) for each in ("spam", "ham"))
    found = picked(prevalence=0.1, **SPAM).measure.at_least
    assert found == exactly(0.1 * recall + 0.9 * specificity)


def test_among_the_classes_for_macro_f1():
    scores = []
    for each in "ham", "spam":
        rows = TABLE.filter((pl.col("label") == each) | (pl.col("m0") == each))
        overlap = at_least(hits(rows), 3 * 2)
        scores.append(2 * overlap / (1 + overlap))
    assert picked(measure="macro-f1").measure.at_least == exactly(np.mean(scores))


def test_fresh_rows_pay_for_no_choice_unless_all_are_listed():
    fresh = predictions(500, (0.1, 0.2, 0.3), seed=1)
    found = picked(certify_on=fresh, all=True)
    assert found.measure.at_least == exactly(at_least(hits(fresh), 1))
    listed = {row.name: row.at_least for row in found.table}
    assert listed["m2"] == exactly(at_least(hits(fresh, "m2"), 3))


@pytest.mark.parametrize(("tried", "shares"), [(None, 2), (40, 39)])
def test_a_baseline_is_tested_against_every_other_candidate(tried, shares):
    found = picked(baseline="m1", tried=tried).baseline.gain_at_least
    assert found == exactly(gained(shares=shares).gain_at_least)


def test_a_gain_among_the_folds():
    expected = np.mean([gained(part, shares=3).gain_at_least for part in parts()])
    assert gained(TABLE.with_columns(fold=PART)).gain_at_least == exactly(expected)


def test_a_gain_between_the_classes_at_a_prevalence():
    recall, specificity = (
        gained(shares=2, measure=name, **SPAM).gain_at_least for name in ("recall", "specificity")
    )
    assert gained(prevalence=0.1, **SPAM).gain_at_least == exactly(0.1 * recall + 0.9 * specificity)


def limits(found):
    return np.array([(each.gain_at_least, each.gain_at_most) for each in found.slices])


def test_a_gain_among_the_slices():
    table = TABLE.with_columns(task=named("t", PART))
    alone = [limits(gained(part, shares=3, by="task"))[0] for part in table.partition_by("task")]
    assert limits(gained(table, by="task")) == exactly(np.array(alone))


def test_a_gate_on_each_slice_shares_with_their_mean():
    table = TABLE.with_columns(task=named("t", PART))
    halved = limits(gained(table, shares=2, by="task"))
    assert limits(gained(table, by="task", each=True)) == exactly(halved)


def test_a_mean_that_is_worse_only_at_the_whole_delta_fails_no_such_gate():
    broken = np.arange(900) < 9
    table = marks(900, 1, rate=1.0).with_columns(m1=True, m0=~broken, task=named("t", PART))
    options = {"cells": "marks", "by": "task", "margin": 0.001, **PAIR}
    deltas = np.geomspace(1e-4, 0.4, 25)
    worse = [compare(table, delta=delta, **options).verdict == "worse" for delta in deltas]
    least = float(deltas[worse.index(True)])
    verdicts = [compare(table, delta=n * least, each=True, **options).verdict for n in (1, 2)]
    assert verdicts == ["undecided", "worse"]


def stump(**options):
    """It is certified on a hold-out, and predicts as the candidate m0 does."""
    tree = OccamTreeClassifier(1, certify="holdout:0.5", **{"delta": DELTA, **options})
    return tree.fit(TABLE.select("m0"), TABLE["label"])


def test_a_tree_among_the_settings_that_were_tried():
    found = stump(tried=7).certificate_
    right = np.arange(found.rows) >= round(found.error * found.rows)
    assert 1 - found.upper == exactly(at_least(right, 7))


def test_a_trees_precision_between_the_classes_unless_one_is_named():
    unnamed, halved = stump().measures_, stump(delta=DELTA / 2, **SPAM).measures_
    assert unnamed["precision"].at_least == exactly(halved["precision"].at_least)
    assert unnamed["recall"].at_least == exactly(stump(**SPAM).measures_["recall"].at_least)


def test_a_tree_between_the_classes_at_a_prevalence():
    halved = stump(delta=DELTA / 2, **SPAM).measures_
    expected = 0.4 * halved["recall"].at_least + 0.6 * halved["specificity"].at_least
    assert 1 - stump(prevalence=0.4, **SPAM).certificate_.upper == exactly(expected)
