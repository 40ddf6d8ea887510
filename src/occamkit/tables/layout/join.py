"""Several files, or evaluation logs, joined by id into one wide sheet."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import TableError
from occamkit.spelling import option
from occamkit.tables.grid import encodable
from occamkit.tables.layout.reshape import LongCells, pivot
from occamkit.tables.layout.roles import Sheet
from occamkit.tables.lexicon import identities
from occamkit.tables.logs.attempts import Log
from occamkit.tables.options import ReadOptions


def joined(source: str, sheets: Sequence[Sheet], options: ReadOptions) -> Sheet:
    """Several files side by side: by id, or by position where none of them has ids."""
    with_ids = [sheet.ids is not None for sheet in sheets]
    if not all(with_ids) and (any(with_ids) or len({sheet.grid.rows for sheet in sheets}) > 1):
        raise TableError(
            f"{sheets[with_ids.index(False)].grid.source} has no ids, so its rows cannot be "
            "matched with those of the other files. Add a column of ids, or name it with "
            f"{option('id')}."
        )
    grids, parts, start = [], [], 1  # Word 0 is the empty one, for labels that a file lacks.
    header: list[str] = []
    for sheet in sheets:
        grid, ids = sheet.grid, sheet.ids
        if ids is None:
            grid, ids = grid.with_words(pl.int_range(grid.rows, eager=True))
        # A file of labels alone still has a record per row, in no column.
        columns = [*sheet.columns.tolist()] or [None]
        for j in columns:
            column = np.full(grid.rows, -1 if j is None else len(header))
            words = (ids if j is None else grid.column(j), ids, sheet.labels, sheet.groups)
            parts.append([column, *(column * 0 if w is None else w + start for w in words)])
            header += [] if j is None else [grid.names[j]]
        grids += [(grid, j) for j in columns]
        start += len(grid.words)
    edges = np.cumsum([0, *(grid.rows for grid, _ in grids)])

    def place(record: int) -> str:
        part = int(edges.searchsorted(record, "right")) - 1
        return grids[part][0].place(record - int(edges[part]), grids[part][1])

    column, values, ids, labels, groups = (
        np.concatenate(each) for each in zip(*parts, strict=True)
    )
    every = pl.concat([pl.Series([""]), *{id(grid): grid.words for grid, _ in grids}.values()])
    label_name = next((sheet.label_name for sheet in sheets if sheet.labels is not None), None)
    records = LongCells(
        every,
        place,
        column,
        values,
        ids,
        labels if labels.any() else None,
        groups if groups.any() else None,
    )
    owners = _short_names([sheet.grid.source for sheet in sheets])
    wide = replace(
        pivot(source, header, records, options),
        label_name=label_name,
        owners=[owner for owner, sheet in zip(owners, sheets, strict=True) for _ in sheet.columns],
        certain=all(sheet.certain for sheet in sheets),
        headings=[name for sheet in sheets for name in sheet.headings],
        notes=tuple(note for sheet in sheets for note in sheet.notes),
    )
    if any(with_ids):
        _check_overlap(sheets)
        return wide.remarked("The files are joined by id.")
    message = "The files have no ids, so their rows were matched by position."
    return replace(wide, ids=None).noted("by-position", message)


def _check_overlap(sheets: Sequence[Sheet]) -> None:
    first, *others = (identities(s.grid.words.gather(s.ids)) for s in sheets if s.ids is not None)
    for sheet, ids in zip(sheets[1:], others, strict=True):
        if not ids.is_in(first.implode()).any():
            raise TableError(
                f"{sheet.grid.source} shares no id with {sheets[0].grid.source}. Files are taken "
                "as different candidates on the same examples; put more rows into one file."
            )


def _short_names(paths: Sequence[str]) -> list[str]:
    """Each file's name without its endings, and with its folders where that is needed."""
    stems = [Path(path.removesuffix(".gz")).with_suffix("") for path in paths]
    for short in (
        [s.name for s in stems],
        [s.parent.name for s in stems],
        [s.as_posix() for s in stems],
    ):
        if len(set(short)) == len(short) and all(short):
            return short
    return list(paths)


def from_log(log: Log, options: ReadOptions) -> Sheet:
    if not log.attempts:
        raise TableError(f"There are no results in {log.what}.")
    number = {name: j for j, name in enumerate(log.candidates)}
    ids, candidates, marks, places = zip(*log.attempts, strict=True)
    if identities(pl.Series([*map(encodable, set(ids))])).n_unique() < len(set(ids)):
        ids = tuple(map(ascii, ids))  # In a log, ids that differ only in spacing still differ.
    texts = [*ids, *("" if mark is None else repr(float(mark)) for mark in marks)]
    words = pl.Series([*map(encodable, texts)])
    column, rows = np.array([number[name] for name in candidates]), np.arange(len(ids))
    records = LongCells(words, places.__getitem__, column, rows + len(ids), rows)
    sheet = pivot(log.what, [*map(encodable, log.candidates)], records, options)
    return replace(sheet, certain=True, notes=tuple(log.notes))
