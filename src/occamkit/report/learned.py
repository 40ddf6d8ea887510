"""The result of ``learn``, in plain words."""

from textwrap import fill
from typing import TYPE_CHECKING

from occamkit.errors import counted
from occamkit.notes import mends, remarks
from occamkit.report.words import confidence, percent_up, printable

if TYPE_CHECKING:
    from occamkit.jobs.learn.result import Learned

_LOOSE = "That limit is loose, as no one voter decides. A rule that picks gets a tighter one."


def learned_text(found: "Learned") -> str:
    certificate = found.certificate
    which = (
        f"classifier {found.index:,}, with {counted(found.mistakes, 'mistake')} in "
        f"{counted(found.rows, 'row')}, at {found.bits:,.1f} bits"
    )
    searched = f"Searched {counted(found.searched, 'classifier')}."
    lines = [
        *(f"Note ({note.code}): {note.message}" for note in mends(found.warnings)),
        f"Full Bayes votes. Its likeliest voter is {which}."
        if found.rule == "bayes"
        else f"The rule {found.rule} picks {which}.",
        f"Certified: {'the vote' if found.rule == 'bayes' else 'it'} has a true "
        f"error of at most {percent_up(certificate.upper)}, with "
        f"{confidence(certificate.delta)} confidence.",
        *[_LOOSE] * (certificate.method == "first-order"),
        searched + " No later one has the prior mass to change the result." * found.optimal,
        f"The certificate assumes that {'; '.join(certificate.assumes)}.",
        *(f"Warning ({n.code}): {n.message}" for n in remarks(found.warnings)),
    ]
    return "\n".join(fill(printable(line), 80) for line in lines)
