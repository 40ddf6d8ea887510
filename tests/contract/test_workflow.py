"""The example workflow: run step by step on a small repository, and checked by actionlint."""

import re
import shutil
import subprocess

import pytest
import yaml
from github_runner import Runner, git, load, put_action
from support import ROOT

EXAMPLE = ROOT / "examples" / "gate"
WORKFLOW = (EXAMPLE / "workflow.yml").read_text("utf-8")

pytestmark = pytest.mark.skipif(
    not (shutil.which("git") and shutil.which("bash")), reason="needs git and bash"
)


def commit(origin, files):
    for name, text in files.items():
        (origin / name).parent.mkdir(parents=True, exist_ok=True)
        (origin / name).write_text(text)
    git(origin, "add", ".")
    git(origin, "commit", "-qm", "Change")


def classifier(threshold):
    return {"src/classifier.py": f"THRESHOLD = {threshold}\n"}


@pytest.fixture
def origin(tmp_path):
    """A project with a src layout, whose requirements are an editable install of itself."""
    origin = tmp_path / "origin"
    put_action(origin / ".github" / "actions" / "occamkit")
    git(origin, "init", "-q", "--initial-branch=main")
    script = (EXAMPLE / "evaluate.py").read_text()
    script = script.replace("THRESHOLD = 0.5 ", "from classifier import THRESHOLD ")
    commit(origin, {"evaluate.py": script, "requirements.txt": "-e .\n", **classifier(0.5)})
    return origin


def pull_request(origin, change, meanwhile=None):
    """Leaves HEAD at the merge commit. ``meanwhile`` reached the base branch after the fork."""
    git(origin, "switch", "-qc", "change")
    commit(origin, change)
    commit(origin, {"notes.txt": "A second commit, so that its parent is not the base."})
    git(origin, "switch", "-q", "main")
    if meanwhile:
        commit(origin, meanwhile)
    git(origin, "switch", "-q", "--detach")
    git(origin, "merge", "-q", "--no-ff", "--no-edit", "change")


def run(origin, workflow=WORKFLOW):
    runner = Runner(origin.parent, origin)
    steps = runner.steps(yaml.safe_load(workflow)["jobs"]["gate"]["steps"])
    return runner, steps


@pytest.mark.slow
def test_a_ruined_classifier_fails(origin):
    pull_request(origin, classifier(0.9))
    runner, steps = run(origin)
    assert {key: step.status for key, step in steps.items() if step.status} == {"gate": 1}
    assert (steps["gate"].outputs["verdict"], steps["gate"].outputs["passed"]) == ("worse", "false")
    assert runner.summary.startswith("### ❌ Failed")
    assert runner.artifacts["changed-rows"].count(",broken,") > 500


@pytest.mark.slow
def test_it_would_pass_if_both_sides_imported_one_install(origin):
    """So the test above can tell a shared environment from two."""
    pull_request(origin, classifier(0.9))
    shared = WORKFLOW.replace("$side-venv", "venv").replace("in old new", "in new old")
    shared = shared.replace("python -m pip", '[ "$side" = old ] || python -m pip')
    runner, steps = run(origin, shared)
    assert steps["gate"].outputs["passed"] == "true", runner.log
    assert ",broken," not in runner.artifacts["changed-rows"]


@pytest.mark.slow
def test_a_harmless_change_is_not_blamed_for_what_the_base_branch_did_meanwhile(origin):
    pull_request(origin, {"README": "Words."}, meanwhile=classifier(0.9))
    runner, steps = run(origin)
    assert not any(step.status for step in steps.values()), runner.log
    assert steps["gate"].outputs["verdict"] == "not-worse"
    assert runner.summary.startswith("### ✅ Passed")


def test_a_commit_without_a_parent_is_not_compared_with_itself(origin):
    _, steps = run(origin)
    assert steps["base"].status != 0
    assert "gate" not in steps


def test_a_base_that_cannot_be_evaluated_stops_the_job(origin):
    script = (origin / "evaluate.py").read_text()
    commit(origin, {"evaluate.py": script + "raise SystemExit(3)\n"})
    pull_request(origin, {"evaluate.py": script})
    _, steps = run(origin)
    assert steps["Evaluate the base and the change"].status == 3
    assert "gate" not in steps


def as_workflow(action):
    """actionlint reads an action's inputs and outputs, but checks steps only in a workflow."""
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    outputs = {name: each["value"] for name, each in action["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action["runs"]["steps"]}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})


def manual_workflow():
    """The steps that the manual shows, as one job."""
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/compare.md").read_text("utf-8"), re.S)
    job = {"runs-on": "ubuntu-latest", "steps": yaml.safe_load("".join(blocks))}
    return yaml.safe_dump({"on": "pull_request", "jobs": {"manual": job}})


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_finds_no_fault(tmp_path):
    git(tmp_path, "init", "-q")
    for place in tmp_path, tmp_path / "new":
        put_action(place / ".github" / "actions" / "occamkit")
    workflows = tmp_path / ".github" / "workflows"
    workflows.mkdir()
    (workflows / "gate.yml").write_text(WORKFLOW)
    (workflows / "steps.yml").write_text(as_workflow(load(ROOT / "action.yml")))
    (workflows / "manual.yml").write_text(manual_workflow())

    def lint():
        return subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)

    ran = lint()
    assert ran.returncode == 0, ran.stdout + ran.stderr
    # It passes over an action that it cannot find, so see that it found ours.
    (workflows / "gate.yml").write_text(WORKFLOW.replace("  old: ", "  older: "))
    assert 'input "older" is not defined' in lint().stdout
