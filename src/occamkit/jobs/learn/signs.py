"""Evidence against a certificate of ``learn``, where the inputs are columns."""

from collections.abc import Iterator

import polars as pl

from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints, floats
from occamkit.reading import meanings
from occamkit.reading.features.frame import INDEX
from occamkit.reading.signs import inputs
from occamkit.reading.signs.patterns import one_row_each, patterns_in, times_of
from occamkit.reading.signs.people import repeats, shared_by
from occamkit.reading.signs.values import Values

_FIRST_ROWS = 100


def in_inputs(columns: list[pl.Series], index: list[pl.Series], labels: Ints) -> Iterator[Note]:
    """``learn`` takes no groups, so what ``fit`` would mend is refused."""
    for person in filter(repeats, inputs.people_among([*columns, *index])):
        yield shared_by(person).fault()
    if copies := inputs.copies_in(columns, labels):
        yield copies.dependence.fault()


def in_mistakes(columns: list[pl.Series], wrong: Bools) -> Iterator[Note]:
    """The classifiers learned nothing here, so only their mistakes need be independent."""
    for cells in columns:
        first = Values.of(cells.name, cells.head(_FIRST_ROWS))
        named_as_time = meanings.is_row_time(first.plain_name) or cells.name == INDEX
        is_time = named_as_time and times_of(first) is not None
        if is_time or inputs.may_cluster(cells.name, cells):
            column = Values.of(cells.name, cells)
            results = {"the error": floats(wrong)}
            yield from patterns_in(column, results, None, None, one_row_each(cells.name))
