"""Trees over numbered splits, and their code."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from occamkit.numerics.arrays import Bools, Ints


class Fork(NamedTuple):
    """A split, by its number, and the subtrees on its two sides."""

    split: int
    yes: "Tree"
    no: "Tree"


Tree: TypeAlias = Fork | int  # A leaf is the number of its class.


def code_bits(tree: Tree, split_bits: Callable[[int], float], classes: int, depth: int) -> float:
    """One bit for leaf or split, except at the last level; then the leaf's class, or the split."""
    flag = float(depth > 0)
    if isinstance(tree, int):
        return flag + math.log2(classes)
    below = (code_bits(side, split_bits, classes, depth - 1) for side in (tree.yes, tree.no))
    return flag + split_bits(tree.split) + sum(below)


def leaves(
    tree: Tree, rows: Ints, passes: Callable[[int, Ints], Bools], level: int = 0
) -> Iterator[tuple[int, Ints, int]]:
    """Each leaf's class, rows and level, yes before no. ``passes`` tests a split on some rows."""
    if isinstance(tree, int):
        yield tree, rows, level
        return
    yes = passes(tree.split, rows)
    yield from leaves(tree.yes, rows[yes], passes, level + 1)
    yield from leaves(tree.no, rows[~yes], passes, level + 1)


def classify(tree: Tree, rows: int, passes: Callable[[int, Ints], Bools]) -> Ints:
    classes = np.empty(rows, np.intp)
    for label, reached, _ in leaves(tree, np.arange(rows), passes):
        classes[reached] = label
    return classes


def leaf_places(tree: Tree, rows: int, passes: Callable[[int, Ints], Bools]) -> Ints:
    """The leaf of each row, counted from 0."""
    places = np.empty(rows, np.intp)
    for place, (_, reached, _) in enumerate(leaves(tree, np.arange(rows), passes)):
        places[reached] = place
    return places


def splits_in(tree: Tree) -> list[int]:
    return [] if isinstance(tree, int) else [tree.split, *splits_in(tree.yes), *splits_in(tree.no)]


def renumbered(tree: Tree, number: Callable[[int], int]) -> Tree:
    if isinstance(tree, int):
        return tree
    return Fork(number(tree.split), renumbered(tree.yes, number), renumbered(tree.no, number))
