"""``occamkit fit``."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from occamkit.cli.flags import Json, Page, Table, flags_of, takes
from occamkit.cli.output import (
    check_outputs,
    command_line,
    progress_bar,
    say,
    say_compiling,
    show,
    show_json,
    with_flags,
)
from occamkit.keywords import Accept, Cores, Flag, Scheduler, from_keywords
from occamkit.notes import ranked
from occamkit.storage import write_files
from occamkit.tables.options import FILE_OPTIONS, ReadOptions
from occamkit.trees.options import TreeOptions


@takes(flags_of(TreeOptions), flags_of(ReadOptions, "ignore", "exact_labels", *FILE_OPTIONS))
def fit(
    table: Table,
    label: Annotated[str | None, Flag("The column to predict.", "COL")] = None,
    categorical: Annotated[list[str] | None, Flag("Treat these as categories.", "COL")] = None,
    time_limit: Annotated[float | None, Flag("Then take the best tree so far.", "SECONDS")] = None,
    out: Annotated[Path | None, Flag("Save the model as JSON.", "FILE")] = None,
    html: Page = None,
    accept: Accept = (),
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Learn a small optimal tree that carries its own certificate."""
    from occamkit.report.tree import tree_screen
    from occamkit.trees import fit as fitting
    from occamkit.trees.data import read_data
    from occamkit.trees.methods import method_of
    from occamkit.trees.storing import model_text
    from occamkit.workers import connected

    options = from_keywords(TreeOptions, given)
    check_outputs([out, html], [table])
    with connected(jobs, fitting.usable(scheduler, options, say)) as workers:
        limits = fitting.Limits(workers, time_limit)
        with progress_bar("Reading") as progress:
            reading = from_keywords(ReadOptions, {**given, "label": label, "progress": progress})
            data = read_data(table, reading, categorical or ())
        method = method_of(options)
        method.load(say_compiling)
        with _on_interrupt(limits.stop.set) if method.can_stop else nullcontext():
            model = fitting.fit(data, options, limits)

    model = with_flags(replace(model, warnings=ranked(model.warnings, accept or ())))
    if as_json:
        show_json(model.to_dict())
    else:
        show(tree_screen(model))
    files = {out: model_text(model)} if out else {}
    if html:
        from occamkit.report.tree_page import tree_page

        files[html] = tree_page(model, command_line())
    write_files(files)
    for path in files:
        say(f"Wrote {path}.")


@contextmanager
def _on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C ends the search and keeps its result. A second one ends the program."""

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        action()

    before = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
