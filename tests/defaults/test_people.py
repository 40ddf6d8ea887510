"""Rows of one person, session or document are grouped, by every way in."""

import json
import warnings
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made import hard_by, marks, named, predictions
from sklearn.tree import DecisionTreeClassifier
from support import mended, refusal, serious, shared

from benchmarks import doubts
from occamkit import OccamSearch, OccamTreeClassifier, learn, race, select, vote

USER = np.arange(300) % 30


def picked(table, **options):
    return select(table, cells="marks", estimate=False, **options)


@pytest.mark.parametrize("name", ["user", "Patient ID", "sessionId", "document", "subject_id"])
@pytest.mark.parametrize("values", [named("u", USER), pl.Series(USER + 1)])
@pytest.mark.parametrize("layout", ["wide", "long", "files"])
def test_the_name_and_the_repeats_are_enough(name, values, layout, write):
    """The results do not cluster here at all, so no test on them could tell."""
    wide = table = marks(300).with_row_index("id").with_columns(values.alias(name))
    if layout == "long":
        table = wide.unpivot(index=["id", name], variable_name="model", value_name="correct")
    if layout == "files":
        table = [
            write(wide.select("id", name, correct=m).write_csv(), f"{m}.csv") for m in ("m0", "m1")
        ]
    found = picked(table)
    assert (found.groups, found.tried, mended(found)) == (30, 2, ["clusters"])
    assert found.certificate == picked(wide, group=name).certificate


def test_accepting_gives_the_plain_reading_and_ignoring_does_not():
    table = marks(300).with_columns(user=named("u", USER))
    found, plain = picked(table, accept="clusters"), picked(marks(300)).certificate
    assert (found.groups, found.certificate.upper) == (None, plain.upper)
    assert found.certificate.assumes == (
        *plain.assumes,
        "the fault 'clusters' does not apply, as you said",
    )
    assert picked(table, ignore="user").groups == 30


@pytest.mark.parametrize(
    "column",
    [
        {"student": named("", np.where(USER % 2, "yes", "no"))},
        {"n_user": pl.Series(USER + 2)},
        {"user": named("u", range(300))},
        {"household": pl.Series(USER % 5 + 2)},
        {"task": named("t", USER % 12)},
    ],
)
def test_other_columns_name_nobody(column):
    assert picked(marks(300).with_columns(**column), candidates="m0,m1").groups is None


def test_a_model_may_be_called_student():
    table = predictions(300, classes=list("abcde")).rename({"m0": "teacher", "m1": "student"})
    found = select(table)
    assert (found.groups, found.candidates) == (None, 2)


def test_the_widest_of_nested_columns_is_taken():
    table = marks(300).with_columns(session=named("s", np.arange(300) % 90), user=named("u", USER))
    assert picked(table).groups == 30
    assert 'group="user"' in str(refusal(picked, table, group="session"))


def test_crossed_columns_are_asked_about():
    table = marks(300).with_columns(user=named("u", USER), doc=named("d", np.arange(300) // 15))
    assert 'group="doc" or group="user"' in str(refusal(picked, table))
    assert (picked(table, group="user").groups, picked(table, group="doc").groups) == (30, 20)


def test_a_row_without_a_user_is_a_group_of_its_own():
    assert picked(marks(300).with_columns(user=named("u", USER).scatter([0, 1], None))).groups == 32


@pytest.mark.parametrize("option", ["group", "by"])
def test_two_spellings_are_one_group_or_slice(option):
    tidy = named("North ", USER % 3)
    untidy = tidy.scatter([0, 4], ["north 0", "NORTH  1"])
    one, other = (
        picked(marks(300).with_columns(zz=each), **{option: "zz"}) for each in (tidy, untidy)
    )
    assert (other.certificate, other.slices) == (one.certificate, one.slices)
    exact = picked(marks(300).with_columns(zz=untidy), exact_labels=True, **{option: "zz"})
    assert (exact.groups or len(exact.slices)) == 5


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (select, {"prevalence": 0.1, "positive": "spam"}),
        (vote, {}),
    ],
)
def test_what_takes_no_groups_is_refused(job, options):
    table = predictions(300).with_columns(user=named("u", USER))
    error = refusal(job, table, **options)
    assert (error.code, "Keep one row for each 'user'" in str(error)) == ("clusters", True)
    assert job(table.unique("user", maintain_order=True), **options).rows == 30
    assert job(table, accept="clusters", **options).rows == 300


def test_a_race_is_refused_before_any_call(cli, write):
    calls, rows = [], [{"user": f"u{n % 7}", "x": n} for n in range(40)]
    assert serious(race, ["a"], rows, lambda *given: calls.append(given) or 1) == "clusters"
    assert calls == []
    assert race(["a"], rows[:7], lambda *_: 1).rows == 7
    write(marks(300).with_columns(user=named("u", USER)).write_csv())
    found = cli("race", "--replay", "table.csv", "--cells", "marks", "--json").json
    assert (found["certificate"]["unit"], found["rows"]) == ("group", 30)


def visits(name="patient"):
    """Each patient has one age and one outcome, which has nothing to do with it."""
    rng = np.random.default_rng(0)
    who = np.repeat(range(60), 6)
    table = {name: who + 1, "age": rng.uniform(20, 80, 60)[who], "dose": rng.random(360)}
    return pd.DataFrame(table), rng.integers(2, size=60)[who]


SEARCH = OccamSearch(DecisionTreeClassifier(random_state=0), {"max_depth": [2, None]})


@pytest.mark.parametrize("model", [OccamTreeClassifier(max_depth=2), SEARCH])
def test_the_estimators_group_and_say_so(model):
    X, y = visits()
    with pytest.warns(UserWarning, match="'patient' has 60 values"):
        found = model.fit(X, y).certificate_
    assert (found.unit, found.upper > 0.5) == ("group", True)
    assert len(model.predict(X)) == 360


@pytest.mark.parametrize("model", [OccamTreeClassifier(max_depth=2), SEARCH])
def test_groups_without_a_name_are_refused(model):
    X, y = visits("zz")
    error = refusal(model.fit, X.to_numpy(), y)
    assert (error.code, 'groups="x0"' in str(error)) == ("clusters", True)
    assert model.fit(X.to_numpy(), y, groups=X["zz"].to_numpy()).certificate_.upper > 0.5


def test_fit_groups_by_a_column_that_it_is_told_to_ignore(cli, write):
    X, y = visits()
    write(X.assign(label=y).to_csv(index=False))
    found = cli("fit", "table.csv", "--ignore", "patient", "--out", "m.json", "--json").json
    assert (found["group"], found["certificate"]["rows"]) == ("patient", 30)
    assert cli("verify", "m.json", "table.csv").status == 0


def test_learn_refuses():
    X, y = visits()
    family = [lambda X: X["dose"] > 0.5]
    assert serious(learn, family, X, y) == "clusters"
    assert learn(family, X[::6], y[::6]).rows == 60
    assert "'clusters'" in learn(family, X, y, accept="clusters").certificate.assumes[-1]


def test_the_mend_stands_above_the_verdict_in_every_view(cli, write, tmp_path):
    write(marks(300, rate=hard_by(USER)).with_columns(user=named("u", USER)).write_csv())
    for command in ["select"], ["compare", "--old", "m0", "--new", "m1"]:
        ran = cli(
            *command, "table.csv", "--cells", "marks", "--html", "p.html", "--markdown", "p.md"
        )
        page, markdown = ((tmp_path / name).read_text("utf-8") for name in ("p.html", "p.md"))
        assert ran.text.startswith("Note (clusters): 'user' has 30 values")
        assert page.index("has 30 values") < page.index("<h1")
        assert markdown.index("has 30 values") < markdown.index("###")
    (warning,) = json.loads(cli("select", "table.csv", "--cells", "marks", "--json").out)[
        "warnings"
    ]
    assert (warning.keys(), warning["serious"]) == ({"code", "message", "serious"}, False)


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
@pytest.mark.parametrize("make", [lambda **given: OccamTreeClassifier(2, **given), doubts.search])
def test_the_bound_holds_for_new_patients_and_the_plain_one_does_not(make):
    shared("rare/pbc_visits.csv")
    with warnings.catch_warnings(action="ignore"):
        assert doubts.new_patients(make().fit, splits=6) <= 1
        assert doubts.new_patients(make(accept="clusters").fit, splits=6) >= 3


@pytest.mark.parametrize(
    "name", ["USUBJID", "mrn", "CustID", "patient_guid", "fullVisitorId", "user_id_hash"]
)
def test_other_names_for_people(name):
    assert picked(marks(300).with_columns(pl.Series(name, USER * 13 + 1000))).groups == 30


@pytest.mark.parametrize(
    "column",
    [
        {"years_as_customer": USER},
        {"days_since_last_session": USER},
        {"age_driver": USER + 18},
        {"tobacco_user": np.array(["never", "former", "current"])[USER % 3]},
        {"student": np.array(["yes", "no", "unknown"])[USER % 3]},
        {"client": np.array(["ios", "android", "web"])[USER % 3]},
    ],
)
def test_a_fact_about_a_person_names_nobody(column):
    table = predictions(300).hstack(pl.DataFrame(column))
    assert select(table, estimate=False).groups is None
    tree = OccamTreeClassifier(1).fit(table.drop("label", "m0"), table["label"])
    assert tree.certificate_.unit == "row"


def test_undoing_a_wider_grouping_keeps_the_narrower_one():
    table = marks(300).with_columns(annotator=named("a", USER % 3), user=named("u", USER))
    assert 'group="user" and accept="clusters"' in picked(table).warnings[0].message
    assert picked(table, group="user", accept="clusters").groups == 30


@pytest.mark.filterwarnings("ignore:.*grouped")
@pytest.mark.parametrize("levels", [["patient_id"], ["patient_id", "visit"]])
def test_the_index_of_a_frame_is_looked_at(levels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(300), "patient_id": USER, "visit": np.arange(300) // 30})
    X, y = X.set_index(levels)[["x"]], rng.integers(2, size=300)
    tree = OccamTreeClassifier(1).fit(X, y)
    assert (tree.certificate_.unit, len(tree.predict(X.reset_index(drop=True)))) == ("group", 300)
    assert OccamSearch(DecisionTreeClassifier(), {}).fit(X, y).certificate_.unit == "group"
    assert serious(learn, [lambda X: X["x"].to_numpy() > 0.5], X, y == 1) == "clusters"
    assert serious(race, ["a"], X, lambda *_: 1) == "clusters"


@pytest.mark.parametrize(
    "model", [OccamTreeClassifier(1), OccamSearch(DecisionTreeClassifier(), {})]
)
def test_groups_may_name_a_column_as_the_advice_does(model):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"x": rng.random(300), "subject": USER}), rng.integers(2, size=30)[USER]
    assert 'groups="subject"' in str(refusal(model.fit, X, y))
    by_name = model.fit(X, y, groups="subject").certificate_
    assert by_name == model.fit(X, y, groups=X["subject"]).certificate_
    assert by_name.unit == "group"


@pytest.mark.parametrize(
    "row",
    [
        lambda n: {"x": n, "metadata": {"user_id": n % 30}},
        lambda n: {"x": n, **({"user_id": n % 30} if n else {})},
        lambda n: namedtuple("Row", "x user_id")(n, n % 30),
    ],
)
def test_a_race_finds_people_in_any_record(row):
    assert serious(race, ["a"], [*map(row, range(300))], lambda *_: 1) == "clusters"


def test_a_race_refuses_a_repeating_index_of_ids_unless_that_is_accepted(cli, write):
    rows = pd.DataFrame({"x": range(300)}, pd.Index(USER, name="id"))
    assert serious(race, ["a"], rows, lambda *_: 1) == "clusters"
    table = write("user,x\n" + "".join(f"u{n % 3},{n}\n" for n in range(9)))
    line = "race", "--candidates", write("a\n", "c.txt"), "--rows", table, "--run", "echo 1"
    assert cli(*line).refused("--accept clusters")
    assert cli(*line, "--accept", "clusters", "--json").json["rows"] == 9
