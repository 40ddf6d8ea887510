"""A comparison as one offline page, or as a notebook's view of it."""

from typing import Any

from occamkit.jobs.compare.result import Comparison
from occamkit.report import comparison_words, words
from occamkit.report.pages import render
from occamkit.report.units import Units
from occamkit.version import __version__

_SLICES = 100


def comparison_page(found: Comparison, command: str) -> str:
    return render("comparison.html", **_values(found, command))


def comparison_view(found: Comparison) -> str:
    return render("comparison_view.html", **_values(found, found._call))


def _values(found: Comparison, command: str) -> dict[str, Any]:
    slices = comparison_words.worst_slices(found, _SLICES)
    low = min(-found.margin, found.gain_at_least, *(each.gain_at_least for each in slices))
    high = max(0.0, found.gain_at_most, *(each.gain_at_most for each in slices))

    def place(gain: float) -> str:
        """On the axis that all the intervals share, in percent of its width."""
        return f"{4 + 92 * (gain - low) / (high - low or 1):.2f}"

    def show(name: str) -> str:
        return words.shortened(name, 80)

    return {
        "found": found,
        "said": comparison_words,
        "words": words,
        "units": Units(found.scale),
        "slices": slices,
        "place": place,
        "show": show,
        "command": command,
        "version": __version__,
    }
