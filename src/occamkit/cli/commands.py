"""Every command: where it lives, its examples, and the flags that most people need."""

import click

from occamkit.cli.loading import Commands, Entry
from occamkit.version import __version__

_TABLE = "--label --cells --group --by --scale --positive --ignore"
_STUDY = "--rows 20,50 --trials 5"

_LAB = {
    "run": Entry(
        "lab.problem",
        ["talk --rows 100,1000 --trials 100 --rules mdl,bayes,orb"],
        "--good-error --bad-error --classifiers --prior --plot --seed",
    ),
    "export": Entry(
        "lab.problem",
        ["talk --rows 1000 --out trial"],
        "--good-error --bad-error --classifiers --prior --seed",
    ),
    "paper": Entry("lab.paper", ["--only example-1 --out paper"]),
    "family": Entry(
        "lab.family",
        [f"predictions.csv {_STUDY}"],
        "--label --cells --ignore --prior --plot --seed",
    ),
    "intervals": Entry("lab.studies", [f"{_STUDY} --intervals 4"]),
    "regression": Entry("lab.studies", [f"{_STUDY} --covariates 10"]),
    "scores": Entry("lab.studies", [_STUDY]),
    "leaf-noise": Entry("lab.studies", [_STUDY]),
}

_COMMANDS: dict[str, Entry | Commands] = {
    "select": Entry(
        "select",
        [
            "predictions.csv",
            "marks.csv --cells marks --baseline old --html report.html",
            'predictions.csv --positive 1 --require "recall>=0.9"',
        ],
        f"{_TABLE} --scores --cost --delta --certify-on",
    ),
    "compare": Entry(
        "compare",
        ["predictions.csv --old old --new new --margin 0.02"],
        f"{_TABLE} --each --fail-on --changes --markdown --delta",
    ),
    "label": Entry(
        "label",
        [
            "answers.csv --old old --new new --out gate.csv",
            "answers.csv --budget 100 --out pick.csv",
        ],
        "--id --cells --group --scale --ignore --delta",
    ),
    "race": Entry(
        "race",
        ["--replay predictions.csv", "entries.py --budget 2000 --journal race.db"],
        "--baseline --graded --timeout --rate --delta",
    ),
    "route": Entry(
        "route",
        ["log.csv --cheap small --confidence sure --dear large"],
        f"{_TABLE} --cost --delta",
    ),
    "watch": Entry(
        "watch",
        ['log.csv --candidates large --require "accuracy>=0.9"'],
        f"{_TABLE} --labels --candidates --delta",
    ),
    "plan": Entry("plan", ["--margin 0.02 --error 0.1 --tried 100", "--differ 0.05 --rows 1000"]),
    "vote": Entry(
        "vote",
        ["predictions.csv", "predictions.csv --on answers.csv > votes.csv"],
        "--label --scores --positive --ignore --delta --certify-on",
    ),
    "fit": Entry(
        "fit",
        [
            "patients.csv --label outcome --depth 2 --out model.json",
            "patients.csv --label outcome --model scorecard --terms 5",
        ],
        "--terms --monotone --group --time --ignore --categorical --class-weight --delta",
    ),
    "predict": Entry("model", ["model.json new.csv --proba > predicted.csv"]),
    "verify": Entry("verify", ["model.json patients.csv"], "--group"),
    "sql": Entry("model", ["model.json --dialect postgres"]),
    "demo": Entry("demo", ["--explain"]),
    "lab": Commands(_LAB, name="lab", help="Watch Bayes and MDL overfit, as the paper proves."),
}

_ABOUT = """Pick the best of many classifiers and certify its true error.

Exit status: 0 done, 1 a requested check failed, 2 bad input or a failed write.
"""

app = Commands(
    _COMMANDS,
    help=_ABOUT,
    epilog="Try 'occamkit demo'. Each command's --help has an example.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(__version__, message="occamkit %(version)s", help="Show the version.")(app)
