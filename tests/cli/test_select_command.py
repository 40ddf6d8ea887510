import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import occamkit

GOOD = "id,label,a,b\n1,cat,cat,dog\n2,dog,dog,dog\n3,cat,dog,dog\n4,dog,dog,cat\n"


def test_json_has_the_promised_keys(cli, write):
    found = cli("select", write(GOOD), "--json").json
    assert found["format"] == "occamkit.selection/1"
    assert [found[key] for key in ("rows", "candidates", "cells")] == [4, 2, "predictions"]
    assert [found[key] for key in ("rule", "prior", "noise")] == ["bound", "uniform", "half"]
    assert found["winner"] == {"name": "a", "mistakes": 1, "error": 0.25, "bits": 1.0}
    assert set(found["certificate"]) >= {"upper", "delta", "method", "rows", "assumes"}
    assert set(found["picks"]) >= {"bound", "orb", "mdl", "map", "smp", "erm"}
    assert set(found["table"][0]) >= {"name", "mistakes", "error", "bits", "upper", "posterior"}
    assert sum(row["posterior"] for row in found["table"]) == pytest.approx(1)


def test_parquet_gives_the_result_of_csv(cli, write):
    pl.read_csv(write(GOOD)).write_parquet("table.parquet")
    results = [cli("select", name, "--json").json for name in ("table.csv", "table.parquet")]
    assert results[0]["table"] == results[1]["table"]


def test_pass_and_fail_are_marks_without_a_flag(cli, write):
    found = cli("select", write("a,b\npass,fail\nfail,fail\n"), "--json").json
    assert (found["cells"], found["winner"]["mistakes"]) == ("marks", 1)


def test_the_screen_rounds_the_bound_up(cli, write):
    upper = cli("select", write(GOOD), "--json").json["certificate"]["upper"]
    assert 0.80587 < upper < 0.80588
    assert (
        "at least 19.41% (error at most 80.59%), with 95% confidence"
        in cli("select", "table.csv").text
    )
    # One row without a mistake gives just over 1 - delta.
    assert "at most 95.01%" in cli("select", write("a\npass\n")).text


@pytest.mark.parametrize(("limit", "status"), [(0.81, 0), (0.8, 1)])
def test_require_below_is_a_gate_on_the_certificate(cli, write, limit, status):
    ran = cli("select", write(GOOD), "--require-below", limit)
    assert ran.status == status
    assert "Winner: a" in ran.text


def test_a_bits_file_is_matched_by_name(cli, write):
    write("name,bits\nb,1\nunused,3\na,2\n", "bits.csv")
    assert cli("select", write(GOOD), "--bits", "bits.csv", "--json").json["winner"]["bits"] == 2


@pytest.mark.parametrize(
    ("content", "flags", "causes"),
    [
        ("", "", ["table.csv", "empty"]),
        ("label,a\n", "", ["table.csv", "no rows"]),
        ("id,label\n1,x\n", "", ["no candidates"]),
        (GOOD, "--label lable", ["'lable'", "Nearest names: 'label'"]),
        ("answer_key,a\ncat,dog\n", "", ["no label column", "--label"]),
        ("label,a,a\nx,x,y\n", "", ["repeats", "'a'"]),
        ("label,a,b\nx,x,y\nx,y\n", "", ["line 3", "2 cells"]),
        ("label,a\nx,x\nx,y,z\n", "", ["line 3", "3 cells"]),
        ("a,b\n0,1\n1,1\n", "", ["--cells marks", "--cells losses", "--label"]),
        ("a,b\nyes,no\nno,no\n", "", ["--cells marks"]),
        ("label,a\n0,1\n1,1\n", "--label label --cells marks", ["cannot be marks"]),
        ("label,truth,a\nx,y,x\n", "", ["'label', 'truth'", "--label"]),
        (GOOD, "--delta 0", ["delta", "between 0 and 1"]),
        (GOOD, "--delta 1", ["delta"]),
        (GOOD, "--delta nan", ["delta"]),
        (GOOD, "--tried 1", ["--tried is 1", "2 candidates"]),
        (GOOD, "--tried 2.5", ["whole number"]),
        (GOOD, "--tried 1e999999999", ["whole number"]),
        (GOOD, "--tried 5 --prior dyadic", ["only with the uniform prior"]),
        (GOOD, "--tried 5 --bits bits.csv", ["only with the uniform prior"]),
        (GOOD, "--rule best", ["'best'", "bound"]),
        (GOOD, "--penalty -1", ["penalty"]),
        (GOOD, "--require-below 20", ["write 0.2"]),
        (GOOD, "--bits absent.csv", ["absent.csv", "No such file"]),
    ],
)
def test_bad_input_gets_one_message(cli, write, content, flags, causes):
    assert cli("select", write(content), *flags.split()).refused(*causes)


@pytest.mark.parametrize(
    ("bits", "cause"),
    [
        ("name,bits\na,0.5\nb,1\n", "Kraft"),
        ("name,bits\na,1\nb,1\nc,1\n", "Kraft"),
        ("name,bits\na,1\n", "no bits for the candidate 'b'"),
        ("name,bits\na,1\nb,many\n", "line 3"),
        ("name,bits\na,1\nb,-2\n", "line 3"),
        ("name,bits\na,2\nb,2\na,3\n", "twice"),
        ("name,length\na,1\nb,1\n", "'name' and 'bits'"),
    ],
)
def test_bad_bits_get_one_message(cli, write, bits, cause):
    ran = cli("select", write(GOOD), "--bits", write(bits, "bits.csv"))
    assert ran.refused("bits.csv", cause)


def test_names_stay_text_on_the_screen(cli, write):
    out = cli("select", write("label,[red]a\x1b[2J\nx,x\n")).out
    assert "\x1b" not in out
    assert "[red]a\\x1b[2J" in out


def test_demo_prints_a_command_that_gives_its_output(cli, monkeypatch):
    monkeypatch.chdir(Path(occamkit.__file__).parents[1])  # A long path would take another line.
    _, command, _, *screen = cli("demo").out.splitlines()
    assert cli(*shlex.split(command)[2:]).out.splitlines() == screen
    assert len(screen) <= 24


def test_select_loads_no_heavy_module(write):
    command = [sys.executable, "-X", "importtime", "-m", "occamkit", "select", write(GOOD)]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "sklearn", "matplotlib", "scipy.stats", "pandas"}
