"""SWE-bench's reports, which list the ids of the tasks that ended in each way."""

import re

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Mend, Note
from occamkit.reading.exports.documents import document_like
from occamkit.reading.exports.runs import Case, Run
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.records import Record, field
from occamkit.spelling import option

_START = re.compile(
    r'\{(?s:.*?)"(?:resolved(?:_ids)?|generated|no_generation|completed_ids)"\s*:\s*\['
    r'|\{\s*"total_instances"'
)
_ID = re.compile(r"(?P<repo>.+__.+)-\d+")
# The lists of each kind, in today's reports and in the earlier ones.
_RESOLVED = ("resolved_ids", "resolved")
_TRIED = ("unresolved_ids", "empty_patch_ids", "completed_ids", "generated", "no_generation")
_NO_RESULT = (
    *("error_ids", "infra_failure_ids", "incomplete_ids"),
    *("no_logs", "install_fail", "reset_failed", "test_errored", "test_timeout"),
)
_SIZES = {300, 500, 2294}  # Of SWE-bench Lite, Verified, and the full set.


def read(source: Source) -> Run | None:
    report = document_like(source, _START)
    if not _is_report(report):
        return None
    name = source.name
    resolved, tried, no_result = (
        _ids(report, keys, name) for keys in (_RESOLVED, _TRIED, _NO_RESULT)
    )
    if not {"unresolved_ids", "generated"} & report.keys():
        raise TableError(
            f"{name} lists the {counted(len(resolved), 'task')} that were resolved, but not all "
            "that were tried. Give the report that SWE-bench's harness writes, or a table with a "
            "row for every task."
        )
    if both := resolved & _ids(report, ("unresolved_ids", "no_generation", "no_apply"), name):
        raise TableError(f"{name} lists {quoted(min(both))} both as resolved and as not resolved.")
    if "with_logs" in report:
        no_result |= _ids(report, ("generated",), name) - _ids(report, ("with_logs",), name)
    total = field(report, "total_instances", int, name, 0)
    listed = resolved | tried | no_result
    # Predictions may be submitted for more tasks than the run was asked to look at.
    if len(listed | (submitted := _ids(report, ("submitted_ids",), name))) <= total:
        no_result |= submitted - listed
    ids = sorted(listed | no_result)
    cases = [
        Case(id, {"resolved": _mark(id, resolved, no_result)}, name, _repository(id)) for id in ids
    ]
    unsubmitted = len(_ids(report, ("incomplete_ids",), name))
    notes, if_skipped = [], []
    if unsubmitted:
        tasks = counted(max(total, len(ids)), "task")
        said = f"{name} has no prediction for {unsubmitted:,} of {tasks}."
        notes.append(Mend("log-incomplete", f"{said} They have no result."))
        advice = "Nothing shows that the others are a random sample."
        if_skipped.append(Note("log-limited", f"{said} {advice}", serious=True))
    return Run(
        name,
        cases,
        verdict="resolved",
        lacks=max(total - len(ids), 0),
        notes=notes,
        unproven=None if total or len(ids) in _SIZES else _without_total(name, len(ids)),
        if_skipped=if_skipped,
    )


def _is_report(report: object) -> bool:
    """A table may have a column called ``resolved`` too, but that holds no tasks."""
    if not isinstance(report, dict):
        return False
    if isinstance(report.get("resolved_ids"), list):
        return True
    resolved = report.get("resolved")
    if not isinstance(resolved, list) or not all(isinstance(id, str) for id in resolved):
        return False
    return "no_generation" in report or (bool(resolved) and all(map(_ID.fullmatch, resolved)))


def _ids(report: Record, keys: tuple[str, ...], name: str) -> set[str]:
    return {str(id) for key in keys for id in field(report, key, list, name, [])}


def _mark(id: str, resolved: set[str], no_result: set[str]) -> float | None:
    if id in resolved:
        return 1.0
    return None if id in no_result else 0.0


def _repository(id: str) -> dict[str, str]:
    found = _ID.fullmatch(id)
    return found.groupdict() if found else {}


def _without_total(name: str, tasks: int) -> Note:
    return Note(
        "log-limited",
        f"{name} lists only the {tasks:,} tasks for which a prediction was handed in, and no set "
        "of SWE-bench has that many. Leaving out the others would raise its score. Add their ids "
        "to 'no_generation'. To count just the tasks that some report lists, pass "
        f"{option('accept', 'log-limited')} and {option('gaps', 'wrong')}.",
        serious=True,
    )
