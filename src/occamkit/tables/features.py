"""Tables of data, as opposed to results: typed columns, and class labels."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.spelling import either, option
from occamkit.tables import names
from occamkit.tables.formats.detect import format_of, read_grid
from occamkit.tables.formats.excel import check_calculated
from occamkit.tables.formats.frames import native
from occamkit.tables.formats.in_memory import plain, series_of
from occamkit.tables.formats.parquet import read_parquet
from occamkit.tables.formats.source import opened
from occamkit.tables.grid import distinct
from occamkit.tables.layout.roles import name_columns
from occamkit.tables.layout.totals import without_totals
from occamkit.tables.lexicon import Lexicon, identities
from occamkit.tables.options import ReadOptions

Label: TypeAlias = str | int | float | bool
TYPES = ("number", "boolean", "text")
_MOST_CLASSES = 100


class Frame(NamedTuple):
    """Columns as they came, each made only when it is asked for. ``place`` names a row."""

    source: str
    names: Sequence[str]
    rows: int
    series: Callable[[int], pl.Series]
    place: Callable[[int], str]
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """Numbers, booleans as 0 and 1, or places in ``levels``. NaN is missing.

    ``gaps`` are the words of a text column that were taken as missing.
    """

    name: str
    type: str
    values: Floats
    levels: Sequence[str] = ()
    decimal_comma: bool = False
    gaps: Sequence[str] = ()


def level_key(text: str) -> str:
    """Categories that differ only in letter case, spacing or Unicode form are one."""
    return " ".join(names.cleaned(text).casefold().split()) or text.strip()


def read_frame(
    path: Path, options: ReadOptions, *, keep_all_rows: bool = False, legacy: bool = False
) -> Frame:
    with opened(path, options) as source:
        if format_of(source) == "parquet":
            table = read_parquet(source)
            return frame_of(table, source.name)
        grid, columns, _ = name_columns(read_grid(source, options, keep_all_rows, legacy))
    remarks = grid.remarks
    if not keep_all_rows:
        label = names.matches(options.label or "", grid.names)
        grid, notes = without_totals(grid, columns, None, label[0] if label else None, True)
        remarks += tuple(note.message for note in notes)
    if not legacy:
        check_calculated(grid, options.ignore)
    return Frame(
        grid.source,
        [grid.names[j] for j in columns.tolist()],
        grid.rows,
        lambda j: grid.cells(int(columns[j])),
        grid.place,
        remarks,
    )


def frame_of(table: Any, source: str = "X") -> Frame:
    """Anyone's frame, or a dict of columns."""
    table = native(table)
    pairs = table.to_dict().items() if isinstance(table, pl.DataFrame) else table.items()
    header: list[str] = []
    columns = []
    for name, values in pairs:
        header.append(
            names.cleaned(str(name)) or ("(index)" if not header else f"(column {len(header) + 1})")
        )
        columns.append(plain(series_of(values, f"column {quoted(name)}")))
    if len(set(header)) < len(header):
        raise TableError(f"{source} repeats a column name. Rename one.")
    rows = len(columns[0]) if columns else 0
    if not rows or any(len(column) != rows for column in columns):
        raise TableError(f"{source} needs at least one row, and columns of equal length.")
    return Frame(source, header, rows, columns.__getitem__, lambda row: f"{source}, row {row + 1}")


def typed(frame: Frame, index: int, kind: str | None, decimal: str | None) -> Column:
    """A column as the type ``kind``, or as the type that its cells have."""
    name, cells = frame.names[index], frame.series(index)
    if cells.dtype != pl.String and kind != "text":
        values = cells.cast(pl.Float64).to_numpy()
        if kind != "boolean" or np.isin(values[~np.isnan(values)], (0, 1)).all():
            return Column(
                name, kind or ("boolean" if cells.dtype == pl.Boolean else "number"), values
            )
    cells = cells.cast(pl.String).fill_null("")
    if kind in (None, "number") and (quick := _plain_numbers(cells, decimal)) is not None:
        return Column(name, "number", quick)

    spread, words = distinct(cells)
    lexicon = Lexicon.of(words, decimal)
    lower = words.str.strip_chars().str.to_lowercase()
    truth = lower.is_in(["true", "false"]).to_numpy()
    if kind is None:
        given = ~lexicon.missing[spread]
        numbers = lexicon.number[spread][given]
        # Codes such as 1, 2, 3+ are categories; many distinct numbers with a slip are not.
        numeric = numbers.all() or (numbers.mean() >= 0.5 and lexicon.number.sum() > 12)
        kind = "number" if numeric else "boolean" if truth[spread][given].all() else "text"
    if kind == "text":
        return _text_column(name, spread, words, lexicon.missing & (lower != "none").to_numpy())

    fits = lexicon.number if kind == "number" else truth | np.isin(lexicon.value, (0, 1))
    as_category = either("", f", or fit with {option('categorical', name)}")
    for bad, cause in (
        (~fits & ~lexicon.missing, f"Correct it{as_category}."),
        (
            lexicon.ambiguous,
            f"Its comma could mark decimals or thousands: say which with {option('decimal')}.",
        ),
    ):
        if bad.any():
            row = int(bad[spread].argmax())
            raise TableError(
                f"{frame.place(row)}: column {quoted(name)} holds {kind}s, but this cell is "
                f"{quoted(cells[row])}. {cause}"
            )
    with_comma = decimal == "," or bool(
        (lexicon.number & (Lexicon.of(words, ".").value != lexicon.value)).any()
    )
    with_comma |= decimal is None and bool(
        lower.str.contains(r"[0-9],(?:[0-9]{1,2}|[0-9]{4,})$").any()
    )
    values = np.where(lexicon.missing, np.nan, lexicon.value)[spread]
    return Column(name, kind, values, decimal_comma=with_comma)


def _plain_numbers(cells: pl.Series, decimal: str | None) -> Floats | None:
    """The quick way, for a column in which every cell is an ordinary number or missing."""
    values = cells.cast(pl.Float64, strict=False)
    others = cells.filter(values.is_null())
    if decimal == "," or len(others) * 2 > len(cells):
        return None
    if len(others) and not Lexicon.of(others.unique()).missing.all():
        return None
    return values.to_numpy()


def _text_column(name: str, spread: Ints, words: pl.Series, missing: Bools) -> Column:
    shown = identities(words).to_list()
    first: dict[str, int] = {}
    codes = np.array([first.setdefault(level_key(word), n) for n, word in enumerate(shown)])
    places, codes = np.unique(codes, return_inverse=True)
    gaps = [shown[n] for n in np.flatnonzero(missing).tolist() if shown[n]]
    levels = [shown[n] for n in places.tolist()]
    return Column(name, "text", np.where(missing, np.nan, codes)[spread], levels, gaps=gaps)


def class_labels(frame: Frame, index: int, options: ReadOptions) -> tuple[list[Label], Ints]:
    """The classes in order, and each row's place among them, which is -1 without a label."""
    where = f"{frame.source}: the label column {quoted(frame.names[index])}"
    spread, words = distinct(frame.series(index).cast(pl.String).fill_null(""))
    lexicon = Lexicon.of(words, options.decimal, options.exact_labels)
    lower = words.str.strip_chars().str.to_lowercase()
    spared = lower.is_in(["none", "-"] if "+" in lower else ["none"]).to_numpy()
    known = ~lexicon.blank if options.exact_labels else ~lexicon.missing | spared
    first = np.flatnonzero(known)[np.unique(lexicon.key[known], return_index=True)[1]]
    count, values = len(first), lexicon.value[first]
    if count == 0:
        raise TableError(f"{where} is empty.")
    if lexicon.number[first].all() and count > (
        10 if (values % 1).any() else max(20, len(spread) / 5)
    ):
        raise TableError(
            f"{where} is continuous: it has {count:,} different numbers. A tree predicts classes, "
            "so cut it into a few ranges first."
        )
    if count > _MOST_CLASSES:
        raise TableError(f"{where} has {count:,} classes, and the limit is {_MOST_CLASSES}.")
    texts = identities(words.gather(first)).to_list()
    if count == 1:
        raise TableError(f"{where} has only one class, {quoted(texts[0])}: nothing to learn.")
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) for text in texts)
    classes: list[Label] = [int(text) for text in texts] if whole else texts
    order = sorted(range(count), key=lambda n: classes[n])
    number: Mapping[int, int] = {int(lexicon.key[first[n]]): at for at, n in enumerate(order)}
    codes = np.array([number.get(key, -1) for key in lexicon.key.tolist()])
    return [classes[n] for n in order], np.where(known, codes, -1)[spread]
