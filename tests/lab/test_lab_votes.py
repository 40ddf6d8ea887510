"""The lab's gibbs and safe against explicit families, run row by row."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from occamkit import lab
from occamkit.lab.simulator.family import make_family
from occamkit.lab.simulator.safe import cumulative_losses
from occamkit.lab.simulator.samples import draw_sample
from occamkit.lab.simulator.trials import Counts, with_far_classifiers
from occamkit.theory.noise import parse_noise
from occamkit.theory.pac_bayes import best_gibbs_rate, gibbs_weights
from occamkit.theory.priors import first_bits, parse_prior
from occamkit.theory.safe import expected_losses, learning_rates


class RowByRow:
    """SafeBayes as it is defined, on a table of mistakes."""

    def __init__(self, noise, rows):
        self.noise, self.rates = parse_noise(noise), learning_rates(rows)
        seen, wrong = np.tril_indices(rows + 1)
        self.marginal, self.on_wrong, self.on_right = np.zeros(
            (3, rows + 1, len(self.rates), rows + 1)
        )
        for n, rate in enumerate(self.rates):
            self.marginal[seen, n, wrong] = self.noise.log2_marginal(rate * wrong, rate * seen)
            self.on_wrong[seen, n, wrong], self.on_right[seen, n, wrong] = expected_losses(
                self.noise, rate * wrong, rate * (seen - wrong)
            )

    def weights(self, seen, mistakes, bits):
        logs = self.marginal[seen].take(mistakes, axis=1) - bits
        weights = np.exp2(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def losses(self, table, bits):
        total, mistakes = 0, np.zeros(len(bits), int)
        for seen, row in enumerate(table):
            paid = (price[seen].take(mistakes, axis=1) for price in (self.on_wrong, self.on_right))
            total += (self.weights(seen, mistakes, bits) * np.where(row, *paid)).sum(axis=1)
            mistakes += row
        return total


def brute_force(name, prior, size, rows, trials):
    """For each vote and measure, a value per trial."""
    problem, rng = lab.problem(name), np.random.default_rng(1)
    bits, safe = first_bits(parse_prior(prior, size), size), RowByRow(problem.noise, rows)
    found = []
    for _ in range(trials):
        table, new = (draw_sample(problem, n, size, rng).wrong for n in (rows, 100))
        mistakes, best = table.sum(axis=0), safe.losses(table, bits).argmin()
        rate, weights = safe.rates[best], safe.weights(rows, mistakes, bits)[best]
        theta = safe.noise.posterior_mean(rate * np.arange(rows + 1), rate * rows)[mistakes]
        truth = np.where(new, theta, 1 - theta) @ weights
        nats = best_gibbs_rate(mistakes.astype(float), bits, rows, 0.05)
        gibbs = gibbs_weights(mistakes.astype(float), bits, nats)
        found.append(
            {
                ("safe", "rate"): rate,
                ("safe", "error"): (truth < 0.5).mean(),
                ("safe", "good_posterior"): weights[0],
                ("safe", "log_loss"): -np.log2(truth).mean(),
                ("gibbs", "error"): (new @ gibbs > 0.5).mean(),
                ("gibbs", "good_posterior"): gibbs[0],
            }
        )
    return {key: np.array([trial[key] for trial in found]) for key in found[0]}


@pytest.mark.parametrize("noise", ["uniform", "half", "fixed:0.1"])
def test_with_every_row_and_a_small_family_the_loss_is_exact(noise):
    problem, rng = lab.problem("theorem-2b"), np.random.default_rng(0)
    family, (_, hard, wrong) = make_family("dyadic", 40, None), draw_sample(problem, 30, 40, rng)
    stages = []
    for rows in range(31):
        h, w = hard[:rows], wrong[:rows]
        sums = h.sum(), w[~h, 1].sum(), w[:, 0].sum(), w[h, 1:].sum(axis=0)
        counts = Counts(*map(np.atleast_2d, sums))
        stages.append(with_far_classifiers(problem, family, rows, counts, rng))
    found, _ = cumulative_losses(problem, stages, parse_noise(noise), 1.0, learning_rates(30))
    expected = RowByRow(noise, 30).losses(wrong, first_bits(family.prior, 40))
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "prior", "rows"), [("talk", "uniform", 30), ("tilted", "rissanen", 40)]
)
def test_a_finite_family_matches_brute_force(name, prior, rows):
    curves = lab.run(name, rows, 100, rules=["gibbs", "safe"], prior=prior, classifiers=1500)
    for (rule, measure), values in brute_force(name, prior, 1500, rows, 70).items():
        mean, se = (getattr(curves.at(rule, rows), measure + end) for end in ("", "_se"))
        assert abs(mean - values.mean()) <= 4 * math.hypot(se, stats.sem(values)), (rule, measure)


def test_the_slow_votes_are_asked_for_and_change_no_other_result():
    usual = lab.run("talk", 30, 10)
    more = lab.run("talk", 30, 10, rules=["safe", "gibbs", *(r.rule for r in usual.results)])
    assert more.results[2:] == usual.results


def test_the_screen_and_the_plot_show_the_votes(cli, tmp_path):
    flags = "--rows", "10,600", "--trials", 4, "--rules", "bayes,gibbs,safe"
    said = " ".join(cli("lab", "run", *flags, "--plot", tmp_path / "a.svg").out.split())
    assert "luck fools bayes; it does not fool gibbs, safe" in said
    assert "bayes, gibbs, safe (~) are approximate" in said
    assert "learning rate of safe" in said
    assert set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext()) >= {"gibbs", "safe"}


@pytest.mark.parametrize(
    "flags",
    [
        "--p-hard 0 --eta 0.3",
        "--q 0 --a-hard 0",
        "--p-hard 1 --q 1 --a-hard 1 --noise half",
        "--good-error 0 --bad-error 0",
        "--classifiers 2 --prior uniform",
        "--classifiers 2^20000 --prior uniform --good-prior 0.5",
        "--penalty 0 --classifiers 1e30",
        "--penalty sqrt --prior power:3",
        "--penalty 1e12 --noise fixed:0.5",
        "--noise beta:0.1,0.1",
    ],
)
def test_extreme_settings_give_numbers(cli, flags):
    arguments = "--rows", "1,20", "--trials", 3, "--rules", "gibbs,safe", *flags.split()
    assert all(
        0 <= r["error"] <= 1 for r in cli("lab", "run", *arguments, "--json").json["results"]
    )


def test_safe_says_where_it_does_not_apply(cli):
    run = "lab", "run", "--rows", 5, "--trials", 2, "--rules", "safe"
    assert cli(*run, "--noise", "rational").refused("needs the noise prior")
    assert "safe does not apply" in " ".join(cli(*run, "--penalty", 0.5).out.split())
