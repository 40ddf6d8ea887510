"""Real signals: none leaves a false mark, and each leaves a race that can go on."""

import itertools
import json
import multiprocessing
import os
import pty
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from race_support import ERRORS, LONG, OCCAMKIT, all_end, eventually, lines_of, mark, started

from occamkit import race
from occamkit.jobs.race import ledger
from occamkit.jobs.race.running import report

FILES = "--candidates", "c.txt", "--rows", "r.txt"


@pytest.fixture
def files(write):
    write("a\n", "c.txt")
    write("".join(f"{n}\n" for n in range(30)), "r.txt")


# Every answer is right, but after twenty calls each child waits to be interrupted.
_CHILDREN = """
import asyncio, itertools, json, os, subprocess, sys, threading
candidates, rows, count = ["a"], range(99), itertools.count()

def line():
    return "true" if next(count) < 20 else "echo $$ >> waiting; exec sleep 60"

def run(*_):
    return subprocess.run(line(), shell=True).returncode == 0

def swallow(*_):
    try:
        return run()
    except BaseException:
        return False

def system(*_):
    return os.system(line()) == 0

async def spawn(*_):
    return await (await asyncio.create_subprocess_shell(line())).wait() == 0

evaluate = globals()[os.environ["WAY"]]

if __name__ == "__main__":
    import occamkit, signal
    signal.signal(signal.SIGINT, lambda *_: None)
    show = lambda: print(json.dumps(occamkit.race(candidates, rows, run, journal="j.db").to_dict()))
    thread = threading.Thread(target=show)
    thread.start()
    thread.join()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "concurrency", "number", "whole_group"),
    [
        ("swallow", 1, signal.SIGINT, True),
        ("run", 4, signal.SIGINT, True),
        ("system", 1, signal.SIGINT, True),
        ("spawn", 4, signal.SIGHUP, True),
        ("run", 1, signal.SIGTERM, False),
        ("system", 4, signal.SIGTERM, False),
    ],
)
def test_a_signal_gives_the_standing_with_no_false_mark(
    way, concurrency, number, whole_group, write, monkeypatch
):
    monkeypatch.setenv("WAY", way)
    write(_CHILDREN, "e.py")
    flags = "--journal", "j.db", "--concurrency", str(concurrency), "--json"
    with started(*OCCAMKIT, "race", "e.py", *flags) as process:
        assert eventually(lambda: len(lines_of("waiting")) == concurrency)
        (os.killpg if whole_group else os.kill)(process.pid, number)
        out, err = process.communicate(timeout=LONG)
    found = json.loads(out)
    assert (process.returncode, found["stopped"], "Traceback" in err) == (
        128 + number,
        "interrupt",
        0,
    )
    assert (found["winner"]["mistakes"], 20 - concurrency <= found["calls"] <= 20) == (0, True)
    assert report(Path(shutil.copy("j.db", "copy.db"))).calls == found["calls"]
    assert all_end("waiting")


@pytest.mark.slow
def test_ctrl_c_leaves_no_false_mark_in_a_race_outside_the_main_thread(write, monkeypatch):
    monkeypatch.setenv("WAY", "run")
    with started(sys.executable, write(_CHILDREN, "e.py")) as process:
        assert eventually(lambda: lines_of("waiting"))
        os.killpg(process.pid, signal.SIGINT)
        found = json.loads(process.communicate(timeout=LONG)[0])
    assert (found["stopped"], found["winner"]["mistakes"]) == ("interrupt", 0)


def test_a_call_that_ended_just_before_the_signal_is_taken_back(tmp_path, monkeypatch):
    """A supervisor may end our children first, and us only then."""
    monkeypatch.setattr(ledger, "_SIGNAL_LAG", LONG)
    marks = iter([True] * 19 + [False])

    def evaluate(*_):
        for each in marks:
            return each
        return signal.raise_signal(signal.SIGINT)

    found = race(["a"], range(99), evaluate, journal=tmp_path / "j")
    assert (found.calls, found.winner.mistakes, report(tmp_path / "j").calls) == (19, 0, 19)
    assert race(["a"], range(99), lambda *_: True, journal=tmp_path / "j").winner.mistakes == 0


def signalling(number):
    calls = itertools.count(1)

    def evaluate(error, row):
        if next(calls) == 200:
            os.kill(os.getpid(), number)
        return mark(error, row)

    return evaluate


@pytest.mark.parametrize("concurrency", [1, 4])
def test_ctrl_c_in_python_gives_the_result_so_far(concurrency):
    found = race(ERRORS, range(2000), signalling(signal.SIGINT), concurrency=concurrency)
    assert (found.stopped, 200 - 2 * concurrency <= found.calls < 220) == ("interrupt", True)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_ends_a_wait_and_a_slow_until():
    def busy(_, row):
        if next(calls) == 9:
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            raise RuntimeError("Rate limit. Retry after 600 seconds.")
        return True

    def until(_):
        signal.raise_signal(signal.SIGINT)
        time.sleep(600)

    calls = iter(range(99))
    assert race(["a"], range(99), busy).stopped == "interrupt"
    assert race(ERRORS, range(99), mark, until=until).stopped == "interrupt"


@pytest.fixture
def on_sigterm():
    before = signal.getsignal(signal.SIGTERM)
    yield lambda handler: signal.signal(signal.SIGTERM, handler)
    signal.signal(signal.SIGTERM, before)


def test_sigterm_still_ends_a_program_and_comes_with_the_result(on_sigterm, tmp_path):
    on_sigterm(signal.SIG_DFL)
    with pytest.raises(SystemExit) as caught:
        race(ERRORS, range(999), signalling(signal.SIGTERM), journal=tmp_path / "j")
    assert (caught.value.code, caught.value.result.calls) == (143, report(tmp_path / "j").calls)
    assert [path.name for path in tmp_path.iterdir()] == ["j"]


def test_a_program_keeps_its_own_way_with_sigterm(on_sigterm):
    heard = []
    on_sigterm(lambda number, _: heard.append(number))
    assert race(ERRORS, range(999), signalling(signal.SIGTERM)).stopped == "interrupt"
    assert heard == [signal.SIGTERM]
    on_sigterm(signal.SIG_IGN)
    assert race(ERRORS, range(999), signalling(signal.SIGTERM)).finished


def _wait_for_the_end(ready):
    ready.set()
    time.sleep(LONG)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_call_can_terminate_a_process_that_it_forked(on_sigterm):
    def evaluate(*_):
        context = multiprocessing.get_context("fork")
        ready = context.Event()
        child = context.Process(target=_wait_for_the_end, args=[ready])
        child.start()
        ready.wait(LONG)
        child.terminate()
        child.join()
        return child.exitcode == -signal.SIGTERM

    on_sigterm(signal.SIG_DFL)
    assert race(["a"], [1], evaluate).winner.mistakes == 0


# After ten calls, the next starts a process in the background, and waits for the file "go".
_WAITS = """
echo >> calls
if [ $(wc -l < calls) -gt 10 ]; then
  sleep 60 > /dev/null 2>&1 & printf '%s\\n' $! $$ >> waiting
  until [ -e go ]; do sleep 0.01; done
fi
echo 1
"""


@pytest.mark.slow
@pytest.mark.parametrize("then", ["it ends", "Ctrl-C"])
def test_ctrl_c_waits_for_a_command_and_a_second_does_not(then, files):
    with started(*OCCAMKIT, "race", *FILES, "--run", _WAITS, "--json") as process:
        assert eventually(lambda: lines_of("waiting"))
        os.killpg(process.pid, signal.SIGINT)
        assert any("Waiting for 1 call" in line for line in process.stderr)
        if then == "it ends":
            Path("go").touch()
        else:
            os.killpg(process.pid, signal.SIGINT)
        found = json.loads(process.communicate(timeout=LONG)[0])
    assert (process.returncode, found["winner"]["mistakes"]) == (130, 0)
    assert found["calls"] == (11 if then == "it ends" else 10)
    assert all_end("waiting")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_command_outlives_the_race(number, files):
    with started(*OCCAMKIT, "race", *FILES, "--run", _WAITS) as process:
        assert eventually(lambda: lines_of("waiting"))
        os.killpg(process.pid, number)
        assert ("Certified:" in process.communicate(timeout=LONG)[0]) == (number == signal.SIGTERM)
    assert all_end("waiting")


@pytest.mark.slow
def test_a_closed_terminal_costs_neither_the_journal_nor_the_page(files):
    ours, theirs = pty.openpty()
    flags = "--run", _WAITS, "--journal", "j.db", "--html", "page.html"
    terminal = {"stdout": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    with started(*OCCAMKIT, "race", *FILES, *flags, **terminal) as process:
        os.close(theirs)
        os.set_blocking(ours, False)
        with os.fdopen(ours, "rb", buffering=0) as screen:
            assert eventually(lambda: (screen.read(9999), lines_of("waiting"))[1])
        for _ in range(2):  # One from the shell, and one from the kernel.
            os.killpg(process.pid, signal.SIGHUP)
        assert process.wait(LONG) == 129
    assert "The candidate is" in Path("page.html").read_text()
    assert report(Path(shutil.copy("j.db", "copy.db"))).calls >= 9


_ENTRIES = """
import asyncio, json, os, random, sys, time
log = os.open("calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
candidates, rows = {"a": 0.1, "b": 0.11, "c": 0.12, "d": 0.5}, range(100)

def evaluate(error, row):
    os.write(log, f"{error} {row}\\n".encode())
    time.sleep(0.003)
    return random.Random(f"{error} {row}").random() > error

async def awaited(error, row):
    return await asyncio.to_thread(evaluate, error, row)

if __name__ == "__main__":
    import occamkit
    options = {"journal": sys.argv[-1], "concurrency": 3}
    if sys.argv[1] == "async":
        found = asyncio.run(occamkit.race_async(candidates, rows, awaited, **options))
    else:
        found = occamkit.race(candidates, rows, evaluate, **options)
    print(json.dumps(found.to_dict()))
"""
_MARKS = "tee -a calls | cksum | grep -q '^.[0-6]' && echo 1 || echo 0"
_FLAGS = "--concurrency", "3", "--json", "--journal"
FORMS = {
    "race": [sys.executable, "e.py", "plain"],
    "race_async": [sys.executable, "e.py", "async"],
    "file": [*OCCAMKIT, "race", "e.py", *_FLAGS],
    "command": [*OCCAMKIT, "race", *FILES, "--run", _MARKS, *_FLAGS],
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_stopped_at_random_moments_it_resumes_to_the_same_result(form, write):
    write(_ENTRIES, "e.py")
    write("a\nb\nc\n", "c.txt")
    write("".join(f"{n}\n" for n in range(100)), "r.txt")

    def to_the_end(journal):
        return subprocess.run([*FORMS[form], journal], capture_output=True, check=True).stdout

    whole, needed = to_the_end("whole.db"), Counter(lines_of("calls"))
    Path("calls").unlink()
    stops = [signal.SIGKILL, signal.SIGINT, random.choice([signal.SIGTERM, signal.SIGHUP])]
    random.shuffle(stops)
    for number in stops:
        enough = min(len(lines_of("calls")) + random.randint(1, 40), needed.total())
        with started(*FORMS[form], "race.db") as process:
            assert eventually(lambda enough=enough: len(lines_of("calls")) >= enough)
            os.killpg(process.pid, number)
            process.communicate(timeout=LONG)
    assert to_the_end("race.db") == whole
    made = Counter(lines_of("calls"))
    assert made.keys() == needed.keys()
    assert made.total() - needed.total() <= len(stops) * 2 * 3
