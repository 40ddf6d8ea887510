"""Codes for the labels in a leaf that has its own noise rate, as section 7.1.1 describes them."""

import math
from dataclasses import dataclass

import numpy as np

from occamkit.errors import OccamError, quoted
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.numerics.special import LN2

DEFAULT_LEAF_CODE = "wallace-patrick"
_DEFAULT_ALPHA = 0.5
_LEAST_ALPHA, _MOST_ALPHA = 0.001, 1000


@dataclass(frozen=True)
class LeafCode:
    """Labels are sent in turn, each at its posterior mean under a symmetric Dirichlet prior.

    With two classes and ``alpha = 1`` this is equation 7 with the count of mistakes. Quinlan and
    Rivest also name the leaf's class, which Wallace and Patrick showed to be needless.

    >>> round(2 ** LeafCode(1.0, names_class=False).bits(np.array([6, 2])))  # 9 * C(8, 2)
    252
    """

    alpha: float
    names_class: bool

    def class_bits(self, classes: int) -> float:
        return math.log2(classes) if self.names_class else 0.0

    def bits(self, counts: Ints) -> float:
        """For a leaf with so many rows of each class."""
        alpha = self.alpha
        total = self.alpha * len(counts)
        nats = math.lgamma(int(counts.sum()) + total) - math.lgamma(total)
        nats -= math.fsum(math.lgamma(n + alpha) - math.lgamma(alpha) for n in counts.tolist())
        return self.class_bits(len(counts)) + nats / LN2

    def probabilities(self, counts: Ints) -> Floats:
        """The posterior mean of each class's share."""
        return floats((counts + self.alpha) / (np.sum(counts) + self.alpha * len(counts)))


def parse_leaf_code(text: str) -> LeafCode:
    if text == "quinlan-rivest":
        return LeafCode(1.0, names_class=True)
    name, colon, number = str(text).partition(":")
    try:
        alpha = float(number) if colon else _DEFAULT_ALPHA
    except ValueError:
        alpha = math.nan
    if name != "wallace-patrick" or not _LEAST_ALPHA <= alpha <= _MOST_ALPHA:
        raise OccamError(
            f"Cannot code leaves by {quoted(text)}. Choose quinlan-rivest, wallace-patrick, or "
            f"wallace-patrick:ALPHA with ALPHA from {_LEAST_ALPHA} to {_MOST_ALPHA}."
        )
    return LeafCode(alpha, names_class=False)
