"""A selection in one screen of plain words, the verdict first."""

from rich.console import Group, RenderableType
from rich.text import Text

from occamkit.jobs.select.result import Selection
from occamkit.report import leaderboard, verdict, warnings
from occamkit.report.columns import board_lines
from occamkit.report.findings import assumption_lines, finding_lines
from occamkit.report.words import own_risk_finding, printable, shortened

_LEADERS = 5
_SLICES = 8


def selection_screen(found: Selection, width: int, explain: bool = False) -> Group:
    """``explain`` lists every assumption, and always shows the bits and the rules."""
    findings = list(verdict.findings(found, _short))
    tables = [*_leaders(found, width, explain), *_slices(found, width)]
    # A lone certified figure states its own confidence.
    has_several = bool(tables) or [label for label, _ in findings].count("Certified") > 1
    parts: list[RenderableType] = [
        *warnings.above(found.warnings),
        *_headline(found),
        *finding_lines(findings),
        Text(),
        *tables,
        Text(printable(found.reading)),
        *finding_lines([own_risk_finding(found.certificate.delta)] if has_several else []),
        *assumption_lines(found.certificate.assumes, explain),
    ]
    return Group(*parts, *warnings.below(found.warnings))


def _headline(found: Selection) -> list[Text]:
    if found.requirements is None:
        lead = "Candidate: " if found.candidates == 1 else "Winner:    "
        return [Text.assemble(lead, (printable(found.winner.name), "bold green"))]
    style = "bold green" if found.requirements.met else "bold red"
    return [Text(verdict.headline(found, printable), style=style), Text()]


def _short(name: str) -> str:
    return shortened(name, 40)


def _leaders(found: Selection, width: int, explain: bool) -> list[RenderableType]:
    if found.candidates == 1 and not (explain or leaderboard.is_ranked(found)):
        return []  # The findings have said it all.
    shown = leaderboard.leaders(found, _LEADERS if found.baseline is None else _LEADERS - 2)
    board = leaderboard.board(found, shown, leaderboard.is_ranked(found), explain)
    starred = set(found.contenders or ())
    if found.requirements is not None or len(starred) == found.candidates:
        starred = set()
    said = ["* may be the truly best."] if starred else []
    if len(shown) < found.candidates:
        said.append(f"--all lists all {found.candidates:,}.")
    said.append(leaderboard.caption(found, explain))
    if verdict.shows_rules(found, explain):
        said.append(verdict.picks_sentence(found, _short))
    below = " ".join(filter(None, said))
    return [*board_lines(board, width, starred), *([Text(below)] if below else []), Text()]


def _slices(found: Selection, width: int) -> list[RenderableType]:
    if not found.slices:
        return []
    board = leaderboard.slice_board(found, leaderboard.worst_slices(found, _SLICES))
    caption = "The slices' limits hold together."
    if len(found.slices) > _SLICES:
        caption += f" --json and --html list all {len(found.slices):,}."
    return [*board_lines(board, width), Text(caption), Text()]
