"""What changes the result, and what does not (sections 1.1.2, 5.1 and 6)."""

import math
from dataclasses import replace

import numpy as np

from occamkit.lab.chart import Chart, Series, measured_series
from occamkit.lab.claims.failure import SIZES
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of, mean_check
from occamkit.lab.problems import Problem, problem
from occamkit.lab.simulator.batches import Setup, simulate
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.limits import crossing, lead_bits, luck
from occamkit.lab.study import Runs
from occamkit.theory import entropy
from occamkit.theory.likelihood import entropy_bits
from occamkit.theory.noise import Beta, parse_noise
from occamkit.theory.priors import Rissanen

_THRESHOLD = "Bad error at which smp recovers"


def _threshold_check(bench: Bench, where: str, mu: float, degree: int, noise: str) -> Check:
    def family(bad: float) -> Problem:
        return problem("theorem-2a", good_error=mu, bad_error=bad)

    top = min(4 * mu, 0.5)
    predicted = crossing(lambda b: lead_bits("smp", family(b), degree, parse_noise(noise)), mu, top)
    prior = f"power:{degree}" if degree > 1 else "rissanen"
    measured = bench.threshold(family, mu, top, "smp", prior=prior, noise=noise)
    return Check(
        f"{_THRESHOLD}, {where}",
        predicted,
        measured,
        tolerance=0.006,
        rival=entropy(0.2) / (2 * degree),
    )


def polynomial_priors(bench: Bench) -> Evidence:
    checks = []
    for degree, mu in (2, 0.02), (3, 0.005):
        bad = 0.98 * entropy(mu) / (2 * degree)
        chosen = problem("theorem-2a", good_error=mu, bad_error=bad)
        curves = bench.run(chosen, 100_000, rules=["mdl"], prior=f"power:{degree}")
        where = f"d = {degree}, μ = {mu}, μ′ = {bad:.4f} (just below H(μ)/2d)"
        checks.append(check_of(curves, "mdl", 0, measure="p_good", where=where, tolerance=0.02))
    sharp = _threshold_check(bench, "d = 2, μ = 0.2, against our sharper value", 0.2, 2, "uniform")
    return Evidence([*checks, sharp])


def fixed_noise(bench: Bench) -> Evidence:
    return Evidence(
        [
            _threshold_check(bench, f"θ = {theta}", 0.2, 1, f"fixed:{theta}")
            for theta in (0.1, 0.333)
        ]
    )


def other_noise_priors(bench: Bench) -> Evidence:
    checks = []
    for noise in "beta:0.5,0.5", "beta:2,8", "rational":
        curves = bench.run("talk", 3000, effort=0.1, rules=["map", "smp", "bayes"], noise=noise)
        checks += [check_of(curves, rule, 0.3, where=noise) for rule in ("map", "smp", "bayes")]
    return Evidence(checks)


def log_loss(bench: Bench) -> Evidence:
    curves = bench.curve("theorem-2a", SIZES, rules=["smp", "bayes"])
    best = entropy(0.2)
    checks = [
        check_of(curves, "bayes", 0, measure="good_posterior"),
        check_of(
            curves,
            "smp",
            0.35 * math.log2(SIZES[-1]),
            measure="log_loss",
            tolerance=0.7,
            rival=best,
        ),
        check_of(curves, "bayes", 0.7, measure="log_loss", rival=best),
    ]
    series = [measured_series(curves, rule, "log_loss") for rule in ("smp", "bayes")]
    series.append(Series("best single model", [10, SIZES[-1]], [best, best], style="theory"))
    title = "The likeliest model grows ever more overconfident"
    return Evidence(checks, Chart(title, "Rows in the sample", "Log loss, bits", series, True))


def _trails_orb(bench: Bench, name: str, rows: int, trials: int, by: float) -> Check:
    """That Bayes does worse than orb among 2^500 classifiers, on fewer than 500 rows."""
    setup = Setup(problem(name), Family(Rissanen(), 2**500), Beta(), rules=("bayes", "orb"))
    runs = Runs({rows: simulate(setup, rows, trials, bench.seed, bench.jobs)})
    what = f"True error of bayes less that of orb, {name}, 2^500 classifiers, at {rows} rows"
    check = mean_check(what, by, runs.gap("bayes", "orb", rows), "at least", rival=by - 0.05)
    return replace(check, exact=False)


def finite_family(bench: Bench) -> Evidence:
    shown, rarity = luck(problem("talk"))
    rows_per_bit = 1 / rarity[(rarity + entropy_bits(shown) < entropy(0.2)) & (shown < 0.3)].min()
    checks = []
    series = []
    for bits in 500, 1500, 5000:
        sizes = [round(bits * factor) for factor in (0.1, 1, 3, 6, 7, 7.5, 8, 8.5, 9, 10, 20)]
        curves = bench.run("talk", sizes, effort=0.3, rules=["mdl"], classifiers=f"2^{bits}")
        series.append(measured_series(curves, "mdl", "p_good", f"2^{bits} classifiers"))
        chances, ses = series[-1].y, series[-1].se or ()
        for at, predicted in (1, 0.0), (-1, 1.0):
            what = f"Chance of the good pick by mdl, 2^{bits} classifiers, at {sizes[at]:,} rows"
            checks.append(
                Check(what, predicted, chances[at], ses[at], tolerance=0.02, rival=1 - predicted)
            )
    recovery = float(np.interp(0.5, np.maximum.accumulate(chances[1:]), sizes[1:]))
    what = f"Rows at which mdl recovers, divided by log2 n, for n = 2^{bits}"
    checks.append(Check(what, rows_per_bit, recovery / bits, tolerance=0.5, rival=1.0))
    checks.append(_trails_orb(bench, "talk", 400, bench.trials(400, 0.3), by=0.05))
    title = "With finitely many classifiers, mdl recovers in the end"
    return Evidence(
        checks,
        Chart(title, "Rows in the sample", "Chance of the good pick", series, True),
        as_printed=[_trails_orb(bench, "theorem-2a", 10, 600, by=0)],
    )


def strong_prior(bench: Bench) -> Evidence:
    curves = bench.run("talk", 10_000, rules=["mdl", "bayes"], good_prior=1 - 1e-9)
    return Evidence([check_of(curves, rule, 0.3) for rule in ("mdl", "bayes")])


CLAIMS = (
    Claim(
        "polynomial",
        "Section 5.1",
        "Steeper priors shrink the failure",
        "If the prior falls as the index to the power d, the failure remains for every μ′ below "
        "H(μ)/2d. That is enough, but not necessary: a classifier with a few mistakes comes much "
        "earlier than one with none, and fools the rules further.",
        polynomial_priors,
        "run theorem-2a --prior power:2 --good-error 0.02 --bad-error 0.034 --rows 100000",
    ),
    Claim(
        "fixed-noise",
        "Section 5.1",
        "A fixed noise rate moves the edge",
        "Fixing the noise rate θ instead of learning it does not end the failure. The edge can lie "
        "above or below H(μ)/2 = 0.361, depending on θ. The predicted edges are our derivation.",
        fixed_noise,
        "run theorem-2a --noise fixed:0.1 --bad-error 0.37 --rules smp --rows 100000",
    ),
    Claim(
        "noise-priors",
        "Sections 3 and 7",
        "Other priors on the noise change nothing",
        "Theorem 2 allows any smooth prior on the noise rate that stays above zero, and a prior on "
        "the fractions alone. With the latter, and even with two Beta priors that the theorem does "
        "not cover, the talk's problem still ends at an error of 30%.",
        other_noise_priors,
        "run talk --noise beta:2,8 --rows 3000",
    ),
    Claim(
        "log-loss",
        "Section 6.1",
        "It fails in log loss too",
        "The good classifier is also the best single model by log loss, at H(μ) = 0.722 bits a "
        "row, yet its posterior vanishes. The likeliest model believes that it never errs, so its "
        "loss grows as μ′ log2 m. The whole mixture escapes: it admits ignorance on the 70% of "
        "rows that are hard, pays one bit on each, and so predicts well while it classifies badly.",
        log_loss,
        "run theorem-2a --rules smp,bayes --rows 1000,100000 --json",
    ),
    Claim(
        "finite",
        "Section 1.1.2",
        "With n classifiers it lasts about log n rows",
        "On fewer than log2 n rows, but not very few, Bayes does worse than orb. "
        "A finite family runs out of lucky classifiers once the rows exceed a small multiple of "
        "log2 n. The predicted multiple, for the talk's problem, is our derivation.",
        finite_family,
        "run talk --classifiers 2^500 --rules mdl --rows 500,10000",
        revision=2,
    ),
    Claim(
        "strong-prior",
        "Section 6.3.2",
        "It survives near certainty",
        "Give the good classifier all but a billionth of the prior. That buys it 30 bits once, "
        "while the bad ones gain on every row, and the talk's problem still ends at 30%.",
        strong_prior,
        "run talk --good-prior 0.999999999 --rows 10000",
    ),
)
