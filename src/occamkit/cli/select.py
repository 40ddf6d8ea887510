"""``occamkit select``."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import occamkit
from occamkit.cli.flags import Json, Labels, Page, People, Tables, flags_of, takes
from occamkit.cli.gates import RequireBelow, check_limit, is_below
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
from occamkit.jobs.select.options import SelectOptions
from occamkit.keywords import Flag, Heading
from occamkit.reading.options import ReadOptions
from occamkit.sharing import without_folders
from occamkit.storage import write_files


@takes([*flags_of(SelectOptions), *flags_of(StreamOptions)], flags_of(ReadOptions))
def select(
    tables: Tables,
    labels: Labels = None,
    people: People = None,
    html: Page = None,
    markdown: Annotated[
        Path | None,
        Flag("Write the leaderboard as Markdown. It implies --all.", "FILE", under=Heading.OUTPUT),
    ] = None,
    explain: Annotated[
        bool, Flag("List every assumption, the bits, and each rule's pick.", under=Heading.OUTPUT)
    ] = False,
    require_below: RequireBelow = None,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Pick a candidate from a table and certify its true accuracy, recall or other measure."""
    with importing():
        from occamkit.jobs.select import select as selecting
        from occamkit.reading.layout.read import expand
        from occamkit.report.selection import selection_screen

    check_limit(require_below)
    if require_below is not None and given.get("scale") is not None:
        raise OccamError(
            "--require-below is about a rate of errors, so it does not go with --scale. To gate on "
            "ratings, use occamkit compare."
        )
    inputs = [
        *tables,
        *(given.get("certify_on") or ()),
        *filter(None, [given.get("bits"), labels, people]),
    ]
    inputs += [path for path in [Path(given.get("cost") or "")] if path.is_file()]
    files = expand(inputs) if html or markdown else []
    check_outputs([html, markdown], files)
    given["all"] = given.get("all") or markdown is not None
    with reading_aloud() as progress:
        found = with_flags(
            selecting.select(tables, labels, people=people, progress=progress, **given)
        )
    written = {markdown: _markdown(found)} if markdown else {}
    if html:
        written[html] = _page(found, [path for path in files if path.is_file()], inputs, explain)
    write_files(written)
    for path in written:
        say(f"Wrote {path}.")
    if as_json:
        show_json(found.to_dict())
    else:
        show(selection_screen(found, screen_width(), explain))
    where = " on an average row" if found.slices else ""
    passed = is_below(require_below, found.certificate, where)
    if require_below is not None and found.baseline is not None:
        say("This gate does not ask whether the baseline is beaten. See occamkit compare.")
    raise SystemExit(0 if passed and (found.requirements is None or found.requirements.met) else 1)


def _markdown(found: "occamkit.Selection") -> str:
    from occamkit.report.selection_markdown import selection_markdown

    return selection_markdown(found)


def _page(found: "occamkit.Selection", files: list[Path], given: list[Path], explain: bool) -> str:
    from occamkit.report.selection_page import selection_page

    hashes: dict[str, str] = {}
    for path in files:
        with path.open("rb") as file:
            name = without_folders(str(path), given)
            if name in hashes:
                name += f" ({len(hashes) + 1})"
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return selection_page(found, command_line(), hashes, explain)
