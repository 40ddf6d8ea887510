"""What ``lab paper`` shows: its page, its summary and its JSON."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from markupsafe import Markup

from occamkit.lab.claims.corrections import CORRECTIONS, corrections_of
from occamkit.lab.evidence import STANDARD_ERRORS, Bench, Check, Claim
from occamkit.lab.paper import PARTS, Finding
from occamkit.records import to_json
from occamkit.report.charts import chart_bytes
from occamkit.report.figures import inline_svg
from occamkit.report.pages import render, script_of
from occamkit.report.typeset import typeset
from occamkit.version import __version__

_LABELS = {
    "agrees": "Agrees",
    "corrected": "Only after a correction",
    "inconclusive": "Inconclusive",
    "disagrees": "Disagrees",
}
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
        found = Counter(each.evidence.standing for each in findings if each.claim.ours == ours)
        if found:
            counts = [f"{found['agrees']} of {found.total()} agree with experiment"]
            if found["corrected"]:
                counts[0] += " as printed"
                counts.append(f"{found['corrected']} only after a correction")
            if found["inconclusive"]:
                counts.append(f"{found['inconclusive']} inconclusive")
            if found["disagrees"]:
                counts.append(f"{found['disagrees']} in disagreement")
            sentences.append(f"{whose}: {', '.join(counts)}.")
    return sentences


def paper_text(findings: Sequence[Finding], bench: Bench) -> str:
    lines = tallies(findings)
    doubted = [(claim, each.standing) for claim, each, _ in findings if each.standing != "agrees"]
    lines += [f"{_LABELS[how]}: {claim.title} ({claim.source})." for claim, how in doubted]
    if any(how == "inconclusive" for _, how in doubted):
        remedy = " Leave out --quick for more." if bench.quick else ""
        lines.append(f"Inconclusive means that there were too few trials to tell.{remedy}")
    return "\n".join(lines)


def _checks_json(checks: Sequence[Check]) -> list[dict[str, Any]]:
    return [{**to_json(check), "verdict": check.verdict} for check in checks]


def paper_json(findings: Sequence[Finding]) -> dict[str, Any]:
    claims = [
        {
            "key": claim.key,
            "ours": claim.ours,
            "command": command_of(claim),
            "verdict": evidence.verdict,
            "agrees": evidence.verdict == "agrees",
            "corrected": evidence.corrected,
            "checks": _checks_json(evidence.checks),
            "as_printed": _checks_json(evidence.as_printed),
        }
        for claim, evidence, _ in findings
    ]
    return {"claims": claims, "corrections": to_json(CORRECTIONS)}


@cache
def _formulas() -> dict[str, Markup]:
    return {key: typeset(tex, f"formula-{key}", spoken) for key, (tex, spoken) in _FORMULAS.items()}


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
        formulas=_formulas(),
        duels=to_json(duels),
        script=script_of("duel.js") if duels else None,
        tallies=tallies(findings),
        labels=_LABELS,
        corrections=CORRECTIONS,
        corrections_of=corrections_of,
        titles={claim.key: claim.title for claim, _, _ in findings},
        command_of=command_of,
        standard_errors=STANDARD_ERRORS,
        bench=bench,
        version=__version__,
    )
