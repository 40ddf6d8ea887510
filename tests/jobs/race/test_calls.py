"""Timeouts, the processes that calls start, and event loops."""

import asyncio
import signal
import sqlite3
import subprocess
import threading
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from race_support import ERRORS, LONG, all_end, lines_of, mark

from occamkit import OccamError, race, race_async
from occamkit.jobs.race import pacing
from occamkit.jobs.race.running import report
from occamkit.jobs.race.tails import Tail

HANGS = "sleep 600 & echo $! >> children; wait"


async def never(*_):
    await asyncio.sleep(600)


def spins(*_):
    while True:
        try:
            sum(range(99))
        except Exception:
            return False


async def gives_up_quietly(*_):
    try:
        await never()
    except asyncio.CancelledError:
        return False


@pytest.mark.parametrize("evaluate", [never, lambda *_: time.sleep(600), spins, gives_up_quietly])
def test_a_call_that_hangs_times_out_and_gets_no_mark(evaluate):
    with pytest.raises(OccamError, match=r"failed 2 times: it took more than 0\.01 s"):
        race(["a"], [1], evaluate, timeout=0.01, retries=1)


def test_a_timeout_leaves_a_call_its_thread_and_its_own_alarm():
    def evaluate(*_):
        signal.signal(signal.SIGALRM, signal.getsignal(signal.SIGALRM))
        return database.execute("SELECT 1").fetchone()[0]

    with closing(sqlite3.connect(":memory:")) as database:
        assert race(["a"], range(9), evaluate, timeout=LONG).winner.mistakes == 0


def test_a_thread_that_is_late_is_awaited_and_not_paid_for_again(monkeypatch):
    monkeypatch.setattr(pacing.Pace, "overtime", lambda *_: LONG)
    made = []

    def evaluate(_, row):
        made.append(row)
        time.sleep(0.2)
        return True

    assert race(["a"], [1, 2], evaluate, timeout=0.01, concurrency=2).finished
    assert sorted(made) == [1, 2]


def test_a_thread_that_never_ends_stops_the_race_and_is_not_repeated():
    made, release = [], threading.Event()

    def evaluate(*_):
        made.append(True)
        return release.wait(LONG)

    with pytest.raises(OccamError, match=r"more than 0\.01 s, and cannot be ended"):
        race(["a"], [1], evaluate, timeout=0.01, concurrency=2)
    release.set()
    assert len(made) == 1


def test_a_retry_waits_until_the_cancelled_call_has_cleaned_up(monkeypatch):
    monkeypatch.setattr(pacing.Pace, "overtime", lambda *_: LONG)
    events = []

    async def evaluate(*_):
        events.append("began")
        try:
            await never()
        finally:
            await asyncio.sleep(0.1)
            events.append("ended")

    with pytest.raises(OccamError, match="failed 2 times"):
        race(["a"], [1], evaluate, timeout=0.01, retries=1, concurrency=2)
    assert events == ["began", "ended"] * 2


def runs(*_):
    return subprocess.run(HANGS, shell=True, capture_output=True).returncode == 0


async def spawns(*_):
    return await (await asyncio.create_subprocess_shell(HANGS)).wait() == 0


@pytest.mark.slow
@pytest.mark.parametrize(("evaluate", "concurrency"), [(runs, 1), (runs, 2), (spawns, 1)])
def test_a_timeout_ends_the_process_that_a_function_waits_for(evaluate, concurrency, write):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        with pytest.raises(OccamError, match="took more than 1 s"):
            race(["a"], [1], evaluate, timeout=1, retries=0, concurrency=concurrency)
        assert bystander.poll() is None
    assert all_end("children")


@pytest.fixture
def command(cli, write):
    def run(line, *flags, rows=3):
        write("a\n", "c.txt")
        write("".join(f"{n}\n" for n in range(rows)), "r.txt")
        files = "--candidates", "c.txt", "--rows", "r.txt", "--journal", "race.db"
        return cli("race", *files, "--run", line, "--json", *flags)

    return run


@pytest.mark.slow
def test_a_timeout_ends_all_that_a_command_started(command):
    orphan = "(sleep 600 & echo $! >> children)"
    ran = command(f"{orphan}; {HANGS}", "--timeout", 1, "--retries", 0)
    assert ran.refused("took more than 1 s")
    assert all_end("children")


def test_a_background_process_costs_no_second_call_and_ends_with_the_race(command):
    found = command("sleep 600 & echo $! >> children; echo 1", "--timeout", LONG).json
    assert (found["calls"], found["winner"]["mistakes"], len(lines_of("children"))) == (3, 0, 3)
    assert all_end("children")


def test_output_after_the_exit_may_bring_the_mark_but_not_change_it(command, monkeypatch):
    monkeypatch.setattr("occamkit.jobs.race.command._LATE_OUTPUT", LONG)
    so_far = Tail.so_far

    def and_then_go(tail):
        printed = so_far(tail)
        Path("go").touch()
        return printed

    monkeypatch.setattr(Tail, "so_far", and_then_go)
    late = "rm -f go; (until [ -e go ]; do sleep 0.01; done; echo {}) & echo {}"
    assert command(late.format(0, 1), rows=1).refused("1, and then 0 from a background process")
    for later, at_exit in ("Uploaded.", 1), (1, "Thinking"):
        assert command(late.format(later, at_exit), rows=1).json["winner"]["mistakes"] == 0
        Path("race.db").unlink()


def test_a_background_process_may_serve_later_calls(command):
    first = "[ -e children ] || { sleep 600 > /dev/null 2>&1 & echo $! > children; }"
    alive = "kill -0 $(cat children) && echo 1 || echo 0"
    assert command(f"{first}; {alive}").json["winner"]["mistakes"] == 0
    assert all_end("children")


@pytest.mark.slow
def test_background_processes_do_not_use_up_our_files(command):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 200, before[1]))
    try:
        ran = command("sleep 600 & echo 1", "--concurrency", 20, "--retries", 0, rows=120)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert ran.json["calls"] == 120


def test_only_the_tail_of_the_output_is_kept(command):
    flood = "yes thinking | head -c 50000000"
    tracemalloc.start()
    try:
        found = command(f"{flood} >&2; {flood}; echo; echo pass", rows=1).json
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (found["winner"]["mistakes"], peak < 25e6) == (0, True)


def test_a_command_need_not_read_a_large_row(cli, write):
    files = "--candidates", write("a\n", "c.txt"), "--rows", write("x" * 500_000, "r.txt")
    assert cli("race", *files, "--run", "echo 1", "--json").json["finished"]


async def notebook(job):
    """Runs a job with a connection that was opened beforehand, on the running loop."""

    async def serve(reader, writer):
        while line := await reader.readline():
            writer.write(b"%d\n" % mark(*map(float, line.split())))
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        turn = asyncio.Lock()

        async def evaluate(error, row):
            async with turn:
                writer.write(f"{error} {row}\n".encode())
                return int(await reader.readline())

        with closing(writer):
            return await job(evaluate)


def test_an_awaited_race_uses_a_client_that_was_made_beforehand():
    rows = [float(n) for n in range(60)]
    found = asyncio.run(notebook(lambda ask: race_async(ERRORS, rows, ask, concurrency=4)))
    assert found == race(ERRORS, rows, mark)


def test_a_race_that_blocks_the_clients_loop_says_what_to_write(clock):
    async def job(ask):
        return race(ERRORS, [1.0], ask)

    with pytest.raises(OccamError, match=r"await occamkit\.race_async"):
        asyncio.run(notebook(job))


def test_awaited_races_run_side_by_side_and_both_hear_ctrl_c():
    async def both():
        meeting = asyncio.Barrier(2)

        async def evaluate(name, row):
            made.append(name)
            if made.count(name) == 20:
                if await meeting.wait() == 0:
                    signal.raise_signal(signal.SIGINT)
                await never()
            return True

        return await asyncio.gather(*(race_async([name], range(99), evaluate) for name in "ab"))

    made = []
    assert [found.stopped for found in asyncio.run(both())] == ["interrupt"] * 2
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_cancelled_race_cancels_its_calls_and_closes_its_journal(tmp_path):
    made, cancelled = [], []

    async def evaluate(_, row):
        made.append(row)
        if len(made) == 20:
            tasks[0].cancel()
            cancelled.append(await gives_up_quietly())
        return len(made) < 20

    async def main():
        tasks.append(asyncio.current_task())
        await race_async(["a"], range(99), evaluate, journal=tmp_path / "j")

    tasks = []
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert (cancelled, [path.name for path in tmp_path.iterdir()]) == ([False], ["j"])
    assert report(tmp_path / "j").winner.mistakes == 0


def test_an_awaited_race_takes_a_plain_function_and_checks_its_keywords():
    assert asyncio.run(race_async(ERRORS, range(30), mark)) == race(ERRORS, range(30), mark)
    with pytest.raises(TypeError, match="budgit"):
        asyncio.run(race_async(ERRORS, range(30), mark, budgit=9))
    with pytest.raises(OccamError, match="gave 'None'"):
        asyncio.run(race_async(ERRORS, range(30), lambda *_: None))
