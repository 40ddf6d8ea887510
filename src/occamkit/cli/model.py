"""The commands that use a saved model: ``predict`` and ``sql``."""

from pathlib import Path
from typing import Annotated, Any

from occamkit.cli.flags import Argument, Json, Table, flags_of, takes
from occamkit.cli.output import emit, say, show_json
from occamkit.keywords import Flag
from occamkit.notes import Note
from occamkit.reading.options import FILE_OPTIONS, DataOptions
from occamkit.records import to_json

ModelFile = Annotated[Path, Argument("MODEL.json", "From 'fit --out'.")]
READING = flags_of(DataOptions, "date_order", *FILE_OPTIONS)
_DIALECT = "sqlite, duckdb, postgres or mysql.  [default: what the first three share]"


@takes(after=READING)
def predict(
    model_file: ModelFile,
    table: Table,
    proba: Annotated[bool, Flag("Add each class's probability, which is not certified.")] = False,
    leaf: Annotated[
        bool, Flag("Add the number of the leaf or band that each row reaches.")
    ] = False,
    as_json: Json = False,
    **dialect: Any,
) -> None:
    """Write a saved model's predictions as CSV. Any ids are kept.

    A scorecard adds its points. A vote, or a tree with a noise rate per leaf, adds the probability
    of each prediction.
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


def sql(
    model_file: ModelFile,
    dialect: Annotated[str | None, Flag(_DIALECT, "NAME")] = None,
    proba: Annotated[bool, Flag("Write each class's probability instead.")] = False,
    points: Annotated[bool, Flag("Write a scorecard's total instead.")] = False,
    as_json: Json = False,
) -> None:
    """Write a saved model as an SQL CASE expression."""
    from occamkit.models.sql import to_sql
    from occamkit.models.storing import load_model

    model = load_model(model_file)
    text = to_sql(model, dialect, proba, points)
    notes = model.void
    _warn(notes)
    if as_json:
        show_json({"format": "occamkit.sql/1", "sql": text, "warnings": to_json(notes)})
    else:
        emit(text + "\n")
