"""Columns as models of format 1 read them. Nothing here may change, or their answers would."""

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.features.column import Column, level_key
from occamkit.reading.features.frame import Frame
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import Lexicon, identities
from occamkit.spelling import either, option


def legacy_column(frame: Frame, index: int, kind: str, decimal: str | None) -> Column:
    name, cells = frame.names[index], frame.series(index)
    if cells.dtype != pl.String and kind != "text":
        values = cells.cast(pl.Float64).to_numpy()
        if kind != "boolean" or np.isin(values[~np.isnan(values)], (0, 1)).all():
            return Column(name, kind, values)
    cells = cells.cast(pl.String).fill_null("")
    if kind == "number" and (quick := _plain_numbers(cells, decimal)) is not None:
        return Column(name, "number", quick)

    spread, words = distinct(cells)
    lexicon = Lexicon.of(words, decimal)
    lower = words.str.strip_chars().str.to_lowercase()
    truth = lower.is_in(["true", "false"]).to_numpy()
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
    values = np.where(lexicon.missing, np.nan, lexicon.value)[spread]
    return Column(name, kind, values)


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
    levels = [shown[n] for n in places.tolist()]
    return Column(name, "text", np.where(missing, np.nan, codes)[spread], levels)
