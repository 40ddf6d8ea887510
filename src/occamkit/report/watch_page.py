"""A watch as one offline page, or as a notebook's view of it."""

import math
from collections.abc import Iterator

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from occamkit.evidence.claims import Qualification
from occamkit.evidence.watching import Trace
from occamkit.jobs.watch.result import Watch
from occamkit.numerics.arrays import floats
from occamkit.report.claims import name_of
from occamkit.report.figures import COLOURS, GREY, drawing, figure_bytes, inline_svg
from occamkit.report.verdict_screen import Drawn, verdict_html
from occamkit.report.watch import watch_verdict

_WINDOW = 12  # In bins.
_MOST_SHOWN = 4.0  # Powers of ten beyond the alarm, so that its crossing stays in sight.
_EVIDENCE = (
    "The alarm rings when the evidence first reaches the dashed line. Each step up is ten times "
    "as much. With slices, this is the one that is nearest to ringing."
)


def watch_page(found: Watch, command: str) -> str:
    return verdict_html("verdict.html", watch_verdict(found, 80), [*_charts(found)], command)


def watch_view(found: Watch) -> str:
    charts = [*_charts(found)]
    return verdict_html("verdict_view.html", watch_verdict(found, 80), charts, found._call)


def _charts(found: Watch) -> Iterator[Drawn]:
    for n, (claim, trace) in enumerate(found._watched):
        if trace.counted.any():
            yield _score(found, claim, trace, f"score{n}")
            yield _evidence(found, claim, trace, f"evidence{n}")


def _score(found: Watch, claim: Qualification, trace: Trace, key: str) -> Drawn:
    wanted, title = claim.wanted, f"The running {name_of(claim)}"
    lost, counted = (
        np.convolve(each, np.ones(_WINDOW))[: len(each)] for each in (trace.lost, trace.counted)
    )
    bins = np.flatnonzero(trace.counted)
    losses = wanted.measure.loss(floats(lost[bins] / counted[bins]))
    with drawing(4.7, 3.2) as (figure, axes):
        rows = np.minimum((bins + 1) * trace.width, found.rows)
        axes.plot(rows, [*map(wanted.units.score, losses)], color=COLOURS[0])
        axes.axhline(wanted.target, color=GREY, ls="--", lw=1.2, label="required")
        if found.scale is None:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        caption = (
            f"Each point is over the last {_WINDOW * trace.width:,} rows, and is only observed."
        )
        return Drawn(title, _finished(found, figure, axes, key, title), caption)


def _evidence(found: Watch, claim: Qualification, trace: Trace, key: str) -> Drawn:
    title = f"The evidence against {claim.wanted.text}"
    bins = np.flatnonzero(np.isfinite(trace.evidence))
    with drawing(4.7, 3.2) as (figure, axes):
        rows = np.minimum((bins + 1) * trace.width, found.rows)
        axes.plot(rows, np.minimum(trace.evidence[bins] / math.log(10), _MOST_SHOWN), c=COLOURS[0])
        axes.axhline(0, color=GREY, ls="--", lw=1.2, label="rings")
        axes.set(ylabel=f"Powers of ten, up to {_MOST_SHOWN:g}")
        return Drawn(title, _finished(found, figure, axes, key, title), _EVIDENCE)


def _finished(found: Watch, figure: Figure, axes: Axes, key: str, title: str) -> Markup:
    if alarm := found.alarm:
        axes.axvspan(alarm.since, alarm.row, color=COLOURS[1], alpha=0.15, label="looks wrong")
        axes.axvline(alarm.row, color=COLOURS[1], lw=1.2, label="alarm")
    axes.set(xlabel="Row", xlim=(0, found.rows))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(loc="outside lower center", ncols=3)
    return inline_svg(figure_bytes(figure, "svg"), key, title)
