"""The signs that a pick, or the rows that certify it, break what the certificate assumes."""

from collections.abc import Iterator

from occamkit.jobs.common import cautions, patterns
from occamkit.jobs.common.prior import CandidatePrior
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.select.certifying import SameRows
from occamkit.jobs.select.gaps import decided_by_gaps
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.picking import Pick
from occamkit.notes import Note
from occamkit.reading.losses.outcomes import TableInfo


def in_picking(rows: SameRows, picked: Pick, certifying: TableInfo) -> Iterator[Note]:
    job, info, winner = rows.job, rows.job.info, picked.winner
    yield from cautions.fooled(info.names, picked.picks.by_rule, picked.profile, picked.merit)
    yield from cautions.leakage(info, job.table.rows, winner)
    yield from cautions.constant(info, job.table.rows, winner)
    yield from cautions.lacking_slices(job)
    yield from cautions.never_predicts(info, winner, picked.matrix)
    yield from cautions.empty_slices(job, winner)
    yield from decided_by_gaps(rows, picked.profile, winner, picked.required, picked.costs)
    yield from cautions.about_classes(certifying, job.measures, rows.options.prevalence)


def in_same_rows(
    job: JobTable, prior: CandidatePrior, picked: Pick, baseline: int | None, options: SelectOptions
) -> Iterator[Note]:
    are_counted = options.tried is not None or job.info.is_grid
    yield from cautions.sorted_by_score(prior, picked.profile, are_counted)
    yield from _in_certifying_rows(job, picked.winner, baseline)


def in_fresh_rows(job: JobTable, winner: int, baseline: int | None) -> Iterator[Note]:
    for note in _in_certifying_rows(job, winner, baseline):
        yield note.prefixed("In the fresh rows: ")


def _in_certifying_rows(job: JobTable, winner: int, baseline: int | None) -> Iterator[Note]:
    yield from cautions.growing_groups(job)
    if baseline is not None:
        yield from cautions.empty_slices(job, baseline)
    yield from patterns.in_losses(job.info, job.table.rows, winner, baseline)
    yield from patterns.in_classes(job, winner)
