"""What a job with few labels cannot do, and what a judge was worth to it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from occamkit.errors import OccamError, TableError
from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design
from occamkit.evidence.few_labels import Judged
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms
from occamkit.jobs.common.options import StreamOptions
from occamkit.numerics.arrays import floats
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.layout.label_file import path_of_labels
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.scale import Scale
from occamkit.spelling import option

if TYPE_CHECKING:
    from occamkit.reading.sheets.entries import Contents


@dataclass(frozen=True)
class Judge:
    """The judge beside the people, on the rows that both ``marked``. All of this is observed.

    ``agreement`` is one less the mean distance between their marks, as a share of the scale.
    ``bias`` is the judge's score less the people's, or in a comparison its gain less theirs. People
    alone would have needed about ``marks_saved`` more rows for the same margin, or fewer if it is
    negative.
    """

    marked: int
    agreement: float | None
    bias: float | None
    marks_saved: int


def planned_sheet(labels: Any, people: Any) -> "Contents | None":
    """The sheet that ``labels`` names, if it is one that has a plan."""
    if people is not None and labels is not None:
        raise OccamError(f"Give {option('labels')} or {option('people')}, and not both.")
    if (path := path_of_labels(labels)) is None:
        return None
    from occamkit.reading.sheets.files import sheet_in

    if not path.exists():
        raise TableError(
            f"There is no file {path}. If two candidates never differ, occamkit label writes no "
            "sheet, and gives the verdict itself."
        )
    if (contents := sheet_in(path)) is None:
        return None
    if contents.plan.kind == "judge":
        raise TableError(f"{path} holds people's marks. Give it to {option('people')}.")
    return contents


def path_of_people(people: Any) -> Path:
    try:
        return Path(people)
    except TypeError:
        raise OccamError(f"{option('people')} is the path of a file of people's marks.") from None


def check_not_streamed(how: StreamOptions) -> None:
    if how.stream or how.scheduler:
        raise OccamError(
            f"A few labels are matched to the whole table. Leave out {option('stream', True)}."
        )


def check_independent(info: TableInfo) -> None:
    """A random few rows can stand only for rows that are independent, and that count equally."""
    if info.groups is not None or info.slices is not None:
        what = "groups" if info.groups is not None else "slices or folds"
        raise cannot_combine(
            info.dependence,
            f"A random few labels certify only independent rows, and not {what}. A gate on all "
            "the rows that differ takes those too.",
        )


def judge_in(
    table: Table, scale: Scale | None, budget: Budget, of: int, against: int | None = None
) -> Judge | None:
    if not isinstance(judged := table.design.labels, Judged):
        return None
    columns = [of] if against is None else [of, against]
    marked, scale = len(judged.marked), scale or Scale()
    people, unknown = judged.losses[:, columns], judged.unknown[:, columns]
    alone = Table(InMemory(people, floats(unknown)), Design(marked))
    margins = []
    for own in (
        terms(alone, ACCURACY, 0, None if against is None else 1),
        terms(table, ACCURACY, of, against),
    ):
        margins.append(float((upper_limits(own, budget) - own.observed())[0]))
    saved = math.floor(marked * ((margins[0] / margins[1]) ** 2 - 1)) if margins[1] > 0 else 0
    if not (is_known := ~unknown.any(axis=1)).any():
        return Judge(marked, None, None, saved)
    leniency = (people - table.rows.whole().losses[judged.marked][:, columns])[is_known]
    bias = leniency[:, 0].mean() - (0 if against is None else leniency[:, 1].mean())
    sign = 1 if against is not None or scale.best > scale.worst else -1
    return Judge(marked, float(1 - np.abs(leniency).mean()), float(sign * bias * scale.span), saved)
