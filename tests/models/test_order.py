"""One table gives one model, in whatever order its rows come."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from tree_data import loans, noise

from occamkit import OccamScorecardClassifier, OccamTreeClassifier
from occamkit.models.options import FitOptions
from occamkit.models.ordering import in_one_order
from occamkit.models.parting import parted

CARD = ("--model", "scorecard")


def untidy():
    """With all that a reader lists as it meets it: spellings, words for gaps, and ids."""
    rng, table = np.random.default_rng(7), loans(600)

    def sometimes(name, other):
        odd = pl.Series(rng.random(600) < 0.2)
        return pl.when(odd).then(other).otherwise(pl.col(name).cast(pl.String)).alias(name)

    return table.with_columns(
        *(sometimes(name, pl.col(name).str.to_uppercase()) for name in ("home", "label", "region")),
        sometimes("age", pl.Series(rng.choice(["NA", "?", "n/a"], 600))),
        sometimes("rate", pl.format("{}%", "rate")).str.strip_suffix("%") + "%",
        loan_id=pl.Series([f"L{n}" for n in rng.permutation(600)]),
        branch=pl.Series([f"b{n}" for n in rng.integers(200, size=600)]),
        month=rng.integers(1, 7, 600),
    )


@pytest.mark.parametrize(
    "flags",
    [
        ("--depth", 2),
        ("--depth", 2, "--require", "recall>=0.6", "--by", "region"),
        ("--depth", 2, "--group", "branch", "--by", "region", "--class-weight", "balanced"),
        ("--depth", 2, "--time", "month", "--certify", "code"),
        ("--depth", 1, "--vote", "bayes"),
        CARD,
        (*CARD, "--require", "recall>=0.6", "--group", "branch", "--by", "home"),
        (*CARD, "--time", "month", "--ignore", "region", "--by", "region"),
    ],
    ids=str,
)
def test_the_order_of_the_rows_does_not_matter(cli, write, flags):
    table, models = untidy(), []
    if "--group" not in flags:
        table = table.drop("branch")
    for rows in (
        table,
        table.sort("label", "home", descending=True),
        table.sample(fraction=1, shuffle=True, seed=1),
    ):
        assert (
            cli("fit", write(rows.write_csv()), *flags, "--out", f"{len(models)}.json").status == 0
        )
        model = json.loads(Path(f"{len(models)}.json").read_text("utf-8"))
        models.append(
            model | {"warnings": [each["code"] for each in model["warnings"]], "checksum": 0}
        )
    assert models[0] == models[1] == models[2]
    assert models[0]["classes"] == ["bad", "good"]
    assert cli("verify", "0.json", "table.csv", "--json").json["verified"]


@pytest.mark.parametrize("kind", [OccamTreeClassifier, OccamScorecardClassifier])
def test_nor_for_an_estimator_nor_does_asking_for_groups(kind):
    table = loans(500)
    first, second = (
        kind(2).fit(rows.drop("label"), rows["label"], by=by)
        for rows, by in [(table, None), (table.reverse(), "region")]
    )
    assert (first.export_text(), first.certificate_) == (second.export_text(), second.certificate_)


def test_equal_rows_fall_on_either_side():
    data, _ = in_one_order(noise(np.random.default_rng(0), 2000, 1))
    kinds = 2 * data.labels + data.columns[0].values.astype(int)
    assert np.count_nonzero(np.diff(kinds)) == 3
    reserved = np.bincount(kinds[parted(data, FitOptions())[0]]) / np.bincount(kinds)
    assert reserved == pytest.approx(0.5, abs=0.07)
