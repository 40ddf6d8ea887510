"""The relatives of two-part MDL that section 7 names."""

from occamkit.lab.chart import learning_chart
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of
from occamkit.lab.problems import problem
from occamkit.theory import entropy

_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000)


def refined_codes(bench: Bench) -> Evidence:
    talk = bench.run("talk", _SIZES, effort=0.3, rules=["nml", "mml", "mdl", "orb"])
    other = bench.run("theorem-2a", 100_000, effort=0.5, rules=["nml", "mml"])
    checks = [
        check_of(curves, rule, curves.bad_error, where=where)
        for where, curves in (("talk", talk), ("theorem-2a", other))
        for rule in ("nml", "mml")
    ]
    edge = bench.threshold(lambda bad: problem("theorem-2a", bad_error=bad), 0.3, 0.42, "mml")
    what = "The bad error above which mml is no longer fooled, at μ = 0.2"
    checks.append(Check(what, entropy(0.2) / 2, edge, tolerance=0.006, rival=0.2))
    return Evidence(checks, learning_chart(talk, "Finer codes are fooled alike"))


def modified_codes(bench: Bench) -> Evidence:
    rules = ["barron", "yamanishi"]
    talk = bench.run("talk", _SIZES, effort=0.3, rules=[*rules, "orb", "mdl"])
    checks = [check_of(talk, rule, 0.2, where="talk") for rule in rules]
    for name in "theorem-2a", "theorem-2b", "tilted":
        curves = bench.run(name, 10_000, effort=0.1, rules=rules)
        checks += [check_of(curves, rule, 0.2, where=name) for rule in rules]
    return Evidence(checks, learning_chart(talk, "Charging by the loss cures MDL"))


CLAIMS = (
    Claim(
        "refined-codes",
        "§7.1.1 and §7.1.5, left open",
        "One-part MDL and MML are fooled too",
        "The rule nml codes the labels in one part, by normalised maximum likelihood. The rule mml "
        "is Wallace and Freeman's minimum message length, which states the noise rate only as "
        "precisely as pays. The paper suspects that neither helps. They change each description "
        "by a few bits, where luck gains some bits on every row, so we predict that they fail just "
        "where mdl does. Strict MML is not tested.",
        refined_codes,
        "run talk --rules nml,mml,mdl,orb",
        ours=True,
    ),
    Claim(
        "modified-codes",
        "§7, related work",
        "Barron's and Yamanishi's rules are not fooled",
        "Both drop the noise model, and add a charge for the bits to the error itself. Barron "
        "charges the square root of the bits per row. Yamanishi charges in proportion to the bits, "
        "at a price in mistakes that rises with the rows.",
        modified_codes,
        "run talk --rules barron,yamanishi,mdl,orb",
        ours=True,
    ),
)
