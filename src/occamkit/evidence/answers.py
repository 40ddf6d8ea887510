"""Which class each candidate answered, for the measures that tell kinds of mistake apart."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, Ints


class Answers(NamedTuple):
    """The true class of each row, and what each candidate said there.

    An answer is a class's number, -1 if it is missing, and ``len(classes)`` if it is no class.

    With real ``scores``, one above zero predicts the second class. ``probabilities`` says that they
    were given as its probability, and ``given`` holds them as they were.
    """

    classes: Sequence[str]
    labels: Ints
    predictions: Ints
    scores: Floats | None = None
    probabilities: bool = False
    given: Floats | None = None

    def at(self, rows: Bools | Ints | slice) -> "Answers":
        scores, given = (None if each is None else each[rows] for each in (self.scores, self.given))
        return self._replace(
            labels=self.labels[rows], predictions=self.predictions[rows], scores=scores, given=given
        )

    @property
    def margins(self) -> Floats | None:
        return None if self.scores is None else self.scores * (2.0 * self.labels[:, None] - 1)


class AnswerSource(NamedTuple):
    """A table's classes, and some candidates' answers, as many rows at a time as fit in memory.

    ``strays`` gives the answers that are no class, but could be one that the labels lack.
    """

    classes: Sequence[str]
    blocks: Callable[[Ints], Iterator[Answers]]
    strays: Callable[[], Sequence[str]] = tuple

    @classmethod
    def of(cls, answers: Answers) -> "AnswerSource":
        return cls(answers.classes, partial(_of_some, answers))

    def class_sizes(self) -> Ints:
        blocks = self.blocks(np.zeros(1, np.intp))
        return np.asarray(sum(np.bincount(b.labels, minlength=len(self.classes)) for b in blocks))


def _of_some(answers: Answers, columns: Ints) -> Iterator[Answers]:
    yield Answers(answers.classes, answers.labels, answers.predictions[:, columns])
