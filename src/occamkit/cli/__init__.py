"""The command line: parse, call, print. Commands import their job only when they run."""

import sys
from contextlib import redirect_stderr, redirect_stdout

from occamkit.cli.bare_flags import with_bare_flags
from occamkit.cli.commands import app
from occamkit.cli.output import say
from occamkit.cli.streams import guarded
from occamkit.errors import OccamError

_CLOSED_PIPE = 141  # What a shell reports for a program that SIGPIPE ended.


def main() -> None:
    lost: list[OSError] = []
    with redirect_stdout(guarded(sys.stdout, lost)), redirect_stderr(guarded(sys.stderr, [])):
        status = _run()
        sys.stdout.flush()
        if lost and isinstance(lost[0], BrokenPipeError):  # As in '| head', which is no fault.
            status = status or _CLOSED_PIPE
        elif lost:
            say(f"Error: Cannot write to standard output: {lost[0].strerror}.")
            status = 2
    sys.exit(status)


def _run() -> int | str | None:
    try:
        app(with_bare_flags(sys.argv[1:]), prog_name="occamkit")
    except SystemExit as stop:
        return stop.code
    except OccamError as error:
        lead = "Error" if error.code is None else f"Refused ({error.code})"
        say(f"{lead}: {error.wording}")
        return 2
    except OSError as error:  # Such as a library's temporary file on a full disk.
        place = f": {error.filename}" if error.filename else ""
        say(f"Error: {str(error.strerror or error).removesuffix('.')}{place}.")
        return 2
    return 0
