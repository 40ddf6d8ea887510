"""Folders named ``key=value``, as Hive, Spark and pandas write the parts of a table.

A key such as ``model`` names a candidate. One such as ``date`` or ``region`` describes the rows.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from occamkit.reading import meanings, names

_FOLDER = re.compile(r"([^=]+)=(.*)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Vaguer names, such as type, level or batch, could as well be a candidate's setting.
_KINDS_OF_ROWS = {
    *("category", "subcategory", "topic", "subject", "task", "difficulty", "genre", "intent"),
    *("language", "lang", "locale", "domain", "region", "country", "city", "site", "hour"),
}


def _key_and_value(folder: str) -> tuple[str, str] | None:
    if not (found := _FOLDER.fullmatch(folder)):
        return None
    return names.cleaned(unquote(found[1])), "" if found[2] == _NO_VALUE else unquote(found[2])


def keys_of(folder: Path) -> dict[str, str]:
    """Those of all the folders on a path.

    >>> keys_of(Path("runs/model=org%2Fsmall/date=2026-03-01"))
    {'model': 'org/small', 'date': '2026-03-01'}
    """
    return dict(filter(None, map(_key_and_value, folder.parts)))


def describes_rows(key: str) -> bool:
    plain_name = names.in_words(key)
    if plain_name.startswith(("run_", "model_", "train", "checkpoint_")):
        return False  # That is when a candidate was made or run.
    is_time = meanings.is_row_time(plain_name) or meanings.is_period(plain_name)
    return is_time or plain_name in _KINDS_OF_ROWS


def names_a_candidate(key: str) -> bool:
    return names.is_role(key, names.CANDIDATES)


def without_row_keys(folder: Path) -> Path:
    """The folder that a candidate's parts would share, if they were not parted by their rows."""
    pairs = ((part, _key_and_value(part)) for part in folder.parts)
    return Path(*(part for part, pair in pairs if not (pair and describes_rows(pair[0]))))


def candidates_named(paths: Sequence[Path | str]) -> list[str]:
    """What a key such as ``model`` calls each path, or nothing if there is no such key."""
    folders = (path.parent if path.is_file() else path for path in map(Path, paths))
    found = [keys_of(folder) for folder in folders]
    for key in filter(names_a_candidate, found[0]):
        values = [each.get(key, "") for each in found]
        if all(values) and len(set(values)) == len(values):
            return values
    return []
