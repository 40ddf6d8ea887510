"""A sheet's labels, matched to the rows of its table and checked against its plan.

Whole rows may be sorted, ids respelled as from 007 to 7, and two sheets pasted together. A sheet is
refused if its plan was altered, if it has rows that were not asked for, or if some columns were
sorted without the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading.classes import class_numbers, lexicon_of
from occamkit.reading.lexicon import identities
from occamkit.reading.sheets import respelling
from occamkit.reading.sheets.cells import as_typed, displayed, heading, shown_heading
from occamkit.reading.sheets.entries import CANNOT_TELL, MARK_FOR, Contents, Entry
from occamkit.reading.sheets.plan import LabelPlan
from occamkit.reading.sheets.pool import Pool
from occamkit.reading.sheets.shown import shown_of


@dataclass
class _Memory:
    """What is slow to work out about a pool, and is asked for again with every label."""

    drawn: dict[LabelPlan, Ints] = field(default_factory=dict)
    shown: dict[str, pl.Series] | None = None
    last: tuple[Contents, dict[int, Entry]] | None = None


def _memory_of(pool: Pool) -> _Memory:
    """It is kept as the pool's cached properties are, and so goes with the pool."""
    memory: _Memory = vars(pool).setdefault("_matching", _Memory())
    return memory


def drawn_rows(pool: Pool, plan: LabelPlan) -> Ints:
    """Those that the plan fixes before any label is given, in the order in which they are asked."""
    drawn = _memory_of(pool).drawn
    if plan not in drawn:
        order = pool.shuffled(plan.seed)
        if plan.kind == "gate":
            order = order[pool.differing()[order]]
        drawn[plan] = order[: plan.random if plan.kind == "pick" else plan.budget]
    return drawn[plan].copy()


@dataclass(frozen=True)
class Matched:
    """The entry of each row that a sheet has."""

    pool: Pool
    contents: Contents
    drawn: Ints
    by_row: dict[int, Entry]

    @classmethod
    def of(cls, pool: Pool, contents: Contents) -> "Matched":
        plan, memory = contents.plan, _memory_of(pool)
        if (last := memory.last) is not None and last[0] is contents:
            return cls(pool, contents, drawn_rows(pool, plan), last[1])
        if plan.table != pool.digest:
            columns = " and a column of marks for each candidate," if plan.kind == "judge" else ""
            raise TableError(
                f"{contents.source} is for another table than {pool.outcomes.source}, or for other "
                "candidates or options. Its rows were chosen by their results, so give the table"
                f"{columns} and the options with which it was made."
            )
        if plan.kind == "judge":
            _check_columns(pool, contents)
        found = cls(pool, contents, drawn_rows(pool, plan), _by_row(pool, contents))
        if len(found.steered) > found.most_steered:
            entry = found.by_row[int(found.steered[-1])]
            raise TableError(
                f"{entry.place}: the plan did not ask for {quoted(entry.id)}, or for so many rows. "
                "Labels that are added at will certify nothing, so move such rows out of the sheet."
            )
        memory.last = contents, found.by_row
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
        """Empty where one is open or could not be told, or where the sheet has lost its row."""
        entries = (self.by_row.get(row) for row in rows.tolist())
        labels = [each.labels[column] if each else "" for each in entries]
        return pl.Series(labels, dtype=pl.String).replace(CANNOT_TELL, "")

    def is_open(self, row: int) -> bool:
        return row in self.by_row and not all(self.by_row[row].labels)


def _check_columns(pool: Pool, contents: Contents) -> None:
    wanted = [MARK_FOR + name for name in pool.outcomes.names]
    there, ours = {*map(heading, contents.columns)}, {*map(heading, wanted)}
    if lacking := [name for name in wanted if heading(name) not in there]:
        raise TableError(f"{contents.source} has lost the column {listed(lacking)}. Put it back.")
    if added := [name for name in contents.columns if heading(name) not in ours]:
        raise TableError(f"{contents.source}: {listed(added)} is for no candidate. Rename it.")


def _by_row(pool: Pool, contents: Contents) -> dict[int, Entry]:
    entries = contents.entries
    ids = identities(pl.Series([each.id for each in entries], dtype=pl.String))
    rows = [_row_of(pool, entry, id) for entry, id in zip(entries, ids, strict=True)]
    if any(entry.shown for entry in entries):
        _check_shown(pool, rows, entries)
    by_row: dict[int, Entry] = {}
    for row, entry in zip(rows, _with_classes_restored(pool, rows, entries), strict=True):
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
    if id and pool.row_of_id.get(id) != row and not _may_be_respelled(pool.ids[row], entry, pool):
        raise TableError(
            f"{entry.place}: the id is {quoted(entry.id)}, but this row's key is that of "
            f"{quoted(pool.ids[row])}. If only some columns were sorted, undo that."
        )
    return row


def _may_be_respelled(own: str, entry: Entry, pool: Pool) -> bool:
    """007 may become 7 even if that is another row's id. A looser likeness is then not enough."""
    return respelling.is_same(own, entry.id) or (
        entry.id not in pool.row_of_id and respelling.may_have_become(own, entry.id)
    )


def _check_shown(pool: Pool, rows: list[int], entries: Sequence[Entry]) -> None:
    """People label the text that they see. They may correct it, but it must not change rows."""
    if (memory := _memory_of(pool)).shown is None:
        memory.shown = shown_of(pool, ())
    names = [heading(shown_heading(name)) for name in memory.shown]
    for name, cells in zip(names, memory.shown.values(), strict=True):
        if names.count(name) > 1:
            continue
        changed = [
            (entry, as_typed(displayed(own)), as_typed(found))
            for entry, own in zip(entries, cells.gather(rows).to_list(), strict=True)
            if (found := entry.shown.get(name, own)) != own and not respelling.is_same(own, found)
        ]
        lost = {own for _, own, _ in changed}
        for entry, own, found in changed:
            if own and found and found in lost:
                raise TableError(
                    f"{entry.place}: {quoted(found)}, under {quoted(name)}, belongs to another row "
                    f"than {quoted(entry.id or entry.key)}. If only some columns were sorted, undo "
                    "that."
                )


def _with_classes_restored(pool: Pool, rows: list[int], entries: Sequence[Entry]) -> list[Entry]:
    """A class such as 1-2 may come back as 2-Jan, and would then make every answer wrong."""
    labels = set() if pool.is_judged else {entry.labels[0] for entry in entries}
    if not (doubtful := [*filter(respelling.is_a_spreadsheets_form, labels)]):
        return [*entries]
    numbers = class_numbers(pl.Series(doubtful), pool.classes, pool.outcomes.options)
    unknown = {label for label, n in zip(doubtful, numbers, strict=True) if n >= len(pool.classes)}
    return [
        entry._replace(labels=(_class_of(pool, row, entry),))
        if entry.labels[0] in unknown
        else entry
        for row, entry in zip(rows, entries, strict=True)
    ]


def _class_of(pool: Pool, row: int, entry: Entry) -> str:
    """Where answers are free text, a date that is like one of them may still be another date."""
    label = entry.labels[0]
    answers = [pool.classes[n] for n in np.unique(pool.answers[row]).tolist() if n >= 0]
    possible = pool.classes if pool.has_few_classes else answers
    like = [each for each in possible if respelling.may_have_become(each, label)]
    if not like:
        return label
    if len(like) == 1 and pool.has_few_classes:
        return like[0]
    raise TableError(
        f"{entry.place}: {quoted(label)} may be what a spreadsheet made of {listed(like)}. Type "
        "the label again as text. If it is none of those, write it in words."
    )


def _merged(pool: Pool, one: Entry, other: Entry) -> Entry:
    """A row may stand twice, as when two people's sheets are put together."""
    for first, second in zip(one.labels, other.labels, strict=True):
        if not first or not second or first == second:
            continue
        key = lexicon_of(pl.Series([first, second]), pool.outcomes.options).key
        if key[0] != key[1]:
            raise TableError(
                f"{other.place}: conflicting labels for {quoted(other.id)}. Here it is "
                f"{quoted(second)}, but at {one.place} it is {quoted(first)}. Keep one."
            )
    return one._replace(labels=tuple(a or b for a, b in zip(one.labels, other.labels, strict=True)))
