"""How many rows a certified route keeps. Each real table stands for all the data."""

import numpy as np
import polars as pl

import occamkit
from benchmarks.harness import real_table, report

# The cheap and the dear model, the least share to keep, and an accuracy to ask of abstention.
TABLES = {
    "yelp": ("amazon", "google", 0.52, 0.97),
    "ferplus": ("cnn", "microsoft", 0.41, 0.9),
    "mmlu": ("gpt-3.5-turbo", "gpt-4-turbo", 0.31, 0.85),
}
ROWS, DRAWS, FEW_DRAWS = 2000, 100, 15
MARGIN, AGREEMENT = 0.01, 0.95
AS_DRAWN = ["copied-rows"]  # Rows are drawn with replacement.


def run():
    for name, (cheap, dear, target, accuracy) in TABLES.items():
        if path := real_table(f"routes/{name}.csv"):
            table = pl.read_csv(path)
            marks = table.select("confidence", cheap=cheap, dear=dear)
            if "label" in table.columns:
                marks = marks.with_columns(pl.col("cheap", "dear") == table["label"])
                agreement(name, table.select("confidence", cheap=cheap, dear=dear))
            marks = marks.cast({"cheap": pl.Int64, "dear": pl.Int64})
            with_margin(name, marks, target)
            abstention(name, marks, accuracy)


def draws(table, count):
    return (table.sample(ROWS, with_replacement=True, seed=seed) for seed in range(count))


def route(table, **keywords):
    found = occamkit.route(
        table, cheap="cheap", confidence="confidence", accept=AS_DRAWN, **keywords
    )
    return np.inf if found.threshold is None else found.threshold


def by_eye(confidence, lost, most):
    """The lowest threshold at which the rows that are kept lose no more than this, per row."""
    levels, place = np.unique(-confidence, return_inverse=True)
    fit = np.bincount(place, lost).cumsum() <= most * len(lost)
    return -levels[fit].max(initial=-np.inf)


def outcome(thresholds, confidence, lost, most):
    """The mean share that is truly kept, and how often more than this is truly lost."""
    kept = confidence >= np.array(thresholds)[:, None]
    return kept.mean(), ((kept * lost).mean(axis=1) > most).mean()


def with_margin(name, marks, target):
    def losses(table):
        return table["confidence"].to_numpy(), (table["dear"] - table["cheap"]).to_numpy(), MARGIN

    truth = losses(marks)
    ours = [route(rows, dear="dear", cells="marks") for rows in draws(marks, DRAWS)]
    kept, failed = outcome(ours, *truth)
    report(f"{name}, kept", kept, at_least=target, detail=f"fails in {failed:.0%}")
    kept, failed = outcome([by_eye(*losses(rows)) for rows in draws(marks, DRAWS)], *truth)
    report(f"{name}, kept without a certificate", kept, detail=f"fails in {failed:.0%}")
    report(f"{name}, kept in hindsight", outcome([by_eye(*truth)], *truth)[0])


def abstention(name, marks, accuracy):
    def tuned(rows):
        found = occamkit.select(
            rows.select("confidence", label="cheap"),
            scores=True,
            candidates="confidence",
            tune_threshold=True,
            measure="recall",
            require=f"precision>={accuracy}",
            accept=AS_DRAWN,
        )
        return found.threshold if found.requirements.met else np.inf

    truth = marks["confidence"].to_numpy(), accuracy - marks["cheap"].to_numpy(), 0
    require = f"accuracy>={accuracy}"
    ours = [route(rows, require=require, cells="marks") for rows in draws(marks, FEW_DRAWS)]
    theirs = [tuned(rows) for rows in draws(marks, FEW_DRAWS)]
    (kept, failed), (least, _) = outcome(ours, *truth), outcome(theirs, *truth)
    detail = f"fails in {failed:.0%}; the target is what --tune-threshold answers"
    report(f"{name}, answered at {require}", kept, at_least=round(least, 4), detail=detail)


def agreement(name, answers):
    differ = (answers["cheap"] != answers["dear"]).to_numpy()
    truth = answers["confidence"].to_numpy(), differ, 1 - AGREEMENT
    require = f"agreement>={AGREEMENT}"
    ours = [route(rows, dear="dear", require=require) for rows in draws(answers, FEW_DRAWS)]
    kept, failed = outcome(ours, *truth)
    report(f"{name}, kept at {require}", kept, detail=f"fails in {failed:.0%}")
    report(f"{name}, the same in hindsight", outcome([by_eye(*truth)], *truth)[0])
    try:
        shares = [bargain(rows, seed) for seed, rows in enumerate(draws(answers, 5))]
    except ImportError:
        print("skipped: needs bargain")
    else:
        report(f"{name}, the same by bargain", np.mean(shares), detail="of the batch itself")


def bargain(rows, seed):
    """The share of a batch for which it never asks the dear model."""
    import BARGAIN

    confidence, cheap, dear = (rows[name].to_numpy() for name in ("confidence", "cheap", "dear"))

    class Cheap(BARGAIN.Proxy):
        def proxy_func(self, row):
            return cheap[row], confidence[row]

    class Dear(BARGAIN.Oracle):
        def oracle_func(self, row, answer):
            return answer == dear[row], dear[row]

    models = Cheap(verbose=False, max_workers=1), Dear(verbose=False, max_workers=1)
    cascade = BARGAIN.BARGAIN_A(*models, target=AGREEMENT, delta=0.05, verbose=False, seed=seed)
    _, asked = cascade.process(np.arange(len(rows)), return_oracle_usage=True)
    return 1 - np.mean(asked)
