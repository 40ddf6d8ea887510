"""Signs that a table breaks what its certificate assumes."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from occamkit.errors import counted, listed, quoted
from occamkit.evidence.measures import Measure
from occamkit.evidence.prevalence import equal_classes
from occamkit.evidence.sample import Sample, totals_by_part
from occamkit.evidence.terms import terms
from occamkit.jobs.common.gaps import gaps_of
from occamkit.jobs.common.prior import CandidatePrior
from occamkit.jobs.common.tables import JobTable
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.logs.tasks import lacks_slices
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.spelling import option
from occamkit.theory.rules import LIKELIHOOD_RULES, Profile, is_fooled

_TELLING_ROWS = 30
# So many rows, on which every other candidate makes so many mistakes.
_TOO_GOOD = ((50, 10), (100, 3))
_FEW_GAPS = 0.1
_CLIMB = 4  # Improvements in a row.
_TELLING_ORDER = 6  # Fewer columns are often in order by chance.


def fooled(
    names: Sequence[str], picks: Mapping[str, int | None], profile: Profile, upper: Floats
) -> Iterator[Note]:
    safest = picks["bound"]
    rules_by_pick: dict[int, list[str]] = {}
    for rule in LIKELIHOOD_RULES:
        suspect = picks.get(rule)
        if (
            suspect is not None
            and safest is not None
            and is_fooled(suspect, safest, profile, upper)
        ):
            rules_by_pick.setdefault(suspect, []).append(rule)
    for suspect, rules in rules_by_pick.items():
        assert safest is not None
        yield Note(
            "fooled",
            f"Do not trust {quoted(names[suspect])}, the pick of {', '.join(rules)}: luck among so "
            f"many candidates can explain its score ({profile.mistakes[suspect]:,.0f} mistakes at "
            f"{profile.bits[suspect]:,.1f} bits). It is not proved worse, but "
            f"{quoted(names[safest])} has a far better certificate.",
        )


def leakage(table: TableInfo, sample: Sample, winner: int) -> Iterator[Note]:
    """On a few rows a good candidate is often perfect. Far ahead of all others, it is suspect."""
    mistakes = floats(sample.totals)
    if table.has_gaps:  # A copy of the labels may lack a few cells.
        gaps = gaps_of(sample)
        mistakes = np.where((mistakes == gaps) & (gaps <= _FEW_GAPS * table.rows), 0, mistakes)
    perfect = [table.names[j] for j in np.flatnonzero(mistakes == 0).tolist()]
    if not perfect or table.cells not in ("predictions", "scores"):
        return
    said = f"Identical to the labels: {listed(perfect, most=3)}."
    if mistakes[winner] == 0 and _is_too_good(table, mistakes):
        advice = (
            "If it is a copy of them, or learned from these rows, pass "
            f"{option('ignore', ','.join(perfect))}."
        )
        yield Note("leakage", f"{said} {advice}", serious=True)
    else:
        yield Note("leakage", f"{said} The certificate assumes that it never saw these rows.")


def _is_too_good(table: TableInfo, mistakes: Floats) -> bool:
    """Whether a perfect column is more likely a stray one than a lucky candidate."""
    if table.named or not mistakes.any():
        return False
    lead = mistakes[mistakes > 0].min()
    return any(table.rows >= rows and lead >= least for rows, least in _TOO_GOOD)


def sorted_by_score(prior: CandidatePrior, profile: Profile, tried: bool) -> Iterator[Note]:
    """Warn where the order, or the user's bits, follow the mistakes too closely for chance.

    ``tried`` says that the user counted the candidates that were tried.
    """
    if prior.kind == "steered":  # Its bits are meant to follow the mistakes, on other rows.
        return
    if prior.kind in ("uniform", "learned"):
        steps = np.diff(profile.mistakes)
        if not tried and (steps <= 0).all() and (steps < 0).sum() >= _CLIMB + (steps == 0).any():
            yield Note(
                "hill-climb",
                "Each column improves on the one before. If a search kept only its improvements, "
                f"give the size of its whole space with {option('tried')}, or fresh rows with "
                f"{option('certify_on')}.",
                serious=True,
            )
        return
    if len(prior.bits) < 3 or np.ptp(prior.bits) == 0:
        return
    if prior.kind == "order":
        steps = np.diff(profile.mistakes)
        rising, falling = int((steps > 0).sum()), int((steps < 0).sum())
        # One column in ten may be out of place: a baseline put first, or a late addition.
        is_sorted = min(rising, falling) * 10 < max(rising, falling)
        what = "The columns are sorted by score, and this prior favours early columns."
    else:
        steps = np.diff(profile.mistakes[np.lexsort((profile.mistakes, prior.bits))])
        is_sorted = bool((steps >= 0).all() and steps.any())
        what = "The candidates with the fewest mistakes have the fewest bits."
    if is_sorted:
        yield Note(
            "sorted",
            f"{what} If you arranged that after seeing the scores, the certificate does not "
            "hold: use the uniform prior.",
            serious=len(np.unique(prior.bits)) >= _TELLING_ORDER,
        )


def constant(table: TableInfo, sample: Sample, winner: int) -> Iterator[Note]:
    """Among marks, a column of one value is more likely a setting, such as a temperature."""
    totals = sample.totals
    if table.cells not in ("marks", "losses") or table.named or len(sample) < _TELLING_ROWS:
        return
    if totals[winner] == 0:
        suspect = _is_too_good(table, floats(sample.totals))
    else:
        losses = next(sample.blocks(np.array([winner]))).losses
        suspect = not sample.binary and np.ptp(losses) == 0 and losses[0, 0] < 1
    if suspect:
        name = table.names[winner]
        yield Note(
            "constant",
            f"{quoted(name)} has the same mark in every row. If it is a setting or a weight, and "
            f"no candidate, pass {option('ignore', name)}.",
            serious=True,
        )


def about_classes(
    table: TableInfo, measures: Sequence[Measure], prevalence: float | None
) -> Iterator[Note]:
    """Faults in the classes of a table that certifies some measures."""
    if not measures or table.answer_source is None:
        return
    if prevalence is None:
        rows = table.answer_source.class_sizes() if table.class_rows is None else table.class_rows
        yield from equal_classes(rows, measures, table.options.positive is not None)
    if (means := [each for each in measures if each.each_class]) and (
        strays := table.answer_source.strays()
    ):
        yield Note(
            "absent-class",
            f"Some answers are {listed(strays, most=3)}, which no row has as its label. If that is "
            f"a class, {means[0].noun} cannot be certified without rows of it: add some, or "
            "measure recall. If it is only a wrong answer, pass "
            f"{option('accept', 'absent-class')}.",
            serious=True,
        )


def never_predicts(table: TableInfo, column: int, matrix: Ints | None) -> Iterator[Note]:
    """Where a class is rare, a candidate that ignores it can still have a high accuracy."""
    if matrix is None or table.answer_source is None:
        return
    rows = matrix.sum(axis=1)
    answers = matrix.sum(axis=0)[:-1]
    if len(ignored := np.flatnonzero((rows > 0) & (answers == 0))):
        classes = listed([table.answer_source.classes[k] for k in ignored.tolist()], most=3)
        yield Note(
            "never-predicts",
            f"{quoted(table.names[column])} never predicts {classes}, the true class of "
            f"{counted(int(rows[ignored].sum()), 'row')}. If those rows matter, use "
            f"{option('measure', 'balanced-accuracy')}, or look at their recall.",
        )


def lacking_slices(job: JobTable) -> Iterator[Note]:
    """A candidate that has no result in some slice."""
    slices = job.table.design.slices
    if slices is None or not job.info.has_gaps:
        return
    if (unknown := job.table.rows.whole().unknown) is None:
        return
    is_gone = totals_by_part(unknown == 1, slices) == slices.sizes[:, None]
    for j in np.flatnonzero(is_gone.any(axis=0))[:1].tolist():
        names = job.slice_names
        yield lacks_slices(job.info.names[j], [names[t] for t in np.flatnonzero(is_gone[:, j])])


def empty_slices(job: JobTable, column: int) -> Iterator[Note]:
    """Slices in which no row counts for a candidate's measure."""
    if not (names := job.slice_names):
        return
    for measure in job.measures:
        is_empty = ~terms(job.table, measure, column).by_slice().units.all(axis=0)
        if is_empty.any():
            what = f"{measure.noun}, in some class," if measure.each_class else measure.noun
            yield Note(
                "empty-slices",
                f"In {listed([names[t] for t in np.flatnonzero(is_empty)])}, no row counts for "
                f"the {what} of {quoted(job.info.names[column])}. That is taken as the worst "
                "result there. Add rows, or merge the slices.",
            )


def growing_groups(job: JobTable) -> Iterator[Note]:
    """Repeated looks are covered only if a later one leaves the earlier groups as they were."""
    groups = job.table.design.groups
    if job.table.design.planned is None or groups is None or groups.names is None:
        return
    in_turn = groups.place[np.flatnonzero(np.diff(groups.place, prepend=-1))]
    if len(returning := np.flatnonzero(np.bincount(in_turn) > 1)):
        yield Note(
            "growing-groups",
            f"The rows of the group {quoted(groups.names[int(returning[0])])} do not stand "
            "together, so a later look may add rows to a group that an earlier one has counted. "
            f"{option('planned_rows')} does not cover that: leave it out, and divide "
            f"{option('delta')} by the number of your looks. If you add only whole groups, pass "
            f"{option('accept', 'growing-groups')}.",
            serious=True,
        )
