"""Logs of evaluation tools, recognised by their content."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from occamkit.errors import TableError
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.attempts import Log
from occamkit.reading.logs.inspect_ai import read_inspect
from occamkit.reading.logs.kinds import FileKind, kind_of
from occamkit.reading.logs.lm_eval import read_lm_eval
from occamkit.reading.logs.promptfoo import read_promptfoo
from occamkit.reading.logs.strays import skipped
from occamkit.reading.logs.tasks import TASK, Wanted

_TOOLS = {
    FileKind.LM_EVAL: "lm-eval",
    FileKind.LM_EVAL_RESULTS: "lm-eval",
    FileKind.INSPECT: "Inspect",
    FileKind.PROMPTFOO: "promptfoo",
    FileKind.PROMPTFOO_LINES: "promptfoo",
}


def read_logs(
    sources: Sequence[Source],
    task: str | None,
    metric: str | None,
    filter: str | None,
    by: str | None = None,
) -> Log | None:
    """The logs among some files, or None if none of them is one."""
    files: dict[FileKind, list[Source]] = defaultdict(list)
    for source in sources:
        files[kind_of(source)].append(source)
    tools = {tool: files[kind][0].name for kind, tool in _TOOLS.items() if files[kind]}
    if not tools:
        return None
    (tool, example), *others = tools.items()
    if others:
        raise TableError(
            f"{example} is from {tool} and {others[0][1]} is from {others[0][0]}, whose examples "
            "cannot be matched. Give one tool's logs, or put all the results in one table."
        )
    if files[FileKind.DATA]:
        raise TableError(
            f"{files[FileKind.DATA][0].name} is not a log from {tool}, as {example} is, but may "
            "hold "
            "a candidate's results. Give only the logs, or put all the results in one table."
        )

    wanted = Wanted(task, metric, filter, every=by == TASK)
    if tool == "Inspect":
        log = read_inspect(files[FileKind.INSPECT], wanted)
    elif tool == "promptfoo":
        log = read_promptfoo(
            files[FileKind.PROMPTFOO], files[FileKind.PROMPTFOO_LINES], task, metric, filter
        )
    else:
        log = read_lm_eval(files[FileKind.LM_EVAL], files[FileKind.LM_EVAL_RESULTS], wanted)
    return replace(log, notes=[*log.notes, *skipped(files[FileKind.UNKNOWN])])
