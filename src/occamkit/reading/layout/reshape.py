"""Transposed and long tables, rearranged as wide ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.numerics.arrays import Floats, Ints
from occamkit.reading import meanings, names
from occamkit.reading.costs import amounts, mean_by
from occamkit.reading.grid import Grid, Piece, check_density, check_width, distinct, narrowed
from occamkit.reading.layout.independence import MOST_CONTEXT, check_no_design, check_repeats_alike
from occamkit.reading.layout.metric import is_other_metric
from occamkit.reading.layout.repeats import number_ids, one_group_each, one_label_each
from occamkit.reading.layout.roles import Header, Origins, Sheet
from occamkit.reading.lexicon import ABSENT, identities
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


class LongCells(NamedTuple):
    """Cells one by one, in the order of the attempts. All but ``column`` are word numbers."""

    words: pl.Series
    place: Callable[[int, bool], str]  # Of a record's cell if true, else of its row.
    column: Ints
    values: Ints
    ids: Ints
    labels: Ints | None = None
    groups: Ints | None = None
    context: Mapping[str, Ints] = MappingProxyType({})
    label_name: str | None = None
    slices: Ints | None = None


def pivot(source: str, header: Sequence[str], records: LongCells, options: ReadOptions) -> Sheet:
    """A row per id and attempt, and a column per candidate."""
    check_width(source, len(header))

    def row_place(record: int) -> str:
        return records.place(record, False)

    unit, first = number_ids(records.words, records.ids, row_place)
    cells = np.flatnonzero(records.column >= 0)
    pair = unit[cells].astype(np.int64) * len(header) + records.column[cells]
    order = np.argsort(pair, kind="stable")
    cells = cells[order]
    attempt = np.arange(len(pair)) - pair[order].searchsorted(pair[order])
    depth = np.ones(len(first), np.int64)
    np.maximum.at(depth, unit[cells], attempt + 1)
    check_density(source, int(depth.sum()), len(header), len(cells))

    origin = np.full((depth.sum(), len(header)), -1)
    origin[(np.cumsum(depth) - depth)[unit[cells]] + attempt, records.column[cells]] = cells
    words = pl.concat([records.words, pl.Series([ABSENT])])
    codes = narrowed(np.where(origin < 0, len(words) - 1, records.values[origin]), len(words))
    row_unit = np.repeat(np.arange(len(first)), depth)

    def locate(line: int, column: int | None) -> str:
        known = column is not None and origin[line, column] >= 0
        return records.place(
            int(origin[line, column] if known else first[row_unit[line]]), bool(known)
        )

    labels = groups = None
    if records.labels is not None:
        labels = one_label_each(
            words, records.labels, records.label_name, unit, row_place, options
        )[row_unit]
    if records.groups is not None:
        groups = one_group_each(words, records.groups, unit, row_place)[row_unit]
    slices = None
    if records.slices is not None:
        slices = one_group_each(words, records.slices, unit, row_place)[row_unit]
    grid = Grid(source, header, [Piece(codes, words, np.arange(len(codes)))], locate=locate)
    context = {name: words[first][row_unit] for name, words in records.context.items()}
    ids = records.ids[first][row_unit]
    versions = {
        name: [np.where(at < 0, len(words) - 1, cells[at]) for at in origin.T[:MOST_CONTEXT]]
        for name, cells in records.context.items()
        if _must_agree(name) and (cells != cells[first][unit]).any()
    }
    sheet = Sheet(grid, grid.all_columns, ids, labels, groups, records.label_name, slices)
    origins = Origins(origin, records.context, len(words) - 1) if records.context else None
    return replace(sheet, context=context, versions=versions, origins=origins)


def _must_agree(name: str) -> bool:
    """Whether it could matter if the candidates had different cells in a column."""
    return meanings.is_split(names.in_words(name)) or meanings.is_asked(name)


_ABOUT_CANDIDATES = names.TOTALS | {"temperature", "rank", "params", "parameters", "size", "notes"}


def transposed(grid: Grid, options: ReadOptions) -> tuple[Grid, Floats | None]:
    """The first column that holds anything names the candidates, and the header the examples.

    With the new grid comes the cost of each of its columns, if the old one has those.
    """
    word_of, words = distinct(pl.concat([grid.words, pl.Series(grid.names, dtype=pl.String)]))
    table = grid.lookup(word_of[: len(grid.words)], grid.all_columns)
    filled = grid.count((grid.words.str.strip_chars() != "").to_numpy(), grid.all_columns) > 0
    first = int(filled.argmax())
    if not grid.names[first] and names.is_role(
        grid.names[min(first + 1, len(filled) - 1)], names.CANDIDATES
    ):
        first += 1  # An unnamed index comes before the names.
    ignored = set(names.places(options.ignore, grid.names))
    costs = None
    if options.cost_column is not None:
        cost = names.find(options.cost_column, grid.names, grid.source)
        costs = np.append(np.nan, amounts(grid, np.array([cost]), options.decimal))
        ignored.add(cost)
    others = [
        j
        for j in range(first + 1, len(filled))
        if (filled[j] or grid.names[j]) and j not in ignored
    ]
    plain_names = {j: names.folded(grid.names[j]) for j in others}
    about = {
        j
        for j, plain_name in plain_names.items()
        if meanings.is_measure(plain_name) or plain_name in _ABOUT_CANDIDATES
    }
    kept = np.array([j for j in others if j not in about], np.intp)
    if about:
        grid = grid.remarked(
            f"Not taken as examples: {listed([grid.names[j] for j in sorted(about)])}."
        )
    header = ["id", *(names.cleaned(name) for name in words.gather(table[:, first]))]
    codes = np.column_stack([word_of[len(grid.words) + kept], table[:, kept].T])

    def locate(line: int, column: int | None) -> str:
        if not column:
            return f"{grid.source}, column {quoted(grid.names[line])}"
        return grid.place(column - 1, line)

    turned = Grid.of(grid.source, header, [Piece(codes, words, kept)])
    return replace(turned, remarks=grid.remarks, locate=locate), costs


def widened(sheet: Sheet, options: ReadOptions) -> Sheet:
    """The sheet itself if it is wide, and with a column per candidate if it is long."""
    found = _long_columns(sheet, options)
    if found is None:
        return sheet
    grid = sheet.grid
    (by, value) = found
    if sheet.ids is None:
        raise TableError(
            f"{grid.source} is a long table without ids. Name their column with {option('id')}, "
            "or add one."
        )
    column, spellings = distinct(identities(grid.cells(by)))
    if "" in spellings:
        raise TableError(
            f"{grid.place(int((column == spellings.index_of('')).argmax()), by)} is empty."
        )
    ids = sheet.ids
    pair, _ = distinct(identities(grid.words.gather(ids)) + "\0" + spellings.gather(column))
    others = Header(grid, sheet.columns[sheet.columns != by], options.ignore).plain_names
    check_repeats = check_repeats_alike if options.metric is None else check_no_design
    check_repeats(grid, [j for j in others if j != value], pair)
    if options.metric_is_marks or (
        not options.long and names.folded(grid.names[value]) in names.MARKS
    ):
        sheet = replace(sheet, labels=None, label_name=None)  # Marks are no predictions of them.
    beside = [j for j in sheet.columns.tolist() if j not in (by, value)]
    if options.metric is not None:
        beside = [j for j in beside[:MOST_CONTEXT] if not is_other_metric(grid, j, options)]
    records = LongCells(
        grid.words,
        lambda row, of_cell: grid.place(row, value if of_cell else None),
        column,
        grid.column(value),
        ids,
        sheet.labels,
        sheet.groups,
        {grid.names[j]: grid.column(j) for j in beside[:MOST_CONTEXT]} | dict(sheet.context),
        sheet.label_name,
        sheet.slices,
    )
    wide = pivot(grid.source, spellings.to_list(), records, options)
    if sheet.cost is not None:
        each = amounts(grid, np.array([sheet.cost]), options.decimal)[:, 0]
        wide = replace(wide, costs=mean_by(column, each))
    remark = f"It is a long table, with a {quoted(grid.names[value])} per {quoted(grid.names[by])}."
    wide = replace(wide, grid=replace(wide.grid, remarks=(*grid.remarks, remark)))
    return replace(
        wide,
        certain=True,
        ordered=sheet.ordered,
        id_name=sheet.id_name,
        headings=grid.names,
        notes=sheet.notes,
        runs=sheet.runs,
        planned=sheet.planned,
    )


def _names_no_candidates(cells: pl.Series, sheet: Sheet) -> bool:
    """Beside a metric, such a column may hold each row's own prompt, or the one model's name."""
    count = cells.n_unique()
    return count * 2 > len(cells) or (count == 1 and sheet.ids is None)


def _long_columns(sheet: Sheet, options: ReadOptions) -> tuple[int, int] | None:
    """The columns that hold the candidate and its value, in a long table."""
    grid = sheet.grid
    header = Header(grid, sheet.columns, options.ignore)
    if options.long:
        given = names.split_names(options.long, grid.names)
        if len(given) != 2:
            raise TableError(
                f"{option('long')} takes two columns, the candidate's and the value's: model,score."
            )
        return names.find(given[0], grid.names, grid.source), names.find(
            given[1], grid.names, grid.source
        )
    metric = names.matches(options.metric, grid.names) if options.metric else []
    values = metric or header.like(names.VALUES)
    for by in header.like(names.CANDIDATES):
        cells = grid.cells(by)
        if metric and (by in metric or _names_no_candidates(cells, sheet)):
            continue
        if (
            options.scores
            and sheet.ids is None
            and not cells.cast(pl.Float64, strict=False).has_nulls()
        ):
            continue  # These are one model's scores.
        count = cells.n_unique()
        if sheet.ids is None:
            if (
                count == grid.rows > 2
                and by == sheet.columns[0]
                and not meanings.is_description(names.folded(grid.names[by]))
            ):
                raise TableError(
                    f"{grid.source}: the column {quoted(grid.names[by])} seems to name a candidate "
                    f"per row. Pass {option('transpose', True)} if so, or else {option('id')} or "
                    f"{option('ignore')} for that column."
                )
            is_long = count < grid.rows
        else:  # In a long table an id meets several candidates, unless there is only one.
            ids = grid.words.gather(sheet.ids)
            is_long = (
                count == 1 or pl.DataFrame({"id": ids, "by": cells}).n_unique() > ids.n_unique()
            )
            if not is_long and count * 2 <= grid.rows == ids.n_unique() and values:
                raise TableError(
                    f"{grid.source} seems to be a long table, by {quoted(grid.names[by])}, but no "
                    f"id occurs twice. Name the examples' column with {option('id')}, or give that "
                    f"one to {option('ignore')}."
                )
        if is_long and metric:
            return by, metric[0]
        if is_long and values:
            tiers = names.VALUES[::-1] if sheet.labels is None else names.VALUES
            value = header.take(None, tiers, option("long", f"{grid.names[by]},COLUMN"))
            assert value is not None
            return by, value
    return None
