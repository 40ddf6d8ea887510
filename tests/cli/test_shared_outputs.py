"""No output holds an absolute path or an address, or gives GitHub Actions a command."""

import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import predictions
from support import ROOT

import occamkit

TABLE = predictions(200).with_row_index("id")
WRITTEN = "--html {d}/page.html --markdown {d}/summary.md"


@pytest.fixture
def folder(tmp_path, write):
    """Its tables have a row without a label and a stray answer, so that warnings name them."""
    untidy = TABLE.with_columns(
        TABLE["label"].clone().scatter(3, None), TABLE["m1"].clone().scatter(5, "eggs")
    )
    for name in "a/x", "b/x", "parts":
        (tmp_path / name).mkdir(parents=True)
    write(untidy.write_csv(), "t.csv")
    write(untidy.with_columns(pl.col("id") + 500).reverse().head(150).write_csv(), "fresh.csv")
    write(untidy.drop("m1").rename({"m0": "prediction"}).write_csv(), "a/x/r.csv")
    write(untidy.drop("m0").rename({"m1": "prediction"}).write_csv(), "b/x/r.csv")
    for n, part in enumerate(untidy.iter_slices(100)):
        write(part.write_csv(), f"parts/part-{n}.csv")
    write("name,bits\nm0,1\nm1,1\n", "bits.csv")
    write("name,cost\nm0,1\nm1,2\n", "costs.csv")
    shutil.copytree(ROOT / "tests" / "logs" / "lm_eval" / "plain", tmp_path / "logs")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        f"select {{d}}/t.csv --cost {{d}}/costs.csv {WRITTEN}",
        f"select {{d}}/t.csv --bits={{d}}/bits.csv --certify-on {{d}}/fresh.csv {WRITTEN}",
        f"select {{d}}/parts --stream {WRITTEN}",
        f"select {{d}}/logs {WRITTEN}",
        f"select a/x/r.csv {{d}}/b/x/r.csv {WRITTEN}",
        f"compare {{d}}/b/x/r.csv {{d}}/a/x/r.csv --fail-on worse --changes {{d}}/changes.md "
        f"{WRITTEN}",
        "vote {d}/t.csv --certify-on {d}/fresh.csv",
        "fit {d}/t.csv --depth 1 --out {d}/model.json --html {d}/page.html",
        "lab family {d}/t.csv --rows 20 --trials 2 --jobs 1 --plot {d}/plot.svg",
    ],
)
def test_no_output_holds_an_absolute_path(line, folder, cli):
    ran = cli(*(word.format(d=folder) for word in line.split()), "--json")
    written = [
        path for path in folder.iterdir() if path.suffix in (".html", ".md", ".json", ".svg")
    ]
    assert ran.json
    for text in ran.out, *(path.read_text("utf-8") for path in written):
        assert folder.name not in text.replace("&#95;", "_")


def test_nor_does_a_notebooks_view(folder):
    found = occamkit.select(
        folder / "t.csv", bits=str(folder / "bits.csv"), certify_on=[folder / "fresh.csv"]
    )
    gain = occamkit.compare(folder / "a/x/r.csv", folder / "b/x/r.csv")
    assert "t.csv" in found._repr_html_()
    assert folder.name not in found._repr_html_() + gain._repr_html_()


@pytest.mark.slow
def test_a_page_hides_the_scheduler(folder, cli, cluster):
    assert cli("select", "parts", "--scheduler", cluster.address, "--html", "page.html").status == 0
    assert cluster.address not in Path("page.html").read_text("utf-8")


COMMAND = "::error::x " * 12 + "##[error]\n::stop"


@pytest.mark.parametrize(
    "line",
    [
        "select t.csv --all",
        "select t.csv --json",
        "select t.csv --baseline nobody",
        "compare t.csv --old m0 --new NAME",
        "race --replay t.csv",
        "vote t.csv",
        "fit t.csv --depth 1",
        "predict model.json t.csv",
        "sql model.json --dialect sqlite",
    ],
)
def test_no_line_is_a_command_to_github_actions(line, cli, write):
    table = predictions(200, classes=["::warning::a\n::a", "::b"]).rename({"m1": COMMAND})
    write(table.write_csv(), "t.csv")
    cli("fit", "t.csv", "--depth", 1, "--ignore", COMMAND, "--out", "model.json")
    ran = cli(*(COMMAND if word == "NAME" else word for word in line.split()))
    assert "::" in ran.out + ran.err
    assert not re.search(r"(?m)^\s*::|##\[", ran.out + ran.err)


def test_nor_is_a_line_of_a_printed_result():
    right = np.arange(60) % 5 > 0
    for found in (
        occamkit.select({COMMAND: right}, cells="marks"),
        occamkit.race([COMMAND], range(60), lambda _, row: right[row]),
    ):
        assert "::error" in str(found)
        assert not re.search(r"(?m)^\s*::|##\[", str(found))
