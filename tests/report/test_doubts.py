"""Evidence against a certificate comes first, wherever the certificate is shown."""

import re
from pathlib import Path

import pytest

from occamkit import select

# Every third label is NA, which may be North America.
TABLE = "label,a,b\n" + "EU,EU,AS\nAS,AS,AS\nNA,EU,AS\nEU,AS,EU\n" * 6


@pytest.mark.parametrize("command", ["select", "vote", "fit"])
def test_a_serious_warning_stands_above_the_verdict(command, cli, write):
    text = cli(command, write(TABLE)).text
    assert text.index("Serious warning (unlabelled)") < text.index("In doubt:")
    assert "Certified" not in text
    assert cli(command, "table.csv", "--json").json["warnings"][0]["serious"]
    text = cli(command, "table.csv", "--accept", "unlabelled").text
    assert ("Certified:" in text, "doubt" in text, "You accepted this" in text) == (
        True,
        False,
        True,
    )
    assert "rows labelled 'NA' were rightly skipped" in text


@pytest.mark.parametrize("view", ["select", "fit", "notebook"])
def test_pages_say_so_too(view, cli, write):
    if view == "notebook":
        page = select(write(TABLE))._repr_html_()
    else:
        cli(view, write(TABLE), "--html", "page.html")
        page = Path("page.html").read_text("utf-8")
    assert page.index("Serious warning") < page.index("<h1>") < page.index(">In doubt<")
    assert not re.search(">Certified<", page)


def test_verify_repeats_the_doubt(cli, write):
    cli("fit", write(TABLE), "--out", "model.json")
    ran = cli("verify", "model.json", "table.csv")
    assert (ran.status, "Recomputed, but in doubt" in ran.out, "'NA'" in ran.out) == (0, True, True)


def test_the_gate_fails_until_the_warning_is_accepted(cli, write):
    gate = "select", write(TABLE), "--require-below", 0.9
    ran = cli(*gate)
    assert (ran.status, "--accept unlabelled" in ran.err) == (1, True)
    assert (
        cli(*gate, "--accept", "other").status,
        cli(*gate, "--accept", "unlabelled").status,
    ) == (1, 0)
