"""The commands and links of the manual. Its Python examples run as doctests."""

import re
import shlex
import shutil

import numpy as np
import polars as pl
import pytest
from support import ROOT

SESSIONS = re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
COMMANDS = {
    path.name: [
        line
        for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
        for line in block.splitlines()
        if line.startswith("occamkit ")
    ]
    for path, text in sorted(PAGES.items())
}


@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: session.split("\n")[0][2:40])
def test_the_readme_shows_real_output(session, cli, write):
    demo = "src/occamkit/data/digits_sweep.csv"
    write((ROOT / demo).read_bytes(), demo)
    for step in session.split("$ occamkit ")[1:]:
        command, _, shown = step.partition("\n")
        assert cli(*shlex.split(command)).text == " ".join(shown.split())


@pytest.fixture
def files(write, tmp_path):
    """Small stand-ins for the files that the manual's reader has."""
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.5
    rates = {"label": 0, "old": 0.2, "new": 0.01}
    table = pl.DataFrame({name: truth ^ (rng.random(200) < rate) for name, rate in rates.items()})
    patients = pl.DataFrame({"age": 40 + 20 * truth + rng.integers(25, size=200), "outcome": truth})
    write(table.write_csv(), "predictions.csv")
    write(table.select(pl.exclude("label") == pl.col("label")).write_csv(), "marks.csv")
    write(patients.write_csv(), "patients.csv")
    write("name,cost\nold,1\nnew,3\n", "costs.csv")
    scores = pl.DataFrame({"label": truth, "model": 0.4 * truth + 0.6 * rng.random(200)})
    write(scores.write_csv(), "scores.csv")
    write(table.hstack(patients).drop("label", "outcome").write_csv(), "new.csv")
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(table.iter_slices(100)):
        part.write_parquet(f"parts/part-{number}.parquet")
    logs = ROOT / "tests" / "logs"
    for name, folder in {
        "logs": logs / "lm_eval" / "plain",
        "lm_eval_output": logs / "lm_eval" / "several",
        "inspect_logs": logs / "inspect" / "scorers",
        "examples": ROOT / "examples",
    }.items():
        shutil.copytree(folder, name)
    shutil.copy(logs / "promptfoo" / "plain.json.gz", "promptfoo_results.json")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page, lines in COMMANDS.items() if lines])
def test_the_commands_of_a_page_run(page, cli, files, request):
    for line in COMMANDS[page]:
        words = shlex.split(line.partition(" > ")[0], comments=True)[1:]
        if "--scheduler" in words:
            words[words.index("--scheduler") + 1] = request.getfixturevalue("cluster").address
        ran = cli(*words)
        assert (ran.status, bool(ran.out)) == (0, True), (line, ran.err)


def test_every_link_leads_somewhere():
    def anchors(text):
        titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        return {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}

    broken = []
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or anchor not in anchors(PAGES.get(target, "")):
                broken.append((path.name, file, anchor))
    assert broken == []
