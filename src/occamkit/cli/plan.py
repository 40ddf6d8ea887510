"""``occamkit plan``."""

from typing import Annotated

import occamkit
from occamkit.cli.flags import Json
from occamkit.cli.output import show_json
from occamkit.errors import counted, large
from occamkit.keywords import Delta, Flag
from occamkit.report.units import UP, Units
from occamkit.report.words import confidence, percent, percent_up

_MARGIN = "How far above the observed error the bound may lie, or compare's margin."
_DIFFER = "Plan for compare: the share of rows on which old and new differ."


def plan(
    margin: Annotated[float | None, Flag(_MARGIN, "P")] = None,
    rows: Annotated[int | None, Flag("The rows that you have, to find their margin.", "N")] = None,
    error: Annotated[
        float, Flag("The error that you expect; 0.5 needs about the most rows.", "P")
    ] = 0.5,
    differ: Annotated[float | None, Flag(_DIFFER, "P")] = None,
    tried: Annotated[str, Flag("How many candidates you will try.", "N")] = "1",
    delta: Delta = 0.05,
    as_json: Json = False,
) -> None:
    """Say how many rows a certificate or a comparison needs, or what your rows allow."""
    from occamkit.jobs.select.planning import Plan

    found = occamkit.plan(margin, error=error, tried=tried, delta=delta, rows=rows, differ=differ)
    if as_json:
        show_json(found.to_dict())
        return
    size = counted(found.rows, "independent row")
    sure = confidence(delta)
    print(f"{'Label' if rows is None else 'You have'} {size}, each marked right or wrong.")
    if isinstance(found, Plan):
        who = "your one candidate" if found.tried == 1 else f"the best of {large(found.tried)}"
        print(f"If {who} errs on {percent(error)} of them, its true error will be")
        print(f"certified at most {percent_up(found.upper)} with {sure} confidence.")
        return
    points = Units(None).stated(margin) if margin else Units(None).amount(found.margin, UP)
    differ_on = f"differ on {percent(found.differ)} of the rows"
    print(f"If old and new are truly as good, and {differ_on}, the new one")
    print(f"passes a margin of {points} about four times in five, at {sure} confidence.")
    if found.tried > 1:
        share = f"--delta {delta / found.tried:.6g}"
        print(f"That pays for {large(found.tried)} tries, if you run each with {share}.")
