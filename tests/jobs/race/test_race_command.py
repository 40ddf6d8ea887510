"""The command's three forms, and what it shows."""

import json
import os
import pty
import runpy
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from browser import inspect_page
from support import ROOT

import occamkit

DEMO = Path(occamkit.__file__).parent / "data" / "digits_sweep.csv"
NASTY = "<script>$(touch hacked)\x1b[2J'\""
SCRIPT = f"""
print("Loading")
candidates = {{{NASTY!r}: 10, "halves": 2}}
rows = range(200)

def evaluate(n, row):
    return row % n > 0
"""


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch, clock):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_python_file(cli, write):
    path = write(SCRIPT, "entries.py")
    ran = cli("race", path, "--journal", "j.db", "--budget", 100, "--baseline", "halves")
    assert ran.out.startswith("Leader:    <script>")
    assert "at row 50 of the 200 planned, as the budget is spent" in ran.text
    assert "Row 5 of 200: 2 of 2 running; 10 calls spent, 0 saved." in ran.err
    assert "\x1b" not in ran.out + ran.err
    found = cli("race", path, "--journal", "j.db", "--baseline", "halves", "--json").json
    assert (found["winner"]["name"], found["winner"]["error"]) == (NASTY, 0.1)
    assert cli("race", "--report", "j.db", "--json").json == found


@pytest.mark.slow
def test_a_terminal_gets_a_live_table(write):
    write(
        SCRIPT + "\nimport time\nevaluate = lambda n, row: time.sleep(0.004) or row % n > 0", "e.py"
    )
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "occamkit", "race", "e.py"]
    process = subprocess.Popen(
        command, stderr=theirs, stdout=subprocess.PIPE, env={**os.environ, "TERM": "xterm"}
    )
    os.close(theirs)
    shown = b""
    with process, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
        while True:
            shown += os.read(ours, 9999)
    os.close(ours)
    assert all(part in shown for part in (b"Still running", b"calls spent", b"Ctrl-C"))
    assert b"\x1b[2J" not in shown


ROWS = pl.DataFrame({"id": ["x", "y", "z"], "text": ["é, 1", NASTY, "007"]})


@pytest.mark.parametrize(
    ("candidates", "name"),
    [
        ('{"a": "Be brief.", "$(touch hacked)": "?"}', "c.json"),
        ("\ufeffa\r\n\r\n$(touch hacked)\r\n", "c.txt"),
        ("prompt,name\nBe brief.,a\n?,$(touch hacked)\n", "c.csv"),
    ],
)
@pytest.mark.parametrize("kind", ["csv", "ndjson", "json", "parquet"])
def test_a_command_gets_json_and_prints_a_mark(candidates, name, kind, cli, write):
    write(candidates, name)
    getattr(ROWS, f"write_{kind}")(f"rows.{kind}")
    command = "echo Thinking; tee -a asked | grep -qv hacked..,.candidate && echo True || echo 0"
    flags = "--candidates", name, "--rows", f"rows.{kind}", "--run", command, "--json"
    table = cli("race", *flags).json["table"]
    assert [(row["name"], row["mistakes"]) for row in table] == [("a", 0), ("$(touch hacked)", 3)]
    asked = [json.loads(line) for line in Path("asked").read_text().splitlines()]
    assert sorted((each["row"] for each in asked[::2]), key=str) == ROWS.to_dicts()
    assert not Path("hacked").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--run", "echo Out of credit >&2; exit 3"], "status 3: Out of credit"),
        (["--run", "sleep 60 & sleep 60", "--timeout", "0.05"], "took more than 0.05 s"),
        (["--run", "echo maybe"], "gave 'maybe'"),
        (["--run", "echo 0.5"], "pass --graded"),
        (["--run", "echo 1", "--journal", "c.txt"], "would overwrite"),
        (["--run", "echo 1", "--journal", os.devnull], "no ordinary file"),
        (["--run", "echo 1", "--cells", "marks"], "--cells is for --replay"),
        ([], "Give one of"),
    ],
)
def test_a_bad_command(flags, cause, cli, write):
    files = "--candidates", write("a\nb\n", "c.txt"), "--rows", write("one\ntwo\n", "r.txt")
    assert cli("race", *files, "--journal", "race.db", *flags).refused(cause)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("rows = 1\n1 / 0", "e.py, line 2: ZeroDivisionError"),
        ("rows = 1", "lacks 'candidates'"),
        ("(", "SyntaxError"),
    ],
)
def test_a_bad_file(content, cause, cli, write):
    assert cli("race", write(content, "e.py")).refused(cause)


def test_a_failure_shows_its_cause_and_the_result_so_far(cli, write):
    ran = cli("race", write(SCRIPT.replace("row % n > 0", "1 / (row - 7) < 2"), "e.py"))
    assert (ran.status, "as it met an error" in ran.text) == (2, True)
    assert "on row '8' failed 4 times: ZeroDivisionError" in ran.err


def test_a_replay_stands_beside_the_full_table(cli):
    found, full = cli("race", "--replay", DEMO, "--json").json, occamkit.select(DEMO)
    assert found["full_table"]["upper"] == pytest.approx(full.certificate.upper)
    assert found["winner"]["mistakes"] == full.winner.mistakes
    assert found["calls"] < found["full_calls"] == 120_000
    assert cli("race", "--replay", DEMO, "--ignore", full.winner.name).refused("left out")


@pytest.mark.slow
def test_the_page_at_the_width_of_a_phone(cli, write):
    assert cli("race", write(SCRIPT, "e.py"), "--html", "page.html").status == 0
    page = inspect_page(Path("page.html").absolute(), 360)
    assert ("The winner is <script>" in page["text"], len(page["figures"])) == (True, 1)
    assert "dropped" in occamkit.race([1, 2], range(99), lambda n, _: n > 1)._repr_html_()


def test_the_example_of_prompts_is_a_race_without_its_model():
    example = runpy.run_path(str(ROOT / "examples" / "race" / "prompts.py"))
    example["evaluate"].__globals__["ask"] = lambda prompt: "Positive"
    found = occamkit.race(*(example[name] for name in ("candidates", "rows", "evaluate")))
    assert (found.candidates, found.warnings, 0.4 < found.winner.error < 0.6) == (12, (), True)


@pytest.mark.parametrize(
    ("flag", "name", "content", "cause"),
    [
        ("--rows", "r.json", '{"version": 1, "data": [1, 2]}', "must hold a list"),
        ("--rows", "r.csv", "a,a\n1,2\n", "repeats the column name 'a'"),
        ("--candidates", "c.json", '{"name": {"0": "a"}, "prompt": {"0": "b"}}', "rows or columns"),
        ("--candidates", "c.json", '{"prompts": ["a", "b"]}', "must hold a list"),
        ("--candidates", "c.json", '{"a": 1, "a": 2}', "repeats the key 'a'"),
        ("--candidates", "c.csv", "brief\nthorough\n", "needs a column 'name'"),
    ],
)
def test_files_that_could_be_read_in_two_ways(flag, name, content, cause, cli, write):
    files = dict.fromkeys(["--candidates", "--rows"], write("a\n", "a.txt"))
    files[flag] = write(content, name)
    flags = [word for pair in files.items() for word in pair]
    assert cli("race", *flags, "--run", "echo 1").refused(name, cause)


def test_a_replay_refuses_a_win_on_missing_results(cli, write):
    rows = "".join(f"{'pass' * (n % 2)},{'pass' if n % 5 else 'fail'}\n" for n in range(200))
    assert cli("race", "--replay", write("old,new\n" + rows)).refused("(missing-decides)")


def test_a_replay_keeps_no_journal_and_takes_no_rate(cli, write):
    table = write("old,new\n" + "pass,fail\nfail,pass\npass,pass\n" * 9)
    assert cli("race", "--replay", table).status == 0
    assert list(Path().iterdir()) == [table]
    assert cli("race", "--replay", table, "--rate", 60).refused("needs no --rate")


def test_each_run_has_a_new_journal_which_only_its_name_resumes(cli, write):
    path = write(SCRIPT.replace("    return", "    print('Called')\n    return"), "e.py")
    first = cli("race", path, "--budget", 20)
    (journal,) = Path().glob("*.db")
    assert first.err.index(f"Keeping every result in {journal}.") < first.err.index("Called")
    assert f"--journal {journal}" in first.err
    again = cli("race", path, "--budget", 20)
    assert (again.err.count("Called"), len(list(Path().glob("*.db")))) == (20, 2)
    assert cli("race", path, "--budget", 30, "--journal", journal).err.count("Called") == 10


@pytest.mark.parametrize("junk", ["None", "0.5", "'Sorry'"])
def test_a_junk_mark_gives_the_standing_so_far(junk, cli, write):
    script = SCRIPT.replace("row % n > 0", f"{junk} if row == 7 else row % n > 0")
    ran = cli("race", write(script, "e.py"), "--journal", "j.db", "--json", "--html", "page.html")
    found = json.loads(ran.out)
    assert (ran.status, found["stopped"], "on row '8' gave" in ran.err) == (2, "failure", True)
    assert found["calls"] == cli("race", "--report", "j.db", "--json").json["calls"] > 0
    assert "The leader is" in Path("page.html").read_text()
