"""Charts as plain data, so that they can be stored and drawn later."""

from collections.abc import Sequence
from dataclasses import dataclass

from occamkit.lab.curves import Curves
from occamkit.theory import entropy


@dataclass(frozen=True)
class Series:
    """One line or set of points in a chart.

    ``style`` is curve (measured and joined), points (measured) or theory.
    """

    label: str
    x: Sequence[float]
    y: Sequence[float]
    se: Sequence[float] | None = None
    style: str = "curve"


@dataclass(frozen=True)
class Chart:
    """What to draw, apart from how it is drawn."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False


def measured_series(curves: Curves, rule: str, measure: str, label: str = "") -> Series:
    results = [r for r in curves.results if r.rule == rule and getattr(r, measure) is not None]
    results.sort(key=lambda result: result.rows)
    return Series(
        label or rule,
        [result.rows for result in results],
        [getattr(result, measure) for result in results],
        [getattr(result, f"{measure}_se") or 0.0 for result in results],
    )


def learning_chart(curves: Curves, title: str = "True error as the sample grows") -> Chart:
    """Each rule's error, between the levels that theory says it must end at."""
    rules = dict.fromkeys(result.rule for result in curves.results if result.error is not None)
    series = [measured_series(curves, rule, "error") for rule in rules]
    sizes = [result.rows for result in curves.results]
    levels = {"good classifier": curves.good_error, "bad classifiers": curves.bad_error}
    if max((max(each.y) for each in series), default=0) > curves.bad_error + 0.02:
        levels["ceiling for bayes"] = entropy(curves.good_error)
    for label, level in levels.items():
        span = [min(sizes), max(sizes)]
        series.append(Series(f"{label}: {level:.3g}", span, [level] * 2, style="theory"))
    return Chart(title, "Rows in the sample", "True error", series, log_x=True)
