"""A model's figures in parts: the risk of each leaf or band, and the measures of each group.

The parts and their two sides share the budget, so all the limits of one table hold together.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from occamkit.errors import listed, quoted
from occamkit.evidence.answers import Answers
from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import limits
from occamkit.evidence.measures import MEASURES
from occamkit.evidence.terms import terms
from occamkit.models.assessment import Breakdown, Range, Risk, Slice
from occamkit.models.measuring import Measured, table_of
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints

_CELLS_AT_ONCE = 2**22


def risks(measured: Measured, part: Ints, parts: int, budget: Budget) -> Iterator[Risk]:
    """``budget`` pays for the choice of the parts, and ``part`` is each row's, counted from 0.

    A part's risk is the precision of a classifier that flags just that part. So groups and a
    prevalence count as they do for precision.
    """
    rows = measured.rows
    labels, part = measured.data.labels[rows], part[rows]
    happens = (
        labels != measured.said[rows] if measured.positive is None else labels == measured.positive
    )
    design, sizes = measured.design(rows), np.bincount(part, minlength=parts)
    step = max(_CELLS_AT_ONCE // len(rows), 1)
    for first in range(0, parts, step):
        some = np.arange(first, min(first + step, parts))
        answers = Answers(("", ""), happens.astype(np.int8), (part[:, None] == some).view(np.int8))
        own = terms(table_of(answers, design, 1), MEASURES["precision"])
        found = limits(own, budget.among(2 * parts))
        for entry, size in enumerate(sizes[some].tolist()):
            seen = 1 - float(found.observed[entry])
            least, most = 1 - float(found.upper[entry]), 1 - float(found.lower[entry])
            yield Risk(None if not size or math.isnan(seen) else seen, least, most, size)


def breakdown(measured: Measured, names: Sequence[str]) -> Breakdown | None:
    """The measures of these ``names`` for each value of the column ``by``, if there is one."""
    if (by := measured.data.by) is None:
        return None
    budget = measured.budget.among(2 * len(by.words))
    slices = []
    for place, word in enumerate(by.words):
        rows = measured.rows[by.place[measured.rows] == place]
        own = replace(measured, rows=rows, budget=budget)
        slices.append(Slice(word, len(rows), {name: own.between(MEASURES[name]) for name in names}))
    gaps = {name: _gap([each.measures[name] for each in slices]) for name in names}
    return Breakdown(by.name, tuple(slices), gaps)


def _gap(ranges: Sequence[Range]) -> Range:
    pairs = list(permutations(ranges, 2))
    seen = [each.observed for each in ranges if each.observed is not None]
    return Range(
        max(seen) - min(seen) if len(seen) > 1 else None,
        max(math.nextafter(max(a.at_least - b.at_most for a, b in pairs), -1), 0.0),
        min(math.nextafter(max(a.at_most - b.at_least for a, b in pairs), 2), 1.0),
    )


def unmeasured(by: Breakdown | None, positive: object) -> Iterator[Note]:
    """The groups in which no certifying row counts for a measure, with the cause."""
    if by is None:
        return
    causes = {
        "recall": f"is of the class {quoted(positive)}",
        "specificity": f"is of another class than {quoted(positive)}",
    }
    for name, cause in causes.items():
        found = [each for each in by.groups if name in each.measures]
        if lacking := [each.name for each in found if each.measures[name].observed is None]:
            yield Note(
                "empty-group",
                f"Where {quoted(by.column)} is {listed(lacking)}, none of the rows that certify "
                f"{cause}. So the {name} there is unknown, and its gap may be as wide as any. "
                "Merge small groups, or bring more rows.",
            )
