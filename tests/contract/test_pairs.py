"""The certified figures of every pair of options, as ``pairs.json`` records them.

After a change that is meant to move them, run ``make record``, and read the diff.
"""

import json
import os
import tempfile
import warnings
from itertools import product
from pathlib import Path

import pytest
from pairs import MEASURES, OPTIONS, answer, cases
from support import ROOT

from occamkit import OccamError

RECORD = Path(__file__).absolute().with_name("pairs.json")
CERTIFIED = {"upper", "at_least", "at_most", "gain_at_least", "gain_at_most", "bound"}


def certified(value, key=""):
    """The limits in a result, in the order in which they stand."""
    if isinstance(value, dict):
        return [x for key, item in value.items() if key != "table" for x in certified(item, key)]
    if isinstance(value, list):
        return [x for item in value for x in certified(item)]
    return [round(value, 6)] if key in CERTIFIED and isinstance(value, float) else []


def figures(job):
    """By case: its limits, or None if it is refused."""
    found = {}
    for case in cases(job):
        try:
            with warnings.catch_warnings(action="ignore"):
                found[" ".join([job, *case])] = certified(answer(job, case))
        except OccamError:
            found[" ".join([job, *case])] = None
    return found


@pytest.mark.slow
@pytest.mark.parametrize("job", OPTIONS)
def test_every_pair_gives_its_recorded_figures(job, write):
    recorded = json.loads(RECORD.read_text())
    for case, limits in figures(job).items():
        expected = recorded[case]
        assert limits == (expected and pytest.approx(expected, abs=2e-6)), case


# What the manual's table of refusals calls the options.
CALLED = {
    "class measures": MEASURES,
    "means over classes": ["balanced-accuracy", "macro-f1"],
    "macro-F1": ["macro-f1"],
    "graded scores": ["graded", "scale"],
    "missing results": ["blanks"],
    "groups": ["group"],
    "slices": ["by", "each", "require-each"],
    "requirements": ["require", "require-each"],
    "the learned prior": ["learned"],
    "an order prior": ["order"],
    "a likelihood rule": ["mdl"],
    "streaming": ["stream"],
}


def options_in(cell):
    words = (word.strip("`- ") for word in cell.split(","))
    return [name for word in words for name in CALLED.get(word, [word])]


def test_the_manual_lists_just_the_pairs_that_are_refused():
    page = (ROOT / "docs" / "guarantees.md").read_text("utf-8")
    section = page.partition("## Options that do not combine")[2]
    rows = [line.split("|")[1:3] for line in section.splitlines() if line.startswith("| ")][1:]
    listed = {frozenset(pair) for row in rows for pair in product(*map(options_in, row))}
    refused = {"select": set(), "compare": set(), "fit": set()}
    for case, limits in json.loads(RECORD.read_text()).items():
        job, *names = case.split()
        if limits is None:
            refused[job].add(frozenset(names))
    assert set().union(*listed) <= OPTIONS["select"].keys() | OPTIONS["compare"].keys()
    assert refused["compare"] == {pair for pair in listed if pair <= OPTIONS["compare"].keys()}
    assert refused["select"] == {pair for pair in listed if pair <= OPTIONS["select"].keys()}
    assert refused["fit"] == {
        frozenset({"group", "prevalence"}),
        frozenset({"require", "class-weight"}),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        every = {case: limits for job in OPTIONS for case, limits in figures(job).items()}
    lines = (f"{json.dumps(case)}: {json.dumps(limits)}" for case, limits in every.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
