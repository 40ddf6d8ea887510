"""Trees on tables with a rare class, where a miss costs ten false alarms, against weighted CART."""

import numpy as np
import polars as pl
from sklearn.metrics import make_scorer
from sklearn.model_selection import train_test_split

from benchmarks.harness import real_table, report
from benchmarks.trees import cart
from occamkit import OccamTreeClassifier

TABLES = ("caravan", "head_injury", "lending_club", "nass_cds")
SPLITS, MISS, RECALL = 10, 10, 0.8


def cost(truth, said):
    """Per 100 rows."""
    return 100 * np.where(truth, MISS, 1) @ (truth != said) / len(truth)


def measure(path, seed):
    table = pl.read_csv(path, infer_schema_length=None)
    X, y = table[:, :-1], (table[:, -1] != table[:, -1].mode()[0]).to_numpy()
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=seed)
    numeric, weights = X.to_dummies(pl.selectors.string()).to_numpy(), {True: MISS, False: 1}
    scorer = make_scorer(cost, greater_is_better=False)
    peer = cart(3).set_params(estimator__class_weight=weights, scoring=scorer)
    theirs = cost(y[test], peer.fit(numeric[train], y[train]).predict(numeric[test]))
    ours, required = (
        OccamTreeClassifier(random_state=seed, **how).fit(X[train], y[train]).predict(X[test])
        for how in ({"class_weight": weights}, {"require": f"recall>={RECALL}"})
    )
    return cost(y[test], ours), theirs, required[y[test]].mean(), required[~y[test]].mean()


def run():
    paths = [real_table(f"rare/{name}.csv") for name in TABLES]
    if not all(paths):
        return
    runs = np.array([[measure(path, seed) for seed in range(SPLITS)] for path in paths])
    for name, (ours, theirs, recall, alarms) in zip(TABLES, runs.mean(axis=1), strict=True):
        print(
            f"{name:13} cost {ours:.1f} against CART's {theirs:.1f}; required {RECALL:.0%}: "
            f"recall {recall:.0%}, false alarms {alarms:.0%}"
        )
    ratios = runs[..., 0].sum(axis=0) / runs[..., 1].sum(axis=0)
    detail = f"(standard error {ratios.std() / (SPLITS - 1) ** 0.5:.3f})"
    report("test cost, times CART's", ratios.mean(), at_most=1, detail=detail)
