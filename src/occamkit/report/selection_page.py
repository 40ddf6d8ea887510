"""A selection as one offline page, or as a notebook's view of it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from occamkit.jobs.select.result import Candidate, ConfusionMatrix, Selection, Slice
from occamkit.report import leaderboard, verdict, words
from occamkit.report.pages import render
from occamkit.report.selection_charts import cost_chart, profile_chart, required_level
from occamkit.version import __version__

_LEADERS = 12
_MOST_ROWS = 2000
_MOST_CLASSES = 20


def selection_page(
    found: Selection, command: str, hashes: Mapping[str, str], explain: bool = False
) -> str:
    """The page that ``--html`` writes.

    ``hashes`` gives the SHA-256 of each input file.
    """
    return render("selection.html", **_values(found, command, hashes, explain))


def selection_view(found: Selection) -> str:
    return render("selection_view.html", **_values(found, found._call, {}, False))


def _values(
    found: Selection, command: str, hashes: Mapping[str, str], explain: bool
) -> dict[str, Any]:
    leaders = leaderboard.leaders(found, _LEADERS)[:_MOST_ROWS]
    slices = leaderboard.worst_slices(found, _MOST_ROWS)
    level = required_level(found)
    contenders = set(found.contenders or ())
    star_contenders = len(contenders) < found.candidates and not found.requirements
    return {
        "found": found,
        "verdict": verdict,
        "words": words,
        "show": lambda name: words.shortened(name, 120),
        "leaders": leaders,
        "board": leaderboard.board(found, leaders, both_limits=True, bits=explain),
        "caption": leaderboard.caption(found, explain),
        "place": _axis(leaders, level),
        "level": level,
        "starred": contenders if star_contenders else (),
        "slices": slices,
        "slice_board": leaderboard.slice_board(found, slices),
        "place_slice": _axis(slices, level),
        "confusion": _confusion(found.confusion) if found.confusion else None,
        "cost_chart": None if found.table[0].cost is None else cost_chart(found),
        "rules": verdict.shows_rules(found, explain),
        "bits_chart": profile_chart(found) if leaderboard.bits_differ(found) else None,
        "command": command,
        "hashes": hashes or {"the candidates' names and losses": found._digest},
        "version": __version__,
    }


def _axis(rows: Sequence[Candidate | Slice], level: float | None) -> Callable[[float], str]:
    """Where a value lies on the axis that the rows' intervals share, in percent of its width."""
    values = [level, *(x for row in rows for x in (row.observed, row.at_least, row.at_most))]
    known = [x for x in values if x is not None] or [0.0]
    low = min(known)
    span = max(known) - min(known) or 1.0
    return lambda value: f"{4 + 92 * (value - low) / span:.2f}"


def _confusion(matrix: ConfusionMatrix) -> dict[str, Any]:
    """Of many classes, only those with the most mistakes. The rest are among the other answers."""
    counts = np.array(matrix.counts)
    rows = counts.sum(axis=1)
    worst = np.sort(np.argsort(counts.diagonal() - rows, kind="stable")[:_MOST_CLASSES])
    shown = counts[np.ix_(worst, worst)]
    if (other := rows[worst] - shown.sum(axis=1)).any():
        shown = np.column_stack([shown, other])
    return {
        "classes": [matrix.classes[k] for k in worst.tolist()],
        "counts": shown.tolist(),
        "shades": (0.55 * np.sqrt(shown / np.maximum(rows[worst, None], 1))).round(2).tolist(),
        "other": bool(other.any()),
        "partial": len(worst) < len(rows),
    }
