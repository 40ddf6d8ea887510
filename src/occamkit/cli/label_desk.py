"""What the labelling page may ask for and do, whichever way its requests arrive."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from occamkit.cli.output import command_line, say, with_flags
from occamkit.errors import OccamError, quoted
from occamkit.jobs.compare.result import Comparison
from occamkit.jobs.label.labelling import Labelling
from occamkit.jobs.select.result import Selection
from occamkit.report.comparison_page import comparison_page
from occamkit.report.selection_page import selection_page
from occamkit.spelling import in_shell

Reply = dict[str, Any]


class BadRequest(Exception):
    """One that the page never makes."""


class Step(NamedTuple):
    """A row's labels ``before`` and ``after`` they were given in the page."""

    key: str
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass
class Desk:
    """Each tab remembers the numbers of its own ``steps``, and so undoes no other's.

    Once the result has been ``found``, nothing more is changed: labels that are revised until
    they pass would certify nothing.
    """

    job: Labelling
    steps: list[Step | None] = field(default_factory=list)
    found: Comparison | Selection | None = None

    def reply(self, action: str, request: object) -> Reply:
        """It has the ``view`` to show next, or else the page stays where it is."""
        if self.found is not None:
            return {"problem": "The verdict has been given, so the labels are final."}
        try:
            match action, request:
                case "next", {}:
                    return self._onward()
                case "answer", {"key": str(key), "labels": list(labels), "had": list(had)}:
                    is_sure = isinstance(request, dict) and request.get("sure") is True
                    return self._answer(key, self._cells(labels), self._cells(had), is_sure)
                case "undo", {"step": int(number)} if 0 <= number < len(self.steps):
                    return self._undo(number)
                case "finish", {}:
                    return self._finish()
        except (OccamError, OSError) as error:
            lead = "Not saved. " if action in ("answer", "undo") else ""
            return {"problem": lead + _wording(error)}
        raise BadRequest

    def _cells(self, given: Sequence[Any]) -> tuple[str, ...]:
        if len(given) != len(self.job.session.form.columns):
            raise BadRequest
        if not all(isinstance(each, str) and _is_text(each) for each in given):
            raise BadRequest
        return tuple(each.strip() for each in given)

    def _answer(
        self, key: str, labels: tuple[str, ...], had: tuple[str, ...], is_sure: bool
    ) -> Reply:
        session = self.job.session
        if not all(labels) or all(had) or key not in session.pool.row_of_key:
            raise BadRequest
        may_keep = not session.pool.is_judged
        for column, label in enumerate(labels):
            if (fault := session.fault_in(label)) and not (may_keep and is_sure):
                said = in_shell(fault[0].upper() + fault[1:])
                return {"problem": said, "column": column, "may_keep": may_keep}
        if not self._replace(key, had, labels):
            return self._onward_from_changed(key)
        self.steps.append(Step(key, had, labels))
        return {"step": len(self.steps) - 1, **self._onward()}

    def _undo(self, number: int) -> Reply:
        if (step := self.steps[number]) is None:
            return self._onward()
        is_undone = self._replace(step.key, step.after, step.before)
        self.steps[number] = None
        if not is_undone:
            return self._onward_from_changed(step.key)
        return {"undone": step.after, **self._onward(step.key)}

    def _replace(self, key: str, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
        session = self.job.session
        return session.labels().get(key) == old and session.answer(key, new, old)

    def _onward_from_changed(self, key: str) -> Reply:
        id = quoted(self.job.session.question(key).id)
        said = f"Row {id} was changed meanwhile, in another tab or in the sheet. It is left so."
        return {"problem": said, **self._onward()}

    def _onward(self, key: str | None = None) -> Reply:
        """The next row, or that of this key. A failure here leaves the last label saved."""
        session = self.job.session
        try:
            question = session.next_question() if key is None else session.question(key)
            done, most = session.count()
            labels = session.labels()
        except (OccamError, OSError) as error:
            return {"problem": _wording(error), "view": {"is": "stuck"}}
        if question is None:
            return {"view": {"is": "complete", "done": done, "most": done}}
        row = {
            "key": question.key,
            "id": question.id,
            "shown": list(question.shown.items()),
            "had": labels.get(question.key, [""] * len(session.form.columns)),
        }
        return {"view": {"is": "row", "done": done, "most": most, **row}}

    def _finish(self) -> Reply:
        if self.job.session.waiting():
            return self._onward()
        try:
            found = self.job.result()
        except OccamError as error:
            said = f"Refused ({error.code}): {error.wording}" if error.code else error.wording
            say(said)
            return {"problem": in_shell(said)}
        self.found = found
        if isinstance(found, Comparison):
            page = comparison_page(with_flags(found), command_line())
        else:
            page = selection_page(with_flags(found), command_line(), {})
        return {"view": {"is": "verdict", "page": page}}


def _is_text(cell: str) -> bool:
    """JSON can spell a null, or half of a character, which no sheet can hold."""
    return not any(c == "\0" or "\ud800" <= c <= "\udfff" for c in cell)


def _wording(error: OccamError | OSError) -> str:
    if isinstance(error, OccamError):
        return in_shell(error.wording)
    return f"Cannot use the sheet: {error.strerror or error}."
