"""A race's candidates and rows, each with a name and a digest by which a change is noticed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import OccamError, quoted
from occamkit.jobs.race.digests import described, digest
from occamkit.jobs.race.signs import doubts_about
from occamkit.notes import Note
from occamkit.reading import names
from occamkit.reading.formats.frames import is_pandas, native
from occamkit.reading.grid import encodable
from occamkit.reading.signs.inputs import index_columns

_COLUMNS = "The {} are a mapping whose values could be rows or columns. Give a list of records."


class Entries(NamedTuple):
    """The ``values`` that ``evaluate`` gets. A row without an id is named by its place, from 1."""

    names: Sequence[str]
    values: Sequence[Any]
    digests: Sequence[str]
    notes: tuple[Note, ...] = ()


def candidates_of(given: Any) -> Entries:
    values = list(given.values()) if isinstance(given, Mapping) else _listed(given, "candidates")
    if isinstance(given, Mapping) and values and all(map(_is_numbered, values)):
        raise OccamError(_COLUMNS.format("candidates"))
    keys = list(given) if isinstance(given, Mapping) else values
    for key in keys:
        if not (isinstance(key, str | Real) and str(key).strip()):
            raise OccamError(
                f"{quoted(key)} is no name for a candidate. Give a list of names, or a mapping "
                "from names to anything."
            )
    if not keys:
        raise OccamError("A race needs candidates, but there are none.")
    spelled = [encodable(str(key)) for key in keys]
    _check_distinct(spelled, "candidates are named")
    return Entries(spelled, values, [digest(described(value)) for value in values])


def rows_of(given: Any) -> Entries:
    values = list(given.values()) if isinstance(given, Mapping) else _listed(given, "rows")
    if not values:
        raise OccamError("A race needs rows, but there are none.")
    if isinstance(given, Mapping) and any(
        isinstance(v, list | np.ndarray | pl.Series) or is_pandas(v) or _is_numbered(v)
        for v in values
    ):
        raise OccamError(_COLUMNS.format("rows"))
    key = None if isinstance(given, Mapping) else _id_key(values[0])
    ids = list(given) if isinstance(given, Mapping) else _ids(values, key)
    spelled = [encodable(str(each)) for each in ids]
    _check_distinct(spelled, f"rows have the {key or 'id'}")
    texts = [
        described(row if key is None else {k: v for k, v in row.items() if k != key})
        for row in values
    ]
    notes = doubts_about(values, texts, index_columns(given))
    return Entries(spelled, values, [*map(digest, texts)], notes)


def _is_numbered(value: object) -> bool:
    """As a column of pandas is, in a dict or in JSON."""
    return isinstance(value, Mapping) and bool(value) and all(str(key).isdigit() for key in value)


def _listed(given: Any, what: str) -> list[Any]:
    if isinstance(given, str | bytes | PurePath) or not (
        isinstance(given := native(given), Iterable) or hasattr(given, "__getitem__")
    ):
        raise OccamError(
            f"The {what} must be a list, a mapping or a frame, but are {quoted(given)}."
        )
    if isinstance(given, pl.DataFrame):
        return given.to_dicts()
    return list(given.to_dict("records") if is_pandas(given) and given.ndim == 2 else given)


def _id_key(row: object) -> object:
    keys = [key for key in row if isinstance(key, str)] if isinstance(row, Mapping) else []
    found = (key for tier in names.IDS[:2] for key in keys if names.folded(key) in tier)
    return next(found, None)


def _ids(rows: Sequence[Any], key: object) -> Sequence[object]:
    if key is None:
        return range(1, len(rows) + 1)
    for place, row in enumerate(rows, 1):
        if not isinstance(row, Mapping) or row.get(key) is None or str(row[key]) == "":
            raise OccamError(f"Row {place:,} has no {quoted(key)}, although the first row has one.")
    return [row[key] for row in rows]


def _check_distinct(spelled: Sequence[str], what: str) -> None:
    name, count = Counter(spelled).most_common(1)[0]
    if count > 1:
        raise OccamError(f"{count:,} {what} {quoted(name)}. Each may come only once.")
