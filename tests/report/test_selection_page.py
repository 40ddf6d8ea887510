import hashlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from browser import inspect_page

from occamkit import select

NAMES = ["<script>alert(1)</script>", "$x^{$ id='a' 模型", "</svg>" + "w" * 300]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1000, 400])
def test_the_page_gives_the_verdict_and_keeps_names_as_text(cli, write, width):
    rows = "x,x,x,y\nx,x,y,y\ny,y,x,y\n" * 9
    table = write(",".join(["label", *NAMES]) + "\n" + rows)
    write(
        "name,bits\n" + "".join(f"{n},{b}\n" for n, b in zip(NAMES, [9, 1, 2], strict=True)),
        "b.csv",
    )
    arguments = ["select", table, "--bits", "b.csv", "--baseline", NAMES[1], "--html", "page.html"]
    upper = cli(*arguments, "--json").json["certificate"]["upper"]
    text = inspect_page(table.absolute().with_name("page.html"), width)["text"]
    assert f"The winner is {NAMES[0]}" in text
    assert f"(error at most {np.ceil(upper * 1e4) / 100:.2f}%), with 95% confidence" in text
    assert "Mistakes against bits" in text
    assert NAMES[1] in text
    assert hashlib.sha256(table.read_bytes()).hexdigest() in text
    assert "occamkit select table.csv --bits b.csv" in text
    assert "The baseline was named beforehand" in text


@pytest.mark.slow
def test_the_notebook_view_of_ten_thousand_candidates_stays_small(tmp_path):
    table = np.random.default_rng(0).random((200, 10_000)) < np.linspace(0.2, 0.5, 10_000)
    view = select(table, cells="losses", prior="rissanen")._repr_html_()
    assert len(view) < 300_000
    (tmp_path / "view.html").write_text(f'<meta charset="utf-8">{view}', "utf-8")
    page = inspect_page(tmp_path / "view.html")
    assert page["height"] < 2200
    assert "of 10,000 shown" in page["text"]
    assert "occamkit.select(..., prior='rissanen', cells='losses')" in page["text"]


def measured(write):
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(900) < 0.3, "<b>|", "@no")
    columns = {
        name: np.where(rng.random(900) < 0.05 * n * n, "@no", labels)
        for n, name in enumerate(NAMES, 1)
    }
    table = pl.DataFrame({"label": labels, "topic": ["*x*", "<i>", "z"] * 300, **columns})
    costs = write(pl.DataFrame({"name": NAMES, "cost": [30.0, 1.0, 0.01]}).write_csv(), "costs.csv")
    flags = ["--measure", "recall", "--by", "topic", "--require", "recall>=0.6", "--cost", costs]
    return ["select", write(table.write_csv()), *flags]


@pytest.mark.slow
def test_the_page_draws_costs_slices_and_answers_at_the_width_of_a_phone(cli, write):
    assert cli(*measured(write), "--all", "--html", "page.html").status == 0
    page = inspect_page(Path("page.html").absolute(), 360)
    assert f"Passed: {NAMES[1]} is certified to meet recall>=0.6" in page["text"]
    for part in "Cost against recall", "required", "in each slice", "True class", "<b>|", "<i>":
        assert part in page["text"]
    assert (len(page["figures"]), "bits" in page["text"].lower()) == (1, False)


def test_markdown_lists_every_candidate_as_text(cli, write):
    found = cli(*measured(write), "--markdown", "board.md", "--json").json
    text = Path("board.md").read_text("utf-8")
    rows = [line.split(" | ") for line in text.splitlines() if line.startswith("| <code>")]
    assert [len(row) for row in rows] == [7] * 3 + [4] * 3
    assert [row[4].split(" to ")[-1] for row in rows[:3]] == [
        str(r["ranks"][1]) for r in found["table"]
    ]
    assert not any(risky in text for risky in ("<script", "<b>", "@", "$", "</svg"))


def test_bits_and_rules_are_shown_only_if_they_differ_or_are_asked_for(cli, write):
    table = write("a,b\n" + "pass,fail\nfail,pass\npass,pass\n" * 3 + "pass,fail\n")
    plain = cli("select", table)
    assert plain.out.startswith("Winner:    a\nCertified: its true accuracy is at least")
    assert "Unsettled: any of the 2 may be the truly best." in plain.out
    assert not {"Bits", "rules", "Rules:"} & set(plain.text.split())
    assert {"Bits", "rules"} <= set(cli("select", table, "--explain").text.split())
    bits = write("name,bits\na,20\nb,1\n", "own.csv")
    assert {"Bits", "Rules:"} <= set(cli("select", table, "--bits", bits).text.split())
