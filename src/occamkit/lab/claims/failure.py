"""The main result: Bayes and MDL fail, and how badly."""

from collections.abc import Callable

import numpy as np

from occamkit.lab.chart import Chart, Series, learning_chart
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of, share_check
from occamkit.lab.problems import Problem, problem
from occamkit.lab.simulator.batches import Measures, Setup, run_batch, simulate
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.limits import g_sharp
from occamkit.theory import entropy, g
from occamkit.theory.likelihood import entropy_bits
from occamkit.theory.noise import Beta
from occamkit.theory.priors import Dyadic

SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 100_000)
_PICKERS = ("mdl", "map", "smp")
_FOOLABLE = (*_PICKERS, "bayes")
_CONDITION_10 = "half"  # No prior mass on noise rates of a half or more.


def talk(bench: Bench) -> Evidence:
    curves = bench.curve("talk", SIZES if bench.quick else (*SIZES, 10**6))
    checks = [check_of(curves, rule, 0.3) for rule in _FOOLABLE]
    checks += [check_of(curves, rule, 0.2) for rule in ("orb", "bound")]
    return Evidence(checks, learning_chart(curves, "More data makes Bayes and MDL worse"))


def theorem_2a(bench: Bench) -> Evidence:
    edge = entropy(0.2) / 2
    checks = []
    for bad, predicted in (0.35, 0.35), (0.37, 0.2):
        curves = bench.run(problem("theorem-2a", bad_error=bad), 100_000, rules=_PICKERS)
        where = f"bad error {bad}"
        checks += [check_of(curves, rule, predicted, where=where) for rule in _PICKERS]
    bads = [0.2, 0.24, 0.28, 0.32, 0.34, 0.35, 0.36, 0.37, 0.38, 0.4, 0.45]
    series = [Series("limit", [0.2, edge, edge, 0.45], [0.2, edge, 0.2, 0.2], style="theory")]
    for rows in 1000, 30_000:
        problems = [problem("theorem-2a", bad_error=bad) for bad in bads]
        runs = [bench.run(each, rows, bench.drawn_effort, rules=["mdl"]) for each in problems]
        results = [curves.results[0] for curves in runs]
        errors, ses = [r.error or 0 for r in results], [r.error_se or 0 for r in results]
        series.append(Series(f"mdl, {rows:,} rows", bads, errors, ses))
    title = "MDL follows the bad classifiers up to H(μ)/2"
    return Evidence(checks, Chart(title, "Error of the bad classifiers, μ′", "True error", series))


def theorem_2b(bench: Bench) -> Evidence:
    def family(bad: float) -> Problem:
        return problem("theorem-2b", bad_error=bad)

    curves = bench.run("theorem-2b", 100_000, rules=["bayes"], noise=_CONDITION_10)
    edge = bench.threshold(family, 0.2, 0.4, "smp", noise=_CONDITION_10)
    shares = np.linspace(0, 1, 1001)
    printed_g = 0.2 + float(shares[entropy_bits(shares) < entropy(0.2) - 2 * 0.2].max())
    what = "Bad error at which the posterior recovers"
    return Evidence(
        [
            check_of(curves, "bayes", 0.255, where="bad error 0.255", relation="at least"),
            Check(f"{what}, against g(μ)", g(0.2), edge, relation="at least", rival=0.2),
            Check(
                f"{what}, against our sharper value",
                g_sharp(0.2),
                edge,
                tolerance=0.005,
                rival=g(0.2),
            ),
        ],
        as_printed=[
            Check(f"{what}, against g(μ) as printed", printed_g, edge, 0, "at least", rival=0.2)
        ],
    )


def _margin_checks(measures: Measures, rows: int) -> list[Check]:
    return [
        share_check(
            f"Share of samples where {rule} trails orb by over 0.05, at {rows:,} rows",
            1.0,
            measures[rule]["error"] > measures["orb"]["error"] + 0.05,
            tolerance=0.02,
            exact=rule != "bayes",
            rival=0.0,
        )
        for rule in ("bayes", "map", "mdl")
    ]


def _corollary_setup(log2_good_index: float) -> Setup:
    family = Family(Dyadic(), log2_good_index=log2_good_index)
    return Setup(problem("theorem-2a"), family, Beta(), rules=("orb", "bayes", "map", "mdl"))


def corollary_first(bench: Bench) -> Evidence:
    rows = 100_000
    measures = simulate(_corollary_setup(0.0), rows, bench.trials(rows), bench.seed, bench.jobs)
    return Evidence(_margin_checks(measures, rows))


def draw_dyadic_index(rng: np.random.Generator) -> float:
    """``log2`` of an index drawn from the dyadic prior, where ``Pr[block >= a] = 1/(a+1)``."""
    block = int(1 / (1 - rng.random())) - 1
    size = 2 ** min(block, 32)  # In a larger block, finer places make no difference.
    return block + float(np.log2(1 + rng.integers(size) / size))


def corollary_second(bench: Bench) -> Evidence:
    rows = 100_000
    rng = bench.rng()
    draws = [
        run_batch(_corollary_setup(draw_dyadic_index(rng)), rows, 1, (bench.seed, trial))
        for trial in range(2 * bench.trials(rows))
    ]
    measures = {
        rule: {"error": np.concatenate([draw[rule]["error"] for draw in draws])}
        for rule in draws[0]
    }
    return Evidence(_margin_checks(measures, rows))


def figure_1(bench: Bench) -> Evidence:
    def near(mu: float, edge: float) -> float:
        return mu + 0.85 * (edge - mu)

    def tilted(mu: float, error: float) -> Problem:
        return Problem(error, 0.51, 0.0, mu, mu, "half")

    def named(name: str) -> Callable[[float, float], Problem]:
        return lambda mu, error: problem(name, good_error=mu, bad_error=error)

    families = [
        ("H(μ)", entropy, "bayes", "tilted", tilted),
        ("H(μ)/2", lambda mu: entropy(mu) / 2, "mdl", "theorem-2a", named("theorem-2a")),
        ("g(μ)", g, "bayes", "theorem-2b", named("theorem-2b")),
    ]
    grid = np.linspace(1e-6, 0.5 - 1e-6, 100).tolist()
    goods = [0.05, 0.2, 0.35] if bench.quick else [0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4]
    series = [Series("μ: no failure", grid, grid, style="theory")]
    checks = []
    for curve_name, curve, rule, name, make in families:
        points = []
        for mu in goods:
            predicted = near(mu, curve(mu))
            curves = bench.run(make(mu, predicted), 100_000, rules=[rule])
            points.append(check_of(curves, rule, predicted, where=f"{name} with μ = {mu}"))
        checks += points
        errors, ses = [p.measured for p in points], [p.se for p in points]
        series.append(Series(curve_name, grid, [curve(mu) for mu in grid], style="theory"))
        series.append(Series(f"{rule} in {name}", goods, errors, ses, "points"))
    chart = Chart("How large the error can stay", "Best error, μ", "Limiting error", series)
    return Evidence(checks, chart)


def footnote_5(bench: Bench) -> Evidence:
    curves = bench.run("theorem-2a", 100_000, rules=["bayes"], noise=_CONDITION_10)
    return Evidence([check_of(curves, "bayes", 0.35)])


def vote_reaches_entropy(bench: Bench) -> Evidence:
    curves = bench.curve("tilted", SIZES, rules=["bayes", "mdl", "orb"])
    closer = bench.run(problem("tilted", p_hard=0.715, q=0.501), 10**6, rules=["bayes"])
    checks = [
        check_of(curves, "bayes", 0.69, where="69% hard rows"),
        check_of(closer, "bayes", 0.715, where="71.5% hard rows"),
    ]
    return Evidence(
        checks, learning_chart(curves, "The vote is worse than every one of its voters")
    )


CLAIMS = (
    Claim(
        "talk",
        "The talk",
        "More data does not cure it",
        "The good classifier errs 20% of the time and every bad one 30%. Yet map, smp, mdl and "
        "full Bayes end at 30%, while orb and bound end at 20%. The classifier that fools them "
        "changes as the sample grows, but there always is one.",
        talk,
        "run talk --rows 100,1000,10000",
    ),
    Claim(
        "theorem-2a",
        "Theorem 2(a)",
        "The picks fail up to half the entropy",
        "A bad classifier without any mistake costs about 2μ′ bits a row to name. The good one is "
        "cheap to name, but its mistakes cost H(μ) bits a row to list. So map, smp and mdl pick a "
        "bad one when μ′ is below H(μ)/2, which is 0.361 for μ = 0.2, and the good one above it. "
        "That edge belongs to this problem: others fool the rules up to 0.3937.",
        theorem_2a,
        "run theorem-2a --bad-error 0.35 --rules mdl,map,smp --rows 100000",
    ),
    Claim(
        "theorem-2b",
        "Theorem 2(b)",
        "The full vote fails too",
        "This needs condition (10): the prior allows only noise rates below ½, so that no "
        "classifier is trusted to be wrong. Let the bad classifiers share some mistakes on easy "
        "rows, which no such vote can undo. Then full Bayes errs at least μ′, for any μ′ below a "
        "curve g(μ), which is 0.259 for μ = 0.2.",
        theorem_2b,
        "run theorem-2b --noise half --rules bayes --rows 100000",
        revision=2,
    ),
    Claim(
        "corollary-1-1",
        "Corollary 1, part 1",
        "The gap is almost certain",
        "With μ = 0.2 and μ′ = 0.35, Bayes, map and mdl trail orb by more than 0.05 on nearly "
        "every large sample.",
        corollary_first,
        "run theorem-2a --prior dyadic --rules orb,bayes,map,mdl --rows 100000",
    ),
    Claim(
        "corollary-1-2",
        "Corollary 1, part 2",
        "A correct prior does not help",
        "Draw the good classifier from the prior itself, anew for each sample. The prior is then "
        "exactly right about which classifier is best, and the gap remains.",
        corollary_second,
    ),
    Claim(
        "figure-1",
        "Figure 1",
        "The map of failures",
        "For each best error μ, the picks can be held at any error up to H(μ)/2, and full Bayes "
        "provably up to g(μ). On average over a growing sample, Bayes never errs above H(μ). Each "
        "point is a problem built to fail 85% of the way from μ to its curve.",
        figure_1,
    ),
    Claim(
        "footnote-5",
        "Footnote 5",
        "The authors' conjecture",
        "The authors suspect that full Bayes fails up to H(μ)/2, as the picks do. Then, under "
        "condition (10), it should err 0.35 in the problem of Theorem 2(a).",
        footnote_5,
        "run theorem-2a --noise half --rules bayes --rows 100000",
        revision=2,
    ),
    Claim(
        "tilted",
        "The talk",
        "The vote can reach the entropy",
        "Make each bad classifier slightly worse than a coin on hard rows. Their vote is then "
        "wrong on nearly every hard row, and full Bayes approaches H(μ) = 0.722, although no "
        "classifier errs more than 0.36.",
        vote_reaches_entropy,
        "run tilted --rules bayes,mdl,orb --rows 1000,100000",
    ),
)
