"""What cannot go wrong: the bound, the rule built on it, and the ceiling on full Bayes."""

import math

import numpy as np

from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of, share_check
from occamkit.lab.problems import NAMES, problem
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.samples import draw_sample
from occamkit.lab.simulator.trials import draw_trials
from occamkit.theory import entropy
from occamkit.theory.bayes import sequential_probabilities
from occamkit.theory.certificates import hoeffding_bound
from occamkit.theory.noise import Beta
from occamkit.theory.priors import Dyadic, first_bits
from occamkit.theory.rules import Settings


def theorem_1(bench: Bench) -> Evidence:
    runs = {name: bench.run(name, 10_000, rules=["orb"]) for name in NAMES}
    return Evidence([check_of(curves, "orb", 0.2, where=name) for name, curves in runs.items()])


def theorem_3(bench: Bench) -> Evidence:
    rng, rows, size = bench.rng(), 200, 512
    bits, settings = first_bits(Dyadic(), size), Settings(Beta())
    mistakes, losses, ceilings = [], [], []
    for _ in range(20 if bench.quick else 400):
        wrong = draw_sample(problem("tilted"), rows, size, rng).wrong
        truth = sequential_probabilities(wrong, bits, settings)
        mistakes.append((truth <= 0.5).sum())  # A tie counts against the claim.
        losses.append(-np.log2(truth).sum())
        ceilings.append(bits[0] - settings.noise.log2_marginal(wrong[:, 0].sum(), rows))
    among = f"Share of samples ({rows} rows, {size} classifiers) where"
    tilted = bench.run("tilted", 100_000, rules=["bayes"])
    return Evidence(
        [
            check_of(
                tilted, "bayes", entropy(0.2), where="tilted", relation="at most", tolerance=0
            ),
            Check(
                f"{among} mistakes exceed the log loss (38)", 0, np.greater(mistakes, losses).mean()
            ),
            Check(
                f"{among} the log loss exceeds the good classifier's code (39)",
                0,
                np.greater(losses, np.add(ceilings, 1e-9)).mean(),
            ),
        ]
    )


def theorem_4(bench: Bench) -> Evidence:
    rng, talk, checks = bench.rng(), problem("talk"), []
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
        checks.append(share_check(f"{what} its bound, δ = 0.05", 0.05, paid, "at most"))
        if math.sqrt(math.log(20) / (2 * rows)) < talk.bad_error:
            checks.append(share_check(f"{what} a bound that leaves out the bits", 1.0, unpaid))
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
    ),
    Claim(
        "theorem-3",
        "Theorem 3",
        "Full Bayes has a ceiling",
        "Let Bayes predict each row from those before it. Every mistake costs it at least one bit, "
        "and it never spends more bits than the good classifier's own code. So its rate of "
        "mistakes is at most H(μ) in the long run.",
        theorem_3,
    ),
)
