"""A noise rate per leaf: the search against enumeration, the certificate, and the commands."""

import dataclasses
import io
import itertools
import math
import pickle
import re
import sqlite3
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import polars as pl
import pytest
from support import ROOT
from tree_data import SERIAL, WAYS, random_data, subset, weak_signal

import occamkit
from occamkit import OccamTreeClassifier
from occamkit.errors import OccamError
from occamkit.models.data import Data
from occamkit.models.fit import SearchLimits, fit
from occamkit.models.options import FitOptions
from occamkit.models.ordering import in_one_order
from occamkit.models.storing import load_model, save_model
from occamkit.models.tree import Fork, renumbered
from occamkit.models.tree_model import Leaf, walk
from occamkit.models.trees.methods import leaf_noise
from occamkit.models.trees.methods.searched import priced
from occamkit.models.trees.prior import make_prior
from occamkit.models.trees.search import exact
from occamkit.models.trees.search.costs import LeafPrices
from occamkit.models.verify import recomputed_faults
from occamkit.reading.features.column import Column
from occamkit.theory.leaf_codes import parse_leaf_code

STORED = ROOT / "tests" / "stored"
TABLE = STORED / "model-1.csv"
FIT = ("fit", TABLE, "--label", "outcome", "--leaf-noise")
CODES = ["wallace-patrick", "wallace-patrick:3", "quinlan-rivest"]


def options(depth, certify="learned", code=None, **more):
    return FitOptions(
        depth=depth, rule="mdl", certify=certify, leaf_noise=True, leaf_code=code, **more
    )


@cache
def leaf_bits(code, counts):
    """By counting for Quinlan and Rivest, and by sending one label at a time for the others."""
    rows, classes = sum(counts), len(counts)
    if code == "quinlan-rivest":
        orders = math.factorial(rows) // math.prod(map(math.factorial, counts))
        return math.log2(classes * math.comb(rows + classes - 1, rows) * orders)
    alpha = Fraction(code.partition(":")[2] or "1/2")
    seen = [before for count in counts for before in range(count)]
    return -sum(math.log2((n + alpha) / (i + classes * alpha)) for i, n in enumerate(seen))


def shortest(prior, rows, code):
    """The fewest bits of any tree and its labels, by trying every split that parts a node."""
    tests = [prior.passes(f, rows) for f in range(len(prior.splits))]
    labels, classes = prior.data.labels[rows], len(prior.data.classes)

    @cache
    def best(reached, depth):
        reached = np.frombuffer(reached, bool)
        lengths = [leaf_bits(code, tuple(np.bincount(labels[reached], minlength=classes).tolist()))]
        for test, own in zip(tests, prior.split_bits, strict=True) if depth else ():
            sides = reached & test, reached & ~test
            if all(side.any() for side in sides):
                lengths.append(own + sum(best(side.tobytes(), depth - 1) for side in sides))
        return (depth > 0) + min(lengths)

    return best(np.ones(len(rows), bool).tobytes(), prior.options.depth)


def length(prior, tree, rows):
    return leaf_noise.shape_bits(prior, tree) + leaf_noise.label_bits(prior, tree, rows)


def tree_of(model, prior):
    tree, splits = model.numbered()
    return renumbered(tree, lambda split: prior.splits.index(splits[split]))


def regions(seed, rows, classes, columns=4):
    """Each cell of a small grid has class shares of its own, so that deep trees pay."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, [3, *[2] * (columns - 1)], (rows, columns)).T
    shares = rng.dirichlet(np.full(classes, 0.2), (3, 2, 2, 2))[tuple(values[:4])]
    labels = (shares.cumsum(axis=1)[:, :-1] < rng.random((rows, 1))).sum(axis=1)
    table = [Column(f"x{j}", "number", v.astype(float)) for j, v in enumerate(values)]
    return Data(table, labels, list(range(classes)), "y", columns)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_leaf_code_is_complete_but_for_the_named_class(code, classes):
    strings = itertools.product(range(classes), repeat=5)
    leaf = parse_leaf_code(code)
    total = sum(2 ** -leaf.bits(np.bincount(labels, minlength=classes)) for labels in strings)
    assert total == pytest.approx(1 / classes if code == "quinlan-rivest" else 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "depth"), [*itertools.product(CODES[::2], range(5)), (CODES[1], 3)]
)
@pytest.mark.parametrize("classes", [2, 3])
def test_the_search_matches_enumeration(code, classes, depth):
    tables = [regions(depth, 700, classes), regions(9, 130, classes), regions(8, 12, classes)]
    sizes = []
    for data in (*tables, random_data(depth, 300, classes)):
        model = fit(data, options(depth, "code", code), SearchLimits(1))
        prior, rows = make_prior(data, model.options, False), np.arange(len(data.labels))
        found = length(prior, tree_of(model, prior), rows)
        assert found == pytest.approx(shortest(prior, rows, code), abs=1e-5)
        assert model.optimal
        sizes.append(model.leaves)
    assert max(sizes) > depth  # Or the tables would be too easy to test anything.


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 4])
def test_pruning_between_close_thresholds_loses_nothing(classes):
    for seed in range(2):
        rng = np.random.default_rng(seed)
        x, z = rng.integers(0, [9, 3], (400, 2)).T.astype(float)
        labels = rng.binomial(classes - 1, np.where((x > 5) ^ (z > 0), 0.02, x / 9))
        table = [Column("x", "number", x), Column("z", "number", z)]
        prior = make_prior(Data(table, labels, range(classes), "y", 2), options(3), False)
        tree = leaf_noise.shortest_trees(prior, prior.fitting, SERIAL)[0]
        least = shortest(prior, prior.fitting, "wallace-patrick")
        assert length(prior, tree, prior.fitting) == pytest.approx(least, abs=1e-5)


def test_a_finished_search_does_not_depend_on_the_workers():
    data = regions(0, 1500, 3, columns=45)
    one, three = (fit(data, options(4, "code"), SearchLimits(jobs)) for jobs in (1, 3))
    assert one == three
    prior = make_prior(data, one.options, False)
    rows = prior.bit_rows(prior.fitting, 1)
    work = rows, LeafPrices.of(rows, prior.split_bits, one.options.labels_code)
    rows, prices = pickle.loads(pickle.dumps(work))
    assert exact.solve(rows, 4, prices, SERIAL)[1] == tree_of(one, prior)


def test_looking_ahead_goes_deeper_and_claims_nothing():
    data = regions(4, 700, 2)
    deep, shallow = (fit(data, options(depth, "code"), SearchLimits(1)) for depth in (6, 2))
    assert (deep.optimal, deep.mistakes < shallow.mistakes) == (False, True)


def test_a_split_between_two_rates_of_one_class_is_kept_and_paid_for():
    x = np.arange(600) % 2
    labels = (np.arange(600) // 2 % 100 < np.where(x, 2, 35)).astype(int)
    data = Data([Column("x", "number", x.astype(float))], labels, [0, 1], "y", 1)
    assert fit(data, FitOptions(depth=1, rule="mdl", certify="code"), SearchLimits(1)).leaves == 1
    model = fit(data, options(1, "code"), SearchLimits(1))
    assert model.tree.yes == Leaf(0, (195, 105), (195.5 / 301, 105.5 / 301))
    assert model.tree.no == Leaf(0, (294, 6), (294.5 / 301, 6.5 / 301))
    assert model.bits == 1 + 1 + 2  # The flag, one of two questions, and two classes.


def every_labelling(tree, classes):
    if isinstance(tree, int):
        return range(classes)
    sides = (every_labelling(side, classes) for side in (tree.yes, tree.no))
    return [Fork(tree.split, yes, no) for yes, no in itertools.product(*sides)]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_learned_prior_shares_its_mass_among_the_classes_of_the_leaves(classes):
    prior = make_prior(regions(1, 120, classes), options(2), False)
    shapes = leaf_noise.favourite_shapes(prior, SERIAL)[0]
    trees = [tree for shape in shapes for tree in every_labelling(shape, classes)]
    bits = [leaf_noise.favour(prior, tree, shapes)[tree] for tree in trees]
    assert sum(2**-each for each in bits) == pytest.approx(7 / 8)


@pytest.mark.parametrize("way", ["learned", "holdout:0.5"])
@pytest.mark.usefixtures("one_shuffle")
def test_the_prior_ignores_the_certifying_rows(way):
    data = subset(weak_signal(), np.arange(400))
    prior = make_prior(data, options(2, way), False)
    flipped = data.labels.copy()
    flipped[prior.certifying] ^= 1
    other = make_prior(replace(data, labels=flipped), prior.options, False)
    model = fit(data, prior.options, SearchLimits(1))
    shape = leaf_noise.favourite_shapes(prior, SERIAL)[1][0]
    for tree in (tree_of(model, prior), *every_labelling(shape, 2)):
        ours, theirs = (
            priced(d, tree, leaf_noise.favour(d, tree, leaf_noise.favourite_shapes(d, SERIAL)[0]))
            for d in (prior, other)
        )
        assert (ours.part, ours.bits) == (theirs.part, theirs.bits)


@pytest.mark.usefixtures("one_shuffle")
def test_a_holdout_takes_no_class_or_probability_from_the_certifying_rows():
    data, chosen = regions(2, 300, 2), options(2, "holdout:0.7")
    flipped = data.labels.copy()
    flipped[make_prior(data, chosen, False).certifying] ^= 1
    ours, theirs = (
        [(n.prediction, n.probabilities) for n in walk(model.tree) if isinstance(n, Leaf)]
        for model in (
            fit(each, chosen, SearchLimits(1)) for each in (data, replace(data, labels=flipped))
        )
    )
    assert (ours, len(ours) > 1) == (theirs, True)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_a_model_is_saved_verified_and_used(cli, tmp_path, way):
    path, page = tmp_path / "model.json", tmp_path / "model.html"
    text = cli(*FIT, "--certify", way, "--out", path, "--html", page).text
    model = load_model(path)
    ends = [node for node in walk(model.tree) if isinstance(node, Leaf)]
    for shown in text, page.read_text("utf-8"):
        assert all(f"probability {max(leaf.probabilities):.1%}" in shown for leaf in ends)
        assert "not their probabilities" in shown
    assert cli("verify", path, TABLE).status == 0

    table, said = pl.read_csv(TABLE), pl.read_csv(io.StringIO(cli("predict", path, TABLE).out))
    assert said.columns == ["id", "prediction", "probability"]
    said = said.with_columns(pl.col("prediction").str.strip_prefix("'"))  # It guards a formula.
    assert (said["prediction"] != table["outcome"]).sum() == model.mistakes
    loaded = occamkit.load(path)
    shares = loaded.predict_proba(table)
    assert shares.max(axis=1).tolist() == said["probability"].to_list()
    assert loaded.classes_[shares.argmax(axis=1)].tolist() == said["prediction"].to_list()

    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(table.columns)})")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", table.rows())
    answers = database.execute(f"SELECT {cli('sql', path).out} FROM t").fetchall()
    database.close()
    assert [answer for (answer,) in answers] == said["prediction"].to_list()


def test_the_stored_sample_verifies_until_a_probability_is_changed(cli, tmp_path):
    stored, path = STORED / "model-1-leaf-noise.json", tmp_path / "model.json"
    assert cli("verify", stored, TABLE).status == 0
    model = load_model(stored)
    leaf = next(node for node in walk(model.tree) if isinstance(node, Leaf))
    object.__setattr__(leaf, "probabilities", (0.25, 0.5, 0.25))
    save_model(model, path)
    assert "misstates its tree" in cli("verify", path, TABLE).out
    for damaged in None, (1.0,), (0.9, 0.9), (1.5, -0.5), ("a", "b"):
        object.__setattr__(leaf, "probabilities", damaged)
        save_model(model, path)
        assert cli("predict", path, TABLE).refused("damaged")


def test_predict_gives_the_probability_of_a_vote_and_none_for_one_rate(cli):
    vote = STORED / "model-1-vote.json"
    shares = occamkit.load(vote).predict_proba(pl.read_csv(TABLE))
    assert cli("predict", vote, TABLE, "--json").json["probability"] == shares.max(axis=1).tolist()
    assert "probability" not in cli("predict", STORED / "model-1.json", TABLE, "--json").json


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--vote", "bayes"], "--vote or --leaf-noise"),
        (["--rule", "bound"], "Leave out the rule bound"),
        (["--rule", "erm"], "Leave out the rule erm"),
        *(
            (["--leaf-code", code], "Cannot code leaves")
            for code in ["", "cart", "quinlan-rivest:1"]
            + [f"wallace-patrick:{alpha}" for alpha in ("", "0", "nan", "1e9", "x")]
        ),
    ],
)
def test_refusals(cli, flags, cause):
    assert cli(*FIT, *flags).refused(cause)


def test_a_time_limit_leaves_a_model_that_verifies(cli, tmp_path):
    path = tmp_path / "model.json"
    cli(*FIT, "--depth", 4, "--thresholds", 99, "--time-limit", 0, "--out", path)
    model = load_model(path)
    assert (model.optimal, model.paid_by, model.leaves > 1) == (False, "code", True)
    assert cli("verify", path, TABLE).status == 0


def test_a_leaf_code_needs_leaf_noise(cli):
    assert cli(*FIT[:-1], "--leaf-code", "quinlan-rivest").refused("Add --leaf-noise")
    assert re.search("No such option:? '?--noise", cli(*FIT, "--noise", "half").err)
    with pytest.raises(OccamError, match="Leave out the rule bound"):
        OccamTreeClassifier(rule="bound", leaf_noise=True).fit([[0], [1]], [0, 1])


def test_the_study_computes_its_verdict(cli):
    flags = "lab", "leaf-noise", "--rows", 2000, "--trials", 4, "--json", "--variant"
    seen, hidden = (cli(*flags, table).json for table in ("endless", "hidden"))
    assert "lower true error" in seen["verdict"]
    assert "no clear difference in true error" in hidden["verdict"]
    errors = [result["error"] for result in seen["results"]]
    assert errors == pytest.approx([0.6 / 2, 0.6 * 0.28, 0.6 * 0.28])
    assert cli(*flags, "other").refused("no variant")


def test_verify_sees_another_class_in_a_tied_leaf():
    x = np.arange(200) % 2
    data = Data(
        [Column("x", "number", x * 1.0)], np.where(x, 0, np.arange(200) // 2 % 2), [0, 1], "y", 1
    )
    model = fit(data, options(1, "code", seed=4), SearchLimits(1))
    data, _ = in_one_order(data)
    tied = dataclasses.replace(model.tree.yes, prediction=1)
    altered = dataclasses.replace(model, tree=dataclasses.replace(model.tree, yes=tied))
    assert tied.counts == (50, 50)
    assert not list(recomputed_faults(model, data, 1))
    assert list(recomputed_faults(altered, data, 1))
