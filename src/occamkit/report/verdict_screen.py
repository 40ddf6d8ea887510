"""The screen and the page of a result that is a verdict, some findings and their assumptions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup
from rich.console import Group
from rich.text import Text

from occamkit.notes import Note
from occamkit.report import warnings, words
from occamkit.report.claims import Finding
from occamkit.report.findings import assumption_lines, finding_lines
from occamkit.version import __version__


class Verdict(NamedTuple):
    """``standing`` is passed, failed or open."""

    headline: str
    standing: str
    findings: Sequence[Finding]
    assumes: Sequence[str]
    reading: str
    warnings: Sequence[Note]


class Drawn(NamedTuple):
    """A chart on a page."""

    heading: str
    svg: Markup
    caption: str


_STYLES = {"passed": "bold green", "failed": "bold red", "open": "bold"}


def cut_to(width: int) -> Callable[[str], str]:
    return lambda name: words.shortened(name, width)


def verdict_screen(verdict: Verdict, explain: bool = False) -> Group:
    return Group(
        *warnings.above(verdict.warnings),
        Text(verdict.headline, style=_STYLES[verdict.standing]),
        Text(),
        *finding_lines(verdict.findings),
        Text(),
        Text(words.printable(verdict.reading)),
        *assumption_lines(verdict.assumes, explain),
        *warnings.below(verdict.warnings),
    )


def verdict_html(template: str, verdict: Verdict, charts: Sequence[Drawn], command: str) -> str:
    from occamkit.report.pages import render

    return render(
        template, verdict=verdict, charts=charts, words=words, command=command, version=__version__
    )
