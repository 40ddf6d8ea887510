"""The winner class by class, and what always guessing the commonest class would score."""

import numpy as np

from occamkit.evidence.confusion import Confusion
from occamkit.evidence.gauge import Gauge
from occamkit.evidence.measures import Measure
from occamkit.evidence.shares import Shares
from occamkit.jobs.select.measuring import known
from occamkit.jobs.select.result import ConfusionMatrix, Guess
from occamkit.numerics.arrays import Ints


def by_class(
    gauge: Gauge, measure: Measure, matrix: Ints | None
) -> tuple[Guess | None, ConfusionMatrix | None]:
    """Both are about all the rows alike, whatever their slices or groups.

    At another prevalence, the commonest class of these rows is no guide.
    """
    if matrix is None or isinstance(gauge.table.said, str):
        return None, None
    classes, rows = gauge.table.said.classes, matrix.sum(axis=1)[None, :, None]
    commonest = int(rows.argmax())
    accuracy = float(rows.max() / rows.sum())
    observed: float | None = accuracy
    if measure.by_class:
        is_said = (np.arange(len(classes)) == commonest)[None, :, None]
        counts = Confusion(rows, rows * is_said, rows * 0, rows * 0, rows.sum() * is_said)
        shares = Shares.of_classes(counts, measure, gauge.place_of_positive(measure))
        (observed,) = known(1 - shares.observed)
    return (
        None if gauge.prevalence else Guess(classes[commonest], accuracy, observed),
        ConfusionMatrix(tuple(classes), tuple(map(tuple, matrix.tolist()))),
    )
