"""Every rule on the paper's problem, on real tables of predictions, and on real trees."""

import numpy as np
import polars as pl
from sklearn.model_selection import train_test_split

from benchmarks.harness import real_table
from benchmarks.trees import SPLITS, TABLES
from occamkit import OccamTreeClassifier, lab
from occamkit.jobs.common.options import CertifyOptions
from occamkit.lab.simulator.batches import ALL_RULES, VOTES
from occamkit.lab.studies.own_family import Weighing, listed_prior, study_of
from occamkit.lab.studies.populations import Resampled
from occamkit.reading.options import ReadOptions


def selecting(path):
    """The table stands for all data; the prior favours its early columns."""
    table = Resampled.read(path, ReadOptions())
    given = CertifyOptions(prior="dyadic")
    prior, settings = listed_prior(table.names, given), given.settings(table.classes)
    return study_of(table, 300, 200, "all", Weighing(prior, settings, given.noise), 0, -1, None)


def tree_errors(path, seed):
    table = pl.read_csv(path, infer_schema_length=None)
    X, y = table[:, :-1], table[:, -1].to_numpy()
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=seed)
    errors = {}
    for rule in set(ALL_RULES) - set(VOTES):
        model = OccamTreeClassifier(rule=rule, certify="code", random_state=seed)
        errors[rule] = 1 - model.fit(X[train], y[train]).score(X[test], y[test])
    return errors


def run():
    talk = lab.run("talk", 10_000, 40, rules="all")
    paths = [real_table(f"select/{name}.csv") for name in ("sst2_prompts", "cifar10_1_models")]
    tables = [real_table(f"fit/{name}.csv") for name in TABLES]
    studies = [selecting(path) for path in paths if path]
    trees = [tree_errors(path, seed) for path in tables if path for seed in range(SPLITS)]
    print("rule: error in talk | sst2_prompts | cifar10_1_models | trees, and against bound")
    for rule in ALL_RULES:
        cells = [f"{talk.at(rule, 10_000).error:.1%}"]
        cells += ["{:.2%} ± {:.2%}".format(*study.at(rule, 300)) for study in studies]
        if trees and rule not in VOTES:
            gaps = np.array([each[rule] - each["bound"] for each in trees])
            error, se = np.mean([each[rule] for each in trees]), gaps.std(ddof=1) / len(gaps) ** 0.5
            cells.append(f"{error:.2%}, {gaps.mean():+.2%} ± {se:.2%}")
        print(f"{rule}: {' | '.join(cells)}", flush=True)
    print("best candidate:", *(f"{study.at('best', 300).value:.2%}" for study in studies))
