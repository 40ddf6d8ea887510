"""``occamkit race``."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from occamkit.cli.flags import Json, Page, flags_of, takes
from occamkit.cli.output import (
    check_outputs,
    command_line,
    say,
    screen_width,
    show,
    show_json,
    with_flags,
)
from occamkit.errors import OccamError
from occamkit.keywords import Flag, from_keywords
from occamkit.racing.options import RaceOptions
from occamkit.spelling import option
from occamkit.storage import write_files
from occamkit.tables.options import FILE_OPTIONS, ReadOptions

if TYPE_CHECKING:
    from occamkit import Race
    from occamkit.racing.running import Progress

_FILE = "A Python file that defines candidates, rows and evaluate."
_RUN = "Gets a name, a candidate and a row as JSON on standard input, and prints a mark."
_REPLAY = "Show what a race would have saved on results that you have."
_STATUS = {"failure": 2, "interrupt": 130}


@takes(after=[*flags_of(RaceOptions), *flags_of(ReadOptions, without=["by", "cost", "candidates"])])
def race(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE.py]", help=_FILE)] = None,
    candidates: Annotated[Path | None, Flag("For --run: the candidates.", "FILE")] = None,
    rows: Annotated[Path | None, Flag("For --run: the examples.", "FILE")] = None,
    run: Annotated[str | None, Flag(_RUN, "COMMAND")] = None,
    replay: Annotated[list[Path] | None, Flag(_REPLAY, "TABLE")] = None,
    report: Annotated[Path | None, Flag("Show the standing in a journal.", "JOURNAL")] = None,
    html: Page = None,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Find and certify the best candidate, and stop calling the others as they fall behind."""
    from occamkit.racing import running
    from occamkit.tables.layout.read import expand

    options, reading = from_keywords(RaceOptions, given), from_keywords(ReadOptions, given)
    forms = sum(each is not None for each in (file, run, replay, report))
    if forms != 1 or len({each is None for each in (candidates, rows, run)}) > 1:
        raise OccamError(
            "Give one of: a Python file; --candidates, --rows and --run; --replay; or --report."
        )
    inputs = [*filter(None, (file, candidates, rows, report)), *expand(replay or [])]
    check_outputs([options.journal, html], inputs)
    if replay is None:
        _refuse_unused(reading, "is for --replay", FILE_OPTIONS if run else ())
    if report is not None:
        _refuse_unused(options, "is fixed by the journal", ("accept",))
        found = running.report(report, options.accept)
    elif replay is not None:
        from occamkit.racing.replay import replay as replayed

        if options.journal is not None:
            raise OccamError("A replay makes no calls, so it needs no --journal.")
        found = replayed(replay, reading, options)
    else:
        with ExitStack() as stack:
            stack.enter_context(_output_aside())
            if candidates and rows and run is not None:
                from occamkit.racing.command import Command, read_candidates, read_rows

                evaluate = stack.enter_context(closing(Command(run, options.timeout)))
                entries = read_candidates(candidates, reading), read_rows(rows, reading)
                found = running.run(
                    *entries,
                    evaluate,
                    replace(options, timeout=None),
                    stack.enter_context(_watch()),
                )
            else:
                from occamkit.racing.script import load_script

                script = load_script(file or Path())
                found = running.run(*script, options, stack.enter_context(_watch()))
    _present(with_flags(found), html, as_json, options.journal)


def _refuse_unused(record: Any, why: str, allowed: tuple[str, ...]) -> None:
    for each in fields(record):
        if getattr(record, each.name) != each.default and each.name not in allowed:
            raise OccamError(f"{option(each.name)} {why}, so leave it out.")


def _present(found: "Race", html: Path | None, as_json: bool, journal: Path | None) -> None:
    if as_json:
        show_json(found.to_dict())
    else:
        from occamkit.report.race import race_screen

        show(race_screen(found, screen_width()))
    if found.cause:
        say(f"Error: {found.cause}")
    if journal and found.stopped in _STATUS:
        say(f"{journal} has every result so far. Run the same command to go on.")
    if html:
        from occamkit.report.race_page import race_page

        write_files({html: race_page(found, command_line())})
        say(f"Wrote {html}.")
    raise typer.Exit(_STATUS.get(found.stopped or "", 0))


@contextmanager
def _output_aside() -> Iterator[None]:
    """The user's code may print, and so may the programs that it starts."""
    with ExitStack() as stack:
        with suppress(OSError):  # Either may be closed.
            stack.callback(os.close, kept := os.dup(1))
            stack.callback(os.dup2, kept, 1)
            os.dup2(2, 1)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


@contextmanager
def _watch() -> Iterator[Callable[["Progress"], None]]:
    """A live table on a terminal. Elsewhere, a line for each tenth of the rows or of the field."""
    from occamkit.report.race_live import leader_line, live_table

    latest: list[Progress] = []
    said: set[tuple[int, int]] = set()

    def line(progress: "Progress") -> None:
        (count, length), standing = progress.marks.known.shape, progress.standing
        stage = 10 * standing.rows // length, 10 * len(standing.running) // count
        if standing.rows and stage not in said:
            said.add(stage)
            say(leader_line(progress))

    def remember(progress: "Progress") -> None:
        latest[:] = [progress]

    if not sys.stderr.isatty():
        yield line
        return
    from rich.console import Console
    from rich.live import Live

    with Live(
        console=Console(stderr=True),
        transient=True,
        get_renderable=lambda: live_table(latest[0], screen_width()) if latest else "",
    ):
        yield remember
