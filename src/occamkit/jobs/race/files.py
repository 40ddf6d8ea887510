"""The candidates and rows of a race, from the files that ``--candidates`` and ``--rows`` name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from occamkit.errors import OccamError, TableError, listed
from occamkit.jobs.race.entries import Entries, candidates_of, rows_of
from occamkit.reading import names
from occamkit.reading.formats.records import read_records
from occamkit.reading.formats.source import opened
from occamkit.reading.options import ReadOptions

_NAMING = ({"name"}, *names.CANDIDATES[:1], {"id"}, *names.CANDIDATES[1:])


def read_rows(path: Path, options: ReadOptions) -> Entries:
    with opened(path, options) as source:
        given = read_records(source, options)
    if not isinstance(given, list):
        raise TableError(f"{source.name} must hold a list of rows, or a row on each line.")
    return _from(source.name, rows_of, given)


def read_candidates(path: Path, options: ReadOptions) -> Entries:
    """Each value is the name together with what the file has for it."""
    with opened(path, options) as source:
        given = read_records(source, ReadOptions())
    if (
        isinstance(given, dict)
        and all(isinstance(each, list) for each in given.values())
        and (len(given) == 1 or any(names.is_role(name, _NAMING) for name in given))
    ):
        raise TableError(
            f"{source.name} must hold a list of candidates, or map their names to them."
        )
    if isinstance(given, list):
        given = [each.strip() if isinstance(each, str) else each for each in given]
        keys = [_name(each, source.name) for each in given]
        _from(source.name, candidates_of, keys)
        given = dict(zip(keys, given, strict=True))
    found = _from(source.name, candidates_of, given)
    return found._replace(values=list(zip(found.names, found.values, strict=True)))


def _name(candidate: Any, source: str) -> Any:
    if not isinstance(candidate, dict):
        return candidate
    found = [key for tier in _NAMING for key in candidate if names.folded(key) in tier]
    if not found:
        raise TableError(
            f"{source} needs a column 'name', but has {listed(list(candidate))}. A plain list of "
            "names belongs in a .txt file."
        )
    return candidate[found[0]]


def _from(source: str, make: Callable[[Any], Entries], given: Any) -> Entries:
    try:
        return make(given)
    except OccamError as error:
        raise TableError(f"{source}: {error.wording}") from None
