"""Each division of delta, checked exactly. A simulation is too coarse to miss a factor of two.

A limit that shares delta with others must equal an independent bound at its share, or else the same
job's limit on that part alone.
"""

import numpy as np
import polars as pl
import pytest
from made import marks, named, predictions
from scipy.special import rel_entr
from scipy.stats import beta, binom

from occamkit import OccamTreeClassifier, compare, learn, race, select, vote
from occamkit.evidence.budget import Budget
from occamkit.numerics.dirichlet import invert_dirichlet
from occamkit.theory import betting
from occamkit.theory.betting import WeightedCounts, stakes
from occamkit.theory.cuts import cuts_for
from occamkit.theory.sequential import planned_stakes
from occamkit.theory.strata import strata_bound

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


WARD = np.arange(900) // 5
GROUPED = TABLE.with_columns(ward=named("w", WARD))


def mean_at_least(values, shares):
    """The Dirichlet bound on its own, which has its own tests."""
    lost, counts = np.unique(1 - np.asarray(values, float), return_counts=True)
    return 1 - invert_dirichlet(lost[None], counts[None] * 1.0, -np.log([DELTA / shares]))[0]


def by_ward(rows):
    right = (pl.col("m0") == pl.col("label")).mean()
    return rows.group_by("ward").agg(right)["m0"].to_numpy()


def test_among_the_candidates_and_the_classes_of_groups():
    recalls = [by_ward(GROUPED.filter(pl.col("label") == each)) for each in ("ham", "spam")]
    expected = np.mean([mean_at_least(each, 3 * 2) for each in recalls])
    found = picked(GROUPED, group="ward", measure="balanced-accuracy")
    assert found.measure.at_least == exactly(expected)


def test_among_the_candidates_for_the_precision_of_groups():
    expected = mean_at_least(by_ward(GROUPED.filter(pl.col("m0") == "spam")), 3)
    found = picked(GROUPED, group="ward", measure="precision", **SPAM)
    assert found.measure.at_least == exactly(expected)


def test_the_planned_look_at_groups_has_four_fifths():
    found = picked(GROUPED, group="ward", planned_rows=180)
    assert found.measure.at_least == exactly(mean_at_least(by_ward(GROUPED), 3 / 0.8))


def test_the_other_looks_share_the_last_fifth():
    least = picked(planned_rows=2000).measure.at_least
    wealth = np.log1p(planned_stakes(2000)[:, None] * (hits(TABLE) / least - 1))
    assert np.exp(wealth.sum(axis=1)).mean() == pytest.approx(3 / (0.2 * DELTA), rel=1e-3)


def test_a_gain_between_two_limits_that_are_found_apart():
    new, old = (picked(TABLE.select("label", name), measure="macro-f1") for name in ("m0", "m1"))
    found = gained(shares=0.5, measure="macro-f1")
    assert found.method == "apart"
    assert found.gain_at_least == exactly(new.measure.at_least - old.measure.at_most)


def test_a_gain_in_a_share_pays_for_the_others_interval():
    """At its limit, the poorest bettors in that interval are just rich enough."""
    gain = gained(measure="precision", **SPAM).gain_at_least
    is_spam, new, old = ((TABLE[name] == "spam").to_numpy() for name in ("label", "m0", "m1"))
    ends = at_least(is_spam[old], 20), 1 - at_least(~is_spam[old], 20)
    returns = np.array([new * (is_spam - g - gain) - old * (is_spam - g) for g in ends])
    wealth = [(1 + s * returns).prod(axis=1).min() for s in stakes(900, 5) if s * (1 + gain) < 1]
    assert sum(wealth) / len(stakes(900, 5)) == pytest.approx(1 / (0.9 * DELTA), rel=1e-3)


@pytest.mark.parametrize("bits", [0.0, 3.0, 900.0])
def test_the_two_bounds_on_a_mean_over_slices_add_up(bits):
    budget = Budget(DELTA, bits)
    most, rest = (float(budget.nats - each.nats) for each in budget.hedged())
    assert np.exp(most) + np.exp(rest) == exactly(1)


def test_a_mean_over_slices_of_graded_scores_takes_each_bound_at_its_share():
    most, rest = (float(each.nats) for each in Budget(DELTA).hedged())
    for spread, is_coin in (0.02, False), (0.499, True):
        scores = 0.5 + spread * np.resize([1, -1], 900)
        table = pl.DataFrame({"task": named("t", PART), "a": scores})
        chernoff = 1 - strata_bound(0.5, np.full(3, 300), most)
        by_bettors = betting.mean_at_least(WeightedCounts.of(scores), rest)
        found = picked(table, by="task", cells="marks").measure.at_least
        assert found == exactly(chernoff if is_coin else by_bettors)


def sign_level(table, first, other):
    """The least delta at which one is shown to beat the other."""
    wins, defeats = (hits(table, a) & ~hits(table, b) for a, b in [(first, other), (other, first)])
    return binom.cdf(defeats.sum(), wins.sum() + defeats.sum(), 0.5)


CLOSE = predictions(400, (0.1, 0.19, 0.5), seed=3)


@pytest.mark.parametrize(("tried", "shares"), [(None, 2), (10, 90)])
def test_the_contenders_among_the_rivals_or_among_all_pairs_that_were_tried(tried, shares):
    level = sign_level(CLOSE, "m0", "m1") * shares
    below, above = (select(CLOSE, delta=level * n, tried=tried) for n in (0.99, 1.01))
    assert (below.contenders, above.contenders) == (("m0", "m1"), ("m0",))


def test_the_ranks_among_the_ordered_pairs():
    level = sign_level(CLOSE, "m0", "m1") * 6
    below, above = (select(CLOSE, delta=level * n, all=True).table[0] for n in (0.99, 1.01))
    assert (below.ranks, above.ranks) == ((1, 2), (1, 1))


def test_rivals_without_a_paired_test_among_both_limits_of_each():
    def is_beaten(delta):
        return "m2" not in select(CLOSE, measure="macro-f1", delta=delta).contenders

    def are_apart(delta):
        rows = {row.name: row for row in select(CLOSE, measure="macro-f1", delta=delta).table}
        return rows["m0"].at_least > rows["m2"].at_most

    deltas = 2.0 ** -np.arange(5, 60)
    least = float(deltas[[are_apart(float(each)) for each in deltas].index(False)])
    assert (is_beaten(2 * least), is_beaten(4 * least)) == (False, True)


SCORED = TABLE.select(
    "label", m0=(0.3 * (pl.col("label") == "spam") + np.random.default_rng(9).random(900) * 0.7)
)


def tuned(*require):
    return picked(SCORED, scores=True, tune_threshold=True, require=require, **SPAM)


def flagged(threshold):
    return SCORED.with_columns(
        m0=pl.when(pl.col("m0") >= threshold).then(pl.lit("spam")).otherwise(pl.lit("ham"))
    )


def test_a_threshold_pays_its_bits():
    found, cuts = tuned("precision>=0.6"), cuts_for(probabilities=True)
    shares = 2 ** cuts.bits[cuts.values == found.threshold].item()
    table = flagged(found.threshold)
    precision = hits(table.filter(pl.col("m0") == "spam"))
    assert found.measure.at_least == exactly(at_least(hits(table), shares))
    assert found.requirements.checks[0].bound == exactly(at_least(precision, shares))


@pytest.mark.parametrize(
    ("others", "shares"),
    [([], 1), (["specificity>=0.01"], 2), (["specificity>=0.01", "npv>=0.1", "f1>=0.1"], 3)],
)
def test_requirements_that_pay_for_no_threshold_share_with_each_other_and_the_rest(others, shares):
    """The most specific threshold is the last at which the recall passes."""
    found = picked(
        SCORED,
        scores=True,
        tune_threshold=True,
        require=["recall>=0.6", *others],
        measure="specificity",
        **SPAM,
    )
    scores, is_spam = SCORED["m0"].to_numpy(), (SCORED["label"] == "spam").to_numpy()
    cuts = cuts_for(probabilities=True).among(scores).values

    def best_specificity(shares):
        last = max(cut for cut in cuts if at_least(scores[is_spam] >= cut, shares) >= 0.6)
        return (scores[~is_spam] < last).mean()

    assert found.measure.observed == exactly(best_specificity(shares))
    assert len({best_specificity(each) for each in (1, 2, 3)}) == 3


def test_a_vote_among_its_three_bounds():
    found = vote(TABLE, delta=DELTA)
    (drawn,) = (each for each in found.certificates if each.covers == "randomised")
    error = 1 - hits(TABLE).mean()  # The posterior is all on m0, whose prior is a third.
    nats = 900 * (rel_entr(error, drawn.upper) + rel_entr(1 - error, 1 - drawn.upper))
    assert nats == exactly(np.log(3 * 2 * np.sqrt(900) * 3 / DELTA))


def test_a_vote_on_fresh_rows_pays_for_nothing():
    fresh = predictions(500, (0.1, 0.2, 0.3), seed=1)
    (found,) = vote(TABLE, delta=DELTA, certify_on=fresh).certificates
    assert 1 - found.upper == exactly(at_least(hits(fresh), 1))


@pytest.mark.parametrize(("rule", "shares"), [("bound", 1), ("bayes", 2)])
def test_a_learned_classifier_pays_its_bits_and_a_vote_one_more(rule, shares):
    right, labels = hits(TABLE), np.arange(900) % 2
    family = [lambda x: np.zeros(len(x), int), lambda x: np.where(right, labels, 1 - labels)]
    found = learn(
        family,
        np.arange(900.0)[:, None] * 0,
        labels,
        rule=rule,
        delta=DELTA,
        accept=["copied-rows"],
    )
    assert found.index == 1
    assert 1 - found.certificate.upper == exactly(at_least(right, shares * 2**found.bits))


@pytest.mark.parametrize("graded", [False, True])
def test_a_race_of_two_keeps_four_fifths_for_its_planned_row(graded):
    """The baseline fails every row, so it leaves before the weights are learned."""
    given = []

    def evaluate(name, row):
        if name == "good":
            given.append((row % 4) / 4 + 0.25 if graded else row % 9 > 0)
        return name == "good" and given[-1]

    found = race(["good", "bad"], range(900), evaluate, delta=DELTA, graded=graded, baseline="bad")
    later, shares = np.array(given[90:], float), 1 / (0.8 * 0.95)
    assert 1 - found.certificate.upper == exactly(mean_at_least(later, shares))
    assert found.baseline.gain_at_least == exactly(2 * mean_at_least((1 + later) / 2, shares) - 1)
