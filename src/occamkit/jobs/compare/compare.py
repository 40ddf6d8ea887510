"""``occamkit.compare``: from the user's arguments to the job."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from occamkit.errors import OccamError, TableError, counted, quoted
from occamkit.evidence.sample import Sample
from occamkit.jobs.common.few_labels import (
    check_independent,
    check_not_streamed,
    path_of_people,
    planned_sheet,
)
from occamkit.jobs.common.gaps import gaps_of
from occamkit.jobs.common.options import StreamOptions, check_planned
from occamkit.jobs.common.streaming import call_of, on_stream
from occamkit.jobs.compare.deciding import decide
from occamkit.jobs.compare.gaps import skipped_failures
from occamkit.jobs.compare.options import CompareOptions
from occamkit.jobs.compare.result import Comparison
from occamkit.keywords import from_keywords
from occamkit.notes import Mend, Note, cleared
from occamkit.reading.formats.searches import check_not_a_search
from occamkit.reading.layout.label_file import path_of_labels
from occamkit.reading.layout.read import paths_of
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.outcomes import Outcomes, TableInfo, mended, outcomes_of, read_table
from occamkit.reading.metrics import offered
from occamkit.reading.names import find
from occamkit.reading.options import ReadOptions
from occamkit.reading.sheets.entries import Contents
from occamkit.reading.sheets.files import is_sheet, sheet_in
from occamkit.reading.sheets.labelled import for_a_gate
from occamkit.reading.sheets.matching import Matched
from occamkit.reading.sheets.people import read_with_people
from occamkit.reading.sheets.pool import read_pool
from occamkit.reading.signs.labels import CHOSEN_LABELS
from occamkit.scale import Scale
from occamkit.sharing import shareable
from occamkit.spelling import option

_MOST_OFFERED = 8
_READING = {each.name for each in fields(ReadOptions)} - {"cost", "accept", "passing"}


def compare(
    table: Any,
    labels: Any = None,
    *,
    people: Any = None,
    old: str | None = None,
    new: str | None = None,
    measure: str = "accuracy",
    margin: float | None = None,
    most_broken: int | None = None,
    each: bool = False,
    fail_on: str = "unproved",
    planned_rows: int | None = None,
    prevalence: float | None = None,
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
            Or the path of a sheet from :func:`occamkit.label`; or, if ``table`` is data or a list
            of paths, of any file that has labels by id.
        old, new: The candidates' names. Two files with one candidate each need none.
        measure: What to compare, such as ``recall``, ``precision``, ``f1`` or ``macro-f1``.
            Macro-F1 has no paired test, and so needs far more rows. So do precision, NPV and F1
            over slices or folds, or at a prevalence.
        margin: How much worse the new one may be. The default is 0.01, or 1% of the ``scale``,
            or else the least that so few rows can show, which never depends on the new one's
            results. With ``planned_rows`` it is that of so many plain rows, at every look.
        most_broken: It also fails if it breaks more rows than this. That count certifies nothing.
        each: With ``by``, it must pass in every slice. Each then needs as many rows as a whole
            test set would.
        fail_on: ``"unproved"`` passes only what is certified. ``"worse"`` passes undecided too,
            but never a change that crashes: such a run is refused if it lacks 5% of its results,
            or if its gaps, even skipped ones, could hide that it is worse.
        reading: The keywords of :func:`occamkit.select` for reading a table, such as ``cells``,
            ``metric``, ``scale``, ``gaps``, ``group`` and ``by``.

    The other arguments are those of :func:`occamkit.select`.

    >>> marks = {"v1": [1, 0, 0, 1] * 10, "v2": [1, 1, 0, 1] * 10}
    >>> found = compare(marks, old="v1", new="v2", cells="marks")
    >>> found.verdict, found.passed, found.gain, found.fixed, found.broken
    ('better', True, 0.25, 10, 0)
    """
    given = locals()
    is_path = isinstance(table, str | os.PathLike)
    if is_path and isinstance(labels, str | os.PathLike) and not is_sheet(Path(labels)):
        table, labels = [table, labels], None
    sheet = planned_sheet(labels, people)
    begun = sheet if people is None else sheet_in(path_of_people(people))
    if begun is not None and old is None and new is None and len(paths_of(table)) != 2:
        given |= {"old": begun.plan.old, "new": begun.plan.new}
    options, how = from_keywords(CompareOptions, given), from_keywords(StreamOptions, given)
    if unknown := reading.keys() - _READING:
        raise TypeError(f"compare() got an unexpected keyword argument {min(unknown)!r}")
    read = ReadOptions(**reading, accept=options.accept, passing=options.goal.passing)
    if sheet is not None and sheet.plan.kind != "gate":
        raise TableError(
            f"{sheet.source} was drawn to pick a winner. Give it to occamkit select, with "
            f"{option('baseline')}."
        )
    _check(table, options, read)
    call = call_of("compare", table, options, how, read)
    job = partial(
        _decide,
        options=options,
        call=call,
        paths=[*paths_of(table), path_of_labels(labels), people],
    )
    apart = options.old is None
    if options.old is not None and options.new is not None:
        read = replace(read, candidates=(options.old, options.new))
    if sheet is not None or people is not None:
        check_not_streamed(how)
        if sheet is None and begun is not None and len(begun.columns) > 2 and not apart:
            read = replace(read, candidates=())  # Its rows were drawn for all that it names.
        few = _with_few_labels(table, sheet, people, read, options, apart)
        return job(few, few.sample)
    obstacle = "each of its files is a candidate" if apart else None
    if apart and not (how.stream or how.scheduler):
        how = replace(how, stream=False)
    answers = options.goal.by_class or prevalence is not None
    if (found := on_stream(job, table, labels, read, how, obstacle, answers)) is not None:
        return found
    cells = read_table(table, labels, read, apart=apart)
    if apart:
        _check_one_each(cells, read)
    only_gain = not answers and read.by is None and CHOSEN_LABELS not in options.accept
    if only_gain and (tied := _with_ties(cells, read)) is not None:
        outcomes = replace(outcomes_of(mended(tied, read), read), only_gain=True)
    else:
        outcomes = outcomes_of(mended(cells, read), read)
    found = job(outcomes, outcomes.sample)
    may_hide_crashes = found.passed and read.gaps == "skip" and options.fail_on == "worse"
    if may_hide_crashes and (crashes := [*_crashes(cells, read, options)]):
        outcomes = replace(outcomes, notes=(*outcomes.notes, *crashes))
        found = job(outcomes, outcomes.sample)
    return found


def _with_few_labels(
    table: Any,
    sheet: Contents | None,
    people: Any,
    read: ReadOptions,
    options: CompareOptions,
    apart: bool,
) -> Outcomes:
    options.check_for_few_labels("judge" if sheet is None else "gate")
    if sheet is None:
        found = read_with_people(table, path_of_people(people), read, apart=apart)
    else:
        found = for_a_gate(Matched.of(read_pool(table, read, apart=apart), sheet))
    if found.few_labels is not None:
        check_independent(found)
        options.check_for_a_sample()
    return found


def _check_one_each(cells: Cells, read: ReadOptions) -> None:
    """Two columns of the old file are not the old candidate and the new one."""
    owners = cells.sheet.owners
    if owners is None:
        return
    kept = {owners[j] for j in cells.columns.tolist()}
    files = list(dict.fromkeys(owners))
    if len(files) == 2 and (lacking := [file for file in files if file not in kept]):
        cleared(cells.stranger_notes, read.accept)
        raise TableError(
            f"{quoted(lacking[0])} has no column of results that is like the other file's. Give "
            f"both the same kind, and name its column with {option('metric')}."
        )


def _with_ties(cells: Cells, read: ReadOptions) -> Cells | None:
    """All the rows, if just those on which the two candidates differ were given labels."""
    if cells.with_ties is None:
        return None
    tied = read_cells(cells.with_ties, read)
    said = (
        f"The two give the same answer on all {cells.skipped.rows:,} rows without a label. Those "
        "count as ties, so the gain is about all rows, and neither score is known."
    )
    notes = (*(note for note in cells.class_notes if note.serious), Mend(CHOSEN_LABELS, said))
    return replace(tied, class_notes=notes)


def _crashes(cells: Cells, read: ReadOptions, options: CompareOptions) -> Iterator[Note]:
    """A change that fails on the rows where it would do badly must not be spared them."""
    readings = (replace(read, gaps=gaps) for gaps in (None, "wrong"))
    unsure, wrong = (outcomes_of(mended(cells, each), each) for each in readings)
    old, new = _places(unsure, options)
    if gaps_of(unsure.sample)[new]:
        wrong = replace(wrong, notes=(), context={})
        if decide(wrong, wrong.sample, old, new, options, "").verdict == "worse":
            yield skipped_failures(unsure.names[new])


def _check(table: Any, options: CompareOptions, read: ReadOptions) -> None:
    """What can be refused before any reading."""
    check_not_a_search(table)
    options.margin_on(read.units or Scale())
    read.check_positive(options.goal.of_one_class or options.prevalence is not None)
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


def _decide(
    table: TableInfo, sample: Sample, options: CompareOptions, call: str, paths: list[Any]
) -> Comparison:
    return shareable(decide(table, sample, *_places(table, options), options, call), *paths)


def _places(table: TableInfo, options: CompareOptions) -> tuple[int, int]:
    """The columns of the old candidate and of the new one."""
    if options.old is None or options.new is None:
        if len(table.names) != 2:
            more = " and more" if len(table.names) > _MOST_OFFERED else ""
            advice = f"Name two with {option('old')} and {option('new')}."
            if len(table.names) < 2:
                advice = "Give the results of two runs."
            raise TableError(
                f"{table.source} has {counted(len(table.names), 'candidate')}: "
                f"{offered(table.names[:_MOST_OFFERED])}{more}. {advice}"
            )
        return 0, 1
    old, new = (find(n, table.names, table.source, "candidate") for n in (options.old, options.new))
    if old == new:
        raise _the_same(table.names[old])
    return old, new


def _the_same(name: str) -> OccamError:
    return OccamError(f"The old and the new candidate are the same, {quoted(name)}. Name two.")
