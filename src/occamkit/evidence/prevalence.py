"""Measures at a share of the positive class that is known, and is not the sample's.

How often a candidate errs within each of two classes does not depend on that share. Accuracy,
precision, NPV and F1 all fall as either rate rises. So a bound on each rate, with half the budget,
bounds them all.

Each rate has the binomial bound: given each row's class, the misses within a class are binomial,
however the classes' sizes were chosen. A gain in accuracy is the weighted sum of the two classes'
gains, each bounded with half the budget.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from occamkit.errors import OccamError
from occamkit.evidence.measures import (
    CLEARED,
    FALSE_ALARM,
    FOUND,
    MEASURES,
    MISSED,
    NEGATIVE_ROWS,
    Measure,
)
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.spelling import option

EQUAL_CLASSES = "equal-classes"
_TELLING_ROWS = 20


def check_prevalence(prevalence: object, measures: Iterable[Measure] = ()) -> None:
    if prevalence is None:
        return
    if not (isinstance(prevalence, Real) and 0 < float(prevalence) < 1):
        raise OccamError(
            f"{option('prevalence')} is a share above 0 and below 1, but is {prevalence!r}. For "
            "3%, write 0.03."
        )
    for each in measures:
        if each.each_class and not each.is_mean:
            raise OccamError(f"{option('prevalence')} does not go with {each.name}. Use f1.")


def check_two_classes(classes: int) -> None:
    if classes != 2:
        raise OccamError(
            f"{option('prevalence')} needs two classes, but there are {classes:,}. Among more, it "
            "would not say how common each of the others is."
        )


def moves_with_prevalence(measure: Measure) -> bool:
    """Recall, specificity and their mean are the same at any prevalence."""
    return not (measure.is_monotone or measure.each_class)


def prevalence_clause(prevalence: float | None) -> tuple[str, ...]:
    if prevalence is None:
        return ()
    return (f"{prevalence * 100:.10g}% of the rows that you will meet are of the positive class",)


@dataclass(frozen=True)
class AtPrevalence:
    """A measure, where the positive class has this ``share`` of the rows."""

    measure: Measure
    share: float

    @property
    def sides(self) -> tuple[Measure, Measure]:
        """The measure's parts on the positive rows, and on the others."""
        specificity = MEASURES["specificity"]
        misses = tuple(cell for cell in self.measure.misses if cell in NEGATIVE_ROWS)
        hits = tuple(cell for cell in NEGATIVE_ROWS if cell not in misses)
        others = (
            Measure(specificity.name, specificity.noun, hits, misses) if misses else specificity
        )
        return MEASURES["recall"], others

    def loss(self, on_positive: Floats, on_others: Floats) -> Floats:
        """The measure's share of misses, from those of its two sides."""
        cells = {
            FOUND: self.share * (1 - on_positive),
            MISSED: self.share * on_positive,
            CLEARED: (1 - self.share) * (1 - on_others),
            FALSE_ALARM: (1 - self.share) * on_others,
        }
        hits, misses = (
            floats(sum(cells[cell] for cell in some if cell in cells))
            for some in (self.measure.hits, self.measure.misses)
        )
        counted = hits + misses
        return floats(np.divide(misses, counted, out=np.ones(counted.shape), where=counted > 0))


def are_equal(class_rows: Ints) -> bool:
    """Whether the classes have so exactly the same size that someone must have chosen that."""
    return bool(
        len(class_rows) > 1 and class_rows.sum() >= _TELLING_ROWS and not np.ptp(class_rows)
    )


def equal_classes(class_rows: Ints, measures: Iterable[Measure], is_named: bool) -> Iterator[Note]:
    """Precision and its like, on classes that were made equal, say nothing of real use."""
    moved = [each for each in measures if not each.is_mean]
    if moved and are_equal(class_rows):
        advice = f"Give the positive class's true share with {option('prevalence')}."
        if not is_named:
            advice += f" Name that class with {option('positive')}."
        if len(class_rows) > 2 or moved[0].each_class:
            advice = "Use recall or balanced accuracy, which do not."
        yield Note(
            EQUAL_CLASSES,
            f"Each class has exactly {class_rows[0]:,} rows, so their shares were probably chosen, "
            f"and {moved[0].noun} depends on them. {advice} If they are as equal in use, pass "
            f"{option('accept', EQUAL_CLASSES)}.",
            serious=True,
        )
