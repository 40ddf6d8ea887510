"""Where the paper and the talk need correcting. These are our findings, and are not refereed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Correction:
    """What is wrong at a ``place`` in the paper, and the keys of the ``claims`` it bears on."""

    place: str
    text: str
    claims: tuple[str, ...] = ()


CORRECTIONS = (
    Correction(
        "Section 1.1.2, on finite families",
        "Bayes is said to do worse than orb whenever the rows are fewer than log n. That also "
        "needs enough rows: on 10 rows of the problem of Theorem 2(a), Bayes errs less than orb, "
        "and orb picks the good classifier less often than mdl.",
        ("finite",),
    ),
    Correction(
        "Section 3, the dyadic prior",
        "It is undefined for the first block, and gives the good classifier no mass. We number the "
        "classifiers from 1, and give block a the mass 1/((a+1)(a+2)), which sums to one.",
        ("corollary-1-2",),
    ),
    Correction(
        "Equation 12",
        "It needs \N{GREEK SMALL LETTER NU} ≤ ½. The entropy is also small near 1, so as printed "
        "g(μ) is 1 + μ, which no error can reach.",
        ("theorem-2b",),
    ),
    Correction(
        "Section 1.1.2, on the rate",
        "The rate in equation 13 is given as a reason why the result matters on small samples. But "
        "for μ = 0.2 and μ′ = 0.35, that rate holds only from about 50 million rows.",
        ("rate",),
    ),
    Correction("After Theorem 2", "“Close to H(μ)” should read H(μ)/2.", ("theorem-2a",)),
    Correction(
        "Theorem 2(b)",
        "The curve g is not sharp for its own problem. If the bad classifiers share mistakes on a "
        "fraction η of the easy rows, the edge solves 2μ + (1−2μ)H(η) = H(μ). That gives "
        "μ′ = 0.2735 at μ = 0.2.",
        ("theorem-2b",),
    ),
    Correction(
        "Section 4.1.1",
        "Full Bayes cannot ignore the classifiers that cost more than m bits. On 1,000 rows of the "
        "talk's problem, they hold most of the posterior.",
    ),
    Correction(
        "The proof of Corollary 1",
        "Its μ′ = 0.35 exceeds g(0.2) = 0.2586, so Theorem 2(b) does not cover full Bayes there. "
        "The claim holds in simulation, as footnote 5 conjectures.",
        ("corollary-1-1",),
    ),
    Correction(
        "Section 5.1",
        "The ≥ in the restatement of (8) should be ≤. And H(μ)/2d is sufficient, but not sharp for "
        "d > 1.",
        ("polynomial",),
    ),
    Correction(
        "Proposition 1, part 1",
        "It needs θ ≤ ½. Otherwise a classifier that errs 0.9 is closer in KL divergence than one "
        "that errs 0.2, since its opposite is so good.",
        ("proposition-1",),
    ),
    Correction(
        "Equations 45 and 46",
        "The first should read p(y|x), and sums to one only if c answers 0 or 1. The second needs "
        "c′, which answers ±1, in place of c.",
        ("logistic",),
    ),
    Correction(
        "The talk's estimate of β",
        "For an observed error e, it should be ½ ln((1−e)/e).",
        ("logistic",),
    ),
)


def corrections_of(key: str) -> list[Correction]:
    """Those that bear on one claim."""
    return [correction for correction in CORRECTIONS if key in correction.claims]
