"""The rows on which two candidates differ."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from occamkit.evidence.confusion import MISS, NEITHER, cells_of, states
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.numerics.arrays import Bools, floats
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.scale import Scale


def rows_that_count(
    table: Table, measure: Measure, old: int, new: int
) -> Iterator[tuple[InMemory, Bools | None]]:
    """The two candidates' losses on the rows that count for either, and flags for those rows.

    For a measure about one class, an answer is wrong only if it is wrong about that class.
    """
    both = np.array([old, new])
    if not measure.of_one_class:
        yield from ((pair, None) for pair in table.rows.blocks(both))
        return
    assert table.answers is not None
    for answers in table.answers.blocks(both):
        cells = cells_of(answers, table.positive)
        kept = np.asarray((states(measure, at_best=False)[cells] != NEITHER).any(axis=1))
        is_wrong = states(ACCURACY, at_best=False)[cells[kept]] == MISS
        yield (
            InMemory(is_wrong, answers.predictions[kept] < 0 if table.rows.has_unknown else None),
            kept,
        )


def _kinds(pair: InMemory) -> tuple[Bools, Bools, Bools]:
    """The rows that were fixed, those that were broken, and those that lack a result."""
    old, new = pair.losses.T
    missing = np.zeros(len(pair), bool) if pair.unknown is None else pair.unknown.any(axis=1)
    if pair.binary:
        return (old > new) & ~missing, (old < new) & ~missing, np.asarray(missing)
    gain = floats(old) - new  # Means of the same marks in another order may round apart.
    return (gain > 1e-12) & ~missing, (gain < -1e-12) & ~missing, np.asarray(missing)


def count_changes(table: Table, measure: Measure, old: int, new: int) -> list[int]:
    """How many rows were fixed, how many broken, and how many lack a result."""
    counts = np.zeros(3, np.int64)
    for pair, _ in rows_that_count(table, measure, old, new):
        counts += [np.count_nonzero(flags) for flags in _kinds(pair)]
    return [int(count) for count in counts]


def list_changes(
    table: Outcomes, old: int, new: int, pair: InMemory, kept: Bools | None
) -> pl.DataFrame:
    """The broken rows first, since those are what a reviewer looks for."""
    scale = table.options.units or Scale()
    fixed, broken, missing = _kinds(pair)
    absent = np.zeros_like(pair.losses, bool) if pair.unknown is None else pair.unknown == 1
    kinds = {"broken": broken, "missing": missing & ~absent.all(axis=1), "fixed": fixed}
    rows = [np.flatnonzero(flags) for flags in kinds.values()]
    at = np.concatenate(rows)
    about = {"id": table.own_ids, "slice": table.slices, "group": table.groups, **table.questions}
    scores = np.where(absent[at], np.nan, scale.best + pair.losses[at] * (scale.worst - scale.best))
    at = at if kept is None else np.flatnonzero(kept)[at]
    said = {}
    if (written := table.written) is not None:
        said["label"] = written.labels(at)
        said["old_answer"] = written.answers(old, at)
        said["new_answer"] = written.answers(new, at)
    return pl.DataFrame(
        {
            **({"row": at + 1} if table.ids is None else {}),
            **{name: cells.gather(at) for name, cells in about.items() if cells is not None},
            "change": pl.Series(list(kinds)).gather(np.repeat(range(3), [*map(len, rows)])),
            "old": scores[:, 0].round(12),
            "new": scores[:, 1].round(12),
            **said,
        },
        nan_to_null=True,
    )
