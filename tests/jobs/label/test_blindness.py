"""Whoever labels sees no candidate's answer, and whoever marks sees each reply."""

import numpy as np
import polars as pl
import pytest

from occamkit import OccamError, compare, label

ROWS = 400
RNG = np.random.default_rng(0)
IDS = list(range(ROWS))
TEXTS = [f"case number {n}" for n in IDS]
TRUTH = RNG.choice(["cat", "dog", "bird"], ROWS)
A, B, C = (
    np.where(RNG.random(ROWS) < 0.7, TRUTH, RNG.choice(["cat", "dog", "bird"], ROWS)).tolist()
    for _ in range(3)
)
MARKS = {name: RNG.integers(2, size=ROWS).tolist() for name in "ab"}


def seen_by(table, answer="cat", **options):
    seen = []
    label(table, lambda row: seen.append(row) or answer, budget=20, **options)
    return seen


def saved(folder, **tables):
    for name, columns in tables.items():
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]


@pytest.mark.parametrize(
    "column",
    [
        {"raw": [f"It is a {each}." for each in A]},
        {"c": [f"{each}." for each in C]},
        {"p_cat": RNG.random(ROWS)},
    ],
    ids=["a raw reply", "another model", "a probability"],
)
def test_a_column_that_gives_the_answers_away_is_hidden(column):
    table = {"id": IDS, "body": TEXTS, "a": A, "b": B, **column}
    assert [*seen_by(table, old="a", new="b")[0]] == ["id", "body"]


def test_a_weak_model_with_open_answers_is_hidden():
    def answers(share):
        return [f"t{n}" if RNG.random() < share else f"w{RNG.integers(10**6)}" for n in IDS]

    table = {"id": IDS, "body": TEXTS, "a": answers(0.4), "b": answers(0.4), "c": answers(0.1)}
    assert [*seen_by(table, old="a", new="b")[0]] == ["id", "body"]


def test_a_column_that_differs_between_candidates_is_hidden(tmp_path):
    own = {
        name: {"id": IDS, "body": TEXTS, "prediction": answers, "trace": RNG.random(ROWS)}
        for name, answers in {"a": A, "b": B}.items()
    }
    long = pl.concat(pl.DataFrame(own[name]).with_columns(model=pl.lit(name)) for name in own)
    for table in long, saved(tmp_path, **own):
        assert [*seen_by(table, old="a", new="b")[0]] == ["id", "body"]
        with pytest.raises(OccamError, match="'trace' holds a candidate's results"):
            seen_by(table, old="a", new="b", show="trace")


def test_the_order_of_the_files_does_not_matter_to_a_sheet(tmp_path):
    one, other = saved(
        tmp_path,
        a={"id": IDS, "prompt": [f"Name it: {each}" for each in TEXTS], "prediction": A},
        b={"id": IDS, "prompt": [f"What is {each}?" for each in TEXTS], "prediction": B},
    )
    sheet = tmp_path / "sheet.csv"
    found = label([one, other], lambda row: TRUTH[row["id"]], old="a", new="b", out=sheet)
    assert compare([other, one], sheet).gain == pytest.approx(-found.gain)


@pytest.mark.parametrize("layout", ["long", "files", "files with a metric", "long files"])
def test_people_see_each_candidates_own_reply(tmp_path, layout):
    own = {
        name: {
            "id": IDS,
            "prompt": TEXTS,
            "response": [f"{name} says {n}" for n in IDS],
            "why": [f"{name} is wrong on {n}" for n in IDS],
            "score": MARKS.get(name, MARKS["a"][::-1]),
        }
        for name in ("abc" if layout == "long files" else "ab")
    }
    long = [pl.DataFrame(own[name]).with_columns(model=pl.lit(name)) for name in own]
    table = pl.concat(long) if layout == "long" else saved(tmp_path, **own)
    if layout == "long files":
        table = saved(tmp_path, first=pl.concat(long[:2]), second=long[2])
    options = {"metric": "score"} if "metric" in layout else {}
    for row in seen_by(table, dict.fromkeys(own, 1), cells="marks", **options):
        replies = {f"response of {name}": f"{name} says {row['id']}" for name in own}
        assert row == {"id": row["id"], "prompt": TEXTS[row["id"]], **replies}


def test_a_judges_remarks_on_a_candidate_are_hidden():
    words = {f"a_{what}": [f"{what} {n}" for n in IDS] for what in ("reply", "why", "eval")}
    table = {"id": IDS, "prompt": TEXTS, **MARKS, **words}
    assert [*seen_by(table, {"a": 1, "b": 1}, cells="marks")[0]] == ["id", "prompt", "a_reply"]
