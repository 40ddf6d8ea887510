"""What ``lab paper`` shows: its page, its summary and its JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from occamkit.lab.evidence import STANDARD_ERRORS, VERDICTS, Bench, Claim
from occamkit.lab.paper import PARTS, Finding
from occamkit.records import to_json
from occamkit.report.charts import chart_bytes
from occamkit.report.figures import inline_svg
from occamkit.report.pages import render, script_of
from occamkit.report.typeset import typeset
from occamkit.version import __version__

# Each formula in TeX, and in words.
_FORMULAS = {
    "bits": (r"L(c) = -\log_2 P(c)", "L of c is minus log2 of P of c"),
    "entropy": (
        r"H(\mu) = -\mu\,\log_2\mu - (1-\mu)\,\log_2(1-\mu)",
        "H of mu is minus mu log2 mu, minus (1 - mu) log2 (1 - mu)",
    ),
    "likelihood": (
        r"p_{c,\theta}(S) = \theta^{\,k}\,(1-\theta)^{m-k}",
        "The likelihood is theta to the k, times (1 - theta) to the (m - k)",
    ),
    "mdl": (r"L(c) + \log_2\genfrac{(}{)}{0}{0}{m}{k}", "L of c plus log2 of m choose k"),
    "map": (
        r"L(c) - \log_2\,\max_\theta\ w(\theta)\,p_{c,\theta}(S)",
        "L of c minus log2 of the maximum, over theta, of w of theta times the likelihood",
    ),
    "smp": (
        r"L(c) - \log_2 \int\ \, w(\theta)\,p_{c,\theta}(S)\,d\theta",
        "L of c minus log2 of the integral of w of theta times the likelihood",
    ),
    "bayes": (
        r"\sum_c\ \int\ \, P(c,\theta\,|\,S)\ p_{c,\theta}(y\,|\,x)\,d\theta",
        "The probability of y given x, averaged over the posterior on c and theta",
    ),
    "orb": (
        r"\dfrac{k}{m} + \sqrt{\dfrac{L(c)\,\ln 2 + \ln m}{2m}}",
        "k over m, plus the square root of (L of c times ln 2 plus ln m) over 2m",
    ),
    "bound": (
        r"\max\{p : \Pr[\mathrm{Bin}(m,p) \leq k] \geq \delta\,2^{-L(c)}\}",
        "The largest p at which k or fewer mistakes have a chance of delta times 2 to the minus L",
    ),
    "condition": (
        r"L(c_j) \leq \log_2 j + o(\log_2 j)",
        "L of classifier j is at most log2 j, plus a term of lower order",
    ),
    "g": (
        r"g(\mu) = \mu + \sup\{\nu \leq \frac{1}{2} : H(\nu) < H(\mu) - 2\mu\}",
        "g of mu is mu plus the largest nu up to one half with H of nu below H of mu minus 2 mu",
    ),
}


def command_of(claim: Claim) -> str:
    """What a reader can run to see one claim."""
    return f"occamkit lab {claim.command or f'paper --only {claim.key} --out claim'}"


def tallies(findings: Sequence[Finding]) -> list[str]:
    """A sentence on the authors' claims, and one on our own studies."""
    sentences = []
    for ours, whose in (False, "The authors' claims"), (True, "Our own studies"):
        verdicts = Counter(each.evidence.verdict for each in findings if each.claim.ours == ours)
        agreeing, inconclusive, disagreeing = (verdicts[verdict] for verdict in VERDICTS)
        if verdicts:
            counts = [f"{agreeing} of {verdicts.total()} agree with experiment"]
            if inconclusive:
                counts.append(f"{inconclusive} inconclusive")
            if disagreeing:
                counts.append(f"{disagreeing} in disagreement")
            sentences.append(f"{whose}: {', '.join(counts)}.")
    return sentences


def paper_text(findings: Sequence[Finding], bench: Bench) -> str:
    lines = tallies(findings)
    doubted = [(claim, each.verdict) for claim, each, _ in findings if each.verdict != "agrees"]
    lines += [f"{verdict.title()}: {claim.title} ({claim.source})." for claim, verdict in doubted]
    if any(verdict == "inconclusive" for _, verdict in doubted):
        remedy = " Leave out --quick for more." if bench.quick else ""
        lines.append(f"Inconclusive means that there were too few trials to tell.{remedy}")
    return "\n".join(lines)


def paper_json(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    return [
        {
            "key": claim.key,
            "ours": claim.ours,
            "command": command_of(claim),
            "verdict": evidence.verdict,
            "agrees": evidence.verdict == "agrees",
            "checks": [{**to_json(each), "verdict": each.verdict} for each in evidence.checks],
        }
        for claim, evidence, _ in findings
    ]


def paper_page(findings: Sequence[Finding], bench: Bench) -> str:
    evidence = {finding.claim.key: finding.evidence for finding in findings}
    parts = {part: [c for c in claims if c.key in evidence] for part, claims in PARTS.items()}
    duels = [duel for each in evidence.values() for duel in each.duels]
    return render(
        "paper.html",
        parts={part: claims for part, claims in parts.items() if claims},
        evidence=evidence,
        figures={
            key: inline_svg(chart_bytes(each.chart, "svg", narrow=True), key, each.chart.title)
            for key, each in evidence.items()
            if each.chart
        },
        formulas={
            key: typeset(tex, f"formula-{key}", spoken) for key, (tex, spoken) in _FORMULAS.items()
        },
        duels=to_json(duels),
        script=script_of("duel.js") if duels else None,
        tallies=tallies(findings),
        command_of=command_of,
        standard_errors=STANDARD_ERRORS,
        bench=bench,
        version=__version__,
    )
