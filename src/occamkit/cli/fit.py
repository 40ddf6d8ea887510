"""``occamkit fit``."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from occamkit.cli.output import (
    DeltaFlag,
    JobsFlag,
    JsonFlag,
    SchedulerFlag,
    SeedFlag,
    check_outputs,
    command_line,
    progress_bar,
    say,
    say_compiling,
    show,
    show_json,
    with_flags,
)
from occamkit.cli.reading_flags import DIALECT_FLAGS, reads
from occamkit.storage import write_files
from occamkit.tables.options import ReadOptions
from occamkit.theory.rules import RULES


@reads("ignore", "exact_labels", *DIALECT_FLAGS)
def fit(
    table: Annotated[Path, Argument(metavar="TABLE", help="A row per example; - is stdin.")],
    label: Annotated[str | None, Option(metavar="COL", help="The column to predict.")] = None,
    depth: Annotated[
        int, Option(metavar="N", help="The most questions on a path: exact to 4, at most 12.")
    ] = 3,
    rule: Annotated[
        str | None,
        Option(metavar="NAME", help=f"How to pick: {', '.join(RULES)}.  [default: bound]"),
    ] = None,
    certify: Annotated[
        str,
        Option(metavar="WAY", help="learned, code, or holdout:0.3 to test on that share of rows."),
    ] = "learned",
    vote: Annotated[
        str | None, Option(metavar="NAME", help="Let all trees vote: bayes, gibbs or safe.")
    ] = None,
    leaf_noise: Annotated[
        bool, Option("--leaf-noise", help="Give each leaf its own noise rate, and probabilities.")
    ] = False,
    leaf_code: Annotated[
        str | None,
        Option(metavar="NAME", help="For --leaf-noise: wallace-patrick[:ALPHA] or quinlan-rivest."),
    ] = None,
    delta: DeltaFlag = 0.05,
    tried: Annotated[
        str, Option(metavar="N", help="How many depths, seeds or options you try in all.")
    ] = "1",
    categorical: Annotated[
        list[str] | None, Option(metavar="COL", help="Treat these columns as categories.")
    ] = None,
    thresholds: Annotated[
        int | None, Option(metavar="N", help="The most per column.  [default: 4 to 32, by size]")
    ] = None,
    look_ahead: Annotated[
        bool, Option("--look-ahead", help="A quick search that is not exact.")
    ] = False,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Then take the best tree so far.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the model as JSON.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a page to share.")] = None,
    seed: SeedFlag = 0,
    jobs: JobsFlag = -1,
    scheduler: SchedulerFlag = None,
    as_json: JsonFlag = False,
    **reading: Any,
) -> None:
    """Learn a small optimal tree that carries its own certificate."""
    from occamkit.report.tree import tree_screen
    from occamkit.theory.priors import parse_count
    from occamkit.trees import fit as fitting
    from occamkit.trees.data import read_data
    from occamkit.trees.methods import method_of
    from occamkit.trees.options import TreeOptions, rule_or_default
    from occamkit.trees.storing import model_text
    from occamkit.workers import connected

    looks = parse_count(tried, "--tried", 990)
    rule = rule_or_default(rule, leaf_noise)
    options = TreeOptions(
        depth,
        rule,
        certify,
        delta,
        looks,
        seed,
        thresholds,
        look_ahead,
        vote,
        leaf_noise,
        leaf_code,
    )
    check_outputs([out, html], [table])
    with connected(jobs, fitting.usable(scheduler, options, say)) as workers:
        limits = fitting.Limits(workers, time_limit)
        with progress_bar("Reading") as progress:
            data = read_data(
                table, ReadOptions.of(label=label, progress=progress, **reading), categorical or ()
            )
        method = method_of(options)
        method.load(say_compiling)
        with _on_interrupt(limits.stop.set) if method.can_stop else nullcontext():
            model = fitting.fit(data, options, limits)

    model = with_flags(model)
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
