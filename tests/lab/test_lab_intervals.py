import math
from itertools import product

import numpy as np
import pytest

from occamkit.lab.studies import interval_rules as rules
from occamkit.lab.studies.interval_search import search
from occamkit.lab.studies.intervals import Target
from occamkit.theory.rules import Profile, Settings, pick


def every_labelling(cells):
    labellings = np.array(list(product((0, 1), repeat=cells)))
    return labellings, np.count_nonzero(np.diff(labellings), axis=1)


def labellings_of(ladder, cells):
    """A rung climbs a walk with one step exactly if it says 1 on that step's cell."""
    return np.array([ladder.climbs(walk) for walk in np.triu(np.ones((cells, cells + 1)), 1)]).T


def predictions(fits, x):
    cell = np.searchsorted(fits.cuts, x, side="right") - 1
    return labellings_of(fits.ladder, len(fits.cuts) - 1)[:, cell]


def saved_within(ladder, limits):
    return ladder.saved[np.searchsorted(ladder.switches, limits, side="right") - 1].tolist()


def random_margins(rng, cells):
    return rng.choice([-1, 1], cells) * rng.integers(1, rng.choice([2, 4, 30]), cells)


@pytest.mark.parametrize("cells", [1, 2, 3, 6, 12])
def test_the_search_matches_brute_force_and_its_labellings_are_real(cells):
    labellings, switches = every_labelling(cells)
    rng = np.random.default_rng(cells)
    cases = 2 * labellings - 1 if cells < 8 else [random_margins(rng, cells) for _ in range(100)]
    for margins in cases:
        ladder, saved = search(margins), labellings @ margins
        best = [saved[switches <= limit].max() for limit in range(cells)]
        assert saved_within(ladder, range(cells)) == best
        assert (np.diff(ladder.saved) > 0).all()
        found = labellings_of(ladder, cells)
        assert np.isin(found, (0, 1)).all()
        assert (found @ margins == ladder.saved).all()
        assert (np.count_nonzero(np.diff(found), axis=1) == ladder.switches).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_search_matches_dynamic_programming(seed):
    spiral = np.arange(1, 151) * (-1) ** np.arange(150)
    special = [np.append(spiral[::-1], spiral), np.append(spiral, spiral[::-1]), np.sign(spiral)]
    margins = special[seed] if seed < 3 else random_margins(np.random.default_rng(seed), 300)
    saved = np.zeros((2, len(margins)))  # By the last label, and the limit on the switches.
    for margin in margins:
        saved[:, 1:] = np.maximum(saved[:, 1:], saved[::-1, :-1])
        saved[1] += margin
    assert saved_within(search(margins), range(len(margins))) == saved.max(axis=0).tolist()


@pytest.mark.parametrize("intervals", [1, 4, 5])
def test_errors_and_mistakes_match_counting(intervals):
    target = Target(intervals, 0.2)
    x, labels = target.sample(40, np.random.default_rng(intervals))
    line = (np.arange(50_000) + 0.5) / 50_000
    clean = (line * intervals).astype(int) % 2
    for fits in rules.free_fits(x, labels), *(rules.grid_fits(x, labels, b) for b in (0, 3, 7)):
        assert ((predictions(fits, x) != labels).sum(axis=1) == fits.mistakes).all()
        counted = (predictions(fits, line) != clean).mean(axis=1)
        assert target.errors(fits) == pytest.approx(counted, abs=3e-4)


def test_a_grid_with_no_majority_anywhere_gives_a_constant():
    fits = rules.grid_fits(np.array([0.1, 0.2]), np.array([True, False]), digits=1)
    assert (fits.ladder.switches.tolist(), fits.mistakes.tolist()) == ([0], [1])
    assert Target(2, 0).errors(fits).tolist() == [0.5]


def test_cross_validation_matches_predicting_each_fold():
    x, labels = Target(4, 0.2).sample(60, np.random.default_rng(0))
    folds, limits = [np.arange(60) % 3 == k for k in range(3)], np.arange(30)
    expected = np.zeros(30)
    for held in folds:
        fits = rules.free_fits(x[~held], labels[~held])
        mistakes = (predictions(fits, x[held]) != labels[held]).sum(axis=1)
        expected += [mistakes[fits.ladder.switches <= limit][-1] for limit in limits]
    assert (rules.held_out_mistakes(x, labels, folds, limits) == expected).all()


def test_the_code_obeys_kraft_and_never_falls_with_the_switches():
    for digits in range(9):
        bits = rules.grid_bits(np.arange(2**digits), digits)
        mass = sum(2 * math.comb(2**digits - 1, d) * 2**-each for d, each in enumerate(bits))
        share = 1 / (digits + 1) - 1 / (digits + 2)  # These sum to one over all precisions.
        assert share / 2 <= mass <= share * (1 + 1e-12)
        assert (np.diff(bits) >= 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_the_coded_rules_pick_the_best_of_their_whole_family(seed, monkeypatch):
    monkeypatch.setattr("occamkit.lab.studies.intervals.precisions", lambda rows: range(4))
    target = Target(3 + seed, 0.15)
    x, labels = target.sample(150, np.random.default_rng(seed))
    family = []
    for digits in range(4):
        labellings, switches = every_labelling(2**digits)
        mistakes = (labellings[:, (x * 2**digits).astype(int)] != labels).sum(axis=1)
        family.append([mistakes, rules.grid_bits(switches, digits), switches])
    mistakes, bits, switches = np.hstack(family)
    scores = target.trial(150, np.random.default_rng(seed))
    for name, rule in ("mdl-precision", "mdl"), ("orb", "orb"), ("bound", "bound"):
        best = pick(rule, Profile(mistakes, bits, 150), Settings())
        assert scores[name]["switches"] == switches[best]


def test_the_scores_of_kearns():
    mistakes, switches = np.array([25.0, 0.0]), np.array([50, 51])
    assert rules.kearns_mdl(mistakes, switches, 100) == pytest.approx([1.811278, math.inf])
    e, d = mistakes / 100, switches / 100
    expected = e + d * (1 + np.sqrt(1 + e / d))
    assert rules.kearns_bound(mistakes, switches, 100) == pytest.approx(expected)


def test_mdl_overfits_at_2000_rows_and_recovers(cli):
    study = cli(
        "lab", "intervals", "--rows", "2000,4000", "--trials", 5, "--jobs", 1, "--json"
    ).json
    error = {(each["rule"], each["rows"]): each["error"] for each in study["results"]}
    assert study["verdict"].startswith("With 2,000 rows MDL overfits")
    assert error["mdl", 2000] == pytest.approx(0.21, abs=0.03)
    assert error["kearns-bound", 2000] == pytest.approx(0.10, abs=0.015)
    assert error["mdl-precision", 2000] < 0.16
    for rule in "mdl", "kearns-bound", "cv":
        assert error["hindsight", 4000] <= error[rule, 4000] == pytest.approx(0.05, abs=0.01)


def test_without_noise_nothing_overfits(cli):
    ran = cli("lab", "intervals", "--rows", "10,300", "--trials", 1, "--intervals", 3, "--flip", 0)
    assert ran.text.startswith("At these sizes MDL does not clearly overfit")


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--rows", "9", "at least 10"),
        ("--rows", "2e6", "1,000,000"),
        ("--trials", "0", "trials"),
        ("--intervals", "0", "intervals"),
        ("--flip", "0.5", "below 0.5"),
        ("--flip", "nan", "nan"),
        ("--plot", "chart.gif", ".svg"),
    ],
)
def test_bad_input_is_refused(cli, flag, value, cause):
    assert cli("lab", "intervals", flag, value).refused(cause)
