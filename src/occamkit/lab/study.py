"""Repeat a trial at several sample sizes, and keep what each rule scored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from occamkit.errors import OccamError, check_jobs, check_seed, quoted
from occamkit.lab.chart import Chart, Series
from occamkit.lab.curves import MOST_TRIALS, check_count, checked_sizes
from occamkit.lab.simulator.batches import Measures, mean_and_error
from occamkit.numerics.arrays import Floats, floats
from occamkit.records import to_json
from occamkit.workers import Cluster, Jobs, parallel_map

# For each rule, the value of each of its measures in one trial.
Measured: TypeAlias = Mapping[str, Mapping[str, float]]
Trial: TypeAlias = Callable[[int, np.random.Generator], Measured]
Progress: TypeAlias = Callable[[float], None] | None


class Mean(NamedTuple):
    """A mean over the trials. One trial gives no standard error."""

    value: float
    se: float | None


@dataclass(frozen=True)
class Runs:
    """Every trial's value, by sample size, rule and measure."""

    values: Mapping[int, Measures]

    @property
    def sizes(self) -> list[int]:
        return sorted(self.values)

    @property
    def rules(self) -> list[str]:
        return list(self.values[self.sizes[0]])

    def of(self, rule: str, rows: int, measure: str = "error") -> Floats:
        try:
            return self.values[rows][rule][measure]
        except KeyError:
            raise OccamError(
                f"There is no {quoted(measure)} for {quoted(rule)} at {rows} rows."
            ) from None

    def mean(self, rule: str, rows: int, measure: str = "error") -> Mean:
        return Mean(*mean_and_error(self.of(rule, rows, measure)))

    def gap(self, rule: str, other: str, rows: int, measure: str = "error") -> Mean:
        """One rule less another. They saw the same samples, so the difference is paired."""
        return Mean(*mean_and_error(self.of(rule, rows, measure) - self.of(other, rows, measure)))

    def series(self, measure: str = "error") -> list[Series]:
        curves = []
        for rule in self.rules:
            if measure in self.values[self.sizes[0]][rule]:
                means = [self.mean(rule, rows, measure) for rows in self.sizes]
                errors = [mean.se or 0.0 for mean in means]
                curves.append(Series(rule, self.sizes, [mean.value for mean in means], errors))
        return curves


@dataclass(frozen=True)
class Study:
    """The result of an experiment that has a problem of its own.

    ``setting`` and ``verdict`` are plain sentences; the verdict is computed from the runs.

    ``options`` is what repeats the study, and ``headings`` names each measure for the screen.
    """

    format: ClassVar[str] = "occamkit.study/1"

    name: str
    options: Mapping[str, Any]
    setting: str
    verdict: str
    headings: Mapping[str, str]
    runs: Runs
    chart: Chart

    def at(self, rule: str, rows: int, measure: str = "error") -> Mean:
        """One measure of one rule at one sample size."""
        return self.runs.mean(rule, rows, measure)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints. A measure that a rule lacks is null."""
        results = []
        for rows in self.runs.sizes:
            for rule, measures in self.runs.values[rows].items():
                trials = len(next(iter(measures.values())))
                result: dict[str, Any] = {"rows": rows, "rule": rule, "trials": trials}
                for name in self.headings:
                    mean = mean_and_error(measures[name]) if name in measures else (None, None)
                    result[name], result[f"{name}_se"] = mean
                results.append(result)
        return {
            "format": self.format,
            "study": self.name,
            "options": to_json(dict(self.options)),
            "verdict": self.verdict,
            "results": results,
        }


def repeat(
    trial: Trial,
    rows: int | Iterable[int],
    trials: int,
    *,
    most_rows: int,
    seed: int,
    jobs: Jobs,
    progress: Progress = None,
    batch: int = 1,
) -> Runs:
    """Each trial has a random stream of its own, so neither ``jobs`` nor ``batch`` matters.

    Workers are processes: ``trial`` must pickle, and ``batch`` trials should take 0.1 s or more.
    """
    sizes = checked_sizes(rows, most_rows)
    check_count("trials", trials, MOST_TRIALS)
    check_seed(seed)
    if not isinstance(jobs, Cluster):
        check_jobs(jobs)
    plan = [
        (size, range(start, min(start + batch, trials)))
        for size in sizes
        for start in range(0, trials, batch)
    ]
    workers = jobs if len(plan) > len(sizes) or isinstance(jobs, Cluster) else 1
    batches = parallel_map(
        _run_batch, ((trial, size, numbers, seed) for size, numbers in plan), workers
    )
    scores: dict[int, list[Measured]] = {size: [] for size in sizes}
    for done, ((size, _), finished) in enumerate(zip(plan, batches, strict=True), 1):
        scores[size] += finished
        if progress:
            progress(done / len(plan))
    return Runs({size: _by_rule(found) for size, found in scores.items()})


def _run_batch(trial: Trial, rows: int, numbers: range, seed: int) -> list[Measured]:
    return [trial(rows, np.random.default_rng([seed, rows, number])) for number in numbers]


def _by_rule(scores: Sequence[Measured]) -> Measures:
    return {
        rule: {name: floats([each[rule][name] for each in scores]) for name in measures}
        for rule, measures in scores[0].items()
    }
