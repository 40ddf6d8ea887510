"""Tables without labels, whose true labels or marks a test knows."""

import numpy as np
import polars as pl
from made import predictions


def pool_of(rows=600, errors=(0.1, 0.2), seed=0, **how):
    """The table, and a function that labels its rows."""
    table = predictions(rows, errors, seed, **how).with_columns(id=pl.int_range(rows))
    truth = table["label"].to_list()
    return table.drop("label"), lambda row: truth[row["id"]]


def judged(rows=1000, rates=(0.7, 0.6), seed=0, flips=0.1, favoured=0.0):
    """The judge's marks and people's. The judge also passes some of the last one's failures."""
    rng = np.random.default_rng(seed)
    people = rng.random((rows, len(rates))) < rates
    judge = people ^ (rng.random(people.shape) < flips)
    judge[:, -1] |= rng.random(rows) < favoured
    names = [f"m{j}" for j in range(len(rates))]
    return tuple(
        pl.DataFrame(marks.astype(int), names, orient="row").with_columns(id=pl.int_range(rows))
        for marks in (judge, people)
    )


def marker(people):
    return lambda row: people.drop("id").row(row["id"], named=True)


def filled(path, ask, most=None):
    """Fill in the open labels of a sheet, as a person would."""
    sheet = pl.read_csv(path, infer_schema=False)
    labels = sheet["label"].to_list()
    for n in [n for n, label in enumerate(labels) if not label][:most]:
        labels[n] = ask({"id": int(sheet["id"][n])})
    sheet.with_columns(label=pl.Series(labels, dtype=pl.String)).write_csv(path)
