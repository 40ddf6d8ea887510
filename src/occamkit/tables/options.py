"""What the user can say about a table, where it cannot be told from the table itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from occamkit.errors import TableError, quoted
from occamkit.spelling import option

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """How the user wants a table read. Each field is the keyword of the same name."""

    label: str | None = None
    id: str | None = None
    group: str | None = None
    cells: str | None = None
    ignore: Sequence[str] = ()
    candidates: Sequence[str] = ()
    transpose: bool = False
    long: Sequence[str] = ()
    exact_labels: bool = False
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    task: str | None = None
    metric: str | None = None
    filter: str | None = None
    scores: bool = False
    positive: str | None = None
    progress: Callable[[float], None] | None = None

    def __post_init__(self) -> None:
        if self.cells not in (None, "predictions", "marks", "losses"):
            raise TableError(f"Unknown cells {quoted(self.cells)}. Choose marks or losses.")
        if self.decimal not in (None, ".", ","):
            raise TableError(f"{option('decimal')} is '.' or ',', but is {quoted(self.decimal)}.")
        if self.header_line is not None and self.header_line < 1:
            raise TableError(f"{option('header_line')} counts from 1, but is {self.header_line}.")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise TableError(
                f"{option('delimiter')} is one character, or tab, but is {quoted(mark)}."
            )

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """From keywords, in which a list of names may also be one name, or None."""
        lists = {key: _names(given.pop(key, None)) for key in ("ignore", "candidates", "long")}
        return cls(**given, **lists)  # type: ignore[arg-type]

    @property
    def separator(self) -> str | None:
        return (
            None if self.delimiter is None else _DELIMITER_NAMES.get(self.delimiter, self.delimiter)
        )


def _names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """One name or several."""
    if given is None:
        return ()
    return (given,) if isinstance(given, str) else tuple(str(name) for name in given)


Reading = ReadOptions  # Its name in older pickles.
