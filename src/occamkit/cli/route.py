"""``occamkit route``."""

from typing import Any

import occamkit
from occamkit.cli.flags import Explain, Json, Labels, Page, Tables, flags_of, takes
from occamkit.cli.output import command_line, reading_aloud
from occamkit.cli.verdicts import check_page, conclude
from occamkit.jobs.route.options import RouteOptions
from occamkit.reading.options import ReadOptions


@takes(flags_of(RouteOptions), flags_of(ReadOptions, without=["candidates"]))
def route(
    tables: Tables,
    labels: Labels = None,
    html: Page = None,
    explain: Explain = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Which rows may a cheap model answer? Exit with status 1 if none is certified."""
    from occamkit.report.route import route_verdict

    check_page(html, [*tables, labels, given["cost"]])
    with reading_aloud() as progress:
        found = occamkit.route(tables, labels, progress=progress, **given)
    conclude(found, route_verdict, _page, html, explain, as_json)


def _page(found: "occamkit.Route") -> str:
    from occamkit.report.route_page import route_page

    return route_page(found, command_line())
