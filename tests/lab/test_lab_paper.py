import dataclasses
import html
import json
import shlex
import shutil

import pytest
from browser import inspect_page
from support import ROOT

from occamkit.lab import paper
from occamkit.lab.claims.corrections import CORRECTIONS, corrections_of
from occamkit.lab.evidence import Check, Evidence

STORED = ROOT / "tests" / "stored"
CORRECTED = ["theorem-2b", "finite", "proposition-1", "logistic"]
# Opens every table, moves the sliders as a reader would, and looks for what is off the screen.
PROBE = """
all('details').forEach(each => each.open = true);
const slide = (id, value) => {
  page.getElementById(id).value = value;
  page.getElementById(id).dispatchEvent(new Event('input'));
};
const shown = [[4, 4], [4, 6], [12, 6]].map(([error, rows]) => {
  slide('bad-error', error), slide('rows', rows);
  const text = id => page.getElementById(id).textContent;
  const heights = all('.stack').map(stack =>
    [...stack.children].reduce((sum, bar) => sum + bar.offsetHeight, 0));
  const ids = ['bad-error-value', 'rows-value', 'good-total', 'bad-total', 'outcome'];
  return [...ids.map(text), ...heights];
});
const boxes = selector => all(selector).map(node => node.getBoundingClientRect());
return {
  shown,
  formulas: boxes('.formula svg').map(box => box.height),
  off: boxes('.good, .corrected, .plain, .bad, svg, svg text, input, td').filter(box =>
    box.left < 0 || box.right > page.documentElement.clientWidth).length,
};
"""


def assert_the_check_can_fail(stored):
    check = Check(**{key: value for key, value in stored.items() if key != "verdict"})
    effect = abs(check.predicted - check.rival)
    ways = {"about": (-1, 1), "at most": (-1,), "at least": (1,)}[check.relation]
    moved = [dataclasses.replace(check, predicted=check.measured + way * effect) for way in ways]
    false = dataclasses.replace(check, measured=check.rival)
    assert {each.verdict for each in (*moved, false)} == {"disagrees"}, check


@pytest.mark.slow
def test_no_claim_disagrees_each_could_and_the_page_shows_it(cli, tmp_path):
    claims = cli("lab", "paper", "--quick", "--out", tmp_path, "--json").json["claims"]
    theirs = [claim for claim in claims if not claim["ours"]]
    assert [claim for claim in theirs if not claim["agrees"]] == []
    corrected = [claim for claim in claims if claim["corrected"]]
    assert [claim["key"] for claim in corrected] == CORRECTED
    for claim in corrected:
        assert {check["verdict"] for check in claim["as_printed"]} == {"disagrees"}
        assert corrections_of(claim["key"])
    tally = f"{len(theirs) - 4} of {len(theirs)} agree with experiment as printed, 4 only after a"
    checks = [check for claim in claims for check in claim["checks"]]
    verdicts = [check["verdict"] for check in checks]
    assert "disagrees" not in verdicts
    assert verdicts.count("inconclusive") <= 5
    for check in checks:
        if check["verdict"] == "agrees":
            assert_the_check_can_fail(check)

    for width in 1000, 375:
        page = inspect_page(tmp_path / "index.html", width, scripts=1, probe=PROBE)
        assert f"The authors' claims: {tally}" in page["text"]
        assert all(claim.statement in page["text"] for claim in paper.CLAIMS)
        assert all(claim["command"] in page["text"] for claim in claims)
        assert len(page["figures"]) >= 7
        assert page["probed"]["off"] == 0
        assert [12 < height < 70 for height in page["probed"]["formulas"]] == [True] * 11
        settings = [("30%", 1000, "bad"), ("30%", 10_000, "bad"), ("46%", 10_000, "good")]
        for shown, (bad_error, rows, winner) in zip(page["probed"]["shown"], settings, strict=True):
            assert shown[:2] == [bad_error, f"{rows:,}"]
            good, bad = (int(total.replace(",", "")) / rows for total in shown[2:4])
            assert (good, bad) == pytest.approx((0.722, int(bad_error[:2]) / 50), abs=0.03)
            assert shown[4].startswith(f"The {winner} classifier has the shorter description")
            assert shown[5] / shown[6] == pytest.approx(good / bad, rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("command", [claim.command for claim in paper.CLAIMS if claim.command])
def test_the_command_under_a_claim_runs(cli, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    brief = [] if command.startswith("export") else ["--rows", 50, "--trials", 2, "--jobs", 1]
    assert cli("lab", *shlex.split(command), *brief).status == 0


def test_one_claim_can_be_tested_alone(cli, tmp_path):
    found = cli("lab", "paper", "--only", "example-1", "--out", tmp_path)
    assert found.out.startswith("The authors' claims: 1 of 1 agree with experiment.\nOpen")
    assert "<script" not in (tmp_path / "index.html").read_text("utf-8")
    assert cli("lab", "paper", "--only", "exmple-1", "--out", tmp_path).refused("'example-1'")


def test_a_corrected_claim_says_so_and_is_counted_apart(cli, tmp_path):
    run = "lab", "paper", "--only", "proposition-1", "--only", "proposition-2", "--out", tmp_path
    assert cli(*run).out.splitlines()[:2] == [
        "The authors' claims: 1 of 2 agree with experiment as printed, 1 only after a correction.",
        "Only after a correction: The model is a reasonable one (Proposition 1).",
    ]
    page = html.unescape((tmp_path / "index.html").read_text("utf-8"))
    section = page.partition('<section id="proposition-1">')[2].partition("</section>")[0]
    assert "Only after a correction</span></h3>" in section
    assert corrections_of("proposition-1")[0].text in section
    assert "Disagrees" in section.partition("<details")[0]
    assert [each for each in CORRECTIONS if each.text not in page] == []

    stored = cli(*run, "--json").json
    found = [(claim["verdict"], claim["agrees"], claim["corrected"]) for claim in stored["claims"]]
    assert found == [("agrees", True, True), ("agrees", True, False)]
    assert [each["text"] for each in stored["corrections"]] == [each.text for each in CORRECTIONS]


def test_corrections_name_claims_that_exist():
    named = {key for correction in CORRECTIONS for key in correction.claims}
    assert set(CORRECTED) <= named <= {claim.key for claim in paper.CLAIMS}


@pytest.mark.parametrize(
    ("measured", "as_printed", "standing"),
    [(1, 1, "agrees"), (1, 0, "corrected"), (0, 0, "disagrees")],
)
def test_a_correction_counts_only_if_it_is_needed_and_works(measured, as_printed, standing):
    evidence = Evidence([Check("", 1, measured)], as_printed=[Check("", 1, as_printed)])
    assert evidence.standing == standing


@pytest.mark.parametrize(
    ("relation", "measured", "rival", "verdict"),
    [
        ("about", 0.35, 0.2, "agrees"),
        ("about", 0.36, 0.2, "disagrees"),
        ("about", 0.24, 0.2, "disagrees"),
        ("about", float("nan"), 0.2, "disagrees"),
        ("about", 0.25, 0.2, "inconclusive"),
        ("about", 0.35, 0.25, "inconclusive"),
        ("at most", 0.1, 0.5, "agrees"),
        ("at most", 0.36, 0.5, "disagrees"),
        ("at least", 0.9, 0.2, "agrees"),
        ("at least", 0.24, 0.2, "disagrees"),
    ],
)
def test_verdicts_are_computed(relation, measured, rival, verdict):
    assert Check("", 0.3, measured, 0.01, relation, 0.015, rival=rival).verdict == verdict


@pytest.mark.parametrize("rival", [0.2, None])
def test_room_as_large_as_the_claim_is_inconclusive(rival):
    loose = Check("", 0.352, 0.5675, 0.1225, "at least", 0.005, rival=rival)
    assert Evidence([Check("", 1, 1), loose]).verdict == "inconclusive"
    assert Evidence([Check("", 1, 0), loose]).verdict == "disagrees"


@pytest.fixture
def calls(monkeypatch):
    """Stands cheap experiments in for the real ones. The third to run is interrupted."""
    calls = []

    def experiment(bench):
        calls.append(bench.seed)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return Evidence([Check("The first is wrong", 0, int(len(calls) == 1))])

    claims = [dataclasses.replace(claim, experiment=experiment) for claim in paper.CLAIMS]
    monkeypatch.setattr(paper, "CLAIMS", claims)
    return calls


def test_an_interrupted_run_resumes(cli, tmp_path, calls):
    stopped = cli("lab", "paper", "--out", tmp_path)
    assert (stopped.status, "2 of" in stopped.err) == (130, True)
    finished = cli("lab", "paper", "--out", tmp_path)
    assert len(calls) == len(paper.CLAIMS) + 1
    assert f"Disagrees: {paper.CLAIMS[0].title}" in finished.out
    assert "Disagrees" in (tmp_path / "index.html").read_text("utf-8")

    (tmp_path / "experiments" / "talk.full.seed0.json").write_text('{"format": "occ')
    cli("lab", "paper", "--out", tmp_path)
    assert len(calls) == len(paper.CLAIMS) + 2
    cli("lab", "paper", "--out", tmp_path, "--seed", 1)
    assert calls.count(1) == len(paper.CLAIMS)


def test_a_newer_stored_experiment_is_not_overwritten(cli, write, calls):
    write(json.dumps({"format": "occamkit.experiment/3"}), "out/experiments/talk.full.seed0.json")
    assert cli("lab", "paper", "--out", "out").refused("newer occamkit")


def test_a_stored_experiment_of_format_1_opens():
    evidence = paper.read_experiment(STORED / "experiment-1.json", {})
    assert evidence.checks[0].predicted == 0.69
    assert evidence.chart.series[0].label == "bayes"
    assert evidence.verdict == "agrees"


def test_a_stored_experiment_of_format_2_opens():
    evidence = paper.read_experiment(STORED / "experiment-2.json", {})
    assert (evidence.checks[0].rival, evidence.verdict) == (0, "agrees")
    assert (evidence.duels[0].bad_error, evidence.duels[0].rows) == (0.22, 10)


def test_format_1_is_resumed_unless_its_experiment_has_changed(cli, tmp_path, calls, monkeypatch):
    monkeypatch.setattr(paper, "__version__", "0.1.0")
    (folder := tmp_path / "experiments").mkdir()
    for key in "tilted", "theorem-3":
        shutil.copy(STORED / "experiment-1.json", folder / f"{key}.quick.seed0.json")
    only = "--only", "tilted", "--only", "theorem-3"
    assert "Reused 1 finished" in cli("lab", "paper", "--quick", *only, "--out", tmp_path).err
    assert len(calls) == 1
    assert len(list(folder.iterdir())) == 3
