"""A fitted model as one offline page, for a reviewer to sign."""

from collections.abc import Sequence
from statistics import fmean

from occamkit.errors import counted
from occamkit.models.card_model import CardModel
from occamkit.models.model import Model
from occamkit.models.tree_model import TreeModel
from occamkit.report import assessment, card_words, words
from occamkit.report.columns import Board
from occamkit.report.model import footnotes, noun, verdict
from occamkit.report.pages import render
from occamkit.report.tree_words import boxes
from occamkit.version import __version__

_WHY_LEFT_OUT = {
    "ignored": "you asked for that",
    "group": "it names the groups",
    "time": "it gives the rows' time",
    "index": "it is the table's index",
    "ids": "it holds ids",
    "constant": "it is constant",
    "row-number": "it only counts the rows",
    "row-time": "it is the row's own time",
}


def model_page(model: Model, disagreements: Sequence[float], command: str) -> str:
    asked = set(model.asked)
    return render(
        "model.html",
        model=model,
        noun=noun(model),
        verdict=verdict(model),
        required=assessment.required(model),
        findings=[*assessment.certified(model, model), *assessment.observed(model, model)],
        guessing=assessment.guessing_board(model, model),
        root=boxes(model) if isinstance(model, TreeModel) else None,
        card=_card_board(model) if isinstance(model, CardModel) else None,
        rule=card_words.rule(model) if isinstance(model, CardModel) else None,
        footnotes=footnotes(model),
        risks=assessment.risk_board(model, model),
        risk_caption=assessment.risk_caption(model, model),
        gaps=[*assessment.gaps(model)],
        groups=[*assessment.group_boards(model)],
        confusion=assessment.confusion_board(model, model),
        steadiness=_steadiness(disagreements),
        asked=[name for name in model.columns if name in asked],
        unasked=[name for name in model.columns if name not in asked],
        left_out=[(name, _WHY_LEFT_OUT[why]) for name, why in model.set_aside.items()],
        words=words,
        command=command,
        version=__version__,
    )


def _card_board(model: CardModel) -> Board:
    return Board(
        ["If", "Points"], [[said, str(points)] for said, points in card_words.card_lines(model)]
    )


def _steadiness(disagreements: Sequence[float]) -> str:
    if not disagreements:
        return "This was not measured, as no refit finished in time."
    mean, least, most = (words.percent(f(disagreements)) for f in (fmean, min, max))
    return (
        f"{counted(len(disagreements), 'refit')}, on other random draws of the same table, "
        f"predicted otherwise for {mean} of the rows on average, from {least} to {most}. That is "
        "how much the predictions owe to chance. The certificate is about this very model, and "
        "holds either way."
    )
