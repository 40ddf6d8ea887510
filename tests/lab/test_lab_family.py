import itertools

import numpy as np
import pytest
from support import ROOT

import occamkit
from occamkit import OccamError, lab

# Each row says which of three classifiers are right. They err 2/5, 1/5 and 3/5.
RIGHT = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 1, 1], [1, 1, 0]], bool)
LABELS = np.array(["cat", "dog", "cat", "cat", "dog"])
SAID = np.where(RIGHT, LABELS[:, None], np.where(LABELS == "cat", "dog", "cat")[:, None])
CLASSIFIERS = {name: lambda x, j=j: SAID[x, j] for j, name in enumerate("abc")}
TABLE = "label,a,b,c\n" + "".join(",".join(row) + "\n" for row in np.c_[LABELS, SAID])


def generate(rows, rng):
    x = rng.integers(5, size=rows)
    return x, LABELS[x]


def expected_error(rule, rows):
    """Over every possible sample, through the public select."""
    errors = []
    for drawn in itertools.product(range(5), repeat=rows):
        found = occamkit.select(
            RIGHT[list(drawn)], cells="marks", rule=rule, prior="dyadic", noise="uniform"
        )
        errors.append(1 - RIGHT[:, int(found.winner.name)].mean())
    return np.mean(errors)


@pytest.mark.slow
def test_functions_and_tables_match_enumeration(cli, write):
    options = {"rules": ["erm", "mml"], "prior": "dyadic", "noise": "uniform", "jobs": 1}
    study = lab.run_family(CLASSIFIERS, generate, 2, 1000, test_rows=50, **options)
    flags = "--rows 2 --trials 1000 --rules erm,mml --prior dyadic --noise uniform --jobs 1 --json"
    results = cli("lab", "family", write(TABLE), *flags.split()).json["results"]
    for rule, result in zip(options["rules"], results, strict=False):
        expected = expected_error(rule, 2)
        assert abs(study.at(rule, 2).value - expected) < 4 * study.at(rule, 2).se
        assert abs(result["error"] - expected) < 4 * result["error_se"] + 1e-12
    assert (results[-1]["rule"], results[-1]["error"]) == ("best", 0.2)


def test_every_rule_finds_the_best_on_enough_rows():
    study = lab.run_family(CLASSIFIERS, generate, 400, 5, rules="all", test_rows=100)
    errors = {result["rule"]: result["error"] for result in study.to_dict()["results"]}
    assert {"barron", "nml", "safe", "gibbs", "bayes"} < errors.keys()
    assert list(errors.values()) == pytest.approx([errors["best"]] * len(errors))


@pytest.mark.slow
def test_the_jobs_change_nothing():
    one, two = (lab.run_family(CLASSIFIERS, generate, 5, 60, jobs=jobs) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()


@pytest.mark.slow
def test_the_example_runs_and_is_drawn(cli, tmp_path):
    flags = ["--rows", "10,3000", "--trials", 20, "--prior", "dyadic", "--plot", tmp_path / "c.svg"]
    text = cli("lab", "family", ROOT / "examples" / "own_family.py", *flags).text
    assert "The best classifier is 'x > 3/8'" in text
    assert "bayes" in (tmp_path / "c.svg").read_text("utf-8")


def test_marks_have_no_votes(cli, write):
    table = write("a,b\npass,fail\nfail,fail\npass,pass\n")
    assert "Votes need predictions" in cli("lab", "family", table, "--trials", 2).text
    assert cli("lab", "family", table, "--rules", "bayes").refused("holds marks")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("classifiers = []", "must define both"),
        ("x = 1\ny = 1 / 0", "line 2: ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("classifiers = [abs]\ndef generate(rows, rng):\n  return rng.nothing", "line 3: Attr"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(cli, write, code, message):
    assert cli("lab", "family", write(code, "mine.py")).refused(message)


@pytest.mark.parametrize(
    ("classifiers", "source", "message"),
    [
        ([], generate, "not empty"),
        ([3], generate, "not a function"),
        ([lambda x: x[1:]], generate, "must have the shape"),
        ([lambda x: x], generate, "only one are text"),
        ([lambda x: x], lambda rows, rng: rng.random(rows), "two things"),
        ([lambda x: x], lambda rows, rng: (np.ones(rows),) * 2, "only one class"),
        ([lambda x: x], lambda rows, rng: (rng.random(rows),) * 2, "must be classes"),
        ([lambda x: x], lambda rows, rng: (x := rng.random(rows), x > 0.5), "answers with a label"),
        ([abs], lambda rows, rng: (np.ones(rows), np.full(rows, np.nan)), "0 is missing"),
        (lambda j: abs, generate, "one object for every index"),
    ],
)
def test_a_faulty_family_is_refused(classifiers, source, message):
    with pytest.raises(OccamError, match=message):
        lab.run_family(classifiers, source, 5, 2)


def noisy_threshold(rows, rng):
    x = rng.integers(16, size=rows)
    return x, (x >= 5) ^ (rng.random(rows) < 0.1)


def at_least(cut):
    return lambda x: x >= cut


def test_a_function_of_the_index_runs_as_its_first_classifiers_do():
    options = {"rules": "all", "prior": "dyadic", "test_rows": 50, "jobs": 1}
    listed = lab.run_family([at_least(j) for j in range(12)], noisy_threshold, 20, 5, **options)
    lazy = lab.run_family(at_least, noisy_threshold, 20, 5, most=12, **options)
    for rule in listed.runs.rules:
        assert lazy.at(rule, 20) == listed.at(rule, 20)
    assert "optimal" not in listed.to_dict()["results"][0]


def test_each_trial_is_what_learn_gives():
    options = {"prior": lambda j: j / 4 + 3, "noise": lambda theta: (1 - theta) ** 4, "most": 30}
    rules = ["bound", "smp", "map", "bayes"]
    study = lab.run_family(at_least, noisy_threshold, 12, 15, rules=rules, jobs=1, **options)
    assert study.options["prior"] == study.options["noise"] == "your own"
    samples = [noisy_threshold(12, np.random.default_rng([0, 12, trial])) for trial in range(15)]
    for rule in rules[:3]:
        found = [occamkit.learn(at_least, *sample, rule=rule, **options) for sample in samples]
        assert [each.index == 5 for each in found] == list(study.runs.of(rule, 12, "p_good"))
        assert [each.optimal for each in found] == list(study.runs.of(rule, 12, "optimal"))
    assert 0 < study.at("smp", 12, "optimal").value < 1


def test_a_file_may_define_a_function_of_the_index(cli, write):
    code = (
        "def classifiers(j):\n  return lambda x: x > 1 / (3 - j)\n"
        "def generate(rows, rng):\n  x = rng.random(rows)\n  return x, x > 0.5"
    )
    flags = [write(code, "mine.py"), "--rows", 50, "--trials", 2, "--prior", "dyadic", "--most"]
    assert "The best classifier is '1'" in cli("lab", "family", *flags, 3).text
    assert cli("lab", "family", *flags, 4).refused("line 2: Classifier '3' raised ZeroDivision")
