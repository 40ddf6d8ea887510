"""Files without real ids, whose rows are paired by a column that names them.

Position pairs the wrong rows as soon as a tool writes its results in the order in which they end.
So does an id that only counts the rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product

import numpy as np
import polars as pl

from occamkit.keywords import one_or_more
from occamkit.reading import meanings, names
from occamkit.reading.layout.keys import together
from occamkit.reading.layout.roles import Header, Sheet
from occamkit.reading.lexicon import identities
from occamkit.reading.options import ReadOptions

_MOST_COLUMNS = 100
_MOST_PARTS = 4
_FEWEST_NAMES = 10
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class SharedColumn:
    """A column that every file has: its name in the first, and its place and cells in each."""

    name: str
    places: Sequence[int]
    cells: Sequence[pl.Series]

    @cached_property
    def overlap(self) -> float:
        """The least share of its values that a file has in common with the first."""
        first, *others = (each.filter(each != "").unique() for each in self.cells)
        return min(
            float(other.is_in(first.implode()).sum()) / max(min(len(first), len(other)), 1)
            for other in others
        )

    @cached_property
    def count(self) -> int:
        return min(each.n_unique() for each in self.cells)

    @property
    def is_nearly_unique(self) -> bool:
        return self.count >= max(_NEARLY_ALL * min(map(len, self.cells)), _FEWEST_NAMES)

    @property
    def mostly_stays(self) -> bool:
        """Whether most values, but not all, are in the same place in each file."""
        first, *others = self.cells
        stay = [(each == first).mean() if len(each) == len(first) else 0 for each in others]
        return bool(0.5 < np.min(np.array(stay)) < 1)

    @property
    def is_unique(self) -> bool:
        return all(each.n_unique() == len(each) and "" not in each for each in self.cells)


def only_counts(sheet: Sheet) -> bool:
    """Whether the ids merely count the rows, as they then do in any file."""
    if sheet.ids is None:
        return True
    counts = identities(sheet.grid.words.gather(sheet.ids)).unique().cast(pl.Int64, strict=False)
    if counts.has_nulls():
        return False
    numbers = counts.to_numpy()
    return bool(numbers.min() in (0, 1) and numbers.max() - numbers.min() < len(numbers))


def paired_by_name(sheets: Sequence[Sheet], options: ReadOptions) -> Sequence[Sheet]:
    """The sheets, with the column that names their examples as their ids, if there is one."""
    if options.id is not None or not all(only_counts(each) and not each.certain for each in sheets):
        return sheets
    shared = shared_columns(sheets, options)
    key = _naming(shared)
    if not (key and _joined(sheets, key).is_unique):
        jointly = _jointly_naming(sheets, shared)
        key = jointly if any(map(_describes, jointly)) else key
    if not key:
        return sheets
    whole = _joined(sheets, key)
    has_ids = any(sheet.ids is not None for sheet in sheets)
    if _in_step(sheets, whole) and (has_ids or not whole.is_unique):
        return sheets
    if not whole.is_unique and (
        whole.count < _FEWEST_NAMES or meanings.fewest_people(names.in_words(whole.name))
    ):
        return sheets
    return [_with_ids(sheet, key, n, whole.cells[n]) for n, sheet in enumerate(sheets)]


def _naming(shared: Sequence[SharedColumn]) -> list[SharedColumn]:
    """The column that names the examples best, and any that are needed beside it."""
    best = max(filter(_names_examples, shared), key=lambda c: (c.overlap, c.count), default=None)
    if best is None:
        return []
    if best.is_unique:
        return [best]
    # Names may restart in each suite, or the like.
    return [
        best,
        *(c for c in shared if c is not best and _describes(c) and c.overlap == 1 < c.count),
    ]


def _jointly_naming(sheets: Sequence[Sheet], shared: Sequence[SharedColumn]) -> list[SharedColumn]:
    """Columns such as a video and a frame, which together tell the same rows apart in each file."""
    alike = [c for c in shared if c.count > 1 and c.overlap >= _NEARLY_ALL]
    alike.sort(key=lambda column: -column.count)
    for size in range(2, min(len(alike), _MOST_PARTS) + 1):
        whole = _joined(sheets, alike[:size])
        if whole.is_nearly_unique and whole.overlap >= _NEARLY_ALL:
            return [] if _in_step(sheets, whole) else alike[:size]
    return []


def _joined(sheets: Sequence[Sheet], key: Sequence[SharedColumn]) -> SharedColumn:
    ids = [together(sheet.grid, [c.places[n] for c in key]) for n, sheet in enumerate(sheets)]
    return SharedColumn(key[0].name, key[0].places, ids)


def shared_columns(sheets: Sequence[Sheet], options: ReadOptions) -> list[SharedColumn]:
    """Apart from those that are named as results or as measurements."""
    first, *others = (_telling_columns(sheet, options) for sheet in sheets)
    found: list[SharedColumn] = []
    for plain_name, j in list(first.items())[:_MOST_COLUMNS]:
        ways = product([j], *(_counterparts(plain_name, other, first) for other in others))
        columns = (
            SharedColumn(
                sheets[0].grid.names[j],
                own,
                [identities(s.grid.cells(at)) for s, at in zip(sheets, own, strict=True)],
            )
            for own in islice(ways, _MOST_PARTS)
        )
        same_name = all(plain_name in other for other in others)
        found += islice((each for each in columns if same_name or each.overlap >= _NEARLY_ALL), 1)
    return found


def _telling_columns(sheet: Sheet, options: ReadOptions) -> dict[str, int]:
    header = sheet.grid.names
    chosen = set(names.places([*options.candidates, *one_or_more(options.metric)], header))
    free = Header(sheet.grid, sheet.columns, options.ignore).plain_names
    return {
        plain_name: j
        for j, plain_name in ((j, names.in_words(header[j])) for j in free if j not in chosen)
        if meanings.is_reference(plain_name)
        or not (meanings.is_of_a_result(plain_name) or meanings.is_measure(plain_name))
    }


def _counterparts(plain_name: str, theirs: Mapping[str, int], ours: Mapping[str, int]) -> list[int]:
    """One tool's ``question`` may be another's ``prompt``."""
    if plain_name in theirs:
        return [theirs[plain_name]]
    others = [j for other, j in theirs.items() if other not in ours and _is_naming(other)]
    return others if _is_naming(plain_name) else []


def _is_naming(plain_name: str) -> bool:
    return meanings.is_name(plain_name) or meanings.is_question(plain_name)


def _describes(column: SharedColumn) -> bool:
    plain_name = names.in_words(column.name)
    return (
        meanings.is_name(plain_name)
        or meanings.is_category(plain_name)
        or meanings.is_asked(plain_name)
    )


def _names_examples(column: SharedColumn) -> bool:
    """Under any other name, it must be text or whole numbers, nearly all distinct and shared."""
    if _is_naming(names.in_words(column.name)):
        return column.overlap >= 0.5 and column.count > 1
    # Answers that were mostly left as they were are distinct and shared too, and stay in place.
    return _looks_like_names(column) and not column.mostly_stays


def _looks_like_names(column: SharedColumn) -> bool:
    has_fractions = column.cells[0].str.contains(r"^-?\d*[.,]\d+$").any()
    return column.is_nearly_unique and column.overlap >= _NEARLY_ALL and not has_fractions


def _in_step(sheets: Sequence[Sheet], column: SharedColumn) -> bool:
    """Whether the files agree in a column, where their ids or else their places do."""
    if len({sheet.ids is None for sheet in sheets}) > 1:
        return False
    if sheets[0].ids is None:
        return all(each.equals(column.cells[0]) for each in column.cells)
    ids = pl.concat(identities(s.grid.words.gather(s.ids)) for s in sheets if s.ids is not None)
    rows = pl.DataFrame({"id": ids, "name": pl.concat(column.cells)}).unique()
    # A question may have been reworded. It must not have moved to another id.
    in_first = pl.DataFrame({"id": ids.head(len(column.cells[0])), "name": column.cells[0]})
    known = rows.filter(
        pl.col("name").is_in(column.cells[0].implode())
        & pl.col("id").is_in(in_first["id"].implode())
    )
    return known.join(in_first, on=["id", "name"], how="anti").is_empty()


def _with_ids(sheet: Sheet, key: Sequence[SharedColumn], file: int, ids: pl.Series) -> Sheet:
    """The columns of the key are no candidates, but may still describe the examples."""
    places = {column.name: column.places[file] for column in key}
    context = {name: sheet.grid.column(j) for name, j in places.items()}
    grid, words = sheet.grid.with_words(ids)
    return replace(
        sheet,
        grid=grid,
        columns=sheet.columns[~np.isin(sheet.columns, list(places.values()))],
        ids=words,
        id_name=key[0].name,
        indexed=False,
        context={**sheet.context, **context},
    )


def moved_columns(sheets: Sequence[Sheet], options: ReadOptions) -> list[str]:
    """Columns that may describe the examples, and whose values the pairing would mix up."""
    shared = shared_columns(sheets, options)
    unnamed = all(only_counts(sheet) for sheet in sheets)
    if unnamed and (jointly := _jointly_naming(sheets, shared)):
        return [column.name for column in jointly]
    for column in shared:
        may_name = unnamed and column.overlap == 1 and _looks_like_names(column)
        of_one_length = len(set(map(len, column.cells))) == 1
        is_telling = sheets[0].ids is None or column.count * 2 > len(column.cells[0])
        suspect = (may_name or _describes(column)) and of_one_length and is_telling
        if suspect and column.overlap > 0.5 and not _in_step(sheets, column):
            return [column.name]
    return []
