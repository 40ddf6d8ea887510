"""Work gives the same results, and the same errors, wherever it runs."""

import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from functools import partial

import numpy as np
import polars as pl
import pytest

import occamkit
from benchmarks.loopback import Loopback, until
from occamkit import OccamTreeClassifier, lab
from occamkit.errors import OccamError, TableError
from occamkit.models.trees.search import exact, parallel
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.parallel import Effort, Stop, effort
from occamkit.workers import connected, link, parallel_map


@pytest.fixture(params=["serial", "threads", "processes", "cluster"])
def spreading(request):
    """``parallel_map`` on two workers of each kind."""
    kind = request.param
    scheduler = request.getfixturevalue("cluster").address if kind == "cluster" else None
    with connected(1 if kind == "serial" else 2, scheduler) as jobs:
        run = partial(parallel_map, jobs=jobs, threads=kind == "threads")
        run.kind = kind
        yield run


@pytest.mark.slow
def test_spread_keeps_the_order_of_results_and_of_errors(spreading):
    def late(value, seconds):
        time.sleep(seconds)
        if isinstance(value, str):
            raise TableError(value)
        return value

    def calls(*given):
        yield from given
        raise OccamError("the calls")

    values = [[1], (2,), {"x": (len, "ab")}, None, 5, 6]
    assert list(spreading(late, zip(values, [0.1, 0, 0, 0, 0, 0], strict=True))) == values
    with pytest.raises(TableError, match=r"^first$"):
        list(spreading(late, [(0, 0), ("first", 0.1), ("second", 0)]))
    if spreading.kind == "processes":  # They take all their calls first.
        return
    with pytest.raises(TableError, match=r"^first$"):
        list(spreading(late, calls((0, 0), ("first", 0.1))))
    results = spreading(late, calls((1, 0), (2, 0)))
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(OccamError, match=r"^the calls$"):
        next(results)


def test_spread_takes_few_calls_ahead_and_can_be_left(spreading, capfd):
    calls = iter([(-n,) for n in range(100)])
    with warnings.catch_warnings(record=True, action="always") as caught:
        results = spreading(abs, calls)
        assert [next(results), next(results)] == [0, 1]
        time.sleep(0.1)
        results.close()
    assert spreading.kind == "processes" or len(list(calls)) >= 95
    assert (caught, capfd.readouterr().err) == ([], "")


def test_large_calls_pass_quietly_and_leave_nothing_behind(cluster):
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        connected(1, cluster.address) as jobs,
    ):
        assert list(parallel_map(len, [(bytes(11 * 10**6),)], jobs)) == [11 * 10**6]
        until(lambda: cluster.tasks() == 0)
    assert caught == []


@pytest.fixture
def sent(monkeypatch):
    """The tasks that went to the cluster, which now gets even the smallest searches."""
    tasks, send = [], link.Link.send
    monkeypatch.setattr(link.Link, "send", lambda *given: tasks.append(send(*given)) or tasks[-1])
    monkeypatch.setattr(exact, "_WORTH_A_CLUSTER", 0)
    monkeypatch.setattr(exact, "_WORTH_THREADS", 0)
    return tasks


def table(rows, columns):
    rng = np.random.default_rng(0)
    values = rng.random((rows, columns)).round(3)
    label = (values[:, 0] > 0.5) ^ (values[:, 1] > values[:, 2]) ^ (rng.random(rows) < 0.1)
    return pl.DataFrame(values).with_columns(label=label)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "run --rows 20 --trials 9",
        "intervals --rows 50 --trials 2 --intervals 3",
        "regression --rows 20 --trials 2 --covariates 6",
        "scores --rows 10 --trials 2",
        "leaf-noise --rows 30 --trials 2",
        "family mine.py --rows 5 --trials 2 --test-rows 20",
    ],
)
def test_the_labs_commands_use_the_cluster(command, cluster, sent, cli, write):
    write(
        "classifiers = [lambda x: x > 0.5, lambda x: x > 0.2]\n"
        "def generate(rows, rng):\n    x = rng.random(rows)\n    return x, x > 0.4\n",
        "mine.py",
    )
    flags = ["lab", *command.split(), "--json"]
    assert cli(*flags, "--scheduler", cluster.address).json == cli(*flags, "--jobs", 1).json
    assert sent


@pytest.mark.parametrize("depth", [3, 4])
def test_ties_break_as_in_a_serial_search(depth, cluster, sent):
    rng = np.random.default_rng(depth)
    with connected(1, cluster.address) as jobs, effort(jobs, None, Stop()) as remote:
        for rate in 0.0, 0.0, 0.05:  # With equal bits and few rows, many trees tie.
            bits = np.ones(24)
            rows = BitRows.of(
                rng.random((24, 50)) < 0.5, rng.integers(2, size=50), np.ones(2, int), bits
            )
            search = rows, depth, Prices.of(rows, bits, rate)
            assert exact.solve(*search, remote) == exact.solve(*search, Effort(Stop()))
    assert len(sent) >= 12


def test_the_estimator_uses_the_cluster(cluster, sent):
    X, y = table(300, 4).drop("label"), table(300, 4)["label"]
    remote, local = (
        OccamTreeClassifier(thresholds=3, leaf_noise=True, scheduler=scheduler).fit(X, y)
        for scheduler in (cluster.address, None)
    )
    assert (remote.tree_, remote.certificate_) == (local.tree_, local.certificate_)
    assert sent


def test_a_fit_that_cannot_use_the_cluster_says_so(cluster, sent, cli, write):
    frame = table(100, 3)
    ran = cli("fit", write(frame.write_csv()), "--look-ahead", "--scheduler", cluster.address)
    assert (ran.status, "looks ahead cannot use the cluster" in ran.err) == (0, True)
    with pytest.warns(UserWarning, match="depth 2 cannot use the cluster"):
        OccamTreeClassifier(2, scheduler=cluster.address).fit(frame.drop("label"), frame["label"])
    assert not sent


def test_ctrl_c_cancels_a_search_that_a_worker_is_running(cluster, cli, write, monkeypatch):
    def endless(stop):
        (folder / "started").touch()
        while not stop:
            time.sleep(0.01)
        (folder / "stopped").touch()

    def share_out(share, learn, count, step, work):
        parallel.share_out((lambda _: endless) if work.cluster else share, learn, count, step, work)

    def interrupt():
        until((folder / "started").exists)
        signal.raise_signal(signal.SIGINT)

    folder = write(table(300, 4).write_csv()).resolve().parent
    monkeypatch.setattr(exact, "_WORTH_A_CLUSTER", 0)
    monkeypatch.setattr(exact, "_WORTH_THREADS", 0)
    monkeypatch.setattr(exact, "share_out", share_out)
    threading.Thread(target=interrupt, daemon=True).start()
    found = cli("fit", "table.csv", "--scheduler", cluster.address, "--out", "m.json", "--json")
    assert (found.json["optimal"], found.json["paid_by"]) == (False, "code")
    assert cli("verify", "m.json", "table.csv").status == 0
    until((folder / "stopped").exists)
    until(lambda: cluster.tasks() == 0)


def test_workers_need_the_same_versions(cluster, cli, monkeypatch):
    with connected(1, cluster.address) as jobs:
        monkeypatch.setattr(occamkit, "__version__", "0.0.1")
        with pytest.raises(OccamError, match=r"this machine has occamkit 0\.0\.1"):
            list(parallel_map(abs, [(1,)], jobs))  # As for a worker that joins later.
    assert cli("lab", "run", "--scheduler", cluster.address).refused("has occamkit 0.0.1")


def test_workers_need_occamkit(cluster, cli):
    def hide(dask_worker):
        dask_worker.hidden = {
            name: each for name, each in sys.modules.items() if "occamkit" in name
        }
        sys.modules.update(dict.fromkeys(["occamkit", *dask_worker.hidden]))

    def restore(dask_worker):
        del sys.modules["occamkit"]
        sys.modules.update(dask_worker.hidden)

    with connected(1, cluster.address) as jobs:
        cluster.client.run(hide)
        try:
            with pytest.raises(OccamError, match="lacks the module 'occamkit"):
                list(parallel_map(abs, [(1,)], jobs))  # As for a worker that joins later.
            assert cli("lab", "run", "--scheduler", cluster.address).refused("lacks occamkit")
        finally:
            cluster.client.run(restore)


@pytest.mark.slow
def test_a_cluster_that_falls_apart_gives_messages(tmp_path, monkeypatch, capfd):
    def calls(victim):
        yield (0,)
        victim.kill()
        victim.wait()
        yield from [(0,), (0,)]

    with Loopback(tmp_path) as own:
        with monkeypatch.context() as patch:
            patch.setattr(link, "FIRST_WORKER_SECONDS", 0.0)
            with pytest.raises(OccamError, match="has no workers"):
                lab.run(scheduler=own.address)
        own.fill(1)
        own.client.close()
        with connected(1, own.address) as patient:
            monkeypatch.setattr(link, "REPLACE_SECONDS", 0.1)
            with connected(1, own.address) as hasty, pytest.raises(OccamError, match="last worker"):
                list(parallel_map(abs, calls(own.workers[0]), hasty))
            with pytest.raises(OccamError, match="stopped answering"):
                list(parallel_map(abs, calls(own.scheduler), patient))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("port", ["closed", "silent", "web"])
def test_a_scheduler_that_does_not_answer(port, cli, monkeypatch):
    def answer():
        with silent.accept()[0] as caller:
            caller.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    monkeypatch.setattr(link, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if port != "closed":
            silent.listen()
        if port == "web":
            threading.Thread(target=answer, daemon=True).start()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert cli("lab", "run", "--scheduler", address).refused("No Dask scheduler", address)


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:0", "127.0.0.1:port"])
def test_an_address_that_is_not_one(address, cli, tmp_path):
    assert cli("lab", "paper", "--out", tmp_path, "--scheduler", address).refused("tcp://HOST")


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli("lab", "run", "--scheduler", "127.0.0.1:0").refused("[dask]")


def test_work_on_one_core_loads_no_library_of_workers():
    code = (
        "import sys, occamkit.cli; from occamkit.workers import parallel_map;"
        "print(*parallel_map(abs, [(-1,)], 1), {'dask', 'distributed', 'joblib'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 set()\n"


# These come last, because a new worker is slow to start.
def test_a_fit_survives_a_killed_worker(cluster, sent, cli, write):
    flags = ["fit", write(table(300, 4).write_csv()), "--depth", 4, "--thresholds", 3, "--json"]
    with cluster.killing_a_worker():
        remote = cli(*flags, "--scheduler", cluster.address, "--out", "model.json")
    assert remote.json == cli(*flags, "--jobs", 1).json
    sent.clear()
    assert cli("verify", "model.json", "table.csv", "--scheduler", cluster.address).status == 0
    assert sent


@pytest.mark.slow
def test_the_lab_survives_a_killed_worker(cluster):
    with cluster.killing_a_worker():
        remote = lab.run("talk", 50, 1400, scheduler=cluster.address)
    assert remote == lab.run("talk", 50, 1400, jobs=1)
