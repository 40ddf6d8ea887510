"""Rows that played no part in choosing the winner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from occamkit.errors import Refusal, TableError, counted, listed, nearest, quoted
from occamkit.evidence.basis import Picked
from occamkit.evidence.measures import Measure
from occamkit.jobs.common.classes import classes_in
from occamkit.jobs.common.options import CertifyOptions
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools
from occamkit.reading import meanings, names
from occamkit.reading.classes import class_numbers
from occamkit.reading.layout.roles import OWN_ID
from occamkit.reading.lexicon import identities, spelling_keys
from occamkit.reading.losses.outcomes import Outcomes, TableInfo, mended, outcomes_of, read_table
from occamkit.reading.signs.people import names_people
from occamkit.reading.signs.recurrence import signatures
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

_TELLING_ROWS = 30
_NOT_FRESH = "not-fresh"


@dataclass(frozen=True)
class FreshRows:
    """A second table, checked against the first. ``reading`` says how both were read."""

    outcomes: Outcomes
    subject: Picked
    reading: str
    notes: tuple[Note, ...]

    def column(self, name: str, role: str) -> int:
        """Where a candidate of the first table is in this one."""
        source, present = self.outcomes.source, self.outcomes.names
        if name not in present:
            raise TableError(f"{source} lacks the {role}, {quoted(name)}. {nearest(name, present)}")
        return present.index(name)

    def check_classes(self, old: TableInfo, measure: Measure) -> None:
        """A class that has gone, beside one that is new, is most likely spelled in another way."""
        before = classes_in(old, measure).classes
        now = classes_in(self.outcomes, measure)
        number = class_numbers(pl.Series(list(now.classes)), before, old.options)
        known = (number >= 0) & (number < len(before))
        rows = now.class_sizes()
        if not (known.all() or rows.all()):
            new, gone = (np.array(now.classes)[which].tolist() for which in (~known, rows == 0))
            raise TableError(
                f"{self.outcomes.source} has the labels {listed(new)}, which {old.source} lacks, "
                f"and no row of {listed(gone)}. Spell the classes alike in both."
            )


def read_fresh(old: Outcomes, options: CertifyOptions) -> FreshRows | None:
    """The fresh rows, if any are given, read with what the first table settled."""
    if options.certify_on is None:
        return None
    reading = replace(old.options, cost=None)
    cells = read_table(
        options.certify_on,
        options.certify_labels,
        reading,
        answers=old.answers is not None,
        settled=old.settled,
    )
    fresh = outcomes_of(cells := mended(cells, reading), reading)
    _check_fresh(old, fresh)
    stale, notes = _stale_rows(old, fresh, options)
    if stale.any():
        fresh = outcomes_of(cells.keep_rows(~stale[fresh.example]), reading)
    _check_slices(old, fresh)
    notes += fresh.notes
    subject = Picked("absent" if old.ids is None or fresh.ids is None else "differ")
    if options.ids_restart:
        subject = Picked("restart")
    return FreshRows(
        fresh,
        subject,
        f"{old.reading} Fresh rows: {fresh.reading}",
        tuple(note.prefixed("In the fresh rows: ") for note in notes),
    )


def _stale_rows(
    old: Outcomes, fresh: Outcomes, options: CertifyOptions
) -> tuple[Bools, list[Note]]:
    """The fresh rows whose example, or whose person, the first table has too."""
    stale = np.zeros(fresh.rows, bool)
    notes = list[Note]()
    for name, seen, new in _naming_columns(old, fresh, options):
        if name != "id":
            seen, new = spelling_keys(seen), spelling_keys(new)
        shared = (new.is_in(seen.implode()) & (new != "")).to_numpy()
        if not (shared & ~stale).any():
            continue
        said = (
            f"For {shared.sum():,} of {counted(fresh.rows, 'row')}, the {quoted(name)} is also in "
            f"{old.source}, as {quoted(new[int(shared.argmax())], 30)} is."
        )
        if _NOT_FRESH in options.accept:
            return np.zeros_like(stale), [Note(_NOT_FRESH, said, serious=True)]
        stale |= shared
        advice = f"If they are new all the same, pass {option('accept', _NOT_FRESH)}."
        if name == "id":
            advice = (
                "If they are new, and their ids merely restart, pass "
                f"{option('ids_restart', True)}."
            )
        if stale.all() or (name == "id" and _may_restart(old, fresh, shared)):
            raise Refusal(_NOT_FRESH, f"{fresh.source}: {said} Fresh rows must be new. {advice}")
        notes.append(Mend(_NOT_FRESH, f"{said} They are left out. {advice}"))
    return stale, notes


def _naming_columns(
    old: Outcomes, fresh: Outcomes, options: CertifyOptions
) -> Iterator[tuple[str, pl.Series, pl.Series]]:
    """The columns that say which example a row is, or whose, with their cells in both tables."""

    def with_trained(name: str, cells: pl.Series) -> pl.Series:
        """The first table's training rows are no fresher than its others."""
        return pl.concat([cells, identities(old.trained.get(name, cells.clear()))])

    if old.groups is not None and fresh.groups is not None and old.options.group is not None:
        yield old.options.group, with_trained(old.options.group, old.groups), fresh.groups
    before = {names.in_words(n): with_trained(n, cells) for n, cells in old.context.items()}
    for name, cells in fresh.context.items():
        if (column := Values.of(name, cells)).plain_name not in before:
            continue
        is_named = meanings.is_question(column.plain_name) or meanings.is_name(column.plain_name)
        is_example = is_named and column.count * 2 > fresh.rows
        if (
            is_example
            or names_people(column)
            or names_people(Values.of(name, before[column.plain_name]))
        ):
            given = cells.zip_with(pl.Series(column.known), pl.Series([""]))
            yield name, before[column.plain_name], given
    if old.ids is not None and fresh.ids is not None and not options.ids_restart:
        yield "id", with_trained(OWN_ID, old.ids), fresh.ids


def _may_restart(old: Outcomes, fresh: Outcomes, shared: Bools) -> bool:
    """Ids that start alike in both tables may only count the rows, unless the results agree too."""
    assert old.ids is not None
    assert fresh.ids is not None
    if pl.concat([old.ids, old.trained.get(OWN_ID, old.ids)]).min() != fresh.ids.min():
        return False
    shared = shared & fresh.ids.is_in(old.ids.implode()).to_numpy()
    common = [name for name in fresh.names[:100] if name in old.names]
    rows = fresh.ids.filter(shared).cast(pl.Enum(old.ids)).to_physical().to_numpy()
    before = old.losses[rows][:, [old.names.index(name) for name in common]]
    after = fresh.losses[shared][:, [fresh.names.index(name) for name in common]]
    return not (before.any() and np.array_equal(before, after))


def _check_fresh(old: Outcomes, fresh: Outcomes) -> None:
    """Refuse a table that is seen to be the first one again, or is of another kind."""
    common = [name for name in fresh.names[:100] if name in old.names]
    if common and len(old.losses) == len(fresh.losses) >= _TELLING_ROWS:
        before, after = (
            t.losses[:, [t.names.index(name) for name in common]] for t in (old, fresh)
        )
        rows = [np.sort(signatures(losses.astype(float))) for losses in (before, after)]
        shuffled = len(np.unique(rows[0])) >= _TELLING_ROWS and np.array_equal(rows[0], rows[1])
        if shuffled or (
            np.ptp(before.astype(float), axis=0).any() and np.array_equal(before, after)
        ):
            raise TableError(
                f"{fresh.source} has the very results of {old.source}: it is not fresh."
            )
    if old.cells in ("predictions", "scores") and fresh.cells != old.cells:
        raise TableError(
            f"{fresh.source} has no labels, but {old.source} holds predictions. Give the fresh "
            "rows their labels."
        )


def _check_slices(old: Outcomes, fresh: Outcomes) -> None:
    if old.slices is not None and fresh.slices is not None and fresh.folds is None:
        ours, theirs = set(spelling_keys(old.slices)), set(spelling_keys(fresh.slices))
        if ours != theirs:
            raise TableError(
                f"{fresh.source} and {old.source} must have the same slices, but one has no rows "
                f"in {listed(sorted(ours ^ theirs))}."
            )
