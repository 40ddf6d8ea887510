"""The figures of the lab's votes and studies, by the commands that a user would run."""

import subprocess
from functools import partial

from benchmarks.harness import OCCAMKIT, report, seconds
from occamkit import lab
from occamkit.lab.evidence import Bench
from occamkit.lab.paper import CLAIMS

VOTES = "--rules bayes,gibbs,safe"
COMMANDS = [
    *(f"run {name} {VOTES} --rows 100 --trials 400" for name in ("talk", "tilted")),
    *(f"run {name} {VOTES} --rows 10000 --trials 20" for name in ("talk", "tilted")),
    f"run well-specified {VOTES} --rows 30 --trials 400",
    "leaf-noise --rows 4000 --trials 20",
    "leaf-noise --rows 4000 --trials 20 --variant hidden",
    "intervals --rows 500,2000,4000 --trials 200",
    "regression --rows 25,100,250 --trials 200",
    "scores --rows 1000",
    "scores --rows 3000 --trials 30 --bad-error 0.39 --spread 1",
]


def run():
    for command in COMMANDS:
        print(f"\n$ occamkit lab {command}", flush=True)
        subprocess.run([*OCCAMKIT, "lab", *command.split()], check=True)
    for claim in CLAIMS:
        if claim.key in ("refined-codes", "scores-threshold"):
            for check in claim.experiment(Bench(quick=False, seed=0)).checks:
                report(
                    check.what, check.measured, detail=f"± {check.se:.2g} ({check.predicted:.4g})"
                )
    trial = partial(lab.run, "talk", 10**6, 1, jobs=1)
    usual, *votes = seconds(trial, *(partial(trial, rules=r) for r in ("gibbs", "safe")), repeats=2)
    for rule, time in zip(("gibbs", "safe"), votes, strict=True):
        report(f"a trial of {rule} at 1,000,000 rows, times the default rules", time / usual)
