import subprocess
import sys

import pytest

LOADED = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from occamkit.__main__ import main
main()
"""
HEAVY = {"scipy", "numba", "matplotlib", "sklearn", "jinja2", "joblib"}
NOT_FOR_A_CSV_FILE = {
    "filelock",
    "msgspec",
    "xml",
    "chardet",
    "occamkit.cli.fit",
    "occamkit.cli.lab",
    "occamkit.jobs.race",
    "occamkit.models",
    "occamkit.reading.exports",
    "occamkit.reading.logs.inspect_ai",
    "occamkit.reading.logs.lm_eval_files",
    "occamkit.reading.logs.promptfoo",
    "occamkit.reading.sheets",
    "occamkit.reading.stream.plan",
    "occamkit.workers",
}


def loaded_by(*arguments):
    command = [sys.executable, "-c", LOADED, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_help_loads_no_heavy_library():
    loaded = loaded_by("select", "--help")
    assert "occamkit.cli.select" in loaded
    assert loaded & {"polars", *HEAVY} == set()


def test_a_plain_select_loads_only_what_it_needs(write):
    rows = "".join(f"{n % 2},{n % 3 % 2},{n % 5 % 2}\n" for n in range(60))
    loaded = loaded_by("select", write(f"label,a,b\n{rows}"))
    assert "occamkit.jobs.select.estimate" in loaded
    assert loaded & (HEAVY | NOT_FOR_A_CSV_FILE) == set()


@pytest.mark.slow
def test_a_file_that_a_users_script_leaves_open_is_still_saved(write):
    script = """
candidates, rows, log = {"a": 1, "b": 2}, range(20), open("calls.txt", "w")
def evaluate(candidate, row):
    log.write("x")
    return row % candidate == 0
"""
    calls = write("", "calls.txt")
    loaded_by("race", write(script, "entries.py"))
    assert len(calls.read_text("utf-8")) >= 20
