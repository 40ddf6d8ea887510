"""The search against reference optima and against enumeration of every tree."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, shared
from tree_data import SERIAL, frontier, random_data

from benchmarks.q8 import q8
from occamkit.models.fit import SearchLimits, fit
from occamkit.models.options import FitOptions
from occamkit.models.ordering import in_one_order
from occamkit.models.splits import roundest
from occamkit.models.tree import Fork, classify
from occamkit.models.trees.methods.searched import paid, rule_score
from occamkit.models.trees.methods.single import candidates, favourites
from occamkit.models.trees.prior import make_prior
from occamkit.models.trees.search import exact, hull, lookahead
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.parallel import Stop, effort
from occamkit.reading.features.column import Column
from occamkit.theory.rules import RULES

OPTIMA = json.loads((ROOT / "tests" / "reference" / "optimal_trees.json").read_text())


@pytest.mark.parametrize("case", OPTIMA, ids=lambda case: f"{case['dataset']}-{case['depth']}")
def test_confirmed_optima(case):
    tests, labels = q8(shared(f"fit/{case['dataset']}.csv"))
    rows = BitRows.of(tests, labels, np.ones(labels.max() + 1, int), bits := np.ones(len(tests)))
    tree = exact.solve(rows, case["depth"], Prices.of(rows, bits, 0), SERIAL)[1]
    found = classify(tree, len(labels), lambda f, reached: tests[f, reached])
    assert (found != labels).sum() == case["min_mistakes"]


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("depth", "rows"), [(0, 30), (1, 40), (2, 25), (2, 700), (3, 150), (4, 400)]
)
@pytest.mark.parametrize("seed", range(2))
def test_every_rule_picks_what_enumeration_picks(seed, depth, rows, classes):
    prior = make_prior(
        random_data(seed, rows, classes), FitOptions(depth=depth, certify="code"), False
    )
    mistakes, bits = frontier(prior, np.arange(rows))
    for rule in RULES:
        score = rule_score(prior, rule, np.arange(rows))
        best = hull.best_of(candidates(prior, np.arange(rows), score, SERIAL), score)
        assert (best.mistakes, best.bits) == (prior.wrong(best.tree).sum(), prior.bits(best.tree))
        ours = score(np.array([best.mistakes], float), np.array([best.bits]))
        assert ours == pytest.approx(score(mistakes, bits).min(), rel=1e-12), rule
        assert best.bits == pytest.approx(bits[mistakes == best.mistakes][0]), rule


def with_categories(seed, rows, classes):
    """Its first column has six categories, of which every other one is riskier."""
    data, rng = random_data(seed, rows, classes), np.random.default_rng(seed)
    codes = 2 * rng.integers(3, size=rows) + ((data.labels > 0) ^ (rng.random(rows) < 0.3))
    return replace(data, columns=[Column("kind", "text", 1.0 * codes, "abcdef"), *data.columns[1:]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("depth", "rows", "classes"), [(1, 60, 2), (2, 300, 3), (3, 400, 2), (4, 400, 2)]
)
@pytest.mark.parametrize(
    ("weights", "least"), [({0: 7}, 1), ({1: 2.5}, 9), (None, 25), ("balanced", 1)]
)
def test_weights_least_leaves_and_sets_match_enumeration(depth, rows, classes, weights, least):
    options = FitOptions(depth=depth, certify="code", class_weight=weights, min_leaf=least)
    prior, every = (
        make_prior(with_categories(depth, rows, classes), options, False),
        np.arange(rows),
    )
    mistakes, bits = frontier(prior, every)
    assert depth == 1 or any(split.test == "in" for split in prior.splits)
    for rule in "erm", "bound", "mdl":
        score = rule_score(prior, rule, every)
        best = hull.best_of(candidates(prior, every, score, SERIAL), score)
        assert (best.mistakes, prior.allows(best.tree)) == (prior.cost(best.tree, every), True)
        ours = score(np.array([best.mistakes], float), np.array([best.bits]))
        assert ours == pytest.approx(score(mistakes, bits).min(), rel=1e-12), rule


@pytest.mark.parametrize("rule", ["bound", "mdl", "orb"])
@pytest.mark.parametrize("seed", range(4))
def test_under_the_learned_prior_no_tree_scores_better(seed, rule):
    data, options = random_data(seed, 40 + 100 * seed, 2), FitOptions(depth=2, rule=rule)
    prior = make_prior(in_one_order(data)[0], options, False)
    model = fit(data, options, SearchLimits())
    favoured = favourites(prior, SERIAL)[0]
    points = [paid(prior, tree, favoured)[:2] for tree in favoured]
    mistakes, bits = np.c_[
        frontier(prior, prior.certifying) + np.array([[0], [3]]), np.transpose(points)
    ]
    score, certificate = rule_score(prior, rule, prior.certifying), model.certificate
    ours = score(np.round([certificate.error * certificate.rows]), np.array([model.bits]))
    assert ours == pytest.approx(score(mistakes, bits).min())
    assert sum(2**-bits for bits in favoured.values()) + 1 / 8 == pytest.approx(1)


@pytest.mark.parametrize(("classes", "depth"), [(2, 2), (3, 1), (3, 0)])
def test_the_code_satisfies_kraft_by_enumeration(classes, depth):
    prior = make_prior(with_categories(0, 50, classes), FitOptions(depth=depth), False)
    assert any(split.test == "in" for split in prior.splits)
    trees = list(range(classes))
    for _ in range(depth):
        forks = [Fork(f, a, b) for f in range(len(prior.splits)) for a in trees for b in trees]
        trees = [*range(classes), *forks]
    assert math.fsum(2 ** -prior.bits(tree) for tree in trees) == pytest.approx(1)


@given(st.integers(0, 1000), st.integers(1, 400), st.integers(2, 4), st.floats(0, 1))
def test_packing_keeps_just_the_chosen_rows_in_order(seed, count, classes, share):
    rng = np.random.default_rng(seed)
    labels, tests = rng.integers(classes, size=count), rng.random((9, count)) < share
    rows = BitRows.of(tests, labels, np.ones(classes, int), np.ones(9))
    for column, split in enumerate(rows.splits[:2]):
        side, chosen = rows.side(column, False), ~tests[split]
        spread = np.unpackbits(
            np.ascontiguousarray(side.bits.T).view(np.uint8), axis=1, bitorder="little"
        )
        expected = tests[side.splits][:, chosen][:, np.argsort(labels[chosen], kind="stable")]
        assert np.array_equal(spread[: len(side.splits), spread[-1] == 1], expected)
        assert side.sizes == np.bincount(labels[chosen], minlength=classes).tolist()


@pytest.mark.parametrize(("depth", "rate"), [(3, 0.0), (3, 0.2), (4, 0.0), (4, 0.1)])
def test_threads_find_the_very_same_tree(depth, rate, monkeypatch):
    monkeypatch.setattr(exact, "_WORTH_THREADS", 0)
    for seed in range(5):
        prior = make_prior(random_data(seed, 60, 2, columns=12), FitOptions(depth=depth), False)
        rows = prior.bit_rows(np.arange(60), 1)
        prices = Prices.of(rows, prior.split_bits, rate)
        with effort(4, None, Stop()) as threads:
            assert exact.solve(rows, depth, prices, threads) == exact.solve(
                rows, depth, prices, SERIAL
            )


@pytest.mark.parametrize("seed", range(5))
def test_looking_ahead_lies_between_greedy_and_exact(seed):
    prior = make_prior(random_data(seed, 500, 3, columns=6), FitOptions(depth=4), False)
    rows = prior.bit_rows(np.arange(500), 1)
    prices = Prices.of(rows, prior.split_bits, 0.1)
    cost, tree = lookahead.look_ahead(rows, 4, prices, SERIAL)
    assert (
        exact.solve(rows, 4, prices, SERIAL)[0]
        <= cost
        <= lookahead.greedy(rows, 4, prices, Stop())[0]
    )
    extra = prior.bits(tree) - prior.bits(0)
    assert cost / prices.mistake == pytest.approx(prior.wrong(tree).sum() + 0.1 * extra, abs=1e-3)


finite = st.floats(allow_nan=False, allow_infinity=False)


@given(finite, finite)
def test_a_rounded_threshold_parts_the_same_rows(one, other):
    low, high = sorted([one, other])
    assert low == high or low <= roundest(low, high) < high
