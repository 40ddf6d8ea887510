"""select against MAPIE's Learn-then-Test, and the command against importing NumPy and Polars."""

import resource
import sys
import warnings
from functools import partial

import numpy as np
from mapie.risk_control import BinaryClassificationController

import occamkit
from benchmarks.harness import OCCAMKIT, process, real_table, report, seconds


def learn_then_test(predictions, labels, accuracy, delta=0.05):
    """The candidates that MAPIE certifies at one level of accuracy."""
    by_candidate = predictions.T
    controller = BinaryClassificationController(
        predict_function=lambda rows, candidate, _: by_candidate[int(candidate)],
        risk="accuracy",
        target_level=accuracy,
        confidence_level=1 - delta,
        list_predict_params=np.array([[j, 0] for j in range(len(by_candidate))], dtype=float),
    )

    def calibrate():
        with warnings.catch_warnings(action="ignore"):
            return controller.calibrate(labels, labels).valid_predict_params

    return calibrate


def processor_seconds(*commands, repeats):
    """The least user and system time of each command, which a busy machine hardly changes."""

    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    best = [float("inf")] * len(commands)
    for _ in range(repeats):
        for index, command in enumerate(commands):
            start = used()
            command()
            best[index] = min(best[index], used() - start)
    return best


def run():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 10_000)
    predictions = labels[:, None] ^ (rng.random((10_000, 1000)) < rng.uniform(0.1, 0.4, 1000))
    for layout, table in ("row", predictions), ("column", np.asfortranarray(predictions)):
        ours, peer = seconds(
            partial(occamkit.select, table, labels, estimate=False),
            learn_then_test(table, labels, 0.8),
        )
        what = f"10,000 x 1,000 stored by {layout}, times faster than MAPIE"
        target = 5 if layout == "row" else None  # NumPy's default layout.
        report(what, peer / ours, at_least=target, detail=f"({ours:.3f} s against {peer:.3f} s)")

    if path := real_table("select/sst2_prompts.csv"):
        ours, peer = processor_seconds(
            process(*OCCAMKIT, "select", path),
            process(sys.executable, "-c", "import numpy, polars"),
            repeats=15,
        )
        detail = f"({ours:.3f} s of processor time against {peer:.3f} s)"
        report("the command on SST-2, times the imports", ours / peer, at_most=1.6, detail=detail)
