"""One message names keywords in Python, and flags on the command line."""

import ast
import pickle
import re
import shlex
from pathlib import Path

import pytest

import occamkit
from occamkit.cli import app
from occamkit.lab.paper import CLAIMS
from occamkit.spelling import in_python, in_shell, option


def test_an_error_names_the_option_as_the_caller_would_write_it(cli, write):
    table = write("a,b\n1,0\n0,1\n")
    assert cli("select", table).refused("Pass --cells marks if", "or --label if")
    with pytest.raises(occamkit.OccamError, match='Pass cells="marks" if') as caught:
        occamkit.select(table)
    assert "--" not in caught.value.args[0]
    assert pickle.loads(pickle.dumps(caught.value)).wording == caught.value.wording


@pytest.mark.parametrize("command", ["select", "vote"])
def test_so_does_a_warning_even_about_fresh_rows(command, cli, write):
    old = write("label,a,b\nx,x,y\ny,y,y\n")
    fresh = write("label,a,b\nx,y,x\nX,x,y\ny,x,x\n", "fresh.csv")
    notes = getattr(occamkit, command)(old, certify_on=fresh).to_dict()["warnings"]
    assert any(note["message"].endswith("pass exact_labels=True.") for note in notes)
    notes = cli(command, old, "--certify-on", fresh, "--json").json["warnings"]
    assert any(note["message"].endswith("pass --exact-labels.") for note in notes)


@pytest.mark.parametrize("name", ["plain", "two words", "it's $(here)", 'a "b" \\', "größer"])
def test_a_value_can_be_pasted(name):
    assert shlex.split(in_shell(option("ignore", name))) == ["--ignore", name]
    assert ast.literal_eval(in_python(option("ignore", name)).removeprefix("ignore=")) == name


def test_a_value_cannot_break_out_of_its_place():
    advice = option("ignore", "a\0b\1c\n")
    assert in_python(advice).isprintable()
    assert in_shell(advice).isprintable()


def flags_of(command):
    for parameter in command.params:
        yield from (*parameter.opts, *parameter.secondary_opts)
    for name in getattr(command, "entries", ()):
        yield from flags_of(command.get_command(None, name))


OUR_FLAGS = set(flags_of(app))


def test_the_library_spells_no_flag_itself():
    package, spelled = Path(occamkit.__file__).parent, set()
    for path in package.rglob("*.py"):
        if path.relative_to(package).parts[0] not in ("cli", "report"):
            code = re.sub(r'""".*?"""|# [^\n]*', "", path.read_text("utf-8"), flags=re.DOTALL)
            for claim in CLAIMS:  # Each shows the whole command that repeats it.
                code = code.replace(f'"{claim.command}"', "")
            spelled |= set(re.findall(r"--[a-z][\w-]*\w\b(?!-)", code))
    # Others belong to the tools that write logs. One of ours stands inside a whole command, and
    # one in the errors that a database raises.
    assert {flag for flag in spelled if flag in OUR_FLAGS} == {"--out", "--dialect"}
