"""The winner's result as people state it: as an accuracy, or as a score on their scale."""

import numpy as np

from occamkit.certify.budget import Budget
from occamkit.certify.means import interval, intervals
from occamkit.certify.sample import Sample
from occamkit.certify.slices import Slices
from occamkit.scale import Scale
from occamkit.selection.result import Measure, Slice


def measured(
    sample: Sample, slices: Slices | None, column: int, budget: Budget, scale: Scale | None
) -> tuple[Measure, tuple[Slice, ...]]:
    """Overall, which with slices is the mean over them, and in each slice."""
    name, units = "score" if scale else "accuracy", scale or Scale()
    weighed = sample if slices is None else slices.balanced
    limits = sorted(map(units.score, interval(sample, column, budget, slices)))
    whole = Measure(name, units.score(weighed.totals[column] / len(sample)), *limits)
    if slices is None:
        return whole, ()
    parts = list(slices.each(np.array([column])))
    found = zip(slices.names, slices.rows.tolist(), parts, intervals(parts, budget), strict=True)
    return whole, tuple(
        Slice(title, rows, units.score(part.totals[0] / len(part)), *sorted(map(units.score, ends)))
        for title, rows, part, ends in found
    )
