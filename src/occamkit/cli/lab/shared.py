"""What the commands of the lab have in common."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from occamkit.cli.flags import Json
from occamkit.cli.output import progress_bar, say, show, show_json
from occamkit.errors import OccamError, quoted
from occamkit.keywords import Cores, Flag, Heading, Scheduler, Seed
from occamkit.storage import write_files
from occamkit.workers import connected

if TYPE_CHECKING:
    from occamkit.lab.chart import Chart
    from occamkit.lab.study import Study

_PLOT_KINDS = (".svg", ".png", ".pdf")
_RULES = "Such as mdl,mml,safe; or all.  [default: the paper's]"

Sizes = Annotated[str, Flag("Sample sizes.", "M,M,...")]
Trials = Annotated[int, Flag("Samples per size.", "N")]
Rules = Annotated[str | None, Flag(_RULES, "R,R,...")]
Folder = Annotated[Path, Flag("The folder to write into.", "DIR")]
Plot = Annotated[
    Path | None, Flag("Draw learning curves: .svg, .png or .pdf.", "FILE", under=Heading.OUTPUT)
]


def parse_sizes(text: str) -> list[int]:
    if re.search(r",0\d\d\b", text):
        raise OccamError(f"--rows is a list of sizes, so write 1000 and not 1,000: {quoted(text)}.")
    try:
        sizes = [float(part) for part in text.split(",")]
        if all(size.is_integer() for size in sizes):
            return [int(size) for size in sizes]
    except ValueError:
        pass
    raise OccamError(f"--rows takes whole numbers, such as 100,1000,1e6, but is {quoted(text)}.")


def parse_rules(text: str | None) -> list[str] | None:
    return None if text is None else [rule.strip() for rule in text.split(",")]


def check_plot(plot: Path | None) -> None:
    if plot and plot.suffix.lower() not in _PLOT_KINDS:
        raise OccamError(f"Cannot draw {plot}: its name must end in .svg, .png or .pdf.")


def draw(chart: "Chart", plot: Path) -> None:
    from occamkit.report.charts import chart_bytes

    write_files({plot: chart_bytes(chart, plot.suffix[1:].lower())})
    say(f"Wrote {plot}.")


def present(
    run: Callable[..., "Study"],
    plot: Plot = None,
    seed: Seed = 0,
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run a study and show its results. The keywords are the flags that every study has."""
    from occamkit.report.study import study_screen

    check_plot(plot)
    with connected(jobs, scheduler) as workers, progress_bar("Simulating") as progress:
        study = run(seed=seed, jobs=workers, progress=progress)
    if as_json:
        show_json(study.to_dict())
    else:
        show(study_screen(study))
    if plot:
        draw(study.chart, plot)
