"""Terms under every measure and design, against a plain count, row by row."""

from itertools import product

import numpy as np
import pytest

from occamkit.evidence import class_losses, histogram, losses
from occamkit.evidence import terms as terms_module
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design, Partition
from occamkit.evidence.histogram import Histogram
from occamkit.evidence.limits import leads, limits, upper_limits
from occamkit.evidence.measures import MEASURES
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import Terms, terms
from occamkit.evidence.threshold_losses import ThresholdLosses

ROWS, CLASSES, POSITIVE, BLANK = 240, 3, 1, -1
EVERY_CASE = pytest.mark.parametrize(
    ("name", "grouped", "sliced"), [*product(MEASURES, [False, True], [False, True])]
)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(class_losses, "_COUNTS_AT_ONCE", 100)
    monkeypatch.setattr(losses, "_CELLS_AT_ONCE", 150)
    monkeypatch.setattr(terms_module, "_CELLS_AT_ONCE", 8)
    monkeypatch.setattr(histogram, "_CELLS_AT_ONCE", 700)


def design_of(grouped, sliced):
    group = np.random.default_rng(0).permutation(np.arange(ROWS) ** 2 // 1200)
    return Design(
        ROWS, Partition(group) if grouped else None, Partition(group % 2) if sliced else None
    )


def table_of(labels, said, design, classes=CLASSES):
    rows = InMemory(said != labels[:, None], said == BLANK if (said == BLANK).any() else None)
    answers = AnswerSource.of(Answers([*map(str, range(classes))], labels, said))
    return Table(rows, design, answers, POSITIVE, right_or_wrong=True)


def answered(errors=(0.1, 0.3, 0.6)):
    """Some wrong answers are blank, and some are no class."""
    rng = np.random.default_rng(1)
    labels = rng.integers(CLASSES, size=ROWS)
    is_wrong = rng.random((ROWS, len(errors))) < errors
    return labels, np.where(
        is_wrong, rng.integers(-1, CLASSES + 1, is_wrong.shape), labels[:, None]
    )


def row_loss(name, label, said, positive):
    """None for a row that does not count."""
    is_positive, is_alarm = label == positive, label != positive and said in (positive, BLANK)
    is_cleared = not is_positive and said != positive and 0 <= said < CLASSES
    if name == "accuracy":
        return said != label
    if name in ("recall", "balanced-accuracy"):
        return said != label if is_positive else None
    if name == "specificity":
        return None if is_positive else not is_cleared
    if name == "precision":
        return is_alarm if is_alarm or said == label == positive else None
    if name == "npv":
        return not is_cleared if is_cleared or (is_positive and said != label) else None
    return said != label if is_positive or is_alarm else None


def unit_losses(name, labels, said, design):
    """A list for each stratum."""
    unit = np.arange(ROWS) if design.groups is None else design.groups.place
    part = np.zeros(ROWS) if design.slices is None else design.slices.place
    positives = range(CLASSES) if MEASURES[name].each_class else [POSITIVE]
    strata = []
    for number, positive in product(np.unique(part), positives):
        by_unit = {}
        for row in np.flatnonzero(part == number):
            if (loss := row_loss(name, labels[row], said[row], positive)) is not None:
                by_unit.setdefault(unit[row], []).append(loss)
        strata.append([np.mean(each) for each in by_unit.values()])
    return strata


@EVERY_CASE
@pytest.mark.parametrize("at_best", [False, True])
def test_the_units_their_totals_and_the_measure(name, grouped, sliced, at_best):
    (labels, said), design = answered(), design_of(grouped, sliced)
    found = terms(table_of(labels, said, design), MEASURES[name])
    if at_best:
        found, said = found.at_best(), np.where(said == BLANK, labels[:, None], said)
    for j, column in enumerate(said.T):
        strata, one = unit_losses(name, labels, column, design), found.at(np.array([j]))
        assert one.units[:, 0].tolist() == [*map(len, strata)]
        assert one.totals[:, 0] == pytest.approx([*map(sum, strata)])
        means = np.array([*map(np.mean, strata)])
        if "f1" in name:
            means = 1 - 2 * (1 - means) / (2 - means)
        assert found.observed()[j] == pytest.approx(means.mean())
        if grouped or name != "macro-f1":
            (cells,) = Histogram.in_batches(one)
            assert cells.counts[0].sum(axis=1).tolist() == [*map(len, strata)]
            assert cells.totals[0].sum(axis=1) == pytest.approx([*map(sum, strata)])


@pytest.mark.parametrize(("name", "grouped"), [*product(MEASURES, [False, True])])
@pytest.mark.parametrize("against", [None, 2])
def test_a_slice_gets_the_limits_that_it_would_get_alone(name, grouped, against):
    (labels, said), design = answered(), design_of(grouped, sliced=True)
    each = terms(table_of(labels, said, design), MEASURES[name], 0, against).by_slice()
    together = limits(each, Budget(0.1))
    for number in range(2):
        rows, groups = design.slices.place == number, None
        if grouped:
            groups = Partition(np.unique(design.groups.place[rows], return_inverse=True)[1])
        part = table_of(labels[rows], said[rows], Design(int(rows.sum()), groups))
        alone = limits(terms(part, MEASURES[name], 0, against), Budget(0.1))
        # A gain in a share has stakes that follow the size of the whole table.
        slack = 0.03 if against and not MEASURES[name].is_mean else 1e-3
        assert together.observed[number] == pytest.approx(alone.observed[0])
        assert together.lower[number] == pytest.approx(alone.lower[0], abs=slack)
        assert together.upper[number] == pytest.approx(alone.upper[0], abs=slack)


@EVERY_CASE
def test_all_thresholds_at_once_are_each_threshold_alone(name, grouped, sliced):
    rng, design, cuts = np.random.default_rng(2), design_of(grouped, sliced), 9
    labels = rng.integers(2, size=ROWS)
    reached = np.clip(rng.integers(-1, 8, ROWS) + 3 * labels, 0, cuts)
    said = (np.arange(cuts) < reached[:, None]).astype(int)
    at_once = Terms.of_losses(ThresholdLosses(MEASURES[name], design, labels, reached, cuts))
    alone = terms(table_of(labels, said, design, classes=2), MEASURES[name])
    assert np.array_equal(at_once.units, alone.units)
    assert at_once.totals == pytest.approx(alone.totals, abs=1e-9)
    assert (at_once.totals >= alone.totals - 1e-14).all()
    assert upper_limits(at_once, Budget(0.1)) == pytest.approx(upper_limits(alone, Budget(0.1)))


@pytest.mark.parametrize("planned", [None, 200, 900])
@pytest.mark.parametrize("seed", range(3))
def test_the_quick_test_of_a_lead_agrees_with_the_limit_on_the_gain(seed, planned):
    rng = np.random.default_rng(seed)
    lost = np.clip(rng.normal(0.3 + np.linspace(0, 0.12, 40), 0.2, (200, 40)), 0, 1)
    pairs = terms(Table.of_losses(lost, planned), MEASURES["accuracy"], 0, np.arange(40))
    ahead, upper = leads(pairs, Budget(0.01)), upper_limits(pairs, Budget(0.01))
    assert 3 < ahead.sum() < 37
    assert (upper[ahead] < 1e-3).all()
    assert (upper[~ahead] > -1e-3).all()


def test_a_missing_result_counts_against_both_limits_of_a_graded_gain():
    lost = np.tile([[0.25, 1.0], [0.25, 0.5]], (50, 1))
    unknown = np.tile([[0.0, 1.0], [0.0, 0.0]], (50, 1))
    pair = terms(Table(InMemory(lost, unknown), Design(100)), MEASURES["accuracy"], 0, against=1)
    found = limits(pair, Budget(0.05))
    assert found.lower[0] < -0.5
    assert found.upper[0] > 0
