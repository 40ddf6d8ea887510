"""The workflow in the guide to gating, run step by step on a small repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT

EXAMPLE = ROOT / "examples" / "gate"


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("git") and shutil.which("bash")), reason="needs git and bash")
@pytest.mark.parametrize(("threshold", "verdict"), [(0.505, "Passed"), (0.7, "Failed")])
def test_the_workflow_gates_a_pull_request(threshold, verdict, tmp_path):
    repository, temp, tools = (tmp_path / name for name in ("repository", "temp", "tools"))
    for folder in repository, temp, tools:
        folder.mkdir()
    # occamkit is installed already, so pip has only to find its file.
    (tools / "pip").write_text('#!/bin/sh\ntest -f "$3"\n')
    (tools / "pip").chmod(0o755)
    path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "RUNNER_TEMP": str(temp), "BASE": "HEAD~"}
    env["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary")

    def shell(script):
        return subprocess.run(["bash", "-e", "-c", script], cwd=repository, env=env).returncode

    source = (EXAMPLE / "evaluate.py").read_text()
    commit = "git add . && git -c user.name=test -c user.email=test@example.org commit -qm change"
    assert shell("git init -q && touch requirements.txt") == 0
    for text in source, source.replace("THRESHOLD = 0.5 ", f"THRESHOLD = {threshold} "):
        (repository / "evaluate.py").write_text(text)
        assert shell(commit) == 0

    failed = []
    for step in yaml.safe_load((EXAMPLE / "workflow.yml").read_text())["jobs"]["gate"]["steps"]:
        if "run" in step and ("if" in step or not failed) and shell(step["run"]):
            failed.append(step["name"])
    assert failed == ([] if verdict == "Passed" else ["Compare"])
    assert verdict in (tmp_path / "summary").read_text("utf-8").splitlines()[0]
    assert ",broken," in (temp / "changes.csv").read_text()
