"""Which rows of a new table were already in the one that a model was fitted on."""

from collections.abc import Iterator
from dataclasses import dataclass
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
from occamkit.reading.signs.values import Values
from occamkit.spelling import option
from occamkit.theory.certificates import upper_bound

NOT_FRESH = "not-fresh"
_TELLING_ROWS = 30
_BY_CHANCE = 1e-3  # So seldom may tables that are truly apart be refused.


class Rows(NamedTuple):
    """A table, and its rows that are ``kept`` as ``data``."""

    frame: Frame
    data: Data
    kept: Bools

    def cells(self, name: str) -> pl.Series:
        return self.frame.needed(name).filter(self.kept).cast(pl.String).fill_null("")


@dataclass(frozen=True)
class Overlap:
    """Of the ``new`` rows with the ``old`` ones. ``groups`` are columns known to hold groups."""

    old: Rows
    new: Rows
    groups: tuple[str, ...]
    ids_restart: bool

    @property
    def ids(self) -> list[str]:
        """The columns of both tables that say which example a row is."""
        found = []
        for name in self._common:
            is_named = is_key(name) or names.is_role(name, names.IDS)
            if is_named or self.old.data.set_aside.get(name) == "ids":
                cells = self.old.cells(name)
                if cells.n_unique() * 2 > len(cells):
                    found.append(name)
        return found

    def stale(self) -> tuple[Bools, list[Note]]:
        """The new rows to leave out, and what to say. A fault that cannot be mended is serious."""
        stale = np.zeros(len(self.new.data.labels), bool)
        notes = list[Note]()
        old, new = self._examples()
        for shared, what in self._shared(old, new):
            if (shared & ~stale).any():
                stale |= shared
                said = f"For {shared.sum():,} of {counted(len(stale), 'row')}, {what}"
                notes.append(
                    Mend(NOT_FRESH, f"{said} in {self.old.frame.source}. They are left out.")
                )
        if stale.all() or _are_related(old, new[~stale]):
            said = (
                notes[0].wording.removesuffix(" They are left out.")
                if stale.all()
                else (
                    f"Its rows equal those of {self.old.frame.source} far more often than chance "
                    "explains."
                )
            )
            fault = f"{self.new.frame.source}: {said} Keep only the rows that are new."
            return np.zeros_like(stale), [Note(NOT_FRESH, fault, serious=True)]
        return stale, notes

    @property
    def _common(self) -> list[str]:
        old = self.old.frame.names
        common = (name for name in old if names.matches(name, self.new.frame.names))
        return [name for name in common if name != self.old.data.label]

    def _shared(self, old: Ints, new: Ints) -> Iterator[tuple[Bools, str]]:
        is_equal = np.isin(new, old)
        ids = self.ids
        for name in self._common:
            is_id = name in ids and name not in self.groups
            if not ((is_id and not self.ids_restart) or (not is_id and self._names_people(name))):
                continue
            seen, met = (spelling_keys(rows.cells(name)) for rows in (self.old, self.new))
            shared = (met.is_in(seen.implode()) & (met != "")).to_numpy()
            if is_id and seen.min() == met.min() and (shared & ~is_equal).sum() * 2 > shared.sum():
                raise Refusal(
                    NOT_FRESH,
                    f"{self.new.frame.source} has the {quoted(name)} of "
                    f"{counted(int(shared.sum()), 'row')} "
                    f"of {self.old.frame.source}. If those are the same examples, leave them out. "
                    "If "
                    f"the ids merely restart, pass {option('ids_restart', True)}.",
                )
            yield shared, f"the {quoted(name)} is also"
        first = np.unique(old, return_index=True)[1]
        columns = [pl.Series(each.values[first]) for each, _ in self._pairs()]
        if columns and tell_examples(columns):
            yield is_equal, "the very same cells are"

    def _names_people(self, name: str) -> bool:
        if name in self.groups:
            return True
        return may_name_people(name) and names_people(Values.of(name, self.old.cells(name)))

    def _pairs(self) -> list[tuple[Column, Column]]:
        old = self.old.data.by_name
        pairs = [(old[each.name], each) for each in self.new.data.columns]
        before, after = self.old.data.times, self.new.data.times
        if before is not None and after is not None:
            pairs.append(
                (Column("", "number", before.moments), Column("", "number", after.moments))
            )
        return pairs

    def _examples(self) -> tuple[Ints, Ints]:
        """A number for each row of each table, which is the same where the features are."""
        rows = len(self.old.data.labels)
        both = [pl.concat([_comparable(old), _comparable(new)]) for old, new in self._pairs()]
        if not both:
            return np.zeros(rows, np.intp), np.zeros(len(self.new.data.labels), np.intp)
        numbers = row_numbers(both)
        return numbers[:rows], numbers[rows:]


def _comparable(column: Column) -> pl.Series:
    """Numbers are taken in 32 bits, since one of the files may hold no more."""
    if column.type in CATEGORIES:
        keys = pl.Series([level_key(each, column.exact) for each in column.levels], dtype=pl.String)
        return keys.gather(pl.Series(column.values, nan_to_null=True).cast(pl.UInt32))
    cells = pl.Series(column.values + 0.0, nan_to_null=True)
    return cells.cast(pl.Float32) if column.type == "number" else cells


def _are_related(old: Ints, new: Ints) -> bool:
    """Whether rows of a few codes, which may well be equal, are so in a way that chance is not.

    Of a kind of row that occurs just twice, independent tables seldom have one each.
    """
    shorter, longer = sorted((old, new), key=len)
    is_telling = np.count_nonzero(np.diff(shorter)) >= _TELLING_ROWS
    if is_telling and shorter.astype(np.int64).tobytes() in longer.astype(np.int64).tobytes():
        return True
    in_old, in_new = (
        np.bincount(each, minlength=max(old.max(), new.max()) + 1) for each in (old, new)
    )
    # The chance of each kind's rows falling just evenly is about 1/sqrt(pi n).
    if np.array_equal(in_old, in_new):
        return bool(np.log(np.pi * in_old[in_old > 0])[1:].sum() / 2 > -np.log(_BY_CHANCE))
    twice = in_old + in_new == 2
    together = int((twice & (in_old != 1)).sum())
    share = len(old) / (len(old) + len(new))
    by_chance = share**2 + (1 - share) ** 2
    return bool(twice.any() and upper_bound(together, int(twice.sum()), 0, _BY_CHANCE) < by_chance)
