"""In what ways, and how slightly, the model may be wrong (sections 6.2 and 6.3.2)."""

from occamkit.lab.chart import Chart, Series
from occamkit.lab.evidence import Bench, Check, Claim, Evidence, check_of
from occamkit.lab.problems import problem
from occamkit.lab.simulator.patterns import closest_model, patterns_of
from occamkit.theory import entropy

# So many classifiers agree by chance on one hard row in 4,096, which the tolerances allow for.
_CLASSIFIERS = 14
_LEAST = "Error of the best possible classifier"


def _failure(bench: Bench, name: str) -> list[Check]:
    curves = bench.run(name, 100_000, rules=["mdl", "bayes", "orb"])
    predictions = {"mdl": 0.35, "bayes": 0.35, "orb": 0.2}
    return [check_of(curves, rule, error) for rule, error in predictions.items()]


def no_optimal_classifier(bench: Bench) -> Evidence:
    chosen = problem("theorem-2a")
    least = patterns_of(chosen, _CLASSIFIERS).least_error
    check = Check(_LEAST, chosen.p_hard * 0.2, least, tolerance=0.001, rival=0.2)
    return Evidence([check, *_failure(bench, "theorem-2a")])


def heteroskedastic(bench: Bench) -> Evidence:
    chosen = problem("heteroskedastic")
    least = patterns_of(chosen, _CLASSIFIERS).least_error
    divergence = closest_model(chosen, _CLASSIFIERS).divergence
    predicted = entropy(0.2) - chosen.p_hard * entropy(chosen.a_hard)
    what = "KL divergence of the closest model, in bits"
    return Evidence(
        [
            Check(_LEAST, 0.2, least, tolerance=0.001, rival=chosen.p_hard * 0.2),
            Check(what, predicted, divergence, tolerance=0.001, rival=0),
            *_failure(bench, "heteroskedastic"),
        ]
    )


def slight(bench: Bench) -> Evidence:
    checks = []
    divergences = []
    ratios = []
    for mu in (0.2, 0.01, 0.0002) if bench.quick else (0.2, 0.05, 0.01, 0.002, 0.0002):
        bad = (mu + entropy(mu) / 2) / 2
        chosen = problem("theorem-2a", good_error=mu, bad_error=bad)
        where = f"μ = {mu}"
        # Only the easy rows tell more than the model knows: there the label is certain.
        predicted = (1 - chosen.p_hard) * entropy(mu)
        divergence = closest_model(chosen, _CLASSIFIERS).divergence
        what = f"KL divergence of the closest model, in bits, {where}"
        checks.append(Check(what, predicted, divergence, tolerance=predicted / 100, rival=0))
        curves = bench.run(chosen, 300_000, effort=0.6, rules=["smp", "bayes"])
        checks.append(check_of(curves, "bayes", 0, measure="good_posterior", where=where))
        divergences.append(divergence)
        ratios.append((curves.results[0].error or 0) / mu)
    series = [
        Series("smp", divergences, ratios),
        Series("good classifier", [divergences[0], divergences[-1]], [1, 1], style="theory"),
    ]
    title = "A nearly right model still fails"
    axes = "KL divergence from the truth, bits", "True error over the best"
    return Evidence(checks, Chart(title, *axes, series, log_x=True))


def well_specified(bench: Bench) -> Evidence:
    curves = bench.run("well-specified", 10_000, rules=["mdl", "bayes"])
    return Evidence(
        [
            check_of(curves, "mdl", 0.2),
            check_of(curves, "bayes", 0.2),
            check_of(curves, "bayes", 1, measure="good_posterior"),
            check_of(curves, "bayes", entropy(0.2), measure="log_loss", rival=1.0),
        ]
    )


CLAIMS = (
    Claim(
        "well-specified",
        "Section 6.1",
        "When the model is right, Bayes succeeds",
        "This is the control. The labels really are the good classifier's predictions with even "
        "noise, and the bad classifiers are coins. Bayes and MDL then find the good one.",
        well_specified,
        "run well-specified --rows 10000",
    ),
    Claim(
        "no-optimal",
        "Section 6.2(a)",
        "One way to be wrong: the best classifier is not in the family",
        "In the problem of Theorem 2(a), the good classifier errs equally often on all rows, as "
        "the model says. But the bad ones give more away: when they all agree, the row is easy and "
        "they are right. A classifier that used this would err 0.14, not 0.2, and the family has "
        "no such member.",
        no_optimal_classifier,
        "run theorem-2a --rows 100000",
    ),
    Claim(
        "heteroskedastic",
        "Section 6.2(b)",
        "The other way: the noise is uneven",
        "Now let the good classifier be right on every easy row. No classifier at all can beat it. "
        "The model's only fault is to assume one noise rate for all rows, and the rules fail as "
        "before.",
        heteroskedastic,
        "run heteroskedastic --rows 100000",
        revision=2,
    ),
    Claim(
        "slight",
        "Section 6.3.2",
        "The slightest fault in the model is enough",
        "The KL divergence measures how wrong the model is: the bits per row that its best member "
        "wastes, against the truth. Make μ small, and put μ′ halfway to H(μ)/2. The divergence "
        "then shrinks towards zero, but the posterior still deserts the good classifier.",
        slight,
        "run theorem-2a --good-error 0.002 --bad-error 0.006 --rules smp,bayes --rows 100000",
    ),
)
