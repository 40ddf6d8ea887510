"""The rows that count for recall, specificity or balanced accuracy, as a sample of their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamkit.evidence.confusion import MISS, cells_of, states
from occamkit.evidence.measures import FOUND, Measure
from occamkit.evidence.sample import InMemory, Sample
from occamkit.evidence.slices import evening
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.losses.cells import Answers
from occamkit.reading.losses.said import AnswerSource


@dataclass(frozen=True)
class ClassRows(Sample):
    """They are worked out from the answers whenever they are asked for, so a stream has them too.

    ``sizes`` are the rows of each class. Unless the table ``has_gaps``, a blank is a sure mistake.
    """

    said: AnswerSource
    measure: Measure
    positive: int
    sizes: Ints
    candidates: int
    has_gaps: bool

    @cached_property
    def counted(self) -> Bools:
        """Whether the rows of each class count."""
        is_positive = np.arange(len(self.sizes)) == self.positive
        return np.asarray(self.measure.each_class | (is_positive == (FOUND in self.measure.hits)))

    def __len__(self) -> int:
        return int(self.sizes[self.counted].sum())

    @property
    def binary(self) -> bool:
        return not self.measure.each_class

    @cached_property
    def totals(self) -> NDArray[Any]:
        if self.binary:
            return np.asarray(sum(block.totals for block in self.blocks()))
        weighed = np.sum([np.asarray(b.weights) @ b.losses for b in self.blocks()], axis=0)
        return floats(np.minimum(weighed / (self._weights @ self.sizes), 1) * len(self))

    @property
    def size(self) -> float:
        return len(self) if self.binary else float(self._weights**2 @ self.sizes)

    @property
    def _weights(self) -> Floats:
        return evening(self.sizes)

    def blocks(self, columns: Ints | None = None) -> Iterator[InMemory]:
        for answers in self.said.blocks(np.arange(self.candidates) if columns is None else columns):
            if len(rows := self.unweighted(answers)):
                yield rows if self.binary else rows.weighted(self._weights[answers.labels])

    def unweighted(self, answers: Answers) -> InMemory:
        if self.measure.each_class:
            wrong = answers.predictions != answers.labels[:, None]
        else:
            wrong = states(self.measure, False)[cells_of(answers, self.positive)] == MISS
        kept = self.counted[answers.labels]
        blank = answers.predictions[kept] < 0
        return InMemory(wrong[kept], blank if self.has_gaps and blank.any() else None, None)

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        wins, defeats = np.sum([block.discordant(leader) for block in self.blocks()], axis=0)
        return wins, defeats

    def whole(self) -> InMemory:
        """Only for a table in memory, whose answers come in one block."""
        (block,) = self.blocks()
        return block

    def fingerprint(self) -> bytes | memoryview:
        return self.whole().fingerprint()
