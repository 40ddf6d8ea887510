"""select on a thousand million cells, against a Polars scan that only counts mistakes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import OCCAMKIT, process, report, seconds, time_and_memory

PART, CANDIDATES = 10**6, 100
CELLS = {
    "64-bit integers": pl.exclude("id").cast(pl.Int64),
    "8-bit integers": pl.exclude("id"),
    "words": pl.exclude("id").cast(pl.String).str.pad_start(5, "c"),
}
SCAN = """
import sys, polars as pl
table = (pl.scan_csv if sys.argv[1].endswith("csv") else pl.scan_parquet)(sys.argv[1])
table.select((pl.exclude("id", "label") != pl.col("label")).sum()).collect(engine="streaming")
"""


def first_part():
    """Ten classes, and candidates that err from 10% to 35%."""
    rng = np.random.default_rng(0)
    label = rng.integers(0, 10, PART, dtype=np.int8)
    columns = {"id": rng.permutation(PART), "label": label}
    for j in range(CANDIDATES):
        wrong = rng.integers(0, 200, PART, dtype=np.uint8) < 20 + j // 2
        columns[f"model_{j}"] = (label + wrong) % 10
    return pl.DataFrame(columns)


def commands(path):
    """The parts are copies of the first, to save time in making them."""
    ours = [*OCCAMKIT, "select", path, "--stream", "--json", "--accept", "copied-rows"]
    return ours, [sys.executable, "-c", SCAN, path]


def parquet(name, part, folder):
    for number in range(10):
        more = part.with_columns(pl.col("id") + number * PART)
        more.write_parquet(folder / f"part-{number}.parquet")
    (ours, peer), (tenth, _) = commands(folder), commands(folder / "part-0.parquet")
    large, scan, small = seconds(process(*ours), process(*peer), process(*tenth), repeats=3)
    detail = f"({large:.1f} s against {scan:.1f} s)"
    report(f"{name}: times the scan", large / scan, at_most=2, detail=detail)
    report(f"{name}: times a tenth of the rows", large / small, at_most=12)
    memory = [time_and_memory(*command)[1] for command in (ours, tenth, peer)]
    detail = f"({memory[1]:.0f} for a tenth; the scan takes {memory[2]:.0f})"
    report(f"{name}: MB", memory[0], at_most=1000, detail=detail)


def csv(part, path):
    for copies in 1, 4:
        more = (part.with_columns(pl.col("id") + number * PART) for number in range(copies))
        pl.concat(more).write_csv(path)
        (ours, memory), (scan, _) = (time_and_memory(*command) for command in commands(path))
        report(f"CSV, {copies}e6 rows: times the scan", ours / scan, detail=f"({memory:.0f} MB)")


def run():
    part = first_part()
    with tempfile.TemporaryDirectory() as folder:
        for name, cells in CELLS.items():
            parquet(name, part.with_columns(cells), Path(folder))
        csv(part, Path(folder) / "table.csv")
