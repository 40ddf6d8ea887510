"""``occamkit verify``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from occamkit.cli.flags import Argument, Explain, Json, takes
from occamkit.cli.model import READING, ModelFile
from occamkit.cli.output import say, say_compiling, screen_width, show, show_json, with_flags
from occamkit.errors import OccamError, TableError, check_jobs
from occamkit.keywords import Accept, Cores, Flag, Heading, Prevalence, Scheduler
from occamkit.reading.options import DataOptions
from occamkit.records import to_json
from occamkit.report.words import printable
from occamkit.sharing import shareable
from occamkit.spelling import in_shell

if TYPE_CHECKING:
    from occamkit.models.afresh import Afresh
    from occamkit.models.model import Model
    from occamkit.reading.features.frame import Frame

_FRESH = "Then certify the model afresh, on these new rows."
_RESTART = "The new rows' ids restart, and name other examples and people."


@takes(after=READING)
def verify(
    model_file: ModelFile,
    table: Annotated[Path, Argument("TABLE", "The one that it was fitted on.")],
    certify_on: Annotated[Path | None, Flag(_FRESH, "NEW_TABLE")] = None,
    by: Annotated[str | None, Flag("Certify the new rows by this column too.", "COL")] = None,
    group: Annotated[str | None, Flag("The new rows' groups.", "COL", under=Heading.TABLE)] = None,
    ids_restart: Annotated[bool, Flag(_RESTART, under=Heading.TABLE)] = False,
    prevalence: Prevalence = None,
    accept: Accept = (),
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    explain: Explain = False,
    as_json: Json = False,
    **dialect: Any,
) -> None:
    """Recompute a saved model's certificate. Exit with status 1 unless it holds."""
    from occamkit.evidence.prevalence import check_two_classes
    from occamkit.models.afresh import certify_afresh
    from occamkit.models.storing import read_model
    from occamkit.reading.features.frame import read_frame
    from occamkit.report.model import afresh_screen, verified_screen

    check_jobs(jobs)
    if certify_on is None and (by or group or ids_restart or prevalence or accept):
        raise OccamError(
            "--by, --group, --ids-restart, --prevalence and --accept need --certify-on."
        )
    model, intact = read_model(model_file)
    reading = DataOptions(label=model.label, **dialect)
    frame = read_frame(table, reading, expected_encoding=model.encoding)
    found = [] if intact else ["the model was changed after it was fitted"]
    found += _faults(model, frame, reading, jobs, scheduler)
    afresh = None
    if certify_on is not None and not found:
        reading = DataOptions(label=model.label, by=by, group=group, accept=accept, **dialect)
        new = read_frame(certify_on, reading, expected_encoding=model.encoding)
        if prevalence is not None:
            check_two_classes(len(model.classes))
            given = replace(model.options, prevalence=prevalence, positive=str(model.positive))
            model = replace(model, options=given)
        afresh = certify_afresh(model, frame, new, reading, ids_restart)
        afresh = shareable(with_flags(afresh), table, certify_on)
    if as_json:
        show_json(_as_json(model, found, afresh))
    elif found:
        print(printable(f"Not verified: {'; '.join(found)}."))
    elif afresh:
        show(afresh_screen(model, afresh, screen_width(), explain))
    else:
        show(verified_screen(model, screen_width(), explain))
    raise SystemExit(1 if found or (afresh and afresh.has_failed) else 0)


def _faults(
    model: "Model", frame: "Frame", reading: DataOptions, jobs: int, scheduler: str | None
) -> list[str]:
    from occamkit.models.fit import usable
    from occamkit.models.kinds import kind_of
    from occamkit.models.verify import faults
    from occamkit.workers import connected

    found: list[str] = []
    with connected(jobs, usable(scheduler, model.options, say)) as workers:
        if model.paid_by != "code":
            kind_of(model.options).load(len(model.classes), say_compiling)
        try:
            found += faults(model, frame, reading, workers)
        except TableError as error:  # The table was readable, so it is not the model's.
            found.append(in_shell(error.wording).removesuffix("."))
    return [*found, *(note.message.removesuffix(".") for note in model.void)]


def _as_json(model: "Model", faults: list[str], afresh: "Afresh | None") -> dict[str, Any]:
    """Figures that are not verified are not given."""
    figures = {
        key: to_json(getattr(model, key)) for key in ("measures", "requirements", "risks", "by")
    }
    figures = {"upper": model.certificate.upper, **figures}
    return {
        "format": "occamkit.verification/1",
        "verified": not faults,
        "faults": faults,
        **(dict.fromkeys(figures) if faults else figures),
        "fresh": to_json(afresh),
        "warnings": to_json(model.void),
    }
