"""How fast the failure becomes certain (equation 13)."""

import math

import numpy as np

from occamkit.lab.chart import Chart, Series
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of
from occamkit.lab.problems import Problem, problem
from occamkit.lab.simulator.escapes import escape_exponent, log_escape_chance
from occamkit.lab.simulator.limits import crossing

_PICKERS = ("mdl", "map", "smp")
_SIMULATED_ROWS = 1000
_MANY_ROWS = 10**8


def log_allowed(rows: int) -> float:
    """``ln`` of the chance that equation 13 leaves for picking the good classifier."""
    return math.log(3) - 2 * math.sqrt(rows)


def _onset(chosen: Problem) -> float:
    """The rows from which equation 13 holds for mdl."""

    def lead(log10_rows: float) -> float:
        rows = round(10**log10_rows)
        return log_allowed(rows) - log_escape_chance("mdl", chosen, rows)

    return float(10 ** crossing(lead, 3, math.log10(_MANY_ROWS), tolerance=1e-3))


def rate_checks(chosen: Problem) -> list[Check]:
    return [
        Check(
            f"log10 of the chance of the good pick by {rule}, at {_MANY_ROWS:,} rows",
            log_allowed(_MANY_ROWS) / math.log(10),
            log_escape_chance(rule, chosen, _MANY_ROWS) / math.log(10),
            relation="at most",
            exact=False,
            rival=0,
        )
        for rule in _PICKERS
    ]


def equation_13(bench: Bench) -> Evidence:
    chosen = problem("theorem-2a")
    checks = rate_checks(chosen)
    predicted = (2 / escape_exponent(chosen)) ** 2 / 1e6
    what = "Millions of rows from which it holds for mdl, against our derivation"
    checks.append(Check(what, predicted, _onset(chosen) / 1e6, tolerance=1, exact=False, rival=0))
    simulated = bench.run(chosen, _SIMULATED_ROWS, rules=_PICKERS)
    for rule in _PICKERS:
        summed = math.exp(log_escape_chance(rule, chosen, _SIMULATED_ROWS))
        where = "simulated against summed"
        checks.append(check_of(simulated, rule, summed, measure="p_good", where=where, rival=0))

    sizes = [round(size) for size in np.geomspace(_SIMULATED_ROWS, _MANY_ROWS, 11)]
    rarity = [-log_escape_chance("mdl", chosen, rows) / math.sqrt(rows) for rows in sizes]
    promised = [-log_allowed(rows) / math.sqrt(rows) for rows in sizes]
    millions = [rows / 1e6 for rows in sizes]
    series = [
        Series("mdl", millions, rarity),
        Series("equation 13", millions, promised, style="theory"),
    ]
    title = "The promised rate holds only where mdl is above the line"
    axes = "Millions of rows", "−ln(chance of good pick) / √m"
    return Evidence(checks, Chart(title, *axes, series, log_x=True))


CLAIMS = (
    Claim(
        "rate",
        "Equation 13",
        "The failure becomes certain, but late",
        "For all large m, the chance that map, smp or mdl picks the good classifier is at most "
        "3 exp(−2√m). No simulation can see so small a chance, so we sum it over all samples, and "
        "compare the sum with simulation on 1,000 rows. With μ = 0.2 and μ′ = 0.35 the bound "
        "holds, but only from about 50 million rows. The similar rates for full Bayes, in "
        "equation 14 and Theorem 3, are not tested.",
        equation_13,
    ),
)
