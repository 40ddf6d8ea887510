"""The search over every threshold, against enumeration, and the code that pays for it."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared
from tree_data import SERIAL, frontier, patients, random_data

from occamkit import OccamError, OccamTreeClassifier, upper_bound
from occamkit.models.data import Data
from occamkit.models.options import FitOptions
from occamkit.models.tree import Fork
from occamkit.models.trees.cuts import between
from occamkit.models.trees.methods.searched import rule_score
from occamkit.models.trees.methods.single import candidates
from occamkit.models.trees.prior import make_prior
from occamkit.models.trees.search import every, exact, hull, sweeps
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.earlier import Earlier
from occamkit.models.trees.search.parallel import Stop, effort
from occamkit.reading.features.column import Column
from occamkit.theory.rules import RULES

pytestmark = pytest.mark.slow


def mixed(seed, rows, classes, levels):
    """A category, a number with gaps, and a date."""
    data, rng = random_data(seed, rows, classes), np.random.default_rng(seed)
    number, day = (rng.integers(levels, size=rows) + c.values * 2 for c in data.columns[1:])
    number[rng.random(rows) < 0.1] = np.nan
    columns = [data.columns[0], Column("n", "number", number), Column("d", "date", day * 86400)]
    return replace(data, columns=columns)


def listed(prior):
    """The same prior, with its thresholds among its splits."""
    numbers = range(len(prior.splits) + sum(len(each.values) for each in prior.cuts))
    bits = np.array([prior._bits_of(n) for n in numbers])
    return replace(prior, splits=[*map(prior.split, numbers)], split_bits=bits, cuts=())


@pytest.mark.parametrize("way", ["code", "learned"])
@pytest.mark.parametrize(
    ("depth", "rows", "classes", "levels", "weights"),
    [
        (1, 60, 3, 30, ()),
        (2, 200, 2, 20, ()),
        (2, 150, 4, 9, ()),
        (3, 300, 2, 3, "0=3"),
        (3, 60, 3, 2, ()),
    ],
)
def test_every_rule_picks_what_enumeration_picks(way, depth, rows, classes, levels, weights):
    options = FitOptions(depth=depth, certify=way, thresholds="all", class_weight=weights)
    prior, some = make_prior(mixed(depth, rows, classes, levels), options, False), np.arange(rows)
    mistakes, bits = frontier(listed(prior), some)
    for rule in RULES:
        score = rule_score(prior, rule, some)
        best = hull.best_of(candidates(prior, some, score, SERIAL), score)
        ours = score(np.array([best.mistakes], float), np.array([best.bits]))
        assert ours == pytest.approx(score(mistakes, bits).min(), rel=1e-12), rule


@pytest.mark.parametrize("seed", range(24))
def test_pruning_loses_nothing_against_the_search_over_bits(seed, monkeypatch):
    monkeypatch.setattr(every, "_WORTH_THREADS", 0)
    depth, classes, rate = 2 + seed % 3, 2 + seed % 2 * 2, [0.002, 0.1][seed // 12]
    options = FitOptions(depth=depth, certify="code", thresholds="all")
    prior = make_prior(mixed(seed, 120, classes, 12 if depth == 4 else 300), options, False)
    rows, plain = np.arange(120), listed(prior)
    packed = BitRows.of(plain.tests(rows), plain.data.labels, plain.weights, plain.split_bits)
    expected = exact.solve(packed, depth, Prices.of(packed, plain.split_bits, rate), SERIAL)[1]
    ranked, bits = prior.sorted_rows(rows)
    with effort(3, None, Stop()) as threads:
        found, again = (
            every.ThresholdSearch(ranked, Prices.of(ranked, bits, rate), work).solve(depth)
            for work in (SERIAL, threads)
        )
    costs = [plain.cost(tree, rows) + rate * plain.bits(tree) for tree in (found, expected)]
    assert (costs[0], found) == (pytest.approx(costs[1], abs=1e-4), again)


@pytest.mark.parametrize("seed", range(8))
def test_earlier_searches_change_no_tree_not_even_in_a_tie(seed, monkeypatch):
    monkeypatch.setattr(every, "_WORTH_RESUMING", 0)
    depth, rows = (4, 60) if seed < 2 else (3, 300)
    options = FitOptions(depth=depth, certify="code", thresholds="all")
    prior = make_prior(mixed(seed, rows, 2 + seed % 2, 8 if depth == 4 else 60), options, False)
    ranked, bits = prior.sorted_rows(np.arange(rows))
    earlier = Earlier()
    for rate in 0.4, 0.1, 0.001, 0.2, 3.0:
        prices = Prices.of(ranked, bits, rate)
        resumed = every.ThresholdSearch(ranked, prices, SERIAL, earlier).solve(depth)
        assert resumed == every.ThresholdSearch(ranked, prices, SERIAL).solve(depth)
    assert len(earlier.at(prices, depth))


@pytest.mark.parametrize("weight", [1, 127, 128, 5000])
def test_sums_on_either_side_of_16_bits_match_the_search_over_bits(weight):
    """256 rows of the second class come first, so that one sum reaches the class's whole weight."""
    assert 256 * 127 < sweeps.MOST_NARROW < 256 * 128
    rng = np.random.default_rng(0)
    labels, weights = (np.arange(400) < 256).astype(int), np.array([1, weight])
    keys = [np.arange(400) // 8, *rng.integers(20, size=(2, 400))]
    keys[0][-8:] = keys[0][-9]  # The commonest key, which a sweep skips, is the last.
    tests = np.array([each <= k for each in keys for k in range(50)])
    ranked = every.SortedRows.of(keys, 50 * np.arange(3), labels, weights)
    packed = BitRows.of(tests, labels, weights, np.ones(150))
    search = every.ThresholdSearch(ranked, Prices.of(ranked, np.ones(3), 0.1), SERIAL)
    size = int((keys[1] <= 0).sum())
    prices = Prices.of(packed, np.ones(150), 0.1)
    column = int(packed.splits.searchsorted(50))
    sides = [exact.solve(packed.side(column, yes), 2, prices, SERIAL)[0] for yes in (True, False)]
    assert search.cost_of_three(1, size) == sum(sides) + prices.fork(50, 3)


def test_the_labels_decide_whether_a_time_limit_is_asked_for(monkeypatch):
    monkeypatch.setattr("occamkit.models.trees.prior._LONGEST_EVERY", 1.5e9)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((6000, 6))
    model = OccamTreeClassifier(thresholds="all")
    assert model.fit(X, X[:, 0] * X[:, 1] + X[:, 2] > 0).optimal_
    one_split_and_noise = (X[:, 0] > 0) ^ (rng.random(6000) < 0.2)
    with pytest.raises(OccamError, match="time_limit"):
        model.fit(X, one_split_and_noise)
    assert not model.set_params(time_limit=0).fit(X, one_split_and_noise).optimal_


@pytest.mark.parametrize(
    ("table", "fewest"), [("banknote", 23), ("pima", 151), ("breast_cancer", 9), ("segment", 278)]
)
def test_the_fewest_mistakes_are_those_of_contree(table, fewest):
    rows = pl.read_csv(shared(f"fit/{table}.csv"), infer_schema_length=None)
    model = OccamTreeClassifier(rule="erm", certify="code", thresholds="all")
    X, y = rows[:, :-1], rows[:, -1].to_numpy()
    assert (model.fit(X, y).predict(X) != y).sum() == fewest


@pytest.mark.parametrize("way", ["code", "learned"])
def test_the_code_satisfies_kraft(way):
    prior = make_prior(
        mixed(0, 9, 2, 1000), FitOptions(depth=2, certify=way, thresholds="all"), False
    )
    prior = listed(prior)  # It has the same bits, and looks them up more quickly.
    trees, count = [0, 1], len(prior.splits)
    for _ in range(2):
        trees = [0, 1, *(Fork(f, a, b) for f in range(count) for a in trees for b in trees)]
    assert 0.6 < math.fsum(2 ** -prior.bits(tree) for tree in trees) <= 1 + 1e-12


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, unique=True))
def test_each_threshold_lies_in_its_gap(values):
    levels = np.sort(values)
    cuts = between(levels, "number")
    assert ((levels[:-1] <= cuts) & (cuts < levels[1:])).all()


def test_a_row_that_gives_a_threshold_does_not_certify():
    x = np.random.default_rng(0).random((400, 1))
    model = OccamTreeClassifier(1, certify="code", thresholds="all").fit(x, x[:, 0] > 0.3)
    assert model.tree_.value == pytest.approx(x[x <= 0.3].max(), rel=3e-6)
    assert model.certificate_.rows == 400 - 20 - 1
    assert model.certificate_.upper == pytest.approx(upper_bound(0, 379, math.log2(400) + 5))


@pytest.mark.parametrize(
    "flags", ["--certify code", "--class-weight home=2", "--require recall>=0.5 --positive stay"]
)
def test_it_is_saved_and_verified(flags, cli, write):
    fit = "fit", write(patients().write_csv()), "--label", "outcome", "--thresholds", "all"
    assert cli(*fit, *flags.split(), "--out", "model.json").status == 0
    assert cli("verify", "model.json", "table.csv").status == 0


def test_a_search_too_large_says_so_and_takes_a_time_limit(cli, write):
    values = np.random.default_rng(0).random((1500, 40))
    table = pl.DataFrame(values).with_columns(label=values[:, :9].sum(axis=1) > 4.5)
    fit = "fit", write(table.write_csv()), "--thresholds", "all", "--depth", 4, "--rule", "erm"
    assert cli(*fit).refused("--time-limit", "--thresholds 32")
    assert cli(*fit, "--min-leaf", 5).refused("does not go with")
    found = cli(*fit, "--time-limit", 0.3, "--out", "model.json", "--json").json
    assert (found["optimal"], found["leaves"] > 4) == (False, True)
    assert cli("verify", "model.json", "table.csv").status == 0


@pytest.mark.parametrize("way", ["code", "learned"])
@pytest.mark.parametrize("values", [(0.7, 0.9), (0.1, 0.2), (-np.inf, 1), (-1, np.inf)])
def test_rounding_and_infinities_move_no_row(way, values):
    x, y = np.array(values * 50)[:, None], [0, 1] * 50
    for fitted, used in (x, x.astype("f4")), (x.astype("f4"), x):
        assert (
            OccamTreeClassifier(1, certify=way, thresholds="all").fit(fitted, y).score(used, y) == 1
        )


def test_the_first_guess_at_depth_4_prunes_no_better_tree():
    x = np.arange(300.0)
    labels = np.searchsorted([20, 60, 120, 180, 240], x) % 2
    options = FitOptions(depth=4, certify="code", thresholds="all")
    prior = make_prior(Data([Column("x", "number", x)], labels, [0, 1], "y", 1), options, False)
    ranked, bits = prior.sorted_rows(np.arange(300))
    tree = every.ThresholdSearch(ranked, Prices.of(ranked, bits, 0.1), SERIAL).solve(4)
    # Five splits and six leaves, of which four nodes lie at the last level and need no flag.
    assert prior.bits(tree) == pytest.approx(5 * bits[0] + 6 + 11 - 4)
