"""The epochs of an Inspect log as attempts, combined as its task combines them."""

from collections.abc import Sequence

from occamkit.errors import TableError, quoted
from occamkit.notes import Mend, Note
from occamkit.reading.logs.attempts import LoggedAttempt
from occamkit.reading.logs.coverage import check_missing, incomplete
from occamkit.reading.logs.inspect_files import InspectRun, InspectSample, score_mark
from occamkit.reading.logs.records import field
from occamkit.reading.logs.reducers import name_says_all, reducer_named
from occamkit.reading.logs.reported import judge_failed
from occamkit.spelling import option

MEAN = "mean"


def read_epochs(
    run: InspectRun, candidate: str, metric: str
) -> tuple[list[LoggedAttempt], list[Note]]:
    """Every attempt that was planned, so that stopping early cannot hide the hard samples."""
    name = run.source.name
    reducer = reducer_of(run)
    reduces = reducer != MEAN and can_reduce(run, reducer)
    attempts: list[LoggedAttempt] = []
    lacks = 0
    for id, epochs in planned(run).items():
        made = [_attempt(id, candidate, sample, metric, name) for sample in epochs]
        lacks += epochs.count(None)
        if not reduces:
            attempts += made
        elif gaps := [attempt for attempt in made if attempt.mark is None]:
            attempts.append(gaps[0])
        else:
            marks = [attempt.mark for attempt in made if attempt.mark is not None]
            attempts.append(made[0]._replace(mark=reduced(run, id, marks, metric)))

    notes = judge_failed(name, sum(metric in sample.unjudged for sample in run.samples))
    if lacks:
        notes.append(incomplete(name, len(run.samples), lacks, "sample"))
    if reduces:
        message = f"Inspect reduced the epochs by {quoted(reducer)}, and so does the certificate."
        notes.append(Mend("log-reducer", message))
    elif reducer != MEAN:
        message = (
            f"{name} reduces its epochs by {quoted(reducer)}, but holds no such score for each "
            "sample. Give the log of a finished run whose reducer gives one number, or pass "
            f"{option('accept', 'log-reducer')} to certify the mean of the epochs."
        )
        notes.append(Note("log-reducer", message, serious=True))
    return attempts, notes


def check_reducers_alike(runs: Sequence[InspectRun]) -> list[Note]:
    """The best of three epochs would beat the mean of three, even for the same model."""
    by_reducer = {reducer_of(run) if run.epochs() > 1 else MEAN: run for run in runs}
    if len(by_reducer) < 2:
        return []
    (one, first), (other, second), *_ = by_reducer.items()
    message = (
        f"{first.source.name} scores a sample by {quoted(one)} over its epochs, and "
        f"{second.source.name} by {quoted(other)}, so they measure different things. Give logs "
        "with the same --epochs-reducer."
    )
    return [Note("log-reducer", message, serious=True)]


def _attempt(
    id: str, candidate: str, sample: InspectSample | None, metric: str, name: str
) -> LoggedAttempt:
    if sample is None:
        return LoggedAttempt(id, candidate, None, name)
    mark = None if sample.invalidated else sample.judged_mark(metric)
    return LoggedAttempt(id, candidate, mark, sample.place)


def planned(run: InspectRun) -> dict[str, list[InspectSample | None]]:
    """The epochs of each sample id, in order. None stands for one that the log lacks."""
    made: dict[tuple[str, int], InspectSample] = {}
    for sample in run.samples:
        if sample.epoch < 1 or made.setdefault(sample.key, sample) is not sample:
            raise TableError(f"{sample.place}: this epoch appears twice, or is below 1.")
    ids, epochs = run.ids(), run.epochs()
    check_missing(run.source.name, len(ids) * epochs - len(made))
    return {id: [made.get((id, epoch)) for epoch in range(1, epochs + 1)] for id in ids}


def reducer_of(run: InspectRun) -> str:
    """The mean if the task has it among its reducers, and else the first."""
    names = field(run.part("config"), "epochs_reducer", list, run.source.name, [])
    return MEAN if not names or MEAN in names else str(names[0])


def can_reduce(run: InspectRun, reducer: str) -> bool:
    """Whether we know a reducer, or the log holds single scores from it. ``collect`` has lists."""
    if reducer_named(reducer):
        return True
    logged = [v for values in run.reductions.get(reducer, {}).values() for v in values.values()]
    return bool(logged) and not any(isinstance(value, list) for value in logged)


def reduced(run: InspectRun, id: str, marks: Sequence[float], metric: str) -> float | None:
    """One mark for the epochs of a sample: ours, or Inspect's where ours could be another."""
    reducer = reducer_of(run)
    reduce = reducer_named(reducer)
    logged = run.reductions.get(reducer, {})
    if reduce and (name_says_all(reducer) or id not in logged):
        return reduce(marks)
    place = f"{run.source.name}, reduction of sample {quoted(id)}"
    return score_mark(logged.get(id, {}).get(metric), metric, place)
