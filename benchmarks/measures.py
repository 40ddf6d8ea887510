"""A threshold for 90% recall on adult, against MAPIE's controller."""

import warnings
from functools import partial

import numpy as np
import polars as pl
from mapie.risk_control import BinaryClassificationController
from sklearn.ensemble import HistGradientBoostingClassifier

import occamkit
from benchmarks.harness import real_table, report, seconds

RECALL, DELTA, DRAWS = 0.9, 0.05, 200
METHODS = ("bonferroni_holm", "fixed_sequence")
FINE = "fixed_sequence on 2,000 thresholds"


def scored(path):
    """The labels and a boosted model's probabilities, on rows that it was not fitted on."""
    rows = pl.read_csv(path).sample(fraction=1, shuffle=True, seed=0)
    rows = rows.with_columns(pl.col(pl.String).rank("dense") - 1).to_numpy()
    X, y = rows[:, :-1], rows[:, -1].astype(int)
    model = HistGradientBoostingClassifier(random_state=0).fit(X[:10_000], y[:10_000])
    return y[10_000:], model.predict_proba(X[10_000:])[:, 1]


def ours(labels, scores):
    options = {"measure": "precision", "require": f"recall>={RECALL}", "delta": DELTA}
    found = occamkit.select({"model": scores}, labels, scores=True, tune_threshold=True, **options)
    return found.threshold if found.requirements.met else None


def controller(method, thresholds=100):
    return BinaryClassificationController(
        predict_function=lambda scores: np.column_stack([1 - scores, scores]),
        risk="recall",
        target_level=RECALL,
        confidence_level=1 - DELTA,
        fwer_method=method,
        list_predict_params=np.arange(thresholds) / thresholds,
    )


def theirs(made, labels, scores):
    with warnings.catch_warnings(action="ignore"):
        return made.calibrate(scores, labels).best_predict_param


def run():
    if not (path := real_table("fit/adult.csv")):
        return
    labels, scores = scored(path)
    rng = np.random.default_rng(0)
    ways = {"ours": ours} | {method: partial(theirs, controller(method)) for method in METHODS}
    ways[FINE] = partial(theirs, controller("fixed_sequence", 2000))
    for rows in 500, 2000:
        precision, short = ({name: [] for name in ways} for _ in range(2))
        for _ in range(DRAWS):
            some = rng.integers(len(labels), size=rows)
            for name, way in ways.items():
                flagged = scores >= (way(labels[some], scores[some]) or 0)
                precision[name].append(labels[flagged].mean())
                short[name].append(flagged[labels == 1].mean() < RECALL)
        for name in ways:
            detail = f"(recall fell short in {sum(short[name])} of {DRAWS})"
            report(
                f"{rows:,} rows, true precision, {name}", np.mean(precision[name]), detail=detail
            )
        lead = (
            np.array(precision["ours"]) - precision[max(METHODS, key=lambda m: sum(precision[m]))]
        )
        detail = f"(standard error {lead.std() / DRAWS**0.5:.4f})"
        report(f"{rows:,} rows, lead over MAPIE's best", lead.mean(), at_least=0, detail=detail)
        own, *peers = seconds(
            *(partial(way, labels[some], scores[some]) for way in ways.values()), repeats=15
        )
        for method, peer in zip([*METHODS, FINE], peers, strict=True):
            detail = f"({own:.4f} s against {peer:.4f} s)"
            report(
                f"{rows:,} rows, times faster than {method}", peer / own, at_least=5, detail=detail
            )
