"""Recall and its relatives: against scikit-learn and SciPy, and with every other option."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics
from support import serious

from occamkit import OccamError, compare, select
from occamkit.evidence import confusion, rivals
from occamkit.evidence.measures import MEASURES
from occamkit.reading.stream import parquet, shards

OF_ONE = [name for name, each in MEASURES.items() if each.of_one_class]
MEANS = ["recall", "specificity", "balanced-accuracy"]


def table(rows=400, classes=2, seed=0, errors=(0.1, 0.15, 0.3, 0.45)):
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, classes + 1) ** 2
    truth = rng.choice(classes, rows, p=shares / shares.sum())
    columns = {
        f"m{j}": np.where(rng.random(rows) < error, rng.integers(classes, size=rows), truth)
        for j, error in enumerate(errors)
    }
    return pl.DataFrame({"label": truth, **columns})


def oracle(name, truth, said, positive=1):
    truth, said, zero = np.asarray(truth), np.asarray(said), {"zero_division": 0}
    if name in ("accuracy", "balanced-accuracy", "macro-f1"):
        score = metrics.f1_score if name == "macro-f1" else metrics.recall_score
        average = "micro" if name == "accuracy" else "macro"
        return score(truth, said, labels=np.unique(truth), average=average, **zero)
    score = {
        "f1": metrics.f1_score,
        "precision": metrics.precision_score,
        "npv": metrics.precision_score,
    }
    side = name not in ("specificity", "npv")
    return score.get(name, metrics.recall_score)(
        truth == positive, said == positive, pos_label=side, **zero
    )


def asking(name, positive=1):
    return {"measure": name, **({"positive": positive} if name in OF_ONE else {})}


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("classes", [2, 5])
def test_observed_values_are_those_of_scikit_learn(name, classes, monkeypatch):
    monkeypatch.setattr(confusion, "_CELLS_AT_ONCE", 900)
    for seed in range(3):
        rows = table(300 + seed, classes, seed)
        found = select(rows, **asking(name))
        for row in found.table:
            assert row.observed == pytest.approx(oracle(name, rows["label"], rows[row.name]))
            assert row.at_least < row.observed < row.at_most or row.observed == row.at_most == 1
        assert found.measure.at_least == max(row.at_least for row in found.table)
        assert found.winner.name == found.table[0].name
        assert found.certificate.error == (rows["label"] != rows[found.winner.name]).mean()
        expected = metrics.confusion_matrix(rows["label"], rows[found.winner.name])
        assert np.array_equal(np.array(found.confusion.counts)[:, :-1], expected)
        assert (found.guess.observed or 0) == pytest.approx(
            oracle(name, rows["label"], rows["label"] * 0)
        )


@pytest.mark.parametrize("name", MEASURES)
def test_with_slices_it_is_the_mean_over_them(name):
    rows = table(900, 3).with_columns(topic=pl.Series(np.repeat(["a", "b", "c"], [150, 250, 500])))
    found = select(rows, by="topic", baseline="m3", all=True, **asking(name))
    parts = rows.partition_by("topic")
    each = [oracle(name, part["label"], part[found.winner.name]) for part in parts]
    assert [part.observed for part in found.slices] == pytest.approx(each)
    assert found.measure.observed == pytest.approx(np.mean(each))
    assert found.measure.at_least > np.mean([part.at_least for part in found.slices]) - 1e-9
    base = np.mean([oracle(name, part["label"], part["m3"]) for part in parts])
    assert found.baseline.gain == pytest.approx(np.mean(each) - base)
    assert found.baseline.gain_at_least < found.baseline.gain


@pytest.mark.parametrize("name", OF_ONE)
@pytest.mark.parametrize(
    ("options", "level"), [({}, 4), ({"tried": 50}, 50), ({"bits": [3] * 4}, 8)]
)
def test_a_share_gets_the_exact_bound_on_its_own_rows(name, options, level):
    rows = table()
    found = select(rows, measure=name, **options)
    (tn, fp), (fn, tp) = metrics.confusion_matrix(rows["label"], rows[found.winner.name])
    hits, misses = {
        "recall": (tp, fn),
        "precision": (tp, fp),
        "specificity": (tn, fp),
        "npv": (tn, fn),
        "f1": (tp, fp + fn),
    }[name]
    ends = np.array(stats.binomtest(hits, hits + misses).proportion_ci(1 - 0.1 / level))
    ends = 2 * ends / (1 + ends) if name == "f1" else ends
    assert (found.measure.at_least, found.measure.at_most) == pytest.approx(tuple(ends))


def test_a_model_that_always_says_no_is_named_and_loses(cli, write):
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.03
    finds = np.where(truth, rng.random(2000) < 0.9, rng.random(2000) < 0.06)
    words = {"label": truth, "never": truth & False, "finds": finds}
    path = write(
        pl.DataFrame({k: np.where(v, "fraud", "fine") for k, v in words.items()}).write_csv()
    )
    shown = cli("select", path).text
    assert "'never' never predicts 'fraud'" in shown
    assert f"always answering 'fine' is right on {1 - truth.mean():.2%}" in shown
    assert "never-predicts" in cli("compare", path, "--old", "finds", "--new", "never").text
    for name in "recall", "precision", "f1", "balanced-accuracy", "macro-f1":
        assert select(path, measure=name).winner.name == "finds"
    assert select(path, measure="precision").table[1].observed is None
    assert select(path, measure="recall").contenders == ("finds",)
    assert compare(path, old="finds", new="never", measure="recall").verdict == "worse"


@pytest.mark.parametrize(
    ("classes", "counts", "positive"),
    [
        (("0", "1"), (10, 90), "1"),
        (("-1", "1"), (10, 90), "1"),
        (("no", "yes"), (10, 90), "yes"),
        (("negative", "positive"), (10, 90), "positive"),
        (("ham", "spam"), (10, 90), "ham"),
        (("1", "2"), (90, 10), "2"),
        (("cat", "dog"), (45, 55), None),
        (("a", "b", "c"), (5, 50, 50), None),
    ],
)
def test_the_positive_class_is_evident_or_asked_for(classes, counts, positive):
    labels = np.repeat(classes, counts)
    if positive is None:
        with pytest.raises(OccamError, match="Name it with `positive=`"):
            select({"m": labels}, labels, measure="recall")
    else:
        assert select({"m": labels}, labels, measure="recall").positive == positive


def test_a_missing_answer_is_a_mistake_in_every_measure_and_a_stray_one_is_no_class():
    rows = {"label": ["y"] * 10 + ["n"] * 10}
    rows["m"] = (
        ["y"] * 6 + ["n", "n", "", "maybe"] + ["n"] * 4 + ["y", "", "", "maybe", "maybe", "maybe"]
    )
    expected = {
        "recall": 6 / 10,
        "precision": 6 / 9,
        "specificity": 4 / 10,
        "npv": 4 / 8,
        "f1": 12 / 19,
    }
    for name, value in expected.items():
        found = select(rows, measure=name, positive="y", accept="equal-classes")
        assert found.measure.observed == pytest.approx(value)
    assert select(rows).confusion.counts == ((4, 1, 5), (2, 6, 2))


@pytest.mark.parametrize("name", [*OF_ONE, "balanced-accuracy", "macro-f1"])
def test_a_rival_is_not_beaten_on_its_missing_answers(name):
    rows = table(2000, errors=(0.05, 0.05)).with_row_index("id")
    rows = rows.with_columns(m1=pl.when(pl.col("id") % 2 == 0).then("m1"))
    found = select(rows, baseline="m1", all=True, accept="missing-decides", **asking(name))
    assert (found.winner.name, found.baseline.better) == ("m0", False)
    assert (set(found.contenders), found.table[0].ranks) == ({"m0", "m1"}, (1, 2))


@pytest.mark.parametrize("name", ["recall", "precision", "f1", "balanced-accuracy", "macro-f1"])
@pytest.mark.parametrize("words", [("0", "1"), ("no", "yes")])
def test_without_positive_rows_little_or_nothing_is_certified(name, words, cli, write):
    no, yes = words
    path = write("label,a,b\n" + f"{no},{no},{no}\n" * 40 + f"{no},{no},{yes}\n")
    found = cli("select", path, "--measure", name, "--all", "--baseline", "b", "--json").json
    assert found["measure"]["at_least"] <= (0 if name in OF_ONE else 0.5)
    ran = cli("select", path, "--measure", name, "--require", f"{name}>=0.6", "--html", "page.html")
    assert (ran.status, name not in OF_ONE or ": nothing." in ran.text) == (1, True)
    if name in MEANS:
        assert cli("compare", path, "--old", "a", "--new", "b", "--measure", name).refused(
            "nothing can be"
        )


def test_a_slice_without_positive_rows_counts_as_the_worst():
    rows = table(600).with_columns(topic=pl.Series(["a", "b"] * 300))
    rows = rows.filter((pl.col("topic") == "a") | (pl.col("label") == 0))
    found = select(rows, by="topic", measure="recall")
    assert (found.slices[1].observed, found.slices[1].at_least, found.slices[1].at_most) == (
        None,
        0,
        1,
    )
    assert 0.35 < found.measure.at_least < 0.5 < 0.95 < found.measure.at_most
    assert not select(rows, by="topic", require_each="recall>=0.1").requirements.met


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["recall", "precision", "balanced-accuracy", "macro-f1"])
def test_a_stream_gives_the_result_of_the_whole_table(kind, name, tmp_path, monkeypatch):
    """The positive class comes last, and is spelled in two ways."""
    monkeypatch.setattr(parquet, "MOST_ROWS", 512)
    monkeypatch.setattr(shards, "FIRST_CELLS", 2000)
    monkeypatch.setattr(shards, "_TEXT_CELLS", 2000)
    rows = table(3000, 3).sort("label").select(pl.all().replace_strict({0: "x", 1: "y", 2: "z"}))
    rows = rows.with_columns(
        pl.col("m1").str.to_uppercase(), m2=pl.when(pl.int_range(3000) % 50 > 0).then("m2")
    )
    getattr(rows, f"write_{kind}")(path := tmp_path / f"t.{kind}")
    options = {**asking(name, "z"), "jobs": 1}
    whole, streamed = (
        select(
            path, stream=how, baseline="m2", all=True, require="accuracy>=0.7", **options
        ).to_dict()
        for how in (False, True)
    )
    assert (whole["streamed"], streamed["streamed"]) == (False, True)
    for key in "winner", "contenders", "requirements", "guess", "confusion", "measure", "baseline":
        assert streamed[key] == (
            pytest.approx(whole[key]) if key in ("measure", "baseline") else whole[key]
        )
    assert [row["ranks"] for row in streamed["table"]] == [row["ranks"] for row in whole["table"]]
    if name in MEANS:
        one, two = (
            compare(path, old="m2", new="m0", stream=how, **options) for how in (False, True)
        )
        assert (one.fixed, one.gain_at_least) == (two.fixed, pytest.approx(two.gain_at_least))


@pytest.mark.parametrize("name", MEASURES)
def test_fresh_rows_alone_certify_the_measure(name):
    first, fresh = table(seed=1), table(500, seed=2)
    found = select(first, certify_on=fresh, all=True, **asking(name))
    alone = select(fresh.select("label", found.winner.name), **asking(name))
    assert found.measure == alone.measure
    ranked = {
        row.name: (row.at_least, row.ranks) for row in select(fresh, all=True, **asking(name)).table
    }
    assert {row.name: (row.at_least, row.ranks) for row in found.table} == ranked


def test_fresh_rows_that_lack_a_class_do_not_certify_it():
    first, fresh = table(600, 3), table(600, 3, seed=1).filter(pl.col("label") < 2)
    assert select(first, certify_on=fresh, measure="balanced-accuracy").measure.at_least < 2 / 3
    assert select(first, certify_on=fresh, measure="recall", positive=2).measure.at_least == 0


def test_with_groups_recall_is_that_of_an_average_group_that_has_the_class():
    rows = table(600).with_columns(doc=pl.int_range(600) // 6)
    found = select(rows, group="doc", measure="recall")
    means = rows.filter(pl.col("label") == 1).group_by("doc").agg(pl.col(found.winner.name).mean())
    assert found.measure.observed == pytest.approx(means[found.winner.name].mean())
    assert found.measure.at_least < select(rows.drop("doc"), measure="recall").measure.at_least


@pytest.mark.parametrize("name", ["precision", "f1"])
def test_a_paired_test_sees_what_separate_limits_cannot(name):
    rows = table(1500, errors=(0.3,))
    alarms = (pl.col("m0") > pl.col("label")) & (pl.int_range(1500) % 5 == 0)
    found = select(rows.with_columns(new=pl.col("m0") - alarms), measure=name, baseline="m0")
    assert found.table[0].at_least < found.table[1].at_most
    assert (found.contenders, found.baseline.better) == (("new",), True)
    assert 0 < found.baseline.gain_at_least < found.baseline.gain


@pytest.mark.parametrize("name", [name for name in MEASURES if name != "accuracy"])
@pytest.mark.parametrize("classes", [2, 4])
def test_compare_follows_the_measure(name, classes):
    rows = table(1200, classes)
    found = compare(rows, old="m2", new="m0", **asking(name))
    scores = [oracle(name, rows["label"], rows[column]) for column in ("m2", "m0")]
    assert [found.old_score, found.new_score] == pytest.approx(scores)
    assert (found.verdict, found.measure) == ("better", name)
    changes = found.changes()
    assert len(changes) == found.fixed + found.broken
    picked = select(rows.select("label", "m0", "m2"), baseline="m2", **asking(name))
    assert found.gain_at_least == picked.baseline.gain_at_least
    if name == "recall":
        positives = rows.filter(pl.col("label") == 1).select(pl.col("m2", "m0") == 1)
        same = compare(positives, old="m2", new="m0", cells="marks")
        assert (same.gain_at_least, same.fixed) == (found.gain_at_least, found.fixed)
        assert (rows["label"].gather(changes["row"] - 1) == 1).all()


def test_compare_finds_the_slice_where_a_class_is_lost():
    rows = table(4000, errors=(0.05,)).with_columns(topic=pl.Series(["a", "b"] * 2000))
    lost = (pl.col("topic") == "b") & (pl.int_range(4000) % 8 == 1)
    rows = rows.with_columns(new=pl.when(lost).then(0).otherwise("m0"))
    for name in "recall", "balanced-accuracy":
        found = compare(rows, old="m0", new="new", by="topic", each=True, measure=name)
        assert (found.verdict, found.slices[0].gain, found.slices[1].verdict) == (
            "worse",
            0,
            "worse",
        )


def test_ranks_follow_the_pairs_that_are_settled(monkeypatch):
    rows = table(3000, errors=(0.1, 0.1, 0.4, 0.8))
    expected = [(1, 2), (1, 2), (3, 3), (4, 4)]
    for name in "accuracy", "precision", "macro-f1":
        assert [row.ranks for row in select(rows, all=True, measure=name).table] == expected
    assert select(rows).table[0].ranks is None
    monkeypatch.setattr(rivals, "MOST_PAIRED", 3)
    assert [row.ranks for row in select(rows, all=True).table] == expected


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("a,b\n1,0\n0,1\n", "--cells marks --measure recall", "its cells are marks"),
        ("a,b\n1,0\n0,1\n", "--cells marks --measure macro-f1 --stream", "its cells are marks"),
        (
            "id,label,a\n1,x,x\n1,x,y\n2,y,y\n",
            "--measure macro-f1 --accept repeats",
            "repeats an id",
        ),
        ("label,a\nx,x\ny,x\n", "--measure auc", "Unknown measure 'auc'"),
        ("label,a\nx,x\ny,x\n", "--measure recall --positive z", "the classes are 'x', 'y'"),
        ("label,a\nx,x\ny,x\n", "--positive x", "goes with --scores, or with a measure"),
        ("label,a\n0,0\n1,0\n", "--measure f1 --rule mdl", "plain count of mistakes"),
        ("label,a\n0,0\n1,0\n", "--measure f1 --prior learned", "learns from mistakes"),
    ],
)
def test_bad_input(content, flags, cause, cli, write):
    assert cli("select", write(content), *flags.split()).refused(cause)


@pytest.mark.parametrize("name", ["precision", "npv", "f1"])
def test_a_gate_on_each_slice_takes_a_share_whose_rows_differ(name):
    rows = table(3000).with_columns(task=pl.Series(["x", "y", "y"] * 1000))
    found = compare(rows, old="m2", new="m0", by="task", each=True, margin=0.05, **asking(name))
    assert found.passed
    for each in found.slices:
        part = rows.filter(pl.col("task") == each.name)
        old, new = (oracle(name, part["label"], part[column]) for column in ("m2", "m0"))
        assert each.gain_at_least < each.gain == pytest.approx(new - old)
    assert (
        compare(rows, old="m0", new="m3", by="task", each=True, **asking(name)).verdict == "worse"
    )


@pytest.mark.parametrize("names", [("m0", "never"), ("never", "m0")])
def test_a_candidate_that_never_says_positive_has_no_precision_to_compare(names):
    rows = table().with_columns(never=0, task=pl.Series(["x", "y"] * 200))
    options = {"old": names[0], "new": names[1], "measure": "precision", "fail_on": "worse"}
    with pytest.raises(OccamError, match="'never' has no precision, because"):
        compare(rows, **options)
    half = rows.with_columns(never=pl.when(task="x").then("m1").otherwise(0))
    with pytest.raises(OccamError, match="'never' has no precision in 'y'"):
        compare(half, by="task", **options)
    found = select(rows.drop("task"), baseline="never", measure="precision")
    assert (found.baseline.gain, found.baseline.rows_needed) == (None, None)
    assert "one of the two has no precision" in str(found)


def test_a_class_measure_on_groups_names_the_groups_that_count():
    rows = table().with_columns(ward=pl.int_range(400) // 2)
    said = str(compare(rows, old="m1", new="m0", group="ward", measure="recall"))
    assert "200 groups" not in said.split("Certified")[0]
    assert "an average group that has such rows. That is" in " ".join(said.split())


@pytest.mark.parametrize(("candidates", "classes"), [(1, 2), (3, 26)])
@pytest.mark.parametrize("name", ["accuracy", "balanced-accuracy"])
def test_folds_of_groups_with_no_leader_but_the_winner(candidates, classes, name):
    row = np.arange(2600)
    wrong = np.random.default_rng(0).random((candidates, 2600)) < 0.1
    labels = np.random.default_rng(1).integers(classes, size=2600)
    said = {f"m{j}": (labels + each) % classes for j, each in enumerate(wrong)}
    rows = {"label": labels, "ward": row // 2, "fold": row // 520, **said}
    found = select(rows, group="ward", measure=name)
    assert 0.3 < found.measure.at_least < found.measure.observed


@pytest.mark.filterwarnings("error")
def test_gaps_in_every_group_that_counts_trouble_no_arithmetic():
    rows = {"g": [*"aabbc"], "label": [*"ynynn"], "old": [*"ynynn"], "new": ["y", None] * 2 + ["n"]}
    options = {"group": "g", "measure": "precision", "positive": "y", "accept": "missing-decides"}
    assert compare(rows, old="old", new="new", **options).verdict == "undecided"


def test_fresh_rows_must_spell_the_classes_alike():
    first, fresh = table(), table(300, seed=1)
    words = fresh.select(pl.all().replace_strict({0: "no", 1: "yes"}))
    with pytest.raises(OccamError, match="Spell the classes alike"):
        select(first, require="fpr<=0.01", certify_on=words)
    assert not select(first, require="fpr<=0.01", certify_on=fresh).requirements.met
    scores = [each.with_columns(pl.exclude("label") * 0.8 + 0.1) for each in (first, fresh)]
    odd = scores[1].with_columns(label=pl.Series([2, *fresh["label"][1:]]))
    with pytest.raises(OccamError, match="row 1: the label '2' is neither of the classes"):
        select(scores[0], scores=True, measure="recall", certify_on=odd)


def test_a_class_that_the_sample_lacks_cannot_raise_the_npv():
    labels = ["sick"] * 100 + ["well"] * 100
    said = {"a": ["sick"] * 50 + ["rare"] * 50 + ["well"] * 100}
    found = select(said, labels, measure="npv", positive="sick", accept="equal-classes")
    assert found.measure.observed == pytest.approx(2 / 3)
    assert "no class but the 2 in this table" in str(found.certificate.assumes)


@pytest.mark.parametrize(
    ("measure", "cause"), [("balanced-accuracy", "every label is '1'"), ("recall", "Name it with")]
)
def test_one_class_alone_settles_nothing(measure, cause):
    with pytest.raises(OccamError, match=cause):
        select({"a": [1] * 50, "b": [1] * 49 + [2]}, [1] * 50, measure=measure)


def test_a_requirement_names_its_class_and_its_unit(cli, write):
    rows = table(2000).with_columns(who=pl.Series(np.arange(2000) // 4))
    text = cli("select", write(rows.write_csv()), "--group", "who", "--require", "recall>=0.5").text
    assert "recall for the class '1' is at least 50% on an average group that has such rows" in text


def test_labels_that_mark_only_the_positives_are_refused():
    rows = table().with_columns(pl.col("label").replace(0, None))
    assert serious(select, rows, require="precision>=0.9", positive=1) == "unlabelled"


def test_scores_of_the_other_class_are_refused():
    rows = table().select(
        pl.col("label").replace_strict({0: "legit", 1: "fraud"}), pl.col("m0", "m1") * 0.8 + 0.1
    )
    assert serious(select, rows, scores=True) == "inverted"
    assert serious(select, rows, scores=True, positive="fraud") is None


def test_a_slice_without_rows_that_count_is_named():
    rows = table().with_columns(topic=pl.Series(["a", "b"] * 200))
    rows = rows.filter((pl.col("topic") == "a") | (pl.col("label") == 0))
    notes = select(rows, by="topic", measure="recall").warnings
    assert "In 'b', no row counts for the recall of 'm0'" in str(notes)
