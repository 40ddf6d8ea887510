"""``select`` for tests that call it thousands of times, and whose subject is not the reader."""

from dataclasses import replace

import numpy as np
import polars as pl

from occamkit import select
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.jobs.select.deciding import decide
from occamkit.jobs.select.options import SelectOptions
from occamkit.reading.losses.outcomes import Outcomes, read_outcomes
from occamkit.reading.options import ReadOptions

_FIRST = {}


def select_losses(table, **options):
    """Reading is most of a small call, so a boolean array reuses that of the first of its shape."""
    if not isinstance(table, np.ndarray) or table.dtype != bool or "certify_on" in options:
        return select(table, cells="losses", estimate=False, **options)
    choices = SelectOptions(estimate=False, **options)
    if table.shape in _FIRST:
        outcomes = replace(_FIRST[table.shape], losses=table)
        return decide(outcomes, outcomes.sample, choices, None, "")
    _FIRST[table.shape] = read_outcomes(table, None, ReadOptions(cells="losses"))
    found = select(table, cells="losses", estimate=False, **options)
    assert select_losses(table, **options).to_dict() == found.to_dict()
    return found


def select_answers(labels, cells, slices=None, **options):
    """The same for an array of classes, numbered from 0, or of probabilities of the class 1."""
    scores = cells.dtype.kind == "f"
    classes = [str(k) for k in range(max(labels.max(), 1) + 1)]
    answers = Answers(classes, labels, cells)
    if scores:
        answers = Answers(classes, labels, (cells > 0.5).astype(int), None, True, cells)
    outcomes = Outcomes(
        source="trial",
        names=[str(j) for j in range(cells.shape[1])],
        rows=len(labels),
        slices=None if slices is None else pl.Series(slices).cast(pl.String),
        cells="scores" if scores else "predictions",
        classes=len(classes),
        places=np.arange(cells.shape[1]),
        options=ReadOptions(positive="1"),
        reading="",
        right_or_wrong=True,
        answers=answers if scores else None,
        answer_source=AnswerSource.of(answers),
        losses=answers.predictions != labels[:, None],
    )
    return decide(outcomes, outcomes.sample, SelectOptions(estimate=False, **options), None, "")
