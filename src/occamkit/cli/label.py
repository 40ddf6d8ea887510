"""``occamkit label``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from occamkit.cli import output
from occamkit.cli.flags import Explain, Json, Tables, flags_of, takes
from occamkit.cli.output import (
    check_outputs,
    reading_aloud,
    say,
    screen_width,
    show_json,
    with_flags,
)
from occamkit.errors import OccamError, counted
from occamkit.jobs.compare.options import CompareOptions
from occamkit.jobs.label.options import PlanOptions
from occamkit.keywords import Flag, Heading, from_keywords
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

if TYPE_CHECKING:
    from occamkit import Comparison, Selection
    from occamkit.jobs.label.labelling import Labelling

_OUT = "The sheet to write, or to go on with: a .csv or .xlsx file."
_SHOW = "Show only these columns to whoever labels."
_PORT = "The page's port, as for an SSH tunnel.  [default: a free one]"
_NO_USE = ["cost", "label", "positive", "scores"]


@takes(
    flags_of(PlanOptions),
    [
        *flags_of(CompareOptions, "margin", "delta", "accept"),
        *flags_of(ReadOptions, without=_NO_USE),
    ],
)
def label(
    tables: Tables,
    out: Annotated[Path, Flag(_OUT, "SHEET")],
    show: Annotated[list[str] | None, Flag(_SHOW, "COL")] = None,
    serve: Annotated[bool, Flag("Label in a page on this machine, one row at a time.")] = False,
    port: Annotated[int | None, Flag(_PORT, "N", under=Heading.RUNNING)] = None,
    explain: Explain = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Choose the few rows that are worth labelling. Run it again for more, or for the result."""
    from occamkit.jobs.label.labelling import Labelling
    from occamkit.reading.layout.read import expand
    from occamkit.reading.sheets.files import FileStore
    from occamkit.report.labelling import forecast

    if port is not None and not serve:
        raise OccamError(f"{option('port')} goes only with {option('serve')}.")
    if port is not None and not 1 <= port <= 65535:
        raise OccamError(f"{option('port')} must be from 1 to 65535, but is {port}.")
    check_outputs([out], expand(tables))
    plan = from_keywords(PlanOptions, given)
    keywords = {k: v for k, v in given.items() if v is not None and k not in vars(plan)}
    is_new = not out.exists()
    with reading_aloud() as progress:
        keywords["progress"] = progress
        job = Labelling.begin(
            tables, FileStore(out), plan, keywords, out=out, show=show or (), by_hand=not serve
        )
    if is_new:
        for sentence in forecast(job):
            say(sentence)
    if not (waiting := job.session.waiting()):
        _give_result(job.result(), explain, as_json)
    elif serve:
        _give_result(_serve(job, out, port, as_json), explain, as_json)
    else:
        _ask_for(job, out, len(waiting), as_json)


def _serve(
    job: "Labelling", out: Path, port: int | None, as_json: bool
) -> "Comparison | Selection":
    """Until the page has shown the verdict. If it is stopped sooner, no gate has been passed."""
    from occamkit.cli.label_desk import Desk
    from occamkit.cli.label_server import LabelServer
    from occamkit.interrupts import on_stop_signals

    desk = Desk(job)
    signals: list[int] = []
    with on_stop_signals(signals.append), LabelServer(desk, port) as server:
        say(f"Each label is saved in {out} at once. Ctrl-C stops. Open this link to label:")
        say(server.link)
        while desk.found is None and not signals:
            server.handle_request()
    if desk.found is not None:
        return desk.found
    saved = counted(job.session.count().done, "row")
    say(f"Stopped, with the labels of {saved} saved in {out}. Run the same command to go on.")
    if as_json:
        _ask_for(job, out, len(job.session.waiting()), as_json)
    raise SystemExit(128 + signals[0])


def _ask_for(job: "Labelling", out: Path, waiting: int, as_json: bool) -> None:
    from occamkit.report.labelling import request
    from occamkit.report.words import inert, printable

    done, most = job.session.count()
    if as_json:
        show_json(
            {"format": "occamkit.labelling/1", "waiting": waiting, "done": done, "most": most}
        )
    else:
        print(inert(printable(request(job, str(out), waiting))))


def _give_result(found: "Comparison | Selection", explain: bool, as_json: bool) -> None:
    from occamkit.jobs.compare.result import Comparison
    from occamkit.report.comparison import comparison_screen
    from occamkit.report.selection import selection_screen

    if isinstance(found, Comparison):
        found = with_flags(found)
        screen = comparison_screen(found, screen_width(), explain)
    else:
        found = with_flags(found)
        screen = selection_screen(found, screen_width(), explain)
    if as_json:
        show_json(found.to_dict())
    else:
        output.show(screen)
    raise SystemExit(0 if found else 1)
