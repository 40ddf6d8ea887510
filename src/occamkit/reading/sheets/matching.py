"""A sheet's labels, matched to the rows of its table and checked against its plan."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading.classes import lexicon_of
from occamkit.reading.lexicon import identities
from occamkit.reading.sheets.entries import Contents, Entry
from occamkit.reading.sheets.plan import LabelPlan
from occamkit.reading.sheets.pool import Pool

# Ids that a spreadsheet may take for a number, a date or a truth value, and then respell.
_RESPELLED = re.compile(r"(?i).*\d.*|true|false")


def drawn_rows(pool: Pool, plan: LabelPlan) -> Ints:
    """Those that the plan fixes before any label is given, in the order in which they are asked."""
    order = pool.shuffled(plan.seed)
    if plan.kind == "gate":
        order = order[pool.differing()[order]]
    return order[: plan.random if plan.kind == "pick" else plan.budget]


@dataclass(frozen=True)
class Matched:
    """The entry of each row that a sheet has."""

    pool: Pool
    contents: Contents
    drawn: Ints
    by_row: dict[int, Entry]

    @classmethod
    def of(cls, pool: Pool, contents: Contents) -> "Matched":
        plan = contents.plan
        if plan.table != pool.digest:
            raise TableError(
                f"{contents.source} is for another table than {pool.outcomes.source}, or for other "
                "candidates or options. Its rows were chosen by their results, so give the table "
                "and the options with which it was made."
            )
        found = cls(pool, contents, drawn_rows(pool, plan), _by_row(pool, contents))
        if len(found.steered) > found.most_steered:
            entry = found.by_row[int(found.steered[-1])]
            raise TableError(
                f"{entry.place}: the plan did not ask for {quoted(entry.id)}, or for so many rows. "
                "Labels that are added at will certify nothing, so move such rows out of the sheet."
            )
        return found

    @cached_property
    def steered(self) -> Ints:
        """The rows beyond those that were drawn at random."""
        drawn = set(self.drawn.tolist())
        return np.array([row for row in self.by_row if row not in drawn], np.intp)

    @property
    def most_steered(self) -> int:
        plan = self.contents.plan
        return (plan.budget or 0) - (plan.random or 0) if plan.kind == "pick" else 0

    def labels(self, rows: Ints, column: int = 0) -> pl.Series:
        """Empty where one is open, or where the sheet has lost its row."""
        entries = (self.by_row.get(row) for row in rows.tolist())
        return pl.Series([each.labels[column] if each else "" for each in entries], dtype=pl.String)

    def is_open(self, row: int) -> bool:
        return row in self.by_row and not all(self.by_row[row].labels)


def _by_row(pool: Pool, contents: Contents) -> dict[int, Entry]:
    ids = identities(pl.Series([each.id for each in contents.entries], dtype=pl.String))
    by_row: dict[int, Entry] = {}
    for entry, id in zip(contents.entries, ids, strict=True):
        row = _row_of(pool, entry, id)
        by_row[row] = _merged(pool, by_row[row], entry) if row in by_row else entry
    return by_row


def _row_of(pool: Pool, entry: Entry, id: str) -> int:
    source = pool.outcomes.source
    if not entry.key:
        if (row := pool.row_of_id.get(id)) is None:
            raise TableError(f"{entry.place}: {source} has no id {quoted(entry.id)}.")
        return row
    if (row := pool.row_of_key.get(entry.key)) is None:
        raise TableError(f"{entry.place}: the key {quoted(entry.key)} names no row of {source}.")
    if id != pool.ids[row] and not _may_be_respelled(pool.ids[row], id, pool):
        raise TableError(
            f"{entry.place}: the id is {quoted(entry.id)}, but this row's key is that of "
            f"{quoted(pool.ids[row])}. If only some columns were sorted, undo that."
        )
    return row


def _may_be_respelled(own: str, found: str, pool: Pool) -> bool:
    """As 007 becomes 7, a long number loses its last digits, and 1-2 becomes a date."""
    try:
        return f"{float(own):.5e}" == f"{float(found.replace(',', '.')):.5e}" and (
            len(own) > 11 or float(own) == float(found.replace(",", "."))
        )
    except ValueError:
        is_plain_number = own.isdigit()
        return (
            bool(_RESPELLED.fullmatch(own)) and not is_plain_number and found not in pool.row_of_id
        )


def _merged(pool: Pool, one: Entry, other: Entry) -> Entry:
    """A row may stand twice, as when two people's sheets are put together."""
    for first, second in zip(one.labels, other.labels, strict=True):
        key = lexicon_of(pl.Series([first, second]), pool.outcomes.options).key
        if first and second and key[0] != key[1]:
            raise TableError(
                f"{other.place}: conflicting labels for {quoted(other.id)}. Here it is "
                f"{quoted(second)}, but at {one.place} it is {quoted(first)}. Keep one."
            )
    return one._replace(labels=tuple(a or b for a, b in zip(one.labels, other.labels, strict=True)))
