"""A learned vote, applied to rows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.errors import TableError, nearest, quoted
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading import names
from occamkit.reading.classes import class_numbers
from occamkit.reading.features.column import ColumnReading
from occamkit.reading.features.frame import Frame, frame_of, read_frame
from occamkit.reading.features.reading import as_stored
from occamkit.reading.formats.frames import native
from occamkit.reading.grid import distinct
from occamkit.reading.losses.cells import as_scores, like_probabilities, not_finite
from occamkit.reading.options import DataOptions, ReadOptions
from occamkit.theory.bayes import likeliest_class, says_of
from occamkit.theory.logistic import LogisticPosterior

_ALWAYS_LISTED = 32


class Poll(NamedTuple):
    """The outcome of a vote on some rows.

    For each row: the answers in the running, their probabilities, and which of them lead.
    """

    answers: Ints
    chances: Floats
    leading: Bools

    def decide(self, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Each row's answer and its probability, with a fair draw on a tie."""
        slot = likeliest_class(self.leading.astype(float), rng)
        rows = np.arange(len(slot))
        return self.answers[rows, slot], self.chances[rows, slot]

    def surely_right(self, labels: Ints) -> Bools:
        """Right, however a tie is broken."""
        return np.asarray((self.leading == (self.answers == labels[:, None])).all(axis=1))


def tally(said: Ints, posterior: Floats, theta: Floats, classes: int) -> Poll:
    """Equation 6 for each row. A voter without an answer spreads its say evenly.

    An answer beyond the known classes runs as one more class in its row. Were it ignored, the vote
    could err where every voter is right, and its certificates would not hold.

    Of very many classes, the later ones are listed in a row only if a voter names them there.
    """
    listed = min(classes, _ALWAYS_LISTED)
    rows = len(said)
    strange = said >= listed
    span = int(said.max()) + 2
    pairs, pair = np.unique(np.nonzero(strange)[0] * span + said[strange], return_inverse=True)
    extra = listed + np.arange(len(pairs)) - pairs.searchsorted(pairs // span * span)
    width = int(extra.max(initial=listed - 1)) + 1
    answers = np.tile(np.where(np.arange(width) < listed, np.arange(width), -2), (rows, 1))
    answers[pairs // span, extra] = pairs % span
    slots = said.astype(np.intp)
    slots[strange] = extra[pair]

    says = says_of(posterior, theta, classes)
    slots += np.arange(rows)[:, None] * (width + 1) + 1
    weights = np.broadcast_to(says, slots.shape).ravel()
    votes = np.bincount(slots.ravel(), weights, rows * (width + 1)).reshape(rows, -1)
    leads = np.where(answers >= 0, votes[:, 1:], -np.inf)
    floor = votes[:, :1] / classes + posterior @ theta / (classes - 1)
    chances = np.maximum(leads + floor, 0)
    unlisted = classes - ((answers >= 0) & (answers < classes)).sum(axis=1, keepdims=True)
    total = chances.sum(axis=1, keepdims=True) + unlisted * np.maximum(floor, 0)
    leading = leads >= leads.max(axis=1, keepdims=True) - 1e-13 * np.abs(says).sum()
    return Poll(answers, chances / total, leading)


@dataclass(frozen=True)
class Ballot:
    """A vote that is ready for new rows: its voters' names, weights and noise rates.

    ``logistic`` is there if the voters give scores.
    """

    names: Sequence[str]
    classes: Sequence[str]
    posterior: Floats
    theta: Floats
    logistic: LogisticPosterior | None
    probabilities: bool
    reading: ReadOptions
    seed: int

    def frame(self, table: Any) -> Frame:
        if isinstance(table, str | os.PathLike):
            return read_frame(Path(table), self.reading, keep_all_rows=True)
        table = native(table)
        if not (isinstance(table, Mapping) or hasattr(table, "columns")):
            array = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
            if array.ndim != 2:
                raise TableError(
                    "New rows must be a path, a 2-D array, a dict of columns or a frame."
                )
            table = dict(enumerate(array.T))
        return frame_of(table, "the new table")

    def predict(self, frame: Frame) -> tuple[list[str], Floats]:
        """Each row's answer and its probability."""
        columns = self._columns(frame)
        texts = dict(enumerate(self.classes))
        said: NDArray[Any]
        if self.reading.scores:
            values = np.column_stack([self._scores(frame, j) for j in columns])
            said = as_scores(values, self.probabilities)
        else:
            cells = [frame.series(j).cast(pl.String).fill_null("").rename("") for j in columns]
            word_of, words = distinct(pl.concat(cells))
            numbers = class_numbers(words, self.classes, self.reading)
            texts = dict(zip(numbers.tolist(), words.str.strip_chars(), strict=True)) | texts
            said = numbers[word_of].reshape(len(columns), -1).T
        chosen, chance = self.poll(said).decide(np.random.default_rng(self.seed))
        return [texts[number] for number in chosen.tolist()], chance

    def poll(self, said: NDArray[Any]) -> Poll:
        """From the voters' class numbers or scores."""
        if self.logistic is None:
            said = (said > 0).astype(np.int32) if self.reading.scores else said
            return tally(said, self.posterior, self.theta, len(self.classes))
        kept = self.posterior > 1e-16
        positive = self.logistic.of(kept).positive(said[:, kept]) @ self.posterior[kept]
        chances = np.column_stack([1 - positive, positive])
        return Poll(np.tile([0, 1], (len(said), 1)), chances, chances >= 0.5 - 1e-13)

    def _columns(self, frame: Frame) -> list[int]:
        place = {name: j for j, name in enumerate(frame.names)}
        for name in self.names:
            others = (
                [j for j in names.matches(name, frame.names) if frame.names[j] not in self.names]
                if name not in place
                else []
            )
            if name not in place and not others:
                raise TableError(
                    f"{frame.source} lacks the voter {quoted(name)}. {nearest(name, frame.names)}"
                )
        return [
            place[n] if n in place else names.find(n, frame.names, frame.source) for n in self.names
        ]

    def _scores(self, frame: Frame, column: int) -> Floats:
        options = DataOptions(decimal=self.reading.decimal)
        values = as_stored(frame, column, "number", ColumnReading(), options).values
        bad = ~(np.abs(values) <= 1e100)
        outside = self.probabilities & ~like_probabilities(values)
        if (bad | outside).any():
            row = int((bad | outside).argmax())
            place = f"{frame.place(row)}, column {quoted(frame.names[column])}"
            if bad[row]:
                raise not_finite(place, frame.series(column)[row] or "")
            raise TableError(
                f"{place}: the vote was learned on probabilities, but this is {values[row]:g}."
            )
        return values
