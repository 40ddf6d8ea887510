"""A scorecard in words, so that a person can add it up."""

from occamkit.models.card_model import CardModel, Term
from occamkit.report.questions import in_quotes, statement
from occamkit.report.words import printable

OTHERWISE = "A missing value counts as above every threshold, and as none of the categories named."


def card_lines(model: CardModel) -> list[tuple[str, int]]:
    """Each condition, with its points."""
    return [(_condition(model, term), term.points) for term in model.scorecard.terms]


def _condition(model: CardModel, term: Term) -> str:
    said = statement(model, term.split, term.answer)
    takes_gaps = not term.answer and term.test != "missing"
    return (
        f"{said}, or is missing"
        if takes_gaps and model.reading_of(term.column).has_missing
        else said
    )


def rule(model: CardModel) -> str:
    """What the total means."""
    card = model.scorecard
    flagged, other = (in_quotes(model.classes[k]) for k in (model.flagged, 1 - model.flagged))
    if not 0 < card.cut <= card.most:
        return f"Whatever the total, predict {other if card.cut else flagged}."
    return (
        f"Add up the points. With {card.cut} or more, predict {flagged}. Otherwise predict {other}."
    )


def card_text(model: CardModel) -> str:
    lines = [f"{points:6}  {condition}" for condition, points in card_lines(model)]
    return "\n".join([*(["Points  If"] if lines else []), *lines, rule(model), ""])


def band_names(model: CardModel) -> list[str]:
    card = model.scorecard
    ends = [*(least - 1 for least in card.bands[1:]), card.most]
    return [
        str(least) if least == most else f"{least} to {most}"
        for least, most in zip(card.bands, ends, strict=True)
    ]


def growth_sentence(model: CardModel) -> str:
    options = model.options
    cut = "those that certify chose the cut" if options.require else "also chose the cut"
    said = f"The reserved rows chose the questions and their points, and {cut}."
    if options.monotone:
        said += f" The points are monotone, as asked: {printable(', '.join(options.monotone))}."
    return said
