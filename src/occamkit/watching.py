"""``occamkit.watch``. It stands above the jobs and the models, since it may apply a saved model."""

import math
import os
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from occamkit.errors import OccamError
from occamkit.evidence.prevalence import moves_with_prevalence
from occamkit.jobs.common.row_measures import check_keywords
from occamkit.jobs.common.streaming import call_of
from occamkit.jobs.watch.options import WatchOptions
from occamkit.jobs.watch.result import Watch
from occamkit.jobs.watch.watch import watch_log
from occamkit.keywords import from_keywords
from occamkit.models.applying import columns_for, known_categories, notes_of
from occamkit.models.model import Model
from occamkit.models.storing import load_model
from occamkit.notes import cleared
from occamkit.reading.features.frame import Frame, frame_of, read_frame
from occamkit.reading.layout.label_file import path_of_labels
from occamkit.reading.layout.read import paths_of
from occamkit.reading.names import find
from occamkit.reading.options import DataOptions, ReadOptions
from occamkit.sharing import shareable
from occamkit.spelling import option

_ANSWERS = "the model"


def watch(
    table: Any,
    labels: Any = None,
    *,
    require: str | Sequence[str] | None = None,
    model: str | os.PathLike[str] | None = None,
    time: str | None = None,
    delta: float = 0.05,
    accept: str | Sequence[str] | None = None,
    **reading: Any,
) -> Watch:
    """Ring if a log of results shows that a requirement has stopped holding.

    Run it as often as you like while the log grows. While the requirement holds, the chance that it
    ever rings is at most ``delta``. An answer that is no class is a mistake under every measure.

    Args:
        table, labels: One candidate's results, oldest first, as :func:`occamkit.select` reads them.
        require: What must go on holding, such as ``"accuracy>=0.88"`` or ``"recall>=0.9"``.
        model: The path of a saved model, which answers the table's rows. Unless something else is
            required, the requirements that it met are watched, or else its certified error. Those
            are not about slices, so ``by`` needs a requirement.
        time: The column of times. It checks the order of the rows, and dates the alarm.
        reading: The keywords of :func:`occamkit.select` for reading a table, such as ``group``,
            ``by``, ``scale`` and ``gaps``.

    >>> log = {"correct": [1] * 200 + [0, 1] * 50}
    >>> found = watch(log, require="accuracy>=0.9", cells="marks")
    >>> found.alarm.since, bool(found)
    (201, False)
    """
    options = from_keywords(WatchOptions, locals())
    check_keywords("watch", reading, also=["candidates"])
    if reading.get("cost") is not None:
        raise TypeError("watch() got an unexpected keyword argument 'cost'")
    read = ReadOptions(**reading, accept=options.accept)
    call = call_of("watch", table, options, read)
    if model is None:
        found = watch_log(table, labels, options, read, call)
    else:
        call = f"{call[:-1]}, model={Path(model).name!r})"
        found = _with_model(load_model(Path(model)), table, labels, options, read, call)
    return shareable(found, *paths_of(table), path_of_labels(labels), model)


def _with_model(
    model: Model, table: Any, labels: Any, options: WatchOptions, read: ReadOptions, call: str
) -> Watch:
    data = DataOptions(**{each.name: getattr(read, each.name) for each in fields(read)})
    frame = _frame(model, table, data)
    columns = columns_for(model, frame, data)
    about_inputs = cleared([*model.void, *notes_of(columns)], options.accept)
    label = None if labels is not None else read.label or model.label
    read = replace(read, label=label, group=read.group or model.group, candidates=[_ANSWERS])
    read = replace(read, exact_labels=read.exact_labels or model.exact_labels, cells="predictions")
    read = replace(read, missing=read.missing or model.missing)
    is_level = not options.require
    if is_level and read.by is not None:
        raise OccamError(
            "A model's certified level is about all rows, and need not hold in each slice. With "
            f"{option('by')}, say what each must meet, as in {option('require', 'accuracy>=0.8')}."
        )
    if is_level:
        options = replace(options, require=_levels(model))
    is_by_class = any(one.measure.of_one_class for one in options.requirements(None))
    if is_by_class and read.positive is None and model.positive is not None:
        read = replace(read, positive=str(model.positive))
    given = filter(None, [label, read.group, read.by, options.time])
    named = {find(name, frame.names, frame.source) for name in given}
    results: dict[str, Any] = {
        name: frame.series(j)
        for j, name in enumerate(frame.names)
        if j in named or name not in model.columns
    }
    results[_ANSWERS] = [
        str(model.classes[k]) for k in model.classify(columns, frame.rows).tolist()
    ]
    found = watch_log(results, labels, options, read, call)
    return replace(
        found,
        reading=f"The model answered {frame.rows:,} rows of {frame.source}.",
        model_delta=model.certificate.delta if is_level else None,
        assumes=(*found.assumes, *about_inputs.assumes),
        warnings=(*found.warnings, *about_inputs.warnings),
    )


def _frame(model: Model, table: Any, options: DataOptions) -> Frame:
    if not (paths := paths_of(table)):
        return frame_of(table, "the table")
    if len(paths) > 1:
        raise OccamError(f"{option('model')} takes one table. Join these into one file.")
    known = known_categories(model)
    return read_frame(paths[0], options, known=known, expected_encoding=model.encoding)


def _levels(model: Model) -> list[str]:
    """The requirements that it was certified to meet, or else its error."""
    wanted = [] if model.has_failed else model.options.requirements
    moves = not wanted or any(moves_with_prevalence(each.measure) for each in wanted)
    if model.options.prevalence is not None and moves:
        raise OccamError(
            "This model's level holds only at its prevalence, which a log need not have. Say what "
            f"to watch, as in {option('require', 'recall>=0.8')}."
        )
    # Rounded up, so that the level that is shown is the one that is watched.
    error = min(math.ceil(model.certificate.upper * 10**4), 10**4) / 10**4
    return [each.text for each in wanted] or [f"error<={error}"]
