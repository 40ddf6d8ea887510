"""A model on the screen: as it was fitted, as it is verified, and as it is certified afresh."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from occamkit.models.afresh import Afresh
from occamkit.models.assessment import Assessment
from occamkit.models.card_model import CardModel
from occamkit.models.model import Model
from occamkit.models.tree_model import Question, TreeModel
from occamkit.report import assessment, card_words, claims, tree_words, warnings
from occamkit.report.columns import Board, board_lines
from occamkit.report.findings import Labelled, assumption_lines, finding_lines
from occamkit.report.words import confidence, own_risk_finding, percent_up, printable


def noun(model: Model) -> str:
    return "vote of trees" if model.options.vote else model.options.model


def verdict(model: Model, afresh: Afresh | None = None) -> str | None:
    """Whether the requirements are met, if there are any."""
    found = afresh or model
    if found.requirements is None:
        return None
    wanted = assessment.required(found)
    if found.has_failed and afresh:
        return f"Failed: the fresh rows do not certify this {noun(model)} to meet {wanted}."
    if found.has_failed:
        kind = "cut of this scorecard" if model.options.is_scorecard else "tree"
        return f"Failed: no {kind} is certified to meet {wanted}. This one came nearest."
    if any(note.code == "flags-nearly-all" for note in found.warnings):
        return f"Passed, but it flags nearly every row: it is certified to meet {wanted}."
    return f"Passed: this {noun(model)} is certified to meet {wanted}."


def footnotes(model: Model) -> list[str]:
    """How to read it, and how it was found."""
    if isinstance(model, CardModel):
        said = [card_words.OTHERWISE if model.scorecard.terms else None]
        return [*filter(None, said), card_words.growth_sentence(model)]
    assert isinstance(model, TreeModel)
    said = [tree_words.OTHERWISE if isinstance(model.tree, Question) else None]
    return [*filter(None, [*said, tree_words.odd_leaves(model)]), tree_words.search_sentence(model)]


def fit_screen(model: Model, width: int, explain: bool) -> Group:
    return Group(
        *warnings.above(model.warnings),
        *_findings(model, None),
        Text(),
        *_drawn(model),
        *map(Text, footnotes(model)),
        *_tables(model, model, width, risks=model.options.is_scorecard),
        *_closing(model, explain),
    )


def verified_screen(model: Model, width: int, explain: bool) -> Group:
    """With every figure that is certified."""
    passed = verdict(model)
    return Group(
        Text(_verified(model), style="bold"),
        *([Text(passed)] if passed else []),
        *finding_lines(assessment.measure_findings(model, model)),
        *_tables(model, model, width, confusion=False),
        Text(),
        *_assumed(model, explain),
    )


def afresh_screen(model: Model, afresh: Afresh, width: int, explain: bool) -> Group:
    return Group(
        *warnings.above(afresh.warnings),
        Text(
            f"Verified: the {noun(model)} is as it was fitted. The figures below are from the "
            "fresh rows alone."
        ),
        Text(),
        *_findings(model, afresh),
        *_tables(model, afresh, width),
        *_closing(afresh, explain),
    )


def _verified(model: Model) -> str:
    certificate = model.certificate
    whose = "the vote's" if model.options.vote else "the"
    scope = claims.scope_words(assessment.scope_of(model, model))
    limit = (
        f"at most {percent_up(certificate.upper)} with {confidence(certificate.delta)} confidence"
    )
    return f"Verified: {whose} true error{scope} is {limit}."


def _findings(model: Model, afresh: Afresh | None) -> Iterator[RenderableType]:
    found = afresh or model
    if passed := verdict(model, afresh):
        yield from (Text(passed, style="bold"), Text())
    first, *rest = [*assessment.certified(model, found), *assessment.observed(model, found)]
    yield from (Labelled(*first, style="bold"), *finding_lines(rest))


def _drawn(model: Model) -> Iterator[RenderableType]:
    if isinstance(model, CardModel):
        *lines, rule = card_words.card_text(model).splitlines()
        yield from (*map(Text, lines), Text(rule, style="bold green"))
        return
    assert isinstance(model, TreeModel)
    for lead, box in tree_words.outline(tree_words.boxes(model)):
        style = "" if box.branches else "bold green"
        yield Text.assemble(lead, (box.text, style), tree_words.aside(box))


def _tables(
    model: Model, found: Assessment, width: int, *, risks: bool = True, confusion: bool = True
) -> Iterator[RenderableType]:
    def laid_out(board: Board | None, *caption: str) -> list[Text]:
        return [Text(), *map(Text, caption), *board_lines(board, width)] if board else []

    if risks:
        yield from laid_out(
            assessment.risk_board(model, found), assessment.risk_caption(model, found)
        )
    if found.by is not None:
        yield Text()
        yield from finding_lines(assessment.gaps(found))
    for board in assessment.group_boards(found):
        yield from laid_out(board)
    if confusion:
        yield from laid_out(assessment.confusion_board(model, found))


def _closing(found: Model | Afresh, explain: bool) -> Iterator[RenderableType]:
    yield from (Text(), Text(printable(found.reading)))
    yield from _assumed(found, explain)
    yield from warnings.below(found.warnings)


def _assumed(found: Assessment, explain: bool) -> list[Labelled]:
    certificate = found.certificate
    risk = Labelled(*own_risk_finding(certificate.delta))
    return [risk, *assumption_lines(certificate.assumes, explain)]
