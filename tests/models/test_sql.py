"""The SQL of random trees on awkward tables, in real databases, against ``predict``."""

import datetime as dt
import unicodedata
import warnings

import numpy as np
import polars as pl
import pytest
from databases import TARGETS, table_in

from occamkit import OccamScorecardClassifier, OccamTreeClassifier

ROWS, KIND = 150, 'k"i`nd'
WORDS = ["café", "cafe", "O'Hare", "a\\b", "new york", "1", "2", "Straße", "*/ x", "two\nlines"]
CLASSES = ["it's", "back\\slash", "é"]


def respelled(word, rng, seen):
    """Only what the fit has ``seen`` may be any spelling at all."""
    ways = [word, word.upper().replace("SS", "ß"), f" {word} ", unicodedata.normalize("NFD", word)]
    ways += [f"{word}.00"] * word.isdigit() + [word.replace(" ", "\xa0"), word.replace(" ", "  ")]
    return ways[rng.integers(len(ways) if seen else 4)]


def awkward(rng, seen=True):
    def gappy(cells, *gaps):
        return [
            [None, *gaps][rng.integers(len(gaps) + 1)] if rng.random() < 0.15 else x for x in cells
        ]

    start, seconds = dt.datetime(2020, 1, 1), rng.integers(96, size=(3, ROWS)) * 1800.0
    order = ["low", "mid", "high"]
    return pl.DataFrame(
        {
            " age": gappy((rng.integers(-20, 20, ROWS) / 10).tolist()),
            KIND: gappy(
                [respelled(WORDS[n], rng, seen) for n in rng.integers(10, size=ROWS)], "", "N/A"
            ),
            "select": gappy((rng.random(ROWS) < 0.5).tolist()),
            "day": gappy([(start + dt.timedelta(s / 900)).date() for s in seconds[0]]),
            "stamp": gappy([start + dt.timedelta(seconds=s) for s in seconds[1]]),
            "clock": gappy([(start + dt.timedelta(seconds=s)).time() for s in seconds[2]]),
            "grade": pl.Series(gappy(rng.choice(order, ROWS).tolist()), dtype=pl.Enum(order)),
        }
    )


def stored(dialect, table):
    stamp = "DATETIME" if dialect == "mysql" else "TIMESTAMP"
    kinds = "DOUBLE PRECISION", "TEXT", "BOOLEAN", "DATE", stamp, "TIME", "TEXT"
    rows = [[str(x) if hasattr(x, "isoformat") else x for x in row] for row in table.rows()]
    return table_in(dialect, dict(zip(table.columns, kinds, strict=True)), rows)


@pytest.fixture(scope="module")
def models():
    """Each column in turn decides the labels, by its values and by its gaps."""
    rng, found = np.random.default_rng(0), []
    table = awkward(rng)
    for seed, name in enumerate(table.columns * 2):
        ranks = table[name].rank("dense").fill_null(0).to_numpy()
        sides = (ranks[:, None] > rng.uniform(1, ranks.max(), 1 + 4 * (name == KIND))).sum(axis=1)
        labels = np.array(CLASSES)[np.where(ranks == 0, 2, sides % 2)]
        model = OccamTreeClassifier(2, rule="erm", thresholds=4, random_state=seed)
        found.append(model.fit(table, labels))
    return table, found


@pytest.mark.slow
@pytest.mark.parametrize(("database", "dialect"), TARGETS)
def test_sql_agrees_with_predict(database, dialect, models):
    table, fitted = models
    table = pl.concat([table, awkward(np.random.default_rng(1), seen=dialect is not None)])
    with stored(database, table) as select, warnings.catch_warnings(action="ignore"):
        for model in fitted:
            assert [row[0] for row in select(model.to_sql(dialect))] == model.predict(
                table
            ).tolist()
            assert select(model.to_sql(dialect, proba=True)) == pytest.approx(
                model.predict_proba(table)
            )
    asked = "".join(model.export_text() for model in fitted)
    tests = ["age <=", "grade <=", "select is true", f"{KIND} is", " or ", "is missing"]
    assert all(test in asked for test in [*tests, *(f"{n} is before" for n in table.columns[3:6])])


@pytest.fixture(scope="module")
def cards():
    """Long cards on random labels ask about every kind of column. The last asks nothing."""
    rng = np.random.default_rng(0)
    table = awkward(rng)
    labels = np.array(CLASSES)[rng.integers(2, size=(4, ROWS))]
    found = [OccamScorecardClassifier(20).fit(table, each) for each in labels]
    return table, [*found, OccamScorecardClassifier().fit(table, np.arange(ROWS) == 0)]


@pytest.mark.slow
@pytest.mark.parametrize(("database", "dialect"), TARGETS)
def test_a_scorecards_sql_agrees_with_predict(database, dialect, cards):
    table, fitted = cards
    assert {term.column for card in fitted for term in card.scorecard_.terms} == {
        name.strip() for name in table.columns
    }
    assert not fitted[-1].scorecard_.terms
    table = pl.concat([table, awkward(np.random.default_rng(1), seen=dialect is not None)])
    with stored(database, table) as select, warnings.catch_warnings(action="ignore"):
        for card in fitted:
            for points, expected in (False, card.predict(table)), (True, card.points(table)):
                found = select(card.to_sql(dialect, points=points))
                assert [row[0] for row in found] == expected.tolist()
            assert select(card.to_sql(dialect, proba=True)) == pytest.approx(
                card.predict_proba(table)
            )


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres", "mysql"])
def test_time_zones(dialect):
    rng = np.random.default_rng(0)
    hours, zones = rng.integers(24, size=ROWS), rng.integers(-5, 6, ROWS)
    cells = [
        f"2020-06-15T{hour:02}:00:00{zone:+03}:00" for hour, zone in zip(hours, zones, strict=True)
    ]
    model = OccamTreeClassifier(1).fit(pl.DataFrame({"due": cells}), (hours - zones > 11) * 1)
    with table_in(dialect, {"due": "TEXT"}, [[cell] for cell in cells]) as select:
        assert [row[0] for row in select(model.to_sql(dialect))] == (hours - zones > 11).tolist()


def test_the_command_has_nothing_to_warn_of(cli, write):
    rows = [f'"${1000 + 40 * n:,}.00",{"lo" if n < 30 else "hi"}' for n in range(60)] + [
        "NA,hi"
    ] * 30
    write("a */ b,label\n" + "\n".join(np.random.default_rng(0).permutation(rows)))
    cli("fit", "table.csv", "--out", "model.json")
    ran = cli("sql", "model.json", "--dialect", "sqlite")
    assert ran.err == ""
    cells = [[1000], [9000], [None], [""], ["$1,000.00"], ["$9,000.00"], ["NA"]]
    with table_in("sqlite", {"a */ b": "REAL"}, cells) as select:
        assert [row[0] for row in select(ran.out)] == ["lo", "hi", "hi", "hi", "lo", "hi", "hi"]
    assert cli("sql", "model.json", "--dialect", "oracle").refused("sqlite, duckdb")


@pytest.mark.parametrize(("database", "dialect"), TARGETS)
def test_a_class_that_could_command_github_actions_keeps_its_text(database, dialect):
    table = pl.DataFrame({"x": np.arange(60) % 2})
    labels = np.array(["é\n::error::a\\b", "##[error]"])[table["x"]]
    text = OccamTreeClassifier(1).fit(table, labels).to_sql(dialect)
    assert ("\n::" in text, "##[" in text) == (False, False)
    with table_in(database, {"x": "INT"}, table.rows()) as select:
        assert [row[0] for row in select(text)] == labels.tolist()
