"""What the user can say about a table, where it cannot be told from the table itself."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from occamkit.errors import TableError, quoted
from occamkit.evidence.measures import Passing
from occamkit.keywords import Flag, Heading, one_or_more, settle
from occamkit.scale import Scale
from occamkit.spelling import option

# The options that say how a file is written, and those that choose what to read from logs.
FILE_OPTIONS = ("encoding", "delimiter", "decimal", "header_line", "sheet")
LOG_OPTIONS = ("task", "metric", "filter")
MEAN_OPTIONS = ("by", "scale", "cost")  # They say what is averaged, which a vote has no use for.

_Text = str | None
_Names = Sequence[str]
_ID = "The column that names the rows, if not 'id'; or several together."
_COST = "Money or time; the cheapest that qualifies wins."
_FILE_NAME = re.compile(r"(?i)\.(?:[ct]sv|txt|jsonl?|parquet|xlsx?|gz)$")
_FILES = "Whether several files hold more rows, or more candidates."
_GAPS = "A missing result is a mistake, or its row is left out for all."
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How the user wants a table read. A list of names may also be given as one name, or None."""

    label: Annotated[
        _Text, Flag("The column of true answers, if not 'label'.", "COL", under=Heading.TABLE)
    ] = None
    id: Annotated[Sequence[str] | None, Flag(_ID, "COL", list[str], under=Heading.TABLE)] = None
    cells: Annotated[
        _Text, Flag("What the cells are, without labels.", "marks|losses", under=Heading.TABLE)
    ] = None
    group: Annotated[
        _Text, Flag("Rows that share its value are not independent.", "COL", under=Heading.TABLE)
    ] = None
    by: Annotated[
        _Text,
        Flag("Tasks or slices, which count equally; task for logs.", "COL", under=Heading.TABLE),
    ] = None
    scale: Annotated[
        Any, Flag("The cells are graded scores, such as 1:5.", "LOW:HIGH", str, under=Heading.TABLE)
    ] = None
    cost: Annotated[Any, Flag(_COST, "FILE|COL", str, under=Heading.GOAL)] = None
    scores: Annotated[
        bool, Flag("The cells are margins, logits or probabilities.", under=Heading.TABLE)
    ] = False
    positive: Annotated[
        _Text, Flag("The class to find, or that a high score means.", "CLASS", under=Heading.TABLE)
    ] = None
    ignore: Annotated[
        _Names, Flag("Leave out these columns.", "COL", list[str], under=Heading.TABLE)
    ] = ()
    candidates: Annotated[
        _Names, Flag("Choose among only these.", "COL", list[str], under=Heading.TABLE)
    ] = ()
    transpose: Annotated[bool, Flag("The candidates are the rows.", under=Heading.TABLE)] = False
    long: Annotated[
        _Names,
        Flag("A long table's candidate and value.", "COL,COL", list[str], under=Heading.TABLE),
    ] = ()
    files: Annotated[_Text, Flag(_FILES, "parts|candidates", under=Heading.FILES)] = None
    exact_labels: Annotated[
        bool, Flag("Keep labels such as 'a' and 'A' apart.", under=Heading.TABLE)
    ] = False
    missing: Annotated[
        _Names, Flag("The only words for an empty cell.", "WORD", list[str], under=Heading.TABLE)
    ] = ()
    gaps: Annotated[_Text, Flag(_GAPS, "wrong|skip", under=Heading.TABLE)] = None
    encoding: Annotated[
        _Text, Flag("That of a text file, such as shift-jis.", "NAME", under=Heading.FILES)
    ] = None
    delimiter: Annotated[
        _Text, Flag("What separates the cells, or tab.", "CHAR", under=Heading.FILES)
    ] = None
    decimal: Annotated[_Text, Flag("The decimal mark.", ".|,", under=Heading.FILES)] = None
    header_line: Annotated[
        int | None, Flag("The line that names the columns.", "N", under=Heading.FILES)
    ] = None
    sheet: Annotated[_Text, Flag("The sheet of a workbook.", "NAME", under=Heading.FILES)] = None
    task: Annotated[_Text, Flag("The task to read from logs.", "NAME", under=Heading.FILES)] = None
    metric: Annotated[
        _Text, Flag("The one column of results, or a log's metric.", "NAME", under=Heading.TABLE)
    ] = None
    filter: Annotated[_Text, Flag("The filter to read from logs.", "NAME", under=Heading.FILES)] = (
        None
    )
    accept: _Names = ()  # The job's own option, since an accepted fault is not mended either.
    passing: Passing | None = None  # From the job's measure.
    progress: Callable[[float], None] | None = None

    def __post_init__(self) -> None:
        lists = ("ignore", "candidates", "long", "missing", "accept")
        settle(self, **{name: one_or_more(getattr(self, name)) for name in lists})
        if not isinstance(self.id, str):
            settle(self, id=one_or_more(self.id) or None)
        for name in "label", "group", "by", "metric":  # A frame's columns may be named by numbers.
            if getattr(self, name) is not None:
                settle(self, **{name: str(getattr(self, name))})
        if self.units and (self.scores or self.cells == "predictions" or self.label is not None):
            raise TableError(f"With {option('scale')} the cells are grades, and need no labels.")
        if self.units and self.cells is None:
            settle(self, cells="marks")
        if self.files not in (None, "parts", "candidates"):
            raise TableError(
                f"{option('files')} is parts or candidates, but is {quoted(self.files)}."
            )
        if self.gaps not in (None, "wrong", "skip"):
            raise TableError(f"{option('gaps')} is wrong or skip, but is {quoted(self.gaps)}.")
        if self.cells not in (None, "predictions", "marks", "losses"):
            raise TableError(f"Unknown cells {quoted(self.cells)}. Choose marks or losses.")
        if self.decimal not in (None, ".", ","):
            raise TableError(f"{option('decimal')} is '.' or ',', but is {quoted(self.decimal)}.")
        if self.header_line is not None and not 1 <= self.header_line <= 10**6:
            raise TableError(
                f"{option('header_line')} is from 1 to 1,000,000, but is {self.header_line}."
            )
        try:
            b"a".decode("utf-8" if self.encoding is None else self.encoding, "replace")
        except (LookupError, ValueError):
            raise TableError(
                f"{option('encoding')} is a name such as utf-8, cp1252 or shift-jis, but is "
                f"{quoted(self.encoding)}."
            ) from None
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise TableError(
                f"{option('delimiter')} is one character, or tab, but is {quoted(mark)}."
            )

    def check_positive(self, by_class: bool = False) -> None:
        """``by_class`` says that the job has a measure about one class."""
        if self.positive is not None and not (self.scores or by_class):
            raise TableError(
                f"{option('positive')} goes with {option('scores', True)}, or with a measure "
                "about one class, such as recall."
            )

    @property
    def metric_is_marks(self) -> bool:
        """Whether a metric was chosen whose values need no labels."""
        return self.metric is not None and self.cells in ("marks", "losses")

    @property
    def cost_column(self) -> str | None:
        """A cost that is no file, and has no file's ending, names a column."""
        if not isinstance(self.cost, str | os.PathLike):
            return None
        path = Path(self.cost)
        is_file = _FILE_NAME.search(path.name) or (path.exists() and not path.is_dir())
        return None if is_file else str(self.cost)

    @property
    def units(self) -> Scale | None:
        return None if self.scale is None else Scale.parse(self.scale, self.cells != "losses")

    @property
    def separator(self) -> str | None:
        return (
            None if self.delimiter is None else _DELIMITER_NAMES.get(self.delimiter, self.delimiter)
        )


@dataclass(frozen=True, kw_only=True)
class DataOptions(ReadOptions):
    """The same for a table that a tree learns from, or is used on."""

    categorical: Annotated[
        _Names, Flag("Treat these as categories.", "COL", list[str], under=Heading.TABLE)
    ] = ()
    time: Annotated[
        _Text,
        Flag("Grow on the earlier rows, and certify on the latest.", "COL", under=Heading.TABLE),
    ] = None
    date_order: Annotated[
        _Text, Flag("Of dates such as 01/02/2020.", "dmy|mdy", under=Heading.FILES)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, categorical=one_or_more(self.categorical))
        if self.date_order not in (None, "dmy", "mdy"):
            raise TableError(
                f"{option('date_order')} is dmy or mdy, but is {quoted(self.date_order)}."
            )
