"""The whole command on 200 MB of CSV, against the fastest plain reader for each shape."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import occamkit
from benchmarks.harness import OCCAMKIT, report, seconds, time_and_memory

PEERS = {
    (100_000, 1000): ("polars.read_csv", "import polars, sys; polars.read_csv(sys.argv[1])"),
    (1000, 100_000): (
        "numpy.loadtxt",
        "import numpy, sys; numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1, dtype='int32')",
    ),
}


def write_predictions(path, rows, candidates):
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 0.4, candidates)
    line = np.full(2 * candidates, ord(","), np.uint8)
    with path.open("wb") as file:
        file.write(",".join(["id", "label", *(f"model_{j}" for j in range(candidates))]).encode())
        for row, label in enumerate(rng.integers(0, 2, rows)):
            line[1::2] = ord("0") + (label ^ (rng.random(candidates) < errors))
            file.write(b"\n%d,%d" % (row, label) + line.tobytes())


def json_lines():
    """In this process, since the imports would take longer than the reading."""
    rng = np.random.default_rng(0)
    for kind, classes in ("numbers", [0, 1]), ("words", ["negative", "positive"]):
        cells = np.array(classes)[rng.integers(0, 2, (20_000, 101))]
        frame = pl.DataFrame(cells, ["label", *(f"model_{j}" for j in range(100))])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.jsonl"
            frame.with_row_index("id").write_ndjson(path)
            ours, peer = seconds(
                partial(occamkit.select, path, estimate=False), partial(pl.read_ndjson, path)
            )
        what = f"JSON Lines of {kind}, 20,000 x 100, times polars.read_ndjson"
        report(what, ours / peer, detail=f"({ours:.2f} s against {peer:.2f} s)")


def run():
    json_lines()
    for (rows, candidates), (name, code) in PEERS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            write_predictions(path, rows, candidates)
            commands = [(*OCCAMKIT, "select", path), (sys.executable, "-c", code, path)]
            runs = [[time_and_memory(*command) for command in commands] for _ in range(3)]
        (ours, memory), (peer, peer_memory) = np.min(runs, axis=0)
        shape = f"{rows:,} x {candidates:,}"
        detail = f"({ours:.2f} s against {peer:.2f} s)"
        report(f"{shape}, times {name}", ours / peer, at_most=1.5, detail=detail)
        report(f"{shape}, MB", memory, at_most=600, detail=f"({name}: {peer_memory:.0f})")
