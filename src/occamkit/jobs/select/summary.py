"""From a pick and its claims to the result."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from occamkit.evidence.claims import Qualification
from occamkit.evidence.prevalence import prevalence_clause
from occamkit.jobs.common.few_labels import judge_in
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.select.certifying import SameRows, Statements
from occamkit.jobs.select.classes import by_class
from occamkit.jobs.select.estimate import estimate_error
from occamkit.jobs.select.picking import Pick
from occamkit.jobs.select.result import Candidate, Requirements, Selection, SelectionClaims, Winner
from occamkit.jobs.select.stating import baseline_of, known, score_of, stated
from occamkit.notes import Note, cleared
from occamkit.reading.losses.outcomes import TableInfo


def summary(
    rows: SameRows,
    picked: Pick,
    said: Statements,
    required: Requirements | None,
    qualifications: tuple[Qualification, ...],
    notes: Sequence[Note],
    certifying: TableInfo,
    reading: str,
    call: str,
) -> Selection:
    job, info, options, prior = rows.job, rows.job.info, rows.options, rows.prior
    warnings, accepted = cleared(notes, options.accept)
    listed = _listed(job, picked, said)
    order = np.lexsort((picked.profile.bits, picked.profile.mistakes, picked.merit))
    best = listed[picked.winner]
    digest = hashlib.sha256("\0".join(info.names).encode())
    digest.update(job.table.rows.fingerprint())
    guess, confusion = by_class(job, options.goal, picked.matrix)
    return Selection(
        reading=reading,
        rows=info.rows,
        groups=None if info.groups is None else job.table.design.units,
        streamed=info.streamed,
        candidates=len(info.names),
        tried=prior.tried,
        cells=info.cells,
        rule=options.rule,
        prior=prior.name,
        noise=options.noise,
        penalty=float(options.penalty),
        seed=int(options.seed),
        winner=Winner(best.name, best.mistakes, best.error, best.bits),
        certificate=said.certificate.assuming([*prevalence_clause(options.prevalence), *accepted]),
        estimate=said.certificate.error if said.certificate.fresh else _estimate(rows, picked),
        contenders=None if said.best is None else said.best.contenders,
        baseline=None if said.gain is None else baseline_of(said.gain),
        picks={
            rule: None if j is None else info.names[j] for rule, j in picked.picks.by_rule.items()
        },
        table=tuple(listed[j] for j in order.tolist()),
        warnings=warnings,
        _call=call,
        _digest=digest.hexdigest(),
        _claims=SelectionClaims(said.level, qualifications, said.best, said.gain),
        _is_graded=not job.table.units.binary,
        measure=score_of(said.level),
        scale=info.options.units,
        by=info.options.by or certifying.folds,
        slices=said.slices,
        positive=job.positive,
        requirements=required,
        threshold=best.threshold,
        guess=guess,
        confusion=confusion,
        planned_rows=options.planned_rows,
        prevalence=options.prevalence,
        folds=None if certifying.folds is None else len(said.slices),
        runs=certifying.runs,
        labelled=info.labelled,
        judge=judge_in(job.table, info.options.units, rows.each.of(picked.winner), picked.winner),
    )


def _estimate(rows: SameRows, picked: Pick) -> float | None:
    job, info, options = rows.job, rows.job.info, rows.options
    if not (options.estimate and options.by_mistakes) or info.streamed or job.slice_names:
        return None
    if info.labelled is not None:
        return None
    if rows.prior.tried != len(info.names) + info.left_out:
        return None  # Luck among candidates that are not in the table cannot be resampled.
    units = job.table.units.whole()
    rule = options.rule if units.binary or options.rule != "bound" else "orb"
    settings = options.settings(info.classes)
    return estimate_error(units, picked.profile, picked.winner, rule, settings, options.seed)


def _listed(job: JobTable, picked: Pick, said: Statements) -> list[Candidate]:
    """In the order of the table's columns."""
    table = job.table
    blank = [None] * len(job.info.names)
    weights, costs, thresholds = (
        blank if values is None else values.tolist()
        for values in (picked.picks.weights, picked.costs, picked.thresholds)
    )
    errors = table.design.as_loss(table.units.totals / table.design.units)
    # A table's own marks may be a judge's, and what is reported is what people would say.
    mistakes = table.rows.totals if table.design.labels is None else errors * table.design.rows
    columns: list[Any] = [
        mistakes.tolist(),
        errors.tolist(),
        said.bits.tolist(),
        known(said.upper),
        weights,
        *stated(said.limits, job.info.options.units),
        blank if said.ranks is None else map(tuple, said.ranks.tolist()),
        costs,
        thresholds,
    ]
    return list(map(Candidate, job.info.names, *columns))
