"""The measures. Each is a share: of the rows that count, those that a candidate gets right.

With one class as the positive one, a row falls into one of eight cells, by whether it is of that
class and by the answer: that class, another class, a *stray* answer that is no class, or a *blank*.
A blank is a mistake in every measure.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from occamkit.errors import OccamError, quoted
from occamkit.numerics.arrays import Floats

FOUND, MISSED, STRAY_ON_POSITIVE, BLANK_ON_POSITIVE = POSITIVE_ROWS = range(4)
FALSE_ALARM, CLEARED, STRAY_ON_NEGATIVE, BLANK_ON_NEGATIVE = NEGATIVE_ROWS = range(4, 8)
_UNFOUND = (MISSED, STRAY_ON_POSITIVE, BLANK_ON_POSITIVE)
_UNCLEARED = (FALSE_ALARM, STRAY_ON_NEGATIVE, BLANK_ON_NEGATIVE)
_ALARMS = (FALSE_ALARM, BLANK_ON_NEGATIVE)


class Passing(NamedTuple):
    """That an example is solved in at least one of so many ``attempts``, or in ``all`` of them."""

    attempts: int
    all: bool

    def __str__(self) -> str:
        return f"pass{'^' if self.all else '@'}{self.attempts}"


@dataclass(frozen=True)
class Measure:
    """The cells that are ``hits`` and ``misses``. Rows in the other cells do not count.

    ``noun`` is its name in a sentence. ``each_class`` takes the mean with every class as the
    positive one in turn. With ``f1``, the share is ``J`` and the measure ``2J/(1 + J)``.
    With ``passing``, a row's loss is worked out from its attempts, when the table is read.
    """

    name: str
    noun: str
    hits: tuple[int, ...]
    misses: tuple[int, ...]
    each_class: bool = False
    f1: bool = False
    passing: Passing | None = None

    @property
    def by_class(self) -> bool:
        """Whether it needs the answers, and not only whether they were right."""
        return self.name not in ("accuracy", "agreement") and self.passing is None

    @property
    def of_one_class(self) -> bool:
        return self.by_class and not self.each_class

    @property
    def needs_all_classes(self) -> bool:
        """Whether it changes if the data has a class that the sample lacks."""
        return self.each_class or (self.by_class and CLEARED in self.hits)

    @property
    def is_mean(self) -> bool:
        """Whether the labels alone say which rows count, which are then the same for all."""
        cells = {*self.hits, *self.misses}
        return cells in ({*POSITIVE_ROWS}, {*NEGATIVE_ROWS}, {*POSITIVE_ROWS, *NEGATIVE_ROWS})

    @property
    def is_monotone(self) -> bool:
        """Whether it moves only one way as a threshold rises."""
        return self.of_one_class and self.is_mean

    def loss(self, missed: Floats) -> Floats:
        """One less the measure, from the share of misses among the rows that count."""
        return missed / (2 - missed) if self.f1 else missed


MEASURES = {
    each.name: each
    for each in (
        Measure("accuracy", "accuracy", (FOUND, CLEARED), _UNFOUND + _UNCLEARED),
        Measure("recall", "recall", (FOUND,), _UNFOUND),
        Measure("precision", "precision", (FOUND,), _ALARMS),
        Measure("specificity", "specificity", (CLEARED,), _UNCLEARED),
        Measure("npv", "NPV", (CLEARED,), _UNFOUND),
        Measure("f1", "F1", (FOUND,), _UNFOUND + _ALARMS, f1=True),
        Measure("balanced-accuracy", "balanced accuracy", (FOUND,), _UNFOUND, each_class=True),
        Measure("macro-f1", "macro-F1", (FOUND,), _UNFOUND + _ALARMS, each_class=True, f1=True),
    )
}
ACCURACY = MEASURES["accuracy"]
AGREEMENT = replace(ACCURACY, name="agreement", noun="agreement")  # With another model's answers.
MEASURE_NAMES = f"{', '.join(MEASURES)}, pass@K or pass^K"
_OTHER_NAMES = {
    "score": "accuracy",
    "sensitivity": "recall",
    "ppv": "precision",
    "f1-macro": "macro-f1",
}


def spelled(name: object) -> str:
    return "-".join(str(name).lower().replace("_", " ").split())


def measure_named(name: object) -> Measure:
    """By its own name, or by another that people or scikit-learn have for it."""
    if found := re.fullmatch(r"pass-?([@^])-?([1-9][0-9]{0,5})", spelled(name)):
        passing = Passing(int(found[2]), all=found[1] == "^")
        return replace(ACCURACY, name=str(passing), noun=str(passing), passing=passing)
    if (key := _OTHER_NAMES.get(spelled(name), spelled(name))) not in MEASURES:
        raise OccamError(f"Unknown measure {quoted(name)}. Choose from {MEASURE_NAMES}.")
    return MEASURES[key]
