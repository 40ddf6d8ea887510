"""Files and standard output under real kills, size limits, full devices and closed pipes."""

import importlib.util
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from support import ROOT

from occamkit import lab, race, select
from occamkit.errors import OccamError
from occamkit.models.trees.search.compiling import announcing
from occamkit.storage import write_files

resource = pytest.importorskip("resource", reason="needs POSIX limits and signals")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")

STORED = ROOT / "tests" / "stored"
# Kills the process just before the given one of its changes to a folder.
KILLER = """
import os, signal, sys
left = int(sys.argv[1])
def hook(event, _):
    global left
    if event in ("os.remove", "os.rename") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
"""


@contextmanager
def size_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def python(*arguments, **streams):
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.run(command, **{"stderr": subprocess.PIPE, **streams}, text=True)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_full_disk_leaves_every_old_file_whole(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    write_files({first: "old", second: "old"})
    with pytest.raises(OccamError, match=r"Cannot write .*second: File too large"), size_limit(99):
        write_files({first: "new", second: "new" * 99})
    assert contents(tmp_path) == {"first": "old", "second": "old"}


def test_a_replaced_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_files({link: "new"})
    assert contents(tmp_path) == {"file": "new", "link": "new"}
    assert (file.stat().st_mode & 0o777, link.is_symlink()) == (0o600, True)


def test_a_kill_while_writing_leaves_the_old_file(tmp_path):
    write_files({tmp_path / "model": "old"})
    script = """
import os, pathlib, signal
from occamkit.storage import write_files
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
write_files({pathlib.Path("model"): "new"})
"""
    assert python("-c", script, cwd=tmp_path).returncode == -signal.SIGKILL
    assert contents(tmp_path)["model"] == "old"


@pytest.mark.slow
def test_a_killed_export_leaves_whole_files_and_no_false_certificate(tmp_path):
    def pair():
        return tuple(map(contents(tmp_path).get, ["predictions.csv", "bits.csv"]))

    lab.export("talk", 50, tmp_path, seed=1)
    new = pair()
    script = f"from occamkit import lab{KILLER}lab.export('talk', 50, '.', seed=1)"
    for kills in count():
        lab.export("talk", 50, tmp_path)
        old = pair()
        assert not set(old) & set(new)
        assert python("-c", script, kills, cwd=tmp_path).returncode == -signal.SIGKILL
        assert pair() in (old, (old[0], new[1]), new)
        if pair() not in (old, new):
            with pytest.raises(OccamError, match="gives no bits"):
                select(tmp_path / "predictions.csv", bits=tmp_path / "bits.csv")
        if pair() == new:
            break


def test_output_that_is_cut_short_is_an_error_even_when_unbuffered(tmp_path):
    with (tmp_path / "out").open("w") as out, size_limit(99):
        ran = python("-u", "-m", "occamkit", "sql", STORED / "model-1.json", stdout=out)
    assert ran.returncode == 2
    assert ran.stderr == "Error: Cannot write to standard output: File too large.\n"


@on_linux
def test_the_status_tells_of_a_full_disk_that_takes_no_message_either():
    with Path("/dev/full").open("w") as full:
        assert python("-m", "occamkit", "--version", stdout=full, stderr=full).returncode == 2


@pytest.mark.slow
def test_a_closed_pipe_is_quiet_and_loses_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    flags = "--label", "outcome", "--depth", 1, "--out", tmp_path / "model.json"
    with os.fdopen(writer, "w") as pipe:
        ran = python("-m", "occamkit", "fit", STORED / "model-1.csv", *flags, stdout=pipe)
    assert ran.returncode == 141
    assert "Error" not in ran.stderr
    assert list(contents(tmp_path)) == ["model.json"]


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """Loads a module afresh, whose compiled function gives the stated answer."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    path = tmp_path / "small_kernel.py"

    def load(answer):
        text = (
            "from occamkit.models.trees.search.compiling import kernel\n@kernel\ndef f(): return "
            f"{answer}"
        )
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        return module.f

    return load


def test_a_full_disk_neither_stops_a_kernel_nor_brings_back_its_old_code(kernel, tmp_path):
    assert kernel(1)() == 1
    upgraded, (index,) = kernel(22), tmp_path.rglob("*.nbi")
    with size_limit(index.stat().st_size + 100):  # The index fits, and the code does not.
        assert upgraded() == 22
    assert kernel(22)() == 22


def test_a_kernel_is_compiled_again_when_what_it_calls_has_changed(tmp_path):
    (package := tmp_path / "kernels").mkdir()
    start = "from occamkit.models.trees.search.compiling import inner, kernel\n"
    outer = "from kernels.called import g\n@kernel\ndef f(): return g()\n"
    (package / "outer.py").write_text(start + outer)
    command = [sys.executable, "-B", "-c", "from kernels.outer import f; print(f())"]
    for answer in 1, 22:
        (package / "called.py").write_text(f"{start}@inner\ndef g(): return {answer}\n")
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
        assert int(ran.stdout) == answer


def test_a_damaged_cache_is_replaced(kernel, tmp_path):
    kernel(1)()
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    assert kernel(1)() == 1
    compiled = []
    for _ in range(2):
        with announcing(lambda: compiled.append(True)):
            assert kernel(1)() == 1
    assert compiled == [True]


def test_a_read_only_file_or_a_loop_of_links_is_not_replaced(tmp_path):
    (tmp_path / "kept").write_text("old")
    (tmp_path / "kept").chmod(0o444)
    (tmp_path / "loop").symlink_to("loop")
    for name, cause in ("kept", "read-only"), ("loop", "symbolic links"):
        with pytest.raises(OccamError, match=cause):
            write_files({tmp_path / name: "new"})
    assert ((tmp_path / "kept").read_text(), (tmp_path / "loop").is_symlink()) == ("old", True)


@pytest.mark.parametrize("name", ["race.db", "link.html", "race.db-wal"])
def test_no_output_replaces_a_journal(name, cli, write):
    table = write("label,a\nx,x\ny,x\n")
    race(["a"], [1], lambda *_: 1, journal="race.db")
    Path("link.html").symlink_to("race.db")
    before = Path("race.db").read_bytes()
    with pytest.raises(OccamError, match="would overwrite a race's journal"):
        write_files({Path(name): "new"})
    for command in "select --html", "select --markdown", "fit --out", "race --html":
        job, flag = command.split()
        source = ["--replay", table] if job == "race" else [table]
        assert cli(job, *source, flag, name).refused(name, "journal")
    assert (Path("race.db").read_bytes(), Path("race.db-wal").exists()) == (before, False)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["fit - --out", "select - --html"])
def test_the_file_behind_standard_input_is_not_replaced(command, write):
    table = write("label,a\nx,x\ny,x\n")
    with table.open() as stdin:
        ran = python("-m", "occamkit", *command.split(), table, stdin=stdin)
    assert (ran.returncode, "would overwrite" in ran.stderr) == (2, True)
    assert table.read_text().startswith("label")


def test_closed_standard_input_gets_a_message(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert cli("select", "-").refused("standard input", "closed")


@pytest.mark.slow
def test_redirected_data_is_utf_8_in_any_locale(write):
    table = write("label,a\n東,東\n西,西\n")
    flags = "vote", table, "--on", table
    with Path("out").open("wb") as out:
        python(
            "-m", "occamkit", *flags, stdout=out, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
        )
    assert Path("out").read_text("utf-8").splitlines()[1].startswith("東,")


def test_ctrl_c_during_the_imports_is_quiet():
    script = """
import sys
from occamkit.__main__ import main
def hook(event, details):
    if event == "import" and details[0] == "click":
        raise KeyboardInterrupt
sys.addaudithook(hook)
main()
"""
    ran = python("-c", script)
    assert (ran.returncode, ran.stderr) == (130, "")
