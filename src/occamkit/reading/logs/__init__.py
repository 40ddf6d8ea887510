"""Logs of evaluation tools, recognised by their content."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from occamkit.errors import TableError
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.attempts import Log
from occamkit.reading.logs.choices import Unchosen, some_of
from occamkit.reading.logs.kinds import FileKind, kind_of
from occamkit.reading.logs.strays import skipped
from occamkit.reading.logs.tasks import TASK, Wanted
from occamkit.spelling import option

_Files = dict[FileKind, list[Source]]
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
    files: _Files = defaultdict(list)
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
    try:
        log = _read(tool, files, wanted)
    except Unchosen as error:
        raise error.with_more(partial(_later_choices, tool, files, wanted, error.kind)) from None
    return replace(log, notes=[*log.notes, *skipped(files[FileKind.UNKNOWN])])


def _read(tool: str, files: _Files, wanted: Wanted) -> Log:
    from occamkit.reading.logs.inspect_ai import read_inspect
    from occamkit.reading.logs.lm_eval import read_lm_eval
    from occamkit.reading.logs.promptfoo import read_promptfoo

    if tool == "Inspect":
        return read_inspect(files[FileKind.INSPECT], wanted)
    if tool == "promptfoo":
        whole, lines = files[FileKind.PROMPTFOO], files[FileKind.PROMPTFOO_LINES]
        return read_promptfoo(whole, lines, wanted.task, wanted.metric, wanted.filter)
    return read_lm_eval(files[FileKind.LM_EVAL], files[FileKind.LM_EVAL_RESULTS], wanted)


def _later_choices(tool: str, files: _Files, wanted: Wanted, kind: str, choice: str) -> str:
    """What is still to be chosen after one choice, found by reading on."""
    chosen: dict[str, Any] = {kind: choice}
    wanted = wanted._replace(**chosen)
    try:
        _read(tool, files, wanted)
    except Unchosen as step:
        later = _later_choices(tool, files, wanted, step.kind, step.choices[0])
        return f"Choose one with {option(step.kind)}: {some_of(step.choices)}. {later}".strip()
    except TableError:  # It is about a choice that the user has not made.
        pass
    return ""
