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
Verdict = Literal["agrees", "inconclusive", "disagrees"]
VERDICTS: tuple[Verdict, ...] = ("agrees", "inconclusive", "disagrees")


@dataclass(frozen=True)
class Check:
    """A prediction beside a measurement.

    ``tolerance`` allows for the sample being finite. ``rival`` is what would be measured if the
    claim were false, and a check that cannot tell the two apart is inconclusive.
    """

    what: str
    predicted: float
    measured: float
    se: float = 0.0
    relation: Relation = "about"
    tolerance: float = 0.0
    exact: bool = True
    rival: float | None = None

    @property
    def room(self) -> float:
        """How far a measurement may miss a value, and still fit it."""
        return self.tolerance + STANDARD_ERRORS * self.se + 1e-12

    @property
    def verdict(self) -> Verdict:
        gap = self.measured - self.predicted
        if not {"about": abs(gap), "at most": gap, "at least": -gap}[self.relation] <= self.room:
            return "disagrees"
        if self.rival is None:  # Format 1 stored none, so the prediction's own size must do.
            decisive = self.room < (abs(self.predicted) or 1)
        else:
            decisive = self.room < min(
                abs(self.predicted - self.rival), abs(self.measured - self.rival)
            )
        return "agrees" if decisive else "inconclusive"


@dataclass(frozen=True)
class Duel:
    """The good classifier against the luckiest bad one: mean bits of their two-part descriptions.

    ``mdl_fooled`` and ``orb_fooled`` are the shares of samples on which a rule picks a bad one.
    """

    bad_error: float
    rows: int
    trials: int
    good_naming: float
    good_listing: float
    bad_naming: float
    bad_listing: float
    mdl_fooled: float
    orb_fooled: float


@dataclass(frozen=True)
class Evidence:
    """The checks that test a claim, a chart of what was measured, and any duels to play with.

    Where the paper's wording needs correcting, ``checks`` test the corrected claim, and
    ``as_printed`` holds the checks that the wording fails.
    """

    checks: Sequence[Check]
    chart: Chart | None = None
    duels: Sequence[Duel] = ()
    as_printed: Sequence[Check] = ()

    @property
    def verdict(self) -> Verdict:
        """That of the worst check."""
        return max((check.verdict for check in self.checks), key=VERDICTS.index)

    @property
    def corrected(self) -> bool:
        """Whether the verdict is on a corrected claim, because the printed one does not agree."""
        return any(check.verdict != "agrees" for check in self.as_printed)

    @property
    def standing(self) -> Verdict | Literal["corrected"]:
        """The verdict, with a claim that agrees only after a correction set apart."""
        return "corrected" if self.corrected and self.verdict == "agrees" else self.verdict


@dataclass(frozen=True)
class Bench:
    """How much work an experiment may do, and its source of chance."""

    quick: bool
    seed: int
    jobs: Jobs = -1

    @property
    def drawn_effort(self) -> float:
        """The effort for a point of a chart on which no check rests."""
        return 0.25 if self.quick else 1.0

    def trials(self, rows: int, effort: float = 1.0) -> int:
        full = round(effort * min(max(8 * 10**6 // rows, 16), 4000))
        return max(full // 12, 4) if self.quick else full

    def count(self, quick: int, full: int) -> int:
        """A number of trials that does not depend on the rows."""
        return quick if self.quick else full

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

    def curve(self, problem: str | Problem, sizes: Sequence[int], **options: Any) -> Curves:
        """A run whose last size is checked. The others are only drawn, and can do with less."""
        drawn = self.run(problem, sizes[:-1], self.drawn_effort, **options)
        return replace(
            drawn, results=drawn.results + self.run(problem, sizes[-1], **options).results
        )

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

    ``key`` names the stored result and the anchor on the page. ``command`` shows the effect by
    itself, after ``occamkit lab``. A claim is ``ours`` unless Grünwald and Langford made it. Raise
    ``revision`` when the experiment changes, so that older results are not taken for its own.
    """

    key: str
    source: str
    title: str
    statement: str
    experiment: Callable[[Bench], Evidence]
    command: str = ""
    ours: bool = False
    revision: int = 1


def check_of(
    curves: Curves,
    rule: str,
    predicted: float,
    *,
    measure: str = "error",
    where: str = "",
    relation: Relation = "about",
    tolerance: float = 0.005,
    rival: float | None = None,
) -> Check:
    """A prediction for one measure of a rule, at the largest sample size.

    The usual rival is the other outcome: the other classifier's error, or the opposite chance.
    """
    if rival is None:
        ends = (curves.good_error, curves.bad_error) if measure == "error" else (0.0, 1.0)
        rival = ends[0] if predicted > sum(ends) / 2 else ends[1]
    result = curves.at(rule, max(result.rows for result in curves.results))
    name = {
        "error": "True error of",
        "p_good": "Chance of the good pick by",
        "good_posterior": "The good classifier's posterior under",
        "log_loss": "Log loss in bits of",
    }[measure]
    subject = f"{name} {rule}, {where}" if where else f"{name} {rule}"
    what = f"{subject}, at {result.rows:,} rows"
    measured, se = getattr(result, measure), getattr(result, f"{measure}_se")
    return Check(what, predicted, measured, se, relation, tolerance, result.exact, rival)


def mean_check(
    what: str,
    predicted: float,
    mean: Mean,
    relation: Relation = "about",
    tolerance: float = 0.0,
    *,
    rival: float,
) -> Check:
    """A prediction for a mean, or a paired difference, in a study."""
    return Check(what, predicted, mean.value, mean.se or 0.0, relation, tolerance, rival=rival)


def share_check(
    what: str, predicted: float, happened: Any, relation: Relation = "about", **options: Any
) -> Check:
    """A prediction for how often something happens."""
    share, se = mean_and_error(floats(happened))
    return Check(what, predicted, share, se or 0.0, relation, **options)
