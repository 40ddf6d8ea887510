"""``learn`` against enumeration, against the lab's exact probabilities, and on bad input."""

import json
import math
import pickle
from functools import cache, partial
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from direct_bayes import predictive
from hypothesis import given
from hypothesis import strategies as st
from numpy.dtypes import StringDType
from support import ROOT, serious

from occamkit import OccamError, lab, learn, theory, upper_bound
from occamkit.theory.density import noise_of
from occamkit.theory.rules import RULES, Profile, Settings, pick

PLACES = 8
# Every labelling of eight places, from the fewest switches to the most.
UNIONS = [
    (first, switches)
    for count in range(PLACES)
    for switches in combinations(range(1, PLACES), count)
    for first in (0, 1)
]
NOISES = ["half", "uniform", "beta:3,0.5", "beta:0.5,2", "fixed:0.2", "fixed:0.7", "rational"]


def above(cut, x):
    return x > cut


def threshold(j):
    """1/2, then 1/4 and 3/4, then the eighths, and so on for ever."""
    level = (j + 1).bit_length()
    return partial(above, (2 * (j + 1) + 1) / 2**level - 1)


def union(j):
    first, switches = UNIONS[j % len(UNIONS)]
    return lambda x: (first + np.searchsorted(switches, x * PLACES, side="right")) % 2


def sample(seed, rows, family=threshold, flip=0.1):
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    return x, family(int(rng.integers(40)))(x).astype(int) ^ (rng.random(rows) < flip)


def enumerated(family, x, y, count, prior, classes=2):
    said = np.column_stack([family(j)(x) for j in range(count)])
    own = callable(prior)
    bits = np.array([*map(prior, range(count))]) if own else theory.prior_bits(range(count), prior)
    return Profile((said != y[:, None]).sum(axis=0).astype(float), bits, len(y), classes)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("family", [threshold, union])
def test_every_rule_matches_enumeration(rule, family):
    """Where it claims to be optimal, a search eight times as long must agree."""
    most, optimal = 64, 0
    for seed in range(28):
        rng = np.random.default_rng([seed, 1])
        x, y = sample(seed, int(rng.choice([3, 8, 30])), family, rng.choice([0, 0.1, 0.3, 0.9]))
        prior = ["rissanen", "dyadic", "power:3", lambda j: 2 + j // 2][seed % 4]
        noise, penalty = NOISES[seed % 7], float(rng.choice([1, 1, 0.5, 2]))
        found = learn(
            family,
            x,
            y,
            rule=rule,
            prior=prior,
            noise=noise,
            most=most,
            penalty=penalty,
            accept="never-agrees",
        )
        every = enumerated(family, x, y, 8 * most if found.optimal else most, prior)
        best = int(pick(rule, every, Settings(noise_of(noise, 2), penalty)))
        assert (found.index, found.mistakes) == (best, every.mistakes[best]), seed
        assert found.bits == pytest.approx(every.bits[best])
        assert found.certificate.upper == upper_bound(found.mistakes, len(y), found.bits)
        assert (found.predict(x) != y).sum() == found.mistakes
        assert found.optimal or found.searched == most
        optimal += found.optimal
    assert 4 <= optimal <= 28


@given(st.lists(st.integers(0, 9), min_size=1, max_size=25), st.data())
def test_any_order_of_mistakes_matches_enumeration(counts, data):
    rule, noise = data.draw(st.sampled_from([*RULES])), data.draw(st.sampled_from(NOISES))
    prior = data.draw(st.sampled_from(["uniform", "dyadic"]))
    y = np.arange(9) % 3
    family = [lambda x, k=k: (y + (x < k)) % 3 for k in counts]
    found = learn(family, np.arange(9), y, rule=rule, noise=noise, prior=prior)
    size = len(counts)
    bits = theory.prior_bits(range(size), "dyadic") if prior == "dyadic" else [math.log2(size)]
    every = Profile(np.array(counts, float), np.resize(bits, size), 9, 3)
    assert found.index == pick(rule, every, Settings(noise_of(noise, 3)))
    assert found.optimal


@pytest.mark.parametrize("rule", ["bound", "orb", "mdl"])
def test_it_stops_at_the_first_classifier_that_cannot_win(rule):
    x, y = sample(3, 30, flip=0)
    y[0] ^= 1
    asked = []
    found = learn(lambda j: asked.append(j) or threshold(j), x, y, rule=rule)
    assert found.optimal
    assert asked == list(range(found.searched))
    assert found.searched > found.index + 1
    last, unseen = theory.prior_bits([found.searched - 1, found.searched])
    ours = theory.score(rule, found.mistakes, 30, found.bits)
    assert theory.score(rule, 0, 30, last) <= ours < theory.score(rule, 0, 30, unseen)


def test_at_most_it_stops_with_a_certificate_and_says_so():
    found = learn(threshold, *sample(0, 500), most=50)
    assert (found.searched, found.optimal) == (50, False)
    assert [note.code for note in found.warnings] == ["stopped-early"]
    assert f"at most {math.ceil(found.certificate.upper * 1e4) / 100:.2f}%" in str(found)
    assert json.loads(json.dumps(found.to_dict()))["certificate"]["rows"] == 500
    assert pickle.loads(pickle.dumps(found)) == found


def test_infinite_bits_end_the_family():
    family = [threshold(j) for j in range(8)].__getitem__
    found = learn(family, *sample(0, 500), prior=lambda j: 3 if j < 8 else math.inf, rule="bayes")
    assert (found.searched, found.optimal, found.missed) == (8, True, 0)


@pytest.mark.parametrize("noise", [*NOISES, lambda theta: theta**2])
@pytest.mark.parametrize("family", [threshold, union])
def test_full_bayes_matches_a_direct_sum(family, noise):
    new = np.random.default_rng(9).random(200)
    for seed, prior in enumerate(["rissanen", "power:2", "power:12", lambda j: j + 1]):
        x, y = sample(seed, 12, family)
        found = learn(family, x, y, rule="bayes", prior=prior, noise=noise, most=100)
        settings = Settings(noise_of(noise, 2))
        seen = enumerated(family, x, y, found.searched, prior)
        said = np.column_stack([family(j)(new) for j in range(found.searched)])
        one = predictive(said, seen, settings)[:, 1]
        clear = np.abs(one - 0.5) > 1e-12
        assert clear.any()
        assert (found.predict(new) == (one > 0.5))[clear].all()
        assert found.index == pick("smp", seen, settings)

        more = enumerated(family, x, y, 1000, prior)
        weights = np.exp2(-RULES["smp"](more, settings))
        assert weights[found.searched :].sum() / weights.sum() <= found.missed
        assert found.optimal == (found.missed <= 1e-9) == (found.searched < 100)


def test_the_mass_that_bayes_may_have_missed_can_really_be_there():
    x, y = sample(0, 10)
    family = lambda j: (lambda _: y) if j >= 5 else threshold(j)  # noqa: E731
    found = learn(family, x, y, rule="bayes", prior=lambda j: j + 1, most=5)
    weights = np.exp2(-RULES["smp"](enumerated(family, x, y, 80, lambda j: j + 1), Settings()))
    assert found.missed == pytest.approx(weights[5:].sum() / weights.sum())
    assert learn(family, x, y, rule="bayes", most=5, penalty=0.5).missed == 1


def test_a_vote_takes_words_abstentions_and_new_classes():
    y = np.array(["cat", "dog", "eel"] * 4, dtype=object)
    family = [lambda x: x, lambda x: x.copy(), lambda x: np.where(x == "cat", None, x)]
    found = learn(family, y, pd.Series(y), rule="bayes", prior="uniform")
    assert found.predict(np.array(["dog", "fox", "cat"], object)).tolist() == ["dog", "fox", "cat"]


class Features:
    """The paper's infinitely many features on some rows, each drawn when it is first read."""

    def __init__(self, problem, rows, rng):
        self.labels, hard = rng.random(rows) < 0.5, rng.random(rows) < problem.p_hard
        together = rng.random(rows) < problem.eta

        @cache
        def feature(j):
            if j == 0:
                return self.labels ^ (rng.random(rows) < np.where(hard, problem.a_hard, 0))
            return self.labels ^ np.where(hard, rng.random(rows) < problem.q, together)

        self.feature = feature


def reads(j):
    return lambda x: x.feature(j)


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
@pytest.mark.parametrize("prior", ["rissanen", "dyadic"])
def test_the_papers_features_match_the_labs_exact_probabilities(prior):
    cases = json.loads((ROOT / "tests" / "reference" / "lab.json").read_text())
    exact = next(c for c in cases if (c["scenario"], c["prior"], c["rows"]) == ("talk", prior, 10))
    rng, trials = np.random.default_rng(0), 400
    samples = [Features(lab.problem("talk"), 10, rng) for _ in range(trials)]
    for rule, chance in exact["exact"].items():
        options = {"rule": rule, "prior": prior, "noise": "uniform", "most": 4096}
        found = [learn(reads, x, x.labels, **options) for x in samples]
        share = np.mean([each.index == 0 for each in found])
        assert abs(share - chance) < 4 * math.sqrt(chance * (1 - chance) / trials), rule
        assert np.mean([each.optimal for each in found]) > 0.99


def test_a_lucky_classifier_far_down_the_family_is_called_fooled():
    y = np.arange(60) % 2
    family = [lambda x: y ^ (x < 12), lambda x: y]
    found = learn(family, np.arange(60), y, rule="mdl", prior=[0.1, 39.0].__getitem__, delta=0.5)
    assert (found.index, [note.code for note in found.warnings]) == (1, ["fooled"])


def test_pandas_labels_are_matched_by_their_index():
    x, y = sample(0, 50, flip=0)
    frame = pd.DataFrame({"x": x, "y": y}, index=np.arange(50) * 3)
    family = lambda j: lambda table: threshold(j)(table["x"])  # noqa: E731
    found = learn(family, frame[["x"]], frame[["y"]].sample(frac=1, random_state=0))
    assert found.mistakes == learn(threshold, x, y).mistakes < 2
    assert found.warnings[0].code == "by-index"


def test_answers_that_are_no_labels_are_pointed_out():
    x, y = sample(0, 50)
    assert serious(learn, [lambda x: x], x, y) == "never-agrees"
    assert learn([lambda x: np.sign(x - 0.5)], x, y).warnings[0].code == "not-a-label"


def faulty(classifier):
    return lambda j: classifier if j == 3 else threshold(j)


class Reused:
    """One object for the whole family, so that an earlier classifier does not stay as it was."""

    def at(self, j):
        self.j = j
        return self

    def __call__(self, x):
        return threshold(self.j)(x)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"prior": lambda j: 20 - (j == 7)}, "falls at index 7,"),
        ({"prior": lambda j: 0.5 ** (j + 1)}, "bits, not probabilities"),
        ({"prior": lambda j: 4}, "Kraft's inequality at index 16:"),
        ({"prior": lambda j: math.log2(j + 2) + 3}, "Kraft's inequality at index 4,548:"),
        ({"prior": lambda j: math.log2(j)}, "bits of classifier 0, raised ValueError"),
        ({"prior": lambda j: math.nan}, "gives classifier 0 nan bits"),
        ({"prior": lambda j: math.inf}, "none is left"),
        ({"prior": lambda j: 1e308}, "lie from 0 to 1e15"),
        ({"y": ["a", "b"] * 24 + ["a", math.nan]}, "position 49 is missing"),
        ({"y": pd.Series(["a"] * 7 + [None] * 43, dtype="string")}, "position 7 is missing"),
        ({"prior": "learned"}, "Unknown prior"),
        ({"family": faulty(lambda x: 1 / 0)}, "Classifier 3 raised ZeroDivisionError"),
        ({"family": faulty(lambda x: x[1:] > 0)}, r"classifier 3 must .*\(50,\).* 49 values"),
        ({"family": faulty(lambda x: True)}, "classifier 3 must have the shape"),
        ({"family": faulty(lambda x: [[1], [1, 2]])}, "classifier 3 must be one plain value"),
        ({"family": faulty(lambda x: ["1"] * 50)}, "classifier 3, only one are text"),
        ({"family": faulty(None)}, "Classifier 3 must be a function"),
        ({"family": [threshold(0)].__getitem__}, "for classifier 1, raised IndexError"),
        ({"family": Reused().at}, "when it was asked again"),
        ({"family": []}, "not empty"),
        ({"noise": lambda theta: 1 / theta}, "cannot be normalised"),
        ({"y": [0, 1] * 24 + [1, None]}, "position 49 is missing"),
        ({"y": np.r_[np.ones(7), np.nan, np.ones(42)]}, "position 7 is missing"),
        ({"y": pd.array([True] * 49 + [None])}, "position 49 is missing"),
        ({"y": np.ma.masked_equal(np.arange(50), 2)}, "position 2 is missing"),
        ({"y": list(np.ma.masked_equal(["a", "b", "c"], "b"))}, "position 1 is missing"),
        ({"y": np.array(["a", None], StringDType(na_object=None))}, "position 1 is missing"),
        ({"y": pl.Series([[1, 2], [1]] * 25)}, "one plain value"),
        ({"family": faulty(lambda x: pl.LazyFrame().select("a"))}, "3, when they were read"),
        ({"rule": np.array(["mdl", "map"])}, "Unknown rule"),
        ({"y": np.ones((50, 2))}, "The labels must have the shape"),
        ({"y": []}, "no labels"),
        ({"y": np.arange(1001)}, "must be classes"),
        ({"rule": "safe"}, "Unknown rule"),
        ({"most": 0}, "`most=` must be a whole number"),
        ({"most": 10**8}, "at most 10,000,000"),
        ({"delta": 95}, "delta"),
    ],
)
def test_bad_input_is_named(changed, message):
    x, y = sample(0, 50)
    with pytest.raises(OccamError, match=message):
        learn(**{"family": threshold, "X": x, "y": y, "most": 5000, **changed})
