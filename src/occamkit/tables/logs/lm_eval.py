"""What lm-evaluation-harness writes with ``--log_samples``.

A run leaves ``samples_TASK_TIME.jsonl`` for each task and one ``results_TIME.json``. The samples
name neither the model nor the task, and do not say which way a metric points.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.spelling import option
from occamkit.tables.formats.json_text import json_lines
from occamkit.tables.formats.source import Source
from occamkit.tables.logs.attempts import Attempt, Log, first_only
from occamkit.tables.logs.choices import choose, describe, name_apart, refuse_flag
from occamkit.tables.logs.records import (
    Examples,
    Record,
    as_mark,
    digest,
    facts,
    field,
    read_document,
    record,
)
from occamkit.tables.logs.tasks import Wanted, together

_TIME = r"(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)"
SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_{_TIME}\.jsonl(\.gz)?")
# With --output_path NAME.json, the results file starts with NAME.
_RESULTS_NAME = re.compile(rf".*_{_TIME}\.json(\.gz)?")

_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_NOT_METRICS |= {"doc_hash", "prompt_hash", "target_hash"}
# The harness's own metrics, for when no results file says which way they point.
_MARKS = {"acc", "acc_norm", "acc_bytes", "acc_mutual_info", "exact_match"}
_LOSSES = {
    "perplexity",
    "word_perplexity",
    "byte_perplexity",
    "bits_per_byte",
    "brier_score",
    "ter",
}


class _Row(NamedTuple):
    id: str
    filter: str
    content: str
    values: Record
    about: dict[str, str]
    place: str


@dataclass(frozen=True)
class _Results:
    name: str
    time: str
    content: Record

    def of(self, section: str, task: str) -> Record:
        return field(field(self.content, section, dict, self.name, {}), task, dict, self.name, {})

    def model(self) -> str:
        return field(self.content, "model_name", str, self.name, "")


@dataclass(frozen=True)
class _Run:
    """One model on one task. ``task`` is empty if the file has lost its name."""

    source: Source
    task: str
    time: str
    results: _Results

    def model(self) -> str:
        if not self.task:
            return Path(self.source.name).name.removesuffix(".gz").removesuffix(".jsonl")
        return self.results.model() or self.source.path.absolute().parent.name


def read_lm_eval(sources: Sequence[Source], summaries: Sequence[Source], wanted: Wanted) -> Log:
    """The marks in some samples files. ``summaries`` are the results files given with them."""
    if not sources:
        raise TableError(
            f"{describe(summaries)}: lm-eval's results file holds only averages. Run it with "
            "--log_samples, and give the folder that it writes."
        )
    where = describe(sources)
    results = _results(sources, summaries)
    runs = [_run(source, results) for source in sources]
    if not (named := [run.task for run in runs if run.task]):
        refuse_flag("task", wanted.task, "renamed lm-eval", where)
        return _read_task("", runs, results, wanted)
    groups = {
        name: [*map(str, members)]
        for each in results.values()
        for name, members in field(each.content, "group_subtasks", dict, each.name, {}).items()
        if isinstance(members, list) and members
    }
    tasks = wanted.tasks(named, groups, where)
    if len(tasks) > 1 and len(named) < len(runs):
        raise TableError(f"{where}: a file of samples was renamed, so its task is not known.")
    logs = {
        t: _read_task(t, [r for r in runs if r.task in (t, "")], results, wanted) for t in tasks
    }
    return together(logs, "lm-eval", sources)


def _read_task(
    task: str, runs: Sequence[_Run], results: Mapping[tuple[Path, str], _Results], wanted: Wanted
) -> Log:
    where = describe([run.source for run in runs])

    tables = [_rows(run) for run in runs]
    filter = choose("filter", wanted.filter, (row.filter for rows in tables for row in rows), where)
    tables = [[row for row in rows if row.filter == filter] for rows in tables]
    found = (name for rows in tables for row in rows for name in row.values)
    confirmed = wanted.metric is not None
    metric = choose("metric", wanted.metric, found, where)
    for run, rows in zip(runs, tables, strict=True):
        if not any(metric in row.values for row in rows):
            raise TableError(
                f"{run.source.name} has no {quoted(metric)} under the filter {quoted(filter)}, as "
                "the other runs have. Give runs that were scored alike."
            )

    used = {id(run.results) for run in runs}
    unlogged = [r for r in results.values() if id(r) not in used and task and r.of("results", task)]
    names = name_apart(
        [(run.model(), run.time) for run in runs]
        + [(r.model() or r.name, r.time) for r in unlogged]
    )
    attempts: list[Attempt] = []
    notes: list[Note] = []
    examples = Examples("doc_hash or target")
    for run, rows, name in zip(runs, tables, names, strict=False):
        _check_direction(run, metric, confirmed)
        for row in rows:
            examples.check(row.id, row.content, row.place)
        marks = [as_mark(row.values.get(metric), metric, row.place) for row in rows]
        attempts += [Attempt(r.id, name, m, r.place) for r, m in zip(rows, marks, strict=True)]
        notes += _compare_with_results(run, marks, f"{metric},{filter}")
    about = {row.id: row.about for rows in tables for row in rows}
    notes += _limited(runs, len(about))
    if unlogged:
        notes.append(
            Note(
                "log-without-samples",
                f"There are results but no samples for {listed(names[len(runs) :])}. Such a run "
                "counts among those tried, with every row a mistake.",
            )
        )
    chosen = f"task {quoted(task)}, " if task else ""
    chosen += f"metric {quoted(metric)}, filter {quoted(filter)}"
    return Log(
        f"{counted(len(runs), 'lm-eval log')} ({chosen})",
        names,
        attempts,
        notes,
        about,
        metric=metric,
    )


def _results(
    sources: Sequence[Source], summaries: Sequence[Source]
) -> dict[tuple[Path, str], _Results]:
    """Results files by folder and time: those given, and those that lie beside the samples."""
    files = {}
    for source in sources:
        if match := SAMPLES_NAME.fullmatch(source.path.name):
            key = source.path.parent.resolve(), match["time"]
            if key not in files:
                for path in sorted(source.path.parent.glob(f"*_{match['time']}.json*")):
                    if _RESULTS_NAME.fullmatch(path.name):
                        files[key] = Source(str(path), path)
    for source in summaries:
        match = _RESULTS_NAME.fullmatch(source.path.name)
        files[source.path.parent.resolve(), match["time"] if match else source.name] = source
    return {key: _Results(file.name, key[1], read_document(file)) for key, file in files.items()}


def _run(source: Source, results: dict[tuple[Path, str], _Results]) -> _Run:
    absent = _Results(source.name, "", {})
    if not (match := SAMPLES_NAME.fullmatch(source.path.name)):
        return _Run(source, "", source.name, absent)
    key = source.path.parent.resolve(), match["time"]
    return _Run(source, match["task"], match["time"], results.get(key, absent))


def _filters(run: _Run) -> list[str]:
    """The task's filters in the order in which they are logged, as far as its results tell."""
    given = run.results.of("configs", run.task).get("filter_list")
    if isinstance(given, list) and all(isinstance(each, dict) for each in given):
        return [str(each.get("name")) for each in given]
    keys = run.results.of("results", run.task)
    return list(dict.fromkeys(key.partition(",")[2] for key in keys if "," in key))


def _limited(runs: Sequence[_Run], documents: int) -> list[Note]:
    for run in runs:
        counts = run.results.of("n-samples", run.task)
        whole, ran = counts.get("original"), counts.get("effective")
        limit = field(run.results.content, "config", dict, run.results.name, {}).get("limit")
        if isinstance(whole, int) and isinstance(ran, int):
            if max(ran, documents) < whole:
                return [first_only(run.source.name, ran, whole)]
        elif isinstance(limit, int | float) and (limit < 1 or limit == documents):
            return [first_only(run.source.name, documents, None)]
    return []


def _rows(run: _Run) -> list[_Row]:
    """Up to version 0.4.6 no line names its filter: a document recurs once for each, in order."""
    name, filters, unnamed = run.source.name, _filters(run) or ["none"], Counter[str]()
    rows: dict[tuple[str, str], _Row] = {}
    for line, value in json_lines(run.source.text(), name):
        place = f"{name}, line {line}"
        sample = record(value, place)
        metrics = field(
            sample, "metrics", list, place, [k for k in sample if k not in _NOT_METRICS]
        )
        id = str(field(sample, "doc_id", int, place))
        turn = filters[min(unnamed[id], len(filters) - 1)]
        unnamed[id] += 1
        row = _Row(
            id=id,
            filter=field(sample, "filter", str, place, turn),
            content=digest(
                [sample.get("doc_hash") or sample.get("doc"), str(sample.get("target"))]
            ),
            values={str(metric): sample.get(str(metric)) for metric in metrics},
            about=facts(sample.get("doc")),
            place=place,
        )
        if rows.setdefault((row.id, row.filter), row) is not row:
            raise TableError(
                f"{place}: document {row.id} appears again under filter {quoted(row.filter)}, so "
                "this file mixes runs or filters. Give each run's own file, with its results."
            )
    return list(rows.values())


def _check_direction(run: _Run, metric: str, confirmed: bool) -> None:
    higher = run.results.of("higher_is_better", run.task).get(metric)
    if higher is False or (higher is not True and metric in _LOSSES):
        raise TableError(
            f"{run.source.name}: lower is better for metric {quoted(metric)}, so it is not a mark "
            f"of right answers. Choose another with {option('metric')}."
        )
    if not (higher is True or metric in _MARKS or confirmed):
        raise TableError(
            f"{run.source.name}: no results file says whether higher is better for metric "
            f"{quoted(metric)}. If 1 means right, name it with {option('metric')}."
        )


def _compare_with_results(run: _Run, marks: Sequence[float | None], key: str) -> list[Note]:
    """The harness's own count and score expose lost lines, and metrics that are not means."""
    count = run.results.of("n-samples", run.task).get("effective")
    if isinstance(count, int) and count > len(marks):
        message = f"holds {len(marks):,} of the {count:,} documents that its results file counts."
        return [Note("log-incomplete", f"{run.source.name} {message}")]
    score = run.results.of("results", run.task).get(key)
    known = [mark for mark in marks if mark is not None and 0 <= mark <= 1]
    if isinstance(score, float) and known:
        mean = math.fsum(known) / len(known)
        if abs(mean - score) > 1e-6:
            return [
                Note(
                    "log-score-differs",
                    f"The marks in {run.source.name} average {mean:.4g}, but its results file "
                    f"reports {score:.4g}. The certificate is about the marks, not that score.",
                    serious=True,
                )
            ]
    return []
