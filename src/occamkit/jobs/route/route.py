"""``occamkit.route``: from the user's arguments to the job."""

from collections.abc import Sequence
from typing import Any

from occamkit.jobs.common.row_measures import check_keywords
from occamkit.jobs.common.streaming import call_of
from occamkit.jobs.route.deciding import decide
from occamkit.jobs.route.inputs import read_inputs
from occamkit.jobs.route.options import RouteOptions
from occamkit.jobs.route.result import Route
from occamkit.keywords import from_keywords
from occamkit.reading.layout.label_file import path_of_labels
from occamkit.reading.layout.read import paths_of
from occamkit.reading.options import ReadOptions
from occamkit.scale import Scale
from occamkit.sharing import shareable


def route(
    table: Any,
    labels: Any = None,
    *,
    cheap: str | Sequence[str],
    confidence: str | Sequence[str],
    dear: str | None = None,
    margin: float | None = None,
    require: str | Sequence[str] | None = None,
    cost: Any = None,
    delta: float = 0.05,
    accept: str | Sequence[str] | None = None,
    **reading: Any,
) -> Route:
    """Find the lowest threshold on a cheap model's confidence that is certified to be good enough.

    Args:
        table, labels: Anything that :func:`occamkit.select` reads, with a column of confidences.
        cheap: The model that answers where it is sure, or several to choose from.
        confidence: The column of its confidence, or one for each. Higher means surer. In a long
            table, or with a file for each model, the cheap model's own cells are taken.
        dear: The model for the other rows. Without one, they get no answer.
        margin: How much may be lost against the dear model: by default 0.01, or 1% of the scale.
        require: In place of a margin, such as ``"accuracy>=0.95"`` or ``"agreement>=0.95"``.
        cost: What each model costs for a row, as for :func:`occamkit.select`.
        reading: The keywords of :func:`occamkit.select` for reading a table, such as ``group``.

    >>> table = {"small": [1, 1, 0, 1] * 100, "sure": [0.9, 0.8, 0.6, 0.5] * 100, "big": [1] * 400}
    >>> found = route(table, cheap="small", confidence="sure", dear="big", cells="marks")
    >>> found.met, found.threshold, found.kept
    (True, 0.7, 0.5)
    """
    options = from_keywords(RouteOptions, locals())
    check_keywords("route", reading)
    read = ReadOptions(**reading, cost=cost, accept=options.accept)
    options.margin_on(read.units or Scale())
    read.check_positive(any(one.measure.of_one_class for one in options.requirements(read.units)))
    inputs = read_inputs(table, labels, options, read)
    found = decide(inputs, options, call_of("route", table, options, read))
    return shareable(found, *paths_of(table), path_of_labels(labels))
