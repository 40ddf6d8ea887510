"""Rows that played no part in choosing the winner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from occamkit.certify.basis import Basis, Picked
from occamkit.certify.confusion import class_sizes, classes_in
from occamkit.certify.measures import Measure
from occamkit.certify.options import CertifyOptions
from occamkit.errors import TableError, counted, listed, nearest, quoted
from occamkit.notes import Note
from occamkit.spelling import option
from occamkit.tables.losses.cells import class_numbers
from occamkit.tables.losses.dependence import signatures
from occamkit.tables.losses.outcomes import Outcomes, TableInfo, read_outcomes

_TELLING_ROWS = 30


@dataclass(frozen=True)
class FreshRows:
    """A second table, checked against the first. ``reading`` says how both were read."""

    outcomes: Outcomes
    basis: Basis
    reading: str
    notes: tuple[Note, ...]

    def column(self, name: str, role: str) -> int:
        """Where a candidate of the first table is in this one."""
        source, names = self.outcomes.source, self.outcomes.names
        if name not in names:
            raise TableError(f"{source} lacks the {role}, {quoted(name)}. {nearest(name, names)}")
        return names.index(name)

    def check_classes(self, old: TableInfo, measure: Measure) -> None:
        """A class that has gone, beside one that is new, is most likely spelled in another way."""
        before, now = classes_in(old, measure).classes, classes_in(self.outcomes, measure)
        number = class_numbers(pl.Series(list(now.classes)), before, old.options)
        known, rows = (number >= 0) & (number < len(before)), class_sizes(now)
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
    fresh = read_outcomes(
        options.certify_on,
        options.certify_labels,
        replace(old.options, cost=None),
        answers=old.answers is not None,
        settled=old.settled,
    )
    notes = (*_old_questions(old, fresh), *fresh.notes)
    _check_fresh(old, fresh, options.ids_restart)
    subject = Picked("absent" if old.ids is None or fresh.ids is None else "differ")
    if options.ids_restart:
        subject = Picked("restart")
    return FreshRows(
        fresh,
        Basis.of(subject, fresh, fresh.groups is None and fresh.losses.dtype == bool, fresh=True),
        f"{old.reading} Fresh rows: {fresh.reading}",
        tuple(note.prefixed("In the fresh rows: ") for note in notes),
    )


def _old_questions(old: Outcomes, fresh: Outcomes) -> Iterator[Note]:
    """Refuse rows that mostly ask the old questions, and doubt those of which some do."""
    for name in sorted(old.questions.keys() & fresh.questions.keys()):
        new = fresh.questions[name].str.strip_chars()
        shared = [text for text in _shared(old.questions[name].str.strip_chars(), new) if text]
        if new.n_unique() * 2 <= len(new) or len(shared) < max(0.05 * len(new), 2):
            continue
        said = (
            f"{fresh.source} shares {counted(len(shared), 'value')} of {quoted(name)} with "
            f"{old.source}, such as {quoted(shared[0])}. Fresh rows must be new. If that column "
            f"does not tell the examples apart, pass {option('ignore', name)}."
        )
        if len(shared) * 2 > len(new):
            raise TableError(said)
        yield Note("not-fresh", said, serious=True)


def _check_fresh(old: Outcomes, fresh: Outcomes, ids_restart: bool) -> None:
    """Refuse rows that are seen not to be fresh."""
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
    if old.slices is not None and fresh.slices is not None:
        ours, theirs = set(old.slices), set(fresh.slices)
        if ours != theirs:
            raise TableError(
                f"{fresh.source} and {old.source} must have the same slices, but one has no rows "
                f"in {listed(sorted(ours ^ theirs))}."
            )
    restart = f" If they are, and their ids merely restart, pass {option('ids_restart', True)}."
    checks = [("group", old.groups, fresh.groups, ""), ("id", old.ids, fresh.ids, restart)]
    for what, seen, new, advice in checks[: 1 if ids_restart else 2]:
        if seen is not None and new is not None and len(shared := _shared(seen, new)):
            raise TableError(
                f"{fresh.source} shares {counted(len(shared), what)} with {old.source}: "
                f"{listed(shared, most=3)}. Fresh rows must be new.{advice}"
            )


def _shared(seen: pl.Series, new: pl.Series) -> list[str]:
    return new.filter(new.is_in(seen.implode())).unique(maintain_order=True).to_list()
