"""A fitted tree, with everything needed to use it and to check it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from occamkit.certificate import Certificate
from occamkit.errors import OccamError
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.records import to_json
from occamkit.spelling import option
from occamkit.tables.features import Column, Frame, Label, typed
from occamkit.trees.data import columns_by_name
from occamkit.trees.options import TreeOptions
from occamkit.trees.splits import Split
from occamkit.trees.tree import Fork, Tree, classify, leaves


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
    value: float | str | bool | None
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
        total, every, floor = np.zeros((rows, len(classes))), np.arange(rows), 0.0
        for voter in self.voters:
            other, said = (
                voter.noise / (len(classes) - 1),
                _answers(voter.tree, classes, columns, rows),
            )
            total[every, said] += voter.draws * (1 - voter.noise - other)
            floor += voter.draws * other
        return (total + floor) / self.draws

    def classify(
        self, classes: tuple[Label, ...], columns: Mapping[str, Column], rows: int
    ) -> Ints:
        """A tie goes to the earlier class, so that the certified classifier is a fixed one."""
        return np.asarray(self.probabilities(classes, columns, rows).argmax(axis=1))


@dataclass(frozen=True)
class Model:
    """A certified tree, or vote of trees. Its attributes mirror the keys of ``fit --json``.

    ``mistakes`` counts all rows. ``bits`` is what the certificate paid, and ``paid_by`` the part of
    the prior that gave them. ``curve`` holds the bits and mistakes of the trees that the search
    met. With a ``vote``, the certificate and ``mistakes`` are the vote's, and ``tree`` is only an
    example of its voters. ``reader`` is the version of the reader that its table went through.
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

    def to_dict(self) -> dict[str, Any]:
        return {"format": self.format, **to_json(self)}

    @property
    def has_probabilities(self) -> bool:
        return bool(self.vote) or self.options.leaf_noise

    def numbered(self) -> tuple[Tree, list[Split]]:
        """The tree over a list of its own splits."""
        splits: list[Split] = []
        return _numbered(self.tree, self.classes, splits), splits

    def decimal(self, column: str, given: str | None) -> str | None:
        """Numbers are read as they were for the fit, unless the user says otherwise."""
        return given or ("," if column in self.decimal_commas else None)

    def classify(self, frame: Frame, decimal: str | None = None) -> Ints:
        """Each row's class number. Only the columns that the model asks about must be there."""
        columns = self._asked(frame, decimal)
        if self.vote:
            return self.vote.classify(self.classes, columns, frame.rows)
        return _answers(self.tree, self.classes, columns, frame.rows)

    def probabilities(self, frame: Frame, decimal: str | None = None) -> Floats:
        """The probability of each class, for each row. No certificate covers these."""
        if not self.has_probabilities:
            raise OccamError(
                f"This tree gives no probabilities. Fit it with {option('leaf_noise', True)} or "
                f"{option('vote', 'bayes')}."
            )
        columns = self._asked(frame, decimal)
        if self.vote:
            return self.vote.probabilities(self.classes, columns, frame.rows)
        tree, splits = self.numbered()
        shares = np.empty((frame.rows, len(self.classes)))
        reached = leaves(tree, np.arange(frame.rows), partial(_passes, splits, columns))
        ends = (node for node in walk(self.tree) if isinstance(node, Leaf))
        for leaf, (_, rows, _) in zip(ends, reached, strict=True):
            shares[rows] = leaf.probabilities
        return shares

    def _asked(self, frame: Frame, decimal: str | None) -> dict[str, Column]:
        trees = [voter.tree for voter in self.vote.voters] if self.vote else [self.tree]
        nodes = (node for tree in trees for node in walk(tree))
        used = list(dict.fromkeys(node.column for node in nodes if isinstance(node, Question)))
        return {
            name: typed(frame, j, self.columns[name], self.decimal(name, decimal))
            for name, j in zip(used, columns_by_name(frame, used), strict=True)
        }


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


def walk(node: Question | Leaf) -> Iterator[Question | Leaf]:
    yield node
    if isinstance(node, Question):
        yield from walk(node.yes)
        yield from walk(node.no)


Vote, Voter = TreeVote, TreeVoter  # Their names in older pickles.
