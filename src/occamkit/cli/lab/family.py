"""``occamkit lab family``."""

import runpy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from occamkit.cli import selecting_flags as shared
from occamkit.cli.lab.shared import (
    PlotFlag,
    RowsFlag,
    RulesFlag,
    TrialsFlag,
    parse_rules,
    parse_sizes,
    present,
)
from occamkit.cli.output import DeltaFlag, JobsFlag, JsonFlag, SchedulerFlag, SeedFlag
from occamkit.cli.reading_flags import OUTCOME_FLAGS, reads
from occamkit.errors import OccamError
from occamkit.workers import Jobs

if TYPE_CHECKING:
    from occamkit.lab import Study

_SOURCE = "A table of predictions to resample, or a .py file to run: see the manual."


@reads(*OUTCOME_FLAGS)
def family(
    source: Annotated[Path, Argument(metavar="FILE", help=_SOURCE)],
    rows: RowsFlag = "10,30,100,300,1000",
    trials: TrialsFlag = 200,
    rules: RulesFlag = None,
    prior: Annotated[
        str, Option(metavar="NAME", help="uniform, rissanen, dyadic or power:D.")
    ] = "uniform",
    bits: shared.Bits = None,
    noise: shared.Noise = "half",
    penalty: shared.Penalty = 1.0,
    delta: DeltaFlag = 0.05,
    test_rows: Annotated[int, Option(metavar="N", help="Per trial, for a .py file.")] = 2000,
    plot: PlotFlag = None,
    seed: SeedFlag = 0,
    jobs: JobsFlag = -1,
    scheduler: SchedulerFlag = None,
    as_json: JsonFlag = False,
    **reading: Any,
) -> None:
    """Run the rules on your own classifiers."""
    from occamkit.certify.options import CertifyOptions
    from occamkit.lab.studies.own_family import run_family, study_of
    from occamkit.lab.studies.populations import Resampled
    from occamkit.tables.options import ReadOptions

    sizes, names = parse_sizes(rows), parse_rules(rules)
    choices: dict[str, Any] = {"prior": prior, "bits": bits, "noise": noise, "penalty": penalty}
    choices |= {"delta": delta, "seed": seed}

    def run(workers: Jobs, progress: Callable[[float], None]) -> "Study":
        if source.suffix != ".py":
            table = Resampled.read(source, ReadOptions.of(**reading))
            return study_of(
                table, sizes, trials, names, CertifyOptions(**choices), workers, progress
            )
        with _blaming(source):
            defined = runpy.run_path(str(source))
            if not {"classifiers", "generate"} <= defined.keys():
                raise OccamError(f"{source} must define both classifiers and generate.")
            return run_family(
                defined["classifiers"],
                defined["generate"],
                sizes,
                trials,
                rules=names,
                test_rows=test_rows,
                jobs=workers,
                progress=progress,
                **choices,
            )

    present(run, jobs, scheduler, plot, as_json)


@contextmanager
def _blaming(source: Path) -> Iterator[None]:
    """Turns a failure of the user's code into a message with its line."""
    if not source.is_file():
        raise OccamError(f"Cannot read {source}: there is no such file.")
    try:
        yield
    except OccamError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(source)]
        place = f"{source}, line {lines[-1]}" if lines else str(source)
        raise OccamError(f"{place}: {type(error).__name__}: {error}") from None
