"""One trial as files that other tools, and ``select``, can read."""

import hashlib
import os
from decimal import Decimal, localcontext
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.errors import OccamError, check_seed, quoted
from occamkit.lab import problems
from occamkit.lab.curves import check_count
from occamkit.lab.problems import Problem
from occamkit.lab.simulator.family import Family, make_family
from occamkit.lab.simulator.samples import FullSample, draw_sample, fill_in, record_holders
from occamkit.lab.simulator.trials import draw_trials
from occamkit.numerics.arrays import Bools, Floats
from occamkit.reading.formats.writing import csv_text
from occamkit.storage import write_files

VIEWS = ("predictions", "features", "experts", "real")
_MOST_ROWS = 10_000
_MOST_EXPLICIT = 4096
_MOST_CELLS = 10**7


def export(
    problem: str | Problem,
    rows: int,
    out: str | os.PathLike[str],
    *,
    view: str = "predictions",
    prior: str = "rissanen",
    classifiers: float | str | None = None,
    good_prior: float | None = None,
    seed: int = 0,
) -> tuple[Path, Path]:
    """Write one trial into a folder, and return the paths of its table and its ``bits.csv``.

    The view ``predictions`` holds the good classifier and the bad ones that a rule could pick from
    the whole family. They are chosen by their mistakes, so the table certifies nothing without its
    bits. The views ``features``, ``experts`` and ``real`` hold every one of a few ``classifiers``
    (32 by default), and for one seed show the same sample.
    """
    chosen = problem if isinstance(problem, Problem) else problems.problem(problem)
    if view not in VIEWS:
        raise OccamError(f"Unknown view {quoted(view)}. Choose from {', '.join(VIEWS)}.")
    check_seed(seed)
    rng = np.random.default_rng(seed)
    if view == "predictions":
        check_count("rows", rows, _MOST_ROWS)
        family = make_family(prior, classifiers, good_prior)
        trial = draw_trials(chosen, family, rows, 1, rng)
        counts = record_holders(trial)
        sample = fill_in(chosen, trial, counts, rng)
        ordinals = trial.first[0, counts]
        # Another trial's bits would certify this table falsely. With the tag, they do not fit it.
        tag = hashlib.sha256(np.round(ordinals, 3).tobytes()).hexdigest()[:4]
        names = ["good", *(f"bad_{n + 1}_{tag}" for n in range(len(counts)))]
    else:
        family = make_family(prior, 32 if classifiers is None else classifiers, good_prior)
        size = family.size or 0
        if size > _MOST_EXPLICIT:
            raise OccamError(f"The view {view} holds from 2 to {_MOST_EXPLICIT:,} classifiers.")
        check_count(f"With {size} classifiers, rows", rows, _MOST_CELLS // size)
        sample = draw_sample(chosen, rows, size, rng)
        ordinals = np.log2(np.arange(1, size))
        stem = {"features": "x", "experts": "expert", "real": "bit"}[view]
        names = [f"{stem}_{j}" for j in range(size)]
    table = Path(out) / f"{view}.csv"
    bits = Path(out) / "bits.csv"
    write_files(
        {
            bits: csv_text(_bits(names, chosen, family, ordinals)),
            table: csv_text(_table(view, names, sample)),
        },
    )
    return table, bits


def _table(view: str, names: list[str], sample: FullSample) -> pl.DataFrame:
    labels = sample.labels.astype(np.uint8)
    table = pl.DataFrame({"id": np.arange(len(labels)), "label": labels})
    if view == "real":
        return table.with_columns(
            x=pl.Series([_binary_fraction(row) for row in sample.predictions])
        )
    if view == "experts":
        table = table.with_columns(hard=sample.hard.astype(np.uint8))
    return table.hstack(pl.DataFrame(sample.predictions.astype(np.uint8), names, orient="row"))


def _binary_fraction(bits: Bools) -> str:
    """The number in [0,1) with these binary digits, in exact decimals."""
    packed = np.packbits(bits)
    with localcontext(prec=8 * len(packed)):
        return f"{Decimal(int.from_bytes(packed.tobytes())) / 256 ** len(packed):f}"


def _bits(names: list[str], problem: Problem, family: Family, ordinals: Floats) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "name": names,
            "bits": np.r_[family.good_bits, family.bad_bits(ordinals)],
            "log2_index": np.r_[family.log2_good_index, family.log2_index(ordinals)],
            "true_error": [problem.good_error] + [problem.bad_error] * len(ordinals),
        },
        strict=False,
    )
