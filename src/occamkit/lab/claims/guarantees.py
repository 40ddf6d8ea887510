"""What cannot go wrong: the bound, the rule built on it, and the ceiling on full Bayes."""

import math

import numpy as np

from occamkit.lab.chart import Chart, Series
from occamkit.lab.curves import Curves
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of, share_check
from occamkit.lab.problems import NAMES, problem
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.growth import grid
from occamkit.lab.simulator.trials import draw_trials
from occamkit.lab.study import Mean
from occamkit.numerics.arrays import floats
from occamkit.theory import entropy
from occamkit.theory.certificates import hoeffding_bound
from occamkit.theory.priors import Dyadic


def theorem_1(bench: Bench) -> Evidence:
    runs = {name: bench.run(name, 10_000, rules=["orb"]) for name in NAMES}
    return Evidence([check_of(curves, "orb", 0.2, where=name) for name, curves in runs.items()])


def sequential_rate(curves: Curves) -> Mean:
    """The expected share of mistakes when each row is predicted from those before it.

    That is the true error, averaged over the sizes up to the largest. ``curves`` has one rule at
    rising sizes, and the error is taken as linear between them.
    """
    sizes = floats([result.rows for result in curves.results])
    edges = np.r_[0, (sizes[:-1] + sizes[1:]) / 2, sizes[-1]]
    weights = np.diff(edges) / sizes[-1]
    errors, ses = floats([(each.error or 0, each.error_se or 0) for each in curves.results]).T
    return Mean(float(weights @ errors), math.hypot(*weights * ses))


def theorem_3(bench: Bench) -> Evidence:
    rows = 20_000 if bench.quick else 200_000
    sizes = [size for size in grid(rows, 3 if bench.quick else 2) if size >= 16]

    def rate(mu: float, p_hard: float, checked: bool) -> Mean:
        effort = 0.25 if checked else 0.25 * bench.drawn_effort
        tilted = problem("tilted", good_error=mu, p_hard=p_hard)
        return sequential_rate(bench.run(tilted, sizes, effort, rules=["bayes"]))

    def check(mu: float, p_hard: float, mean: Mean) -> Check:
        what = f"Rate of mistakes over {rows:,} rows, with μ = {mu} and {p_hard:.0%} hard rows"
        if p_hard > entropy(mu):
            return Check(what, entropy(mu), mean.value, mean.se or 0, "at most", 0, False, p_hard)
        return Check(
            f"{what} (a control)", p_hard, mean.value, mean.se or 0, "about", 0.05, False, mu
        )

    shares = [0.6, 0.75, 0.85] if bench.quick else [0.5, 0.6, 0.65, 0.68, 0.75, 0.8, 0.85]
    checks = []
    series = [Series("wrong on every hard row", [0.5, 0.85], [0.5, 0.85], style="theory")]
    # With too few hard rows, the bad classifiers would be better than the good one.
    for mu, least, most, tested in (0.2, 0.5, 0.85, (0.75, 0.85)), (0.3, 0.6, 0.8, (0.75,)):
        rates = {
            p_hard: rate(mu, p_hard, p_hard in tested)
            for p_hard in shares
            if least <= p_hard <= most
        }
        checks += [check(mu, p_hard, rates[p_hard]) for p_hard in tested]
        means = [each.value for each in rates.values()]
        ses = [each.se or 0 for each in rates.values()]
        series.append(Series(f"bayes, μ = {mu}", list(rates), means, ses))
        series.append(Series(f"H({mu})", [0.5, 0.85], [entropy(mu)] * 2, style="theory"))
    title = "Pushed past its ceiling, Bayes recovers"
    return Evidence(checks, Chart(title, "Share of hard rows", "Rate of mistakes", series))


def theorem_4(bench: Bench) -> Evidence:
    rng = bench.rng()
    talk = problem("talk")
    checks = []
    for rows in 30, 300:
        trials = draw_trials(talk, Family(Dyadic()), rows, bench.trials(rows), rng)
        profile = trials.profile(np.arange(trials.first.shape[1])[None, :], trials.first)
        truth = np.where(np.isfinite(trials.first), talk.bad_error, talk.good_error)
        truth = np.pad(truth, ((0, 0), (1, 0)), constant_values=talk.good_error)
        paid, unpaid = (
            (hoeffding_bound(profile.mistakes, rows, bits, 0.05) < truth).any(axis=1)
            for bits in (profile.bits, 0.0)
        )
        what = f"Share of samples of {rows} rows where any classifier breaks"
        checks.append(share_check(f"{what} its bound, δ = 0.05", 0.05, paid, "at most", rival=1.0))
        if math.sqrt(math.log(20) / (2 * rows)) < talk.bad_error:
            checks.append(
                share_check(f"{what} a bound that leaves out the bits", 1.0, unpaid, rival=0.05)
            )
    return Evidence(checks)


CLAIMS = (
    Claim(
        "theorem-4",
        "Theorem 4",
        "The Occam's Razor bound holds for all classifiers at once",
        "Add to each classifier's observed error a margin that grows with its bits. With "
        "probability 1 − δ, not one of infinitely many classifiers has a true error above that.",
        theorem_4,
    ),
    Claim(
        "theorem-1",
        "Theorem 1",
        "Minimising that bound always works",
        "The rule orb picks the classifier with the least bound. On every problem, its true error "
        "approaches the best in the family.",
        theorem_1,
        "run talk --rules orb --rows 100,1000,10000",
    ),
    Claim(
        "theorem-3",
        "Theorem 3",
        "Full Bayes has a ceiling",
        "Let Bayes predict each row from those before it. Every mistake costs it at least one bit, "
        "and it never spends more bits than the good classifier's own code. So its rate of "
        "mistakes is at most H(μ) in the long run. To try to break that, take the tilted problem, "
        "where a misled vote is wrong on every hard row, and make 75% of the rows hard. That would "
        "pass H(0.2) = 0.722, but Bayes finds the good classifier instead. With μ = 0.3 the "
        "ceiling is 0.881, and the same bad classifiers do hold it near 0.75.",
        theorem_3,
        "run tilted --p-hard 0.75 --rules bayes --rows 100,1000,100000",
        revision=2,
    ),
)
