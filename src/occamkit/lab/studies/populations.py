"""A user's classifiers and data, as something that samples can be drawn from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from occamkit.errors import OccamError, counted, listed, quoted
from occamkit.jobs.learn.answers import (
    agreement,
    check_sorts,
    checked_labels,
    distinct,
    joined,
    side_by_side,
)
from occamkit.jobs.learn.family import Classifier
from occamkit.jobs.learn.inputs import Inputs
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.losses.outcomes import read_outcomes
from occamkit.reading.options import ReadOptions

Generate: TypeAlias = Callable[[int, np.random.Generator], tuple[Any, Any]]

MOST_CELLS = 10**8
_PILOT_DRAWS = 25


class Answered(NamedTuple):
    """Class numbers: a column of ``said`` per classifier."""

    said: Ints
    labels: Ints

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.said != self.labels[:, None])


class Population(Protocol):
    """A source of samples, and classifiers whose true errors are known.

    ``best`` is the place of the classifier with the least true error.
    """

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def classes(self) -> int: ...

    @property
    def best(self) -> int: ...

    @property
    def can_vote(self) -> bool: ...

    @property
    def about(self) -> str: ...

    def draw(self, rows: int, rng: np.random.Generator) -> Answered: ...

    def test_rows(self, rng: np.random.Generator) -> Answered: ...


@dataclass(frozen=True)
class Resampled:
    """A table that stands for all data, so that true errors are known exactly."""

    names: Sequence[str]
    classes: int
    best: int
    can_vote: bool
    about: str
    table: Answered

    @classmethod
    def read(cls, table: Any, reading: ReadOptions) -> "Resampled":
        outcomes = read_outcomes(table, None, reading)
        if not np.isin(outcomes.losses, (0, 1)).all():
            raise OccamError(f"{outcomes.source} has partial credit; the lab needs right or wrong.")
        sample = Answered(outcomes.losses.astype(np.int8), np.zeros(len(outcomes.losses), np.int8))
        can_vote = outcomes.cells == "predictions"
        if can_vote:
            answers = read_outcomes(table, None, reading, answers=True).answers
            assert answers is not None
            sample = Answered(answers.predictions, answers.labels)
        about = f"{outcomes.reading} Samples are drawn from these rows, which give the true errors."
        best = int(outcomes.losses.sum(axis=0).argmin())
        return cls(outcomes.names, outcomes.classes, best, can_vote, about, sample)

    def draw(self, rows: int, rng: np.random.Generator) -> Answered:
        drawn = rng.integers(len(self.table.labels), size=rows)
        return Answered(self.table.said[drawn], self.table.labels[drawn])

    def test_rows(self, rng: np.random.Generator) -> Answered:
        return self.table


@dataclass(frozen=True)
class Generated:
    """Functions. Every trial has test rows of its own, so its standard errors include theirs."""

    classifiers: Mapping[str, Classifier]
    generate: Generate
    test_size: int
    labels: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    best: int = 0
    can_vote = True

    @classmethod
    def of(cls, classifiers: object, generate: object, test_size: int, seed: int) -> "Generated":
        """A pilot run finds the classes and the best classifier."""
        if isinstance(classifiers, Sequence):
            classifiers = dict(enumerate(classifiers))
        if not (isinstance(classifiers, Mapping) and classifiers):
            raise OccamError(
                "classifiers must be a function of the index, or a list or dict of functions that "
                "is not empty."
            )
        named = {str(name): function for name, function in classifiers.items()}
        for name, function in named.items():
            if not callable(function):
                raise OccamError(f"The classifier {quoted(name)} is not a function.")
        if not callable(generate):
            raise OccamError("generate must be a function of the rows and a random generator.")
        if test_size * len(named) > MOST_CELLS:
            raise OccamError(f"Test rows times classifiers must be at most {MOST_CELLS:,}.")
        found = cls(named, generate, test_size)
        rng = np.random.default_rng(seed)
        mistakes = np.zeros(len(named))
        seen = []
        for _ in range(_PILOT_DRAWS):
            cells, truth = found._answers(test_size, rng)
            said = cells[:, 1:]
            mistakes += (said != cells[:, :1]).sum(axis=0)
            seen.append(distinct(truth, "labels"))
        labels = distinct(reduce(joined, seen), "labels")
        if len(labels) < 2:
            raise OccamError("generate gave only one class of label.")
        if not any(agreement(said, label).any() for label in labels[:, None]):
            raise OccamError(
                f"No classifier answers with a label. They give answers such as "
                f"{quoted(said[0, 0])}, where the labels are {listed(list(labels), most=3)}."
            )
        return replace(found, labels=labels, best=int(mistakes.argmin()))

    @property
    def names(self) -> Sequence[str]:
        return list(self.classifiers)

    @property
    def classes(self) -> int:
        return len(self.labels)

    @property
    def about(self) -> str:
        return (
            f"{counted(len(self.classifiers), 'classifier')} and {self.classes:,} classes. Each "
            f"trial is tested on {self.test_size:,} new rows."
        )

    def draw(self, rows: int, rng: np.random.Generator) -> Answered:
        cells = self._answers(rows, rng)[0]
        numbers = np.full(cells.shape, -1, np.int16)  # Anything else is no answer.
        for number, label in enumerate(self.labels[:, None]):
            numbers[agreement(cells, label)] = number
        # A class too rare for the pilot run is one more class.
        unknown = numbers[:, :1] < 0
        numbers[unknown & (cells == cells[:, :1])] = self.classes
        return Answered(numbers[:, 1:], numbers[:, 0])

    def test_rows(self, rng: np.random.Generator) -> Answered:
        return self.draw(self.test_size, rng)

    def _answers(self, rows: int, rng: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
        """The labels and then each classifier's answers, in one table; and the labels as given."""
        drawn = self.generate(rows, rng)
        if not (isinstance(drawn, tuple | list) and len(drawn) == 2):
            raise OccamError("generate must return two things: the inputs, and their labels.")
        given, truth = drawn
        labels = checked_labels(truth, rows, "generate's labels")
        inputs = Inputs.of(given, rows, trusting=True)
        said = []
        for name, classifier in self.classifiers.items():
            said.append(inputs.ask(classifier, quoted(name)).copy())  # It may reuse its array.
            check_sorts(said[-1], labels, quoted(name))
        return side_by_side([labels, *said]), labels
