"""A fitted tree, or a vote of trees."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import numpy as np

from occamkit.errors import OccamError
from occamkit.models.model import Model
from occamkit.models.splits import Split, Value
from occamkit.models.tree import Fork, Tree, classify, leaf_places
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.features.column import Column, Label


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

    @property
    def split(self) -> Split:
        return Split(self.column, self.test, self.value)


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


@dataclass(frozen=True, kw_only=True)
class TreeModel(Model):
    """A certified tree, or vote of trees.

    Attributes:
        tree: Questions (``column``, ``test``, ``value``, ``yes``, ``no``) and leaves
            (``prediction``, with ``counts`` and any ``probabilities`` by class).
        leaves, code_bits, optimal: Its size, the bits that describe it, and whether it is proved
            best.
        curve: The bits and mistakes of the trees that the search met.
        vote: Null, or the vote's ``rate`` and its ``voters``, each with a ``tree``, its ``draws``
            and its ``noise``. The keys above then describe the voter that was drawn most often.
    """

    part: ClassVar[str] = "leaf"

    tree: Subtree
    leaves: int
    optimal: bool
    code_bits: float
    curve: tuple[tuple[float, int], ...] = field(repr=False)
    vote: TreeVote | None = field(default=None, repr=False)

    @property
    def parts(self) -> int:
        return self.leaves

    @property
    def has_probabilities(self) -> bool:
        """If they are modelled, and not only the shares of its leaves' rows."""
        return bool(self.vote) or self.options.leaf_noise

    @property
    def leaf_nodes(self) -> list[Leaf]:
        return [node for node in walk(self.tree) if isinstance(node, Leaf)]

    def questions(self) -> list[Split]:
        return questions_of(self.tree, self.vote)

    def numbered(self) -> tuple[Tree, list[Split]]:
        """The tree over a list of its own splits."""
        splits: list[Split] = []
        return _numbered(self.tree, self.classes, splits), splits

    def classify(self, columns: Mapping[str, Column], rows: int) -> Ints:
        if self.vote:
            return self.vote.classify(self.classes, columns, rows)
        return _answers(self.tree, self.classes, columns, rows)

    def probabilities(self, columns: Mapping[str, Column], rows: int) -> Floats:
        if self.vote:
            return self.vote.probabilities(self.classes, columns, rows)
        shares = floats([self.shares(leaf) for leaf in self.leaf_nodes])
        return shares[self.part_numbers(columns, rows) - 1]

    def shares(self, leaf: Leaf) -> tuple[float, ...]:
        counts = leaf.counts if any(leaf.counts) else [c == leaf.prediction for c in self.classes]
        return leaf.probabilities or tuple(count / sum(counts) for count in counts)

    def part_numbers(self, columns: Mapping[str, Column], rows: int) -> Ints:
        if self.vote:
            raise OccamError("A vote has many trees, so a row has no one leaf.")
        tree, splits = self.numbered()
        return leaf_places(tree, rows, partial(_passes, splits, columns)) + 1

    def importances(self) -> dict[str, float]:
        """The Gini impurity that a column's questions remove."""
        gains = defaultdict[str, float](float)

        def counts_below(node: Question | Leaf, times: int) -> Floats:
            if isinstance(node, Leaf):
                return floats(node.counts)
            yes, no = counts_below(node.yes, times), counts_below(node.no, times)
            purity = [each @ each / max(each.sum(), 1) for each in (yes, no, yes + no)]
            gains[node.column] += times * max(purity[0] + purity[1] - purity[2], 0)
            return yes + no

        for voter in self.vote.voters if self.vote else [TreeVoter(self.tree, 1, 0.0)]:
            counts_below(voter.tree, voter.draws)
        return gains


def _numbered(node: Question | Leaf, classes: tuple[Label, ...], splits: list[Split]) -> Tree:
    """Adds the tree's splits to the list."""
    if isinstance(node, Leaf):
        return classes.index(node.prediction)
    splits.append(node.split)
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


def questions_of(tree: Question | Leaf, vote: TreeVote | None) -> list[Split]:
    trees = [voter.tree for voter in vote.voters] if vote else [tree]
    nodes = (node for each in trees for node in walk(each))
    return [node.split for node in nodes if isinstance(node, Question)]


def walk(node: Question | Leaf) -> Iterator[Question | Leaf]:
    yield node
    if isinstance(node, Question):
        yield from walk(node.yes)
        yield from walk(node.no)
