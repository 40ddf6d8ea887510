"""A fitted tree, with everything needed to use it and to check it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from occamkit.certificate import Certificate
from occamkit.errors import OccamError
from occamkit.models.options import TreeOptions
from occamkit.models.splits import Split, Value
from occamkit.models.tree import Fork, Tree, classify, leaves
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.features.column import Column, ColumnReading, Label
from occamkit.reading.formats.encodings import WESTERN
from occamkit.records import to_json


class Node:
    """A question or a leaf."""


# msgspec cannot tell two dataclasses in a union apart, so it asks ``storing`` about each Node.
if TYPE_CHECKING:
    Subtree: TypeAlias = "Question | Leaf"
else:
    Subtree = Node


@dataclass(frozen=True)
class Leaf(Node):
    """The end of a path through a tree, and the class that it predicts.

    ``counts`` are the rows of each class that reach it. Only a leaf with its own noise rate has
    ``probabilities``. Both are in the order of the classes.
    """

    prediction: Label
    counts: tuple[int, ...]
    probabilities: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Question(Node):
    """A test of one column, and the subtrees for the rows that pass and fail it."""

    column: str
    test: str
    value: Value
    yes: Subtree
    no: Subtree


@dataclass(frozen=True)
class TreeVoter:
    """A tree, how often it was drawn, and the posterior mean of its noise rate."""

    tree: Subtree
    draws: int
    noise: float


@dataclass(frozen=True)
class TreeVote:
    """A classifier made of trees that were drawn from a posterior.

    ``rate`` is the likelihood's power eta, or for ``gibbs`` the nats per mistake.
    """

    rate: float
    voters: tuple[TreeVoter, ...]

    @property
    def draws(self) -> int:
        return sum(voter.draws for voter in self.voters)

    def probabilities(
        self, classes: tuple[Label, ...], columns: Mapping[str, Column], rows: int
    ) -> Floats:
        """Equation 6, with the draws in place of the posterior."""
        total = np.zeros((rows, len(classes)))
        every = np.arange(rows)
        floor = 0.0
        for voter in self.voters:
            other = voter.noise / (len(classes) - 1)
            said = _answers(voter.tree, classes, columns, rows)
            total[every, said] += voter.draws * (1 - voter.noise - other)
            floor += voter.draws * other
        return (total + floor) / self.draws

    def classify(
        self, classes: tuple[Label, ...], columns: Mapping[str, Column], rows: int
    ) -> Ints:
        """A tie goes to the earlier class, so that the certified classifier is a fixed one."""
        return np.asarray(self.probabilities(classes, columns, rows).argmax(axis=1))


@dataclass(frozen=True)
class MeasureLimit:
    """A measure on the certifying rows, unless none counts for it, and its own certified limit."""

    observed: float | None
    at_least: float


@dataclass(frozen=True)
class Met:
    """The tree against one requirement. ``bound`` is its certified limit."""

    requirement: str
    observed: float | None
    bound: float
    met: bool


@dataclass(frozen=True)
class Required:
    """If no tree has ``met`` them all, the model is the one that came nearest."""

    met: bool
    checks: tuple[Met, ...]


@dataclass(frozen=True)
class Model:
    """A certified tree, or vote of trees. Its attributes mirror the keys of ``fit --json``.

    ``mistakes`` counts all rows. ``bits`` is what the certificate paid, and ``paid_by`` the part of
    the prior that gave them. ``curve`` holds the bits and mistakes of the trees that the search
    met. With a ``vote``, the certificate and ``mistakes`` are the vote's, and ``tree`` is only an
    example of its voters. ``reader`` is the number of the format in which it was fitted, and
    ``readings`` say how each column was read. ``confusion`` counts all rows, by true class and
    then by prediction. ``measures`` are about the ``positive`` class. ``missing`` are the words
    that the user gave for no label. With a column ``time``, the rows of the ``period`` certify.
    ``encoding`` is that of its file, unless that was Unicode.
    """

    format: ClassVar[str] = "occamkit.fit/1"

    reading: str
    label: str
    classes: tuple[Label, ...]
    columns: dict[str, str]
    decimal_commas: tuple[str, ...]
    left_out: dict[str, str]
    exact_labels: bool
    offered: int
    options: TreeOptions
    rows: int
    mistakes: int
    leaves: int
    optimal: bool
    majority_error: float
    code_bits: float
    bits: float
    paid_by: str
    certificate: Certificate
    tree: Subtree
    curve: tuple[tuple[float, int], ...] = field(repr=False)
    warnings: tuple[Note, ...]
    data_sha256: str
    vote: TreeVote | None = field(default=None, repr=False)
    reader: int = 1
    inputs: tuple[str, ...] = field(default=(), repr=False)
    readings: dict[str, ColumnReading] | None = field(default=None, repr=False)
    group: str | None = None
    positive: Label | None = None
    measures: dict[str, MeasureLimit] | None = None
    confusion: tuple[tuple[int, ...], ...] | None = None
    requirements: Required | None = None
    missing: tuple[str, ...] = ()
    time: str | None = None
    period: tuple[str, str] | None = None
    encoding: str | None = WESTERN  # The only guess there was for models that state none.

    def to_dict(self) -> dict[str, Any]:
        return {"format": self.format, **to_json(self)}

    @property
    def void(self) -> list[Note]:
        """Why the certificate is void, if an earlier version stored it despite a serious fault."""
        return [
            note.prefixed("This model's certificate is void, so fit it again. It was stored with: ")
            for note in self.warnings
            if note.serious
        ]

    @property
    def exact_categories(self) -> bool:
        """Whether letter case tells categories apart. In format 1 it did so only for labels."""
        return self.exact_labels and self.reader > 1

    @property
    def has_probabilities(self) -> bool:
        """Whether they are modelled, and not only the shares of its leaves' rows."""
        return bool(self.vote) or self.options.leaf_noise

    def numbered(self) -> tuple[Tree, list[Split]]:
        """The tree over a list of its own splits."""
        splits: list[Split] = []
        return _numbered(self.tree, self.classes, splits), splits

    def reading_of(self, column: str) -> ColumnReading:
        return (self.readings or {}).get(column, ColumnReading())

    def classify(self, columns: Mapping[str, Column], rows: int) -> Ints:
        """Each row's class number."""
        if self.vote:
            return self.vote.classify(self.classes, columns, rows)
        return _answers(self.tree, self.classes, columns, rows)

    def probabilities(self, columns: Mapping[str, Column], rows: int) -> Floats:
        """The probability of each class, for each row. No certificate covers these."""
        if self.vote:
            return self.vote.probabilities(self.classes, columns, rows)
        shares = [self.shares(node) for node in walk(self.tree) if isinstance(node, Leaf)]
        return floats(shares)[self.leaf_numbers(columns, rows) - 1]

    def shares(self, leaf: Leaf) -> tuple[float, ...]:
        counts = leaf.counts if any(leaf.counts) else [c == leaf.prediction for c in self.classes]
        return leaf.probabilities or tuple(count / sum(counts) for count in counts)

    def leaf_numbers(self, columns: Mapping[str, Column], rows: int) -> Ints:
        """The leaf that each row reaches. They count from 1, in the order in which they print."""
        if self.vote:
            raise OccamError("A vote has many trees, so a row has no one leaf.")
        (tree, splits) = self.numbered()
        numbers = np.empty(rows, np.intp)
        reached = leaves(tree, np.arange(rows), partial(_passes, splits, columns))
        for number, (_, some, _) in enumerate(reached, 1):
            numbers[some] = number
        return numbers


def _numbered(node: Question | Leaf, classes: tuple[Label, ...], splits: list[Split]) -> Tree:
    """Adds the tree's splits to the list."""
    if isinstance(node, Leaf):
        return classes.index(node.prediction)
    splits.append(Split(node.column, node.test, node.value))
    return Fork(
        len(splits) - 1, _numbered(node.yes, classes, splits), _numbered(node.no, classes, splits)
    )


def _answers(
    node: Question | Leaf, classes: tuple[Label, ...], columns: Mapping[str, Column], rows: int
) -> Ints:
    splits: list[Split] = []
    tree = _numbered(node, classes, splits)
    return classify(tree, rows, partial(_passes, splits, columns))


def _passes(splits: list[Split], columns: Mapping[str, Column], split: int, rows: Ints) -> Bools:
    return splits[split].passes(columns[splits[split].column], rows)


def columns_asked(tree: Question | Leaf, vote: TreeVote | None) -> list[str]:
    trees = [voter.tree for voter in vote.voters] if vote else [tree]
    nodes = (node for each in trees for node in walk(each))
    return list(dict.fromkeys(node.column for node in nodes if isinstance(node, Question)))


def walk(node: Question | Leaf) -> Iterator[Question | Leaf]:
    yield node
    if isinstance(node, Question):
        yield from walk(node.yes)
        yield from walk(node.no)
