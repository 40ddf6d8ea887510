"""Section 7.1.4: choosing the number of intervals on one real feature, after Kearns et al."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from occamkit.errors import OccamError, counted
from occamkit.lab.chart import Chart
from occamkit.lab.curves import check_count, checked_sizes
from occamkit.lab.evidence import Bench, Claim, Evidence, mean_check
from occamkit.lab.studies.interval_rules import (
    FOLDS,
    IntervalFits,
    free_fits,
    grid_bits,
    grid_fits,
    held_out_mistakes,
    kearns_bound,
    kearns_mdl,
    precisions,
    undominated,
)
from occamkit.lab.study import Measured, Progress, Runs, Study, repeat
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.theory.rules import Profile, Settings, pick
from occamkit.workers import Jobs

MOST_ROWS = 10**6
MOST_INTERVALS = 10**6
_HEADINGS = {"error": "True error", "switches": "Switches"}
_HINDSIGHT = "hindsight"
_RULES = ("mdl", "mdl-precision", "kearns-bound", "orb", "bound", "cv", _HINDSIGHT)
# The rules of occamkit that choose among the classifiers on grids, by their names here.
_CODED = {"mdl-precision": "mdl", "orb": "orb", "bound": "bound"}


@dataclass(frozen=True)
class Target:
    """Equal intervals of [0, 1], labelled 0, 1, 0, ..., and the chance that a label is flipped."""

    intervals: int
    flip: float

    def __post_init__(self) -> None:
        check_count("intervals", self.intervals, MOST_INTERVALS)
        if not (isinstance(self.flip, Real) and 0 <= self.flip < 0.5):
            raise OccamError(f"flip must be at least 0 and below 0.5, but is {self.flip!r}.")

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[Floats, Bools]:
        x = np.sort(rng.random(rows))
        return x, (np.floor(x * self.intervals) % 2 == 1) ^ (rng.random(rows) < self.flip)

    def errors(self, fits: IntervalFits) -> Floats:
        """For each classifier, the length on which it differs from the clean target."""
        # The integral of +1 on the ones and -1 on the zeros is a triangle wave.
        walk = (np.abs(fits.cuts * self.intervals % 2 - 1) - 1) / self.intervals
        return floats(self.intervals // 2 / self.intervals - fits.ladder.climbs(walk))

    def trial(self, rows: int, rng: np.random.Generator) -> Measured:
        x, labels = self.sample(rows, rng)
        scores = {**self._free_picks(x, labels, rng), **self._coded_picks(x, labels)}
        return {rule: scores[rule] for rule in _RULES}

    def _free_picks(self, x: Floats, labels: Bools, rng: np.random.Generator) -> Measured:
        fits = free_fits(x, labels)
        errors = self.errors(fits)
        switches = fits.ladder.switches
        fold = rng.permutation(len(x)) % FOLDS
        scores = {
            "mdl": kearns_mdl(fits.mistakes, switches, len(x)),
            "kearns-bound": kearns_bound(fits.mistakes, switches, len(x)),
            "cv": held_out_mistakes(x, labels, [fold == k for k in range(FOLDS)], switches),
            _HINDSIGHT: errors,
        }
        picks = {rule: score.argmin() for rule, score in scores.items()}
        return {rule: {"error": errors[at], "switches": switches[at]} for rule, at in picks.items()}

    def _coded_picks(self, x: Floats, labels: Bools) -> Measured:
        grids = []
        for digits in precisions(len(x)):
            fits = grid_fits(x, labels, digits)
            switches = fits.ladder.switches
            grids.append([fits.mistakes, grid_bits(switches, digits), self.errors(fits), switches])
        table = np.hstack(grids)
        mistakes, bits, errors, counts = table[:, undominated(table[0], table[1])]
        profile = Profile(mistakes, bits, len(x))
        picks = {name: pick(rule, profile, Settings()) for name, rule in _CODED.items()}
        return {rule: {"error": errors[at], "switches": counts[at]} for rule, at in picks.items()}


def run(
    rows: int | Iterable[int],
    trials: int,
    *,
    intervals: int = 100,
    flip: float = 0.2,
    seed: int = 0,
    jobs: Jobs = -1,
    progress: Progress = None,
) -> Study:
    target = Target(intervals, flip)
    sizes = checked_sizes(rows, MOST_ROWS)
    if min(sizes) < FOLDS:
        raise OccamError(f"rows must be at least {FOLDS}, one for each fold, but is {min(sizes)}.")
    batch = max(10_000 // max(*sizes, 2000), 1)
    runs = repeat(
        target.trial,
        sizes,
        trials,
        most_rows=MOST_ROWS,
        seed=seed,
        jobs=jobs,
        progress=progress,
        batch=batch,
    )
    setting = (
        f"One uniform feature, {counted(intervals, 'equal interval')} of alternating labels, and "
        f"{100 * flip:.4g}% of the labels flipped. The error is against the clean labels. mdl and "
        "kearns-bound count the switches; mdl-precision, orb and bound also pay for the digits of "
        f"the thresholds. cv is {FOLDS}-fold cross-validation, and {_HINDSIGHT} is the best number "
        "of switches, known only afterwards."
    )
    series = [replace(s, style="theory") if s.label == _HINDSIGHT else s for s in runs.series()]
    chart = Chart(
        "Choosing the number of intervals",
        "Rows in the sample",
        "Error against the clean labels",
        series,
        log_x=max(sizes) >= 100 * min(sizes),
    )
    options = {"intervals": intervals, "flip": flip, "seed": seed}
    return Study("intervals", options, setting, _verdict(runs, target), _HEADINGS, runs, chart)


def _verdict(runs: Runs, target: Target) -> str:
    """Tells of the size at which MDL overfits most, if it does, and then of the largest."""
    largest = runs.sizes[-1]
    errors = [runs.mean(rule, largest).value for rule in runs.rules if rule != _HINDSIGHT]
    end = f"With {largest:,} rows the rules err from {min(errors):.3f} to {max(errors):.3f}."
    gaps = {rows: runs.gap("mdl", "kearns-bound", rows) for rows in runs.sizes}
    overfit = [
        rows
        for rows, gap in gaps.items()
        if gap.value > 0.01 + 2 * (gap.se or 0.0)
        and runs.gap("mdl", "kearns-bound", rows, "switches").value > 0
    ]
    if not overfit:
        return f"At these sizes MDL does not clearly overfit more than the Kearns bound. {end}"
    rows = max(overfit, key=lambda size: gaps[size].value)
    mdl, coded, bound = (runs.mean(r, rows).value for r in ("mdl", "mdl-precision", "kearns-bound"))
    switches = runs.mean("mdl", rows, "switches").value
    return (
        f"With {rows:,} rows MDL overfits: it picks {switches:,.0f} switches of label where the "
        f"truth has {target.intervals - 1:,}, and errs {mdl:.3f}. The Kearns bound errs "
        f"{bound:.3f}, and MDL that pays for precision {coded:.3f}. {end}"
    )


def kearns(bench: Bench) -> Evidence:
    sizes = [1000, 2000, 4000] if bench.quick else [500, 1000, 1500, 2000, 2500, 3000, 4000, 8000]
    study = run(sizes, 10 if bench.quick else 40, seed=bench.seed, jobs=bench.jobs)
    runs = study.runs
    overfitted = 0.21
    fitted = 0.10
    figures = [("mdl", 2000, overfitted, fitted), ("kearns-bound", 2000, fitted, overfitted)]
    figures += [("mdl", 4000, 0.05, fitted), ("kearns-bound", 4000, 0.05, fitted)]
    checks = []
    for rule, rows, error, rival in figures:
        what = f"Error of {rule}, at {rows:,} rows"
        mean = runs.mean(rule, rows)
        # The predictions have two decimals.
        checks.append(mean_check(what, error, mean, tolerance=0.005, rival=rival))
    for rule in "mdl-precision", "bound", "cv":
        what = f"Error of mdl less that of {rule}, at 2,000 rows"
        checks.append(mean_check(what, 0.05, runs.gap("mdl", rule, 2000), "at least", rival=0))
    what = "Switches of mdl-precision, at 2,000 rows"
    switches = runs.mean("mdl-precision", 2000, "switches")
    checks.append(mean_check(what, 99, switches, tolerance=3, rival=2 * 99))
    return Evidence(checks, study.chart)


CLAIMS = (
    Claim(
        "intervals",
        "§7.1.4; Kearns, Mansour, Ng and Ron, 1997",
        "On intervals MDL overfits for a while, and a better code repairs it",
        "One real feature has 100 intervals of alternating labels, and a fifth of the labels are "
        "flipped. MDL that only counts the switches fits the noise at 2,000 rows, where a risk "
        "bound and cross-validation do not. Unlike the failure in the paper, this one passes: by "
        "4,000 rows it is gone, and a code that pays for the precision of the thresholds avoids "
        "it, at the price of fitting too little on fewer rows. This is an experiment, and the "
        "predicted figures come from our own longer runs.",
        kearns,
        "intervals --rows 1000,2000,4000",
        ours=True,
    ),
)
