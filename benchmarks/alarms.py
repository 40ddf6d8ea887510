"""How soon an alarm rings, how often it rings falsely, and what a long log takes."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import occamkit
from benchmarks.harness import OCCAMKIT, report, time_and_memory

LEVEL, HEALTHY, BROKEN = 0.12, 0.10, 0.20
REQUIRE = f"error<={LEVEL}"
RUNS, PEER_RUNS = 200, 5
AFTER = 4000


def run():
    for healthy, target in (0, 240), (5000, 450):
        logs = [log(seed, healthy) for seed in range(RUNS)]
        delay = np.median([ours(wrong) - healthy for wrong in logs])
        report(f"median delay after {healthy:,} healthy rows", delay, at_most=target)
        delay = np.median([mapie(wrong) - healthy for wrong in logs[:PEER_RUNS]])
        report("the same for MAPIE's RiskMonitoring", delay, detail=f"{PEER_RUNS} runs")
    rng = np.random.default_rng(0)
    rang = [np.isfinite(ours(rng.random(20_000) < LEVEL)) for _ in range(RUNS)]
    report("runs that ring in 20,000 rows at the very level", np.mean(rang), at_most=0.05)
    with tempfile.TemporaryDirectory() as folder:
        for name in "log.parquet", "log.csv":
            for rows in 2_500_000, 10_000_000:
                long_log(Path(folder) / name, rows)


def log(seed, healthy):
    chances = np.repeat([HEALTHY, BROKEN], [healthy, AFTER])
    return np.random.default_rng([seed, healthy]).random(len(chances)) < chances


def ours(wrong):
    alarm = occamkit.watch({"correct": ~wrong}, require=REQUIRE, cells="marks").alarm
    return np.inf if alarm is None else alarm.row


def mapie(wrong):
    from mapie.exchangeability_testing import RiskMonitoring

    # It spends half of its level on a threshold, even where that is given.
    monitor = RiskMonitoring("accuracy", test_level=0.1, threshold=LEVEL, warn=False)
    monitor.update(np.zeros(len(wrong), int), wrong.astype(int))
    rings = monitor.online_risk_lower_bound_sequence_history > LEVEL
    return rings.argmax() + 1 if rings.any() else np.inf


def long_log(path, rows):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=rows)
    answers = labels ^ (rng.random(rows) < HEALTHY)
    table = pl.DataFrame({"id": np.arange(rows), "label": labels, "prediction": answers})
    table.write_csv(path) if path.suffix == ".csv" else table.write_parquet(path)
    seconds, memory = time_and_memory(*OCCAMKIT, "watch", str(path), "--require", REQUIRE)
    report(f"seconds for {rows:,} rows in {path.name}", seconds, detail=f"{memory:.0f} MB")
