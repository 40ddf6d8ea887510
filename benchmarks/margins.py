"""The Dirichlet bound's margins beside the normal approximation's, and how often each fails."""

from functools import partial

import numpy as np
import polars as pl
from scipy import stats

import occamkit
from benchmarks.harness import real_table, report, seconds
from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms

DELTA, DRAWS = 0.05, 2000


def show(what, draw, truth, alpha=DELTA, *, draws=DRAWS, span=100):
    """``draw`` gives one candidate's losses, or two candidates' whose difference is bounded."""
    rng, margins, failures = np.random.default_rng(0), np.zeros(2), np.zeros(2)
    for _ in range(draws):
        losses = draw(rng)
        is_pair = losses.shape[1] == 2
        values = losses[:, 0] - losses[:, 1] if is_pair else losses[:, 0]
        own = terms(Table.of_losses(losses), ACCURACY, 0, against=1 if is_pair else None)
        normal = values.mean() + stats.norm.isf(alpha) * values.std() / len(values) ** 0.5
        upper = np.array([upper_limits(own, Budget(alpha))[0], normal])
        margins += upper - values.mean()
        failures += upper < truth
    (ours, normal), (ours_fail, normal_fails) = span * margins / draws, failures / draws
    detail = (
        f"({ours:.3g} against {normal:.3g}; they fail {ours_fail:.2%} and {normal_fails:.2%}, "
        f"where {alpha:.2%} may)"
    )
    report(f"{what}, times the normal margin", ours / normal, detail=detail)


def of_groups(groups, size, rng):
    """Each group has an error of its own, which is 20% on average."""
    return rng.binomial(size, rng.beta(1, 4, (groups, 1))) / size


def resampled(losses, rows, rng):
    return losses[rng.integers(len(losses), size=rows)]


def zeros_and_ones(rows, changed, rng):
    outcomes = np.array([[0.0, 1], [1, 0], [0, 0]])
    return outcomes[rng.choice(3, rows, p=np.array([changed, changed, rows - 2 * changed]) / rows)]


def real_tables():
    if path := real_table("select/alpacaeval_judge_marks.csv"):
        losses = 1 - pl.read_csv(path).drop("id").fill_null(0).to_numpy()
        first, second = np.argsort(losses.mean(axis=0))[:2]
        pair, best = losses[:, [first, second]], losses[:, [first]]
        gain = pair[:, 0].mean() - pair[:, 1].mean()
        show("alpacaeval's two best on 300 rows", partial(resampled, pair, 300), gain, draws=1000)
        draw, alpha = partial(resampled, best, len(best)), DELTA / losses.shape[1]
        show("alpacaeval's winner", draw, best.mean(), alpha, draws=1000)
    if path := real_table("select/hanna_ratings.csv"):
        losses = (5 - pl.read_csv(path).drop("id").to_numpy()) / 4
        best = losses[:, [losses.mean(axis=0).argmin()]]
        draw = partial(resampled, best, len(best))
        show("hanna's winner, in ratings", draw, best.mean(), DELTA / losses.shape[1], span=4)


def speed():
    rng = np.random.default_rng(0)
    graded = rng.beta(rng.uniform(2, 4, 1000), 2, (10_000, 1000)).round(2)
    ours, peer = seconds(
        partial(occamkit.select, graded, cells="marks", estimate=False),
        partial(np.sort, graded, axis=None),
        repeats=3,
    )
    what = "select on 10,000 x 1,000 graded marks, times a sort of them"
    report(what, ours / peer, detail=f"({ours:.2f} s)")


def run():
    speed()
    for groups, size in (30, 10), (100, 5), (1000, 2):
        show(f"{groups:,} groups of {size}", partial(of_groups, groups, size), 0.2)
    for rows, changed in (200, 10), (872, 22):
        draw = partial(zeros_and_ones, rows, changed)
        show(f"a 0/1 gain, about {changed} fixed and broken of {rows}", draw, 0.0)
    real_tables()
