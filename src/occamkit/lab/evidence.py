"""What an experiment returns, and the tools that experiments share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from occamkit.lab.chart import Chart
from occamkit.lab.curves import Curves, run
from occamkit.lab.problems import Problem
from occamkit.lab.simulator.batches import mean_and_error
from occamkit.lab.study import Mean
from occamkit.numerics.arrays import floats
from occamkit.workers import Jobs

STANDARD_ERRORS = 4

Relation = Literal["about", "at most", "at least"]


@dataclass(frozen=True)
class Check:
    """A prediction beside a measurement. ``tolerance`` allows for the sample being finite."""

    what: str
    predicted: float
    measured: float
    se: float = 0.0
    relation: Relation = "about"
    tolerance: float = 0.0
    exact: bool = True

    @property
    def agrees(self) -> bool:
        room = self.tolerance + STANDARD_ERRORS * self.se + 1e-12
        gap = self.measured - self.predicted
        return bool({"about": abs(gap), "at most": gap, "at least": -gap}[self.relation] <= room)


@dataclass(frozen=True)
class Evidence:
    """The checks that test a claim, and a chart of what was measured."""

    checks: Sequence[Check]
    chart: Chart | None = None

    @property
    def agrees(self) -> bool:
        return all(check.agrees for check in self.checks)


@dataclass(frozen=True)
class Bench:
    """How much work an experiment may do, and its source of chance."""

    quick: bool
    seed: int
    jobs: Jobs = -1

    def trials(self, rows: int, effort: float = 1.0) -> int:
        full = round(effort * min(max(8 * 10**6 // rows, 16), 4000))
        return max(full // 12, 4) if self.quick else full

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def run(
        self, problem: str | Problem, rows: int | Iterable[int], effort: float = 1.0, **options: Any
    ) -> Curves:
        parts = [
            run(problem, size, self.trials(size, effort), seed=self.seed, jobs=self.jobs, **options)
            for size in ([rows] if isinstance(rows, int) else rows)
        ]
        return replace(parts[0], results=tuple(r for part in parts for r in part.results))

    def threshold(
        self, family: Callable[[float], Problem], low: float, high: float, rule: str, **options: Any
    ) -> float:
        """By bisection, the bad error above which a rule stops being fooled on 50,000 rows."""
        trials = 5 if self.quick else 41
        while high - low > (0.004 if self.quick else 0.001):
            middle = (low + high) / 2
            curves = run(
                family(middle),
                50_000,
                trials,
                rules=[rule],
                seed=self.seed,
                jobs=self.jobs,
                **options,
            )
            low, high = (middle, high) if (curves.results[0].p_good or 0) < 0.5 else (low, middle)
        return (low + high) / 2


@dataclass(frozen=True)
class Claim:
    """A statement, and the experiment that tests it.

    ``key`` names the stored result and the anchor on the page.
    """

    key: str
    source: str
    title: str
    statement: str
    experiment: Callable[[Bench], Evidence]


def check_of(
    curves: Curves,
    rule: str,
    predicted: float,
    *,
    measure: str = "error",
    where: str = "",
    relation: Relation = "about",
    tolerance: float = 0.005,
) -> Check:
    """A prediction for one measure of a rule, at the largest sample size."""
    result = curves.at(rule, max(result.rows for result in curves.results))
    name = {
        "error": "True error of",
        "p_good": "Chance of the good pick by",
        "good_posterior": "The good classifier's posterior under",
        "log_loss": "Log loss in bits of",
    }[measure]
    what = f"{name} {rule}{where and ', '}{where}, at {result.rows:,} rows"
    measured, se = getattr(result, measure), getattr(result, f"{measure}_se")
    return Check(what, predicted, measured, se, relation, tolerance, result.exact)


def mean_check(
    what: str, predicted: float, mean: Mean, relation: Relation = "about", tolerance: float = 0.0
) -> Check:
    """A prediction for a mean, or a paired difference, in a study."""
    return Check(what, predicted, mean.value, mean.se or 0.0, relation, tolerance)


def share_check(
    what: str, predicted: float, happened: Any, relation: Relation = "about", **options: Any
) -> Check:
    """A prediction for how often something happens."""
    share, se = mean_and_error(floats(happened))
    return Check(what, predicted, share, se or 0.0, relation, **options)
