"""The winner class by class, and what always guessing the commonest class would score."""

import numpy as np

from occamkit.evidence.confusion import Confusion
from occamkit.evidence.measures import Measure
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.select.result import ConfusionMatrix, Guess
from occamkit.numerics.arrays import Ints


def by_class(
    job: JobTable, measure: Measure, matrix: Ints | None
) -> tuple[Guess | None, ConfusionMatrix | None]:
    """Both are about all the rows alike, whatever their slices or groups.

    At another prevalence, the commonest class of these rows is no guide.
    """
    if matrix is None or job.table.answers is None:
        return None, None
    classes = job.table.answers.classes
    rows = matrix.sum(axis=1)
    confusion = ConfusionMatrix(tuple(classes), tuple(map(tuple, matrix.tolist())))
    if job.table.design.prevalence is not None:
        return None, confusion
    accuracy = float(rows.max() / rows.sum())
    observed = _of_a_guess(rows, measure, job.table.positive) if measure.by_class else accuracy
    return Guess(classes[int(rows.argmax())], accuracy, observed), confusion


def _of_a_guess(class_rows: Ints, measure: Measure, positive: int) -> float | None:
    rows = class_rows[None, :, None]
    is_said = (np.arange(len(class_rows)) == class_rows.argmax())[None, :, None]
    confusion = Confusion(rows, rows * is_said, rows * 0, rows * 0, rows.sum() * is_said)
    missed, counted = confusion.counts(measure, positive, at_best=False)
    if not counted.any():
        return None
    losses = np.divide(missed, counted, out=np.ones(missed.shape), where=counted > 0)
    return 1 - float(measure.loss(losses).mean())
