"""A sheet as it is filled in: which rows to ask for next, and how far it has come."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading.classes import class_numbers
from occamkit.reading.sheets.entries import CANNOT_TELL, Contents, Form, LabelStore, Question
from occamkit.reading.sheets.marks import losses_of
from occamkit.reading.sheets.matching import Matched, drawn_rows
from occamkit.reading.sheets.pool import Pool
from occamkit.reading.sheets.steered import mistakes_on, next_round


class Count(NamedTuple):
    """So many rows are ``done``, of at most so many in ``all``."""

    done: int
    all: int


@dataclass(frozen=True)
class Session:
    """It keeps nothing itself, so the sheet may be edited, or the program stopped, at any time."""

    pool: Pool
    form: Form
    store: LabelStore
    shown: dict[str, pl.Series]

    def waiting(self) -> list[Question]:
        """The rows that lack a label, after any that are now due have been added to the sheet."""
        if len(due := self._due()):
            self.store.add(self.form, [*map(self._question, due.tolist())])
        matched = self._matched()
        return [self._question(row) for row in matched.by_row if matched.is_open(row)]

    def next_question(self) -> Question | None:
        """One that is waiting. Random and steered rows are mixed, so its turn tells nothing."""
        if not (waiting := self.waiting()):
            return None
        drawn = {self.pool.keys[row] for row in self._drawn.tolist()}
        random = [each for each in waiting if each.key in drawn]
        steered = [each for each in waiting if each.key not in drawn]
        if not random or not steered:
            return waiting[0]
        done, most = self.count()
        lot = np.random.default_rng([self.form.plan.seed, int(self.pool.digest, 16), done])
        return random[0] if lot.integers(most - done) < len(random) else steered[0]

    def labels(self) -> dict[str, tuple[str, ...]]:
        """By key, one for each of the form's columns. Those that are open are empty."""
        return {self.pool.keys[row]: each.labels for row, each in self._matched().by_row.items()}

    def question(self, key: str) -> Question:
        return self._question(self.pool.row_of_key[key])

    def answer(self, key: str, labels: Sequence[str], replacing: Sequence[str]) -> bool:
        """Keep a row's labels at once, unless somebody has changed those that they replace.

        Empty labels open the row again.
        """
        return self.store.write(key, labels, replacing)

    def fault_in(self, label: str) -> str | None:
        """Why this will not do as a label or a mark, if it will not."""
        if label.strip() == CANNOT_TELL:
            return None
        words, options = pl.Series([label]), self.pool.outcomes.options
        if self.pool.is_judged:
            try:
                losses_of(words, lambda _: "the mark", self.pool)
            except TableError as error:
                return error.wording
        elif self.form.choices:
            number = class_numbers(words, self.pool.classes, options)[0]
            if not 0 <= number < len(self.pool.classes):
                return f"No candidate ever answers {quoted(label)}."
        return None

    def count(self) -> Count:
        matched = self._matched()
        done = sum(not matched.is_open(row) for row in matched.by_row)
        return Count(done, len(self._drawn) + matched.most_steered)

    @cached_property
    def _drawn(self) -> Ints:
        return drawn_rows(self.pool, self.form.plan)

    def contents(self) -> Contents:
        """A sheet that has not been written yet has its plan, and no rows."""
        return self.store.read() or Contents("", self.form.plan, self.form.columns, [])

    def _matched(self) -> Matched:
        return Matched.of(self.pool, self.contents())

    def _due(self) -> Ints:
        """Drawn rows that the sheet lacks; and the next round, once the last one has its labels."""
        plan, matched = self.form.plan, self._matched()
        lacking = self._drawn[~np.isin(self._drawn, list(matched.by_row))]
        if plan.kind != "pick" or any(map(matched.is_open, matched.steered.tolist())):
            return lacking
        return np.append(
            lacking, next_round(self.pool, plan, matched.steered, mistakes_on(matched))
        )

    def _question(self, row: int) -> Question:
        shown = {name: cells[row] for name, cells in self.shown.items()}
        return Question(self.pool.keys[row], self.pool.ids[row], shown)
