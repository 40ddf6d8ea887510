"""The commands that use a saved model: ``predict``, ``verify`` and ``sql``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from occamkit.cli.flags import Json, Table, flags_of, takes
from occamkit.cli.output import emit, say, say_compiling, show_json
from occamkit.errors import TableError, check_jobs
from occamkit.keywords import Cores, Flag, Scheduler
from occamkit.notes import Note
from occamkit.reading.options import FILE_OPTIONS, DataOptions
from occamkit.records import to_json
from occamkit.report.words import confidence, percent_up, printable
from occamkit.spelling import in_shell

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL.json", help="From 'fit --out'.")]
_READING = flags_of(DataOptions, "date_order", *FILE_OPTIONS)
_DIALECT = "sqlite, duckdb, postgres or mysql.  [default: what the first three share]"


@takes(after=_READING)
def predict(
    model_file: ModelFile,
    table: Table,
    proba: Annotated[bool, Flag("Add each class's probability, which is not certified.")] = False,
    leaf: Annotated[bool, Flag("Add the number of the leaf that each row reaches.")] = False,
    as_json: Json = False,
    **dialect: Any,
) -> None:
    """Write a saved tree's predictions as CSV. Any ids are kept.

    A vote, or a tree with a noise rate per leaf, adds the probability of each prediction.
    """
    from occamkit.models.applying import known_categories, predictions
    from occamkit.models.storing import load_model
    from occamkit.reading.features.frame import read_frame
    from occamkit.reading.formats.writing import csv_text

    model = load_model(model_file)
    reading = DataOptions(**dialect)
    known = known_categories(model)
    frame = read_frame(
        table, reading, keep_all_rows=True, known=known, expected_encoding=model.encoding
    )
    found, notes = predictions(model, frame, reading, proba, leaf)
    notes = [*model.void, *notes]
    for remark in frame.remarks:
        say(remark)
    _warn(notes)
    if as_json:
        columns = found.select(found.columns[frame.find_id() is not None :]).to_dict(
            as_series=False
        )
        shares = [columns.pop(f"probability_{name}") for name in model.classes if proba]
        columns |= {"probabilities": list(zip(*shares, strict=True))} if proba else {}
        about = {"classes": list(model.classes), "warnings": to_json([n.in_shell() for n in notes])}
        show_json({"format": "occamkit.predictions/1", **columns, **about})
    else:
        emit(csv_text(found))


def _warn(notes: list[Note]) -> None:
    for note in notes:
        say(f"Warning ({note.code}): {note.wording}")


@takes(after=_READING)
def verify(
    model_file: ModelFile,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="The one that it was fitted on.")],
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **dialect: Any,
) -> None:
    """Recompute a saved tree's certificate. Exit with status 1 unless it holds."""
    from occamkit.models.fit import usable
    from occamkit.models.storing import read_model
    from occamkit.models.trees.methods import method_of
    from occamkit.models.verify import faults
    from occamkit.reading.features.frame import read_frame
    from occamkit.report.claims import scope_words
    from occamkit.report.tree import scope_of
    from occamkit.workers import connected

    check_jobs(jobs)
    model, intact = read_model(model_file)
    reading = DataOptions(label=model.label, **dialect)
    frame = read_frame(table, reading, expected_encoding=model.encoding)
    found = [] if intact else ["the model was changed after it was fitted"]
    with connected(jobs, usable(scheduler, model.options, say)) as workers:
        if model.paid_by != "code":
            method_of(model.options).load(model.options, len(model.classes), say_compiling)
        try:
            found += faults(model, frame, reading, workers)
        except TableError as error:  # The table was readable, so it is not the model's.
            found.append(in_shell(error.wording).removesuffix("."))
    upper = model.certificate.upper
    delta = model.certificate.delta
    found += (note.message.removesuffix(".") for note in model.void)
    if as_json:
        verdict = {"verified": not found, "faults": found, "upper": None if found else upper}
        show_json({"format": "occamkit.verification/1", **verdict, "warnings": to_json(model.void)})
    elif found:
        print(printable(f"Not verified: {'; '.join(found)}."))
    else:
        sure = confidence(delta)
        whose = "the vote's" if model.vote else "the"
        whose += f" true error{scope_words(scope_of(model))}"
        print(f"Verified: {whose} is at most {percent_up(upper)} with {sure} confidence.")
    raise typer.Exit(1 if found else 0)


def sql(
    model_file: ModelFile,
    dialect: Annotated[str | None, Flag(_DIALECT, "NAME")] = None,
    proba: Annotated[bool, Flag("Write each class's probability instead.")] = False,
    as_json: Json = False,
) -> None:
    """Write a saved tree as an SQL CASE expression."""
    from occamkit.models.sql import to_sql
    from occamkit.models.storing import load_model

    model = load_model(model_file)
    text = to_sql(model, dialect, proba)
    notes = model.void
    _warn(notes)
    if as_json:
        show_json({"format": "occamkit.sql/1", "sql": text, "warnings": to_json(notes)})
    else:
        emit(text + "\n")
