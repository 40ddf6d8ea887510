"""Which rows of a new table were already in the one that a model was fitted on.

To leave out rows that are in fact new would certify another population. So rows are left out only
where it is plain which ones are old, and any other sign of an overlap is a fault.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import Refusal, counted, quoted
from occamkit.models.data import Data
from occamkit.models.gathering import is_key
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading import names
from occamkit.reading.features.column import CATEGORIES, Column, level_key
from occamkit.reading.features.frame import Frame
from occamkit.reading.lexicon import spelling_keys
from occamkit.reading.signs.inputs import may_name_people, row_numbers, tell_examples
from occamkit.reading.signs.people import names_people
from occamkit.reading.signs.recurrence import are_related
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

NOT_FRESH = "not-fresh"
_FINEST = 5  # So many columns are also compared on their own.
_BLOCKS = 12
_FEW_KINDS = 10


class Rows(NamedTuple):
    """A table, and its rows that are ``kept`` as ``data``. ``group`` names its groups."""

    frame: Frame
    data: Data
    kept: Bools
    group: str | None

    def cells(self, name: str) -> pl.Series:
        return self.frame.needed(name).filter(self.kept).cast(pl.String).fill_null("")

    def keys(self, name: str) -> pl.Series:
        """Its cells as names, whatever their letter case and leading zeros."""
        return spelling_keys(self.cells(name)).str.replace_all(r"(^|\D)0+(\d)", "${1}${2}")


class Stale(NamedTuple):
    """The new ``rows`` to leave out, and what follows. A fault that cannot be mended is serious."""

    rows: Bools
    notes: list[Note]
    assumes: list[str]


class _Naming(NamedTuple):
    """A column that says which example a row is, or else whose, by its name in each table."""

    old: str
    new: str
    is_id: bool


@dataclass(frozen=True)
class Overlap:
    """Of the ``new`` rows with the ``old`` ones. If ``ids_restart``, no name shows any."""

    old: Rows
    new: Rows
    ids_restart: bool

    @property
    def has_names(self) -> bool:
        return bool(self._naming)

    def stale(self) -> Stale:
        stale = np.zeros(len(self.new.data.labels), bool)
        source = self.old.frame.source
        found, assumes = [], []
        for shared, naming in self._shared():
            if not (shared & ~stale).any():
                continue
            stale |= shared
            what = "very same cells are" if naming is None else f"{quoted(naming.new)} is also"
            found.append(
                f"For {shared.sum():,} of {counted(len(stale), 'row')}, the {what} in {source}."
            )
            if naming is not None and not naming.is_id:
                found[-1] += " The claim is only about those who are new."
                assumes.append(f"you will meet no {quoted(naming.new)} that the fit had")
        if stale.all():
            evidence = f"Every row, or its id or person, is also in {source}."
        elif any(are_related(old, new[~stale]) for old, new in self._views()):
            evidence = f"Its rows agree with those of {source} far more often than chance explains."
        else:
            done = f"Those rows are left out. If they are new, pass {option('accept', NOT_FRESH)}."
            return Stale(stale, [Mend(NOT_FRESH, f"{said} {done}") for said in found], assumes)
        fault = f"{self.new.frame.source}: {evidence} Keep only the rows that are new."
        return Stale(np.zeros_like(stale), [Note(NOT_FRESH, fault, serious=True)], [])

    def _shared(self) -> Iterator[tuple[Bools, _Naming | None]]:
        """With the column that shows it, unless their cells do."""
        for naming in () if self.ids_restart else self._naming:
            yield self._named_in_both(naming), naming
        # If the old rows never coincide, a new one that equals one of them is no coincidence.
        old, new = self._numbered(self._cells)
        features = [cells.head(len(old)) for cells in self._cells]
        if features and old.max() + 1 == len(old) and tell_examples(features):
            is_equal = new < len(old)
            # But a few that recur are a kind of row, such as blank ones, which has become common.
            recurs = is_equal & (np.bincount(new)[new] > 1)
            yield is_equal & ~recurs if len(np.unique(new[recurs])) < _FEW_KINDS else is_equal, None

    def _named_in_both(self, naming: _Naming) -> Bools:
        """A name that comes with other cells may be a person who returns, or may restart."""
        seen, met = self.old.keys(naming.old), self.new.keys(naming.new)
        shared = (met.is_in(seen.implode()) & (met != "")).to_numpy()
        old, new = self._numbered([pl.concat([seen, met]), *self._cells])
        are_copies = (shared & np.isin(new, old)).sum() >= 0.9 * shared.sum()
        are_few = met.filter(shared).n_unique() * 2 < min(seen.n_unique(), met.n_unique())
        if not are_copies and (naming.is_id or not are_few):
            raise Refusal(
                NOT_FRESH,
                f"{self.new.frame.source}: for {counted(int(shared.sum()), 'row')}, the "
                f"{quoted(naming.new)} is also in {self.old.frame.source}, with other cells. If "
                "those are the same examples or people, leave them out. If the ids merely restart, "
                f"pass {option('ids_restart', True)}.",
            )
        return shared

    @cached_property
    def _naming(self) -> list[_Naming]:
        old, new = self.old, self.new
        found = []
        if old.group is not None and new.group is not None:
            found.append(_Naming(old.group, new.group, is_id=False))
        namesakes = {names.in_words(name): name for name in new.frame.names}
        for name in old.frame.names:
            if name == old.data.label or (other := namesakes.get(names.in_words(name))) is None:
                continue
            is_person = may_name_people(name) and names_people(Values.of(name, old.cells(name)))
            is_named = is_key(name) or names.is_role(name, names.IDS)
            if is_person or name == old.group:
                found.append(_Naming(name, other, is_id=False))
            elif is_named or old.data.set_aside.get(name) == "ids":
                cells = old.cells(name)
                if cells.n_unique() * 2 > len(cells):
                    found.append(_Naming(name, other, is_id=True))
        return list(dict.fromkeys(found))

    @cached_property
    def _cells(self) -> list[pl.Series]:
        """The features that both tables have, each with the old rows and then the new."""
        old = self.old.data.by_name
        return [
            pl.concat([_comparable(old[new.name]), _comparable(new)])
            for new in self.new.data.columns
        ]

    def _views(self) -> Iterator[tuple[Ints, Ints]]:
        """The rows as all columns show them, and as only some do, since others may have changed."""
        if not (cells := sorted(self._cells, key=lambda each: -each.n_unique())):
            return
        yield self._numbered(cells)
        if len(cells) == 1:
            return
        yield from (self._numbered([each]) for each in cells[:_FINEST])
        blocks = min(len(cells), _BLOCKS)
        for block in range(blocks):
            yield self._numbered([each for j, each in enumerate(cells) if j % blocks != block])
            if len(cells) > blocks:
                yield self._numbered(cells[block::blocks])

    def _numbered(self, cells: list[pl.Series]) -> tuple[Ints, Ints]:
        """A number for each row of each table, which is the same where these cells are."""
        rows = len(self.old.data.labels)
        numbers = row_numbers(cells) if cells else np.zeros(rows + len(self.new.data.labels), int)
        return numbers[:rows], numbers[rows:]


def _comparable(column: Column) -> pl.Series:
    """Numbers are taken in 32 bits, since one of the files may hold no more."""
    if column.type in CATEGORIES:
        keys = pl.Series([level_key(each, column.exact) for each in column.levels], dtype=pl.String)
        return keys.gather(pl.Series(column.values, nan_to_null=True).cast(pl.UInt32))
    cells = pl.Series(column.values + 0.0, nan_to_null=True)
    return cells.cast(pl.Float32) if column.type == "number" else cells
