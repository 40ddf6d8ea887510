"""Signs in the inputs of a learner, where a column that foretells the label may be a feature."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Floats, Ints, floats, in_order_of_appearance
from occamkit.reading import meanings, names
from occamkit.reading.dependence import Dependence
from occamkit.reading.features.frame import INDEX, frame_of
from occamkit.reading.formats.frames import is_pandas
from occamkit.reading.formats.in_memory import plain, series_of
from occamkit.reading.signs.patterns import (
    SMALL_GROUP,
    Advice,
    clustered_by,
    counts_time,
    has_small_groups,
)
from occamkit.reading.signs.people import names_people
from occamkit.reading.signs.questions import COPIED_ROWS
from occamkit.reading.signs.recurrence import are_copies
from occamkit.reading.signs.values import Values

ROW_NUMBER, ROW_TIME = "row-number", "row-time"
_TELLING_ROWS = 20
_MOST_COLUMNS = 200
_COINCIDENCES = 7.0  # Amounts that should have so many equal pairs have none once in a thousand.
_FEW_TIMES, _MANY_VALUES = 4, 100
_FEWEST_COPIED = 10
_ONE_KIND = 0.15  # Of the copies.
_FINE = 0.9
_NEARLY_NONE = 0.05
_ALIKE = 0.3
_COMMONEST = 3


def input_columns(given: Any, rows: int) -> list[pl.Series]:
    """The columns of a frame, an array or a list. Inputs of any other form show nothing."""
    table: Any = None
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        table = given
    elif isinstance(given, np.ndarray) and given.ndim > 1:
        every = given.reshape(len(given), -1).T
        table = {
            f"x{j}": every[j] for j in range(0, len(every), -(-len(every) // _MOST_COLUMNS) or 1)
        }
    elif isinstance(given, list | tuple) or len(getattr(given, "shape", ())) == 1:
        table = {str(getattr(given, "name", None) or "x0"): given}
    with suppress(TableError, ValueError):
        if table is not None and (frame := frame_of(table)).rows == rows:
            wanted = [
                j
                for j, name in enumerate(frame.names)
                if j < _MOST_COLUMNS or may_name_people(name)
            ]
            return [frame.series(j).rename(frame.names[j]) for j in wanted]
    return []


def index_columns(given: Any) -> list[pl.Series]:
    """The levels of a pandas index that have a name or hold dates. They are no inputs."""
    if not is_pandas(given):
        return []
    levels = map(given.index.get_level_values, range(given.index.nlevels))
    named = {
        names.cleaned(str(level.name or "")) or INDEX: level
        for level in levels
        if level.name is not None or level.dtype.kind == "M"
    }
    taken = {names.cleaned(str(name)) or INDEX for name in getattr(given, "columns", ())}
    return [
        plain(series_of(level.array, "the index")).rename(name)
        for name, level in named.items()
        if name not in taken
    ]


def sparse_halves(given: Any) -> list[pl.Series]:
    """For a sparse matrix, a number for each half of a row, which is the same for equal halves."""
    if not hasattr(given, "tocsr"):
        return []
    width = given.shape[1]
    weights = np.random.default_rng(0).random((width, 2)) * np.eye(2)[np.arange(width) % 2]
    return [pl.Series(half) for half in np.asarray(given.tocsr().sorted_indices() @ weights).T]


def may_name_people(name: str) -> bool:
    return bool(meanings.fewest_people(names.in_words(name))) or names.is_role(name, names.IDS[:2])


def people_among(columns: Iterable[pl.Series]) -> list[Values]:
    """An id that recurs is one example with its repeats, and so is grouped in the same way."""
    named = (Values.of(cells.name, cells) for cells in columns if may_name_people(cells.name))
    return [each for each in named if names_people(each) or names.is_role(each.name, names.IDS[:2])]


def may_cluster(name: str, cells: pl.Series) -> bool:
    """A category that predicts is a feature, unless it is named like a site or is very fine."""
    if meanings.is_cluster(names.in_words(name)):
        return True
    count = cells.n_unique()
    return SMALL_GROUP <= count <= 0.9 * len(cells) <= 2 * SMALL_GROUP * count


def clustered_labels(
    column: Values, features: Sequence[pl.Series], labels: Ints, groups: Ints | None, advice: Advice
) -> list[Note]:
    """A few copied rows make equal values alike in any column, so a finding must outlast them."""
    found = [*_clustered_labels(column, labels, groups, advice)]
    if not (found and features) or groups is not None or meanings.is_cluster(column.plain_name):
        return found
    first = _first_rows(row_numbers([*features, pl.Series(labels)]))
    if not tell_examples(_table(features)[first].get_columns()):
        return found
    return [*_clustered_labels(column.at(first), labels[first], None, advice)]


def _clustered_labels(
    column: Values, labels: Ints, groups: Ints | None, advice: Advice
) -> Iterator[Note]:
    """With ``groups``, only a column that holds whole groups can add to them."""
    commonest = np.argsort(-np.bincount(labels), kind="stable")[:_COMMONEST]
    shares = [floats(labels == label) for label in commonest[: max(labels.max(), 1)]]
    if groups is not None:
        if not column.follows(groups):
            return
        shares = [floats(np.bincount(groups, each) / np.bincount(groups)) for each in shares]
        column = column.at(np.unique(groups, return_index=True)[1])
    named = meanings.is_cluster(column.plain_name)
    for share in shares if named or has_small_groups(column) else ():
        if found := [*clustered_by(column, {"the label": share}, advice, 0.0 if named else _ALIKE)]:
            yield from found
            return


def counts_rows(numbers: Floats) -> bool:
    """Whether whole numbers hardly ever coincide, although they lie so close that amounts would.

    A counter may have a few gaps and copies, may jump, and may have been written out twice.
    """
    known = numbers[~np.isnan(numbers)]
    if len(known) < _TELLING_ROWS or (known != np.floor(known)).any():
        return False
    if np.abs(known).max() >= 2**53:
        return False
    values, counts = np.unique(known.astype(np.int64), return_counts=True)
    if (times := np.gcd.reduce(counts)) > 1 and (times > _FEW_TIMES or len(values) < _MANY_VALUES):
        return False
    if len(values) < _TELLING_ROWS:
        return False
    counts = counts // times
    steps = np.diff(values)
    steps //= np.gcd.reduce(steps)
    # Amounts would coincide about half as often as they are next to each other.
    expected = max(len(values) * (len(values) - 1) / (steps.sum() + 1), (steps == 1).sum()) / 2
    return bool(counts @ (counts - 1) / 2 <= (expected - _COINCIDENCES) / 5)


def tells_row_time(name: str, values: Floats, is_date: bool) -> bool:
    """Every row to come is later than these, so no rule about their time can carry over."""
    plain_name = names.in_words(name)
    known = values[~np.isnan(values)]
    if meanings.is_birth(plain_name):
        return False
    if meanings.is_row_time(plain_name):
        return is_date or counts_time(plain_name, known) or _in_order(known)
    return (is_date or meanings.is_period(plain_name)) and _in_order(known)


def _in_order(values: Floats) -> bool:
    """One way or the other, but for a few rows, or for rows that are a little out of place."""
    if len(values) <= _TELLING_ROWS:
        return False
    steps = np.sign(
        values[len(values) // _TELLING_ROWS :] - values[: -(len(values) // _TELLING_ROWS)]
    )
    return bool(steps.any() and abs(steps.sum()) >= 0.9 * np.abs(steps).sum())


def row_numbers(columns: Sequence[pl.Series]) -> Ints:
    """A number for each row, in order of appearance, which is the same for equal rows."""
    return in_order_of_appearance(_row_hashes(columns).to_numpy())


def _row_hashes(columns: Sequence[pl.Series]) -> pl.Series:
    return _table(columns).hash_rows()


def _table(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([cells.alias(str(j)) for j, cells in enumerate(columns)])


def _first_rows(example: Ints) -> Ints:
    """Where each number first appears, given that they appear in order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(example), prepend=-1))


class Copies(NamedTuple):
    """Evidence of copied rows, and each row's ``example`` where the copies can be told."""

    dependence: Dependence
    example: Ints | None

    def grouped(self, accept: Collection[str]) -> tuple[Ints | None, Note]:
        """The groups that they make, unless they cannot be told or are accepted; and the note."""
        if self.example is None or COPIED_ROWS in accept:
            return None, self.dependence.fault()
        return self.example, self.dependence.mend("The copies of an example count as one.")


def copies_in(columns: Sequence[pl.Series], labels: Ints) -> Copies | None:
    """None without evidence.

    Rows of a few codes may well be equal. Rows of several fine measurements, or of prose, are not.
    """
    if not columns or (len(columns) == 1 and columns[0].dtype.is_numeric()):
        return None  # One number is too little to know an example by.
    hashes = _row_hashes([*columns, pl.Series(labels)])
    if hashes.n_unique() == len(hashes):
        return None
    example = in_order_of_appearance(hashes.to_numpy())
    first = _first_rows(example)
    telling = tell_examples(_table(columns)[first].get_columns())
    # Copies of a rare class are few among all rows, and still decide its recall.
    kept_by_class = np.bincount(labels[first]) / np.maximum(np.bincount(labels), 1)
    recurring = np.bincount(labels[first], np.bincount(example) > 1)
    in_a_class = ((kept_by_class <= 0.75) & (recurring >= _FEWEST_COPIED)).any()
    recur = telling and (in_a_class or len(first) <= 0.75 * len(example))
    if not (recur or are_copies([example])):
        return None
    evidence = "Many rows are copies of others, far more than chance explains."
    if telling:
        evidence = (
            f"{counted(len(example) - len(first), 'row')} of {len(example):,} are copies of others."
        )
    is_common = telling and _are_of_one_kind(columns, first)
    if is_common:
        evidence += " But many of those are alike, and may just be a common kind of row."
    dependence = Dependence(COPIED_ROWS, evidence, "Keep each example once.")
    return Copies(dependence, example if telling and not is_common else None)


def _are_of_one_kind(columns: Sequence[pl.Series], first: Ints) -> bool:
    """Whether the copies gather at one value of the finest column, as true copies do not.

    People with nothing on record are equal by nature. To count each such row once would all but
    drop them from the claim.
    """
    finest = max(columns, key=lambda cells: cells.n_unique())
    value = row_numbers([finest])
    distinct = np.bincount(value[first])
    copies = np.bincount(value) - distinct
    most = int(copies.argmax())
    share = copies[most] / copies.sum()
    return bool(share > max(_ONE_KIND, 2 * distinct[most] / len(first)))


def tell_examples(columns: Sequence[pl.Series]) -> bool:
    """Whether distinct rows differ so widely that none would be equal by chance.

    That takes prose; or a part of the columns that tells them apart, and a rest that varies too.
    """
    if len(columns[0]) < _TELLING_ROWS:
        return False
    texts = (c for c in columns if c.dtype == pl.String and c.n_unique() > _FINE * len(c))
    if any(Values.of("", cells.head(_MOST_COLUMNS)).is_prose for cells in texts):
        return True
    by_fineness = sorted(columns, key=lambda cells: cells.n_unique())

    def kinds(some: Sequence[pl.Series]) -> int:
        return _row_hashes(some).n_unique() if some else 0

    parts = (by_fineness[-1:], by_fineness[:-1]), (by_fineness[::-2], by_fineness[-2::-2])
    nearly_all = _FINE * len(columns[0])
    return any(kinds(some) > nearly_all and kinds(rest) >= _TELLING_ROWS for some, rest in parts)


def deciding_column(columns: Iterable[pl.Series], labels: Ints) -> str | None:
    """A column from which nearly every label can be read off, by its kind or by its size."""
    guessing = len(labels) - np.bincount(labels).max()
    shuffled = np.random.default_rng(0).permutation(len(labels))
    for cells in columns:
        if cells.dtype.is_numeric() or cells.n_unique() <= SMALL_GROUP:
            in_order = labels[shuffled[cells.gather(shuffled).arg_sort().to_numpy()]]
            changes = np.count_nonzero(np.diff(in_order)) - labels.max()
            if guessing >= _TELLING_ROWS and changes <= _NEARLY_NONE * guessing:
                return cells.name
    return None


def known_in_advance(name: str, how: str, accept: Collection[str]) -> tuple[Note, str]:
    """The question about a column that decides the label, and the assumption that goes with it."""
    question = (
        f"{quoted(name)} alone decides the label. Is it known at the time of predicting? If it is "
        f"filled in only afterwards, leave it out{how}."
    )
    note = (Note if "leakage" in accept else Mend)("leakage", question)
    return note, f"{quoted(name)} is known at the time of predicting"
