"""Whether the results that a certificate rests on cluster or drift with a column of the table."""

from collections.abc import Iterator, Mapping

import numpy as np

from occamkit.certify.sample import Sample
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.spelling import option
from occamkit.tables import names
from occamkit.tables.grid import distinct
from occamkit.tables.layout.roles import OWN_ID
from occamkit.tables.losses.outcomes import TableInfo
from occamkit.tables.signs.patterns import Advice, group_or_accept, one_row_each, patterns_in
from occamkit.tables.signs.values import Values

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
    own, count = _by_row(sample, np.array([winner])), len(table.names)
    results = {"the winner's error": own}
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


def _in_results(
    table: TableInfo, results: Mapping[str, Floats], can_group: bool, can_slice: bool
) -> Iterator[Note]:
    """``results`` have a value for each row, under what they are called."""
    groups, slices = (
        None if by is None else distinct(by)[0] for by in (table.groups, table.slices)
    )
    for name in table.context:
        if not names.is_asked(name):
            advice = one_row_each(name)
            if name == OWN_ID and table.options.by is not None:
                averaging = f"pass {option('ignore', table.options.by)} in place of {option('by')}"
                advice = Advice(f"{averaging}, so that the rows of one example are averaged")
            elif can_group:
                advice = group_or_accept(name, by=can_slice and table.slices is None)
            yield from patterns_in(
                Values.of(name, table.context[name]), results, groups, slices, advice
            )


def _by_row(sample: Sample, columns: Ints) -> Floats:
    """The mean loss of some candidates on each row."""
    blocks = sample.by_row().blocks(columns)
    return floats(np.concatenate([block.losses.mean(axis=1) for block in blocks]))
