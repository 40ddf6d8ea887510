import csv
import http.client
import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from tab import new_tab

from occamkit.cli.label_desk import Desk
from occamkit.cli.label_server import LabelServer
from occamkit.errors import OccamError
from occamkit.jobs.label.labelling import Labelling
from occamkit.jobs.label.options import PlanOptions
from occamkit.reading.sheets.files import FileStore
from occamkit.report.label_page import keys_for

GATE = {"old": "alpha", "new": "beta"}
COMMAND = ["label", "table.csv", "--out", "sheet.csv", "--old", "alpha", "--new", "beta"]
TEXT = "<img src=x onerror=alert(1)> &amp;\nשלם " + "w" * 300
PRESS_AS_THE_NEXT_ROW_APPEARS = """new MutationObserver((_, observer) => {
    observer.disconnect();
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "c", bubbles: true}));
}).observe(document.querySelector("dl"), {childList: true})"""


def truth(id):
    return ["cat", "dog"][int(id[1:]) % 2]


def gate_table(differing=8):
    """The new candidate is right wherever the two differ."""
    ids = [f"r{n}" for n in range(60)]
    old = [truth(f"r{n + (n < differing)}") for n in range(60)]
    texts = [f"{TEXT} {id}" for id in ids]
    return pl.DataFrame({"id": ids, "text": texts, "alpha": old, "beta": [*map(truth, ids)]})


def pick_table():
    rng, ids = np.random.default_rng(0), [f"r{n}" for n in range(200)]
    answers = {
        name: [truth(f"r{n + (rng.random() < error)}") for n in range(200)]
        for name, error in {"alpha": 0.1, "beta": 0.2, "gamma": 0.3}.items()
    }
    return pl.DataFrame({"id": ids, "text": [f"Text {id}" for id in ids], **answers})


def judged_table():
    marks = np.random.default_rng(0).choice(["pass", "fail"], (2, 200))
    return pick_table().select("id", "text", alpha=pl.Series(marks[0]), beta=pl.Series(marks[1]))


def saved():
    return {
        each.id: each.labels
        for each in FileStore(Path("sheet.csv")).read().entries
        if any(each.labels)
    }


def edit_sheet(id, column, cell):
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    next(row for row in rows if row["id"] == id)[column] = cell
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


class Client:
    def __init__(self, link):
        self.link, self.port, self.path = link, urlsplit(link).port, urlsplit(link).path

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json", **headers})
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()
        finally:
            connection.close()

    def post(self, action, **request):
        status, _, text = self.request("POST", self.path + action, json.dumps(request))
        assert status == 200, text
        return json.loads(text)

    def view(self):
        return self.post("next")["view"]

    def answer(self, view, *labels, **more):
        return self.post("answer", key=view["key"], had=view["had"], labels=labels, **more)

    def label_all(self, labels=lambda id: [truth(id)]):
        seen, view = [], self.view()
        while view["is"] == "row":
            seen.append(view)
            view = self.answer(view, *labels(view["id"]))["view"]
        return seen


@pytest.fixture
def serve(write):
    """Serves a table from this process."""
    with ExitStack() as stack:

        def start(table, **plan):
            path, out = write(table.write_csv()), Path("sheet.csv")
            job = Labelling.begin([path], FileStore(out), PlanOptions(**plan), {}, out=out)
            server = stack.enter_context(LabelServer(Desk(job)))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            client = Client(server.link)
            client.server, client.session = server, job.session
            return client

        yield start


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "occamkit", *arguments, "--serve"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            said = ""
            while not (line := process.stderr.readline()).startswith("http://"):
                assert line, said
                said += line
            yield process, Client(line.strip())
        finally:
            process.kill()


def test_only_the_link_on_this_machine_is_answered(serve, capsys):
    page = serve(gate_table(), **GATE)
    view = page.view()
    body = json.dumps({"key": view["key"], "had": [""], "labels": ["cat"]})
    assert page.server.server_address[0] == "127.0.0.1"
    for path in "/", "/answer", f"{page.path[:-2]}/answer", "/%C3%A9/answer":
        assert page.request("GET", path)[0] == page.request("POST", path, body)[0] == 403
    for host in "example.test", f"localhost.example.test:{page.port}", "":
        assert page.request("GET", page.path, Host=host)[0] == 403
        assert page.request("POST", page.path + "answer", body, Host=host)[0] == 403
    assert page.request("GET", page.path + "answer", body)[0] == 404
    assert page.request("PUT", page.path + "answer", body)[0] == 501
    as_form = {"Content-Type": "text/plain"}
    assert page.request("POST", page.path + "answer", body, **as_form)[0] == 415
    assert not saved()
    assert page.request("POST", page.path + "answer", body, Host="localhost:9")[0] == 200
    assert saved() == {view["id"]: ("cat",)}
    assert capsys.readouterr() == ("", "")


def test_no_response_is_cached_or_may_load_anything(serve):
    page = serve(gate_table(), **GATE)
    for request in ("GET", page.path), ("GET", "/"), ("POST", page.path + "next", "{}"):
        _, headers, text = page.request(*request)
        assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "no-referrer")
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'sha")
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert page.server.secret not in text


def test_bad_requests_change_nothing_and_hold_up_no_other(serve, capsys):
    page = serve(gate_table(), **GATE)
    good = {"key": page.view()["key"], "had": [""], "labels": ["cat"]}
    changes = [{"labels": each} for each in ([], [" "], [1], ["a", "b"], ["\ud800"], "c")]
    changes += [{"key": "none"}, {"had": ["dog"]}]
    bodies = ["", "[]", "{", b"\xff", "[" * 50_000, *(json.dumps(good | each) for each in changes)]
    with socket.create_connection(("127.0.0.1", page.port)) as silent:
        silent.sendall(
            f"POST {page.path}next HTTP/1.1\r\nHost: localhost\r\n"
            "Content-Type: application/json\r\nContent-Length: 9\r\n\r\n".encode()
        )
        for body in bodies:
            assert page.request("POST", page.path + "answer", body)[0] == 400
        assert page.request("POST", page.path + "undo", '{"step": -1}')[0] == 400
        for length, status in ("1000000", 413), ("-1", 411):
            headers = {"Content-Length": length}
            assert page.request("POST", page.path + "answer", **headers)[0] == status
    assert not saved()
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("table", "labels"), [(pick_table(), ["cat"]), (judged_table(), ["pass", "?"])]
)
def test_the_browser_learns_only_the_row(serve, table, labels):
    page = serve(table, budget=20)
    seen = page.label_all(lambda _: labels)
    assert [view["done"] for view in seen] == list(range(20))
    for view in seen:
        assert view.keys() == {"is", "done", "most", "key", "id", "shown", "had"}
        assert (view["shown"], any(view["had"])) == ([["text", f"Text {view['id']}"]], False)
    assert saved() == {view["id"]: tuple(labels) for view in seen}
    assert "<h1" in page.post("finish")["view"]["page"]


def test_random_and_steered_rows_come_mixed(serve):
    page = serve(pick_table(), budget=60)
    page.view()
    random = [*page.session.labels()][:30]
    is_random = [view["key"] in random for view in page.label_all()]
    assert (len(is_random), sum(is_random)) == (60, 30)
    assert 8 < sum(is_random[:30]) < 22


def test_undo_goes_back_step_by_step_and_across_rounds(serve):
    page = serve(pick_table(), budget=40)
    seen = page.label_all()
    for step in reversed(range(40)):
        reply = page.post("undo", step=step)
        assert (reply["view"]["id"], reply["view"]["done"]) == (seen[step]["id"], step)
    assert not saved()
    assert {view["id"] for view in page.label_all()} == {view["id"] for view in seen}


def test_another_tab_or_an_edit_is_never_overwritten(serve):
    page = serve(gate_table(), **GATE)
    first = page.view()
    second = page.answer(first, "cat")["view"]
    assert "changed meanwhile" in page.answer(first, "dog")["problem"]
    edit_sheet(second["id"], "label", "dog")
    assert "changed meanwhile" in page.answer(second, "cat")["problem"]
    assert saved() == {first["id"]: ("cat",), second["id"]: ("dog",)}
    edit_sheet(first["id"], "label", "dog")
    assert "changed meanwhile" in page.post("undo", step=0)["problem"]
    assert saved() == {first["id"]: ("dog",), second["id"]: ("dog",)}


def test_a_failed_write_is_said_and_can_be_repeated(serve, monkeypatch):
    def full_disk(*_):
        raise OccamError("Cannot write sheet.csv: No space left on device.")

    page = serve(gate_table(), **GATE)
    view = page.view()
    with monkeypatch.context() as patch:
        patch.setattr(FileStore, "write", full_disk)
        reply = page.answer(view, "cat")
    assert reply == {"problem": "Not saved. Cannot write sheet.csv: No space left on device."}
    assert page.answer(view, "cat")["view"]["done"] == 1


def test_an_invalid_mark_is_never_kept_and_a_half_marked_row_keeps_its_half(serve):
    page = serve(judged_table(), budget=10)
    id = page.view()["id"]
    edit_sheet(id, "mark for alpha", "fail")
    view = page.view()
    reply = page.answer(view, "fail", "purple", sure=True)
    assert (view["had"], reply["column"], reply["may_keep"]) == (["fail", ""], 1, False)
    page.post("undo", step=page.answer(view, "fail", "pass")["step"])
    assert saved() == {id: ("fail", "")}


def test_a_refusal_allows_undo_but_a_verdict_does_not(serve):
    page = serve(gate_table(), **GATE)
    view = page.view()
    assert page.post("finish")["view"] == view
    assert page.answer(view, "fox")["may_keep"]
    assert not saved()
    step = page.answer(view, "fox", sure=True)["step"]
    page.label_all()
    assert "--accept unknown-class" in page.post("finish")["problem"]
    page.answer(page.post("undo", step=step)["view"], "?")
    assert page.post("finish")["view"]["is"] == "verdict"
    final = saved()
    assert "final" in page.post("undo", step=1)["problem"]
    assert saved() == final


@pytest.mark.parametrize(
    "choices",
    [["up", "down"], ["c", "C"], ["b", "ant", "asp"], ["猫", "犬"], [*map(str, range(11))]],
)
def test_each_choice_has_a_key_that_names_no_other(choices):
    keys = keys_for(choices)
    assert len(set(keys) - {"u", "?", "/"}) == len(choices)
    assert all(key == each or key not in choices for key, each in zip(keys, choices, strict=True))


def test_a_port_that_will_not_do_is_named(cli, write):
    write(gate_table().write_csv())
    assert cli(*COMMAND, "--port", 8000).refused("only with --serve")
    assert cli(*COMMAND, "--serve", "--port", 70000).refused("65535")
    cli(*COMMAND)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert cli(*COMMAND, "--serve", "--port", taken.getsockname()[1]).refused("another --port")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_says_what_is_saved_and_the_next_run_gives_the_usual_result(cli, write):
    write(gate_table().write_csv())
    with running(*COMMAND, "--json") as (process, page):
        page.answer(page.view(), "?")
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["done"], err.count("\n")) == (130, 1, 1)
    assert "labels of 1 row saved in sheet.csv" in err
    with running(*COMMAND, "--json", "--port", str(page.port)) as (process, again):
        assert again.request("GET", page.path)[0] == 403
        assert len(again.label_all(lambda _: ["?"])) == 7
        again.post("finish")
        out, _ = process.communicate(timeout=60)
    usual = cli(*COMMAND, "--json")
    assert (process.returncode, usual.status, json.loads(out)) == (1, 1, json.loads(usual.out))


@pytest.fixture
def tab(tmp_path):
    with new_tab(tmp_path / "profile") as opened:
        opened.resize(375)
        yield opened


def enter(tab, *keys):
    for key in keys:
        tab.press(key)
        tab.settle()


def test_a_person_labels_by_keys_through_a_kill_to_the_verdict(write, tab):
    def label_rightly(rows):
        for _ in range(rows):
            enter(tab, truth(tab.text("#id"))[0])

    write(gate_table().write_csv())
    with running(*COMMAND) as (process, page):
        tab.open(page.link)
        tab.settle()
        first = tab.text("#id")
        assert (tab.text("dd"), tab.overflow()) == (f"{TEXT} {first}", 0)
        tab.value(PRESS_AS_THE_NEXT_ROW_APPEARS)
        enter(tab, "?")
        tab.press("c", held=True)
        tab.click("[data-label=cat]", count=2)
        tab.settle()
        assert saved() == {first: ("?",)}
        enter(tab, "u")
        assert (tab.text("#id"), saved()) == (first, {})
        label_rightly(4)
        fifth = tab.text("#id")
        process.kill()
        process.wait()
        enter(tab, "c")
        assert "has stopped" in tab.text("#problem")
        assert (tab.text("#id"), len(saved())) == (fifth, 4)
    with running(*COMMAND) as (process, page):
        tab.open(page.link)
        tab.settle()
        assert (tab.text("#id"), tab.text("#count")) == (fifth, "4 of 8 saved")
        label_rightly(4)
        enter(tab, "Enter")
        out, _ = process.communicate(timeout=60)
    assert saved() == {f"r{n}": (truth(f"r{n}"),) for n in range(8)}
    assert process.returncode == 0
    assert tab.text("h1") in " ".join(out.split())
    assert (tab.value("document.querySelectorAll('button').length"), tab.overflow()) == (0, 0)


def test_marks_and_typed_labels_in_the_browser(serve, tab):
    tab.open(serve(judged_table(), budget=10).link)
    tab.settle()
    id = tab.text("#id")
    enter(tab, "p", "u", "f")
    assert not saved()
    enter(tab, "p")
    assert saved() == {id: ("fail", "pass")}

    Path("sheet.csv").unlink()
    answers = {
        name: [f"kind {(n + (n < k)) % 14}" for n in range(60)]
        for name, k in (("alpha", 0), ("beta", 5))
    }
    tab.open(
        serve(
            gate_table().with_columns(**{k: pl.Series(v) for k, v in answers.items()}), **GATE
        ).link
    )
    tab.settle()
    enter(tab, *"13", "Enter", *"d 1", "ArrowDown", "ArrowDown", "Enter", *"fox", "Enter")
    assert "No candidate ever answers 'fox'" in tab.text("#problem")
    tab.click("#keep")
    tab.settle()
    assert [*saved().values()] == [("kind 13",), ("kind 10",), ("fox",)]
