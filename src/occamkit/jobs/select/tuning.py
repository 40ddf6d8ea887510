"""Each candidate's best threshold on its scores.

Recall only falls as the threshold rises, and so does its bound. So if any unfit threshold passes,
the first unfit one does too: a requirement on recall, or on specificity, pays for no thresholds.
Any other pays the bits of the threshold. Different thresholds can be unfit for different reasons,
so the requirements that do not pay share delta, with each other and with the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from occamkit.evidence.answers import AnswerSource
from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.qualifying import RequirementLimits
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.terms import Terms
from occamkit.evidence.threshold_losses import ThresholdLosses
from occamkit.jobs.common.tables import JobTable, check_size
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.picking import eligible, in_order
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.losses.outcomes import Outcomes, TableInfo
from occamkit.theory.cuts import cuts_for
from occamkit.theory.rules import Profile

# To be picked, every threshold is charged alike, so that a round one has no advantage.
_TYPICAL_BITS = 8.0


class Tuned(NamedTuple):
    """For each candidate: its threshold, that one's bits, and the bound that it is picked by."""

    thresholds: Floats
    bits: Floats
    merit: Floats
    required: RequirementLimits | None


def tune(
    job: JobTable, each: Budget, wanted: Sequence[Requirement], options: SelectOptions
) -> Tuned:
    found = [_tune_one(job, j, each.of(j), wanted, options) for j in range(len(job.info.names))]
    thresholds, bits, merit, of_each = zip(*found, strict=True)
    required = RequirementLimits(*map(np.hstack, zip(*of_each, strict=True))) if wanted else None
    return Tuned(np.hstack(thresholds), np.hstack(bits), np.hstack(merit), required)


def _tune_one(
    job: JobTable,
    column: int,
    budget: Budget,
    wanted: Sequence[Requirement],
    options: SelectOptions,
) -> Tuned:
    answers, design = job.info.answers, job.table.design
    assert answers is not None
    assert answers.given is not None
    scores = answers.given[:, column]
    cuts = cuts_for(answers.probabilities).among(scores)
    check_size(job.info, design, 2 * len(cuts.values), "thresholds")
    reached = cuts.values.searchsorted(scores, "right")

    @cache
    def at_each_cut(measure: Measure) -> Terms:
        losses = ThresholdLosses(measure, design, answers.labels, reached, len(cuts.values))
        return Terms.of_losses(losses)

    required = None
    is_free = np.array([one.measure.is_monotone for one in wanted], bool)
    shared = budget.among(int(is_free.sum() + (~is_free).any()))
    of_wanted = [at_each_cut(one.measure) for one in wanted]
    if wanted:
        budgets = [shared if pays_none else shared.plus(cuts.bits) for pays_none in is_free]
        required = RequirementLimits.of(wanted, of_wanted, budgets, are_thresholds=True)
    allowed = np.flatnonzero(eligible(required, len(cuts.values)))
    goal = at_each_cut(options.goal).at(allowed).detailed_for()
    merit = upper_limits(goal, budget.plus(_TYPICAL_BITS))
    profile = Profile(at_each_cut(ACCURACY).observed()[allowed], cuts.bits[allowed], len(scores))
    best = in_order(merit if options.rule == "bound" else goal.observed(), profile)[:1]
    chosen = allowed[best]
    if required is not None:
        required = required.at(chosen)
        _show_what_is_paid_for(required, wanted, of_wanted, chosen, shared.plus(cuts.bits[chosen]))
    return Tuned(cuts.values[chosen], cuts.bits[chosen], merit[best], required)


def _show_what_is_paid_for(
    required: RequirementLimits,
    wanted: Sequence[Requirement],
    of_wanted: Sequence[Terms],
    chosen: Ints,
    paid: Budget,
) -> None:
    """Without the threshold's bits, a target is certified, but no bound on either side of it."""
    for n, one in enumerate(wanted):
        if not one.measure.is_monotone:
            continue
        if required.met[n, 0]:
            required.shown[n] = one.limit
        else:
            at_the_cut = of_wanted[n].at(chosen)
            required.shown[n] = RequirementLimits.of([one], [at_the_cut], [paid]).upper[0]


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
    return replace(table, losses=losses, answers=answers, answer_source=AnswerSource.of(answers))
