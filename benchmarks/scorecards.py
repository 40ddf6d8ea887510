"""Scorecards at a certified recall, against a tree, logistic regression and FasterRisk.

The peers learn from the scorecard's own reserved rows, and its other rows certify their cuts.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import OCCAMKIT, process, real_table, report, seconds, time_and_memory
from benchmarks.rare import TABLES
from benchmarks.trees import geometric_mean
from occamkit import OccamScorecardClassifier, upper_bound
from occamkit.models.fit import SearchLimits, fit
from occamkit.models.gathering import read_data
from occamkit.models.options import FitOptions
from occamkit.models.ordering import in_one_order
from occamkit.models.parting import parted
from occamkit.models.splits import offer
from occamkit.reading.options import DataOptions

RECALL, DELTA, TERMS = 0.75, 0.05, 10
REQUIRE = f"recall>={RECALL}"
SPLITS, SLOW_SPLITS = 10, 2  # FasterRisk takes up to a minute for each.
PEER_PYTHON = Path(sys.prefix) / "fasterrisk" / "bin" / "python"  # The Makefile installs it.
FASTERRISK = """
import json, sys, time, numpy
from fasterrisk.fasterrisk import RiskScoreOptimizer
given = dict(numpy.load(sys.argv[1]))
start = time.perf_counter()
peer = RiskScoreOptimizer(given["X"], given["y"], int(given["k"]), lb=-10, ub=10)
peer.optimize()
print(json.dumps([peer.get_models(model_index=0)[2].tolist(), time.perf_counter() - start]))
"""


def certified_cut(scores):
    """The highest cut that these scores of positive rows certify, testing from the lowest up."""
    missed = 0
    while upper_bound(missed + 1, len(scores), 0, DELTA) <= 1 - RECALL:
        missed += 1
    return np.sort(scores)[missed]


def figures(said, scores, truth):
    """The false alarms, the recall and the AUC."""
    return said[~truth].mean(), said[truth].mean(), roc_auc_score(truth, scores)


class Split:
    """70% of a table's rows to fit and certify on, and the others to test on."""

    def __init__(self, data, seed):
        self.data, self.seed = data, seed
        self.positive = int(np.bincount(data.labels).argmin())
        self.truth = data.labels == self.positive
        rows = np.random.default_rng(seed).permutation(len(data.labels))
        self.train, self.test = np.split(rows, [round(0.7 * len(rows))])
        in_order, order = in_one_order(data.at(self.train))
        halves = parted(in_order, FitOptions(seed=seed))
        self.reserved, self.certifying = (self.train[order[half]] for half in halves)

    def ours(self, model):
        options = FitOptions(model=model, require=REQUIRE, seed=self.seed)
        fitted = fit(self.data.at(self.train), options, SearchLimits())
        assert fitted.requirements.met
        given = self.data.at(self.test).by_name, len(self.test)
        said = fitted.classify(*given) == self.positive
        scores = fitted.probabilities(*given)[:, self.positive]
        if model == "scorecard":
            scores = fitted.totals(*given)
        return figures(said, scores, self.truth[self.test])

    def by_scores(self, scores):
        cut = certified_cut(scores[self.certifying][self.truth[self.certifying]])
        return figures(scores[self.test] >= cut, scores[self.test], self.truth[self.test])

    def logistic(self):
        """On all the columns, with its ridge tuned by cross-validation."""
        X = np.column_stack([each for column in self.data.columns for each in as_numbers(column)])
        X = StandardScaler().fit(X[self.reserved]).transform(X)
        peer = LogisticRegressionCV(
            Cs=np.logspace(-3, 0, 4),
            cv=3,
            l1_ratios=(0,),
            scoring="neg_log_loss",
            max_iter=500,
            use_legacy_attributes=False,
        )
        peer.fit(X[self.reserved], self.truth[self.reserved])
        return self.by_scores(peer.decision_function(X))

    def fasterrisk(self):
        """On our questions, but for the sets of categories, which would only mislead it."""
        rows = self.reserved
        asked = [
            each.split.passes(column, slice(None))
            for column in self.data.columns
            for each in offer(column, rows, self.data.labels[rows], np.ones(2, int), 16, False)
        ]
        X = np.column_stack([each for each in asked if 0 < each[rows].sum() < len(rows)]) * 1.0
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "rows.npz"
            np.savez(path, X=X[rows], y=2.0 * self.truth[rows] - 1, k=TERMS)
            points, elapsed = json.loads(process(PEER_PYTHON, "-c", FASTERRISK, path)().stdout)
        return *self.by_scores(X @ points), elapsed


def as_numbers(column):
    if column.type == "text":
        return [column.values == place for place in range(len(column.levels))]
    return [np.nan_to_num(column.values, nan=np.nanmedian(column.values))]


def whole_fit_seconds(table, split):
    X, y = table[split.train, :-1], table[split.train, -1]
    (found,) = seconds(lambda: OccamScorecardClassifier(require=REQUIRE).fit(X, y), repeats=2)
    return found


def on_table(path):
    table = pl.read_csv(path, infer_schema_length=None)
    data = read_data(path, DataOptions(label=table.columns[-1]))
    splits = [Split(data, seed) for seed in range(SPLITS)]
    runs = {
        "tree": np.array([split.ours("tree") for split in splits]),
        "scorecard": np.array([split.ours("scorecard") for split in splits]),
        "logistic": np.array([split.logistic() for split in splits]),
        "FasterRisk": np.array([split.fasterrisk() for split in splits[:SLOW_SPLITS]]),
    }
    runs["scorecard on those"] = runs["scorecard"][:SLOW_SPLITS]
    means = {name: each.mean(axis=0) for name, each in runs.items()}
    for name, (alarms, recall, auc, *_) in means.items():
        said = f"false alarms {alarms:.1%}, recall {recall:.1%}, AUC {auc:.3f}"
        print(f"{path.stem:13} {name:19} {said}")
    ours, theirs = whole_fit_seconds(table, splits[0]), means["FasterRisk"][3]
    print(f"{path.stem:13} {ours:.2f} s against FasterRisk's {theirs:.1f} s", flush=True)
    auc_gain = means["scorecard on those"][2] - means["FasterRisk"][2]
    return means["scorecard"][0] / means["tree"][0], auc_gain, theirs / ours


def large_table():
    """The whole command on 50,000 rows of 50 measurements."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50_000, 50))
    label = X[:, :12].sum(axis=1) + 2 * rng.logistic(size=len(X)) > 8
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        pl.DataFrame(X).with_columns(label=label).write_csv(path, float_precision=5)
        command = (*OCCAMKIT, "fit", path, "--model", "scorecard", "--require", REQUIRE)
        elapsed, memory = time_and_memory(*command)
    report("50,000 rows, seconds", elapsed, at_most=10)
    report("50,000 rows, MB", memory, at_most=500)


def run():
    paths = [real_table(f"rare/{name}.csv") for name in TABLES]
    if all(paths):
        alarms, auc_gains, speeds = np.array([on_table(path) for path in paths]).T
        report("false alarms, times the tree's", geometric_mean(alarms), at_most=0.75)
        report("AUC less FasterRisk's", auc_gains.mean(), at_least=-0.005)
        report("times faster than FasterRisk, at worst", speeds.min(), at_least=30)
    large_table()
