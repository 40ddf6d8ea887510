"""``occamkit vote``."""

from pathlib import Path
from typing import Annotated, Any

import occamkit
from occamkit.cli.flags import Explain, Json, Tables, flags_of, takes
from occamkit.cli.output import emit, progress_bar, screen_width, show, show_json, with_flags
from occamkit.jobs.vote.options import VoteOptions
from occamkit.keywords import Flag
from occamkit.reading.options import LOG_OPTIONS, MEAN_OPTIONS, ReadOptions

_ON = "Write predictions for these rows as CSV."


@takes(flags_of(VoteOptions), flags_of(ReadOptions, without=("group", *LOG_OPTIONS, *MEAN_OPTIONS)))
def vote(
    tables: Tables,
    on: Annotated[Path | None, Flag(_ON, "NEW_TABLE")] = None,
    explain: Explain = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Combine the candidates by a weighted vote."""
    with progress_bar("Reading") as progress:
        found = with_flags(occamkit.vote(tables, on=on, progress=progress, **given))
    if as_json:
        show_json(found.to_dict())
        return
    from occamkit.report.vote import vote_screen

    show(vote_screen(found, screen_width(), explain), aside=on is not None)
    if on is not None:
        import polars as pl

        from occamkit.reading.formats.writing import csv_text

        columns = {"id": found.id, "prediction": found.prediction, "probability": found.probability}
        emit(csv_text(pl.DataFrame({name: cells for name, cells in columns.items() if cells})))
