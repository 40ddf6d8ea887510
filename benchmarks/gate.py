"""The rows that the gate needs, beside the normal approximation; and the time that it takes."""

import math
from functools import partial

import numpy as np
import polars as pl
from scipy import stats

import occamkit
from benchmarks.harness import report, seconds
from occamkit.jobs.compare.deciding import decide
from occamkit.jobs.compare.options import CompareOptions
from occamkit.reading.losses.outcomes import read_outcomes
from occamkit.reading.options import ReadOptions
from occamkit.theory.exact_gain import least_gain

DELTA = 0.05
Z = stats.norm.isf(DELTA)


def normal_bound(wins, defeats, rows):
    return (wins - defeats - Z * np.sqrt(wins + defeats - (wins - defeats) ** 2 / rows)) / rows


def exact_bound(wins, defeats, rows):
    return least_gain(wins, defeats, rows, -math.log(DELTA))


def chance_of_passing(bound, rows, gain, differ, margin):
    """Summed over the outcomes. For each number of rows that differ, a search finds the wins."""
    changed = np.arange(*(int(stats.binom.ppf(q, rows, differ)) for q in (1e-4, 1 - 1e-4)))
    total, wins = 0.0, 0
    for d in changed.tolist():
        wins = max(wins - 1, 0)
        while wins <= d and bound(wins, d - wins, rows) <= -margin:
            wins += 1
        share = (differ + gain) / 2 / differ
        total += stats.binom.pmf(d, rows, differ) * stats.binom.sf(wins - 1, d, share)
    return total


def rows_needed():
    for margin in 0.01, 0.02:
        for differ in 0.02, 0.05, 0.1:
            ours = occamkit.plan(margin, differ=differ).rows
            normal = math.ceil(differ * ((Z + stats.norm.ppf(0.8)) / margin) ** 2)
            false = [
                chance_of_passing(bound, rows, -margin, differ, margin)
                for bound, rows in ((exact_bound, ours), (normal_bound, normal))
            ]
            power = chance_of_passing(exact_bound, ours, 0, differ, margin)
            detail = (
                f"({ours:,} rows against {normal:,}; false passes {false[0]:.1%} against "
                f"{false[1]:.1%}; an equal candidate passes {power:.0%})"
            )
            report(
                f"margin {margin}, {differ:.0%} differ, times the rows",
                ours / normal,
                detail=detail,
            )


def timing():
    """Once the table is read. The peer is one sort of a million numbers."""
    rng = np.random.default_rng(0)
    peer = partial(np.sort, rng.random(10**6))
    for rows, graded, slices in (
        (872, 0, 0),
        (20_000, 0, 0),
        (10**6, 0, 0),
        (10**6, 1, 0),
        (14_000, 0, 57),
    ):
        cells = rng.integers(5 if graded else 2, size=(rows, 2)) / (4 if graded else 1)
        frame = pl.DataFrame(cells, ["a", "b"]).with_columns(
            task=rng.integers(slices or 1, size=rows)
        )
        table = read_outcomes(
            frame,
            None,
            ReadOptions(cells="marks", candidates=["a", "b"], by="task" if slices else None),
        )
        options = CompareOptions(each=bool(slices))
        ours, sort = seconds(partial(decide, table, table.sample, 0, 1, options, ""), peer)
        what = f"{rows:,} {'ratings' if graded else 'marks'}{' in 57 slices, each' * bool(slices)}"
        report(f"{what}, times the sort", ours / sort, detail=f"({ours:.2f} s)")


def run():
    timing()
    rows_needed()
