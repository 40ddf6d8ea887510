"""Whether the results that a certificate rests on cluster or drift with a column of the table."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from occamkit.evidence.confusion import MISS, NEITHER, cells_of, states
from occamkit.evidence.sample import Sample
from occamkit.jobs.common.tables import JobTable
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading import meanings
from occamkit.reading.grid import distinct
from occamkit.reading.layout.roles import OWN_ID
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.signs.patterns import Advice, group_or_accept, one_row_each, patterns_in
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

_RAREST = 2
_CANDIDATES = 8  # Their mean error shows hard rows more clearly than one candidate's does.


def in_losses(
    table: TableInfo,
    sample: Sample,
    winner: int,
    baseline: int | None = None,
    *,
    can_group: bool = True,
    can_slice: bool = True,
) -> Iterator[Note]:
    """The keywords say which remedies the job can offer."""
    if not table.context:
        return
    own = _by_row(sample, np.array([winner]))
    count = len(table.names)
    results = {"the winner's error" if count > 1 else "the candidate's error": own}
    if count > 1:
        some = np.arange(0, count, -(-count // _CANDIDATES))
        results["the candidates' mean error"] = _by_row(sample, some)
    if baseline is not None:
        results["the gain on the baseline"] = _by_row(sample, np.array([baseline])) - own
    yield from _in_results(table, results, can_group, can_slice)


def in_gains(table: TableInfo, sample: Sample, old: int, new: int) -> Iterator[Note]:
    """A change may hurt a few users, whose rows are on the whole no harder than the others."""
    if table.context:
        gains = _by_row(sample, np.array([old])) - _by_row(sample, np.array([new]))
        yield from _in_results(table, {"the gain": gains}, True, True)


def in_classes(job: JobTable, column: int, old: int | None = None) -> Iterator[Note]:
    """The rows that count for a measure may be too few to show in the error of all.

    With an ``old`` candidate, it is the gain on that one that matters.
    """
    table = job.info
    if not table.context or table.answer_source is None:
        return
    for measure in job.measures:
        blocks = [*table.answer_source.blocks(np.array([column] if old is None else [column, old]))]
        classes = [job.table.positive] if measure.of_one_class else []
        if measure.each_class:
            sizes = np.bincount(np.concatenate([each.labels for each in blocks]))
            classes = np.argsort(sizes, kind="stable")[:_RAREST].tolist()
        for positive in classes:
            cells = np.concatenate([cells_of(each, positive) for each in blocks])
            state = states(measure, at_best=False)[cells]
            counted = state[:, 0] != NEITHER
            lost = floats(state[counted] == MISS)
            what = f"the error for {measure.noun}"
            if old is not None:
                lost, what = lost[:, 1:] - lost[:, :1], f"the gain in {measure.noun}"
            if counted.any():
                yield from _in_results(
                    table, {what: lost[:, 0]}, measure.is_monotone, False, counted
                )


def _in_results(
    table: TableInfo,
    results: Mapping[str, Floats],
    can_group: bool,
    can_slice: bool,
    rows: Bools | None = None,
) -> Iterator[Note]:
    """``results`` have a value for each of the ``rows``, under what they are called."""

    def some(cells: pl.Series) -> pl.Series:
        return cells if rows is None else cells.filter(rows)

    groups, slices = (
        None if by is None else distinct(some(by))[0] for by in (table.groups, table.slices)
    )
    for name in table.context:
        if not meanings.is_asked(name):
            advice = one_row_each(name)
            if name == OWN_ID and table.options.by is not None:
                averaging = f"pass {option('ignore', table.options.by)} in place of {option('by')}"
                advice = Advice(f"{averaging}, so that the rows of one example are averaged")
            elif can_group:
                advice = group_or_accept(name, by=can_slice and table.slices is None)
            yield from patterns_in(
                Values.of(name, some(table.context[name])), results, groups, slices, advice
            )


def _by_row(sample: Sample, columns: Ints) -> Floats:
    """The mean loss of some candidates on each row."""
    blocks = sample.blocks(columns)
    return floats(np.concatenate([block.losses.mean(axis=1) for block in blocks]))
