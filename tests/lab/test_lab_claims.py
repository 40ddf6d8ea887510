"""What the claims' experiments compute, against slow and obvious ways to compute it."""

import inspect
import re

import numpy as np
import pytest
from scipy import special

from occamkit import lab, theory
from occamkit.lab.claims import luck, mixtures
from occamkit.lab.claims.guarantees import sequential_rate
from occamkit.lab.evidence import Bench
from occamkit.lab.paper import CLAIMS
from occamkit.lab.simulator.growth import grid
from occamkit.lab.simulator.patterns import patterns_of
from occamkit.lab.simulator.samples import draw_sample
from occamkit.lab.study import repeat


def test_the_sequential_rate_is_that_of_predicting_row_by_row():
    rows, size, rng, tilted = 150, 64, np.random.default_rng(0), lab.problem("tilted")
    prior, seen = np.exp2(-theory.prior_bits(np.arange(size), "dyadic")), np.arange(rows)[:, None]
    rates = []
    for _ in range(600):
        wrong = draw_sample(tilted, rows, size, rng).wrong
        before = np.cumsum(wrong, axis=0) - wrong
        weights = prior * special.beta(before + 1, seen - before + 1)
        lead = (weights * (1 - 2 * (before + 1) / (seen + 2)) * (1 - 2 * wrong)).sum(axis=1)
        rates.append((1 - np.sign(lead)).mean() / 2)
    options = {"rules": ["bayes"], "prior": "dyadic", "classifiers": size, "noise": "uniform"}
    found = sequential_rate(lab.run(tilted, grid(rows, 1.5)[1:], 300, jobs=1, **options))
    assert np.mean(rates) > 0.21  # The early rows matter.
    assert found.value == pytest.approx(np.mean(rates), abs=0.005)


def test_bayes_over_the_hull_matches_an_average_over_the_prior():
    rng, counts = np.random.default_rng(0), np.array([5, 1, 2, 9])
    weights, theta = rng.dirichlet([2, 2, 2], 400_000), rng.random((400_000, 3))
    truth = (np.where(mixtures.RIGHT[:, None], 1 - theta, theta) * weights).sum(axis=2).T
    likelihood = (truth**counts).prod(axis=1)
    sampled = mixtures.hull_truth(np.tile(counts, (100, 1)), 400, rng).mean(axis=0)
    assert sampled == pytest.approx(likelihood @ truth / likelihood.sum(), abs=0.004)


@pytest.mark.parametrize("name", ["theorem-2a", "theorem-2b", "heteroskedastic"])
def test_patterns_come_as_often_as_in_a_sample(name):
    problem = lab.problem(name)
    wrong = draw_sample(problem, 200_000, 4, np.random.default_rng(0)).wrong
    shares = np.bincount(wrong @ [8, 4, 2, 1], minlength=16) / len(wrong)
    assert patterns_of(problem, 4).chance == pytest.approx(shares, abs=0.004)


def test_a_duel_matches_a_family_that_is_written_out():
    rows, rng, problem = 10, np.random.default_rng(0), lab.problem("theorem-2a", bad_error=0.22)
    bits, lengths = theory.prior_bits(np.arange(1024)), []
    for _ in range(3000):
        mistakes = draw_sample(problem, rows, len(bits), rng).wrong.sum(axis=0)
        scores = bits + np.log2(special.comb(rows, mistakes))
        lengths.append((scores[0], scores[1:].min(), scores.argmin() > 0))
    duel = luck.duel(problem, rows, 3000, rng)
    found = duel.good_naming + duel.good_listing, duel.bad_naming + duel.bad_listing
    assert found == pytest.approx(np.mean(lengths, axis=0)[:2], abs=0.2)
    assert duel.mdl_fooled == pytest.approx(np.mean(lengths, axis=0)[2], abs=0.04)


class Hurried(Bench):
    """The full run's problems and sizes, with hardly any trials."""

    def trials(self, rows, effort=1.0):
        return 2

    def count(self, quick, full):
        return 2

    def threshold(self, family, low, high, rule, **options):
        return family((low + high) / 2).bad_error


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim",
    [
        claim
        for claim in CLAIMS
        if re.search(r"bench\.(quick|count)", inspect.getsource(claim.experiment))
    ],
    ids=lambda claim: claim.key,
)
def test_what_only_the_full_run_tries_can_be_measured(claim, monkeypatch):
    def twice(trial, rows, trials, **options):
        return repeat(trial, rows, 2, **options)

    monkeypatch.setattr(inspect.getmodule(claim.experiment), "repeat", twice, raising=False)
    checks = claim.experiment(Hurried(quick=False, seed=0, jobs=1)).checks
    assert checks
    assert np.isfinite([check.measured for check in checks]).all()
