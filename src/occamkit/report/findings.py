"""Findings on the screen, each beside its label, and what they assume."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from occamkit.evidence.basis import in_short
from occamkit.report.words import printable

_INDENT = 11


@dataclass(frozen=True)
class Labelled:
    """A sentence beside its label, such as Certified. Further lines keep clear of the labels."""

    label: str
    sentence: str
    style: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lead = f"{self.label}: " if self.label else ""
        for line in Text(self.sentence).wrap(console, max(options.max_width - _INDENT, 1)):
            yield Text(lead.ljust(_INDENT) + line.plain.rstrip(), style=self.style)
            lead = ""


def finding_lines(findings: Iterable[tuple[str, str]]) -> list[Labelled]:
    return [Labelled(label, sentence) for label, sentence in findings]


def assumption_lines(clauses: Sequence[str], explain: bool) -> list[Labelled]:
    """With ``explain``, every clause in full. Otherwise those of every run take a few words.

    A clause that is particular to this run is always shown in full.
    """
    if explain:
        lines = [f"that {clause}." for clause in clauses]
    else:
        standing, particular = in_short(clauses)
        lines = [f"{'; '.join(standing)}. See --explain."] if standing else []
        for clause in particular:
            lines.append(f"Also that {clause}." if lines else f"that {clause}.")
    return [Labelled("" if n else "Assumes", printable(line)) for n, line in enumerate(lines)]
