"""Evidence that a race's rows are not independent, as a table's columns would show it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import polars as pl

from occamkit.errors import counted, quoted
from occamkit.jobs.race.digests import OBJECT, described
from occamkit.notes import Note
from occamkit.reading import meanings, names
from occamkit.reading.grid import encodable
from occamkit.reading.signs import splits
from occamkit.reading.signs.patterns import FEWEST_CLUSTERS
from occamkit.reading.signs.people import CLUSTERS, names_people, repeats, shared_by
from occamkit.reading.signs.questions import COPIED_ROWS, tells_examples
from occamkit.reading.signs.values import Values

_TELLING_BYTES = 40
_TELLING_SHARE = 0.05


def doubts_about(
    rows: Sequence[Any], texts: Sequence[str], index: Sequence[pl.Series]
) -> tuple[Note, ...]:
    """``texts`` describe the rows without their ids. ``index`` is that of a frame."""
    records = [*map(_fields, rows)]
    keys = dict.fromkeys(key for record in records for key in record)
    counters = {key for key in keys if names.is_role(str(key), names.IDS[3:])}
    if counters:
        bare = (
            {k: v for k, v in each.items() if not names.is_role(str(k), names.IDS)}
            for each in records
        )
        texts = [*map(described, bare)]
    columns = [Values.of(cells.name, cells) for cells in index]
    for key in keys:
        name = encodable(str(key))
        plain_name = names.in_words(str(key))
        if meanings.is_split(plain_name) or meanings.may_name_rows(plain_name):
            cells = ("" if each.get(key) is None else encodable(str(each[key])) for each in records)
            columns.append(Values.of(name, pl.Series(list(cells), dtype=pl.String)))
    copies = [*_copies(texts)]
    if copies:  # Their questions recur, of course.
        columns = [column for column in columns if not meanings.is_question(column.plain_name)]
    return (*copies, *(note for column in columns for note in _in_column(column)))


def _fields(row: Any) -> Mapping[Any, Any]:
    """Those of a mapping, a named tuple or a data class. Any other row has none."""
    if is_dataclass(row):
        row = {each.name: getattr(row, each.name, None) for each in fields(row)}
    elif isinstance(row, tuple) and hasattr(row, "_asdict"):
        row = row._asdict()
    return meanings.with_nested_people(row) if isinstance(row, Mapping) else {}


def _copies(texts: Sequence[str]) -> Iterator[Note]:
    """Short rows, such as numbers, may well be equal by chance."""
    telling = [text for text in texts if len(text) >= _TELLING_BYTES and OBJECT not in text]
    copies = len(telling) - len(set(telling))
    if copies >= max(_TELLING_SHARE * len(texts), 2):
        yield Note(
            COPIED_ROWS,
            f"{counted(copies, 'row')} of {len(texts):,} are copies of others, and so are not "
            "independent. Keep one of each, and average any repeats inside the evaluation.",
            serious=True,
        )


def _in_column(column: Values) -> Iterator[Note]:
    name = quoted(column.name)
    is_id = names.is_role(column.name, names.IDS[:2])
    if (trained := splits.training_rows(column)) is not None:
        said = f"{name} marks {counted(int(trained.sum()), 'row')} as training rows."
        yield Note(splits.TRAINING_ROWS, f"{said} Race on the others.", serious=True)
    elif splits.names_folds(column):
        said = f"{name} has folds, whose models learn from each other's rows."
        yield Note(splits.FOLDS, f"{said} Race on the rows of one fold.", serious=True)
    elif ((names_people(column) or is_id) and repeats(column)) or _examples_recur(column):
        remedy = "Make one row of each value, and mark it by the mean over its parts."
        yield Note(CLUSTERS, f"{shared_by(column).evidence} {remedy}", serious=True)


def _examples_recur(column: Values) -> bool:
    is_example = tells_examples(column) or (
        meanings.is_key(column.plain_name) and not meanings.is_topic(column.plain_name)
    )
    return is_example and FEWEST_CLUSTERS <= column.count <= 0.8 * column.known.sum()
