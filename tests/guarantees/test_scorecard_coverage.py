"""The cut, the bands, the leaves and the gaps, on a population whose every figure is known.

Each naive control must fail too often.
"""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from support import most_failures

from occamkit.models.data import Data
from occamkit.models.fit import SearchLimits, fit
from occamkit.models.options import FitOptions
from occamkit.reading.features.column import Column
from occamkit.reading.signs.values import Values

pytestmark = pytest.mark.slow
DELTA, RECALL, TRIALS, ROWS = 0.1, 0.75, 120, 700
CELLS = np.array(list(product([0.0, 1.0], repeat=8)))
REGIONS = 4


def chances(rates):
    return np.where(CELLS, rates, 1 - rates).prod(axis=1)


# By class and cell. Every region is alike, so each true gap is 0.
JOINT = np.array([0.7 * chances(np.full(8, 0.3)), 0.3 * chances(np.linspace(0.42, 0.7, 8))])
EVERY_CELL = (
    {f"x{j}": Column(f"x{j}", "number", each) for j, each in enumerate(CELLS.T)},
    len(CELLS),
)


def drawn(rng, joint=JOINT, rows=ROWS):
    labels, cells = np.divmod(rng.choice(joint.size, rows, p=joint.ravel()), len(CELLS))
    columns = [Column(f"x{j}", "number", each) for j, each in enumerate(CELLS[cells].T)]
    return Data(columns, labels, [0, 1], "y", 8), cells


def fitted(data, **options):
    return fit(data, FitOptions(**{"delta": DELTA, "positive": 1, **options}), SearchLimits(1))


def in_regions(data, place):
    names = pl.Series([f"r{n}" for n in range(place.max() + 1)])
    return Data(**{**vars(data), "by": Values("region", place, names)})


@pytest.fixture(scope="module")
def cards():
    rng, found = np.random.default_rng(0), []
    for _ in range(TRIALS):
        data, cells = drawn(rng)
        data = in_regions(data, rng.integers(REGIONS, size=ROWS))
        model = fitted(data, model="scorecard", require=f"recall>={RECALL}")
        found.append((model, cells[data.labels == 1]))
    return found


def truth(flags, joint=JOINT):
    alarms, found = joint @ flags
    others, positives = joint.sum(axis=1)
    return {
        "recall": found / positives,
        "specificity": 1 - alarms / others,
        "precision": found / max(found + alarms, 1e-300),
        "error": alarms + positives - found,
    }


def test_the_cut(cards):
    ours, naive = np.zeros(4), 0
    for model, positive_cells in cards:
        assert model.requirements.met
        totals = model.totals(*EVERY_CELL)
        true = truth(totals >= model.scorecard.cut)
        ours[:3] += [each.at_least > true[name] for name, each in model.measures.items()]
        ours[3] += model.certificate.upper < true["error"]
        by_eye = np.quantile(totals[positive_cells], 1 - RECALL, method="lower")
        naive += truth(totals >= by_eye)["recall"] < RECALL
    assert ours.max() <= most_failures(TRIALS, DELTA) < naive


def test_two_requirements_that_no_cut_meets():
    """Not even the best classifier has both, so every pass is false."""
    order = np.argsort(-JOINT[1] / JOINT[0])
    alarms, found = (JOINT[:, order] / JOINT.sum(axis=1)[:, None]).cumsum(axis=1)
    wanted = ["recall>=0.8", f"fpr<={np.interp(0.8, found, alarms) - 0.001:.4f}"]
    rng, trials, ours, naive = np.random.default_rng(1), 60, 0, 0
    for _ in range(trials):
        data, cells = drawn(rng, rows=120)
        model = fitted(data, model="scorecard", require=wanted)
        ours += model.requirements.met
        flags = model.totals(*EVERY_CELL)[cells, None] >= np.arange(100)
        seen = flags[data.labels == 1].mean(axis=0), flags[data.labels == 0].mean(axis=0)
        naive += ((seen[0] >= 0.8) & (seen[1] <= float(wanted[1][5:]))).any()
    assert ours <= most_failures(trials, DELTA) < naive


def misses(model, joint=JOINT):
    """Whether any risk lies outside our limits, and outside an ordinary interval of its own."""
    part = model.part_numbers(*EVERY_CELL) - 1
    others, positives = (np.bincount(part, each, model.parts) for each in joint)
    ours = naive = False
    for risk, true in zip(
        model.risks, positives / np.maximum(others + positives, 1e-300), strict=True
    ):
        ours |= not risk.at_least <= true <= risk.at_most
        if risk.rows:
            spread = (risk.observed * (1 - risk.observed) / risk.rows) ** 0.5
            naive |= abs(risk.observed - true) > norm.isf(DELTA / 2) * spread
    return ours, naive


def test_the_bands(cards):
    ours, naive = np.sum([misses(model) for model, _ in cards], axis=0)
    assert ours <= most_failures(TRIALS, DELTA) < naive


@pytest.mark.parametrize("way", ["learned", "code"])
def test_the_leaves_of_a_tree_that_the_certifying_rows_chose(way):
    rng, trials = np.random.default_rng(2), 40
    models = (fitted(drawn(rng, rows=200)[0], rule="erm", certify=way) for _ in range(trials))
    ours, naive = np.sum([misses(model) for model in models], axis=0)
    assert ours <= most_failures(trials, DELTA) < naive


def test_the_bands_at_another_prevalence():
    rng, trials = np.random.default_rng(3), 40
    true = JOINT / JOINT.sum(axis=1)[:, None] * [[0.95], [0.05]]
    samples = [drawn(rng)[0] for _ in range(trials)]
    ours, naive = (
        sum(misses(fitted(each, model="scorecard", prevalence=given), true)[0] for each in samples)
        for given in (0.05, None)
    )
    assert ours <= most_failures(trials, DELTA) < naive


def test_the_bands_of_groups():
    """Every row comes eight times, which says no more than once."""
    rng, trials, ours, naive = np.random.default_rng(4), 25, 0, 0
    for _ in range(trials):
        who = np.repeat(np.arange(150), 8)
        data = drawn(rng, rows=150)[0].at(who)
        ours += misses(fitted(Data(**{**vars(data), "groups": who}), model="scorecard"))[0]
        naive += misses(fitted(data, model="scorecard"))[0]
    assert ours <= most_failures(trials, DELTA) < naive


def test_groups_that_do_not_differ(cards):
    ours, naive = np.zeros(3), 0
    for model, _ in cards:
        true = truth(model.classify(*EVERY_CELL))
        for place, name in enumerate(["recall", "specificity", "precision"]):
            ranges = [group.measures[name] for group in model.by.groups]
            is_outside = any(not each.at_least <= true[name] <= each.at_most for each in ranges)
            ours[place] += is_outside or model.by.gaps[name].at_least > 0
        # The usual test between the best group and the worst.
        share, others = true["specificity"], 0.7 * model.certificate.rows / REGIONS
        spread = (2 * share * (1 - share) / others) ** 0.5
        naive += model.by.gaps["specificity"].observed > norm.isf(DELTA / 2) * spread
    assert ours.max() <= most_failures(TRIALS, DELTA) < naive


def test_the_gap_between_groups_that_do_differ():
    """The region is the first column, which is a sign of the class."""
    rng, trials, ours, naive = np.random.default_rng(5), 60, 0, 0
    for _ in range(trials):
        data, cells = drawn(rng)
        model = fitted(in_regions(data, CELLS[cells, 0].astype(int)), model="scorecard")
        flags = model.classify(*EVERY_CELL)
        recalls = [truth(flags, JOINT * (CELLS[:, 0] == each))["recall"] for each in (0, 1)]
        gap = model.by.gaps["recall"]
        ours += not gap.at_least <= np.ptp(recalls) <= gap.at_most
        naive += gap.observed < np.ptp(recalls)
    assert ours <= most_failures(trials, DELTA) < naive
