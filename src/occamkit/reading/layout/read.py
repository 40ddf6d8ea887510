"""Whatever the user gave, as one wide sheet."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from occamkit.errors import TableError, counted, listed
from occamkit.notes import Note
from occamkit.reading import names
from occamkit.reading.formats.detect import is_table_name, read_grid
from occamkit.reading.formats.frames import aligned, native
from occamkit.reading.formats.in_memory import grid_of, plain, series_of
from occamkit.reading.formats.repeated import without_repeated_columns
from occamkit.reading.formats.searches import check_not_a_search
from occamkit.reading.formats.source import Source, opened
from occamkit.reading.grid import Grid, NoRows
from occamkit.reading.layout import join, parts, reshape
from occamkit.reading.layout.roles import Sheet, assign_roles
from occamkit.reading.logs import read_logs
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
        sheet = sheet_of(without_repeated_columns(grid_of(table), options), labels, options)
        return replace(sheet, notes=(*notes, *sheet.notes)), options
    found = expand(paths)
    with ExitStack() as stack:
        sources = [stack.enter_context(opened(path, options)) for path in found]
        if log := read_logs(sources, options.task, options.metric, options.filter, options.by):
            if options.cells not in (None, "marks") or options.label or labels is not None:
                raise TableError(f"{log.what}: logs hold only marks, and take no labels.")
            return join.from_log(log, options), replace(options, cells="marks")
        if options.task or options.metric or options.filter:
            raise TableError(
                f"{option('task')}, {option('metric')} and {option('filter')} are for evaluation "
                f"logs; {paths[0]} is none."
            )
        tables = set(table_files(paths))
        grids = _grids(
            [s for s, path in zip(sources, found, strict=True) if path in tables], options, apart
        )
    if not grids:
        raise TableError(f"{paths[0]} holds no tables and no evaluation logs.")
    sheet = (
        sheet_of(grids[0], labels, options) if len(grids) == 1 else _joined(grids, labels, options)
    )
    return replace(
        sheet, notes=(*sheet.notes, *skipped_files(paths, grids[0].names, options))
    ), options


def _grids(sources: Sequence[Source], options: ReadOptions, apart: bool) -> list[Grid]:
    """A grid for each file, or one for all if they are parts of a table. A part may be empty."""
    grids = []
    files = [source.name for source in sources]
    for source in sources:
        try:
            grids.append(read_grid(source, options))
        except NoRows:
            if not (options.files == "parts" or parts.surely_parts(files)) or (
                source is sources[-1] and not grids
            ):
                raise
    if len(grids) < 2:
        return grids
    whole = None if apart else parts.as_one_table(grids, parts.called(files), options)
    return parts.by_folder(grids, options, apart) if whole is None else [whole]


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


def _joined(grids: Sequence[Grid], labels: Any, options: ReadOptions) -> Sheet:
    if labels is not None:
        raise TableError("With several files, put the labels in a column of one of them.")
    sheets = [sheet_of(grid, None, _for_file(options, grid, grids)) for grid in grids]
    return join.joined(f"the table in {len(grids):,} files", sheets, options)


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
