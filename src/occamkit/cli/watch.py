"""``occamkit watch``."""

from pathlib import Path
from typing import Annotated, Any

import occamkit
from occamkit.cli.flags import Explain, Json, Labels, Page, Tables, flags_of, takes
from occamkit.cli.output import command_line, reading_aloud
from occamkit.cli.verdicts import check_page, conclude
from occamkit.jobs.watch.options import WatchOptions
from occamkit.keywords import Flag
from occamkit.reading.options import ReadOptions

_MODEL = "Apply it, and watch its requirements or error."


@takes(flags_of(WatchOptions), flags_of(ReadOptions, without=["cost"]))
def watch(
    tables: Tables,
    model: Annotated[Path | None, Flag(_MODEL, "MODEL.json")] = None,
    labels: Labels = None,
    html: Page = None,
    explain: Explain = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Has a requirement stopped holding? Exit with status 1 if a growing log shows that."""
    from occamkit.report.watch import watch_verdict

    check_page(html, [*tables, labels, model])
    with reading_aloud() as progress:
        found = occamkit.watch(tables, labels, model=model, progress=progress, **given)
    conclude(found, watch_verdict, _page, html, explain, as_json)


def _page(found: "occamkit.Watch") -> str:
    from occamkit.report.watch_page import watch_page

    return watch_page(found, command_line())
