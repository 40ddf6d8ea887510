"""The command line: parse, call, print. Commands import their job only when they run."""

import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Annotated

import typer

from occamkit.cli import lab
from occamkit.cli.compare import compare
from occamkit.cli.demo import demo
from occamkit.cli.fit import fit
from occamkit.cli.flags import add_commands
from occamkit.cli.label import label
from occamkit.cli.model import predict, sql
from occamkit.cli.output import say
from occamkit.cli.plan import plan
from occamkit.cli.race import race
from occamkit.cli.route import route
from occamkit.cli.select import select, with_bare_flags
from occamkit.cli.streams import guarded
from occamkit.cli.verify import verify
from occamkit.cli.vote import vote
from occamkit.cli.watch import watch
from occamkit.errors import OccamError
from occamkit.version import __version__

_CLOSED_PIPE = 141  # What a shell reports for a program that SIGPIPE ended.

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
add_commands(app, select, compare, label, race, route, watch, plan, vote)
add_commands(app, fit, predict, verify, sql, demo)
app.add_typer(lab.app, name="lab")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"occamkit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Pick the best of many classifiers and certify its true error.

    Exit status: 0 done, 1 a requested check failed, 2 bad input or a failed write.
    """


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
