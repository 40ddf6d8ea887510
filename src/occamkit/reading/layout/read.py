"""Whatever the user gave, as one wide sheet."""

import os
from collections.abc import Sequence, Set
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from occamkit.errors import TableError, counted, listed
from occamkit.notes import Note
from occamkit.reading import names
from occamkit.reading.file_names import short_names
from occamkit.reading.formats.detect import is_structured, is_table_name, read_grid
from occamkit.reading.formats.frames import aligned, native
from occamkit.reading.formats.in_memory import grid_of, plain, series_of
from occamkit.reading.formats.parquet import flat
from occamkit.reading.formats.repeated import without_repeated_columns
from occamkit.reading.formats.searches import check_not_a_search
from occamkit.reading.formats.source import Source, opened
from occamkit.reading.grid import Grid, NoRows
from occamkit.reading.layout import join, parts, reshape
from occamkit.reading.layout.metric import check_one_metric, narrowed, with_cells
from occamkit.reading.layout.roles import Sheet, assign_roles
from occamkit.reading.layout.settings import settings_among
from occamkit.reading.logs import read_logs
from occamkit.reading.logs.attempts import Log
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_MOST_TRIED = 100  # Of the files in a folder that are not named like tables.


def paths_of(table: Any) -> list[Path]:
    """The paths that ``table`` is, or none if it is data."""
    items = table if isinstance(table, list | tuple) else [table]
    if all(isinstance(item, str | os.PathLike) for item in items):
        return [Path(item) for item in items]
    return []


def read_sheet(
    table: Any, labels: Any, options: ReadOptions, apart: bool = False
) -> tuple[Sheet, ReadOptions]:
    """The sheet, and the options for scoring it: a log says itself what its cells are.

    ``apart`` says that the paths are a candidate each, and so are no parts of one table.
    """
    if isinstance(labels, str):
        raise TableError(
            f"labels takes the answers themselves. To name a column, use label={labels!r}."
        )
    if labels is not None and options.label is not None:
        raise TableError("Give either labels or the name of a label column, not both.")
    check_cells(options, labels is not None)
    paths = paths_of(table)
    if not paths:
        check_not_a_search(table)
        table, labels, notes = aligned(native(table), native(labels))
        grid = grid_of(flat(table.lazy()).collect() if isinstance(table, pl.DataFrame) else table)
        grid = without_repeated_columns(grid, options)
        sheet, options = _one_sheet([grid], labels, options, apart)
        return replace(sheet, notes=(*notes, *sheet.notes)), options
    found = expand(paths)
    with ExitStack() as stack:
        sources = [stack.enter_context(opened(path, options)) for path in found]
        named = {source for source, path in zip(sources, found, strict=True) if path in paths}
        if log := read_logs(sources, options.task, options.metric, options.filter, options.by):
            if options.cells not in (None, "marks") or options.label or labels is not None:
                raise TableError(f"{log.what}: logs hold only marks, and take no labels.")
            return join.from_log(log, options), replace(options, cells="marks")
        if exported := _exported(sources, named, options, apart):
            log, as_read = exported
            if as_read.cells == "predictions" or options.label or labels is not None:
                raise TableError(f"{log.what}: exports hold only marks, and take no labels.")
            return join.from_log(log, as_read), as_read
        if options.task or options.filter:
            raise TableError(
                f"{option('task')} and {option('filter')} are for evaluation logs; {paths[0]} is "
                "none."
            )
        tables = set(table_files(paths))
        sources = [s for s, path in zip(sources, found, strict=True) if path in tables]
        grids, settings = _grids(sources, named, options)
    apart = apart or _names_files(options.candidates, grids)
    if len(grids) > 1:
        files = [source.name for source in sources if source.name not in settings]
        whole = None if apart else parts.as_one_table(grids, parts.called(files), options)
        grids = parts.by_folder(grids, options, apart) if whole is None else [whole]
    if not grids:
        raise TableError(f"{paths[0]} holds no tables and no evaluation logs.")
    sheet, options = _one_sheet(grids, labels, options, apart)
    if settings:
        said = f"Not read, as a run's settings or summary: {listed(settings)}."
        sheet = sheet.noted(Note("skipped-files", said))
    return sheet.noted(*skipped_files(paths, grids[0].names, options)), options


def _exported(
    sources: Sequence[Source], named: Set[Source], options: ReadOptions, apart: bool
) -> tuple[Log, ReadOptions] | None:
    """No tool's export is delimited text, so a CSV file need not wait for their readers to load."""
    if not any(map(is_structured, sources)):
        return None
    from occamkit.reading.exports import read_exports

    return read_exports(sources, named, options, apart)


def _grids(
    sources: Sequence[Source], named: Set[Source], options: ReadOptions
) -> tuple[list[Grid], list[str]]:
    """A grid for each file, and the names of the settings that lay in folders beside them."""
    grids: dict[Source, Grid] = {}
    faults: dict[Source, TableError] = {}
    for source in sources:
        try:
            grids[source] = read_grid(source, options)
        except TableError as fault:
            faults[source] = fault
    rows = {source: grids[source].rows if source in grids else 0 for source in sources}
    settings = [source for source in settings_among(rows) if source not in named]
    tables = [source for source in sources if source not in settings]
    are_parts = options.files == "parts" or parts.surely_parts([each.name for each in tables])
    for source in tables:
        may_be_empty = are_parts and grids and isinstance(faults.get(source), NoRows)
        if source in faults and not may_be_empty:
            raise faults[source]
    return [grids[each] for each in tables if each in grids], [each.name for each in settings]


def _names_files(candidates: Sequence[str], grids: Sequence[Grid]) -> bool:
    """Whether the candidates are named by their files, which are then no parts of one table."""
    if not candidates or len(grids) < 2 or names.places(candidates, grids[0].names):
        return False
    files = short_names([grid.source for grid in grids])
    return any(name == file or name.startswith(f"{file}/") for name in candidates for file in files)


def _one_sheet(
    grids: Sequence[Grid], labels: Any, options: ReadOptions, apart: bool
) -> tuple[Sheet, ReadOptions]:
    if len(grids) > 1 and labels is not None:
        raise TableError("With several files, put the labels in a column of one of them.")
    options = with_cells(grids, labels is not None, options)
    sheets = [sheet_of(grid, labels, _for_file(options, grid, grids)) for grid in grids]
    check_one_metric(sheets, options, apart)
    if len(sheets) == 1:
        return narrowed(sheets[0], options), options
    return join.joined(f"the table in {len(grids):,} files", sheets, options, apart), options


def check_cells(options: ReadOptions, labelled: bool = False) -> None:
    if options.cells in ("marks", "losses") and (labelled or options.label is not None):
        raise TableError(
            f"With labels the cells are predictions, so they cannot be {options.cells}. Leave out "
            f"one of {option('label')} and {option('cells')}."
        )


def table_files(paths: Sequence[Path]) -> list[Path]:
    """The files that were named, and those in folders that are named like tables."""
    return [path for path in expand(paths) if path in paths or is_table_name(path)]


def skipped_files(paths: Sequence[Path], header: Sequence[str], options: ReadOptions) -> list[Note]:
    """``header`` is that of a table that was read. A file that shares a column may be one more."""
    tables = set(table_files(paths))
    skipped = [
        path
        for path in expand(paths)
        if path not in tables and not path.name.lower().startswith(("readme", "_"))
    ]
    for path in skipped[:_MOST_TRIED]:
        if _columns_of(path, options) & {*header} - {""}:
            message = (
                f"{path} is not named like a table, but holds one like the others. To read it, "
                "name each file, and not their folder."
            )
            return [Note("skipped-files", message, serious=True)]
    message = f"Not read, and not counted as tried: {listed(skipped)}."
    return [Note("skipped-files", message)] if skipped else []


def _columns_of(path: Path, options: ReadOptions) -> set[str]:
    """There are none if the file is no table."""
    with suppress(TableError), opened(path, replace(options, progress=None)) as source:
        return set(read_grid(source, options).names)
    return set()


def expand(paths: Sequence[Path]) -> list[Path]:
    """Each file once, with a folder standing for the files in it that are not hidden."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = sorted(path.rglob("*")) if path.is_dir() else []
        shown = [
            each
            for each in inside
            if each.is_file() and not any(part[0] in ".~" for part in each.relative_to(path).parts)
        ]
        for each in shown if path.is_dir() else [path]:
            files.setdefault(each.absolute(), each)
    return list(files.values())


def _for_file(options: ReadOptions, grid: Grid, grids: Sequence[Grid]) -> ReadOptions:
    """The labels and the groups need be in only one of several files, which then has no costs."""

    def if_here(name: str | None) -> str | None:
        if not name or names.matches(name, grid.names):
            return name
        is_elsewhere = any(names.matches(name, other.names) for other in grids)
        return None if is_elsewhere else name

    if len(grids) == 1:
        return options
    label, group, cost = map(if_here, (options.label, options.group, options.cost_column))
    return replace(options, label=label, group=group, cost=cost)


def sheet_of(grid: Grid, labels: Any, options: ReadOptions) -> Sheet:
    headings = grid.names if options.transpose else ()
    costs = None
    if options.transpose:
        grid, costs = reshape.transposed(grid, options)
        options = replace(options, id=None, cost=None)
    sheet = assign_roles(grid, options, labelled=labels is not None)
    sheet = replace(sheet, headings=[*headings, *sheet.headings], costs=costs)
    if labels is not None:
        given = plain(series_of(labels, "labels"))
        if len(given) != sheet.grid.rows:
            rows = counted(sheet.grid.rows, "row")
            raise TableError(f"There are {counted(len(given), 'label')} for {rows}.")
        grid, words = sheet.grid.with_words(given)
        sheet = replace(sheet, grid=grid, labels=words, label_name=None)
    return reshape.widened(sheet, options)
