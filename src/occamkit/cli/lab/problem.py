"""``occamkit lab run`` and ``export``: the paper's problem."""

import shlex
from typing import Annotated, Any

from occamkit.cli.flags import Argument, Json, flags_of, takes
from occamkit.cli.lab.shared import (
    Folder,
    Plot,
    Rules,
    Sizes,
    check_plot,
    draw,
    parse_rules,
    parse_sizes,
)
from occamkit.cli.output import progress_bar, say, show, show_json
from occamkit.keywords import Cores, Delta, Flag, Heading, Scheduler, Seed
from occamkit.report.words import printable

_NAMES = "talk, theorem-2a, theorem-2b, heteroskedastic, tilted or well-specified."
_TRIALS = "Samples per size.  [default: 2000, fewer if large]"
_VIEWS = "predictions, or a finite sample: features, experts, real."
_Chance = float | None


def _setting(
    problem: Annotated[str, Argument("[PROBLEM]", _NAMES)] = "talk",
    good_error: Annotated[
        _Chance, Flag("The good classifier's true error.", "MU", under=Heading.PROBLEM)
    ] = None,
    bad_error: Annotated[
        _Chance, Flag("The bad classifiers' true error.", "MU2", under=Heading.PROBLEM)
    ] = None,
    p_hard: Annotated[
        _Chance, Flag("The chance that a row is hard.", "P", under=Heading.PROBLEM)
    ] = None,
    q: Annotated[
        _Chance, Flag("A bad one's error on hard rows.", "P", under=Heading.PROBLEM)
    ] = None,
    eta: Annotated[
        _Chance, Flag("The bad ones' shared error on easy rows.", "P", under=Heading.PROBLEM)
    ] = None,
    a_hard: Annotated[
        _Chance, Flag("The good one's error on hard rows.", "P", under=Heading.PROBLEM)
    ] = None,
    a_easy: Annotated[
        _Chance, Flag("The good one's error on easy rows.", "P", under=Heading.PROBLEM)
    ] = None,
    prior: Annotated[
        str, Flag("rissanen, dyadic, power:D or uniform.", "NAME", under=Heading.THEORY)
    ] = "rissanen",
    classifiers: Annotated[
        str | None, Flag("A finite family, such as 1000 or 2^600.", "N", under=Heading.PROBLEM)
    ] = None,
    good_prior: Annotated[
        _Chance, Flag("The good one's prior mass.", "P", under=Heading.THEORY)
    ] = None,
    seed: Seed = 0,
) -> dict[str, Any]:
    """The keywords that ``lab.run`` and ``lab.export`` share, from their flags."""
    from occamkit import lab

    chances = {"p_hard": p_hard, "q": q, "eta": eta, "a_hard": a_hard, "a_easy": a_easy}
    given = {name: chance for name, chance in chances.items() if chance is not None}
    made = lab.problem(problem, good_error=good_error, bad_error=bad_error, **given)
    family = {"prior": prior, "classifiers": classifiers, "good_prior": good_prior}
    return {"problem": made, **family, "seed": seed}


@takes(after=flags_of(_setting))
def run(
    rows: Sizes = "10,100,1000,10000",
    trials: Annotated[int | None, Flag(_TRIALS, "N")] = None,
    rules: Rules = None,
    noise: Annotated[
        str | None, Flag("As in select.  [default: the problem's]", "NAME", under=Heading.THEORY)
    ] = None,
    penalty: Annotated[
        str, Flag("A number, or sqrt for √rows.", "LAMBDA", under=Heading.THEORY)
    ] = "1",
    delta: Delta = 0.05,
    plot: Plot = None,
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Simulate the rules over infinitely many classifiers."""
    from occamkit import lab
    from occamkit.lab.chart import learning_chart
    from occamkit.report.curves import curves_screen

    check_plot(plot)
    with progress_bar("Simulating") as progress:
        curves = lab.run(
            **_setting(**given),
            rows=parse_sizes(rows),
            trials=trials,
            rules=parse_rules(rules),
            noise=noise,
            penalty=penalty,
            delta=delta,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        show_json(curves.to_dict())
    else:
        show(curves_screen(curves))
    if plot:
        draw(learning_chart(curves), plot)


@takes(after=flags_of(_setting))
def export(
    out: Folder,
    rows: Annotated[int, Flag("The sample size.", "M")] = 1000,
    view: Annotated[str, Flag(_VIEWS, "NAME")] = "predictions",
    as_json: Json = False,
    **given: Any,
) -> None:
    """Write one trial as an ordinary table, with its bits."""
    from occamkit import lab

    table, bits = lab.export(rows=rows, out=out, view=view, **_setting(**given))
    command = None
    if view in ("predictions", "features"):
        command = shlex.join(["occamkit", "select", str(table), "--bits", str(bits)])
    if as_json:
        paths = {"table_file": str(table), "bits_file": str(bits)}
        show_json({"format": "occamkit.export/1", **paths, "command": command})
    tell = say if as_json else lambda line: print(printable(line))
    tell(f"Wrote {table} and {bits}.")
    if view == "predictions":
        tell("Its columns were chosen by their mistakes: without --bits, a certificate is false.")
    if command:
        tell(f"Next: {command}")
