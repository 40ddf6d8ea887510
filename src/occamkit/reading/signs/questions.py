"""Columns that hold the examples themselves, and so can tell their copies."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from occamkit.errors import counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.reading import meanings
from occamkit.reading.signs.patterns import FEWEST_CLUSTERS, SMALL_GROUP
from occamkit.reading.signs.people import CLUSTERS
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

COPIED_ROWS = "copied-rows"
_FEW_COPIES = 5


def tells_examples(column: Values) -> bool:
    """A column named like ``prompt`` may instead name a few templates."""
    if not meanings.is_question(column.plain_name) or column.count < 2:
        return False
    if column.count < FEWEST_CLUSTERS:
        return bool(column.known.sum() <= _FEW_COPIES * column.count)
    return column.is_prose or bool(column.known.sum() <= SMALL_GROUP * column.count)


def questions_in(columns: Sequence[Values], apart: Sequence[Ints] = ()) -> tuple[str, Ints] | None:
    """If some question recurs: the column that tells most, and a number for each row's question.

    Rows ask one question if they agree in all the columns, and in all that sets them ``apart``.
    """
    telling = sorted(filter(tells_examples, columns), key=lambda column: -column.count)
    if not telling or telling[0].count == telling[0].known.sum():
        return None
    parts = [telling[0].as_groups(), *(column.place for column in columns), *apart]
    rows = pl.DataFrame({str(n): part for n, part in enumerate(parts)})
    question = rows.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy() - 1
    recurs = int(question.max()) + 1 < len(question)
    return (telling[0].name, question.astype(np.intp)) if recurs else None


def shared_questions(columns: Sequence[Values]) -> Iterator[Note]:
    """Different examples may share a part, as hypotheses do their premise."""
    for column in filter(tells_examples, columns):
        rows = int(column.known.sum())
        if column.count <= 0.8 * rows and (column.sizes > 1).sum() >= FEWEST_CLUSTERS:
            yield Note(
                CLUSTERS,
                f"{quoted(column.name)} has only {counted(column.count, 'value')} in {rows:,} "
                f"rows, so the rows are not independent. Pass {option('group', column.name)}.",
                serious=True,
            )
            return
