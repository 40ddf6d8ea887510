"""The runs of one tool as a log, under the one metric that is meant."""

from collections.abc import Iterator, Mapping, Sequence

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.reading import names
from occamkit.reading.exports.runs import Case, Run
from occamkit.reading.logs.attempts import Log, LoggedAttempt
from occamkit.reading.logs.choices import name_apart, some_of
from occamkit.reading.logs.coverage import Extent, covered
from occamkit.reading.logs.records import Examples
from occamkit.reading.metrics import Metric, cells_of, how_to_choose, several_metrics
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


def shared_metrics(runs: Sequence[Run]) -> list[str]:
    first, *others = (run.metrics for run in runs)
    return [name for name in first if all(name in other for other in others)]


def metric_by_task(
    by_task: Mapping[str, Sequence[Run]], where: str, options: ReadOptions
) -> dict[str, Metric]:
    """One metric for all tasks. If they have none in common, each may have a single one."""
    runs = [run for some in by_task.values() for run in some]
    if len(by_task) == 1 or shared_metrics(runs):
        return dict.fromkeys(by_task, _chosen_metric(runs, where, options))
    if options.metric or any(len(shared_metrics(some)) != 1 for some in by_task.values()):
        raise TableError(
            f"{where}: the tasks have no metric in common. Read one at a time, with "
            f"{option('task')}: {some_of(list(by_task))}."
        )
    return {task: _chosen_metric(some, where, options) for task, some in by_task.items()}


def _chosen_metric(runs: Sequence[Run], where: str, options: ReadOptions) -> Metric:
    """The metric that was asked for, or else the tool's verdict, or else the only one."""
    shared = shared_metrics(runs)
    wanted = options.metric or runs[0].verdict
    if wanted is None and len(shared) == 1:
        wanted = shared[0]
    if wanted is not None:
        ends = [name for name in shared if name.partition(".")[2] == wanted]
        found = [shared[j] for j in names.matches(wanted, shared)] or ends
        if len(found) == 1:
            return _described(found[0], runs)
    if not shared:
        raise TableError(f"{where}: no metric has a number for each example in every run.")
    choices = worth_offering(runs)
    if wanted is None:
        raise TableError(several_metrics(where, choices, options))
    raise TableError(
        f"{where}: not every run has one metric {quoted(wanted)}. {how_to_choose(choices, options)}"
    )


def worth_offering(runs: Sequence[Run]) -> list[Metric]:
    """Without a verdict, a tool may list counts and times among its metrics, as HELM does."""
    shared = shared_metrics(runs)
    if runs[0].verdict is None:
        shared = [name for name in shared if not _is_bookkeeping(name)] or shared
    return [_described(name, runs) for name in shared]


def _is_bookkeeping(name: str) -> bool:
    starts = ("num_", "finish_reason_", "training_", "inference_", "batch_size", "prompt_truncated")
    return name.startswith(starts) or name in ("logprob", "max_prob")


def _described(name: str, runs: Sequence[Run]) -> Metric:
    values = [case.values.get(name) for run in runs for case in _attempts(run, name)]
    known = [value for value in values if value is not None] or [0.0]
    ways = {run.higher_is_better[name] for run in runs if name in run.higher_is_better}
    if name == runs[0].verdict:
        ways = {True}
    way = ways.pop() if len(ways) == 1 else None
    return Metric(name, min(known), max(known), way, None in values)


def cells_of_tasks(
    by_task: Mapping[str, Sequence[Run]],
    metrics: Mapping[str, Metric],
    where: str,
    options: ReadOptions,
) -> str:
    """Whether the values are marks or losses, which must be the same in every task."""
    runs = [run for some in by_task.values() for run in some]
    distinct = dict.fromkeys(metrics.values())
    if len(distinct) > 1 and any(each.cells != "marks" or each.needs_scale for each in distinct):
        raise TableError(
            f"{where}: the tasks' metrics may not be on one scale. Read one task at a time, with "
            f"{option('task')}: {some_of(list(by_task))}."
        )
    return _cells_in(runs, next(iter(distinct)), where, options)


def _cells_in(runs: Sequence[Run], metric: Metric, where: str, options: ReadOptions) -> str:
    """Whether the metric's values are marks or losses. No flag overrules what the files show."""
    ways = {run.higher_is_better.get(metric.name): run.file for run in runs}
    if True in ways and False in ways:
        raise TableError(
            f"A higher {quoted(metric.name)} is better in {ways[True]}, but worse in "
            f"{ways[False]}. Give runs that were scored alike."
        )
    cells = cells_of(metric, where, options)
    if metric.higher_is_better is not None and cells != metric.cells:
        raise TableError(
            f"{where}: a {'higher' if metric.higher_is_better else 'lower'} {quoted(metric.name)} "
            f"is better, so its values are {metric.cells}, and not {cells}. Pass "
            f"{option('cells', metric.cells)} instead."
        )
    return cells


def log_of(runs: Sequence[Run], metric: str, tool: str) -> Log:
    """The runs of one task, each of which names its model."""
    called = name_apart([(run.model, run.detail) for run in runs])
    examples = Examples("question or answer")
    attempts, extents = [], []
    about: dict[str, dict[str, str]] = {}
    for run, name in zip(runs, called, strict=True):
        _check_alike(runs[0], run, metric)
        for case in _attempts(run, metric):
            attempts.append(LoggedAttempt(case.id, name, case.values.get(metric), case.place))
            about.setdefault(case.id, {}).update(case.about)
        for id, content in _contents(run).items():
            examples.check(id, content, run.file)
        extents.append(Extent(run.file, name, len(run.ids), run.lacks))
    task = f"task {quoted(runs[0].task)}, " if runs[0].task else ""
    what = f"{counted(len(runs), f'{tool} run')} ({task}metric {quoted(metric)})"
    notes = [*(note for run in runs for note in run.notes), *_unproven(runs)]
    if_skipped = [note for run in runs for note in run.if_skipped]
    log = Log(what, called, attempts, notes, about, metric=metric, if_skipped=if_skipped)
    return covered(log, extents)


def _attempts(run: Run, metric: str) -> list[Case]:
    """One example may be tested several times, under a different metric each time."""
    measured = {case.id for case in run.cases if metric in case.values}
    return [case for case in run.cases if metric in case.values or case.id not in measured]


def _contents(run: Run) -> dict[str, str]:
    """All that a run asked under each id, where it shows that."""
    found: dict[str, set[str]] = {}
    for case in run.cases:
        if case.content is not None:
            found.setdefault(case.id, set()).add(case.content)
    return {id: " ".join(sorted(contents)) for id, contents in found.items()}


def _check_alike(first: Run, run: Run, metric: str) -> None:
    if first.ids.isdisjoint(run.ids):
        raise TableError(
            f"{run.file} shares no example with {first.file}. Give runs on the same examples."
        )
    if metric == run.verdict and (odd := sorted(first.checks ^ run.checks)):
        raise TableError(
            f"{first.file} and {run.file} differ in what it takes to pass: only one has "
            f"{listed(odd)}. Choose a score that both have with {option('metric')}."
        )


def _unproven(runs: Sequence[Run]) -> Iterator[Note]:
    """Two runs would hardly have left out the very same examples."""
    if len(runs) == 1 or any(run.ids != runs[0].ids for run in runs):
        yield from (run.unproven for run in runs if run.unproven)
