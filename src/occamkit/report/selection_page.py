"""A selection as one offline page, or as a notebook's view of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from occamkit.report import verdict, words
from occamkit.report.figures import COLOURS, GREY, drawing, figure_bytes, inline_svg
from occamkit.report.pages import render
from occamkit.selection.result import Candidate, Selection
from occamkit.version import __version__

_LEADERS = 12
_BINS = 60


def selection_page(found: Selection, command: str, hashes: Mapping[str, str]) -> str:
    """The page that ``--html`` writes.

    ``hashes`` gives the SHA-256 of each input file.
    """
    return render("selection.html", **_values(found, command, hashes))


def selection_view(found: Selection) -> str:
    return render("selection_view.html", **_values(found, found._call, {}))


def _values(found: Selection, command: str, hashes: Mapping[str, str]) -> dict[str, Any]:
    leaders = verdict.leaders(found, _LEADERS)
    return {
        "found": found,
        "verdict": verdict,
        "words": words,
        "leaders": leaders,
        "contenders": set(found.contenders or ()),
        "scale": max(max(row.upper or 0, row.error) for row in leaders) or 1.0,
        "chart": _profile_chart(found),
        "command": command,
        "hashes": hashes or {"the candidates' names and losses": found._digest},
        "version": __version__,
    }


def _profile_chart(found: Selection) -> Markup:
    points = np.array([(row.bits, _height(found, row)) for row in found.table])
    # Points that would overlap are drawn once, so ten thousand candidates make a small page.
    cells = np.rint((points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-12) * _BINS)
    points = points[np.unique(cells, axis=0, return_index=True)[1]]
    by_name = {row.name: row for row in verdict.leaders(found, 0)}
    what = "Mean score" if found.scale else "Mistakes"
    title = f"{what} against bits"
    with drawing(height=3.8) as (figure, axes):
        axes.plot(*points.T, "o", color=GREY, alpha=0.45, markersize=4, label="candidates")
        picked = [(name, rules) for name, rules in verdict.rules_by_pick(found).items() if name]
        for (name, rules), colour, marker in zip(picked, COLOURS, "oDs^vP", strict=False):
            row, label = by_name[name], f"{', '.join(rules)}:\n{words.shortened(name, 28)}"
            axes.plot(
                row.bits,
                _height(found, row),
                marker,
                color=colour,
                mfc="none",
                ms=11,
                mew=2,
                label=label,
            )
        if np.ptp(points[:, 0]) < 0.01:
            axes.set_xlim(points[0, 0] - 1, points[0, 0] + 1)
        axes.set(title=title, xlabel="Bits: the cost of having been picked", ylabel=what)
        figure.legend(loc="outside right center")
        return inline_svg(figure_bytes(figure, "svg"), found._digest[:8], title)


def _height(found: Selection, row: Candidate) -> float:
    return found.scale.score(row.error) if found.scale else row.mistakes
