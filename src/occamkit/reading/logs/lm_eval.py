"""The logs of lm-evaluation-harness as attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Note
from occamkit.reading.formats.source import Source
from occamkit.reading.logs import lm_eval_results as reported
from occamkit.reading.logs.attempts import Log, LoggedAttempt
from occamkit.reading.logs.choices import choose, describe, name_apart, refuse_flag
from occamkit.reading.logs.coverage import covered
from occamkit.reading.logs.lm_eval_files import (
    LmEvalRow,
    LmEvalRun,
    Results,
    read_results,
    read_rows,
    run_of,
)
from occamkit.reading.logs.records import Examples, as_mark, field
from occamkit.reading.logs.tasks import Wanted, together
from occamkit.spelling import option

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


def read_lm_eval(sources: Sequence[Source], summaries: Sequence[Source], wanted: Wanted) -> Log:
    """The marks in some samples files. ``summaries`` are the results files given with them."""
    if not sources:
        raise TableError(
            f"{describe(summaries)}: lm-eval's results file holds only averages. Run it with "
            "--log_samples, and give the folder that it writes."
        )
    where = describe(sources)
    results = read_results(sources, summaries)
    runs = [run_of(source, results) for source in sources]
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
    log = together(logs, "lm-eval", sources)
    if wanted.task in groups and not wanted.every:
        weights = reported.group_weights(wanted, tasks, results.values(), logs[tasks[0]].metric)
        return replace(log, notes=[*log.notes, *weights])
    return log


def _read_task(
    task: str,
    runs: Sequence[LmEvalRun],
    results: Mapping[tuple[Path, str], Results],
    wanted: Wanted,
) -> Log:
    where = describe([run.source for run in runs])

    tables = [read_rows(run) for run in runs]
    filter = choose("filter", wanted.filter, (row.filter for rows in tables for row in rows), where)
    tables = [[row for row in rows if row.filter == filter] for rows in tables]
    found = {name for rows in tables for row in rows for name in row.values}
    if wanted.metric is None:
        found = _usable(found, runs, tables) or found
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
    attempts: list[LoggedAttempt] = []
    notes: list[Note] = []
    if_skipped: list[Note] = []
    extents, scores = [], []
    key = f"{metric},{filter}"
    examples = Examples("doc_hash or target")
    for run, rows, name in zip(runs, tables, names, strict=False):
        _check_direction(run, metric, confirmed)
        for row in rows:
            examples.check(row.id, row.content, row.place)
        marks = [as_mark(row.values.get(metric), metric, row.place) for row in rows]
        attempts += [
            LoggedAttempt(r.id, name, m, r.place) for r, m in zip(rows, marks, strict=True)
        ]
        notes += reported.check_score(run, marks, key)
        if_skipped += reported.check_score(run, marks, key, skipping=True)
        extents.append(reported.extent(run, name, rows))
        scores.append(reported.score(run, marks, key))
    notes += reported.without_samples(
        {name: r.score(task, key) for name, r in zip(names[len(runs) :], unlogged, strict=True)},
        best=max(scores),
    )
    about = {row.id: row.about for rows in tables for row in rows}
    chosen = f"task {quoted(task)}, " if task else ""
    chosen += f"metric {quoted(metric)}, filter {quoted(filter)}"
    what = f"{counted(len(runs), 'lm-eval log')} ({chosen})"
    log = Log(what, names, attempts, notes, about, metric=metric, if_skipped=if_skipped)
    return covered(log, extents)


def _usable(
    metrics: set[str], runs: Sequence[LmEvalRun], tables: Sequence[Sequence[LmEvalRow]]
) -> set[str]:
    """Those that would not be refused: each document has one number, and higher is better."""
    values = [item for rows in tables for row in rows for item in row.values.items()]
    odd = {name for name, value in values if not isinstance(value, int | float | None)}
    return {name for name in metrics - odd if not any(_is_loss(run, name) for run in runs)}


def _is_loss(run: LmEvalRun, metric: str) -> bool:
    higher = run.results.higher_is_better(run.task, metric)
    return higher is False or (higher is not True and metric in _LOSSES)


def _check_direction(run: LmEvalRun, metric: str, confirmed: bool) -> None:
    higher = run.results.higher_is_better(run.task, metric)
    if _is_loss(run, metric):
        raise TableError(
            f"{run.source.name}: lower is better for metric {quoted(metric)}, so it is not a mark "
            f"of right answers. Choose another with {option('metric')}."
        )
    if not (higher is True or metric in _MARKS or confirmed):
        raise TableError(
            f"{run.source.name}: no results file says whether higher is better for metric "
            f"{quoted(metric)}. If 1 means right, name it with {option('metric')}."
        )
