"""A vote in one screen of plain words."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from occamkit.evidence.claims import Level, Scope
from occamkit.jobs.vote.result import Vote, VoteBound
from occamkit.report import claims, warnings
from occamkit.report.findings import Labelled, assumption_lines
from occamkit.report.words import confidence, percent, percent_up, printable, shortened

_VOTERS = 5
_COVERS = {"vote": "The vote", "randomised": "A voter drawn anew for each row"}


def vote_screen(vote: Vote, width: int, explain: bool = False) -> Group:
    rates = vote.sequential
    rule = vote.rule if vote.rate is None else f"{vote.rule}, learning rate {vote.rate:g}"
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("Voters", overflow="fold")
    for heading in ("Weight", "Mistakes"):
        table.add_column(heading, justify="right")
    for voter in vote.voters[:_VOTERS]:
        table.add_row(
            Text(shortened(voter.name, width - 22)), f"{voter.weight:.1%}", f"{voter.mistakes:,}"
        )
    together = ", all together" if len(vote.certificates) > 1 else ""
    observed = (
        f"predicting each row from the earlier ones only, it erred {percent(rates.vote_error)}"
    )
    if vote.candidates > 1:
        observed += f", and the best candidate so far {percent(rates.winner_error)}"
    ceiling = f"In the long run, Bayes errs at most about {rates.bayes_ceiling:.0%} (Theorem 3)."
    say = f"The say is shared as if by {vote.effective_voters:.1f} of {vote.candidates:,} voters."
    if vote.candidates == 1:
        say = "There is only one voter."
    return Group(
        *warnings.above(vote.warnings),
        *(Labelled(*finding, style="bold") for finding in _verdict(vote)),
        Labelled("Observed", f"{observed}."),
        *([Text(ceiling)] if vote.rule == "bayes" else []),
        Text(f"Rule {rule}. {say}"),
        Text(),
        table,
        Text(),
        Text(f"Certified true errors, with {confidence(vote.delta)} confidence{together}:"),
        *(Text(f"  {_bound(bound)}") for bound in vote.certificates),
        Text(),
        Text(printable(vote.reading)),
        *assumption_lines(vote.assumes, explain),
        *warnings.below(vote.warnings),
    )


def _verdict(vote: Vote) -> claims.Findings:
    """The bounds hold together, so the least of them holds."""
    bounds = [
        each.upper for each in vote.certificates if each.covers == "vote" and each.informative
    ]
    if bounds:
        level = Level(Scope(), None, 0.0, min(bounds), vote.delta, vote.rows)
        yield claims.error_level(level, "the vote's")
    elif vote.certificates[0].method != "fresh rows":
        yield "Certified", "nothing about the vote itself. For that, use --certify-on."


def _bound(bound: VoteBound) -> str:
    said = f"at most {percent_up(bound.upper)}" if bound.informative else "says nothing"
    return f"{_COVERS[bound.covers]} ({bound.method}): {said}."
