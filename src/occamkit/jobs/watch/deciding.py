"""The job itself: from a log to an alarm, or to none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from occamkit.errors import counted
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.basis import watching_assumptions
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import Breach, Qualification, Scope
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.watching import Trace
from occamkit.jobs.common import cautions
from occamkit.jobs.common.classes import classes_in, positive_class
from occamkit.jobs.common.gaps import MISSING_DECIDES
from occamkit.jobs.watch.clock import newest_first
from occamkit.jobs.watch.following import Follower, first_ringing
from occamkit.jobs.watch.inputs import check_one_candidate
from occamkit.jobs.watch.options import WatchOptions
from occamkit.jobs.watch.result import Alarm, Watch
from occamkit.notes import Note, cleared
from occamkit.numerics.arrays import floats
from occamkit.reading import meanings
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.patterns import clusters, group_or_accept, times_of
from occamkit.reading.signs.values import Values
from occamkit.reading.stream.in_order import Log
from occamkit.spelling import option

_OWN_ACCOUNT = ("missing", "unlabelled")  # The reader's remarks say how select would count these.


def decide(log: Log, options: WatchOptions, read: ReadOptions, call: str) -> Watch:
    info = log.first
    check_one_candidate(info)
    notes = [note for note in info.notes if note.serious or note.code not in _OWN_ACCOUNT]
    cleared(notes, options.accept)
    wanted = options.requirements(read.units)
    positive = _positive(info, wanted)
    seen = Follower(log, wanted, Budget(options.delta), positive, read, options.time)
    notes += [*seen.notes, *(() if options.time else newest_first(info))]
    scopes = [Scope(one.measure, positive, read.units, info.unit) for one in wanted]
    alarm = breach = None
    if ringing := first_ringing(seen.watchers):
        (row, since), n, place = ringing
        where = None if place is None else seen.slice_names[place]
        times = seen.times.get(row), seen.times.get(since)
        alarm = Alarm(row, since, *times, wanted[n].text, where)
        breach = Breach(scopes[n], wanted[n], row, float(options.delta), where)
        notes += [*seen.classes.fillers(), *_clusters(info, row)]
    else:
        notes += [*_hidden(seen), *seen.classes.respelled(positive)]
        notes += cautions.leakage(info, info.sample, 0)
    warnings, accepted = cleared([*notes, *_not_known(seen, read)], options.accept)
    assumes = watching_assumptions(info.unit, skips=read.gaps == "skip")
    return Watch(
        reading=_reading(log, seen.rows),
        candidate=info.names[0],
        rows=seen.rows,
        waiting=seen.waiting,
        groups=None if info.groups is None else seen.units,
        slices=len(seen.slice_names) or None,
        requirements=tuple(one.text for one in wanted),
        positive=positive,
        scale=read.units,
        delta=float(options.delta),
        model_delta=None,
        alarm=alarm,
        assumes=(*assumes, *accepted),
        warnings=warnings,
        _call=call,
        _breach=breach,
        _watched=tuple(map(_so_far, scopes, wanted, seen.traces)),
    )


def _positive(info: Outcomes, wanted: Sequence[Requirement]) -> str | None:
    """It is never taken to be the rarer class, since that may change as the log grows."""
    measure = next((one.measure for one in wanted if one.measure.by_class), None)
    if measure is None:
        return None
    classes = classes_in(info, measure).classes
    once = np.arange(len(classes))
    evenly = AnswerSource.of(Answers(classes, once, once[:, None]))
    return positive_class(replace(info, answer_source=evenly), measure)


def _so_far(scope: Scope, wanted: Requirement, trace: Trace) -> tuple[Qualification, Trace]:
    """Silence certifies nothing, so a requirement is never met."""
    observed = None
    if trace.counted.any():
        observed = float(wanted.measure.loss(floats(trace.lost.sum() / trace.counted.sum())))
    return Qualification(scope, wanted, False, observed, 1.0), trace


def _reading(log: Log, rows: int) -> str:
    if not log.streamed:
        return log.first.reading
    return (
        f"{log.first.reading} Those are the first of {rows:,} rows, which were streamed. Only they "
        "were checked for copies and groups."
    )


def _clusters(info: Outcomes, rang_at: int) -> Iterator[Note]:
    """Rows that fail together can ring a false alarm. Those after it have no say in that."""
    for name, cells in info.context.items() if info.groups is None else ():
        column = Values.of(name, cells.head(rang_at))
        if not meanings.is_asked(name) and times_of(column) is None:
            results = {"the error": floats(info.losses[:rang_at, 0])}
            yield from clusters(column, results, group_or_accept(name))


def _hidden(seen: Follower) -> Iterator[Note]:
    feared = first_ringing(seen.fearful)
    if feared is None:
        return
    failures = f"{option('gaps', 'wrong')} if missing results are failures, " if seen.gaps else ""
    yield Note(
        MISSING_DECIDES,
        f"{seen.waiting:,} of {seen.rows:,} rows have no label or no result, and may hide an alarm "
        f"at row {feared.rang.at:,}. Pass {option('gaps', 'skip')} if they are a random part that "
        f"will stay empty, {failures}or "
        f"{option('accept', MISSING_DECIDES)} to wait until they are filled in.",
        serious=True,
    )


def _not_known(seen: Follower, read: ReadOptions) -> Iterator[Note]:
    how = "Left out" if read.gaps == "skip" else "Counted as right, until they are filled in"
    if seen.unlabelled:
        yield Note("unlabelled", f"{how}: {counted(seen.unlabelled, 'row')} without a label.")
    if seen.gaps:
        how = "Counted as mistakes" if read.gaps == "wrong" else how
        yield Note("missing", f"{how}: {counted(seen.gaps, 'row')} without a clear result.")
