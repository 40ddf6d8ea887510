"""A route as one offline page, or as a notebook's view of it."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from occamkit.evidence.claims import Gain
from occamkit.jobs.route.result import Route
from occamkit.report.figures import COLOURS, GREY, drawing, figure_bytes, inline_svg
from occamkit.report.route import route_verdict, score_noun
from occamkit.report.verdict_screen import Drawn, verdict_html
from occamkit.scale import Scale

_CAPTION = (
    "The curve is what these rows show at each threshold. The chosen one stays clear of the "
    "target by what chance could explain."
)


def route_page(found: Route, command: str) -> str:
    return verdict_html("verdict.html", route_verdict(found, 80), _charts(found), command)


def route_view(found: Route) -> str:
    return verdict_html("verdict_view.html", route_verdict(found, 80), _charts(found), found._call)


def _charts(found: Route) -> list[Drawn]:
    if not found._curve:
        return []
    scale, noun = found.scale or Scale(), score_noun(found)
    noun = noun[0].upper() + noun[1:]
    kept, losses, costs = np.array(found._curve, float).T
    across, chosen, what = kept, found.kept, "the share kept"
    if found.met and found.cost is not None and found.dear_cost is not None:
        across, chosen, what = costs, found.cost, "the cost of a row"
    title = f"{noun} against {what}"
    with drawing(4.7, 3.7) as (figure, axes):
        axes.plot(across, [*map(scale.score, losses)], color=COLOURS[0], label="each threshold")
        for claim in found._claims[:1]:
            limit = losses[0] - claim.at_least if isinstance(claim, Gain) else claim.wanted.limit
            axes.axhline(scale.score(limit), color=GREY, ls="--", lw=1.2, label="target")
        if found.met and found.score is not None:
            axes.plot(chosen, found.score, "o", color=COLOURS[1], ms=9, label="chosen")
        if across is kept:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        elif found.dear_cost is not None and found.dear_score is not None:
            axes.plot(found.dear_cost, found.dear_score, "s", color=GREY, label="dear model alone")
        if found.scale is None:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel=what.capitalize(), ylabel=noun)
        figure.legend(loc="outside lower center", ncols=2)
        return [Drawn(title, inline_svg(figure_bytes(figure, "svg"), "route", title), _CAPTION)]
