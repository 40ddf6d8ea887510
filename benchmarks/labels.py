"""Few labels: a gate and a pick beside random labels, and a judge beside people alone and PPI."""

import numpy as np
import polars as pl
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

import occamkit
from benchmarks.harness import real_table, report
from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design
from occamkit.evidence.few_labels import Judged
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms

POOL, DELTA = 10_000, 0.05
GATES, PICKS, JUDGINGS = 40, 300, 100
# The rows are drawn from a real table, so some are copies by design.
DRAWN = {"accept": ["copied-rows", "leakage", "unknown-class", "hill-climb"]}
TARGETS = {
    "cifar10_1_models": (1.1, 0.2),
    "sst2_prompts": (2.9, 0.5),
    "swebench_marks": (None, None),
}


def population(path):
    """The answers and the labels. Marks become answers to a question whose answer is 1."""
    table = pl.read_csv(path).select(pl.exclude("id", "instance_id")).select(pl.selectors.integer())
    if "label" in table.columns:
        return table.drop("label"), table["label"].to_numpy()
    return table.fill_null(0), np.ones(len(table), int)


def drawn(answers, labels, rng):
    rows = rng.integers(len(labels), size=POOL)
    return answers[rows].with_columns(id=pl.int_range(POOL)), labels[rows]


def gate(name, answers, labels, errors, target):
    new, old = (answers.columns[j] for j in np.argsort(errors)[:2])
    rng, margins = np.random.default_rng(0), np.zeros(2)
    for _ in range(GATES):
        pool, truth = drawn(answers.select(old, new), labels, rng)
        pair = {"old": old, "new": new, **DRAWN}
        ours = occamkit.label(pool, lambda row, truth=truth: truth[row["id"]], budget=150, **pair)
        plain = occamkit.compare(pool.head(150), truth[:150], **pair)
        margins += [100 * (each.gain - each.gain_at_least) / GATES for each in (ours, plain)]
    detail = f"(random labels: {margins[1]:.2f})"
    report(f"{name}, the gate's margin with 150 labels", margins[0], at_most=target, detail=detail)


def pick(name, answers, labels, errors, target):
    rng, by_name = np.random.default_rng(1), dict(zip(answers.columns, errors, strict=True))
    lost, certified, failed = np.zeros((3, PICKS, 2))
    named = {"candidates": answers.columns, **DRAWN}
    for n in range(PICKS):
        pool, truth = drawn(answers, labels, rng)
        ours = occamkit.label(pool, lambda row, truth=truth: truth[row["id"]], budget=200, **named)
        plain = occamkit.select(pool.head(200), truth[:200], estimate=False, **named)
        for j, found in enumerate([ours, plain]):
            error = by_name[found.winner.name]
            lost[n, j] = 100 * (error - errors.min())
            certified[n, j] = 100 * found.measure.at_least
            failed[n, j] = error > found.certificate.upper
    spread = lost.std(axis=0) / PICKS**0.5
    detail = f"(± {spread[0]:.2f}; random labels: {lost[:, 1].mean():.2f} ± {spread[1]:.2f})"
    report(f"{name}, points lost by the pick", lost[:, 0].mean(), at_most=target, detail=detail)
    own, other = certified.mean(axis=0)
    detail = f"({own:.1f} against {other:.1f}; they fail {failed.sum(axis=0)} times in {PICKS})"
    report(
        f"{name}, points of certified accuracy gained",
        own - other,
        detail=detail,
        at_least=None if target is None else 0,
    )


def judge(name, target):
    """Each candidate on its own, with 150 marks on 3,000 rows."""
    paths = [real_table(f"judged/{name}_{whose}.csv") for whose in ("judge", "people")]
    if not all(paths):
        return
    by_judge, by_people = (1.0 - pl.read_csv(path).drop("id").to_numpy() for path in paths)
    rng, truth, margins, failures = np.random.default_rng(2), by_people.mean(axis=0), [], []
    for _ in range(JUDGINGS * 12 // len(truth)):
        rows = rng.integers(len(by_people), size=3000)
        theirs, own = by_judge[rows], by_people[rows[:150]]
        labels = Judged(np.arange(150), own, np.zeros(own.shape, bool), np.arange(3000) % 150, 0.6)
        tables = Table(InMemory(theirs), Design(3000, labels=labels)), Table.of_losses(own)
        found = [terms(table, ACCURACY) for table in tables]
        observed = [each.observed() for each in found]
        upper = [upper_limits(each, Budget(DELTA)) for each in found]
        columns = [(own[:, j], theirs[:150, j], theirs[150:, j]) for j in range(len(truth))]
        observed.append([ppi_mean_pointestimate(*each)[0] for each in columns])
        upper.append([ppi_mean_ci(*each, alpha=2 * DELTA)[1][0] for each in columns])
        margins.append(np.array(upper) - observed)
        failures.append(np.array(upper) < truth)
    ours, alone, peer = np.mean(margins, axis=(0, 2))
    mean, worst = np.mean(failures, axis=(0, 2)), np.mean(failures, axis=0).max(axis=1)
    detail = (
        f"(ppi-python: {peer / alone:.2f}; we fail {mean[0]:.1%}, at worst {worst[0]:.1%}; "
        f"ppi-python {mean[2]:.1%}, at worst {worst[2]:.1%})"
    )
    report(f"{name}, times the margin of people alone", ours / alone, at_most=target, detail=detail)


def run():
    for name, target in {"nq301": 0.87, "xstest": 0.87, "politeness": 1.02}.items():
        judge(name, target)
    for name, (for_gate, for_pick) in TARGETS.items():
        if path := real_table(f"select/{name}.csv"):
            answers, labels = population(path)
            errors = (answers.to_numpy() != labels[:, None]).mean(axis=0)
            gate(name, answers, labels, errors, for_gate)
            pick(name, answers, labels, errors, for_pick)
