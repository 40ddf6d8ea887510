"""A race's candidates and rows, each with a name and a digest by which a change is noticed."""

import hashlib
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from pathlib import PurePath
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from occamkit.errors import OccamError, counted, quoted
from occamkit.notes import Note
from occamkit.tables import names
from occamkit.tables.formats.frames import is_pandas, native
from occamkit.tables.grid import encodable

_DEEPEST = 20  # Of lists and mappings. Going into an object counts as many levels.
_OBJECT_LEVELS = 8
_TELLING_BYTES, _TELLING_SHARE = 40, 0.05


class Entries(NamedTuple):
    """The ``values`` that ``evaluate`` gets. A row without an id is named by its place, from 1."""

    names: Sequence[str]
    values: Sequence[Any]
    digests: Sequence[str]
    notes: tuple[Note, ...] = ()


def candidates_of(given: Any) -> Entries:
    values = list(given.values()) if isinstance(given, Mapping) else _listed(given, "candidates")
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
    return Entries(spelled, values, [_digest(_described(value)) for value in values])


def rows_of(given: Any) -> Entries:
    if isinstance(given, Mapping):
        values = list(given.values())
        if values and all(
            isinstance(v, list | np.ndarray | pl.Series) or is_pandas(v) for v in values
        ):
            raise OccamError(
                "The rows are a mapping to lists, which could be rows or columns. Give a list of "
                "rows, or a data frame."
            )
    else:
        values = _listed(given, "rows")
    if not values:
        raise OccamError("A race needs rows, but there are none.")
    key = _id_key(values[0])
    ids = list(given) if isinstance(given, Mapping) else _ids(values, key)
    spelled = [encodable(str(each)) for each in ids]
    _check_distinct(spelled, "rows have the id")
    digests, telling = [], set()
    for row in values:
        bare = row if key is None else {k: v for k, v in dict(row).items() if k != key}
        digests.append(_digest(text := _described(bare)))
        if len(text) >= _TELLING_BYTES and b"<opaque>" not in text:
            telling.add(digests[-1])
    return Entries(spelled, values, digests, (*_copies(digests, telling),))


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


def _copies(digests: Sequence[str], telling: set[str]) -> Iterator[Note]:
    """Short rows, such as numbers, may well be equal by chance."""
    copies = sum(digest in telling for digest in digests) - len(telling)
    if copies >= max(_TELLING_SHARE * len(digests), 2):
        yield Note(
            "copied-rows",
            f"{counted(copies, 'row')} of {len(digests):,} are copies of others, and so are not "
            "independent. Keep one of each, and average any repeats inside the evaluation.",
            serious=True,
        )


def _digest(described: bytes) -> str:
    return hashlib.sha256(described).hexdigest()[:24]


def _described(thing: object) -> bytes:
    """What can be seen of a thing, the same in every run. Journals hold digests of this."""
    return msgspec.json.encode(_plain(thing, 0), order="sorted")


def _plain(thing: Any, depth: int) -> Any:
    inner = partial(_plain, depth=depth + 1)
    match thing:
        case np.ndarray() if thing.dtype.kind in "biuf":
            return [thing.shape, _digest(thing.astype(float).tobytes())]
        case np.ndarray() | np.generic():
            return inner(thing.tolist())
        case str():
            return encodable(str.__str__(thing))
        case bytes():
            return [_digest(thing)]
        case None | int() | float():
            return [str(thing)]
        case _ if depth > _DEEPEST:
            return "<opaque>"
        case Mapping():
            return {encodable(str(key)): inner(value) for key, value in thing.items()}
        case list() | tuple():
            return [*map(inner, thing)]
        case set() | frozenset():
            return sorted(str(inner(each)) for each in thing)
        case partial():
            return inner([thing.func, thing.args, thing.keywords])
    return _of_object(thing, depth + _OBJECT_LEVELS)


def _of_object(thing: Any, depth: int) -> Any:
    """A function shows its name, texts and defaults. Another object shows itself, or its fields."""
    if inspect.isfunction(thing):
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        texts = [each for each in (*thing.__code__.co_consts, *cells) if isinstance(each, str)]
        return _plain([thing.__qualname__, sorted(texts), thing.__defaults__], depth)
    if not re.search(r" at 0x\w+", shown := repr(thing)):
        return encodable(shown)
    fields = {k: v for k, v in getattr(thing, "__dict__", {}).items() if not k.startswith("_")}
    return ["<opaque>", type(thing).__qualname__, _plain(fields, depth)]
