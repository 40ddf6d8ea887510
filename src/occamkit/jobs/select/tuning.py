"""Each candidate's best threshold on its scores.

Recall only falls as the threshold rises, and so does its bound. So if any unfit threshold passes,
the first unfit one does too: a requirement on recall, or on specificity, pays for no thresholds.
Any other pays the bits of the threshold. Different thresholds can be unfit for different reasons,
so the requirements that do not pay share delta, with each other and with the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.confusion import Confusion, check_size
from occamkit.evidence.exam import Exam
from occamkit.evidence.gauge import Gauge
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.shares import Shares
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.picking import eligible, in_order
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.losses.outcomes import Outcomes, TableInfo
from occamkit.reading.losses.said import AnswerSource
from occamkit.theory.cuts import cuts_for
from occamkit.theory.rules import Profile

# To be picked, every threshold is charged alike, so that a round one has no advantage.
_TYPICAL_BITS = 8.0


class Tuned(NamedTuple):
    """For each candidate: its threshold, that one's bits, and the bound that it is picked by."""

    thresholds: Floats
    bits: Floats
    merit: Floats
    exam: Exam | None


def tune(
    gauge: Gauge, each: Budget, wanted: Sequence[Requirement], options: SelectOptions
) -> Tuned:
    found = [
        _tune_one(gauge, j, each.of(j), wanted, options) for j in range(len(gauge.table.names))
    ]
    thresholds, bits, merit, exams = zip(*found, strict=True)
    exam = Exam(*map(np.hstack, zip(*exams, strict=True))) if wanted else None
    return Tuned(np.hstack(thresholds), np.hstack(bits), np.hstack(merit), exam)


def _tune_one(
    gauge: Gauge, column: int, budget: Budget, wanted: Sequence[Requirement], options: SelectOptions
) -> Tuned:
    answers = gauge.table.answers
    assert answers is not None
    assert answers.given is not None
    scores = answers.given[:, column]
    cuts = cuts_for(answers.probabilities).among(scores)
    confusion = _at_cuts(gauge, cuts.values.searchsorted(scores, "right"), len(cuts.values))

    def shares(measure: Measure) -> Shares:
        return Shares.of_classes(confusion, measure, positive=1, prevalence=gauge.prevalence)

    exam, free = None, np.array([one.measure.is_monotone for one in wanted], bool)
    shared = budget.among(int(free.sum() + (~free).any()))
    if wanted:
        budgets = [shared if pays_none else shared.plus(cuts.bits) for pays_none in free]
        exam = Exam.of(wanted, [shares(one.measure) for one in wanted], budgets)
    allowed = np.flatnonzero(eligible(exam, len(cuts.values)))
    goal, mistakes = shares(options.goal).of(allowed), shares(ACCURACY).observed[allowed]
    merit = goal.upper(budget.plus(_TYPICAL_BITS))
    profile = Profile(mistakes, cuts.bits[allowed], len(scores))
    best = in_order(merit if options.rule == "bound" else goal.observed, profile)[:1]
    chosen = allowed[best]
    if exam is not None:
        exam = exam.at(chosen)
        # Without the threshold's bits, the target is certified, but no bound beyond it.
        exam.shown[free[:, None] & exam.met] = exam.limits[free[:, None] & exam.met]
        for n in np.flatnonzero(free & ~exam.met[:, 0]).tolist():
            paid = shares(wanted[n].measure).of(chosen), shared.plus(cuts.bits[chosen])
            exam.shown[n] = Exam.of([wanted[n]], [paid[0]], [paid[1]]).upper[0]
    return Tuned(cuts.values[chosen], cuts.bits[chosen], merit[best], exam)


def _at_cuts(gauge: Gauge, reached: Ints, cuts: int) -> Confusion:
    """The counts at each threshold, from how many of them each row's score has ``reached``."""
    assert gauge.table.answers is not None
    stratum, slices = gauge.table.answers.labels.astype(np.intp), 1
    if gauge.slices:
        stratum, slices = stratum + 2 * gauge.slices.place, len(gauge.slices.names)
    check_size(gauge.table, slices * 2 * cuts, "thresholds")
    counts = np.bincount(stratum * (cuts + 1) + reached, minlength=slices * 2 * (cuts + 1))
    below = counts.reshape(slices, 2, cuts + 1).cumsum(axis=-1)
    rows, below = below[..., -1:], below[..., :-1]
    right = np.stack([below[:, 0], (rows - below)[:, 1]], axis=1)
    said = np.stack([below.sum(axis=1), (rows - below).sum(axis=1)], axis=1)
    return Confusion(rows, right, np.zeros_like(right), np.zeros_like(right), said)


def cut_at(table: TableInfo, names: Sequence[str], thresholds: Floats) -> Outcomes:
    """The table, with the candidates of these names answering positive from their thresholds on."""
    assert isinstance(table, Outcomes)
    assert table.answers is not None
    assert table.answers.given is not None
    by_name = dict(zip(names, thresholds.tolist(), strict=True))
    cuts = floats([by_name.get(name, np.nan) for name in table.names])
    predictions = np.where(np.isnan(cuts), table.answers.predictions, table.answers.given >= cuts)
    answers = table.answers._replace(predictions=predictions, scores=None)
    losses = predictions != answers.labels[:, None]
    return replace(table, losses=losses, answers=answers, said=AnswerSource.of(answers))
