"""``occamkit compare``."""

from pathlib import Path
from typing import Annotated, Any

import occamkit
from occamkit.cli.flags import Argument, Explain, Json, Labels, Page, People, flags_of, takes
from occamkit.cli.importing import importing
from occamkit.cli.output import (
    check_outputs,
    command_line,
    reading_aloud,
    say,
    screen_width,
    show,
    show_json,
    with_flags,
)
from occamkit.errors import OccamError
from occamkit.jobs.common.options import StreamOptions
from occamkit.jobs.compare.options import CompareOptions
from occamkit.keywords import Flag, Heading
from occamkit.reading.options import ReadOptions
from occamkit.storage import write_files

_TABLES = "One table with --old and --new; or the old one's file or log, then the new one's."


@takes(
    flags_of(CompareOptions), [*flags_of(ReadOptions, without=["cost"]), *flags_of(StreamOptions)]
)
def compare(
    tables: Annotated[list[Path], Argument("TABLE | OLD NEW", _TABLES)],
    labels: Labels = None,
    people: People = None,
    changes: Annotated[
        Path | None, Flag("Write the rows that changed, as CSV.", "FILE", under=Heading.OUTPUT)
    ] = None,
    markdown: Annotated[
        Path | None, Flag("Write a summary for a pull request.", "FILE", under=Heading.OUTPUT)
    ] = None,
    html: Page = None,
    explain: Explain = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Is the new candidate worse than the old one? Exit with status 1 unless it passes."""
    with importing():
        from occamkit.jobs.compare import compare as comparing
        from occamkit.reading.layout.read import expand
        from occamkit.report.comparison import comparison_screen

    check_outputs([changes, markdown, html], expand([*tables, *filter(None, [labels, people])]))
    if changes:
        if given["stream"] or given["scheduler"]:
            raise OccamError("A stream keeps no rows, so it does not go with --changes.")
        given["stream"] = False
    with reading_aloud() as progress:
        found = with_flags(
            comparing.compare(tables, labels, people=people, progress=progress, **given)
        )
    if as_json:
        show_json(found.to_dict())
    else:
        show(comparison_screen(found, screen_width(), explain))
    files = _files(found, changes, markdown, html)
    write_files(files)
    for path in files:
        say(f"Wrote {path}.")
    raise SystemExit(0 if found.passed else 1)


def _files(
    found: "occamkit.Comparison", changes: Path | None, markdown: Path | None, html: Path | None
) -> dict[Path, str]:
    from occamkit.reading.formats.writing import csv_text
    from occamkit.report.comparison_markdown import comparison_markdown

    files = {markdown: comparison_markdown(found)} if markdown else {}
    if changes:
        files[changes] = csv_text(found.changes())
    if html:
        from occamkit.report.comparison_page import comparison_page

        files[html] = comparison_page(found, command_line())
    return files
