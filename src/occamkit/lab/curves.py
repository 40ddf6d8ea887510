"""Learning curves: each rule's true error against the number of rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

from occamkit.errors import OccamError, check_seed, quoted
from occamkit.lab import problems
from occamkit.lab.problems import Problem
from occamkit.lab.simulator.batches import (
    ALL_RULES,
    DEFAULT_RULES,
    SQRT,
    VOTES,
    Setup,
    mean_and_error,
    simulate,
)
from occamkit.lab.simulator.family import make_family
from occamkit.lab.simulator.limits import limiting_error
from occamkit.numerics.arrays import Floats
from occamkit.records import to_json
from occamkit.theory.noise import parse_noise
from occamkit.theory.safe import expected_losses
from occamkit.workers import Jobs, connected

MOST_ROWS = 10**7
MOST_TRIALS = 10**7
DEFAULT_ROWS = (10, 100, 1000, 10_000)


@dataclass(frozen=True)
class Result:
    """One rule at one sample size: means over the trials, each with its standard error.

    ``exact`` says that the trials follow the true law, so that sampling is the only error.
    ``limit`` is the error that theory predicts on infinite data. ``log_loss`` is in bits.
    ``rate`` is the power to which ``safe`` chose to raise the likelihood.
    """

    rows: int
    rule: str
    trials: int
    exact: bool
    limit: float | None
    error: float | None = None
    error_se: float | None = None
    p_good: float | None = None
    p_good_se: float | None = None
    good_posterior: float | None = None
    good_posterior_se: float | None = None
    log_loss: float | None = None
    log_loss_se: float | None = None
    rate: float | None = None
    rate_se: float | None = None


@dataclass(frozen=True)
class Curves:
    """The results, and everything needed to repeat them. Attributes mirror ``--json``."""

    format: ClassVar[str] = "occamkit.lab/1"

    problem: Problem
    good_error: float
    bad_error: float
    prior: str
    classifiers: str | None
    good_prior: float | None
    noise: str
    penalty: float | str
    delta: float
    seed: int
    results: tuple[Result, ...]

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}

    def at(self, rule: str, rows: int) -> Result:
        """The result of one rule at one sample size."""
        for result in self.results:
            if (result.rule, result.rows) == (rule, rows):
                return result
        raise OccamError(f"There is no result for {quoted(rule)} at {rows} rows.")


def run(
    problem: str | Problem = "talk",
    rows: int | Iterable[int] = DEFAULT_ROWS,
    trials: int | None = None,
    *,
    rules: Iterable[str] | None = None,
    prior: str = "rissanen",
    classifiers: float | str | None = None,
    good_prior: float | None = None,
    noise: str | None = None,
    penalty: float | str = 1.0,
    delta: float = 0.05,
    seed: int = 0,
    jobs: Jobs = -1,
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Curves:
    """Simulate the rules on the paper's problem. The keywords are the flags of ``lab run``.

    Args:
        problem: A name, or a :class:`Problem`.
        rows: The sample sizes, each at most ten million.
        trials: Samples per size. The default falls from 2,000 to 10 as the size grows.
        rules: Any of the selecting rules, and the votes ``bayes``, ``gibbs`` and ``safe``; or
            ``all``. The default is the rules of the paper.
        prior: The prior on classifiers.
        classifiers: The size of a finite family, such as ``1000`` or ``"2^600"``.
        good_prior: The good classifier's prior mass; the bad ones share the rest as before.
        noise: The noise prior, by default the problem's own.
        penalty: Lambda, or ``"sqrt"`` for the square root of the rows.
        delta: The delta of the rules ``bound`` and ``gibbs``.
        seed: The same seed gives the same results for any ``jobs``.
        jobs: How many cores to use; -1 is all.
        scheduler: The address of a Dask cluster, to run the trials there instead.
        progress: Called with the share of the work that is done.

    >>> curves = run("talk", rows=2000, trials=20)
    >>> curves.at("mdl", 2000).error, curves.at("orb", 2000).error
    (0.3, 0.2)
    """
    chosen = problem if isinstance(problem, Problem) else problems.problem(problem)
    sizes = checked_sizes(rows, MOST_ROWS)
    if trials is not None:
        check_count("trials", trials, MOST_TRIALS)
    check_seed(seed)
    noise = chosen.noise if noise is None else noise
    family = make_family(prior, classifiers, good_prior)
    setup = Setup(
        chosen, family, parse_noise(noise), _penalty(penalty), delta, checked_rules(rules)
    )
    setup.settings(1)  # Refuses a bad penalty or delta before any work.
    if "safe" in setup.rules:
        expected_losses(setup.noise, [0], [0])  # Likewise a noise prior that safe cannot use.

    plan = {size: int(trials or min(max(4_000_000 // size, 10), 2000)) for size in sizes}
    work = sum((size + 5000) * count for size, count in plan.items())
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += (size + 5000) * count
        if progress:
            progress(done / work)

    limits = {r: limiting_error(r, chosen, family, setup.noise, setup.penalty) for r in setup.rules}
    results = []
    with connected(jobs, scheduler) as workers:
        for size, count in plan.items():
            for rule, measures in simulate(setup, size, count, seed, workers, advance).items():
                limit = limits[rule] if measures else None
                means = _means(measures)
                results.append(Result(size, rule, count, rule not in VOTES, limit, **means))
    return Curves(
        problem=chosen,
        good_error=chosen.good_error,
        bad_error=chosen.bad_error,
        prior=prior,
        classifiers=None if classifiers is None else str(classifiers),
        good_prior=good_prior,
        noise=noise,
        penalty="sqrt" if setup.penalty == SQRT else setup.penalty,
        delta=delta,
        seed=int(seed),
        results=tuple(results),
    )


def check_count(name: str, value: object, most: int) -> None:
    if not (isinstance(value, Integral) and 1 <= int(value) <= most):
        raise OccamError(f"{name} must be a whole number from 1 to {most:,}, but is {value!r}.")


def checked_sizes(rows: int | Iterable[int], most: int) -> list[int]:
    sizes = list(dict.fromkeys(rows if isinstance(rows, Iterable) else [rows]))
    for size in sizes or [0]:
        check_count("rows", size, most)
    return [int(size) for size in sizes]


def _means(measures: dict[str, Floats]) -> dict[str, float | None]:
    means: dict[str, float | None] = {}
    for name, values in measures.items():
        means[name], means[f"{name}_se"] = mean_and_error(values)
    return means


def _penalty(penalty: float | str) -> float:
    if penalty == "sqrt":
        return SQRT
    try:
        if float(penalty) != SQRT:
            return float(penalty)
    except ValueError:
        pass
    raise OccamError(f"The penalty must lie from 0 to 1e12, or be sqrt, but is {penalty!r}.")


def checked_rules(rules: Iterable[str] | None) -> tuple[str, ...]:
    if rules is None:
        return DEFAULT_RULES
    names = (rules,) if isinstance(rules, str) else tuple(dict.fromkeys(rules))
    if names == ("all",):
        return ALL_RULES
    for name in names or ("",):
        if name not in ALL_RULES:
            raise OccamError(f"Unknown rule {quoted(name)}. Choose from {', '.join(ALL_RULES)}.")
    return names
