"""A race as one offline page, or as a notebook's view of it."""

import hashlib
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from occamkit.jobs.race.result import Race
from occamkit.report import words
from occamkit.report.figures import COLOURS, GREY, drawing, figure_bytes, inline_svg
from occamkit.report.pages import render
from occamkit.report.race import board, findings, title
from occamkit.report.units import Units
from occamkit.version import __version__

_IN_A_VIEW = 12
_ON_A_PAGE = 2000
_NOISY_ROWS = 5


def race_page(found: Race, command: str) -> str:
    return render("race.html", command=command, **_values(found, _ON_A_PAGE))


def race_view(found: Race) -> str:
    return render("race_view.html", command="", **_values(found, _IN_A_VIEW))


def _values(found: Race, most: int) -> dict[str, Any]:
    return {
        "found": found,
        "cause": found._shared_cause,
        "called": title(found),
        "words": words,
        "findings": list(findings(found, lambda name: words.shortened(name, 120))),
        "board": board(found.table[:most], Units(found.scale)),
        "chart": _chart(found) if found.rows > _NOISY_ROWS else None,
        "drawn": len(found._curves[1]),
        "version": __version__,
    }


def _chart(found: Race) -> Markup:
    """Each candidate's running error, up to the row at which it left."""
    rows, errors = found._curves
    scale = found.scale
    rows, errors = rows[rows >= _NOISY_ROWS], errors[:, rows >= _NOISY_ROWS]
    heights = errors if scale is None else scale.best + errors * (scale.worst - scale.best)
    what = "Error" if scale is None else "Mean score"
    looks = {"dropped": (GREY, "x"), "parked": (COLOURS[4], "s"), "running": (COLOURS[0], "o")}
    with drawing(width=5.6, height=4.2) as (figure, axes):
        for status, (colour, marker) in looks.items():
            some = [n for n in range(1, len(heights)) if found.table[n].status == status]
            if some:
                last = np.isfinite(heights[some]).sum(axis=1) - 1
                axes.plot(rows, heights[some].T, color=colour, lw=0.8, alpha=0.35)
                axes.plot(rows[last], heights[some, last], marker, c=colour, ms=4, label=status)
        label = f"{title(found)}: {words.shortened(found.winner.name, 24)}"
        axes.plot(rows, heights[0], color=COLOURS[1], lw=2.2, label=label)
        axes.set(xscale="log", title=f"{what} so far", xlabel="Rows", ylabel=what)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        if scale is None:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside lower center", ncols=2)
        key = f"race{hashlib.sha256(errors.tobytes()).hexdigest()[:8]}"
        return inline_svg(
            figure_bytes(figure, "svg"), key, f"Each candidate's {what.lower()} so far"
        )
