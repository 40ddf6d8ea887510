"""The promise to programs: ``public.txt`` lists the names, flags and JSON keys of the manual.

The manual is the README, the users' pages in ``docs``, and the docstrings of the public names.
What is on the list must keep its position and default, even after the manual stops showing it.
What the manual shows must be on the list. Everything else is free to change.

The manual *shows* a name if it has that word as code. It does not matter of which function or
command it says so, since pages often say "as in select". What it shows only in prose, such as
"each measure" or "used like GridSearchCV", is added to the list by hand.
"""

import dataclasses
import inspect
import re
from importlib import import_module

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier
from support import ROOT

import occamkit
from occamkit import lab, theory
from occamkit.cli import app
from occamkit.lab import paper

PINNED = (ROOT / "tests" / "public.txt").read_text("utf-8").splitlines()
PAGES = {
    path.stem: path.read_text("utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if path.name != "architecture.md"  # That is for developers.
}
# The pages that describe each JSON format. A format that is not here promises only its name.
DESCRIBED_IN = {
    "occamkit.selection/1": ["select", "rules", "warnings", "label"],
    "occamkit.comparison/1": ["compare", "warnings", "label"],
    "occamkit.labelling/1": ["label"],
    "occamkit.race/1": ["race", "select", "warnings"],
    "occamkit.plan/1": ["select"],
    "occamkit.route/1": ["route", "warnings"],
    "occamkit.watch/1": ["watch", "warnings"],
    "occamkit.comparison-plan/1": ["select"],
    "occamkit.vote/1": ["vote", "warnings"],
    "occamkit.fit/1": ["models", "fit", "select", "warnings"],
    "occamkit.predictions/1": ["models", "fit", "guide-models"],
    "occamkit.verification/1": ["models", "fit"],
    "occamkit.sql/1": ["models", "fit"],
    "occamkit.learned/1": ["learn", "select", "warnings"],
    "occamkit.lab/1": ["lab"],
    "occamkit.export/1": ["lab"],
    "occamkit.paper/1": ["lab"],
    "occamkit.study/1": ["studies"],
}
FLAGS_OF_OTHER_TOOLS = {
    "--dashboard-address",
    "--filter-sample",
    "--host",
    "--limit",
    "--log_samples",
    "--nthreads",
    "--nworkers",
    "--output",
    "--sample-id",
    "--samples",
}
USERS_OWN_KEYS = (".columns", ".left_out", ".readings", ".set_aside")
# Classes that users make themselves. The others come as results.
MADE = (
    occamkit.OccamSearch,
    occamkit.OccamTreeClassifier,
    occamkit.OccamScorecardClassifier,
    lab.Problem,
)
PREDICTIONS = "id,label,a,b\n" + "".join(f"{n},{n % 2},{n % 2},{n % 3 % 2}\n" for n in range(40))
RUNS = [
    "select t.csv --baseline b",
    "select t.csv --require recall>=0.5 --all",
    "select t.csv --by label --cells marks",
    "select t.csv --scale 0:1 --ignore label",
    "compare t.csv --old b --new a --by label --cells marks --fail-on worse",
    "compare t.csv --old b --new a --scale 0:1 --ignore label --fail-on worse",
    "label t.csv --ignore label --old b --new a --out gate.csv",
    "select t.csv --ignore label --cells marks --people people.csv",
    "compare t.csv --old b --new a --ignore label --cells marks --people people.csv",
    "race --replay t.csv --baseline b",
    "race --replay t.csv --scale 0:1 --ignore label",
    "plan --margin 0.1",
    "plan --margin 0.1 --differ 0.1",
    "vote t.csv --on t.csv",
    "route t.csv --cheap a --confidence b --require accuracy>=0.5",
    "fit t.csv --label label --depth 1 --out tree.json",
    "fit t.csv --label label --depth 1 --leaf-noise --out leaves.json",
    "fit t.csv --label label --depth 1 --vote bayes",
    "fit t.csv --label label --depth 1 --require recall>=0.1 --positive 1",
    "fit t.csv --label label --model scorecard --by b --positive 1 --out card.json",
    "predict card.json t.csv --leaf",
    "predict tree.json t.csv --proba --leaf",
    "predict leaves.json t.csv",
    "verify tree.json t.csv",
    "sql tree.json",
    "lab run --rows 10 --trials 2",
    "lab export --rows 10 --out trial",
    "lab paper --quick --out page",
    *(
        f"lab {study} --rows 20 --trials 2 --jobs 1"
        for study in ("family t.csv", "intervals", "regression", "scores", "leaf-noise")
    ),
]


def code_in(page):
    """The text of a page's code blocks and code spans."""
    return " ".join(re.findall(r"```.*?```|`[^`]+`", page, re.DOTALL))


def words_in(text):
    """Its names. A flag such as ``--certify-on`` also shows the keyword ``certify_on``."""
    flags = [flag[2:].replace("-", "_") for flag in flags_in(text)]
    return {*re.findall(r"\w+", text), *flags}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z_-]*", text))


CODE = " ".join(code_in(page) for page in PAGES.values())
WORDS = words_in(CODE)


def differences(kind, lines):
    """How the list differs from ``lines``: pairs of a true line and whether the manual shows it."""
    pinned = {line for line in PINNED if line.startswith(f"{kind} ")}
    lines = [(f"{kind} {line}", is_shown) for line, is_shown in lines]
    true = {line for line, _ in lines}
    shown = {line for line, is_shown in lines if is_shown}
    return {"broken": sorted(pinned - true), "not pinned": sorted(shown - pinned)}


def public_things():
    for module in occamkit, lab, theory:
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def arguments(name, function):
    shown = WORDS | words_in(function.__doc__ or "")
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(given):
        if each.kind is each.VAR_KEYWORD:
            continue
        position = f"{place}:" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
        bare = f"{name}({position}{each.name})"
        if each.default is each.empty:
            yield bare, True  # No call works without it.
        else:
            yield f"{name}({position}{each.name}={each.default!r})", each.name in shown
            yield bare, False  # An argument may gain a default.


def members(name, cls):
    ours = [each for each in cls.__mro__ if each.__module__.startswith("occamkit.")]
    found = {name: value for each in reversed(ours) for name, value in vars(each).items()}
    if dataclasses.is_dataclass(cls):
        found |= {each.name: None for each in dataclasses.fields(cls)}
    if hasattr(cls, "fit"):
        found |= dict.fromkeys(fitted_attributes(cls))
    shown = WORDS | words_in(cls.__doc__)
    for member, value in found.items():
        if member.startswith("_"):
            continue
        yield f"{name}.{member}", member in shown
        if inspect.isfunction(value):
            for line, is_shown in arguments(f"{name}.{member}", value):
                yield line, is_shown and member in shown


def fitted_attributes(cls):
    if cls is occamkit.OccamSearch:
        estimator = cls(DecisionTreeClassifier(max_depth=1), {})
    else:
        estimator = cls(1)
    X, y = load_breast_cancer(return_X_y=True)
    return [name for name in vars(estimator.fit(X[:, :2], y)) if name.endswith("_")]


def python_lines():
    for name, thing in public_things():
        yield name, True
        if thing in MADE or inspect.isfunction(thing):
            yield from arguments(name, thing)
        if inspect.isclass(thing):
            yield from members(name, thing)
    for job in "vote", "compare":
        for keyword in import_module(f"occamkit.jobs.{job}.{job}")._READING:
            yield f"occamkit.{job}({keyword})", keyword in WORDS


def flag_lines(command, path):
    for name in getattr(command, "entries", ()):
        yield f"{path} {name}", name in CODE
        yield from flag_lines(command.get_command(None, name), f"{path} {name}")
    shown = flags_in(CODE)
    place = 0
    for each in command.params:
        default = "" if each.required or each.default is None else f"={each.default}"
        if each.param_type_name == "argument":  # Its name is never typed.
            yield f"{path} {place}:{default}", True
            place += 1
        else:
            for spelling in (*each.opts, *each.secondary_opts):
                yield f"{path} {spelling}{default}", spelling in shown


def keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, path)
    elif isinstance(value, dict) and path not in USERS_OWN_KEYS:
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(item, path if key in ("yes", "no") else f"{path}.{key}")


def json_lines(found):
    pages = [PAGES[name] for name in DESCRIBED_IN.get(found["format"], [])]
    shown = {"format", *words_in(" ".join(map(code_in, pages)))}
    shown |= {f"{word}_se" for word in shown}  # Each mean has its standard error beside it.
    title = f"{found['format']} {found['study']}" if "study" in found else found["format"]
    for key in keys(found):
        yield f"{title} {key[1:]}", shown.issuperset(key[1:].split("."))


def printed_objects(cli, write, monkeypatch):
    write(PREDICTIONS, "t.csv")
    write("id,a,b\n" + "".join(f"{n},{n % 2},{n % 3 % 2}\n" for n in range(20)), "people.csv")
    monkeypatch.setattr(paper, "CLAIMS", paper.CLAIMS[:1])
    monkeypatch.setattr("occamkit.report.paper.paper_page", lambda *_: "")
    yield occamkit.learn(lambda j: abs, np.arange(4), [1, 1, 2, 3], most=1).to_dict()
    yield occamkit.watch({"a": [0] * 9}, require="accuracy>=0.9", cells="marks").to_dict()
    for command in RUNS:
        yield cli(*command.split(), "--json").json


def test_python_names_are_pinned():
    assert differences("python", python_lines()) == {"broken": [], "not pinned": []}


def test_flags_are_pinned():
    lines = flag_lines(app, "occamkit")
    assert differences("flag", lines) == {"broken": [], "not pinned": []}


@pytest.mark.slow
def test_json_keys_are_pinned(cli, write, monkeypatch):
    objects = printed_objects(cli, write, monkeypatch)
    lines = [line for found in objects for line in json_lines(found)]
    assert differences("json", lines) == {"broken": [], "not pinned": []}


def test_the_manual_shows_no_python_name_that_is_off_the_list():
    named = re.findall(r"(?<![\w./-])(?:occamkit\.|(?=lab\.|theory\.))([\w.]*\w)\b(?![/-])", CODE)
    for module, names in re.findall(r"from occamkit([\w.]*) import ([\w, ]+)", CODE):
        named += [f"{module}.{name.strip()}".lstrip(".") for name in names.split(",")]
    assert {"select", "lab.run"} <= set(named)
    unlisted = {name for name in named if f"python occamkit.{name}" not in PINNED}
    assert unlisted <= {"lab", "theory"}


def test_the_manual_shows_no_flag_that_is_off_the_list():
    assert flags_in(CODE) - flags_in(" ".join(PINNED)) - {"--help"} == FLAGS_OF_OTHER_TOOLS


def test_no_table_of_keys_shows_one_that_is_off_the_list():
    tables = re.findall(r"^\| Key \|.*\n((?:\|.*\n)+)", "\n".join(PAGES.values()), re.MULTILINE)
    first_cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    shown = words_in(code_in(" ".join(first_cells)))
    assert "certificate" in shown
    assert shown - words_in(" ".join(line for line in PINNED if line.startswith("json "))) == set()


def test_the_manual_lists_every_exported_name():
    names = [name.removeprefix("occamkit.") for name, _ in public_things()]
    assert [name for name in names if not re.search(rf"`{name}\b", PAGES["api"])] == []


def test_a_stored_export_opens():
    trial = ROOT / "tests" / "stored" / "export"
    found = occamkit.select(trial / "predictions.csv", bits=trial / "bits.csv")
    assert (found.rows, found.winner.name) == (30, "good")
