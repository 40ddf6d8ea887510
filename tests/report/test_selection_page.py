import hashlib

import numpy as np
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
    assert (
        f"Its true error is at most {np.ceil(upper * 1e4) / 100:.2f}% with 95% confidence" in text
    )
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
