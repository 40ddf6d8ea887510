"""The cures: trusting the prior more, and the likelihood less."""

import math

import numpy as np

from occamkit.lab.chart import Chart, Series, learning_chart
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of
from occamkit.lab.problems import Problem
from occamkit.lab.simulator.limits import worst_error

_VOTES = ("bayes", "gibbs", "safe")
_FEW_ROWS = 30


def safe_bayes(bench: Bench) -> Evidence:
    sizes = [30, 200, 2000] if bench.quick else [10, 30, 100, 300, 1000, 3000, 10_000]
    talk = bench.run("talk", sizes, effort=0.04, rules=_VOTES)
    tilted = bench.run("tilted", 10_000, effort=0.05, rules=_VOTES)
    control = bench.run("well-specified", [_FEW_ROWS, 300], effort=0.1, rules=["bayes", "safe"])
    checks = []
    # In tilted, Bayes is either misled or not, so it needs more trials than safe can afford.
    misled = bench.run("tilted", 10_000, rules=["bayes"])
    for where, curves, plain in ("talk", talk, talk), ("tilted", tilted, misled):
        checks.append(check_of(plain, "bayes", plain.bad_error, where=where, relation="at least"))
        checks += [check_of(curves, rule, 0.2, where=where) for rule in ("safe", "gibbs")]
    for rows, tolerance in (_FEW_ROWS, 0.02), (300, 0.005):
        bayes, safe = (control.at(rule, rows) for rule in ("bayes", "safe"))
        cost = (safe.error or 0.0) - (bayes.error or 0.0)
        se = math.hypot(safe.error_se or 0.0, bayes.error_se or 0.0)
        what = f"True error of safe less that of bayes, well-specified, at {rows} rows"
        checks.append(Check(what, 0.0, cost, se, "at most", tolerance, exact=False, rival=0.1))
    return Evidence(checks, learning_chart(talk, "Trusting the likelihood less cures the vote"))


def penalty(bench: Bench) -> Evidence:
    def family(bad: float) -> Problem:
        return Problem(1.0, bad, 0.0, 0.2, 0.2, "half")

    penalties = [0.5, 1, 2, 4, 10]
    found = [bench.threshold(family, 0.2, 0.8, "mdl", penalty=each) for each in penalties]
    checks = [
        Check(
            f"Worst error of mdl, λ = {each}",
            worst_error(0.2, each),
            edge,
            tolerance=0.005,
            rival=0.2,
        )
        for each, edge in zip(penalties, found, strict=True)
    ]
    cured = bench.run("talk", 10_000, rules=["mdl"], penalty="sqrt")
    checks.append(check_of(cured, "mdl", 0.2, where="talk with λ = √m"))
    grid = np.geomspace(0.25, 30, 80).tolist()
    series = [
        Series("limit", grid, [worst_error(0.2, each) for each in grid], style="theory"),
        Series("good classifier", [0.25, 30], [0.2, 0.2], style="theory"),
        Series("mdl, 50,000 rows", penalties, found, style="points"),
    ]
    title = "A fixed penalty shrinks the failure, but never ends it"
    return Evidence(checks, Chart(title, "Penalty λ", "Worst limiting error", series, True))


CLAIMS = (
    Claim(
        "penalty",
        "Zhu and Srebro, 2025 (arXiv:2503.02110)",
        "Trusting the prior more",
        "Multiply the bits by a penalty λ. The worst error at which mdl can be held, here for "
        "μ = 0.2, falls as λ grows. Without a penalty (λ = 1) it is 0.3937. That is above the "
        "paper's 0.361 because it is the worst over all problems: when every row is hard, luck "
        "is cheaper. A penalty that grows with the sample, such as the talk's √m, cures it.",
        penalty,
        "run talk --penalty sqrt --rules mdl --rows 10000",
        ours=True,
    ),
    Claim(
        "safe",
        "Grünwald, 2012 (SafeBayes)",
        "Trusting the likelihood less cures the vote",
        "The vote safe raises the likelihood to a power, which it chooses by how well each power "
        "would have predicted the rows in turn. The vote gibbs takes the posterior with the best "
        "PAC-Bayes guarantee. Both reach the good classifier's error in the talk's problem and in "
        "the tilted one, where Bayes does not. When the model is right, safe costs little. These "
        "predictions are ours, not the paper's.",
        safe_bayes,
        "run talk --rules bayes,gibbs,safe --rows 100,2000 --trials 40",
        ours=True,
        revision=2,
    ),
)
