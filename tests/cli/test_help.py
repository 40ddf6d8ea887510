import re

import pytest
import typer

from occamkit.cli import app
from occamkit.keywords import Heading


def commands(command, path=()):
    if not hasattr(command, "commands"):
        yield " ".join(path), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*path, name))


COMMANDS = dict(commands(typer.main.get_command(app)))


@pytest.fixture
def help_of(cli):
    return lambda name: cli(*name.split(), "--help").out


def sections(text):
    """The flags under each heading."""
    _, *parts = re.split(r"(?m)^(\S.*):$", text)
    return {
        heading: re.findall(r"(?m)^  (?:-h, )?(--[\w-]+)", body)
        for heading, body in zip(parts[::2], parts[1::2], strict=True)
        if heading != "Arguments"
    }


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_each_flag_once_and_groups_a_long_list_in_order(name, help_of):
    text = help_of(name)
    found = sections(text)
    flags = [each.opts[0] for each in COMMANDS[name].params if each.param_type_name == "option"]
    shown = [flag for some in found.values() for flag in some]
    assert sorted(shown) == sorted([*flags, "--help"])
    assert max(map(len, text.splitlines())) <= 80
    if len(flags) <= 8:
        assert list(found) == ["Options"]
        return
    assert list(found) == [heading for heading in Heading if heading in found]
    # A flag that names no heading is common, so that group could grow unnoticed.
    assert len(found.get(Heading.COMMON, ())) <= 8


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
