"""The Dirichlet bound's margins beside the normal approximation's, and how often each fails."""

import tempfile
from functools import partial

import numpy as np
import polars as pl
from scipy import stats

import occamkit
from benchmarks.harness import OCCAMKIT, real_table, report, seconds, time_and_memory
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


def against_the_exact_gain():
    for rows, fixed, broken in (200, 10, 10), (872, 22, 22), (100, 3, 0):
        marks = {"old": np.arange(rows) >= fixed, "new": np.arange(rows) < rows - broken}
        exact, ours = (
            (found := occamkit.compare(table, old="old", new="new", cells="marks")).gain
            - found.gain_at_least
            for table in (marks, {name: cells.astype(int) for name, cells in marks.items()})
        )
        report(f"{fixed} fixed and {broken} broken of {rows}, times the exact margin", ours / exact)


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


def memory():
    rng, rows = np.random.default_rng(0), 200_000
    labels = rng.integers(1000, size=rows)
    table = {"label": labels, "task": [f"t{n}" for n in rng.integers(500, size=rows)]}
    for j in range(20):
        table[f"m{j}"] = np.where(rng.random(rows) < 0.2, rng.integers(1000, size=rows), labels)
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(table).write_parquet(path := f"{folder}/table.parquet")
        ours, peer = (
            time_and_memory(*OCCAMKIT, "select", path, "--by", "task", "--measure", measure)[1]
            for measure in ("macro-f1", "accuracy")
        )
    what = "macro-F1 of 1,000 classes in 500 slices, times the memory of accuracy"
    report(what, ours / peer, detail=f"({ours:.0f} MB against {peer:.0f} MB)")


def run():
    speed()
    memory()
    for groups, size in (30, 10), (100, 5), (1000, 2):
        show(f"{groups:,} groups of {size}", partial(of_groups, groups, size), 0.2)
    for rows, changed in (200, 10), (872, 22):
        draw = partial(zeros_and_ones, rows, changed)
        show(f"a 0/1 gain, about {changed} fixed and broken of {rows}", draw, 0.0)
    against_the_exact_gain()
    real_tables()
