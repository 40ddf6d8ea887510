"""Results get shared, so they hold no absolute path: that tells of its owner and their machine."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from occamkit.notes import Note

HIDDEN = "..."


class _Told(Protocol):
    @property
    def reading(self) -> str | None: ...
    @property
    def warnings(self) -> tuple[Note, ...]: ...


_Result = TypeVar("_Result", bound=_Told)


def shown_path(path: str | os.PathLike[str]) -> str:
    """Of an absolute path, only the last part."""
    return Path(path).name if Path(path).is_absolute() else os.fspath(path)


def without_folders(text: str, given: Iterable[Any]) -> str:
    """The text without the folders above any absolute paths among the ``given`` arguments."""
    arguments = (each for some in given for each in (some if _lists_paths(some) else [some]))
    paths = [Path(each) for each in arguments if isinstance(each, str | os.PathLike)]
    namesakes = defaultdict[str, list[Path]](list)
    for path in filter(Path.is_absolute, paths):
        namesakes[path.anchor + path.name].append(path.parent)
    # Files of one name keep the folders that tell them apart.
    folders = {os.path.commonpath(parents) for parents in namesakes.values()}
    if not all(Path(folder).name for folder in folders):  # They share only the root.
        folders = {str(path.parent) for path in paths if path.is_absolute() and path.parent.name}
    for folder in sorted(folders, key=len, reverse=True):
        text = text.replace(folder + os.sep, "")
    return text


def _lists_paths(value: object) -> bool:
    return isinstance(value, list | tuple) and isinstance(next(iter(value), 0), str | os.PathLike)


def shareable(result: _Result, *given: Any) -> _Result:
    """The result, whose account of its files names them without their folders."""
    notes = (
        type(note)(note.code, without_folders(note.wording, given), note.serious)
        for note in result.warnings
    )
    reading = None if result.reading is None else without_folders(result.reading, given)
    changed: _Result = replace(result, reading=reading, warnings=tuple(notes))  # type: ignore[type-var]
    return changed
