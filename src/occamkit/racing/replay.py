"""A race on a table that one already has, to see what it would have saved."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from occamkit.certify.basis import Basis, Raced
from occamkit.certify.budget import Budget
from occamkit.certify.cautions import constant, decided_by_gaps
from occamkit.certify.means import bound_for
from occamkit.certify.sample import InMemory
from occamkit.errors import OccamError, counted
from occamkit.notes import cleared
from occamkit.racing.entries import Entries
from occamkit.racing.options import RaceOptions
from occamkit.racing.result import FullTable, Race
from occamkit.racing.running import run
from occamkit.tables.losses.outcomes import read_outcomes
from occamkit.tables.options import ReadOptions


def replay(paths: Sequence[Path], reading: ReadOptions, options: RaceOptions) -> Race:
    reading.check_positive()
    table = read_outcomes(list(paths), None, reading)
    if table.left_out:
        raise OccamError(
            f"A race needs every candidate that was tried, but {table.source} has "
            f"{counted(table.left_out, 'column')} left out that may be one. Remove it from "
            "the table if it is none."
        )
    sample, count = InMemory.of(table), len(table.names)
    options = replace(options, graded=options.graded or not sample.binary)
    units = sample.ordered().tolist()
    found = run(
        Entries(table.names, range(count), [""] * count),
        Entries([*map(str, units)], units, [""] * len(units), table.notes),
        lambda candidate, row: 1 - sample.losses.item(row, candidate),
        options,
        basis=Basis.of(
            Raced(options.baseline is not None, table.has_gaps), table, not options.graded
        ),
    )
    best = int(np.argmin(sample.totals))
    total, budget = sample.totals[best], Budget(options.delta).among(count)
    upper = float(bound_for(sample, best).upper(total, len(sample), budget))
    full = FullTable(table.names[best], float(total / len(sample)), upper)
    winner = table.names.index(found.winner.name)
    doubts = (*decided_by_gaps(table, sample, winner), *constant(table, sample, winner))
    notes, accepted = cleared((*doubts, *found.warnings), options.accept)
    found = replace(found, certificate=found.certificate.assuming(accepted))
    return replace(
        found, reading=table.reading, scale=reading.units, full_table=full, warnings=notes
    )
