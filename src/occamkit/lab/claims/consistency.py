"""The result beside other theorems on when Bayes is consistent (sections 6.3.2 and 6.3.3)."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from occamkit.lab.chart import Chart, Series, measured_series
from occamkit.lab.evidence import Bench, Claim, Evidence, check_of, mean_check
from occamkit.lab.problems import problem
from occamkit.lab.simulator import linear
from occamkit.lab.simulator.batches import Setup, simulate
from occamkit.lab.simulator.family import Family
from occamkit.lab.study import Runs, repeat
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory.likelihood import log2_likelihood
from occamkit.theory.priors import Rissanen
from occamkit.theory.rational import Rational

_DOUBT = 1e-6


@dataclass(frozen=True)
class Convinced:
    """A noise prior with all but ``doubt`` on ``theta``, and the rest as in equation 11."""

    theta: float
    doubt: float
    ceiling = 0.5

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        rest = math.log2(self.doubt) + Rational().log2_marginal(mistakes, rows)
        return floats(np.logaddexp2(self._log2_main(mistakes, rows), rest))

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        with_one_more = self.log2_marginal(floats(mistakes) + 1, rows + 1)
        return floats(np.exp2(with_one_more - self.log2_marginal(mistakes, rows)))

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        rest = math.log2(self.doubt) + Rational().log2_peak(mistakes, rows)
        return floats(np.maximum(self._log2_main(mistakes, rows), rest))

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.log2_peak(mistakes, rows)  # A fraction is stated exactly.

    def _log2_main(self, mistakes: ArrayLike, rows: int) -> Floats:
        return math.log2(1 - self.doubt) + log2_likelihood(mistakes, rows, self.theta)


def diaconis_freedman(bench: Bench) -> Evidence:
    talk = problem("talk")
    sure = Setup(
        talk,
        Family(Rissanen(), good_prior=1 - _DOUBT),
        Convinced(talk.good_error, _DOUBT),
        rules=["bayes"],
    )
    right = replace(sure, problem=problem("well-specified"))
    doubtful = replace(right, family=Family(Rissanen(), good_prior=_DOUBT), noise=Rational())
    cases = {
        "wrong model, prior near 1": (sure, 0.0),
        "right model, prior near 1": (right, 1.0),
        "right model, prior near 0": (doubtful, 1.0),
    }
    trials = bench.count(8, 100)
    values = {}
    for rows in 10, 100, 300, 2000:
        values[rows] = {
            name: simulate(setup, rows, trials, bench.seed, bench.jobs)["bayes"]
            for name, (setup, _) in cases.items()
        }
    runs = Runs(values)
    checks = []
    for name, (_, predicted) in cases.items():
        what = f"The good classifier's posterior, {name}, at {rows:,} rows"
        mean = runs.mean(name, rows, "good_posterior")
        check = mean_check(what, predicted, mean, tolerance=0.01, rival=1 - predicted)
        checks.append(replace(check, exact=False))
    title = "In the end, a right model matters and the prior does not"
    axes = "Rows in the sample", "The good classifier's posterior"
    return Evidence(checks, Chart(title, *axes, runs.series("good_posterior"), log_x=True))


def finite_vc(bench: Bench) -> Evidence:
    talk = problem("talk")
    rows = 3000
    sizes = [10, 30, 100, 300, 1000, rows]
    runs = repeat(
        partial(linear.trial, talk),
        sizes,
        bench.count(40, 400),
        most_rows=rows,
        seed=bench.seed,
        jobs=bench.jobs,
        batch=200,
    )
    predictions = [
        ("True error of bayes", "error", talk.good_error, talk.bad_error, 0.005),
        ("The good classifier's posterior", "good_posterior", 1.0, 0.0, 0.005),
        ("Observed error of the luckiest bad classifier", "luckiest", talk.bad_error, 0.0, 0.03),
    ]
    checks = []
    for name, measure, predicted, rival, tolerance in predictions:
        what = f"{name}, linear family, at {rows:,} rows"
        mean = runs.mean("bayes", rows, measure)
        check = mean_check(what, predicted, mean, tolerance=tolerance, rival=rival)
        checks.append(replace(check, exact=measure == "luckiest"))
    coins = bench.run(talk, sizes, effort=0.1, rules=["bayes"])
    checks.append(check_of(coins, "bayes", talk.bad_error, where="the paper's family (a control)"))
    series = [
        replace(runs.series()[0], label="linear family"),
        measured_series(coins, "bayes", "error", "the paper's family"),
        Series("good classifier", [sizes[0], rows], [talk.good_error] * 2, style="theory"),
    ]
    title = "Under the same noise, only the richer family fools Bayes"
    axes = "Rows in the sample", "True error of bayes"
    return Evidence(checks, Chart(title, *axes, series, log_x=True))


CLAIMS = (
    Claim(
        "diaconis-freedman",
        "Section 6.3.2",
        "It is not the failure of Diaconis and Freedman",
        "As the paper tells it, they made Bayes fail on a model that is right, but is uncountable "
        "and has almost no prior near the truth. This result is weaker, since it needs a wrong "
        "model. It is also stronger: the model can be countable, with nearly all the prior on its "
        "best member. So let the noise rates be fractions, and give the good classifier and its "
        "true rate all but a millionth each. In the talk's problem the posterior still deserts "
        "them. When the model is right it finds them, even from a prior below a millionth. Their "
        "own example is not simulated.",
        diaconis_freedman,
    ),
    Claim(
        "finite-vc",
        "Section 6.3.3",
        "With a finite VC dimension, Bayes succeeds",
        "A family's VC dimension is the most rows that it can label in every possible way. The "
        "paper's family has no such limit. Keep the talk's uneven noise, its prior and its "
        "infinitely many bad classifiers of error 30%. But make each hard row a random point on a "
        "circle, and let each bad classifier guess by a line through the centre. Such lines have "
        "VC dimension 2. The model is as wrong as before, yet no classifier can stay lucky, and "
        "Bayes finds the good one.",
        finite_vc,
    ),
)
