"""The luck behind the failure: how far out the winner lies, and what its description costs."""

import numpy as np

from occamkit.lab.chart import Chart, Series
from occamkit.lab.evidence import Bench, Check, Claim, Duel, Evidence, mean_check
from occamkit.lab.problems import Problem, problem
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.trials import Trials, draw_trials
from occamkit.lab.study import Runs
from occamkit.numerics.arrays import Floats
from occamkit.theory import entropy
from occamkit.theory.noise import Beta
from occamkit.theory.priors import Rissanen
from occamkit.theory.rules import Profile, Settings, mdl_score, pick

BAD_ERRORS = tuple(hundredths / 100 for hundredths in range(22, 48, 2))
SIZES = (10, 30, 100, 300, 1000, 3000, 10_000)
_FAMILY = Family(Rissanen())
_SETTINGS = Settings(Beta())


def _everyone(trials: Trials) -> Profile:
    """The good classifier, then the first bad one with each number of mistakes."""
    return trials.profile(np.arange(trials.first.shape[1])[None, :], trials.first)


def _winners_log2_index(rule: str, trials: Trials) -> Floats:
    indices = np.pad(_FAMILY.log2_index(trials.first), ((0, 0), (1, 0)))
    return np.take_along_axis(indices, pick(rule, _everyone(trials), _SETTINGS)[:, None], 1)[:, 0]


def winners_index(bench: Bench) -> Evidence:
    rng = bench.rng()
    talk = problem("talk")
    values = {}
    for rows in 100, 300, 1000, 2000, 4000:
        trials = draw_trials(talk, _FAMILY, rows, bench.trials(rows, 0.1), rng)
        indices = {rule: _winners_log2_index(rule, trials) for rule in ("mdl", "orb")}
        values[rows] = {
            rule: {"log2": index, "per_row": index / rows} for rule, index in indices.items()
        }
    runs = Runs(values)
    checks = []
    for rule, slope in ("mdl", talk.p_hard), ("orb", 0.0):
        what = f"log2 of the index that {rule} picks, per row, at {rows:,} rows"
        mean = runs.mean(rule, rows, "per_row")
        checks.append(mean_check(what, slope, mean, tolerance=0.005, rival=talk.p_hard - slope))
    line = Series("one bit per hard row", [0, rows], [0, talk.p_hard * rows], style="theory")
    title = "The winner recedes as the sample grows"
    axes = "Rows in the sample", "log2 of the winner's index"
    return Evidence(checks, Chart(title, *axes, [*runs.series("log2"), line]))


def duel(chosen: Problem, rows: int, count: int, rng: np.random.Generator) -> Duel:
    trials = draw_trials(chosen, _FAMILY, rows, count, rng)
    profile = _everyone(trials)
    scores = mdl_score(profile, _SETTINGS)
    luckiest = 1 + np.where(np.isfinite(trials.first), scores[:, 1:], np.inf).argmin(axis=1)
    listing = scores - profile.bits
    each = np.arange(count)
    return Duel(
        bad_error=chosen.bad_error,
        rows=rows,
        trials=count,
        good_naming=_FAMILY.good_bits,
        good_listing=float(listing[:, 0].mean()),
        bad_naming=float(profile.bits[each, luckiest].mean()),
        bad_listing=float(listing[each, luckiest].mean()),
        mdl_fooled=float((pick("mdl", profile, _SETTINGS) > 0).mean()),
        orb_fooled=float((pick("orb", profile, _SETTINGS) > 0).mean()),
    )


def two_descriptions(bench: Bench) -> Evidence:
    rng = bench.rng()
    duels = [
        duel(problem("theorem-2a", bad_error=bad), rows, bench.trials(rows, 0.15), rng)
        for bad in BAD_ERRORS
        for rows in SIZES
    ]
    checks = []
    for each in duels:
        if each.rows == SIZES[-1] and each.bad_error in (0.3, 0.42):
            lead = each.good_naming + each.good_listing - each.bad_naming - each.bad_listing
            what = f"Bits per row that luck saves, μ′ = {each.bad_error}, at {each.rows:,} rows"
            predicted = entropy(0.2) - 2 * each.bad_error
            checks.append(Check(what, predicted, lead / each.rows, tolerance=0.02, rival=0))
    return Evidence(checks, duels=duels)


CLAIMS = (
    Claim(
        "two-descriptions",
        "Equation 16",
        "Luck saves bits on every row",
        "The good classifier's description costs about H(μ) bits a row, and the luckiest bad one's "
        "about 2μ′. Both grow in step with the sample, so more rows only widen the gap.",
        two_descriptions,
    ),
    Claim(
        "index",
        "Equation 15",
        "The winner changes with every sample size",
        "No bad classifier stays lucky. Each new hard row halves the number that are still "
        "perfect, so the first of them lies twice as far down the list. On 1,000 rows of the "
        "talk's problem, mdl picks a classifier whose index has about 180 digits.",
        winners_index,
        "export talk --rows 1000 --out trial",
    ),
)
