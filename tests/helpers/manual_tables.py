"""Writes the manual's tables of flags and of keys from the code. ``make manual`` runs it.

A page marks the place of a table with two lines: ``<!-- flags: select -->`` or
``<!-- keys: occamkit.Selection -->``, and then ``<!-- end -->``. A flag's words are its help. A
key's are under ``Attributes:`` in the docstring of its class, which must describe every field.
"""

import dataclasses
import inspect
import pkgutil
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from occamkit.cli.commands import app

DOCS = Path(__file__).parents[2] / "docs"
SHARED_BY = 3  # A flag that so many commands have stands once, in the table "shared".


class Row(NamedTuple):
    flag: str
    meaning: str


@cache
def flags_of(name):
    rows = []
    for flag in app.get_command(None, name).flags:
        spelled = " ".join(filter(None, [", ".join(flag.opts + flag.secondary_opts), flag.metavar]))
        meaning = re.sub(r"\s*\[default: (.*)\]", r" Default: \1.", flag.help)
        if flag.default is not None and not flag.is_flag and not flag.required:
            meaning += f" Default: {flag.default}."
        rows.append(Row(f"`{spelled}`", re.sub(r"--[a-z][a-z-]*", r"`\g<0>`", meaning)))
    return rows


def shared_flags():
    rows = Counter(row for name in app.entries if name != "lab" for row in flags_of(name))
    return sorted(row for row, commands in rows.items() if commands >= SHARED_BY)


def flag_table(name):
    shared = shared_flags()
    rows = shared if name == "shared" else [row for row in flags_of(name) if row not in shared]
    return table(["Flag", "Meaning"], rows)


def key_table(name):
    """The class's own fields. Those that it inherits have the table of their own class."""
    record = pkgutil.resolve_name(name)
    section = re.search(r"^Attributes:\n((?: +.*\n?)+)", inspect.getdoc(record), re.MULTILINE)[1]
    entries = [" ".join(each.split()) for each in re.split(r"\n(?=    \S)", section)]
    rows = [entry.replace("``", "`").split(": ", 1) for entry in entries]
    described = {key for keys, _ in rows for key in keys.split(", ")}
    fields = {each.name for each in dataclasses.fields(record)} & {*record.__annotations__}
    lacking = {key for key in fields - described if not key.startswith("_")}
    assert not lacking, f"The docstring of {name} does not describe {sorted(lacking)}."
    as_code = [(f"`{keys.replace(', ', '`, `')}`", meaning) for keys, meaning in rows]
    return table(["Key", "Value"], as_code)


def table(headings, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, *rows)]
    head, *body = (f"| {line} |\n" for line in lines)
    return "".join([head, "|---|---|\n", *body])


def filled(page):
    def fill(found):
        written = (flag_table if found[1] == "flags" else key_table)(found[2])
        return f"<!-- {found[1]}: {found[2]} -->\n{written}<!-- end -->"

    return re.sub(r"<!-- (flags|keys): (\S+) -->\n.*?<!-- end -->", fill, page, flags=re.DOTALL)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(filled(path.read_text("utf-8")), "utf-8")
