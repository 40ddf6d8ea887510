"""What other tools export, recognised by content. Each tool's module only describes its runs."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from occamkit.errors import TableError
from occamkit.reading import meanings, names
from occamkit.reading.exports import deepeval, helm, junit, lighteval, scoring, swe_bench, tau_bench
from occamkit.reading.exports.runs import Run
from occamkit.reading.file_names import short_names
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.attempts import Log
from occamkit.reading.logs.choices import Unchosen, describe, refuse_flag
from occamkit.reading.logs.kinds import FileKind, kind_of
from occamkit.reading.logs.strays import skipped
from occamkit.reading.logs.tasks import TASK, Wanted, together
from occamkit.reading.metrics import how_to_choose
from occamkit.reading.options import ReadOptions


class _Tool(NamedTuple):
    """``read`` gives None for a file that is not this tool's. It writes others ``beside`` its own.

    ``in_pieces`` says that one run may fill a folder with files.
    """

    name: str
    read: Callable[[Source], Run | None]
    beside: re.Pattern[str] | None = None
    in_pieces: bool = False


_TOOLS = (
    _Tool("DeepEval", deepeval.read),
    _Tool("HELM", helm.read, helm.BESIDE),
    _Tool("JUnit", junit.read, in_pieces=True),
    _Tool("lighteval", lighteval.read, lighteval.BESIDE),
    _Tool("SWE-bench", swe_bench.read),
    _Tool("tau-bench", tau_bench.read),
)


def read_exports(
    sources: Sequence[Source], named: Set[Source], options: ReadOptions, apart: bool
) -> tuple[Log, ReadOptions] | None:
    """The exports among some files, with the options for scoring them, or None if there are none.

    ``named`` are the files that were not merely found in a folder. ``apart`` says that each path
    is one candidate.
    """
    found = {source: each for source in sources if (each := _recognised(source))}
    if not found:
        return None
    tool, example = next(iter(found.values()))
    others = [source for source in sources if source not in found or found[source][0] != tool]
    strays = [
        source
        for source in others
        if _is_stray(source, source in named or source in found, tool, example)
    ]
    runs = [run for _, run in found.values()]
    if tool.in_pieces:
        copies = junit.copies_by_testng([source for source in found if source not in named])
        runs = [run for source, (_, run) in found.items() if source not in copies]
        runs = _by_folder(runs, alone={source.name for source in named if apart})
    if empty := [run.file for run in runs if not run.cases]:
        raise TableError(f"There are no results in {empty[0]}.")
    where = describe(list(found))
    refuse_flag("filter", options.filter, tool.name, where)
    by_task = _by_task(runs, tool, where, options)
    runs = [run for some in by_task.values() for run in some]
    options = _with_metric(runs, options)
    metrics = scoring.metric_by_task(by_task, where, options)
    cells = scoring.cells_of_tasks(by_task, metrics, where, options)
    logs = {t: scoring.log_of(some, metrics[t].name, tool.name) for t, some in by_task.items()}
    log = together(logs, tool.name, list(found))
    return replace(log, notes=[*log.notes, *skipped(strays)]), replace(options, cells=cells)


def _recognised(source: Source) -> tuple[_Tool, Run] | None:
    for tool in _TOOLS:
        if (run := tool.read(source)) is not None:
            return tool, run
    return None


def _is_stray(source: Source, is_meant: bool, tool: _Tool, example: Run) -> bool:
    """Whether another file is of no known kind. One that may hold results is refused."""
    name = Path(source.name).name.removesuffix(".gz")
    if tool.beside and tool.beside.fullmatch(name):
        return False
    kind = FileKind.UNKNOWN if meanings.is_settings(name) else kind_of(source)
    if is_meant or kind not in (FileKind.UNKNOWN, FileKind.HARMLESS):
        raise TableError(
            f"{source.name} is not from {tool.name}, as {example.file} is, or is damaged. It may "
            "hold a candidate's results. Give one tool's files, or put all results in one table."
        )
    return kind == FileKind.UNKNOWN


def _by_folder(runs: Sequence[Run], alone: set[str]) -> list[Run]:
    """The files of a folder are one run, if no two have an example in common."""
    folders: dict[str, list[Run]] = {}
    for run in runs:
        folders.setdefault(
            run.file if run.file in alone else str(Path(run.file).parent), []
        ).append(run)
    whole = []
    for folder, some in folders.items():
        cases = [case for run in some for case in run.cases]
        if len(some) > 1 and len({case.id for case in cases}) == len(cases):
            notes = [note for run in some for note in run.notes]
            lacks = sum(run.lacks for run in some)
            some = [replace(some[0], file=folder, cases=cases, lacks=lacks, notes=notes)]
        whole += some
    return whole


def _by_task(
    runs: Sequence[Run], tool: _Tool, where: str, options: ReadOptions
) -> dict[str, list[Run]]:
    """The runs of each task that is asked for. Those that name no model are called after files."""
    if not all(run.task for run in runs):
        if len({run.task for run in runs} - {""}) > 1:
            unknown = next(run.file for run in runs if not run.task)
            raise TableError(f"{unknown} was renamed or moved, so its task is not known.")
        refuse_flag("task", options.task, f"these {tool.name}", where)
        return {"": _with_models(runs)}
    wanted = Wanted(options.task, options.metric, None, every=options.by == TASK)
    try:
        tasks = wanted.tasks((run.task for run in runs), {}, where)
    except Unchosen as error:
        raise error.with_more(partial(_metrics_to_choose, runs, options)) from None
    return {task: _with_models([run for run in runs if run.task == task]) for task in tasks}


def _metrics_to_choose(runs: Sequence[Run], options: ReadOptions, task: str) -> str:
    if options.metric is not None:
        return ""
    metrics = scoring.worth_offering([run for run in runs if run.task == task])
    return how_to_choose(metrics, options) if len(metrics) > 1 else ""


def _with_models(runs: Sequence[Run]) -> list[Run]:
    files = short_names([run.file for run in runs])
    return [replace(run, model=run.model or file) for run, file in zip(runs, files, strict=True)]


def _with_metric(runs: Sequence[Run], options: ReadOptions) -> ReadOptions:
    """An export is also a table, whose column of results may be named as its only candidate."""
    if len(options.candidates) != 1 or names.matches(
        options.candidates[0], [r.model for r in runs]
    ):
        return options
    if not names.matches(options.candidates[0], scoring.shared_metrics(runs)):
        return options
    return replace(options, metric=options.metric or options.candidates[0], candidates=())
