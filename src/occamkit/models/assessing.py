"""From what a model said on a table to all that is observed and certified about it there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.errors import counted, listed
from occamkit.evidence.basis import Basis, Subject
from occamkit.evidence.budget import Budget
from occamkit.evidence.measures import MEASURES
from occamkit.evidence.prevalence import are_equal, prevalence_clause
from occamkit.models.assessment import Assessment, MeasureLimit, Required
from occamkit.models.breakdowns import breakdown, risks, unmeasured
from occamkit.models.measuring import Measured
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.spelling import option

_NEARLY_ALL = 0.9  # Of the rows that should not be flagged, so that it suits any mix of classes.


class Sorting(NamedTuple):
    """Each row's leaf or band among so many ``parts``, and the budget for their choice."""

    part: Ints
    parts: int
    budget: Budget


def assess(
    measured: Measured, subject: Subject, sorting: Sorting | None, *, fresh: bool
) -> tuple[Assessment, tuple[Note, ...]]:
    """With its remarks. The certifying rows are ``fresh`` if they had no part in the model."""
    data, options, positive = measured.data, measured.options, measured.positive
    rows, count = len(data.labels), len(data.classes)
    period = _period(measured)
    assumes = [*prevalence_clause(options.prevalence)]
    if period is not None:
        assumes.append(f"you will meet rows like those from {period[0]} to {period[1]}")
    basis = Basis(
        subject,
        unit="row" if data.groups is None else "group",
        fresh=fresh,
        skipped=bool(data.skipped.rows),
        skipped_labels=tuple(data.skipped.words),
        in_pipeline=data.in_pipeline,
        reading=tuple(assumes),
    )
    pairs = np.bincount(data.labels * count + measured.said, minlength=count**2)
    confusion = pairs.reshape(count, count)
    majority_error = 1 - int(confusion.sum(axis=1).max()) / rows
    if options.prevalence is not None:
        majority_error = min(options.prevalence, 1 - options.prevalence)
    checks = tuple(map(measured.check, options.requirements))
    found = Assessment(
        rows=rows,
        mistakes=rows - int(confusion.trace()),
        majority_error=majority_error,
        certificate=measured.certificate(basis),
        positive=None if positive is None else data.classes[positive],
        measures=None if positive is None else _measures(measured),
        confusion=tuple(map(tuple, confusion.tolist())),
        requirements=Required(all(check.met for check in checks), checks) if checks else None,
        period=period,
        by=breakdown(measured, _measures_of_groups(measured)),
    )
    if sorting is not None and not (positive is not None and _has_equal_classes(measured)):
        found = replace(found, risks=tuple(risks(measured, *sorting)))
    return found, (
        *_flags_nearly_all(measured, confusion),
        *_never_predicted(measured, confusion),
        *_no_precision(measured),
        *unmeasured(found.by, found.positive),
    )


def _measures_of_groups(measured: Measured) -> list[str]:
    """A prevalence is that of all the rows, and says nothing of any one group's."""
    names = [] if measured.positive is None else ["recall", "specificity"]
    if measured.options.prevalence is not None:
        return names
    if names and not _has_equal_classes(measured):
        names.append("precision")
    return [*names, "accuracy"]


def _measures(measured: Measured) -> dict[str, MeasureLimit]:
    found = {}
    for name in "recall", "specificity", "precision":
        loss = measured.loss(MEASURES[name], measured.rows)
        found[name] = MeasureLimit(
            None if loss is None else 1 - loss, 1 - measured.upper(MEASURES[name])
        )
    if _has_equal_classes(measured):
        found["precision"] = MeasureLimit(found["precision"].observed, 0.0)
    return found


def _has_equal_classes(measured: Measured) -> bool:
    """Unless something is required of precision, which is refused or accepted beforehand."""
    options = measured.options
    rows = np.bincount(measured.data.labels)
    required = any(not each.measure.is_mean for each in options.requirements)
    return measured.data.reader >= 3 and are_equal(rows) and not (options.prevalence or required)


def _no_precision(measured: Measured) -> Iterator[Note]:
    if measured.positive is not None and _has_equal_classes(measured):
        named = "" if measured.options.positive else f" and {option('positive')}"
        yield Note(
            "equal-classes",
            "No precision or risk is certified, since the classes are exactly equal, and so were "
            f"probably chosen. For those, pass {option('prevalence')}{named}.",
        )


def _period(measured: Measured) -> tuple[str, str] | None:
    """The first and the last time of the certifying rows, as they are written."""
    if measured.data.times is None or not len(measured.rows):
        return None
    times, rows = measured.data.times, measured.rows
    in_time = rows[np.argsort(times.moments[rows])]
    first, last = times.place[in_time[[0, -1]]].tolist()
    return times.words[first], times.words[last]


def _flags_nearly_all(measured: Measured, confusion: Ints) -> Iterator[Note]:
    """Any recall can be certified that way, so a model may pass and yet be of no use."""
    positive = measured.positive
    if positive is None or not measured.options.require:
        return
    others = np.delete(confusion, positive, axis=0)
    if others[:, positive].sum() >= _NEARLY_ALL * others.sum():
        yield Note(
            "flags-nearly-all",
            f"It predicts {listed([measured.data.classes[positive]])} for "
            f"{confusion[:, positive].sum():,} of {counted(int(confusion.sum()), 'row')}, so it "
            f"hardly tells the classes apart. No better {measured.options.model} was found that is "
            "certified to meet what you require. Lower the requirement, or bring more rows or "
            "better columns.",
        )


def _never_predicted(measured: Measured, confusion: Ints) -> Iterator[Note]:
    if len(ignored := np.flatnonzero(confusion.sum(axis=0) == 0)):
        classes = listed([measured.data.classes[k] for k in ignored.tolist()], most=3)
        remedy = (
            f"If those rows matter, use {option('class_weight', 'balanced')} or "
            f"{option('require', 'recall>=0.9')}."
        )
        if measured.options.class_weight or measured.options.require:
            remedy = "Ask for less, or bring more rows or better columns."
        yield Note(
            "never-predicts",
            f"It never predicts {classes}, the true class of "
            f"{counted(int(confusion[ignored].sum()), 'row')}. {remedy}",
        )
