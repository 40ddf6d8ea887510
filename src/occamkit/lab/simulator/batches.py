"""Many trials of every rule, in batches that give the same result on any number of workers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.bayes import full_bayes
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.gibbs import gibbs_vote
from occamkit.lab.simulator.masses import converges
from occamkit.lab.simulator.picks import OncePerCount, picks_of
from occamkit.lab.simulator.safe import safe_vote
from occamkit.lab.simulator.trials import draw_trials
from occamkit.numerics.arrays import Floats, floats, reuse_memory
from occamkit.theory.likelihood import log2_likelihood
from occamkit.theory.noise import Noise
from occamkit.theory.rules import LIKELIHOOD_RULES, RULES, Settings
from occamkit.workers import Cluster, Jobs, parallel_map

VOTES = ("bayes", "gibbs", "safe")
ALL_RULES = (*RULES, *VOTES)
DEFAULT_RULES = ("bound", "orb", "mdl", "map", "smp", "erm", "bayes")  # Those of the paper.
SQRT = math.inf  # The penalty that grows as the square root of the rows.
_BATCH_CELLS = 2**19
_OVERHEAD_ROWS = 1500  # What a trial costs besides its rows.

# For each rule and each of its measures, a value per trial.
Measures: TypeAlias = dict[str, dict[str, Floats]]


@dataclass(frozen=True)
class Setup:
    """All that a worker needs to run trials of one problem."""

    problem: Problem
    family: Family
    noise: Noise
    penalty: float = 1.0
    delta: float = 0.05
    rules: Sequence[str] = DEFAULT_RULES

    def settings(self, rows: int) -> Settings:
        penalty = math.sqrt(rows) if self.penalty == SQRT else self.penalty
        return Settings(OncePerCount(self.noise), penalty, self.delta)


def batch_sizes(rows: int, trials: int) -> Iterator[int]:
    size = max(_BATCH_CELLS // (rows + _OVERHEAD_ROWS), 1)
    return (min(size, trials - start) for start in range(0, trials, size))


def simulate(
    setup: Setup,
    rows: int,
    trials: int,
    seed: int,
    jobs: Jobs = -1,
    advance: Callable[[int], None] | None = None,
) -> Measures:
    """Run trials in batches, on any workers.

    ``advance`` is told of each batch of finished trials.
    """
    sizes = list(batch_sizes(rows, trials))
    # Processes, because NumPy's running sums hold the interpreter's lock. They start slowly.
    worthwhile = len(sizes) > 1 and trials * (rows + _OVERHEAD_ROWS) > 3 * _BATCH_CELLS
    workers = jobs if worthwhile or isinstance(jobs, Cluster) else 1
    calls = ((setup, rows, size, (seed, rows, n)) for n, size in enumerate(sizes))
    batches: list[Measures] = []
    for size, batch in zip(sizes, parallel_map(run_batch, calls, workers), strict=True):
        batches.append(batch)
        if advance:
            advance(size)
    return {
        rule: {name: np.concatenate([batch[rule][name] for batch in batches]) for name in measures}
        for rule, measures in batches[0].items()
    }


def run_batch(setup: Setup, rows: int, count: int, seed: Sequence[int]) -> Measures:
    reuse_memory()
    rng = np.random.default_rng(seed)
    problem = setup.problem
    settings = setup.settings(rows)
    trials = draw_trials(problem, setup.family, rows, count, rng)
    measures: Measures = {}
    proper = converges(setup.family, settings.penalty)
    for rule in setup.rules:
        # gibbs and safe have their own streams, so that asking for them changes no other result.
        if rule == "gibbs":
            own = np.random.default_rng([*seed, 1])
            measures[rule] = gibbs_vote(problem, trials, setup.delta, own)
            continue
        if rule == "safe":
            own = np.random.default_rng([*seed, 2])
            model = (setup.family, setup.noise, settings.penalty)
            measures[rule] = safe_vote(problem, *model, rows, count, own) if proper else {}
            continue
        if rule == "bayes":
            measures[rule] = full_bayes(problem, trials, settings, rng)._asdict() if proper else {}
            continue
        picks = picks_of(rule, trials, settings)
        error = np.where(picks.good, problem.good_error, problem.bad_error)
        measures[rule] = {"error": error, "p_good": floats(picks.good)}
        if rule in LIKELIHOOD_RULES:
            theta = settings.noise.posterior_mean(picks.mistakes, rows)
            measures[rule]["log_loss"] = -log2_likelihood(
                error, 1, np.clip(theta, 1e-16, 1 - 1e-16)
            )
    return measures


def mean_and_error(values: Floats) -> tuple[float, float | None]:
    """The mean and its standard error, which one trial does not give."""
    if np.ptp(values) == 0:
        return float(values[0]), 0.0 if len(values) > 1 else None
    return float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values)))
