"""The commands, links and warning codes of the manual. Its Python examples run as doctests."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from manual_tables import filled, flags_of, shared_flags
from support import ROOT

from occamkit.cli.commands import app

PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
INSTALLS = ("pip install ", "make demo", "source .venv/", ". .venv/")


def is_guide(path):
    return path.name.startswith("guide-")


def steps(text, kinds):
    """Each command in the blocks of these kinds, with its shown output, or None in an sh block."""
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        block = block.replace("\\\n", "")
        if kind == "sh" and kind in kinds:
            yield from ((line, None) for line in block.splitlines() if line.strip())
        elif kind == "console" and kind in kinds:
            before, *parts = re.split(r"^\$ ", block, flags=re.MULTILINE)
            assert not before, f"A console block starts with output: {before}"
            yield from (part.partition("\n")[::2] for part in parts)


def shows(shown, printed):
    """Whether these agree apart from line wrapping. A line ``...`` stands for any output."""
    pieces = re.split(r"^\.\.\.$", shown, flags=re.MULTILINE)
    pattern = ".*".join(re.escape(" ".join(piece.split())) for piece in pieces)
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


# A guide needs nothing but a clone. On other pages, sh blocks name files that the reader has.
SESSIONS = {
    path: list(steps(text, ["sh", "console"] if is_guide(path) else ["console"]))
    for path, text in sorted(PAGES.items())
}
COMMANDS = {
    path.name: [line for line, _ in steps(text, ["sh"]) if line.startswith("occamkit ")]
    for path, text in sorted(PAGES.items())
    if not is_guide(path)
}


@pytest.fixture
def shell(tmp_path):
    """Runs a line as the reader would: in a clone, with the environment active, on 80 columns."""
    for name in "benchmarks", "docs", "examples", "src", "tests":
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    programs = [str(Path(sys.executable).parent), sysconfig.get_path("scripts"), os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(programs), "COLUMNS": "80", "PYTHONUTF8": "1"}

    def run(line):
        return subprocess.run(
            line, shell=True, cwd=tmp_path, env=env, input="", capture_output=True, encoding="utf-8"
        )

    return run


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(path, id=path.name, marks=[pytest.mark.slow] if is_guide(path) else [])
        for path, session in SESSIONS.items()
        if session or is_guide(path)
    ],
)
def test_a_page_shows_real_output(page, shell):
    session = [(line, shown) for line, shown in SESSIONS[page] if not line.startswith(INSTALLS)]
    assert session
    for line, shown in session:
        ran = shell(line)
        shown_to_fail = (shown or "").startswith("Failed:")
        assert ran.returncode == int(shown_to_fail), f"{line}\n{ran.stdout}{ran.stderr}"
        assert shown is None or shows(shown, ran.stdout), f"{line}\n{ran.stdout}"


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("a\nb c\n", True),
        ("a\n...\n", True),
        ("...\nb\n...\n", True),
        ("a b\n", False),
        ("a ...\n", False),
        ("c\n...\na\n", False),
        ("", False),
    ],
)
def test_only_a_line_of_dots_skips_output(shown, agrees):
    assert shows(shown, "a b\nc\n") == agrees


@pytest.fixture
def files(write, tmp_path):
    """Small stand-ins for the files that the manual's reader has."""
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.5
    rates = {"label": 0, "old": 0.2, "new": 0.01}
    table = pl.DataFrame({name: truth ^ (rng.random(200) < rate) for name, rate in rates.items()})
    patients = pl.DataFrame({"age": 40 + 20 * truth + rng.integers(25, size=200), "outcome": truth})
    write(table.write_csv(), "predictions.csv")
    write(table.select(pl.exclude("label") == pl.col("label")).write_csv(), "marks.csv")
    write(table.drop("label").write_csv(), "answers.csv")
    write(patients.write_csv(), "patients.csv")
    write("name,cost\nold,1\nnew,3\n", "costs.csv")
    scores = pl.DataFrame({"label": truth, "model": 0.4 * truth + 0.6 * rng.random(200)})
    write(scores.write_csv(), "scores.csv")
    write(table.hstack(patients).drop("label", "outcome").write_csv(), "new.csv")
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(table.iter_slices(100)):
        part.write_parquet(f"parts/part-{number}.parquet")
    logs = ROOT / "tests" / "logs"
    for name, folder in {
        "logs": logs / "lm_eval" / "plain",
        "lm_eval_output": logs / "lm_eval" / "several",
        "inspect_logs": logs / "inspect" / "scorers",
        "examples": ROOT / "examples",
    }.items():
        shutil.copytree(folder, name)
    shutil.copy(logs / "promptfoo" / "plain.json.gz", "promptfoo_results.json")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page, lines in COMMANDS.items() if lines])
def test_the_commands_of_a_page_run(page, cli, files, request):
    for line in COMMANDS[page]:
        words = shlex.split(line.partition(" > ")[0], comments=True)[1:]
        if "--scheduler" in words:
            words[words.index("--scheduler") + 1] = request.getfixturevalue("cluster").address
        ran = cli(*words)
        assert (ran.status, bool(ran.out)) == (0, True), (line, ran.err)


def test_the_tables_of_flags_and_keys_are_those_of_the_code():
    assert [path.name for path, text in PAGES.items() if filled(text) != text] == [], "make manual"


def test_every_flag_of_a_job_is_in_a_table():
    marked = re.findall(r"<!-- flags: (.*?) -->", "".join(PAGES.values()))
    jobs = [name for name in app.entries if name not in ("lab", "demo")]
    assert {"shared", *(job for job in jobs if {*flags_of(job)} - {*shared_flags()})} <= {*marked}


def test_every_link_leads_somewhere():
    def anchors(text):
        titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        return {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}

    broken = []
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or anchor not in anchors(PAGES.get(target, "")):
                broken.append((path.name, file, anchor))
    assert broken == []


SOURCE = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "src").rglob("*.py")]
NODES = [node for module in SOURCE for node in ast.walk(module)]
MAKERS = ("Note", "Mend", "Refusal", "Dependence")
LISTED = re.findall(
    r"^\| `([a-z-]+)` \|.*\|.*\|$", PAGES[ROOT / "docs" / "warnings.md"], re.MULTILINE
)


def given_codes():
    """Those that are written into a note or a refusal, as text or by the name of a constant."""
    constants = {
        ast.unparse(node.targets[0]): node.value.value
        for module in SOURCE
        for node in module.body
        if isinstance(node, ast.Assign) and isinstance(getattr(node.value, "value", None), str)
    }
    for call in NODES:
        if isinstance(call, ast.Call) and ast.unparse(call.func) in MAKERS:
            code = next((k.value for k in call.keywords if k.arg == "code"), None) or call.args[0]
            name = ast.unparse(code).rpartition(".")[2]
            if isinstance(code, ast.Constant) or name in constants:
                yield constants.get(name) or code.value


def test_every_warning_is_listed_once_and_in_order():
    given = set(given_codes())
    assert {"clusters", "fooled"} <= given
    assert given - set(LISTED) == set()
    assert sorted(set(LISTED)) == LISTED


def test_every_listed_warning_is_in_the_source():
    texts = {node.value for node in NODES if isinstance(node, ast.Constant)}
    assert set(LISTED) - texts == set()
