"""Section 8 asks about regression: the wrong-model experiment of Grünwald and van Ommen.

The nested models have an intercept, and ``conjugate.py`` has their priors and SafeBayes's rates. A
risk is the exact squared error of the posterior mean.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real

import numpy as np

from occamkit.errors import OccamError, counted
from occamkit.lab.chart import Chart, Series
from occamkit.lab.curves import checked_sizes
from occamkit.lab.evidence import Bench, Claim, Evidence, mean_check
from occamkit.lab.studies.conjugate import RATES, posteriors
from occamkit.lab.study import Measured, Progress, Runs, Study, repeat
from occamkit.numerics.arrays import Floats
from occamkit.workers import Jobs

MOST_ROWS = 2000
MOST_COVARIATES = 200
TRUE_ORDER = 4
_SLOPE = 0.1
_LEAST_RISK = 1 / 40
_HEADINGS = {"risk": "Risk / optimal", "order": "Order", "rate": "Learning rate"}
_CONTROL = "-control"


@dataclass(frozen=True)
class LinearTruth:
    """A linear truth with Gaussian noise, but a share ``p_easy`` of the rows is exactly the origin.

    The other rows are noisier to match, so the least risk is the same for any share.
    """

    covariates: int
    p_easy: float

    def __post_init__(self) -> None:
        count = self.covariates
        if not (isinstance(count, Integral) and TRUE_ORDER <= count <= MOST_COVARIATES):
            raise OccamError(
                f"covariates must be a whole number from {TRUE_ORDER} to {MOST_COVARIATES}, "
                f"but is {count!r}."
            )
        if not (isinstance(self.p_easy, Real) and 0 <= self.p_easy < 1):
            raise OccamError(f"p-easy must be at least 0 and below 1, but is {self.p_easy!r}.")

    @property
    def slopes(self) -> Floats:
        return np.where(np.arange(self.covariates) < TRUE_ORDER, _SLOPE, 0.0)

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The first column is the intercept's."""
        x = rng.standard_normal((rows, self.covariates))
        noise = rng.normal(0, math.sqrt(_LEAST_RISK / (1 - self.p_easy)), rows)
        y = (x * self.slopes).sum(axis=1) + noise
        hard = rng.random(rows) >= self.p_easy
        return np.column_stack([np.ones(rows), x * hard[:, None]]), y * hard

    def relative_risk(self, coefficients: Floats) -> float:
        """The expected squared error on a new row, over the least possible."""
        wrong_slopes = ((coefficients[1:] - self.slopes) ** 2).sum()
        return float(1 + (coefficients[0] ** 2 + (1 - self.p_easy) * wrong_slopes) / _LEAST_RISK)


def trial(wrong: LinearTruth, rows: int, rng: np.random.Generator) -> Measured:
    scores: dict[str, dict[str, float]] = {}
    for suffix, source in ("", wrong), (_CONTROL, replace(wrong, p_easy=0.0)):
        found = posteriors(*source.sample(rows, rng))
        for rule, at in ("bayes", 0), ("safe", found.safest):
            risk = source.relative_risk(found.coefficients[at])
            scores[rule + suffix] = {"risk": risk, "order": int(found.weights[at].argmax())}
        scores["safe" + suffix]["rate"] = RATES[found.safest]
    return scores


def run(
    rows: int | Iterable[int],
    trials: int,
    *,
    covariates: int = 50,
    p_easy: float = 0.5,
    seed: int = 0,
    jobs: Jobs = -1,
    progress: Progress = None,
) -> Study:
    source = LinearTruth(covariates, p_easy)
    sizes = checked_sizes(rows, MOST_ROWS)
    runs = repeat(
        partial(trial, source),
        sizes,
        trials,
        most_rows=MOST_ROWS,
        seed=seed,
        jobs=jobs,
        progress=progress,
        batch=max(1000 // max(*sizes, 100), 1),
    )
    setting = (
        f"The truth is linear in the first {TRUE_ORDER} of {covariates} covariates. The models "
        f"assume equal noise on every row, but {100 * p_easy:.4g}% of the rows lie exactly at the "
        "origin; in the control none does. The risk is the squared error on new rows, and the "
        "order is the number of covariates in the likeliest model. safe is SafeBayes, which raises "
        "the likelihood to a learning rate of its own choice."
    )
    optimal = Series("optimal", [runs.sizes[0], runs.sizes[-1]], [1.0, 1.0], style="theory")
    chart = Chart(
        "Regression with the wrong model of the noise",
        "Rows in the sample",
        "Squared error, times the optimal",
        [*runs.series("risk"), optimal],
        log_x=max(sizes) >= 100 * min(sizes),
    )
    options = {
        "covariates": covariates,
        "p_easy": p_easy,
        "seed": seed,
    }
    return Study("regression", options, setting, _verdict(runs), _HEADINGS, runs, chart)


def _verdict(runs: Runs) -> str:
    """Tells of the size at which Bayes overfits most, if it does, and then of the largest."""
    gaps = {rows: runs.gap("bayes", "safe", rows, "risk") for rows in runs.sizes}
    overfit = [rows for rows, gap in gaps.items() if gap.value > 0.1 + 2 * (gap.se or 0.0)]
    largest = runs.sizes[-1]
    rows = max(overfit, key=lambda size: gaps[size].value, default=largest)
    risk = {rule: f"{runs.mean(rule, rows, 'risk').value:.2f}" for rule in runs.rules}
    finding = "Bayes overfits" if overfit else "Bayes is not clearly worse than SafeBayes"
    verdict = (
        f"With {counted(rows, 'row')} {finding}: it has {risk['bayes']} times the optimal risk, "
        f"and favours {runs.mean('bayes', rows, 'order').value:.0f} covariates where {TRUE_ORDER} "
        f"matter. SafeBayes has {risk['safe']} times. In the control they have "
        f"{risk['bayes' + _CONTROL]} and {risk['safe' + _CONTROL]}."
    )
    if rows == largest:
        return verdict
    last = runs.mean("bayes", largest, "risk").value
    return f"{verdict} With {largest:,} rows Bayes has {last:.2f} times the optimal risk."


def wrong_model(bench: Bench) -> Evidence:
    sizes = [50, 100, 250] if bench.quick else [25, 50, 75, 100, 125, 150, 250]
    study = run(sizes, 10 if bench.quick else 35, seed=bench.seed, jobs=bench.jobs)
    runs = study.runs

    def what(rule: str, rows: int) -> str:
        return f"Risk of {rule} over the optimal, at {rows} rows"

    checks = [
        mean_check(what("bayes", 100), 3.0, runs.mean("bayes", 100, "risk"), rival=1.1),
        mean_check(what("safe", 100), 1.5, runs.mean("safe", 100, "risk"), "at most", rival=3.0),
        mean_check(
            "Order of bayes less that of safe, at 100 rows",
            30,
            runs.gap("bayes", "safe", 100, "order"),
            "at least",
            rival=0,
        ),
    ]
    for rule, rows in ("bayes" + _CONTROL, 100), ("safe" + _CONTROL, 100), ("bayes", 250):
        risk = runs.mean(rule, rows, "risk")
        checks.append(mean_check(what(rule, rows), 1.1, risk, "at most", rival=1.5))
    return Evidence(checks, study.chart)


CLAIMS = (
    Claim(
        "regression",
        "§8; Grünwald and van Ommen, 2017",
        "Bayes overfits in regression too, and SafeBayes does not",
        "The paper asks whether regression has a like failure. Here the truth is linear in 4 of 50 "
        "covariates, but half of the rows have no noise, which no model allows for. Around 100 "
        "rows Bayes favours far too many covariates, and SafeBayes does not. With only 50 to "
        "choose from, Bayes recovers on more rows. In a control with equal noise, both do well. "
        "This is an experiment, and the predicted figures are ours.",
        wrong_model,
        "regression --rows 25,100,250",
        ours=True,
    ),
)
