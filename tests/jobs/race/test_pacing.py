"""A race outlasts a service that is busy or down, and stops at once for a bug."""

import json
import math
import shlex
import sys
import threading
import time
import urllib.error
import urllib.request
from email.utils import formatdate
from itertools import pairwise
from types import SimpleNamespace

import pytest
from race_support import ERRORS, mark
from support import ROOT

from occamkit import OccamError, race
from occamkit.jobs.race.faults import FaultKind, command_fault, exception_fault

ROWS = range(300)


def asking(service, *, hides_the_status=False):
    def evaluate(error, row):
        try:
            with urllib.request.urlopen(service.url, json.dumps([error, row]).encode()) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as refusal:
            refusal.close()
            if not hides_the_status:
                raise
        return {}["choices"]

    return evaluate


def limited(clock, calls, seconds, *, retry_after=False):
    """A service that takes so many calls in any such span of time."""
    taken = []

    def answer(asked):
        wait = taken[-calls] + seconds - clock.now() if len(taken) >= calls else 0
        if wait > 0:
            return 429, {"Retry-After": math.ceil(wait)} if retry_after else {}, "Slow down."
        taken.append(clock.now())
        return 200, {}, mark(*asked)

    return answer


@pytest.mark.parametrize("limit", [(300, 60), (40, 1)])
@pytest.mark.parametrize(
    ("concurrency", "tells"), [(1, "status"), (8, "status"), (8, "when"), (16, "nothing")]
)
def test_at_the_defaults_a_race_outlasts_a_rate_limit(limit, concurrency, tells, service, clock):
    service.answer = limited(clock, *limit, retry_after=tells == "when")
    evaluate = asking(service, hides_the_status=tells == "nothing")
    found = race(ERRORS, ROWS, evaluate, concurrency=concurrency)
    assert found == race(ERRORS, ROWS, mark)
    assert found.calls == service.statuses.count(200) > 600
    assert service.statuses.count(429) < found.calls / 4


def test_with_a_rate_the_limit_is_never_met(service, clock):
    service.answer = limited(clock, 30, 60)
    assert race(ERRORS, range(20), asking(service), rate=29, concurrency=4).finished
    assert set(service.statuses) == {200}


def test_failed_attempts_keep_to_the_rate_too(clock):
    starts = []

    def evaluate(*_):
        starts.append(clock.skipped)
        return 1 / (len(starts) % 2) > 0

    assert race(["a"], range(5), evaluate, rate=1).finished
    assert min(later - earlier for earlier, later in pairwise(starts)) > 50


def test_all_calls_wait_for_retry_after_and_the_user_is_told(service, clock, caplog):
    times = []

    def answer(_):
        times.append(clock.skipped)
        return (429, {"Retry-After": 500}, "") if len(times) == 1 else (200, {}, True)

    service.answer = answer
    assert race(ERRORS, range(5), asking(service), concurrency=4, rate=6).finished
    assert 400 < times[1] - times[0] <= 625
    (said,) = caplog.messages
    assert "HTTP Error 429" in said
    assert "Waiting" in said


def test_a_wait_of_a_day_stops_the_race(service, clock):
    service.answer = lambda _: (429, {"Retry-After": 86400}, "")
    with pytest.raises(OccamError, match="told to wait 86,400 s"):
        race(ERRORS, ROWS, asking(service))


def test_pauses_have_jitter(clock):
    waits = set()
    for _ in range(5):
        before, marks = clock.skipped, iter([1])
        race(["a"], [1, 2], lambda *_, marks=marks: next(marks))
        waits.add(round(clock.skipped - before))
    assert len(waits) > 1


@pytest.mark.parametrize(
    ("status", "good_calls", "retries", "least", "most"),
    [
        (429, 0, 3, 300, 420),
        (429, 9, 1, 60, 150),
        (429, 9, 0, 0, 0),
        (500, 9, 3, 300, 420),
        (500, 0, 3, 0, 2),
        (401, 9, 3, 0, 2),
        (None, 9, 3, 120, 180),
        (None, 0, 3, 0, 2),
    ],
)
def test_how_long_it_waits(status, good_calls, retries, least, most, service, clock):
    good = iter([(200, {}, True)] * good_calls)
    service.answer = lambda _: next(good, (status or 400, {}, ""))
    evaluate = asking(service, hides_the_status=status is None)
    if good_calls:
        assert race(["a"], ROWS, evaluate, retries=retries).stopped == "failure"
    else:
        with pytest.raises(OccamError, match="failed"):
            race(["a"], ROWS, evaluate, retries=retries)
    assert least <= clock.skipped <= most
    if status in (None, 401):  # Such a call may have been paid for.
        assert len(service.statuses) == good_calls + retries + 1


def test_a_service_that_takes_one_call_at_a_time_and_does_not_say_so(clock):
    inside = threading.Lock()

    def evaluate(error, row):
        if not inside.acquire(blocking=False):
            raise RuntimeError
        time.sleep(0.002)
        inside.release()
        return mark(error, row)

    assert race(ERRORS, range(10), evaluate, concurrency=8) == race(ERRORS, range(10), mark)


def error_with(text="", **attributes):
    error = Exception(text)
    vars(error).update(attributes)
    return error


def caused_by(cause):
    error = RuntimeError("The call failed.")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "kind", "wait"),
    [
        (error_with(status=429, headers={"Retry-After": "7"}), FaultKind.BUSY, 7),
        (error_with(response=SimpleNamespace(headers={"retry-after": "1.5"})), FaultKind.BUSY, 1.5),
        (error_with(response=SimpleNamespace(status_code=502)), FaultKind.DOWN, None),
        (error_with(retry_after=3), FaultKind.BUSY, 3),
        (error_with(code=429, headers={"Retry-After": "soon"}), FaultKind.BUSY, None),
        (error_with(code=429, headers={"Retry-After": "-5"}), FaultKind.BUSY, None),
        (error_with(headers={"Retry-After": formatdate(0, usegmt=True)}), FaultKind.BUSY, 0),
        (error_with(status_code=429, headers="odd"), FaultKind.BUSY, None),
        (caused_by(error_with(status_code=529)), FaultKind.BUSY, None),
        (caused_by(BrokenPipeError()), FaultKind.DOWN, None),
        (error_with("Rate limit reached. Retry after 20 seconds."), FaultKind.BUSY, 20),
        (error_with("Rate limit reached. Retry after 250 ms."), FaultKind.BUSY, None),
        (error_with("Error code: 400 - no such model"), FaultKind.REJECTED, None),
        (NameError("name 'rate_limit' is not defined"), FaultKind.UNKNOWN, None),
        (KeyError(429), FaultKind.UNKNOWN, None),
    ],
)
def test_what_an_exception_tells(error, kind, wait):
    fault = exception_fault(error)
    assert (fault.kind, fault.retry_after) == (kind, wait)


def test_retry_after_as_a_date():
    date = formatdate(time.time() + 1000, usegmt=True)
    assert 900 < exception_fault(error_with(headers={"Retry-After": date})).retry_after <= 1000
    assert 900 < command_fault(1, f"HTTP 429, Retry-After: {date}: busy").retry_after <= 1000


@pytest.mark.parametrize(
    ("complaint", "kind", "said"),
    [
        ("curl: (22) The requested URL returned error: 429", FaultKind.BUSY, "error: 429"),
        ("RateLimitError: 429\n    at f (a.js:1)\n\nNode.js v20", FaultKind.BUSY, "RateLimitError"),
        (
            '  File "a.py", line 429\n    ratelimit(x)\nNameError: x',
            FaultKind.UNKNOWN,
            "NameError: x",
        ),
        ("Warning: you are being throttled\n" + "Step\n" * 20, FaultKind.UNKNOWN, "Step"),
        ("\x1b[2Jbad", FaultKind.UNKNOWN, "\\x1b[2Jbad"),
    ],
)
def test_what_a_command_tells(complaint, kind, said):
    fault = command_fault(1, complaint)
    assert (fault.kind, said in fault.said) == (kind, True)


@pytest.fixture
def chat(service, cli, write, monkeypatch, clock):
    """Races the example of a service on one question, in a locale that is not UTF-8."""
    write(json.dumps({"brief": "Sei präzise."}), "prompts.json")
    write('{"question": "Hauptstadt von 日本?", "answer": "東京"}\n', "rows.jsonl")
    monkeypatch.setenv("MODEL_URL", service.url)
    monkeypatch.setenv("MODEL_NAME", "stub")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = shlex.join([sys.executable, str(ROOT / "examples" / "race" / "service.py")])
    files = "--candidates", "prompts.json", "--rows", "rows.jsonl", "--journal", "race.db"
    return lambda *flags: cli("race", *files, "--run", command, "--json", *flags)


def reply(content, finish_reason="stop"):
    return 200, {}, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


def test_the_example_waits_as_it_is_told_and_speaks_utf_8(chat, service, clock):
    def answer(asked):
        if not service.statuses:
            return 429, {"Retry-After": 100}, {"error": "Busy."}
        heard = [message["content"] for message in asked["messages"]]
        return reply("東京" if heard == ["Sei präzise.", "Hauptstadt von 日本?"] else "?")

    service.answer = answer
    ran = chat()
    assert (ran.json["winner"]["error"], clock.skipped > 60, "Waiting" in ran.err) == (0, 1, 1)


def test_the_example_marks_a_refusal_as_wrong(chat, service):
    service.answer = lambda _: reply(None)
    assert chat().json["winner"]["error"] == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(None, "length"), "cut short"),
        (reply("東", "length"), "cut short"),
        ((400, {}, {"error": "Kein Modell für 日本"}), "Kein Modell für 日本"),
    ],
)
def test_the_example_gives_no_mark_without_an_answer(answer, cause, chat, service):
    service.answer = lambda _: answer
    assert chat("--retries", 0).refused(cause)
