"""The promise to programs: ``public.txt`` lists every name, argument, flag and JSON key.

A line may be added to that file, but never changed or removed.
"""

import dataclasses
import inspect
import re
from importlib import import_module

import numpy as np
import pytest
import typer
from support import ROOT

import occamkit
from occamkit import lab, theory
from occamkit.cli import app
from occamkit.lab import paper

PINNED = (ROOT / "tests" / "public.txt").read_text("utf-8").splitlines()
# Classes that users make themselves. The others come as results.
MADE = (occamkit.OccamSearch, occamkit.OccamTreeClassifier, lab.Problem)
GAINED_A_DEFAULT = {("occamkit.plan", "margin")}  # Calls that give it keep working.
PREDICTIONS = "id,label,a,b\n" + "".join(f"{n},{n % 2},{n % 2},{n % 3 % 2}\n" for n in range(40))
RUNS = [
    "select t.csv --baseline b",
    "select t.csv --require recall>=0.5 --all",
    "select t.csv --by label --cells marks",
    "select t.csv --scale 0:1 --ignore label",
    "compare t.csv --old b --new a --by label --cells marks --fail-on worse",
    "compare t.csv --old b --new a --scale 0:1 --ignore label --fail-on worse",
    "race --replay t.csv --baseline b",
    "race --replay t.csv --scale 0:1 --ignore label",
    "plan --margin 0.1",
    "plan --margin 0.1 --differ 0.1",
    "vote t.csv --on t.csv",
    "fit t.csv --label label --depth 1 --out tree.json",
    "fit t.csv --label label --depth 1 --leaf-noise --out leaves.json",
    "fit t.csv --label label --depth 1 --vote bayes",
    "fit t.csv --label label --depth 1 --require recall>=0.1 --positive 1",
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


def differences(kind, found):
    pinned = {line for line in PINNED if line.startswith(f"{kind} ")}
    found = {f"{kind} {line}" for line in found}
    return {"broken": sorted(pinned - found), "not pinned": sorted(found - pinned)}


def arguments(name, function):
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(given):
        position = f"{place}:" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"{name}({position}{'**' * (each.kind is each.VAR_KEYWORD)}{each.name}{default})"
        if position and (name, each.name) in GAINED_A_DEFAULT:
            yield f"{name}({position}{each.name})"


def python_names():
    for module in occamkit, lab, theory:
        for short in module.__all__:
            name, thing = f"{module.__name__}.{short}", getattr(module, short)
            yield name
            if thing in MADE or inspect.isfunction(thing):
                yield from arguments(name, thing)
            if not inspect.isclass(thing):
                continue
            fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
            yield from (f"{name}.{each.name}" for each in fields if each.name[0] != "_")
            for member, value in vars(thing).items():
                if not re.match(r"_|set_\w+_request", member):
                    yield f"{name}.{member}"
                    if inspect.isfunction(value):
                        yield from arguments(f"{name}.{member}", value)
    for job in "vote", "compare":
        reading = import_module(f"occamkit.jobs.{job}.{job}")._READING
        yield from (f"occamkit.{job}({key})" for key in reading)


def flags(command, path):
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{path} {name}")
    for each in command.params:
        for spelling in (*each.opts, *each.secondary_opts):
            yield f"{path} {spelling}" + ("" if each.default is None else f"={each.default}")


def keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, path)
    elif isinstance(value, dict) and path not in (
        ".columns",
        ".left_out",
        ".readings",
    ):  # Users' own names.
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(item, path if key in ("yes", "no") else f"{path}.{key}")


def json_keys(cli, write, monkeypatch):
    write(PREDICTIONS, "t.csv")
    monkeypatch.setattr(paper, "CLAIMS", paper.CLAIMS[:1])
    monkeypatch.setattr("occamkit.report.paper.paper_page", lambda *_: "")
    learned = occamkit.learn(lambda j: abs, np.arange(4), [1, 1, 2, 3], most=1).to_dict()
    yield from (f"{learned['format']} {key[1:]}" for key in keys(learned))
    for command in RUNS:
        found = cli(*command.split(), "--json").json
        yield from (
            f"{found['format']}{found.get('study', '') and ' '}{found.get('study', '')} {key[1:]}"
            for key in keys(found)
        )


def test_python_names_are_pinned():
    assert differences("python", python_names()) == {"broken": [], "not pinned": []}


def test_flags_are_pinned():
    found = flags(typer.main.get_command(app), "occamkit")
    assert differences("flag", found) == {"broken": [], "not pinned": []}


@pytest.mark.slow
def test_json_keys_are_pinned(cli, write, monkeypatch):
    found = json_keys(cli, write, monkeypatch)
    assert differences("json", found) == {"broken": [], "not pinned": []}


def test_the_manual_lists_every_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    names = [*occamkit.__all__, *(f"lab.{name}" for name in lab.__all__)]
    names += [f"theory.{name}" for name in theory.__all__]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []


def test_a_stored_export_opens():
    trial = ROOT / "tests" / "stored" / "export"
    found = occamkit.select(trial / "predictions.csv", bits=trial / "bits.csv")
    assert (found.rows, found.winner.name) == (30, "good")
