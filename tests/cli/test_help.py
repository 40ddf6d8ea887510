import re
import shlex

import numpy as np
import polars as pl
import pytest

from occamkit.cli import app
from occamkit.cli.loading import Entry
from occamkit.keywords import Heading


def commands(group, path=()):
    for name, entry in group.entries.items():
        if isinstance(entry, Entry):
            yield " ".join((*path, name)), (entry, group.get_command(None, name))
        else:
            yield from commands(entry, (*path, name))


COMMANDS = dict(commands(app))
RACE = """
candidates = {"even": 2, "all": 1}
rows = range(100)
def evaluate(candidate, row):
    return row % candidate == 0
"""


@pytest.fixture
def help_of(cli):
    return lambda name, flag="--help": cli(*name.split(), flag).out


def sections(text):
    """The flags under each heading."""
    _, *parts = re.split(r"(?m)^(\S.*):$", text)
    return {
        heading: re.findall(r"(?m)^  (--[\w-]+)", body)
        for heading, body in zip(parts[::2], parts[1::2], strict=True)
        if heading not in ("Arguments", "Example", "Examples")
    }


def flags_in(text):
    return [flag for some in sections(text).values() for flag in some]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_full_help_shows_each_flag_once_and_groups_a_long_list_in_order(name, help_of):
    text = help_of(name, "--help-all")
    found = sections(text)
    flags = [each.opts[0] for each in COMMANDS[name][1].params if each.param_type_name == "option"]
    assert sorted([*flags_in(text), "--help-all"]) == sorted(flags)
    assert max(map(len, text.splitlines())) <= 80
    if len(flags_in(text)) <= 12:
        assert list(found) == ["Options"]
        return
    assert list(found) == [heading for heading in Heading if heading in found]
    # A flag that names no heading is common, so that group could grow unnoticed.
    assert len(found.get(Heading.COMMON, ())) <= 8


@pytest.mark.parametrize("name", COMMANDS)
def test_the_short_help_has_the_everyday_flags_and_counts_the_others(name, help_of):
    entry, _ = COMMANDS[name]
    text = help_of(name)
    short, full = flags_in(text), flags_in(help_of(name, "--help-all"))
    in_examples = re.findall(r"--[\w-]+", " ".join(entry.examples))
    assert {*entry.everyday.split(), *in_examples} <= set(short) <= set(full)
    assert len(short) <= 22
    others = len(full) - len(short)
    assert re.findall(r"--help-all lists (\d+) more", text) == ([str(others)] if others else [])
    assert help_of(name, "-h") == text


@pytest.fixture
def files(write):
    """Stand-ins for the files that the examples name."""
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.5
    rates = {"label": 0, "old": 0.2, "new": 0.01}
    table = pl.DataFrame({name: truth ^ (rng.random(400) < rate) for name, rate in rates.items()})
    sure = (table["old"] == table["label"]).to_numpy() * 0.7 + rng.random(400)
    patients = pl.DataFrame({"age": 40 + 20 * truth + rng.integers(25, size=400), "outcome": truth})
    for name, frame in {
        "predictions": table,
        "marks": table.select(pl.exclude("label") == pl.col("label")),
        "answers": table.drop("label"),
        "log": table.rename({"old": "small", "new": "large"}).with_columns(sure=sure),
        "patients": patients,
        "new": patients.drop("outcome"),
    }.items():
        write(frame.write_csv(), f"{name}.csv")
    write(RACE, "entries.py")


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.usefixtures("files")
def test_the_examples_in_the_help_run(name, help_of, cli):
    def examples(command):
        return re.findall(r"(?m)^  occamkit (.*?)(?: > .*)?$", help_of(command))

    lines = examples(name)
    assert lines
    if "model.json" in lines[0] and name != "fit":
        lines = [*examples("fit"), *lines]
    for line in lines:
        ran = cli(*shlex.split(line))
        assert (ran.status, bool(ran.out)) == (0, True), (line, ran.err)


def test_the_list_of_commands_cuts_no_sentence_short(cli):
    text = cli("--help").text.partition("Commands:")[2]
    assert "compare Is the new candidate worse than the old one? label" in text
    assert "..." not in text


def test_a_misspelled_command_gets_a_suggestion(cli):
    ran = cli("slect")
    assert (ran.status, "Did you mean 'select'?" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("select", "--measure --require --tried"),
        ("compare", "--old --new --margin"),
        ("race", "--run --journal --budget"),
        ("vote", "--on"),
        ("fit", "--label --depth --require --out"),
        ("predict", "--proba --leaf"),
        ("lab run", "--rows --trials --rules"),
        ("lab export", "--out"),
    ],
)
def test_what_a_newcomer_needs_comes_first(name, needed, help_of):
    first, *_ = sections(help_of(name)).values()
    assert set(needed.split()) <= set(first)
