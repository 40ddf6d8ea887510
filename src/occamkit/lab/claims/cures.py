"""The votes that trust the likelihood less."""

import math

from occamkit.lab.chart import learning_chart
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of

_VOTES = ("bayes", "gibbs", "safe")
_FEW_ROWS = 30


def safe_bayes(bench: Bench) -> Evidence:
    sizes = [30, 200, 2000] if bench.quick else [10, 30, 100, 300, 1000, 3000, 10_000]
    talk = bench.run("talk", sizes, effort=0.04, rules=_VOTES)
    tilted = bench.run("tilted", 10_000, effort=0.05, rules=_VOTES)
    control = bench.run("well-specified", [_FEW_ROWS, 300], effort=0.1, rules=["bayes", "safe"])
    checks = []
    for where, curves in ("talk", talk), ("tilted", tilted):
        checks.append(check_of(curves, "bayes", curves.bad_error, where=where, relation="at least"))
        checks += [check_of(curves, rule, 0.2, where=where) for rule in ("safe", "gibbs")]
    for rows, tolerance in (_FEW_ROWS, 0.02), (300, 0.005):
        bayes, safe = (control.at(rule, rows) for rule in ("bayes", "safe"))
        cost = (safe.error or 0.0) - (bayes.error or 0.0)
        se = math.hypot(safe.error_se or 0.0, bayes.error_se or 0.0)
        what = f"True error of safe less that of bayes, well-specified, at {rows} rows"
        checks.append(Check(what, 0.0, cost, se, "at most", tolerance, exact=False))
    return Evidence(checks, learning_chart(talk, "Trusting the likelihood less cures the vote"))


CLAIMS = (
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
    ),
)
