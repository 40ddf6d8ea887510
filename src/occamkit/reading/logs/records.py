"""The JSON inside a log, with its shape checked wherever a reader relies on it."""

import hashlib
import json
import math
from typing import Any, TypeVar

from occamkit.errors import TableError, quoted
from occamkit.reading.formats.json_text import parse_json
from occamkit.reading.formats.source import Source
from occamkit.reading.meanings import with_nested_people
from occamkit.spelling import option

Record = dict[str, Any]

_T = TypeVar("_T")
_KINDS: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    bool: "true or false",
}


def read_document(source: Source) -> Record:
    return record(parse_json("".join(source.text()), source.name), source.name)


def record(value: object, place: str) -> Record:
    if not isinstance(value, dict):
        raise TableError(f"{place}: expected a JSON object, but found {quoted(value)}.")
    return value


def field(parent: Record, key: str, kind: type[_T], place: str, default: _T | None = None) -> _T:
    """``parent[key]``, which may be absent or null only if there is a default."""
    value = parent.get(key)
    if value is None and default is not None:
        return default
    # Not isinstance, to which true is a whole number.
    if type(value) is not kind:
        found = "missing" if value is None else quoted(value)
        raise TableError(
            f"{place}: {quoted(key)} should be {_KINDS[kind]}, but is {found}. The log is "
            "damaged, or in a format that occamkit does not know."
        )
    return value


def as_mark(value: object, metric: str, place: str) -> float | None:
    """A logged number as a mark, whose range the caller checks. Null and NaN are no result."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 64):
        return float(value)
    raise TableError(
        f"{place}: metric {quoted(metric)} is {quoted(value)}, which is not a mark from 0 to 1. "
        f"Choose another with {option('metric')}."
    )


def as_number(value: object) -> float | None:
    """A figure that a log reports, or None where it has text, NaN or nothing."""
    if isinstance(value, int | float) and abs(value) < 2**63:
        return float(value)
    return None


def records(parent: Record, key: str, place: str) -> list[Record]:
    """The list of objects at ``parent[key]``, which may be absent."""
    return [record(each, place) for each in field(parent, key, list, place, [])]


def facts(value: object) -> dict[str, str]:
    """The plain values in an object, as short texts that are equal where the values are.

    A person who is named one level down counts too, under a key such as ``source.user_id``.
    """
    items = with_nested_people(value).items() if isinstance(value, dict) else ()
    texts = {key: str(each) for key, each in items if isinstance(each, str | int | float)}
    return {
        k: text if len(text) < 80 else f"{text[:50]} {digest(text)}" for k, text in texts.items()
    }


def digest(value: object) -> str:
    """A short stand-in for a JSON value, so that examples need not be kept to be compared."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


class Examples:
    """Checks that an id means the same example wherever it appears."""

    def __init__(self, compared: str) -> None:
        self._compared = compared
        self._first: dict[str, tuple[str, str]] = {}

    def check(self, id: str, content: str, place: str) -> None:
        first_content, first_place = self._first.setdefault(id, (content, place))
        if content != first_content:
            raise TableError(
                f"{place}: example {quoted(id)} differs in its {self._compared} from the one in "
                f"{first_place}. Give only logs that were made on the same examples."
            )
