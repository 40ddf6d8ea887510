"""The rows in one JSON document. Programs save a table as an object in several ways.

- Columns: ``{"label": ["x", "y"], "a": ["x", "x"]}``
- One array of records, beside anything else: ``{"config": {}, "results": [{"id": 1, "a": 1}]}``
- Keyed by candidate, then by example: ``{"a": {"t1": true}}`` or ``{"a": {"t1": {"ok": true}}}``
- An array of records for each candidate: ``{"a": [{"id": 1, "correct": true}], "b": [...]}``
"""

from collections import Counter
from collections.abc import Iterator
from types import UnionType
from typing import Any

from occamkit.errors import TableError, listed
from occamkit.reading import meanings, names
from occamkit.reading.metrics import offered, whose_metric
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_Object = dict[str, Any]
_FEW_KEYS = 8
_FIRST_RECORDS = 100


def rows_in(document: _Object, source: str, options: ReadOptions) -> Iterator[Any] | None:
    """The document's rows, or None if it has the shape of no table."""
    values = list(document.values())
    _check_splits(document, source)
    if _is_list_of(document.get("data"), list) and isinstance(document.get("columns"), list):
        return _split(document, source)
    if (
        len(values) == 1
        and isinstance(values[0], dict)
        and _is_list_of([*values[0].values()], dict | list)
    ):
        return rows_in(values[0], source, options)  # A wrapper, such as "results".
    arrays, columns = dict(_arrays_of_records(document)), dict(_columns(document))
    if len(values) > 1 and all(_is_list_of(value, dict) for value in values):
        if len(holding := _holding(arrays, options)) == 1:
            return iter(*holding)
        return ({"candidate": name} | row for name, rows in document.items() for row in rows)
    lengths = {len(column) for column in columns.values()}
    has_columns = len(lengths) == 1 and (len(columns) > 1 or len(values) == 1)
    if has_columns and min(lengths) > max(map(len, arrays.values()), default=0):
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    if len(arrays) > 1:
        return iter(_array_of_results(arrays, source, options))
    if arrays:
        return iter(*arrays.values())
    if values and all(isinstance(value, dict) and value for value in values):
        return _keyed(document, source, options)
    return None


def _keys_in(record: _Object, prefix: str = "") -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _keys_in(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def _header(records: list[Any]) -> list[str]:
    return list(
        dict.fromkeys(key for record in records[:_FIRST_RECORDS] for key in _keys_in(record))
    )


def _holding(arrays: dict[str, list[Any]], options: ReadOptions) -> list[list[Any]]:
    """The arrays that have a column which the options name as results."""
    wanted = options.candidates if options.metric is None else [options.metric]
    return [each for each in arrays.values() if wanted and names.places(wanted, _header(each))]


def _array_of_results(arrays: dict[str, list[Any]], source: str, options: ReadOptions) -> list[Any]:
    if len(holding := _holding(arrays, options)) == 1:
        return holding[0]
    keys = Counter(key for each in arrays.values() for key in _header(each))
    own = [key for key, count in keys.items() if count == 1 and whose_metric(key) is not None]
    advice = "Save the one that has the results as a file of its own."
    if own:
        advice = f"Name the column of results with {option('metric')}, such as {offered(own[:10])}."
    raise TableError(f"{source} holds several arrays of records: {listed(list(arrays))}. {advice}")


def _check_splits(document: _Object, source: str) -> None:
    parts = [key for key, value in document.items() if isinstance(value, list | dict)]
    splits = [key for key in parts if key.isalpha() and meanings.split_of(key)]
    if len(splits) > 1 and len(document) <= _FEW_KEYS:
        raise TableError(
            f"{source} seems to hold the splits {listed(splits)}, and training rows cannot certify "
            "a candidate. Save the test rows as a file of their own."
        )


def _columns(document: _Object) -> Iterator[tuple[str, list[Any]]]:
    """The arrays of plain values at the top, and the equally long ones just below them."""
    top = {k: v for k, v in document.items() if isinstance(v, list) and not _is_list_of(v, dict)}
    yield from top.items()
    lengths = set(map(len, top.values()))
    for name, inner in document.items():
        for key, column in inner.items() if isinstance(inner, dict) else ():
            if isinstance(column, list) and len(column) in lengths:
                yield f"{name}.{key}", column


def no_table(source: str) -> TableError:
    return TableError(
        f"{source} is one JSON object, but no table. It should hold an array of records, or "
        "columns of equal length, or an object for each candidate with a key for each example."
    )


def _is_list_of(value: object, kind: type | UnionType) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, kind) for x in value)


def _split(document: _Object, source: str) -> Iterator[_Object]:
    """As pandas writes it with ``orient="split"``."""
    header = [str(name) for name in document["columns"]]
    if len(set(header)) < len(header) or any(len(row) != len(header) for row in document["data"]):
        raise TableError(f"{source}: its 'data' need one value for each of its 'columns'.")
    rows = (dict(zip(header, row, strict=True)) for row in document["data"])
    index = document.get("index")
    if not isinstance(index, list) or len(index) != len(document["data"]):
        return rows
    return ({"": str(key)} | row for key, row in zip(index, rows, strict=True))


def _arrays_of_records(document: _Object) -> Iterator[tuple[str, list[Any]]]:
    """Those at the top, or else those just below it."""
    top = [(name, value) for name, value in document.items() if _is_list_of(value, dict)]
    yield from top
    for name, inner in () if top else document.items():
        if isinstance(inner, dict):
            yield from ((f"{name}.{k}", v) for k, v in inner.items() if _is_list_of(v, dict))


def _keyed(document: dict[str, _Object], source: str, options: ReadOptions) -> Iterator[_Object]:
    """Objects in an object. Names such as ``label`` show which keys are the columns."""
    inner = list(dict.fromkeys(key for value in document.values() for key in value))

    def are_columns(keys: list[str]) -> bool:
        roles = names.LABELS, names.VALUES, names.IDS[:2]
        given = options.label is not None and bool(names.matches(options.label, keys))
        return given or any(names.is_role(key, *roles) for key in keys[:1000])

    if not are_columns(list(document)) and are_columns(inner):
        return ({_id_name(inner): key} | row for key, row in document.items())
    nested = any(isinstance(cell, dict) for row in document.values() for cell in row.values())
    counted = all(map(str.isdigit, inner)) and not all(map(str.isdigit, document))
    told = options.transpose or options.id or counted or are_columns(list(document))
    if len(document) > len(inner) and not told:
        turned = option("transpose", True)
        if nested:
            turned = f"{option('id', 'candidate')} and {option('long', 'id,FIELD')}"
        raise TableError(
            f"{source} has more outer keys ({listed(list(document), 3)}) than inner ones "
            f"({listed(inner, 3)}). Pass {turned} if the outer ones are the examples, or "
            f"{option('id', 'id')} if they are the candidates."
        )
    if nested:
        return (
            {"candidate": name, "id": key} | (cell if isinstance(cell, dict) else {})
            for name, cells in document.items()
            for key, cell in cells.items()
        )
    rows: dict[str, _Object] = {key: {_id_name(list(document)): key} for key in inner}
    for name, cells in document.items():
        for key, cell in cells.items():
            rows[key][name] = cell
    return iter(rows.values())


def _id_name(columns: list[str]) -> str:
    """The keys are the ids, or only an index where the table has ids of its own."""
    return "" if any(names.is_role(name, names.IDS) for name in columns[:1000]) else "id"
