"""The old and the new candidate, on the rows that count for a measure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.evidence.gains import Gains, WeightedGains
from occamkit.evidence.gauge import Counted, Gauge
from occamkit.evidence.measures import FOUND, MEASURES, Measure
from occamkit.evidence.prevalence import moves_with_prevalence
from occamkit.evidence.sample import Sample
from occamkit.numerics.arrays import Floats, floats


@dataclass(frozen=True)
class Pair:
    """The measure is the mean over the ``parts`` by their ``weights``. Mostly there is one part.

    There are several for folds, and for two classes at a given prevalence.
    """

    counted: Counted
    old: int
    new: int
    parts: Sequence[Sample]
    weights: Sequence[float]

    @classmethod
    def of(cls, gauge: Gauge, measure: Measure, old: int, new: int) -> "Pair":
        sides = [(measure, 1.0)]
        if (share := gauge.prevalence) is not None and moves_with_prevalence(measure):
            sides = [(MEASURES["recall"], share), (MEASURES["specificity"], 1 - share)]
        parts, weights = list[Sample](), list[float]()
        for side, weight in sides:
            if (counted := gauge.counted(side)) is None:
                raise _no_rows(gauge, side)
            some: list[Sample] = [counted.weighed]
            if gauge.table.folds is not None and counted.slices is not None:
                some = [*counted.slices.each(np.arange(len(gauge.table.names)))]
            parts, weights = parts + some, weights + [weight / len(some)] * len(some)
        whole = gauge.counted(measure) or Counted(gauge.sample, None)
        return cls(whole, old, new, parts, weights)

    @property
    def losses(self) -> Floats:
        """The old one's as observed, and the new one's."""
        each = [part.totals[[self.old, self.new]] / len(part) for part in self.parts]
        return floats(np.dot(self.weights, each))

    def ahead(self, gaps: str | None = None) -> Gains | WeightedGains:
        """What the new one gains on the old one."""
        return self._gains(self.new, self.old, gaps)

    def behind(self, gaps: str | None = None) -> Gains | WeightedGains:
        return self._gains(self.old, self.new, gaps)

    def _gains(self, first: int, other: int, gaps: str | None) -> Gains | WeightedGains:
        each = [Gains.of(part, first, other, gaps) for part in self.parts]
        return each[0] if len(each) == 1 else WeightedGains(each, self.weights)


def _no_rows(gauge: Gauge, measure: Measure) -> TableError:
    which = "some class" if measure.each_class else f"the class {quoted(gauge.positive)}"
    which = which if FOUND in measure.hits else f"any class but {quoted(gauge.positive)}"
    return TableError(
        f"{gauge.table.source}: nothing can be certified about {measure.noun}, because "
        f"{'some slice has no row' if gauge.slices else 'no row is'} of {which}."
    )
