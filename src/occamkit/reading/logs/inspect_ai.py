"""Inspect AI's logs as attempts, with the clusters that they declare."""

from collections.abc import Iterator, Sequence

from occamkit.errors import counted, quoted
from occamkit.notes import Mend, Note
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.attempts import Log, LoggedAttempt
from occamkit.reading.logs.choices import choose, describe, name_apart, refuse_flag
from occamkit.reading.logs.coverage import covered
from occamkit.reading.logs.inspect_epochs import check_reducers_alike, read_epochs
from occamkit.reading.logs.inspect_files import InspectRun, read_run
from occamkit.reading.logs.inspect_results import check_score, extent
from occamkit.reading.logs.inspect_runs import current, reruns, sharded
from occamkit.reading.logs.records import Examples
from occamkit.reading.logs.tasks import Wanted, together


def read_inspect(sources: Sequence[Source], wanted: Wanted) -> Log:
    refuse_flag("filter", wanted.filter, "Inspect", describe(sources))
    runs = [read_run(source) for source in sources]
    tasks = wanted.tasks((run.text("task") for run in runs), {}, describe(sources))
    logs = {
        t: _read_task(t, [r for r in runs if r.text("task") == t], wanted.metric) for t in tasks
    }
    return together(logs, "Inspect", sources)


def _read_task(task: str, given: Sequence[InspectRun], metric: str | None) -> Log:
    runs, folded = current(given)
    found = (name for run in runs for sample in run.samples for name in sample.values)
    metric = choose("metric", metric, found, describe([run.source for run in runs]))

    whole = sharded(runs)
    names = name_apart([(first.text("model"), first.text("created", "")) for first, *_ in whole])
    attempts: list[LoggedAttempt] = []
    notes: list[Note] = [*folded, *check_reducers_alike(runs)]
    if_skipped: list[Note] = []
    extents = []
    examples = Examples("input, choices or target")
    for shards, name in zip(whole, names, strict=True):
        for run in shards:
            for sample in run.samples:
                examples.check(sample.id, sample.content, sample.place)
            made, said = read_epochs(run, name, metric)
            attempts += made
            notes += (*said, *reruns(run, metric), *check_score(run, metric))
            if_skipped += check_score(run, metric, skipping=True)
        extents.append(extent(shards, name))
        if len(shards) > 1:
            message = (
                f"{len(shards):,} logs of {quoted(name)} share no sample, and were read as one run."
            )
            notes.append(Mend("log-shards", message))
    about = {sample.id: sample.about for run in runs for sample in run.samples}
    known = set().union(*about.values())
    group = next((k for run in runs for k in _cluster_keys(run.header) if k in known), None)
    what = f"{counted(len(given), 'Inspect log')} (task {quoted(task)}, metric {quoted(metric)})"
    log = Log(what, names, attempts, notes, about, group, metric=metric, if_skipped=if_skipped)
    return covered(log, extents)


def _cluster_keys(value: object) -> Iterator[str]:
    """The metadata keys by which the header's metrics, such as stderr, cluster the samples."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if (
                key in ("options", "params")
                and isinstance(inner, dict)
                and isinstance(inner.get("cluster"), str)
            ):
                yield inner["cluster"]
            elif key not in ("plan", "metadata", "task_args", "task_args_passed"):
                yield from _cluster_keys(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _cluster_keys(inner)
