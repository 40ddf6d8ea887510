"""``occamkit vote``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import occamkit
from occamkit.cli import selecting_flags as shared
from occamkit.cli.output import (
    DeltaFlag,
    JsonFlag,
    SeedFlag,
    emit,
    progress_bar,
    screen_width,
    show,
    show_json,
    with_flags,
)
from occamkit.cli.reading_flags import LAYOUT_FLAGS, reads


@reads("label", "id", "cells", "scores", "positive", *LAYOUT_FLAGS)
def vote(
    tables: shared.Tables,
    rule: Annotated[str, Option(metavar="NAME", help="safe, bayes or gibbs.")] = "safe",
    on: Annotated[
        Path | None, Option(metavar="NEW_TABLE", help="Write predictions for these rows as CSV.")
    ] = None,
    prior: shared.Prior = "uniform",
    bits: shared.Bits = None,
    tried: shared.Tried = None,
    noise: shared.Noise = "half",
    penalty: shared.Penalty = 1.0,
    delta: DeltaFlag = 0.05,
    certify_on: shared.CertifyOn = None,
    ids_restart: shared.IdsRestart = False,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    **reading: Any,
) -> None:
    """Combine the candidates by a weighted vote."""
    with progress_bar("Reading") as progress:
        found = occamkit.vote(
            tables,
            rule=rule,
            on=on,
            prior=prior,
            bits=bits,
            tried=tried,
            noise=noise,
            penalty=penalty,
            delta=delta,
            certify_on=certify_on or None,
            ids_restart=ids_restart,
            seed=seed,
            progress=progress,
            **reading,
        )
    found = with_flags(found)
    if as_json:
        show_json(found.to_dict())
        return
    from occamkit.report.vote import vote_screen

    show(vote_screen(found, screen_width()), aside=on is not None)
    if on is not None:
        import polars as pl

        from occamkit.tables.formats.writing import csv_text

        emit(
            csv_text(
                pl.DataFrame({"prediction": found.prediction, "probability": found.probability})
            )
        )
