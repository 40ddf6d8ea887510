"""Routes at the boundary of their statements, and each division of their delta."""

import numpy as np
import pytest
from scipy.stats import beta, binom
from support import most_failures

from occamkit import route
from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design, Partition
from occamkit.evidence.routes import Condition, certified_threshold, share_kept
from occamkit.theory.fixed_sequence import FROM_THE_TOP, lowest_passing, spread_starts

DELTA, TRIALS, ROWS = 0.1, 50, 200
UNFIT = 1e-9  # By how much a route at the boundary misses its target.


def best_looking(confidence, excess):
    """The lowest threshold at which these rows lose nothing beyond the target."""
    order = np.argsort(-confidence)
    return confidence[order][excess[order].cumsum() <= 0].min(initial=np.inf)


@pytest.mark.parametrize("size", [1, 4])
def test_a_margin_holds_where_the_best_looking_threshold_fails(size):
    """Rows above 0.7 use up the margin. Below that, wins and defeats cancel."""
    rng = np.random.default_rng(size)
    groups = Partition(np.arange(ROWS * size) // size) if size > 1 else None
    failed = naive = 0
    for _ in range(TRIALS):
        confidence, luck = rng.random((2, ROWS)).repeat(size, axis=1)
        cheap = (luck < np.where(confidence >= 0.7, 1 / 3, 0.2)) * 1.0
        dear = ((luck > 0.8) & (confidence < 0.7)) * 1.0
        margin = Condition(Design(ROWS * size, groups), cheap, dear, 0.1 - UNFIT, paired=True)
        found = certified_threshold(confidence, [margin], FROM_THE_TOP, Budget(DELTA))
        failed += found is not None and found <= 0.7
        order = np.argsort(-confidence)
        fit = (cheap - dear)[order].cumsum() < 0.1 * ROWS * size
        naive += confidence[order][fit].min(initial=1) <= 0.7
    assert failed <= most_failures(TRIALS, DELTA) < naive


def test_abstention_holds_where_the_best_looking_threshold_fails():
    """Every threshold is just unfit."""
    rng = np.random.default_rng(0)
    failed = naive = 0
    for _ in range(trials := 20):
        confidence, wrong = rng.random(ROWS), (rng.random(ROWS) < 0.3) * 1.0
        level = Condition(Design(ROWS), wrong, np.full(ROWS, np.nan), 0.3 - UNFIT)
        starts = spread_starts()[::8]
        failed += certified_threshold(confidence, [level], starts, Budget(DELTA)) is not None
        naive += best_looking(confidence, wrong - 0.3) < 1
    assert failed <= most_failures(trials, DELTA) < naive


def test_the_share_kept_holds_at_the_worst_threshold():
    rng = np.random.default_rng(0)
    failed = naive = 0
    counts = np.arange(1, ROWS + 1)
    plain = beta.ppf(DELTA, counts, ROWS + 1 - counts)
    for _ in range(TRIALS):
        true_share = np.sort(rng.random(ROWS))
        worst = int((plain - true_share).argmax())
        found = share_kept(Design(ROWS), counts <= worst + 1, Budget(DELTA))
        failed += found.at_least > true_share[worst]
        naive += plain[worst] > true_share[worst]
    assert failed <= most_failures(TRIALS, DELTA) < naive


def test_the_limits_on_the_share_pay_for_a_hundred_percents():
    for kept in range(100, 900, 37):
        found = share_kept(Design(1000), np.arange(1000) < kept, Budget(DELTA))
        assert found.at_least == np.floor(100 * beta.ppf(DELTA / 100, kept, 1001 - kept)) / 100
        assert found.at_most == np.ceil(100 * beta.isf(DELTA / 100, kept + 1, 1000 - kept)) / 100


@pytest.mark.parametrize(
    ("cheap", "require", "parts"),
    [
        (["a"], ["accuracy>=0.9"], 1),
        (["a", "b", "c"], ["accuracy>=0.9"], 3),
        (["a"], ["accuracy>=0.9", "error<=0.5"], 2),
        (["a"], ["agreement>=0.9"], 1),
    ],
)
def test_models_and_requirements_share_delta(cheap, require, parts):
    """Each is a binomial test, so the sum that it passes by is its exact chance of failure."""
    rows = np.arange(1000)
    label = rows % 2
    wrong = rows % 5 == 4
    table = {"label": label, "big": label, "sure": -rows} | dict.fromkeys(cheap, label ^ wrong)
    names = {"cheap": cheap, "confidence": "sure", "dear": "big"}
    found = route(table, **names, require=require, delta=DELTA, accept="copied-rows")
    mistakes = wrong[-rows >= found.threshold].sum()
    assert binom.cdf(mistakes, 1000, 0.1) <= DELTA / parts < binom.cdf(mistakes + 1, 1000, 0.1)


def test_each_start_has_an_equal_share_which_a_run_gathers():
    starts = np.array(spread_starts())
    wrong = np.arange(1000) % 20 == 0
    table = {"a": ~wrong, "sure": np.full(1000, 0.95)}
    # The starts above the one confidence keep nothing and fail, so that none is gathered.
    least = beta.isf(DELTA / len(starts), 51, 950)
    for limit, met in (least + 1e-6, True), (least - 1e-6, False):
        found = route(
            table,
            cheap="a",
            confidence="sure",
            require=f"error<={limit}",
            cells="marks",
            delta=DELTA,
        )
        assert found.met == met


def test_whole_stretches_give_what_testing_each_threshold_does():
    rng = np.random.default_rng(0)
    confidences, starts = np.arange(40, 0, -1.0), [35.5, 30, 22.5, 22.2, 9]
    for _ in range(200):
        needs = rng.choice([0, 0.3, 0.5, 2], 41, p=[0.88, 0.04, 0.04, 0.04])
        lowest, gathered = None, 0
        for threshold in np.arange(400, 9, -1) / 10:
            kept = int((confidences >= threshold).sum())
            gathered += threshold in starts
            if gathered and needs[kept] <= gathered / 5:
                lowest = kept
            else:
                gathered = 0

        def passes(first, last, share, needs=needs):
            return needs[first : last + 1].max() <= share

        found = lowest_passing(confidences, starts, passes)
        assert lowest == (None if found is None else (confidences >= found).sum())
