"""``occamkit select``."""

import hashlib
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import occamkit
from occamkit.cli import selecting_flags as shared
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
    screen_width,
    show,
    show_json,
    with_flags,
)
from occamkit.cli.reading_flags import OUTCOME_FLAGS, reads
from occamkit.errors import OccamError
from occamkit.report.words import percent_up
from occamkit.storage import write_files
from occamkit.theory.rules import RULES


@reads(*OUTCOME_FLAGS, "group", "scores", "positive")
def select(
    tables: shared.Tables,
    rule: Annotated[
        str, Option(metavar="NAME", help=f"How to pick: {', '.join(RULES)}.")
    ] = "bound",
    penalty: shared.Penalty = 1.0,
    prior: shared.Prior = "uniform",
    bits: shared.Bits = None,
    tried: shared.Tried = None,
    noise: shared.Noise = "half",
    delta: DeltaFlag = 0.05,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="A candidate that the winner should beat.")
    ] = None,
    certify_on: shared.CertifyOn = None,
    ids_restart: shared.IdsRestart = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a page to share.")] = None,
    stream: Annotated[
        bool | None,
        Option("--stream/--no-stream", help="Read the table in pieces.  [default: if very large]"),
    ] = None,
    jobs: JobsFlag = -1,
    scheduler: SchedulerFlag = None,
    seed: SeedFlag = 0,
    require_below: Annotated[
        float | None,
        Option(
            metavar="ERROR", help="Exit with status 1 unless the certified error is below this."
        ),
    ] = None,
    as_json: JsonFlag = False,
    **reading: Any,
) -> None:
    """Pick a candidate from a table and certify its true error."""
    if require_below is not None and not 0 < require_below <= 1:
        raise OccamError(
            f"--require-below is an error rate above 0 and at most 1, but is {require_below:g}. "
            "For 20%, write 0.2."
        )
    with progress_bar("Reading") as progress, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: say(getattr(message, "wording", str(message)))
        found = occamkit.select(
            tables,
            rule=rule,
            penalty=penalty,
            prior=prior,
            bits=bits,
            tried=tried,
            noise=noise,
            delta=delta,
            baseline=baseline,
            certify_on=certify_on or None,
            ids_restart=ids_restart,
            seed=seed,
            stream=stream,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            **reading,
        )
    found = with_flags(found)
    if html:
        _write_page(html, found, [*tables, *(certify_on or ()), *([bits] if bits else ())])
    if as_json:
        show_json(found.to_dict())
    else:
        from occamkit.report.selection import selection_screen

        show(selection_screen(found, screen_width()))
    if require_below is not None:
        passed = found.certificate.upper < require_below
        say(
            f"{'Passed' if passed else 'Failed'}: the certified error, "
            f"{percent_up(found.certificate.upper)}, is {'' if passed else 'not '}below "
            f"{require_below * 100:.10g}%."
        )
        raise typer.Exit(0 if passed else 1)


def _write_page(page: Path, found: "occamkit.Selection", inputs: list[Path]) -> None:
    from occamkit.report.selection_page import selection_page
    from occamkit.tables.layout.read import expand

    files = [path for path in expand(inputs) if path.is_file()]
    check_outputs([page], files)
    hashes = {}
    for path in files:
        with path.open("rb") as file:
            hashes[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    write_files({page: selection_page(found, command_line(), hashes)})
    say(f"Wrote {page}.")
