"""Section 6.3.4: does the failure extend to classifiers with real-valued scores?"""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from scipy.special import bdtr

from occamkit.errors import counted
from occamkit.lab.chart import Chart, Series
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, mean_check
from occamkit.lab.simulator.batches import mean_and_error
from occamkit.lab.simulator.family import Family
from occamkit.lab.studies.score_problem import MOST_CONTRAST, ScoreProblem, score_problem
from occamkit.lab.studies.score_trials import sweep, trial
from occamkit.lab.study import Progress, Runs, Study, repeat
from occamkit.numerics.arrays import floats
from occamkit.theory.priors import Rissanen
from occamkit.workers import Jobs

MOST_ROWS = 20_000
_FAMILY = Family(Rissanen())
_HEADINGS = {"error": "True error", "p_good": "Picks the good", "good_log_loss": "Good's log loss"}
_LEVEL = 0.05
_STEP = 2**0.25
_CONTRASTS = [_STEP**power for power in range(6, 13)]


def run(
    rows: int | Iterable[int] = (30, 100, 300, 1000),
    trials: int = 100,
    *,
    spread: float = 0.5,
    contrast: float = 10.0,
    good_error: float = 0.2,
    bad_error: float = 0.3,
    seed: int = 0,
    jobs: Jobs = -1,
    progress: Progress = None,
) -> Study:
    """Map and smp on scores whose size is noise or is informative, beside map and orb on signs."""
    options = {"spread": spread, "contrast": contrast}
    options |= {"good_error": good_error, "bad_error": bad_error}
    problem = score_problem(**options)
    runs = repeat(
        partial(trial, problem, _FAMILY),
        rows,
        trials,
        most_rows=MOST_ROWS,
        seed=seed,
        jobs=jobs,
        progress=progress,
        batch=10,
    )
    series = [*runs.series(), *_levels(problem, runs.sizes)]
    title = "Real-valued scores: true error of the pick"
    chart = Chart(title, "Rows in the sample", "True error", series, log_x=True)
    options |= {"seed": seed}
    verdict = _verdict(problem, runs)
    return Study("scores", options, _setting(problem), verdict, _HEADINGS, runs, chart)


def _levels(problem: ScoreProblem, x: Sequence[float]) -> list[Series]:
    signs = problem.signs
    return [
        Series(f"{label}: {level:.3g}", [min(x), max(x)], [level] * 2, style="theory")
        for label, level in (
            ("good classifier", signs.good_error),
            ("bad classifiers", signs.bad_error),
        )
    ]


def _verdict(problem: ScoreProblem, runs: Runs) -> str:
    rows = runs.sizes[-1]
    trials = len(runs.of("map-blind", rows))
    blind, informed, orb = (
        int((runs.of(rule, rows, "p_good") == 0).sum())
        for rule in ("map-blind", "map-informed", "orb-signs")
    )

    def words(fooled: int, mostly: str, seldom: str, unclear: str) -> str:
        """By a sign test of whether most samples mislead."""
        if 2 * bdtr(min(fooled, trials - fooled), trials, 0.5) > _LEVEL:
            return unclear
        return mostly if 2 * fooled > trials else seldom

    first = words(
        blind,
        "The failure extends to real-valued scores" if problem.spread else "The failure appears",
        "The failure is not the usual outcome here",
        "These trials give no clear answer",
    )
    second = words(
        informed,
        "Informative scores do not save it",
        "Informative scores keep it safe",
        "With informative scores the outcome is unclear",
    )
    return (
        f"{first}: at {counted(rows, 'row')}, when a score's size says nothing, map picks a bad "
        f"classifier in {blind:,} of {counted(trials, 'trial')}. {second}: "
        f"{counted(informed, 'bad pick')} when they are {problem.contrast:g} times as large on "
        f"easy rows. The Occam bound orb, on the signs alone, makes {counted(orb, 'bad pick')}."
    )


def _setting(problem: ScoreProblem) -> str:
    signs = problem.signs
    saving = problem.saving_contrast()
    if saving == 1:
        when = "at no contrast"
    elif math.isinf(saving):
        when = f"at every contrast up to {MOST_CONTRAST:g}"
    else:
        when = f"at any contrast below {saving:.3g}"
    return (
        f"\nOne good classifier errs {signs.good_error:g}, and infinitely many bad ones err "
        f"{signs.bad_error:g} by guessing on the hard rows. A score is ±1 times a random size "
        f"(spread {problem.spread:g}). Sizes are blind (only noise), informed (times the contrast "
        f"of {problem.contrast:g} on easy rows) or dropped (signs). The rule map fits a logistic "
        "slope to each classifier, and smp averages over it.\n\n"
        "Our prediction for infinite data, unrefereed: both are fooled when the good classifier's "
        f"log loss is above {signs.p_hard:g} bits a row, the cost of naming a lucky guesser. Here "
        f"that happens {when}."
    )


def _jobs(bench: Bench) -> Jobs:
    return 1 if bench.quick else bench.jobs  # Starting workers would outlast the quick trials.


def extension(bench: Bench) -> Evidence:
    rows = 3000
    trials = 4 if bench.quick else 30
    sizes = [30, rows] if bench.quick else [30, 100, 300, 1000, rows]
    study = run(sizes, trials, seed=bench.seed, jobs=_jobs(bench))
    wider = run(rows, trials, spread=1.0, bad_error=0.39, seed=bench.seed, jobs=_jobs(bench))

    def check(
        what: str, predicted: float, rule: str, measure: str = "error", of: Study = study
    ) -> Check:
        mean = of.runs.mean(rule, rows, measure)
        ends = (of.options["good_error"], of.options["bad_error"]) if measure == "error" else (0, 1)
        rival = sum(ends) - predicted
        what = f"{what}, at {rows:,} rows"
        return mean_check(what, predicted, mean, tolerance=0.001, rival=rival)

    checks = [
        check(f"True error of {rule}", predicted, rule)
        for predicted, rules in (
            (0.3, ["map-blind", "smp-blind"]),
            (0.2, ["map-informed", "smp-informed", "orb-signs"]),
        )
        for rule in rules
    ]
    own = "is fooled if no two classifiers share their sizes"
    checks += [
        check(f"Lower bound on the chance that map-blind {own}", 1, "map-blind", "fooled_at_least"),
        check(
            f"Upper bound on the chance that smp-informed {own}",
            0,
            "smp-informed",
            "fooled_at_most",
        ),
        check("True error of map-signs, bad error 0.39", 0.2, "map-signs", of=wider),
        check("True error of map-blind, bad error 0.39, spread 1", 0.39, "map-blind", of=wider),
    ]
    return Evidence(checks, study.chart)


def threshold(bench: Bench) -> Evidence:
    rows, trials = (3000, 8) if bench.quick else (10_000, 20)
    problem = score_problem()
    runs = repeat(
        partial(sweep, problem, _CONTRASTS, _FAMILY),
        rows,
        trials,
        most_rows=MOST_ROWS,
        seed=bench.seed,
        jobs=_jobs(bench),
    )
    # Each contrast at which a trial is fooled moves its threshold one step up the grid.
    steps = np.sum([1 - runs.of(rule, rows, "p_good") for rule in runs.rules], axis=0)
    measured, se = mean_and_error(floats(_CONTRASTS[0] * _STEP ** (steps - 0.5)))
    predicted = problem.saving_contrast()
    # On a finite sample the prior charges the lucky guesser some bits beyond its n.
    naming = _FAMILY.bad_bits(floats(problem.signs.p_hard * rows)) - _FAMILY.good_bits
    shift = predicted - problem.saving_contrast(float(naming) / rows)
    what = f"Contrast at which map stops being fooled, at {rows:,} rows"
    checks = [Check(what, predicted, measured, se or 0.0, tolerance=shift, rival=1.0)]

    means = [runs.mean(rule, rows) for rule in runs.rules]
    errors = [problem.signs.good_error, problem.signs.bad_error]
    series = [
        Series("map", _CONTRASTS, [mean.value for mean in means], [mean.se or 0 for mean in means]),
        Series(f"predicted: {predicted:.3g}", [predicted] * 2, errors, style="theory"),
        *_levels(problem, _CONTRASTS),
    ]
    title = f"Informative scores save map, at {rows:,} rows"
    return Evidence(checks, Chart(title, "Size on easy rows over hard rows", "True error", series))


CLAIMS = (
    Claim(
        "scores",
        "§6.3.4, an open question",
        "The failure extends to real-valued scores",
        "Multiply each output in the talk's problem by a random size, and fit a logistic slope "
        "to each classifier. If the size is only noise (blind), map and smp still pick a bad "
        "classifier, even in a problem where the signs alone would not fool them. If scores are "
        "ten times as large on easy rows (informed), they pick the good one, as orb does from the "
        "signs. This is our experiment, not a proof, and the predictions are ours.",
        extension,
        "scores --rows 100,1000",
        ours=True,
    ),
    Claim(
        "scores-threshold",
        "§6.3.4, an open question",
        "The good classifier's log loss decides whether scores save it",
        "Naming a bad classifier that guesses every hard row costs one bit for each such row: 0.6 "
        "bits a row in the talk's problem. Map picks the good classifier once its scores are "
        "informative enough to bring its log loss below that. The contrast is how many times "
        "larger they are on easy rows. The prediction is ours and unrefereed.",
        threshold,
        "scores --contrast 6 --rows 3000 --trials 20",
        ours=True,
    ),
)
