import dataclasses
import json

import pytest
from browser import inspect_page
from support import ROOT

from occamkit.lab import paper
from occamkit.lab.evidence import Check, Evidence


@pytest.mark.slow
def test_every_claim_agrees_and_the_page_shows_it(cli, tmp_path):
    claims = cli("lab", "paper", "--quick", "--out", tmp_path, "--json").json["claims"]
    assert [claim for claim in claims if not claim["agrees"]] == []
    for width in 1000, 400:
        page = inspect_page(tmp_path / "index.html", width)
        assert f"{len(claims)} of {len(claims)} agree" in page["text"]
        assert all(claim.statement in page["text"] for claim in paper.CLAIMS)
        assert len(page["figures"]) >= 7


@pytest.mark.parametrize(
    ("relation", "measured", "agrees"),
    [
        ("about", 0.35, True),
        ("about", 0.36, False),
        ("about", 0.24, False),
        ("at most", 0.1, True),
        ("at most", 0.36, False),
        ("at least", 0.9, True),
        ("at least", 0.24, False),
    ],
)
def test_verdicts_are_computed(relation, measured, agrees):
    assert Check("", 0.3, measured, 0.01, relation, tolerance=0.015).agrees == agrees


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
    write(json.dumps({"format": "occamkit.experiment/2"}), "out/experiments/talk.full.seed0.json")
    assert cli("lab", "paper", "--out", "out").refused("newer occamkit")


def test_a_stored_experiment_of_format_1_opens():
    evidence = paper.read_experiment(ROOT / "tests" / "stored" / "experiment-1.json", {})
    assert evidence.checks[0].predicted == 0.69
    assert evidence.chart.series[0].label == "bayes"
