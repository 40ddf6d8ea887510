"""From a race's standing to its result."""

from collections.abc import Iterator

import numpy as np

from occamkit.evidence.basis import Basis
from occamkit.jobs.race.result import Lead, Race, Runner
from occamkit.jobs.race.standing import Marks, Standing
from occamkit.jobs.race.statements import RaceStatements
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints
from occamkit.scale import Scale

_POINTS = 80
_CURVES = 150
_TELLING_ROWS = 30


def summary(
    standing: Standing,
    marks: Marks,
    basis: Basis,
    notes: tuple[Note, ...],
    stopped: str | None,
    cause: str | None,
) -> Race:
    plan = standing.plan
    said = RaceStatements(standing, marks)
    seen = standing.seen
    status = np.full(len(seen), "dropped", object)
    status[said.contenders] = np.where(seen[said.contenders] == standing.rows, "running", "parked")
    dropped = np.flatnonzero(status == "dropped")
    order = np.append(said.contenders, dropped[np.lexsort((said.totals[dropped], -seen[dropped]))])
    totals = said.totals.tolist()
    rows = seen.tolist()
    table = tuple(
        Runner(plan.names[j], status[j], rows[j], totals[j], totals[j] / rows[j])
        for j in order.tolist()
    )
    lead = None
    if (baseline := plan.baseline_place) is not None:
        gain, least = said.gain_over(baseline)
        lead = Lead(plan.names[baseline], least > 0, gain, least)
    return Race(
        winner=table[0],
        certificate=said.certificate(basis),
        contenders=tuple(row.name for row in table[: len(said.contenders)]),
        within=said.within(),
        baseline=lead,
        calls=marks.calls,
        full_calls=marks.known.size,
        finished=stopped is None,
        stopped=stopped,
        cause=cause,
        rows=standing.rows,
        planned=plan.planned,
        candidates=len(table),
        graded=plan.graded,
        park=plan.park,
        seed=plan.seed,
        table=table,
        warnings=(*notes, *_all_alike(standing, marks)),
        _curves=_curves(marks, order, seen),
        scale=Scale() if plan.graded and basis.unit == "row" else None,
    )


def _all_alike(standing: Standing, marks: Marks) -> Iterator[Note]:
    rows = int(standing.seen.min())
    if (
        len(marks.losses) > 1
        and rows >= _TELLING_ROWS
        and not np.ptp(marks.losses[:, :rows], 0).any()
    ):
        said = "All the candidates get the very same marks. Does the evaluation use the candidate?"
        yield Note("duplicates", said)


def _curves(marks: Marks, order: Ints, seen: Ints) -> tuple[Ints, Floats]:
    """For the first candidates of the table. Each curve has a point at its last row."""
    shown = order[:_CURVES]
    rows = np.union1d(np.geomspace(1, seen.max(), _POINTS).round().astype(np.intp), seen[shown])
    errors = np.full((len(shown), len(rows)), np.nan)
    for curve, j in zip(errors, shown.tolist(), strict=True):
        own = rows[rows <= seen[j]]
        curve[: len(own)] = marks.losses[j, : seen[j]].cumsum()[own - 1] / own
    return rows, errors
