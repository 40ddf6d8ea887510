"""A race on a table that one already has, to see what it would have saved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from occamkit.errors import OccamError, counted
from occamkit.evidence.basis import Raced
from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.terms import terms
from occamkit.jobs.common import cautions, gaps, patterns
from occamkit.jobs.common.prior import CandidatePrior, bits_beside
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.race.entries import Entries
from occamkit.jobs.race.options import RaceOptions
from occamkit.jobs.race.result import FullTable, Race
from occamkit.jobs.race.running import run
from occamkit.notes import Note, cleared
from occamkit.numerics.arrays import floats
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.losses.outcomes import read_outcomes
from occamkit.reading.options import ReadOptions
from occamkit.sharing import shareable
from occamkit.theory.rules import Profile


def replay(paths: Sequence[Path], reading: ReadOptions, options: RaceOptions) -> Race:
    reading.check_positive()
    table = read_outcomes(list(paths), None, replace(reading, accept=options.accept))
    cleared(table.notes, options.accept)
    if table.folds is not None:
        raise cannot_combine(table.dependence, "A race is certified only on independent rows.")
    if table.left_out:
        raise OccamError(
            f"A race needs every candidate that was tried, but {table.source} has "
            f"{counted(table.left_out, 'column')} left out that may be one. Remove it from "
            "the table if it is none."
        )
    job = JobTable.of(table, table.sample)
    count = len(table.names)
    sample = job.table.units.whole()
    options = replace(options, graded=options.graded or not sample.binary)
    units = sample.ordered().tolist()
    found = run(
        Entries(table.names, range(count), [""] * count),
        Entries([*map(str, units)], units, [""] * len(units), table.notes),
        lambda candidate, row: 1 - sample.losses.item(row, candidate),
        options,
        basis=job.basis(Raced(options.baseline is not None, table.has_gaps, alone=count == 1)),
    )
    best = int(np.argmin(sample.totals))
    total = sample.totals[best]
    budget = Budget(options.delta).among(count)
    upper = float(upper_limits(terms(job.table, ACCURACY, best), budget)[0])
    full = FullTable(table.names[best], float(total / len(sample)), upper)
    winner = table.names.index(found.winner.name)
    doubts = (*_doubts(paths, job, winner),)
    notes, accepted = cleared((*doubts, *found.warnings), options.accept)
    found = replace(found, certificate=found.certificate.assuming(accepted))
    found = replace(found, reading=table.reading, full_table=full, warnings=notes)
    return shareable(replace(found, scale=reading.units), list(paths))


def _doubts(paths: Sequence[Path], job: JobTable, winner: int) -> Iterator[Note]:
    """Those that ``select`` would have about the same table."""
    table = job.info
    sample = job.table.rows
    units = job.table.units
    count = len(job.info.names)
    profile = Profile(floats(units.totals), np.zeros(count), len(units), table.classes)
    yield from cautions.leakage(table, sample, winner)
    yield from cautions.constant(table, sample, winner)
    yield from gaps.mostly_missing(table, sample)
    yield from gaps.better_elsewhere(job, ACCURACY, winner)
    yield from patterns.in_losses(table, sample, winner, can_slice=False)
    uniform = CandidatePrior("uniform", "uniform", profile.bits, count)
    for note in cautions.sorted_by_score(uniform, profile, tried=False):
        yield note.prefixed("A race cannot allow for this, but occamkit select can. ")
    if (path := bits_beside(paths, table.names)) is not None:
        said = (
            f"{path.name}, beside the table, gives bits for these candidates, and a race has none."
        )
        yield Note("bits", f"{said} Use occamkit select.", serious=True)
