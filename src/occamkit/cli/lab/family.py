"""``occamkit lab family``."""

import runpy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from occamkit.cli.flags import Argument, flags_of, takes
from occamkit.cli.lab.shared import Rules, Sizes, Trials, parse_rules, parse_sizes, present
from occamkit.cli.output import check_outputs
from occamkit.errors import OccamError
from occamkit.jobs.common.options import CertifyOptions
from occamkit.keywords import Flag, from_keywords
from occamkit.reading.options import MEAN_OPTIONS, ReadOptions
from occamkit.workers import Jobs

if TYPE_CHECKING:
    from occamkit.lab import Study

_SOURCE = "A table of predictions to resample, or a .py file to run: see the manual."


_WEIGHING = ("prior", "bits", "noise", "penalty", "delta")
_RUNNING = flags_of(present)


@takes(
    flags_of(CertifyOptions, *_WEIGHING),
    [*_RUNNING, *flags_of(ReadOptions, without=("group", "scores", "positive", *MEAN_OPTIONS))],
)
def family(
    source: Annotated[Path, Argument("FILE", _SOURCE)],
    rows: Sizes = "10,30,100,300,1000",
    trials: Trials = 200,
    rules: Rules = None,
    test_rows: Annotated[int, Flag("Per trial, for a .py file.", "N")] = 2000,
    most: Annotated[int, Flag("Classifiers to take from a function of the index.", "N")] = 1000,
    **given: Any,
) -> None:
    """Run the rules on your own classifiers."""
    from occamkit.lab.studies.own_family import Weighing, listed_prior, run_family, study_of
    from occamkit.lab.studies.populations import Resampled
    from occamkit.reading.layout.read import expand

    check_outputs([given["plot"]], [*expand([source]), *filter(None, [given.get("bits")])])
    sizes = parse_sizes(rows)
    names = parse_rules(rules)

    def run(seed: int, jobs: Jobs, progress: Callable[[float], None]) -> "Study":
        if source.suffix != ".py":
            table = Resampled.read(source, from_keywords(ReadOptions, given))
            options = from_keywords(CertifyOptions, given)
            prior = listed_prior(table.names, options)
            settings = options.settings(table.classes)
            weighing = Weighing(prior, settings, options.noise)
            return study_of(table, sizes, trials, names, weighing, seed, jobs, progress)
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
                most=most,
                test_rows=test_rows,
                seed=seed,
                jobs=jobs,
                progress=progress,
                **{name: given[name] for name in _WEIGHING},
            )

    present(run, **{flag.name: given[flag.name] for flag in _RUNNING})


@contextmanager
def _blaming(source: Path) -> Iterator[None]:
    """Turns a failure of the user's code into a message with its line."""
    if not source.is_file():
        raise OccamError(f"Cannot read {source}: there is no such file.")
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error  # Our message about their classifier keeps its failure.
        frames = traceback.extract_tb(cause.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(source)]
        place = f"{source}, line {lines[-1]}" if lines else str(source)
        if not isinstance(error, OccamError):
            raise OccamError(f"{place}: {type(error).__name__}: {error}") from None
        raise (OccamError(f"{place}: {error.wording}") if lines else error) from None
