"""How often a certificate from few labels is false, beside the trap that each design avoids."""

import numpy as np
import pytest
from pools import judged, marker, pool_of
from scipy import stats
from support import most_failures

from occamkit import label, select
from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design
from occamkit.evidence.few_labels import Differing, Judged
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms

pytestmark = pytest.mark.slow
DELTA = 0.2


def test_a_gate_on_a_budget_summed_exactly():
    """With rows on which both are wrong. The control takes the share that differs as known."""
    rows, budget, outcomes, ours, naive = 24, 6, [], [], []
    for differing in range(rows + 1):
        size = min(differing, budget)
        for fixed in range(size + 1):
            for broken in range(size - fixed + 1):
                losses = np.zeros((rows, 2), bool)
                losses[:fixed, 1] = losses[fixed : fixed + broken, 0] = True
                design = Design(rows, labels=Differing(differing, np.arange(size)))
                pair = terms(Table(InMemory(losses), design), ACCURACY, 0, against=1)
                ours.append(-upper_limits(pair, Budget(0.05))[0])
                plain = terms(Table.of_losses(losses[: max(size, 1)]), ACCURACY, 0, against=1)
                naive.append(-upper_limits(plain, Budget(0.05))[0] * differing / rows)
                outcomes.append((differing, size, fixed, broken))
    differing, size, fixed, broken = np.array(outcomes).T
    worst = np.zeros(2)
    for share in np.linspace(0.02, 1, 25):
        for wins in np.linspace(0, 1, 21):
            for defeats in (1 - wins) * np.array([0, 0.5, 1]):
                chances = stats.binom.pmf(differing, rows, share) * stats.binom.pmf(
                    fixed, size, wins
                )
                chances *= stats.binom.pmf(
                    broken, size - fixed, min(defeats / max(1 - wins, 1e-9), 1)
                )
                assert chances.sum() == pytest.approx(1)
                gain = share * (wins - defeats)
                worst = np.maximum(
                    worst, [chances @ (np.array(each) > gain) for each in (ours, naive)]
                )
    assert 0.02 < worst[0] <= 0.05 < worst[1]


def test_a_gate_between_exact_ties():
    """The control labels ten more rows whenever it has not yet shown a gain."""
    trials, ours, naive = 80, 0, 0
    for seed in range(trials):
        table, ask = pool_of(1500, (0.2, 0.2), seed)
        ours += label(table, ask, old="m0", new="m1", budget=60, delta=DELTA).gain_at_least > 0
        differing = table.filter(table["m0"] != table["m1"]).rows(named=True)
        wins = np.cumsum([row["m1"] == ask(row) for row in differing])[9::10]
        naive += (stats.binom.sf(wins - 1, 10 * np.arange(1, len(wins) + 1), 0.5) < DELTA).any()
    assert ours <= most_failures(trials, DELTA) < naive


def test_a_pick_among_exact_ties():
    """The controls score the winner on the steered rows too, or let all the rows make the prior."""
    trials, error, failed, naive = 70, 0.3, np.zeros(3), np.zeros(2)
    for seed in range(trials):
        table, ask = pool_of(400, [error] * 40, seed)
        asked = []
        found = label(
            table,
            lambda row, asked=asked, ask=ask: asked.append(row["id"]) or ask(row),
            budget=80,
            delta=DELTA,
            baseline="m0",
        )
        failed += (
            found.certificate.upper < error,
            "m1" not in found.contenders,
            found.baseline.gain_at_least > 0,
        )
        wrong = table[asked].drop("id").to_numpy() != np.array([[ask({"id": n})] for n in asked])
        every, random = wrong.sum(axis=0), wrong[:40].sum(axis=0)
        best = every.argmin()
        mass = np.exp(every[best] - every).sum() ** -1
        naive += (
            stats.beta.isf(DELTA * 2**-found.winner.bits, every[best] + 1, 80 - every[best])
            < error,
            stats.beta.isf(DELTA * mass, random[best] + 1, 40 - random[best]) < error,
        )
    assert failed.max() <= most_failures(trials, DELTA) < naive.min()


def test_a_judge_that_favours_one_of_three_tied_candidates():
    """The control certifies on the judge's marks."""
    trials, failed, naive = 70, np.zeros(4), 0
    for seed in range(trials):
        judge, people = judged(600, (0.7, 0.7, 0.7), seed, favoured=0.6)
        found = label(judge, marker(people), budget=60, cells="marks", delta=DELTA, baseline="m0")
        failed += (
            max(row.at_least for row in found.table) > 0.7,
            found.measure.at_most < 0.7,
            "m1" not in found.contenders,
            found.baseline.gain_at_least > 0,
        )
        naive += select(judge, cells="marks", delta=DELTA, estimate=False).measure.at_least > 0.7
    assert failed.max() <= most_failures(trials, DELTA) < naive


@pytest.mark.parametrize("is_gain", [False, True])
def test_a_judge_that_is_right_but_for_rare_grave_errors(is_gain):
    """Few marks then show no error at all. The control is the normal limit on the same blocks."""
    rng, trials, ours, naive, rare = np.random.default_rng(0), 400, 0, 0, 0.04
    for _ in range(trials):
        judge = (rng.random((300, 2)) < 0.05).astype(float)
        people = judge[:20].copy()
        people[rng.random(20) < rare, 0] = 1
        labels = Judged(np.arange(20), people, np.zeros((20, 2), bool), np.arange(300) % 20, 0.6)
        table = Table(InMemory(judge), Design(300, labels=labels))
        own = terms(table, ACCURACY, 0, against=1 if is_gain else None)
        truth = 0.95 * rare + (0 if is_gain else 0.05)
        ours += upper_limits(own, Budget(0.05))[0] < truth
        values = table.units.losses @ [1, -1 if is_gain else 0] * (1 + 2 * labels.reach)
        naive += own.observed()[0] + 1.645 * stats.sem(values) < truth
    assert ours <= most_failures(trials, 0.05) < naive
