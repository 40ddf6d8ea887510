"""What a race writes holds no key and no absolute path, and replaces nothing that it needs."""

import json
import sys
from pathlib import Path

import pytest

from occamkit import race

KEY = "sk-live-4f9a77c1"
pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def files(write, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    names, rows = write("a\n", "c.txt"), write("".join(f"{n}\n" for n in range(9)), "r.txt")
    return "--candidates", names.absolute(), f"--rows={rows.absolute()}"


def shared_by(cli, *arguments):
    """How a race ran, and all that it stored or printed for programs."""
    page = Path("page.html").absolute()
    ran = cli("race", *arguments, "--html", page, "--json")
    stored = [path.read_text("latin-1") for path in (page, *Path().glob("*.db"))]
    return ran, "".join([ran.out, *stored])


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize(
    "last", ["echo 1", 'echo "$KEY $WORD $PWD"', 'echo "Bad $KEY $WORD in $PWD" >&2; exit 1']
)
def test_nothing_of_a_command_line_or_its_output_is_shared(joined, last, files, cli, tmp_path):
    at_first = "echo >> calls; [ $(wc -l < calls) -lt 6 ] && exec echo 1"
    line = f"KEY={KEY} WORD=hunter; {at_first}; {last}"
    run = [f"--run={line}"] if joined else ["--run", line]
    ran, shared = shared_by(cli, *files, *run, "--journal", tmp_path / "race.db")
    assert json.loads(ran.out)["calls"] >= 5
    assert [secret for secret in (KEY, "hunter", str(tmp_path)) if secret in shared] == []
    assert "--candidates c.txt --rows=r.txt --run" in shared
    assert KEY not in ran.err


def test_an_exception_is_shown_but_not_shared(files, cli, write, tmp_path):
    script = f"""
candidates, rows, marks = ["a"], range(9), [1] * 5
evaluate = lambda *_: marks.pop() if marks else open("{tmp_path}/{KEY}")
"""
    ran, shared = shared_by(cli, write(script, "e.py").absolute())
    assert "failed 4 times: FileNotFoundError" in json.loads(ran.out)["cause"]
    assert (KEY in ran.err, KEY in shared, str(tmp_path) in shared) == (True, False, False)


def test_in_python_only_the_attribute_has_the_calls_own_words():
    def evaluate(_, row):
        if row == 7:
            raise ValueError(KEY)
        return 1

    found = race(["a"], range(300), evaluate)
    assert KEY in found.cause
    assert KEY not in json.dumps(found.to_dict()) + found._repr_html_()


@pytest.mark.parametrize("given", ["tables", "tables/old.csv"])
def test_a_replay_shares_no_absolute_path(given, cli, write, tmp_path):
    for name in "old", "new":
        marks = "".join(f"{n},{n % len(name + given) % 2},{n % 5 % 2}\n" for n in range(40))
        write(f"id,{name},{name} again\n{marks}", f"tables/{name}.csv")
    ran, shared = shared_by(cli, "--replay", tmp_path / given, "--cells", "marks")
    assert (ran.json["reading"].startswith("Read "), str(tmp_path) in shared) == (True, False)


@pytest.mark.parametrize("flag", ["--html", "--journal"])
@pytest.mark.parametrize(
    ("line", "script"),
    [
        ("python mark.py", "mark.py"),
        ("python -m tools.mark", "tools/mark.py"),
        ("cd tools&&./mark;true", "tools/mark"),
        ("sh -c 'node \"$PWD/mark.js\"'", "mark.js"),
        ("python 'my mark.py'", "my mark.py"),
        ("run --script=mark.R", "mark.R"),
    ],
)
def test_no_output_replaces_a_script_of_the_command(flag, line, script, files, cli, write):
    write("", script)
    assert cli("race", *files, "--run", line, flag, script).refused(script, "--run names")
    assert Path(script).read_text() == ""


def test_a_page_may_replace_an_older_page(files, cli, write):
    write("old", "race.html")
    assert cli("race", *files, "--run", "echo race; echo 1", "--html", "race.html").status == 0
    assert "The candidate is" in Path("race.html").read_text()


@pytest.mark.parametrize("flag", ["--html", "--journal"])
@pytest.mark.parametrize("place", ["folder", "c.txt/out", "/proc/out", "x" * 300])
def test_an_output_that_cannot_be_written_is_refused_before_any_call(flag, place, files, cli):
    Path("folder").mkdir()
    assert cli("race", *files, "--run", "echo 1 | tee calls", flag, place).refused("Cannot write")
    assert not Path("calls").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, where nobody can write")
def test_without_room_for_a_new_journal_it_asks_for_one(files, cli, monkeypatch):
    monkeypatch.chdir("/proc")
    assert cli("race", *files, "--run", "echo 1").refused("Cannot write race-", "--journal")
