"""How tight and how honest the statements are, with real tables standing in for populations."""

import numpy as np
from arch.bootstrap import MCS
from mapie.risk_control.methods import compute_hoeffding_bentkus_p_value

import occamkit
from benchmarks.harness import real_table, report, seconds
from occamkit.evidence.budget import Budget
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.rivals import Rivals
from occamkit.evidence.table import Table
from occamkit.reading.losses.outcomes import read_outcomes
from occamkit.reading.options import ReadOptions

TABLES = {"sst2_prompts": None, "cifar10_1_models": None, "swebench_marks": "marks"}
RESAMPLES, DELTA = 500, 0.05
LEVELS = np.arange(1, 6000) / 10_000


def mapie_bound(mistakes, rows, candidates):
    """The least level, to 0.01 points, at which Learn-then-Test accepts the winner."""
    p = compute_hoeffding_bentkus_p_value(np.array([mistakes / rows]), rows, LEVELS, binary=True)
    return LEVELS[(p.ravel() <= DELTA / candidates).argmax()]


def resample(population, rows, rng):
    truth, records, peer = population.mean(axis=0), [], {}
    for _ in range(RESAMPLES):
        sample = population[rng.integers(len(population), size=rows)]
        uniform, learned = (
            occamkit.select(sample, cells="losses", prior=p) for p in ("uniform", "learned")
        )
        winner = uniform.winner
        if winner.mistakes not in peer:
            peer[winner.mistakes] = mapie_bound(winner.mistakes, rows, len(truth))
        naive = occamkit.upper_bound(winner.mistakes, rows)
        bounds = [
            naive,
            peer[winner.mistakes],
            uniform.certificate.upper,
            learned.certificate.upper,
        ]
        records.append([truth[int(winner.name)], winner.error, uniform.estimate, *bounds])
    return np.array(records).T


def tightness():
    rng, means, biases = np.random.default_rng(0), [], []
    print("bounds naive, MAPIE, uniform, learned, oracle; failures; bias observed, estimate")
    for name, cells in TABLES.items():
        if not (path := real_table(f"select/{name}.csv")):
            return
        population = read_outcomes(path, None, ReadOptions(cells=cells)).losses
        for rows in 200, 1000:
            truth, observed, estimate, *bounds = resample(population, rows, rng)
            # The oracle adds to the observed error the least margin that fails delta of the time.
            oracle = observed + np.quantile(truth - observed, 1 - DELTA)
            means.append(100 * np.mean([*bounds, oracle], axis=1))
            biases.append(100 * np.mean([observed - truth, estimate - truth], axis=1))
            failures = 100 * np.mean(bounds < truth, axis=1)
            print(f"{name}, {rows}:", means[-1].round(1), failures.round(1), biases[-1].round(2))
    _, mapie, uniform, learned, oracle = np.mean(means, axis=0)
    report("points by which the learned prior beats MAPIE", mapie - learned, at_least=0.8)
    report(
        "share of the way from uniform to the oracle",
        (uniform - learned) / (uniform - oracle),
        at_least=0.5,
    )
    observed, estimate = np.abs(biases).mean(axis=0)
    report("the estimate's bias, times the observed error's", estimate / observed, at_most=0.5)


def speed():
    rng = np.random.default_rng(0)
    losses = rng.random((10_000, 100)) < rng.uniform(0.1, 0.4, 100)
    budget = Budget(0.05).among(losses.shape[1] - 1)
    ours, whole = seconds(
        lambda: Rivals(Table.of_losses(losses), ACCURACY, budget).contenders(lambda _: budget),
        lambda: occamkit.select(losses, cells="losses"),
    )
    (peer,) = seconds(lambda: MCS(losses.astype(float), DELTA, seed=0).compute(), repeats=2)
    what = "contenders of 10,000 x 100, times faster than arch's MCS"
    report(what, peer / ours, at_least=100, detail=f"({ours:.3f} s against {peer:.1f} s)")
    report("all of select on the same, times faster", peer / whole)


def run():
    speed()
    tightness()
