"""The charts on a selection's page."""

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from occamkit.evidence.requirements import Requirement
from occamkit.jobs.select.result import Candidate, Selection
from occamkit.report import verdict, words
from occamkit.report.figures import COLOURS, GREY, drawing, figure_bytes, inline_svg
from occamkit.scale import Scale

_BINS = 60
_MOST_POINTS = 300
_NEAR = (0.3, 0.07)  # How near a name may come to another, as shares of the two axes.


def profile_chart(found: Selection) -> Markup:
    """Mistakes against bits, with each rule's pick."""
    points = np.array([(row.bits, _height(found, row)) for row in found.table])
    # Points that would overlap are drawn once, so ten thousand candidates make a small page.
    cells = np.rint((points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-12) * _BINS)
    points = points[np.unique(cells, axis=0, return_index=True)[1]]
    by_name = {row.name: row for row in found.table}
    what = "Total loss" if found._is_graded else "Mistakes"
    if found.scale:
        what = "Mean score"
    title = f"{what} against bits"
    with drawing(height=3.8) as (figure, axes):
        axes.plot(*points.T, "o", color=GREY, alpha=0.45, markersize=4, label="candidates")
        picked = [(name, rules) for name, rules in verdict.rules_by_pick(found).items() if name]
        for (name, rules), colour, marker in zip(picked, COLOURS, "oDs^vP", strict=False):
            row = by_name[name]
            label = f"{', '.join(rules)}:\n{words.shortened(name, 28)}"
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


def required_level(found: Selection) -> float | None:
    """The strictest requirement on the measure itself, in the measure's units."""
    checks = found.requirements.checks if found.requirements else ()
    wanted = [Requirement.parse(check.requirement, found.scale) for check in checks]
    name = "accuracy" if found.scale else found.measure.name
    limits = [each.limit for each in wanted if each.measure.name == name]
    return (found.scale or Scale()).score(min(limits)) if limits else None


def cost_chart(found: Selection) -> Markup:
    """Cost against quality, with each candidate's certified limit and the requirement's line."""
    units = verdict.units_of(found)
    level = required_level(found)
    qualified = set(found.requirements.qualified if found.requirements else ())
    rows = sorted(found.table, key=lambda r: (r.name != found.winner.name, r.name not in qualified))
    rows = [row for row in rows if row.observed is not None][:_MOST_POINTS]
    costs = np.array([row.cost for row in rows], float)
    title = f"Cost against {units.noun}"
    limits = [row.at_least if units.rising else row.at_most for row in rows]
    seen = np.array([row.observed for row in rows], float)
    limit = np.array(limits, float)
    passes = np.array([row.name in qualified or not found.requirements for row in rows], bool)
    with drawing(width=5.2, height=4.0) as (figure, axes):
        for some, colour, label in (
            (~passes, GREY, "does not qualify"),
            (passes, COLOURS[0], "qualifies"),
        ):
            if some.any():
                axes.vlines(costs[some], seen[some], limit[some], color=colour, alpha=0.5)
                axes.plot(costs[some], seen[some], "o", color=colour, label=label)
        if level is not None:
            axes.axhline(level, color=COLOURS[1], linestyle="--", label="required")
        if len(rows) and costs.max() > 20 * costs.min() > 0:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(numticks=7))
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda cost, _: words.amount(cost)))
        if not found.scale:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.margins(0.08, 0.12)
        axes.autoscale_view()
        named: list[np.ndarray] = []
        for row, point in zip(rows, zip(costs, seen, strict=True), strict=True):
            at = (axes.transScale + axes.transLimits).transform(point)
            if all((np.abs(at - other) > _NEAR).any() for other in named):
                axes.annotate(
                    words.shortened(row.name, 20),
                    point,
                    (0, 6),
                    textcoords="offset points",
                    ha="left" if at[0] < 0.2 else "right" if at[0] > 0.8 else "center",
                    weight="bold" if row.name == found.winner.name else "normal",
                )
                named.append(at)
        axes.set(title=title, xlabel="Cost, as observed", ylabel=units.heading)
        if found.requirements and len(rows):
            figure.legend(loc="outside lower center", ncols=3)
        return inline_svg(figure_bytes(figure, "svg"), f"cost{found._digest[:8]}", title)
