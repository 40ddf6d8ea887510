"""One core against two, and against two Dask workers. It needs two idle cores."""

import tempfile
from functools import partial

import numpy as np

from benchmarks.harness import report, seconds
from benchmarks.loopback import Loopback
from occamkit import OccamTreeClassifier, lab


def simulate(jobs, scheduler, warm_up=False):
    trials = 20 if warm_up else 300
    return lab.run("talk", 100_000, trials, jobs=jobs, scheduler=scheduler).to_dict()


def fit(jobs, scheduler, warm_up=False):
    rng = np.random.default_rng(0)
    X = rng.random((10_000, 8 if warm_up else 14))
    y = (X[:, 0] + X[:, 1] * X[:, 2] > 0.7) ^ (X[:, 3] > 0.8) ^ (rng.random(len(X)) < 0.15)
    model = OccamTreeClassifier(4, thresholds=16, n_jobs=jobs, scheduler=scheduler).fit(X, y)
    return model.tree_, model.certificate_, model.optimal_


def compare(what, job, address):
    ways = {"one core": (1, None), "--jobs 2": (2, None), "two Dask workers": (1, address)}
    results = []

    def keep(*way):
        results.append(job(*way))

    for way in ways.values():  # Workers start, import and compile.
        job(*way, warm_up=True)
    one, *others = seconds(*(partial(keep, *way) for way in ways.values()), repeats=2)
    assert all(result == results[0] for result in results), f"{what}: the results differ"
    for name, time in zip(list(ways)[1:], others, strict=True):
        detail = f"({time:.1f} s against {one:.1f} s, equal results)"
        report(f"{what}, {name}, times faster than one", one / time, at_least=1.6, detail=detail)


def run():
    with tempfile.TemporaryDirectory() as folder, Loopback(folder, settings={}) as cluster:
        cluster.fill(2)
        compare("lab", simulate, cluster.address)
        compare("fit of depth 4", fit, cluster.address)
