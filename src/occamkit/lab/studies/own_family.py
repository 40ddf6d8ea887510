"""Learning curves of every rule on a user's own family."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from occamkit.errors import OccamError, check_seed, counted, quoted
from occamkit.jobs.common.options import CertifyOptions
from occamkit.jobs.common.prior import prior_of_names
from occamkit.jobs.learn.family import Classifier, Family, member
from occamkit.jobs.learn.prior import IndexPrior
from occamkit.jobs.learn.search import FamilySearch
from occamkit.jobs.vote.ballot import tally
from occamkit.jobs.vote.weights import History, weigh
from occamkit.lab.chart import Chart
from occamkit.lab.curves import check_count, checked_rules
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, mean_check
from occamkit.lab.problems import problem
from occamkit.lab.simulator.batches import VOTES
from occamkit.lab.simulator.samples import draw_sample
from occamkit.lab.studies.populations import (
    MOST_CELLS,
    Answered,
    Generate,
    Generated,
    Population,
)
from occamkit.lab.study import Measured, Progress, Runs, Study, repeat
from occamkit.numerics.arrays import Bools, floats
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option
from occamkit.theory.density import noise_of
from occamkit.theory.rules import Profile, Settings, pick
from occamkit.workers import Jobs, connected

DEFAULT_ROWS = (10, 30, 100, 300, 1000)
_BEST = "best"


def run_family(
    classifiers: Family | Mapping[str, Classifier],
    generate: Generate,
    rows: int | Iterable[int] = DEFAULT_ROWS,
    trials: int = 200,
    *,
    rules: Iterable[str] | None = None,
    prior: str | Callable[[int], float] = "uniform",
    bits: Any = None,
    noise: str | Callable[[float], float] = "half",
    most: int = 1000,
    penalty: float = 1.0,
    delta: float = 0.05,
    test_rows: int = 2000,
    seed: int = 0,
    jobs: Jobs = -1,
    scheduler: str | None = None,
    progress: Progress = None,
) -> Study:
    """Run the rules on your own classifiers and data.

    Args:
        classifiers: Functions that each take the inputs and return an answer per row; or a
            function from ``j = 0, 1, 2, ...`` to classifier ``j``, as in :func:`occamkit.learn`.
        generate: Takes a number of rows and a NumPy random generator, and returns the inputs
            and their labels. It must take all its randomness from that generator.
        prior: The prior on the classifiers, in their order; or give ``bits``, as in ``select``.
            It may be a function from the index to bits.
        noise: The prior on the noise rate: a name, or a density.
        most: How many classifiers to take from a function of the index.
        test_rows: The new rows on which each trial measures true errors.

    The other arguments are those of :func:`occamkit.lab.run`.
    """
    check_count(option("test_rows"), test_rows, MOST_CELLS)
    check_seed(seed)
    size = len(classifiers) if isinstance(classifiers, Sized) else None
    order = None
    if callable(classifiers) or (size and callable(prior)):
        if bits is not None:
            raise OccamError(f"{option('bits')} is for a list. Give a function as the prior.")
        order = IndexPrior.of(prior, size or most, size)
        classifiers = _first(classifiers, len(order))
    population = Generated.of(classifiers, generate, test_rows, seed)
    if order is None:
        given = CertifyOptions(prior=str(prior), bits=bits)
        order = listed_prior(population.names, given)
    settings = Settings(noise_of(noise, population.classes), penalty, delta)
    weighing = Weighing(order, settings, "your own" if callable(noise) else noise)
    with connected(jobs, scheduler) as workers:
        return study_of(population, rows, trials, rules, weighing, seed, workers, progress)


class Weighing(NamedTuple):
    """The prior on the classifiers, and what else the rules take. ``noise`` names its prior."""

    prior: IndexPrior
    settings: Settings
    noise: str


def _first(family: Family | Mapping[str, Classifier], count: int) -> dict[str, Classifier]:
    if isinstance(family, Mapping):
        return dict(islice(family.items(), count))
    members = {str(index): member(family, index) for index in range(count)}
    if count > 1 and len(set(map(id, members.values()))) == 1:
        raise OccamError("The family gave one object for every index. Make a new one for each.")
    return members


def listed_prior(names: Sequence[str], given: CertifyOptions) -> IndexPrior:
    """For a whole family. Nothing is searched there, so its bits may come in any order."""
    prior = prior_of_names(names, given, len(names), np.arange(len(names)), ReadOptions())
    if prior.kind == "learned":
        raise OccamError("The learned prior changes only the certificate, so the lab has none.")
    return IndexPrior(prior.name, prior.bits, beyond_bits=math.inf)


def study_of(
    population: Population,
    rows: int | Iterable[int],
    trials: int,
    rules: Iterable[str] | None,
    weighing: Weighing,
    seed: int,
    jobs: Jobs,
    progress: Progress,
) -> Study:
    names = population.names
    prior, settings, noise = weighing
    asked = checked_rules(rules)
    chosen = [rule for rule in asked if population.can_vote or rule not in VOTES]
    if not chosen:
        raise OccamError("A vote needs predictions and their labels, but the table holds marks.")
    trial = _Trial(population, chosen, prior, settings)
    runs = repeat(
        trial,
        rows,
        trials,
        most_rows=MOST_CELLS // len(names),
        seed=seed,
        jobs=jobs,
        progress=progress,
        batch=25,
    )
    options = {"noise": noise, "penalty": settings.penalty, "delta": settings.delta, "seed": seed}
    headings = {"error": "True error", "p_good": "Picks the best"}
    if not prior.is_whole:
        headings["optimal"] = "No later could win"
    setting = f"{population.about} The best classifier is {quoted(names[population.best])}."
    if len(chosen) < len(asked):
        setting += " Votes need predictions."
    *series, floor = runs.series()
    series.append(replace(floor, label="best classifier", style="theory"))
    return Study(
        name="family",
        options={"classifiers": len(names), "prior": prior.name, **options},
        setting=setting,
        verdict=_verdict(runs),
        headings=headings,
        runs=runs,
        chart=Chart(
            "True error as the sample grows", "Rows in the sample", "True error", series, True
        ),
    )


@dataclass(frozen=True)
class _Trial:
    population: Population
    rules: Sequence[str]
    prior: IndexPrior
    settings: Settings

    def __call__(self, rows: int, rng: np.random.Generator) -> Measured:
        wrong = self.population.draw(rows, rng).wrong
        test = self.population.test_rows(rng)
        errors = test.wrong.mean(axis=0)
        best = self.population.best
        profile = Profile(floats(wrong.sum(axis=0)), self.prior.bits, rows, self.population.classes)
        search = FamilySearch(self.prior, rows, profile.classes, self.settings)
        scores = {}
        for rule in self.rules:
            if rule in VOTES:
                scores[rule] = {"error": self._vote_error(rule, wrong, profile, test)}
            else:
                picked = int(pick(rule, profile, self.settings))
                scores[rule] = {"error": errors[picked], "p_good": float(picked == best)}
                if not self.prior.is_whole:
                    sure = search.is_settled(
                        rule, picked, profile.mistakes[picked], len(self.prior)
                    )
                    scores[rule]["optimal"] = float(sure)
        return {**scores, _BEST: {"error": errors[best]}}

    def _vote_error(self, rule: str, wrong: Bools, profile: Profile, test: Answered) -> float:
        """A tie counts by its chances. Only safe needs the rows in turn."""
        history = History(np.array([profile.rows]), profile.mistakes[None, :])
        if rule == "safe":
            history = History.of(wrong)
        weights = weigh(rule, history, profile.bits, profile.classes, self.settings)
        posterior = weights.posterior[-1]
        theta = weights.theta[-1]
        kept = posterior > 1e-16
        poll = tally(test.said[:, kept], posterior[kept], theta[kept], profile.classes)
        right = (poll.leading & (poll.answers == test.labels[:, None])).sum(axis=1)
        return float(1 - (right / poll.leading.sum(axis=1)).mean())


def _verdict(runs: Runs) -> str:
    """The rules that are not shown, by two standard errors, to trail the leader."""
    rows = runs.sizes[-1]
    rules = [rule for rule in runs.rules if rule != _BEST]
    first = min(rules, key=lambda rule: runs.mean(rule, rows).value)
    gaps = {rule: runs.gap(rule, first, rows) for rule in rules}
    behind = [rule for rule, gap in gaps.items() if gap.value > 2 * (gap.se or 0.0) + 1e-9]
    level = not behind and len(rules) > 1
    said = (
        f"With {counted(rows, 'row')}, {'every rule errs about' if level else f'{first} errs'} "
        f"{runs.mean(first, rows).value:.3f}, and the best classifier "
        f"{runs.mean(_BEST, rows).value:.3f}."
    )
    return f"{said} Measurably worse than {first}: {', '.join(behind)}." if behind else said


_CLASSIFIERS = 64


def _talk(rows: int, rng: np.random.Generator) -> tuple[Bools, Bools]:
    sample = draw_sample(problem("talk"), rows, _CLASSIFIERS, rng)
    return sample.predictions.T, sample.labels


def finite_family(bench: Bench) -> Evidence:
    few = 10
    many = 1000
    rules = ["mdl", "orb", "erm", "bayes"]
    run = partial(run_family, [itemgetter(j) for j in range(_CLASSIFIERS)], _talk)
    study = run(
        [few, 30, 100, 300, many],
        20 if bench.quick else 200,
        rules=rules,
        prior="rissanen",
        noise="uniform",
        test_rows=1000,
        seed=bench.seed,
        jobs=bench.jobs,
    )
    simulated = bench.run("talk", few, rules=rules, classifiers=_CLASSIFIERS)
    checks = []
    for rule in rules:
        ours, theirs = study.at(rule, few), simulated.at(rule, few)
        what = f"True error of {rule} at {few} rows, against the simulator's"
        se = float(np.hypot(ours.se or 0.0, theirs.error_se or 0.0))
        expected = theirs.error or 0.0
        farther = max(
            simulated.good_error, simulated.bad_error, key=lambda end: abs(end - expected)
        )
        checks.append(Check(what, expected, ours.value, se, rival=farther))
    for rule in rules:
        what = f"True error of {rule} less the good classifier's, at {many:,} rows"
        checks.append(
            mean_check(what, 0.0, study.runs.gap(rule, _BEST, many), tolerance=0.002, rival=0.1)
        )
    return Evidence(checks, study.chart)


CLAIMS = (
    Claim(
        "own-family",
        "§6.3.3; occamkit lab family",
        "A finite family fools no rule for long",
        "The lab takes any classifiers and any source of data. Here it is given just 64 "
        "classifiers of the talk's problem, and draws every row of every sample. On small samples "
        "that agrees with the simulator. On large ones luck runs out, and every rule finds the "
        "good classifier.",
        finite_family,
        ours=True,
    ),
)
