"""``occamkit plan``."""

from typing import Annotated

import occamkit
from occamkit.cli.flags import Json
from occamkit.cli.output import show_json
from occamkit.errors import counted, large
from occamkit.keywords import Delta, Flag
from occamkit.report.words import confidence, percent, percent_up


def plan(
    margin: Annotated[float, Flag("How far above the observed error the bound may lie.", "P")],
    error: Annotated[
        float, Flag("The error that you expect; 0.5 needs about the most rows.", "P")
    ] = 0.5,
    tried: Annotated[str, Flag("How many candidates you will try.", "N")] = "1",
    delta: Delta = 0.05,
    as_json: Json = False,
) -> None:
    """Say how many rows to label for a wanted margin."""
    found = occamkit.plan(margin, error=error, tried=tried, delta=delta)
    if as_json:
        show_json(found.to_dict())
        return
    who = "your one candidate" if found.tried == 1 else f"the best of {large(found.tried)}"
    print(f"Label {counted(found.rows, 'independent row')}, each marked right or wrong.")
    print(f"If {who} errs on {percent(error)} of them, its true error will be")
    print(f"certified at most {percent_up(found.upper)} with {confidence(delta)} confidence.")
