"""The results of ``lab run``, for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from occamkit.errors import counted
from occamkit.lab.curves import Curves

_ENOUGH_TRIALS = 10
_MEASURES = {
    "error": "True error",
    "p_good": "Picks the good",
    "good_posterior": "Good's posterior",
    "log_loss": "Log loss",
}


def curves_screen(curves: Curves) -> Group:
    family = "infinitely many" if curves.classifiers is None else curves.classifiers
    setting = (
        f"Of {family} classifiers, one good one errs {curves.good_error:.4g} and the others "
        f"{curves.bad_error:.4g}. Prior {curves.prior}, noise prior {curves.noise}, "
        f"penalty {curves.penalty}."
    )
    legend = "Means over the trials, ± one standard error. The picks are simulated exactly"
    votes = [result for result in curves.results if not result.exact]
    absent = list(dict.fromkeys(result.rule for result in votes if result.error is None))
    shown = list(dict.fromkeys(result.rule for result in votes if result.error is not None))
    if absent:
        legend += f"; {' and '.join(absent)} {'do' if absent[1:] else 'does'} not apply"
        legend += ", because this penalty leaves the prior no finite sum"
    if shown:
        legend += f"; {', '.join(shown)} (~) {'are' if shown[1:] else 'is'} approximate"
    legend += ". Log loss is in bits."
    rates = [
        f"{_mean(r.rate, r.rate_se)} at {counted(r.rows, 'row')}"
        for r in votes
        if r.rate is not None
    ]
    if rates:
        legend += f" The mean learning rate of safe is {', '.join(rates)}."
    heading = Group(Text(setting), Text(_verdict(curves), style="bold"), Text())
    table = means_table(curves.to_dict()["results"], _MEASURES)
    return Group(heading, table, Text(), Text(legend))


def _verdict(curves: Curves) -> str:
    rows = max(result.rows for result in curves.results)
    gap = curves.bad_error - curves.good_error
    if gap < 1e-12:
        return "All the classifiers are equally good, so no pick can be wrong."
    groups: dict[str, list[str]] = {"fools": [], "sometimes fools": [], "does not fool": []}
    for result in curves.results:
        if result.rows == rows and result.error is not None:
            lost = (result.error - curves.good_error) / gap
            groups[list(groups)[(lost < 0.9) + (lost < 0.1)]].append(result.rule)
    said = [f"{name} {', '.join(rules)}" for name, rules in groups.items() if rules]
    sentence = f"With {counted(rows, 'row')}, luck {'; it '.join(said)}."
    if curves.results[-1].trials < _ENOUGH_TRIALS:
        sentence += " So few trials may mislead."
    return sentence


def means_table(results: Sequence[Mapping[str, Any]], headings: Mapping[str, str]) -> Table:
    """Results as ``--json`` gives them. A rule that is not simulated exactly is marked."""
    table = Table(box=None, pad_edge=False, header_style="bold", collapse_padding=True)
    table.add_column("Rows (trials)", justify="right")
    table.add_column("Rule")
    for heading in headings.values():
        table.add_column(heading, justify="right")
    previous = None
    for result in results:
        size = "" if result["rows"] == previous else f"{result['rows']:,} ({result['trials']:,})"
        rule = result["rule"] + ("" if result.get("exact", True) else "~")
        table.add_row(size, rule, *(_mean(result[name], result[f"{name}_se"]) for name in headings))
        previous = result["rows"]
    return table


def _mean(mean: float | None, se: float | None) -> str:
    if mean is None:
        return ""
    digits = 3 if abs(mean) < 10 else 1
    return f"{mean:.{digits}f}" + ("" if se is None else f" ±{se:.{digits}f}")
