"""Several files, or evaluation logs, joined by id into one wide sheet."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.notes import Note, cleared
from occamkit.numerics.arrays import Floats, Ints
from occamkit.reading import names
from occamkit.reading.costs import amounts
from occamkit.reading.file_names import short_names
from occamkit.reading.grid import distinct, encodable
from occamkit.reading.layout.independence import MOST_CONTEXT
from occamkit.reading.layout.matching import check_in_step, check_same_examples
from occamkit.reading.layout.metric import narrowed
from occamkit.reading.layout.pairing import paired_by_name
from occamkit.reading.layout.reshape import LongCells, pivot
from occamkit.reading.layout.roles import Sheet, full_names
from occamkit.reading.lexicon import identities
from occamkit.reading.logs.attempts import Log
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


def joined(source: str, sheets: Sequence[Sheet], options: ReadOptions, apart: bool) -> Sheet:
    """Several files side by side: by what names their rows, or else by position.

    ``apart`` says that they are known to be no parts of one table.
    """
    sheets = paired_by_name(sheets, options)
    with_ids = [sheet.ids is not None for sheet in sheets]
    if not all(with_ids) and (any(with_ids) or len({sheet.grid.rows for sheet in sheets}) > 1):
        may_be_parts = len({frozenset(sheet.headings) for sheet in sheets}) == 1
        as_parts = f" If they hold different examples, pass {option('files', 'parts')}."
        raise TableError(
            f"{sheets[with_ids.index(False)].grid.source} has no ids, so its rows cannot be "
            "matched with those of the other files. Add a column of ids, or name it with "
            f"{option('id')}.{as_parts if may_be_parts and not (apart or options.files) else ''}"
        )
    cleared(doubts := check_in_step(sheets, options), options.accept)
    if options.files is None and not doubts:
        doubts = check_same_examples(sheets, options, apart)
    sheets = [narrowed(sheet, options) for sheet in sheets]
    beside = list(dict.fromkeys(name for sheet in sheets for name in sheet.context))
    grids, parts = [], []
    start = 1  # Word 0 is the empty one, for labels that a file lacks.
    header: list[str] = []
    for sheet in sheets:
        grid, ids = sheet.grid, sheet.ids
        if ids is None:
            grid, ids = grid.with_words(pl.int_range(grid.rows, eager=True))
        # A file of labels alone still has a record per row, in no column.
        columns = [*sheet.columns.tolist()] or [None]
        for j in columns:
            column = np.full(grid.rows, -1 if j is None else len(header))
            words: tuple[Ints | None, ...] = (
                ids if j is None else grid.column(j),
                ids,
                sheet.labels,
                sheet.groups,
            )
            words += (sheet.slices, *(_beside(sheet, name, j) for name in beside))
            parts.append([column, *(column * 0 if w is None else w + start for w in words)])
            header += [] if j is None else [grid.names[j]]
        grids += [(grid, j) for j in columns]
        start += len(grid.words)
    edges = np.cumsum([0, *(grid.rows for grid, _ in grids)])

    def place(record: int, of_cell: bool) -> str:
        part = int(edges.searchsorted(record, "right")) - 1
        return grids[part][0].place(record - int(edges[part]), grids[part][1] if of_cell else None)

    column, values, ids, labels, groups, slices, *context = (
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
        dict(zip(beside, context, strict=True)),
        label_name,
        slices if slices.any() else None,
    )
    owners = short_names([sheet.grid.source for sheet in sheets])
    wide = pivot(source, header, records, options)
    wide = replace(
        wide,
        grid=replace(wide.grid, index=frozenset().union(*(sheet.grid.index for sheet in sheets))),
        ordered=all(sheet.ordered or _has_no_repeats(sheet) for sheet in sheets),
        id_name=sheets[0].id_name,
        runs=max(sheet.runs or 0 for sheet in sheets) or None,
        planned=any(sheet.planned for sheet in sheets),
        owners=[owner for owner, sheet in zip(owners, sheets, strict=True) for _ in sheet.columns],
        certain=all(sheet.certain for sheet in sheets),
        headings=[name for sheet in sheets for name in sheet.headings],
        costs=None
        if options.cost_column is None
        else np.concatenate([_costs(sheet, options) for sheet in sheets]),
        notes=(*doubts, *(note for sheet in sheets for note in sheet.notes)),
    )
    wide = replace(wide, called=_called(wide, options))
    if any(with_ids):
        return wide.remarked(f"The files are joined by {quoted(sheets[0].id_name or 'id')}.")
    message = "The files have no ids, so their rows were matched by position."
    wide = replace(wide, ids=None).noted(Note("by-position", message))
    return wide.assuming("the files have the same examples in the same order")


def _called(sheet: Sheet, options: ReadOptions) -> dict[int, str]:
    """The columns that the options name together with their files, as in ``before/score``."""
    if not options.candidates:
        return {}
    full = full_names(sheet)
    return {j: full[j] for j in names.places(options.candidates, full)}


def _costs(sheet: Sheet, options: ReadOptions) -> Floats:
    """Those of a long table's candidates, or else the file's own for each of its columns."""
    if sheet.costs is not None:
        return sheet.costs[sheet.columns]
    if sheet.cost is None:
        return np.full(len(sheet.columns), np.nan)
    each = amounts(sheet.grid, np.array([sheet.cost]), options.decimal)
    return np.full(len(sheet.columns), each.mean())


def _beside(sheet: Sheet, name: str, column: int | None) -> Ints | None:
    """Where a column has no cell, the row's context stands."""
    if name not in sheet.context:
        return None
    own = sheet.beside(name, column)
    is_absent = sheet.origins is not None and own == sheet.origins.absent
    return np.where(is_absent, sheet.context[name], own)


def _has_no_repeats(sheet: Sheet) -> bool:
    return sheet.ids is None or identities(sheet.grid.words.gather(sheet.ids)).n_unique() == len(
        sheet.ids
    )


def from_log(log: Log, options: ReadOptions) -> Sheet:
    if not log.attempts:
        raise TableError(f"There are no results in {log.what}.")
    number = {name: j for j, name in enumerate(log.candidates)}
    ids, candidates, marks, places = zip(*log.attempts, strict=True)
    keys = list(dict.fromkeys(key for facts in log.about.values() for key in facts))
    group = log.group
    if options.group is not None:
        group = keys[names.find(options.group, keys, log.what, "metadata key or variable")]
    by = None
    if options.by is not None:
        by = keys[names.find(options.by, keys, log.what, "metadata key or variable")]
    ignored = {keys[j] for j in names.places(options.ignore, keys)}
    keys = [key for key in keys if key not in (group, by)][:MOST_CONTEXT]
    example, _ = distinct(pl.Series([*map(ascii, ids)]))
    facts = [log.about.get(id, {}) for id in dict.fromkeys(ids)]
    if identities(pl.Series([*map(encodable, set(ids))])).n_unique() < len(set(ids)):
        ids = tuple(map(ascii, ids))  # In a log, ids that differ only in spacing still differ.
    texts = [*ids, *("" if mark is None else repr(float(mark)) for mark in marks)]
    context = {}
    for key in dict.fromkeys([*keys, *filter(None, [group, by])]):
        context[encodable(key)] = example.astype(np.int64) + len(texts)
        texts += [each.get(key, "") for each in facts]
    column = np.array([number[name] for name in candidates])
    rows = np.arange(len(ids))
    records = LongCells(
        pl.Series([*map(encodable, texts)]),
        lambda record, _: places[record],
        column,
        rows + len(ids),
        rows,
        groups=context[encodable(group)] if group else None,
        context={key: context[key] for key in map(encodable, keys)},
        slices=context[encodable(by)] if by else None,
    )
    sheet = pivot(log.what, [*map(encodable, log.candidates)], records, options)
    if group:
        sheet = sheet.remarked(f"Examples are grouped by {quoted(group)}.")
    notes = (*log.notes, *(log.if_ungrouped if options.group is None else ()))
    if options.gaps == "skip":
        notes += (*log.if_skipped,)
    if options.gaps is not None:
        notes = tuple(note for note in notes if note.code != "missing-slices")
    return replace(sheet, certain=True, ordered=True, headings=[*ignored], notes=notes)
