"""Runs ``occamkit compare`` for action.yml, and reports to GitHub Actions.

Its one argument is a folder for the files that it writes. The inputs are in the environment.
"""

import html
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from occamkit.errors import OccamError
from occamkit.report.markdown import Part, document, message
from occamkit.report.words import inert, printable

OPTIONS = ("margin", "most-broken", "fail-on", "measure", "metric", "scale")
STREAMING = {"--stream", "--scheduler"}  # A stream keeps no rows, so it has no changes to write.
NO_VERDICT = 2


class Outcome(NamedTuple):
    """The step's exit status, the verdict if there is one, and the summary in Markdown."""

    status: int
    verdict: str
    summary: str


def compare_arguments(environment: Mapping[str, str], summary: Path, changes: Path) -> list[str]:
    """The words after ``occamkit compare``. An input that is left empty passes nothing on."""

    def given(name: str) -> str:
        return environment.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()

    paths = []
    for name in "old", "new":
        path = given(name)
        if not path:
            raise OccamError(f"The input '{name}' is empty. Give the path of the {name} results.")
        paths.append(f"./{path}" if path.startswith("-") else path)

    try:
        further = shlex.split(given("arguments"))
    except ValueError as error:
        raise OccamError(f"The input 'arguments' cannot be split into words: {error}.") from None
    further_flags = {word.partition("=")[0] for word in further}

    flags = ["--json", f"--markdown={summary}"]
    if not further_flags & STREAMING:
        flags.append(f"--changes={changes}")
    for flag, output in ("--markdown", "summary"), ("--changes", "changes"):
        if flag in further_flags:
            raise OccamError(f"Take {flag} out of 'arguments'. The output '{output}' is that file.")
    for name in filter(given, OPTIONS):
        if f"--{name}" in further_flags:
            raise OccamError(f"Give either the input '{name}', or --{name} in 'arguments'.")
        flags.append(f"--{name}={given(name)}")
    return [*paths, *flags, *further]


def compare(summary: Path, changes: Path) -> Outcome:
    try:
        arguments = compare_arguments(os.environ, summary, changes)
    except OccamError as error:
        return without_verdict(f"Error: {error}")
    ran = subprocess.run(
        [sys.executable, "-I", "-X", "utf8", "-m", "occamkit", "compare", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
    )
    # The status alone is no verdict: a crash also exits with 1, and --help with 0.
    if ran.returncode not in (0, 1) or not summary.exists():
        silent = f"occamkit ended with exit status {ran.returncode}, and compared nothing."
        return without_verdict(ran.stderr.strip() or silent)
    for line in ran.stderr.splitlines():
        log(line)
    return Outcome(ran.returncode, json.loads(ran.stdout)["verdict"], summary.read_text("utf-8"))


def without_verdict(said: str) -> Outcome:
    opening = ["### ❌ Failed: occamkit gave no verdict.", ""]
    lines = [f"{message(line.strip())}\n" for line in said.splitlines() if line.strip()]
    closing = ["A flag that has no input of its own goes in the action's `arguments`.", ""]
    return Outcome(NO_VERDICT, "", document([Part(opening, lines, closing)]))


def log(line: str) -> None:
    print(inert(printable(line)))


def without_markup(line: str) -> str:
    """A line of a summary as plain text. Users' text is escaped in it, so it loses nothing."""
    return html.unescape(re.sub(r"<[^>]*>|\*|^### ", "", line))


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def main(folder: Path) -> int:
    summary, changes = folder / "summary.md", folder / "changes.csv"
    outcome = compare(summary, changes)
    summary.write_text(outcome.summary, "utf-8")
    append("GITHUB_STEP_SUMMARY", outcome.summary)
    for line in outcome.summary.splitlines():
        log(without_markup(line))
    # None of these holds a user's text, in which a line break would start another output.
    outputs = {
        "verdict": outcome.verdict,
        "passed": json.dumps(outcome.status == 0),
        "changes": changes if changes.exists() else "",
        "summary": summary,
    }
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    return outcome.status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
