"""Results as plain text, for ``print``; and in one line, for a failed assertion."""

import io
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType

from occamkit.report import comparison_words, verdict
from occamkit.report.comparison import comparison_screen
from occamkit.report.race import race_screen
from occamkit.report.selection import selection_screen
from occamkit.report.vote import vote_screen
from occamkit.report.words import inert, shortened

if TYPE_CHECKING:
    from occamkit.jobs.compare.result import Comparison
    from occamkit.jobs.race.result import Race
    from occamkit.jobs.select.result import Selection
    from occamkit.jobs.vote.result import Vote

WIDTH = 80


def as_text(screen: RenderableType) -> str:
    text = io.StringIO()
    Console(
        file=text,
        width=WIDTH,
        color_system=None,
        force_jupyter=False,
        highlight=False,
        markup=False,
        emoji=False,
    ).print(screen)
    return inert("\n".join(line.rstrip() for line in text.getvalue().splitlines()))


def selection_text(found: "Selection") -> str:
    return as_text(selection_screen(found, WIDTH))


def comparison_text(found: "Comparison") -> str:
    return as_text(comparison_screen(found, WIDTH))


def vote_text(found: "Vote") -> str:
    return as_text(vote_screen(found, WIDTH))


def race_text(found: "Race") -> str:
    return as_text(race_screen(found, WIDTH))


def selection_line(found: "Selection") -> str:
    """pytest cuts the middle out of a line of more than 240 characters."""
    word, said = next(each for each in verdict.findings(found, _short) if each[0] != "Threshold")
    lead = f"{word} " if word == "Not shown" else f"{word}: "
    return f"<Selection: {verdict.headline(found, _short)} {lead}{said}>"


def comparison_line(found: "Comparison") -> str:
    counts = f"{found.fixed:,} fixed, {found.broken:,} broken."
    return f"<Comparison: {comparison_words.headline(found, _short)} {counts}>"


def _short(name: str) -> str:
    return shortened(name, 30)
