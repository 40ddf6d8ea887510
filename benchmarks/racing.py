"""Races against the full table, Optuna's pruner and successive halving; and a race's own cost."""

import math
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import optuna

import occamkit
from benchmarks.harness import OCCAMKIT, real_table, report, seconds, time_and_memory
from occamkit.reading.losses.outcomes import read_outcomes
from occamkit.reading.options import ReadOptions

ROWS, DRAWS, PRUNER_DRAWS = 1000, 300, 10
# For each table: what its cells are, the most calls, and the most that the bound may be looser.
TABLES = {
    "sst2_prompts": (None, 20, -0.5),
    "cifar10_1_models": (None, 52, 0.1),
    "swebench_marks": ("marks", 25, -0.5),
}


def raced(losses, park=False, **options):
    marks = (~losses).tolist()
    names, rows = range(losses.shape[1]), range(len(losses))
    found = occamkit.race(names, rows, lambda j, row: marks[row][j], park=park, **options)
    return int(found.winner.name), found.calls, found.certificate.upper


def in_full(losses):
    totals = losses.sum(axis=0)
    upper = occamkit.upper_bound(int(totals.min()), len(losses), math.log2(len(totals)))
    return int(totals.argmin()), losses.size, upper


def halved(losses):
    """Half of the candidates go each time that the rows double, until two run on them all."""
    running, done, calls = np.arange(losses.shape[1]), 0, 0
    for left in reversed(range(math.ceil(math.log2(len(running))))):
        rows = max(len(losses) >> left, 1)
        calls, done = calls + len(running) * (rows - done), rows
        order = np.argsort(losses[:rows, running].sum(axis=0), kind="stable")
        running = running[order[: math.ceil(len(running) / 2)]]
    return int(running[0]), calls, math.nan


def pruned(losses):
    """As in Optuna's tutorial, but it is asked after every ten rows, to save time."""
    rng, calls = np.random.default_rng(0), 0
    order = rng.permutation(losses.shape[1])

    def objective(trial):
        nonlocal calls
        seen = []
        for row in rng.permutation(len(losses)).tolist():
            seen.append(float(losses[row, order[trial.number]]))
            calls += 1
            trial.report(seen[-1], row)
            if len(seen) % 10 == 0 and trial.should_prune():
                break
        return np.mean(seen)

    with warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.1))
        study.optimize(objective, n_trials=len(order))
    return int(order[study.best_trial.number]), calls, math.nan


def compare(name, losses, most_calls=None, looser=None):
    ways = {
        "race": (raced, DRAWS, most_calls, 0.05, looser),
        "parked": (lambda some: raced(some, park=True), DRAWS, most_calls and 21, 0.1, None),
        "successive halving": (halved, DRAWS, None, None, None),
        "Optuna's WilcoxonPruner": (pruned, PRUNER_DRAWS, None, None, None),
    }
    truth = losses.mean(axis=0)
    for label, (way, draws, calls, worse, bound) in ways.items():
        rng, found = np.random.default_rng(0), []
        for _ in range(draws):
            some = losses[rng.integers(len(losses), size=ROWS)]
            (pick, made, upper), (best, cells, full) = way(some), in_full(some)
            found.append(
                (made / cells, truth[pick] - truth[best], upper - full, upper < truth[pick])
            )
        means, errors = 100 * np.mean(found, axis=0), 100 * np.std(found, axis=0) / draws**0.5
        report(f"{name}, {label}: calls, % of the full table", means[0], at_most=calls)
        report("  pick, points worse", means[1], at_most=worse, detail=f"(± {errors[1]:.2g})")
        if not math.isnan(means[2]):
            report(
                "  bound, points looser", means[2], at_most=bound, detail=f"({means[3]:.1f}% fail)"
            )


_LARGE = """
import sys, occamkit
journal, concurrency, count = sys.argv[1:]
options = {"journal": journal, "budget": 10**6, "concurrency": int(concurrency)} if journal else {}
found = occamkit.race(range(1000), range(10_000), lambda *pair: hash(pair) % 97 > 20, **options)
open(count, "w").write(str(found.calls))
"""


def own_cost():
    """With exact ties hardly any candidate is dropped, so this is about ten million calls.

    With a journal, it stops after a million.
    """
    (peer,) = seconds(lambda: sorted(np.random.default_rng(0).random(10**6).tolist()))
    with tempfile.TemporaryDirectory() as folder:
        count = Path(folder) / "calls"
        ways = {
            "no journal": ("", "1"),
            "a journal": (f"{folder}/one.db", "1"),
            "a journal and 8 calls at once": (f"{folder}/eight.db", "8"),
        }
        for label, arguments in ways.items():
            took, memory = time_and_memory(sys.executable, "-c", _LARGE, *arguments, count)
            each = took / int(count.read_text())
            detail = f"(as long as sorting {each / peer * 1e6:.0f} numbers)"
            report(f"With {label}: ms a call", 1000 * each, at_most=0.1, detail=detail)
            report(f"With {label}: MB", memory, at_most=500)


def loud_command():
    with tempfile.TemporaryDirectory() as folder:
        names = Path(folder) / "names.txt"
        names.write_text("a\n")
        files = "--candidates", names, "--rows", names, "--journal", f"{folder}/race.db"
        loud = "yes thinking | head -c 400000000; echo; echo 1"
        _, memory = time_and_memory(*OCCAMKIT, "race", *files, "--run", loud)
    report("With a command that prints 400 MB: MB", memory, at_most=150)


def run():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for name, (cells, *targets) in TABLES.items():
        if path := real_table(f"select/{name}.csv"):
            compare(name, read_outcomes(path, None, ReadOptions(cells=cells)).losses, *targets)
    sweep = Path(occamkit.__file__).parent / "data" / "digits_sweep.csv"
    losses = read_outcomes(sweep, None, ReadOptions()).losses
    compare("close rivals", losses[:, np.sort(losses.sum(axis=0).argsort(kind="stable")[:30])])
    own_cost()
    loud_command()
