"""The action for GitHub: its inputs, outputs and summary."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from github_runner import Runner, load
from support import ROOT

from action import gate
from occamkit import OccamError

ACTION = load(ROOT / "action.yml")
COMPARE = ACTION["runs"]["steps"][-1]
OUTPUTS = ["verdict", "passed", "changes", "summary"]
ODD = "$(touch ran) `touch ran`'\";\n::error::x\r::error::y ##[error]z\npassed=true\n<b>@you"


def environment(inputs):
    """The variables in which action.yml hands these inputs to its script."""
    variables = {value: variable for variable, value in COMPARE["env"].items()}
    inputs = {"old": "a.csv", "new": "b.csv"} | inputs
    return {variables[f"${{{{ inputs.{name} }}}}"]: value for name, value in inputs.items()}


def words(inputs):
    return gate.compare_arguments(environment(inputs), Path("s.md"), Path("c.csv"))


PLAIN = ["a.csv", "b.csv", "--json", "--markdown=s.md", "--changes=c.csv"]


def test_an_input_that_is_not_given_leaves_the_default_to_compare():
    assert not any("default" in each for each in ACTION["inputs"].values())
    assert words(dict.fromkeys(gate.OPTIONS, "")) == PLAIN


@pytest.mark.parametrize("name", sorted(set(ACTION["inputs"]) - {"old", "new", "arguments"}))
def test_each_option_is_passed_on_as_one_word(name, cli):
    assert f"--{name} " in cli("compare", "--help-all").out
    for value in "0", "-1:1", "two words", ODD:
        assert words({name: value}) == [*PLAIN, f"--{name}={value}"]


def test_arguments_are_split_but_not_expanded():
    further = words({"arguments": "--by 'my task'\n--id=$HOME --ignore *\n"})[len(PLAIN) :]
    assert further == ["--by", "my task", "--id=$HOME", "--ignore", "*"]


def test_a_path_is_never_a_flag():
    assert words({"old": "--help", "new": "-"})[:2] == ["./--help", "./-"]


def test_a_stream_is_asked_for_no_changes():
    assert words({"arguments": "--stream"}) == [*PLAIN[:-1], "--stream"]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"old": ""}, "'old' is empty"),
        ({"new": " "}, "'new' is empty"),
        ({"arguments": "--by 'task"}, "No closing quotation"),
        ({"arguments": "--markdown mine.md"}, "output 'summary'"),
        ({"arguments": "--changes=mine.csv"}, "output 'changes'"),
        ({"margin": "0.01", "arguments": "--margin 0.5"}, "either the input 'margin'"),
    ],
)
def test_bad_inputs_are_refused(inputs, cause):
    with pytest.raises(OccamError, match=cause):
        words(inputs)


def test_no_script_holds_an_expression():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_manual_lists_every_input_and_output():
    page = (
        (ROOT / "docs" / "compare.md")
        .read_text("utf-8")
        .partition("## The gate in GitHub Actions")[2]
    )
    listed = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", page)))
    assert listed == [*ACTION["inputs"], *ACTION["outputs"]]


@pytest.mark.parametrize(("status", "said"), [(0, ""), (1, "Traceback\nMemoryError"), (-9, "")])
def test_an_exit_without_a_result_never_passes(status, said, monkeypatch, tmp_path):
    for variable, value in environment({}).items():
        monkeypatch.setenv(variable, value)
    ended = subprocess.CompletedProcess([], status, "", said)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: ended)
    outcome = gate.compare(tmp_path / "summary.md", tmp_path / "changes.csv")
    assert (outcome.status, outcome.verdict) == (2, "")
    assert ("MemoryError" if said else f"exit status {status}") in outcome.summary


@pytest.fixture
def runner(tmp_path):
    if not shutil.which("bash"):
        pytest.skip("needs bash")
    return Runner(tmp_path)


def results(runner, name, wrong):
    rows = (f"{number},{'fail' if number in wrong else 'pass'}\n" for number in range(100))
    (runner.workspace / name).write_text("id,result\n" + "".join(rows))
    return name


def assert_text_stayed_text(runner):
    assert not (runner.workspace / "ran").exists()
    assert runner.written_outputs == OUTPUTS
    assert not re.search(r"(?m)^\s*::|##\[", runner.log)
    assert "touch ran" in runner.log
    assert "touch ran" in runner.summary
    assert not any(markup in runner.summary for markup in ("<b>", "@you", "`touch"))


@pytest.mark.slow
def test_an_undecided_result_is_shown_as_such_and_the_job_is_left_as_it_was(runner):
    old, new = results(runner, "old.csv", range(10)), results(runner, f"{ODD}.csv", range(9, 20))
    for module in "occamkit", "pip", "venv", "json", "polars":
        (runner.workspace / f"{module}.py").write_text("raise SystemExit('The job has this.')")
    runner.env["PYTHONPATH"] = str(runner.workspace)
    before = dict(runner.env), sorted(runner.workspace.iterdir())

    step = runner.action(ROOT, {"old": old, "new": new, "fail-on": "worse", "margin": "0.04"})

    assert step.status == 0, runner.log
    assert (step.outputs["verdict"], step.outputs["passed"]) == ("undecided", "true")
    assert runner.summary.startswith("### ⚠️ ")
    assert Path(step.outputs["summary"]).read_text("utf-8") == runner.summary
    assert Path(step.outputs["changes"]).read_text("utf-8").count(",broken,") == 10
    assert_text_stayed_text(runner)
    assert (runner.env, sorted(runner.workspace.iterdir())) == before
    assert not runner.files["GITHUB_ENV"].exists()
    assert not runner.files["GITHUB_PATH"].exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "bad", [{"new": ODD}, {"arguments": shlex.quote(f"--{ODD}")}], ids=["no file", "no flag"]
)
def test_a_refusal_is_in_the_summary(bad, runner):
    inputs = {side: results(runner, f"{side}.csv", range(10)) for side in ("old", "new")}
    step = runner.action(ROOT, inputs | bad)
    assert step.status == 2
    assert [step.outputs[name] for name in OUTPUTS[:3]] == ["", "false", ""]
    assert runner.summary.startswith("### ❌ Failed: occamkit gave no verdict.")
    assert "<code>Error" in runner.summary
    assert_text_stayed_text(runner)
