"""The lab's charts, drawn."""

import math
from itertools import cycle

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from occamkit.lab.chart import Chart
from occamkit.report.figures import COLOURS, GREY, drawing, figure_bytes

# Rules often coincide, so each has its own hollow marker as well as its own colour.
_MARKERS = "osD^vx*P><phX"
_COLOURS = (*COLOURS, "#8c510a", "#6a3d9a", "#7a7a00", "#b2182b", "#01665e", "#404a8c")
_RULE_LOOKS = {
    rule: look
    for look, rule in enumerate(
        ("bound", "mdl", "orb", "map", "smp", "erm", "bayes", "gibbs", "safe")
    )
}


def chart_bytes(chart: Chart, kind: str, narrow: bool = False) -> bytes:
    """A ``narrow`` chart fits a phone: its legend is below it, and the page gives its title."""
    size = (4.7, 3.1 + 0.22 * math.ceil(len(chart.series) / 2)) if narrow else ()
    dashes = cycle(["--", ":", "-.", (0, (6, 2, 1, 2, 1, 2))])
    taken = {_RULE_LOOKS.get(series.label) for series in chart.series}
    looks = cycle(sorted(range(len(_MARKERS)), key=taken.__contains__))
    with drawing(*size) as (figure, axes):
        for series in chart.series:
            if series.style == "theory":
                axes.plot(series.x, series.y, ls=next(dashes), c=GREY, lw=1.2, label=series.label)
                continue
            look = _RULE_LOOKS[series.label] if series.label in _RULE_LOOKS else next(looks)
            axes.errorbar(
                series.x,
                series.y,
                None if series.se is None else 2 * np.array(series.se),
                color=_COLOURS[look],
                marker=_MARKERS[look],
                markerfacecolor="none",
                linestyle="-" if series.style == "curve" else "none",
                linewidth=1.4,
                label=series.label,
            )
        if chart.log_x:
            axes.set_xscale("log")
            if np.ptp(np.log10(axes.get_xlim())) < 2:
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.10g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set(title="" if narrow else chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
        axes.grid(color="#eceff2")
        if narrow:
            figure.legend(loc="outside lower center", ncols=2, columnspacing=1)
        else:
            figure.legend(loc="outside right center")
        return figure_bytes(figure, kind)
