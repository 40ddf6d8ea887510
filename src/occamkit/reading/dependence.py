"""What occamkit found out by itself about how a table's rows hang together."""

from typing import NamedTuple

from occamkit.errors import OccamError, TableError
from occamkit.notes import Mend, Note, refusal
from occamkit.spelling import option


class Dependence(NamedTuple):
    """Why the rows were not taken as independent, although the user did not say so.

    ``evidence`` is a sentence. ``remedy`` says how to get independent rows.
    """

    code: str
    evidence: str
    remedy: str

    def mend(self, done: str, also: str = "") -> Mend:
        """``also`` is any other option that undoing it takes."""
        undo = f"If that does not apply, pass {also}{option('accept', self.code)}."
        return Mend(self.code, f"{self.evidence} {done} {undo}")

    def fault(self, obstacle: str = "") -> Note:
        said = " ".join(filter(None, [self.evidence, obstacle, self.remedy]))
        return Note(self.code, said, serious=True)


def cannot_combine(dependence: Dependence | None, obstacle: str) -> OccamError:
    """The error for an option that needs independent rows. It names any evidence against them."""
    return TableError(obstacle) if dependence is None else refusal(dependence.fault(obstacle))
