"""``occamkit fit``."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from occamkit.cli.flags import Explain, Json, Page, Table, flags_of, takes
from occamkit.cli.gates import RequireBelow, check_limit, is_below
from occamkit.cli.output import (
    check_outputs,
    command_line,
    progress_bar,
    say,
    say_compiling,
    screen_width,
    show,
    show_json,
    with_flags,
)
from occamkit.interrupts import on_interrupt
from occamkit.keywords import Accept, Cores, Flag, Heading, Scheduler, from_keywords
from occamkit.models.options import FitOptions
from occamkit.reading.options import FILE_OPTIONS, DataOptions
from occamkit.sharing import shareable
from occamkit.storage import write_files

_READING = ("group", "ignore", "categorical", "exact_labels", "missing", "time", "date_order")
_BY = "Also certify each value of this column, and the gaps between them."


@takes(flags_of(FitOptions), flags_of(DataOptions, *_READING, *FILE_OPTIONS))
def fit(
    table: Table,
    label: Annotated[str | None, Flag("The column to predict.", "COL")] = None,
    by: Annotated[str | None, Flag(_BY, "COL")] = None,
    require_below: RequireBelow = None,
    time_limit: Annotated[
        float | None, Flag("Then take the best tree so far.", "SECONDS", under=Heading.RUNNING)
    ] = None,
    out: Annotated[Path | None, Flag("Save the model as JSON.", "FILE")] = None,
    html: Page = None,
    accept: Accept = (),
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    explain: Explain = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Learn a small tree or scorecard that carries its own certificate."""
    from occamkit.models import fit as fitting
    from occamkit.models.gathering import read_data
    from occamkit.models.kinds import kind_of
    from occamkit.models.refits import disagreements
    from occamkit.models.storing import model_text
    from occamkit.report.model import fit_screen
    from occamkit.workers import connected

    options = from_keywords(FitOptions, given)
    check_limit(require_below)
    check_outputs([out, html], [table])
    with connected(jobs, fitting.usable(scheduler, options, say)) as workers:
        limits = fitting.SearchLimits(workers, time_limit)
        with progress_bar("Reading") as progress:
            keywords = {
                **given,
                "label": label,
                "by": by,
                "progress": progress,
                "positive": None,
                "accept": accept,
            }
            data = read_data(table, from_keywords(DataOptions, keywords))
        kind = kind_of(options)
        kind.load(len(data.classes), say_compiling)
        with on_interrupt(limits.stop.set) if kind.can_stop else nullcontext():
            model = shareable(with_flags(fitting.fit(data, options, limits, accept or ())), table)
        if as_json:
            show_json(model.to_dict())
        else:
            show(fit_screen(model, screen_width(), explain))
        if out:  # Before the page, whose refits may take a minute.
            _write(out, model_text(model))
        if html:
            from occamkit.report.model_page import model_page

            with on_interrupt(limits.stop.set):
                refits = disagreements(model, data, limits)
            _write(html, model_page(model, refits, command_line()))
    raise SystemExit(
        0 if is_below(require_below, model.certificate) and not model.has_failed else 1
    )


def _write(path: Path, text: str) -> None:
    write_files({path: text})
    say(f"Wrote {path}.")
