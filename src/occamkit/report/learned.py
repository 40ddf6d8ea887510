"""The result of ``learn``, in plain words."""

from textwrap import fill
from typing import TYPE_CHECKING

from occamkit.errors import counted
from occamkit.evidence.claims import Level, Scope
from occamkit.notes import mends, remarks
from occamkit.report import claims
from occamkit.report.words import printable

if TYPE_CHECKING:
    from occamkit.jobs.learn.result import Learned

_LOOSE = "That limit is loose, as no one voter decides. A rule that picks gets a tighter one."


def learned_text(found: "Learned") -> str:
    certificate = found.certificate
    which = (
        f"classifier {found.index:,}, with {counted(found.mistakes, 'mistake')} in "
        f"{counted(found.rows, 'row')}, at {found.bits:,.1f} bits"
    )
    is_vote = found.rule == "bayes"
    lines = [f"Note ({note.code}): {note.message}" for note in mends(found.warnings)]
    if is_vote:
        lines.append(f"Full Bayes votes. Its likeliest voter is {which}.")
    else:
        lines.append(f"The rule {found.rule} picks {which}.")
    level = Level.certified_by(certificate, Scope())
    lines.append(": ".join(claims.error_level(level, "the vote's" if is_vote else "its")))
    if certificate.method == "first-order":
        lines.append(_LOOSE)
    searched = f"Searched {counted(found.searched, 'classifier')}."
    if found.optimal:
        searched += " No later one has the prior mass to change the result."
    lines += [searched, f"The certificate assumes that {'; '.join(certificate.assumes)}."]
    lines += [f"Warning ({note.code}): {note.message}" for note in remarks(found.warnings)]
    return "\n".join(fill(printable(line), 80) for line in lines)
