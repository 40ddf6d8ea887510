"""The commands that use a saved model: ``predict``, ``verify`` and ``sql``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from occamkit.cli.flags import Json, Table, flags_of, takes
from occamkit.cli.output import emit, say, say_compiling, show_json
from occamkit.errors import TableError, check_jobs
from occamkit.keywords import Cores, Scheduler
from occamkit.notes import doubts
from occamkit.records import to_json
from occamkit.report.words import confidence, percent_up, printable
from occamkit.spelling import in_shell
from occamkit.tables.options import FILE_OPTIONS, ReadOptions

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL.json", help="From 'fit --out'.")]


@takes(after=flags_of(ReadOptions, *FILE_OPTIONS))
def predict(
    model_file: ModelFile,
    table: Table,
    as_json: Json = False,
    **dialect: Any,
) -> None:
    """Write a saved tree's predictions as CSV. Any ids are kept.

    A vote, or a tree with a noise rate per leaf, adds the probability of each prediction.
    """
    import numpy as np
    import polars as pl

    from occamkit.tables import names
    from occamkit.tables.features import read_frame
    from occamkit.tables.formats.writing import csv_text
    from occamkit.trees.storing import load_model

    model = load_model(model_file)
    reading = ReadOptions(**dialect)
    frame = read_frame(table, reading, keep_all_rows=True, legacy=model.reader == 1)
    said = model.classify(frame, reading.decimal)
    columns = [pl.Series("prediction", model.classes).gather(said)]
    if model.has_probabilities:
        chances = model.probabilities(frame, reading.decimal)[np.arange(frame.rows), said]
        columns.append(pl.Series("probability", chances))
    for remark in frame.remarks:
        say(remark)
    if as_json:
        show_json({"format": "occamkit.predictions/1", **{c.name: c.to_list() for c in columns}})
        return
    ids = [j for j, name in enumerate(frame.names) if names.is_role(name, names.IDS[:2])]
    emit(
        csv_text(
            pl.DataFrame([*(frame.series(j).rename(frame.names[j]) for j in ids[:1]), *columns])
        )
    )


@takes(after=flags_of(ReadOptions, *FILE_OPTIONS))
def verify(
    model_file: ModelFile,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="The one that it was fitted on.")],
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **dialect: Any,
) -> None:
    """Recompute a saved tree's certificate. Exit with status 1 if it or its data was altered."""
    from occamkit.tables.features import read_frame
    from occamkit.trees.fit import usable
    from occamkit.trees.methods import method_of
    from occamkit.trees.storing import read_model
    from occamkit.trees.verify import data_of, faults
    from occamkit.workers import connected

    check_jobs(jobs)
    model, intact = read_model(model_file)
    reading = ReadOptions(label=model.label, **dialect)
    frame = read_frame(table, reading, legacy=model.reader == 1)
    found = [] if intact else ["the model was changed after it was fitted"]
    with connected(jobs, usable(scheduler, model.options, say)) as workers:
        if model.paid_by != "code":
            method_of(model.options).load(say_compiling)
        try:
            found += faults(model, data_of(model, frame, reading), workers)
        except TableError as error:  # The table was readable, so it is not the model's.
            found.append(in_shell(error.wording).removesuffix("."))
    upper, delta = model.certificate.upper, model.certificate.delta
    serious = doubts(model.warnings)
    if as_json:
        verdict = {"verified": not found, "faults": found, "upper": None if found else upper}
        show_json({"format": "occamkit.verification/1", **verdict, "warnings": to_json(serious)})
    elif found:
        print(printable(f"Not verified: {'; '.join(found)}."))
    else:
        sure = confidence(delta)
        whose = "the vote's" if model.vote else "the"
        for note in serious:
            print(printable(f"Serious warning ({note.code}): {note.message}"))
        word = "Recomputed, but in doubt" if serious else "Verified"
        print(f"{word}: {whose} true error is at most {percent_up(upper)} with {sure} confidence.")
    raise typer.Exit(1 if found else 0)


def sql(model_file: ModelFile, as_json: Json = False) -> None:
    """Write a saved tree as an SQL CASE expression."""
    from occamkit.trees.sql import to_sql
    from occamkit.trees.storing import load_model

    text = to_sql(load_model(model_file))
    if as_json:
        show_json({"format": "occamkit.sql/1", "sql": text})
    else:
        emit(text + "\n")
