"""``occamkit.compare``: from the user's arguments to the job."""

import os
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

from occamkit.certify.options import StreamOptions, check_planned
from occamkit.certify.reading import call_of, on_stream
from occamkit.certify.sample import InMemory, Sample
from occamkit.comparison.deciding import decide
from occamkit.comparison.options import CompareOptions
from occamkit.comparison.result import Comparison
from occamkit.errors import OccamError, TableError, counted, listed, quoted
from occamkit.keywords import from_keywords
from occamkit.scale import Scale
from occamkit.spelling import option
from occamkit.tables.layout.read import paths_of
from occamkit.tables.losses.outcomes import TableInfo, read_outcomes
from occamkit.tables.names import find
from occamkit.tables.options import ReadOptions

_READING = {each.name for each in fields(ReadOptions)} - {"cost"}


def compare(
    table: Any,
    labels: Any = None,
    *,
    old: str | None = None,
    new: str | None = None,
    measure: str = "accuracy",
    margin: float | None = None,
    each: bool = False,
    fail_on: str = "unproved",
    planned_rows: int | None = None,
    delta: float = 0.05,
    accept: str | Sequence[str] | None = None,
    stream: bool | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    **reading: Any,
) -> Comparison:
    """Decide whether a new candidate is worse than an old one, from results on the same examples.

    Args:
        table: Anything that :func:`occamkit.select` reads, or the old one's file and the new one's.
        labels: The true answers, where the table does not hold them; or the new one's file.
        old, new: The candidates' names. Two files with one candidate each need none.
        measure: ``accuracy``, ``recall``, ``specificity`` or ``balanced-accuracy``.
        margin: How much worse the new one may be. The default is 0.01, or 1% of the ``scale``.
        each: With ``by``, it must pass in every slice.
        fail_on: ``"unproved"`` passes only what is certified. ``"worse"`` passes undecided too.
        reading: The keywords of :func:`occamkit.select` for reading a table, such as ``cells``,
            ``scale``, ``group`` and ``by``.

    The other arguments are those of :func:`occamkit.select`.

    >>> marks = {"v1": [1, 0, 0, 1] * 10, "v2": [1, 1, 0, 1] * 10}
    >>> found = compare(marks, old="v1", new="v2", cells="marks")
    >>> found.verdict, found.passed, found.gain, found.fixed, found.broken
    ('better', True, 0.25, 10, 0)
    """
    given = locals()
    options, how = from_keywords(CompareOptions, given), from_keywords(StreamOptions, given)
    if unknown := reading.keys() - _READING:
        raise TypeError(f"compare() got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(table, str | os.PathLike) and isinstance(labels, str | os.PathLike):
        table, labels = [table, labels], None
    read = ReadOptions(**reading)
    _check(table, options, read)
    job = partial(_decide, options=options, call=call_of("compare", table, options, how, read))
    apart = options.old is None
    if options.old is not None and options.new is not None:
        read = replace(read, candidates=(options.old, options.new))
    obstacle = "each of its files is a candidate" if apart else None
    if apart and not (how.stream or how.scheduler):
        how = replace(how, stream=False)
    if (
        found := on_stream(job, table, labels, read, how, obstacle, options.goal.by_class)
    ) is not None:
        return found
    outcomes = read_outcomes(table, labels, read, apart=apart)
    return job(outcomes, InMemory.of(outcomes))


def _check(table: Any, options: CompareOptions, read: ReadOptions) -> None:
    """What can be refused before any reading."""
    options.margin_on(read.units or Scale())
    read.check_positive(options.goal.of_one_class)
    check_planned(options.planned_rows, read, [options.goal])
    if options.each and read.by is None:
        raise OccamError(f"{option('each')} is about slices, so it needs {option('by')}.")
    paths = paths_of(table)
    if options.old is None and len(paths) != 2:
        raise OccamError(
            f"Name the two candidates with {option('old')} and {option('new')}, or give two files: "
            "the old one's, then the new one's."
        )
    twice = options.old is None and os.path.realpath(paths[0]) == os.path.realpath(paths[1])
    if twice or (options.old is not None and options.old == options.new):
        raise _the_same(options.old or str(paths[0]))


def _decide(table: TableInfo, sample: Sample, options: CompareOptions, call: str) -> Comparison:
    if options.old is None or options.new is None:
        if len(table.names) != 2:
            raise TableError(
                f"{table.source} has {counted(len(table.names), 'candidate')}: "
                f"{listed(table.names, most=8)}. Name two with {option('old')} and "
                f"{option('new')}."
            )
        return decide(table, sample, 0, 1, options, call)
    old, new = (find(n, table.names, table.source, "candidate") for n in (options.old, options.new))
    if old == new:
        raise _the_same(table.names[old])
    return decide(table, sample, old, new, options, call)


def _the_same(name: str) -> OccamError:
    return OccamError(f"The old and the new candidate are the same, {quoted(name)}. Name two.")
