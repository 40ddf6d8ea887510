"""Inspect AI's logs as attempts, with the shards, clusters and reducers that they declare."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Note
from occamkit.tables.formats.source import Source
from occamkit.tables.logs.attempts import Attempt, Log, first_only
from occamkit.tables.logs.choices import choose, describe, name_apart, refuse_flag
from occamkit.tables.logs.inspect_files import Run, Sample, read_run
from occamkit.tables.logs.records import (
    Examples,
    as_mark,
    digest,
    field,
    record,
)
from occamkit.tables.logs.reducers import reducer_named
from occamkit.tables.logs.tasks import Wanted, together

# Samples that a header promises but the log lacks cost memory without costing bytes in the file.
MOST_MISSING = 10**6

# As in Inspect's value_to_float: correct, incorrect, partial and no answer.
_LETTERS = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
# The arguments of a task that only say which of its samples to run.
_SHARDING = re.compile("shard|chunk|part|slice|range|start|stop|end$|offset|limit|index|idx|rank")
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def read_inspect(sources: Sequence[Source], wanted: Wanted) -> Log:
    refuse_flag("filter", wanted.filter, "Inspect", describe(sources))
    runs = [read_run(source) for source in sources]
    tasks = wanted.tasks((run.text("task") for run in runs), {}, describe(sources))
    logs = {
        t: _read_task(t, [r for r in runs if r.text("task") == t], wanted.metric) for t in tasks
    }
    return together(logs, "Inspect", sources)


def _read_task(task: str, runs: Sequence[Run], metric: str | None) -> Log:
    found = (name for run in runs for sample in run.samples for name in sample.values)
    metric = choose("metric", metric, found, describe([run.source for run in runs]))

    whole = _shards(runs)
    names = name_apart([(first.text("model"), first.text("created", "")) for first, *_ in whole])
    attempts: list[Attempt] = []
    notes: list[Note] = []
    examples = Examples("input, choices or target")
    for shards, name in zip(whole, names, strict=True):
        for run in shards:
            for sample in run.samples:
                examples.check(sample.id, sample.content, sample.place)
            made = list(_attempts(run, name, metric))
            reduced, said = _reduced(run, made, metric)
            attempts += reduced
            notes += (*_notes(run, len(made)), *said)
        if len(shards) > 1:
            message = (
                f"{len(shards):,} logs of {quoted(name)} share no sample, and were read as one run."
            )
            notes.append(Note("log-shards", message))
    notes += _limited(runs, len({attempt.id for attempt in attempts}))
    about = {sample.id: sample.about for run in runs for sample in run.samples}
    known = set().union(*about.values())
    group = next((k for run in runs for k in _cluster_keys(run.header) if k in known), None)
    what = f"{counted(len(runs), 'Inspect log')} (task {quoted(task)}, metric {quoted(metric)})"
    return Log(what, names, attempts, notes, about, group, metric=metric)


def _shards(runs: Sequence[Run]) -> list[list[Run]]:
    """Each candidate's logs: those of one model and setting that share no sample."""
    found: list[tuple[str, set[str], list[Run]]] = []
    for run in runs:
        keys = "model", "model_args", "model_generate_config", "solver", "solver_args"
        given = {k: v for k, v in run.part("task_args").items() if not _SHARDING.search(k.lower())}
        setting = digest([*map(run.spec().get, keys), run.header.get("plan"), given])
        ids = set(run.ids())
        for other, seen, shards in found:
            if other == setting and ids and seen and seen.isdisjoint(ids):
                seen |= ids
                shards.append(run)
                break
        else:
            found.append((setting, ids, [run]))
    return [shards for _, _, shards in found]


def _limited(runs: Sequence[Run], samples: int) -> list[Note]:
    for run in runs:
        config, dataset = run.part("config"), run.part("dataset")
        whole, shuffled = (
            dataset.get("samples"),
            dataset.get("shuffled") or str(config.get("sample_shuffle")) not in ("None", "False"),
        )
        if config.get("limit") and not shuffled and isinstance(whole, int) and samples < whole:
            return [first_only(run.source.name, samples, whole)]
    return []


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


def _reduced(run: Run, made: list[Attempt], metric: str) -> tuple[list[Attempt], list[Note]]:
    """One attempt for each sample, where the task has another reducer than the mean."""
    names = field(run.part("config"), "epochs_reducer", list, run.source.name, [])
    if not names or "mean" in names or not made:
        return made, []
    said = f"{run.source.name} reduces its epochs by {quoted(names[0])}"
    if (reduce := reducer_named(str(names[0]))) is None:
        message = f"{said}, which occamkit does not know. The certificate is about their mean."
        return made, [Note("log-reducer", message, serious=True)]
    reduced = []
    for _, same in groupby(made, lambda attempt: attempt.id):
        epochs = list(same)
        marks = [each.mark for each in epochs if each.mark is not None]
        odd = [each for each in epochs if each.mark is None]
        reduced.append(odd[0] if odd else epochs[0]._replace(mark=float(reduce(marks))))
    mean = sum(each.mark or 0 for each in reduced) / len(reduced)
    # A reducer may have a threshold of its own, which the log does not record.
    if (own := _reported(run, metric, names[0])) is not None and own < mean - 1e-6:
        message = f"{said}, and reports {own:.4g} where the marks give {mean:.4g}."
        return reduced, [Note("log-reducer", message, serious=True)]
    return reduced, [Note("log-reducer", f"{said}, and so does the certificate.")]


def _reported(run: Run, metric: str, reducer: object) -> float | None:
    name = run.source.name
    for score in field(field(run.header, "results", dict, name, {}), "scores", list, name, []):
        if (record(score, name).get("name"), score.get("reducer")) == (metric, reducer):
            metrics = field(score, "metrics", dict, name, {})
            value = field(
                metrics, "accuracy" if "accuracy" in metrics else "mean", dict, name, {}
            ).get("value")
            return value if isinstance(value, int | float) else None
    return None


def _attempts(run: Run, candidate: str, metric: str) -> Iterator[Attempt]:
    """Every attempt that was planned, so that stopping early cannot hide the hard samples."""
    name, ids = run.source.name, run.ids()
    made: dict[tuple[str, int], Sample] = {}
    for sample in run.samples:
        if sample.epoch < 1 or made.setdefault((sample.id, sample.epoch), sample) is not sample:
            raise TableError(f"{sample.place}: this epoch appears twice, or is below 1.")
    epochs = field(run.part("config"), "epochs", int, name, 1)
    epochs = max([1, epochs, *(epoch for _, epoch in made)])
    if len(ids) * epochs - len(made) > MOST_MISSING:
        raise TableError(
            f"{name} lacks more than {MOST_MISSING:,} of its planned samples, which is the limit."
        )
    for id in ids:
        for epoch in range(1, epochs + 1):
            if found := made.get((id, epoch)):
                mark = as_mark(_number(found.values.get(metric)), metric, found.place)
                yield Attempt(id, candidate, mark, found.place)
            else:
                yield Attempt(id, candidate, None, name)


def _number(value: object) -> object:
    """The number that a text score stands for. Inspect reads unknown text as 0; we refuse it."""
    if not isinstance(value, str):
        return value
    try:
        return float(_LETTERS.get(value, _WORDS.get(value.lower(), value)))
    except ValueError:
        return value


def _notes(run: Run, planned: int) -> Iterator[Note]:
    name = run.source.name
    status = field(run.header, "status", str, name, "started")
    if status != "success" or planned > len(run.samples):
        yield Note(
            "log-incomplete",
            f"{name} has status {quoted(status)} and holds {len(run.samples):,} of "
            f"{counted(planned, 'planned sample')}. Those without a score count as mistakes.",
        )
    if run.replaced:
        yield Note(
            "log-samples-rerun",
            f"In {name}, {counted(run.replaced, 'sample')} gave way to a later run of the same "
            "sample. If that was because of a wrong answer, the bound is too low.",
        )
