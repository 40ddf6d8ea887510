"""``occamkit race``."""

import atexit
import secrets
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, NoReturn

from occamkit.cli.flags import Argument, Explain, Json, Page, flags_of, takes
from occamkit.cli.output import (
    check_outputs,
    command_line,
    say,
    screen_width,
    show,
    show_json,
    with_flags,
)
from occamkit.cli.race_screen import output_aside, watching
from occamkit.errors import OccamError
from occamkit.jobs.race.command_words import names_file
from occamkit.jobs.race.options import RaceOptions
from occamkit.keywords import Flag, from_keywords
from occamkit.reading.options import FILE_OPTIONS, ReadOptions
from occamkit.spelling import option
from occamkit.storage import check_folder, write_files

if TYPE_CHECKING:
    from occamkit import Race
    from occamkit.jobs.race.calling import Host
    from occamkit.jobs.race.entries import Entries
    from occamkit.jobs.race.running import Progress
    from occamkit.jobs.race.stopping import StopRequest

_FILE = "A Python file that defines candidates, rows and evaluate."
_CANDIDATES = (
    "For --run: a JSON object from names to anything, a .txt with a name on each line, or a table "
    "with a column 'name'."
)
_ROWS = "For --run: a table, or a .txt with a row on each line. Cells of CSV or xlsx are text."
_REPORT = "Show the standing in a journal, even while its race runs."
_RUN = "Gets a name, a candidate and a row as JSON on standard input, and prints a mark."
_REPLAY = "Show what a race would have saved on results that you have."


class _Outputs(NamedTuple):
    html: Path | None
    explain: bool
    as_json: bool


class _Job(NamedTuple):
    """What to race. ``evaluate`` is a Python function, or a command line."""

    candidates: "Entries"
    rows: "Entries"
    evaluate: Callable[[Any, Any], Any] | str


@takes(after=[*flags_of(RaceOptions), *flags_of(ReadOptions, without=["by", "cost", "candidates"])])
def race(
    file: Annotated[Path | None, Argument("[FILE.py]", _FILE)] = None,
    candidates: Annotated[Path | None, Flag(_CANDIDATES, "FILE")] = None,
    rows: Annotated[Path | None, Flag(_ROWS, "FILE")] = None,
    run: Annotated[str | None, Flag(_RUN, "COMMAND")] = None,
    replay: Annotated[list[Path] | None, Flag(_REPLAY, "TABLE")] = None,
    report: Annotated[Path | None, Flag(_REPORT, "JOURNAL")] = None,
    html: Page = None,
    explain: Explain = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Find and certify the best candidate, and stop calling the others as they fall behind."""
    from occamkit.jobs.race import running
    from occamkit.reading.layout.read import expand

    options = from_keywords(RaceOptions, given)
    reading = from_keywords(ReadOptions, given)
    forms = sum(each is not None for each in (file, run, replay, report))
    if forms != 1 or len({each is None for each in (candidates, rows, run)}) > 1:
        raise OccamError(
            "Give one of: a Python file; --candidates, --rows and --run; --replay; or --report."
        )
    inputs = [*filter(None, (file, candidates, rows, report)), *expand(replay or [])]
    check_outputs([html], inputs, options.journal)
    for path in filter(None, [html, options.journal]):
        if run is not None and names_file(run, path):
            raise OccamError(f"Writing {path} would overwrite a file that --run names.")
    outputs = _Outputs(html, explain, as_json)
    if replay is not None:
        _present(_replayed(replay, reading, options), outputs)
    _refuse_unused(reading, "is for --replay", ("accept", *(FILE_OPTIONS if run else ())))
    if report is not None:
        _refuse_unused(options, "is fixed by the journal", ("accept",))
        _present(running.report(report, options.accept), outputs)
    if candidates and rows and run is not None:
        _make_calls(_from_files(candidates, rows, run, reading), options, outputs)
    _make_calls(_from_script(file or Path()), options, outputs)


def _refuse_unused(record: Any, why: str, allowed: tuple[str, ...]) -> None:
    for each in fields(record):
        if getattr(record, each.name) != each.default and each.name not in allowed:
            raise OccamError(f"{option(each.name)} {why}, so leave it out.")


def _replayed(tables: list[Path], reading: ReadOptions, options: RaceOptions) -> "Race":
    from occamkit.jobs.race.replay import replay

    for name in "journal", "rate":
        if getattr(options, name) is not None:
            raise OccamError(f"A replay makes no calls, so it needs no {option(name)}.")
    return replay(tables, reading, options)


def _from_files(candidates: Path, rows: Path, line: str, reading: ReadOptions) -> _Job:
    from occamkit.jobs.race.files import read_candidates, read_rows

    return _Job(read_candidates(candidates, reading), read_rows(rows, reading), line)


def _from_script(file: Path) -> _Job:
    from occamkit.jobs.race.processes import end_descendants
    from occamkit.jobs.race.script import load_script

    atexit.register(end_descendants)  # First, so that it runs after the file's own clean-up.
    with output_aside():
        return _Job(*load_script(file))


def _make_calls(job: _Job, options: RaceOptions, outputs: _Outputs) -> NoReturn:
    """It listens for signals to the very end, since they often come twice."""
    from occamkit.jobs.race.calling import Host

    host = Host(say=_say_if_heard, sheltered=isinstance(job.evaluate, str))
    journal = options.journal or _new_journal()
    is_new = options.journal is None
    with host.stop.listening(witness=not host.sheltered):
        found, error = _outcome(job, replace(options, journal=journal), host, is_new)
        try:
            if found:
                _show(found, outputs)
        finally:
            if error:
                say(f"Error: {error}")
            if journal.exists() and not (found and found.finished):
                how = f", with --journal {journal}," if is_new else ""
                say(f"{journal} has the results so far. Run the same command{how} to go on.")
    raise SystemExit(2 if error else _status(found, host.stop))


def _outcome(
    job: _Job, options: RaceOptions, host: "Host", new_journal: bool
) -> tuple["Race | None", str | None]:
    """The race so far, if it has a whole row, and the error that stopped it, if one did."""
    from occamkit.jobs.race.command import Command
    from occamkit.jobs.race.ledger import Failure
    from occamkit.jobs.race.running import run

    with ExitStack() as stack:
        stack.enter_context(output_aside())
        show_progress = stack.enter_context(watching(host.stop))
        evaluate = job.evaluate
        if isinstance(evaluate, str):
            evaluate = stack.enter_context(closing(Command(evaluate, options.timeout)))
            options = replace(options, timeout=None)  # A command keeps its own time.

        def watch(progress: "Progress") -> None:
            if new_journal and not progress.marks.calls:
                say(f"Keeping every result in {options.journal}.")
            show_progress(progress)

        try:
            found = run(job.candidates, job.rows, evaluate, options, watch, host=host)
        except Failure as failure:
            return failure.result, failure.wording
        except KeyboardInterrupt:
            return None, None
    return found, found.cause


def _new_journal() -> Path:
    """Races that start in the same second get names of their own."""
    path = Path(f"race-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.db")
    try:
        check_folder(path)
    except OccamError as error:
        raise OccamError(f"{error} Name a journal in another folder, with --journal.") from None
    return path


def _say_if_heard(message: str) -> None:
    with suppress(OSError):  # The terminal may have been closed.
        say(message)


def _status(found: "Race | None", stop: "StopRequest | None" = None) -> int:
    """After a signal, it is what a shell reports for a program that the signal ended."""
    if found is not None and found.stopped != "interrupt":
        return 0
    return 128 + (stop.signals[0] if stop and stop.signals else signal.SIGINT)


def _present(found: "Race", outputs: _Outputs) -> NoReturn:
    _show(found, outputs)
    raise SystemExit(_status(found))


def _show(found: "Race", outputs: _Outputs) -> None:
    found = with_flags(found)
    if outputs.as_json:
        show_json(found.to_dict())
    else:
        from occamkit.report.race import race_screen

        show(race_screen(found, screen_width(), outputs.explain))
    if outputs.html:
        from occamkit.report.race_page import race_page

        write_files({outputs.html: race_page(found, command_line())})
        say(f"Wrote {outputs.html}.")
