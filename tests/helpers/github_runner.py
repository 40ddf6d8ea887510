"""Runs the steps of a workflow or a composite action as GitHub would, with no network.

Scripts run as they are written. GitHub's own actions have stand-ins, and so has pip.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml
from support import ROOT

# It makes real environments, but gives them the pip below.
PYTHON = """#!/bin/bash
case " $* " in
  *" -m venv "*)
    "{python}" "$@" --without-pip && cp "{pip}" "${{@: -1}}"/lib/python*/site-packages ;;
  *) exec "{python}" "$@" ;;
esac
"""

# It installs a project as an editable install does: by naming its src folder in a .pth file.
PIP = """
import sys
from pathlib import Path

assert sys.argv[1] == "install"
if sys.argv[-2] == "-r":
    project = Path(sys.argv[-1]).read_text().removeprefix("-e ").strip()
    dependencies = []
else:
    project = sys.argv[-1]
    dependencies = {dependencies!r}
source = Path(project, "src").resolve(strict=True)
Path(__file__).with_name("project.pth").write_text("\\n".join([str(source), *dependencies]))
"""


def git(folder, *words):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *settings, "-C", folder, *words]
    return subprocess.check_output(command, env=env, text=True).strip()


def load(path):
    return yaml.safe_load(path.read_text("utf-8"))


def put_action(folder):
    """What the action needs of a clone of occamkit."""
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", folder)
    for name in "action", "src":
        (folder / name).symlink_to(ROOT / name)


def filled(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context.get(found[1], ""), str(text))


@dataclass
class Step:
    status: int
    outputs: dict


class Runner:
    """One job. ``origin`` is the repository, whose HEAD is the commit that started the job."""

    def __init__(self, folder, origin=None):
        self.origin = origin
        self.workspace, self.temp = folder / "work space", folder / "temp orary"
        self.python = folder / "tools" / "bin" / "python"
        for each in self.workspace, self.temp, self.python.parent:
            each.mkdir(parents=True)
        pip = folder / "tools" / "pip.py"
        pip.write_text(PIP.format(dependencies=[p for p in sys.path if "-packages" in p]))
        self.python.write_text(PYTHON.format(python=sys.executable, pip=pip))
        self.python.chmod(0o755)
        self.files = {name: folder / name for name in ("GITHUB_ENV", "GITHUB_PATH")}
        self.files["GITHUB_STEP_SUMMARY"] = folder / "summary"
        self.env = {name: str(path) for name, path in self.files.items()}
        self.env |= {"PATH": os.environ["PATH"], "HOME": str(folder), "RUNNER_OS": "Linux"}
        self.env["RUNNER_TEMP"] = str(self.temp)
        self.log = ""
        self.artifacts = {}

    @property
    def summary(self):
        return self.files["GITHUB_STEP_SUMMARY"].read_text("utf-8")

    def steps(self, steps, context=(), env=()):
        """The steps that ran, by their id, or else their name or action."""
        context = {"runner.temp": str(self.temp), **dict(context)}
        ran = {}
        for step in steps:
            if "if" in step:
                wanted = context.get(re.fullmatch(r".* !cancelled\(\) && (\S+) }}", step["if"])[1])
            else:
                wanted = not any(each.status for each in ran.values())
            if wanted:
                key = step.get("id") or step.get("name") or step["uses"]
                ran[key] = self.step(step, context, dict(env))
                context |= {f"steps.{key}.outputs.{k}": v for k, v in ran[key].outputs.items()}
        return ran

    def step(self, step, context, env):
        if "run" in step:
            env |= {name: filled(value, context) for name, value in step.get("env", {}).items()}
            return self.script(filled(step["run"], context), env)
        inputs = {name: filled(value, context) for name, value in step.get("with", {}).items()}
        if step["uses"].startswith("./"):
            return self.action(self.workspace / step["uses"], inputs)
        stand_in = {
            "actions/checkout": self.checkout,
            "actions/setup-python": self.setup_python,
            "actions/upload-artifact": self.upload_artifact,
        }[step["uses"].partition("@")[0]]
        return Step(0, stand_in(inputs) or {})

    def script(self, text, env):
        with tempfile.NamedTemporaryFile("r", encoding="utf-8") as outputs:
            ran = subprocess.run(
                ["bash", "-e", "-c", text],
                cwd=self.workspace,
                env=self.env | env | {"GITHUB_OUTPUT": outputs.name},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            pairs = [line.split("=", 1) for line in outputs.read().splitlines()]
        self.log += ran.stdout
        self.written_outputs = [name for name, _ in pairs]
        return Step(ran.returncode, dict(pairs))

    def action(self, folder, inputs):
        action = load(folder / "action.yml")
        assert set(inputs) <= set(action["inputs"])
        defaults = {name: each.get("default", "") for name, each in action["inputs"].items()}
        context = {f"inputs.{name}": value for name, value in (defaults | inputs).items()}
        ran = self.steps(action["runs"]["steps"], context, {"GITHUB_ACTION_PATH": str(folder)})
        for key, step in ran.items():
            context |= {f"steps.{key}.outputs.{k}": v for k, v in step.outputs.items()}
        outputs = {name: filled(each["value"], context) for name, each in action["outputs"].items()}
        return Step(max(step.status for step in ran.values()), outputs)

    def checkout(self, inputs):
        folder = self.workspace / inputs.get("path", "")
        git(self.workspace, "init", "-q", folder)
        depth = f"--depth={inputs.get('fetch-depth', 1)}"
        git(folder, "fetch", "-q", depth, self.origin.as_uri(), inputs.get("ref") or "HEAD")
        git(folder, "checkout", "-q", "FETCH_HEAD")

    def setup_python(self, inputs):
        if inputs.get("update-environment") != "False":
            self.env["PATH"] = os.pathsep.join([str(self.python.parent), self.env["PATH"]])
        return {"python-path": str(self.python)}

    def upload_artifact(self, inputs):
        self.artifacts[inputs["name"]] = Path(inputs["path"]).read_text("utf-8")
