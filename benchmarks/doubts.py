"""How often a serious warning fires on sound tables: random subsets of the real ones."""

import numpy as np
import polars as pl

import occamkit
from benchmarks.harness import DATA, report

TABLES = [
    "sst2_prompts",
    "cifar10_1_models",
    "swebench_marks",
    "swebench_four_marks",
    "mmlu_subjects_marks",
    "alpacaeval_judge_marks",
]
TRIALS = 400


def subset(whole, rng, in_order, unrelated):
    """Some rows, perhaps with columns of categories, users and dates that bear on nothing."""
    rows = rng.choice(len(whole), rng.choice([30, 100, 400]), replace=False)
    table = whole[np.sort(rows) if in_order else rows]
    if not unrelated:
        return table
    drawn = {
        name: [f"c{n}" for n in rng.integers(rng.choice([2, 5, 20, 100]), size=len(rows))]
        for name in ("team", "category", "user")
    }
    days = np.sort(rng.integers(rng.choice([10, 100]), size=len(rows)))
    return table.hstack(pl.DataFrame({**drawn, "day": np.datetime64("2025-01-01") + days}))


def doubts(whole, trials):
    """The code of the first serious warning in each trial that has one."""
    rng, cells, fired = np.random.default_rng(0), None if "label" in whole else "marks", []
    for trial in range(trials):
        table = subset(whole, rng, in_order=trial % 4 < 2, unrelated=trial % 2)
        found = occamkit.select(table, cells=cells, estimate=False)
        fired += [note.code for note in found.warnings if note.serious][:1]
    return fired


def run():
    if not DATA.exists():
        print("Skipped: this needs ../shared/data.")
        return
    for name in TABLES:
        fired = doubts(pl.read_csv(DATA / "select" / f"{name}.csv", infer_schema=False), TRIALS)
        report(f"{name}, percent in doubt", 100 * len(fired) / TRIALS, at_most=2, detail=f"{fired}")
