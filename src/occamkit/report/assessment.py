"""What is certified about a model, in sentences and tables. The figures may be from any table."""

from collections.abc import Iterator

from occamkit.errors import counted
from occamkit.evidence.claims import Level, Scope
from occamkit.models.assessment import Assessment, Range
from occamkit.models.card_model import CardModel
from occamkit.models.model import Model
from occamkit.report import claims
from occamkit.report.card_words import band_names
from occamkit.report.claims import Findings
from occamkit.report.columns import Board
from occamkit.report.questions import in_quotes
from occamkit.report.words import confidence, percent, percent_down, percent_up, shortened

_UNKNOWN = "no rows"
_LIMITS = ["Observed", "At least", "At most"]


def scope_of(model: Model, found: Assessment) -> Scope:
    unit = found.certificate.unit
    return Scope(unit=unit, prevalence=model.options.prevalence, period=found.period)


def required(found: Assessment) -> str:
    checks = found.requirements.checks if found.requirements else ()
    return " and ".join(check.requirement for check in checks)


def certified(model: Model, found: Assessment) -> Findings:
    """With requirements, the measures about the class come before the error."""
    scope = scope_of(model, found)
    level = Level.certified_by(found.certificate, scope)
    error = claims.error_level(level, "the stored vote's" if model.options.vote else "its")
    if found.requirements is None:
        yield error
    yield from measure_findings(model, found)
    if found.requirements is not None:
        yield error


def measure_findings(model: Model, found: Assessment) -> Findings:
    if found.measures is not None:
        limits = [
            f"{name} {percent_down(each.at_least)}"
            for name, each in found.measures.items()
            if each.at_least or name != "precision"
        ]
        about = in_quotes(found.positive) + claims.scope_words(scope_of(model, found))
        sure = f"each with {confidence(found.certificate.delta)} confidence"
        yield "Certified", f"for {about}, at least: {', '.join(limits)}, {sure}."
    for check in found.requirements.checks if found.requirements else ():
        if not check.met:
            seen = "no row counts for it"
            if check.observed is not None:
                outward = percent_down if ">" in check.requirement else percent_up
                seen = (
                    f"{percent(check.observed)} was observed, which certifies "
                    f"{outward(check.bound)}"
                )
            yield "Not shown", f"{check.requirement}; {seen}."


def observed(model: Model, found: Assessment) -> Findings:
    certificate = found.certificate
    units = counted(
        certificate.rows, f"{certificate.unit} that certifies", f"{certificate.unit}s that certify"
    )
    on_some = f"{percent(certificate.error)} on the {units}"
    if model.options.prevalence is not None:
        on_some += ", reweighted to the prevalence"
    if (certificate.unit, certificate.rows) != ("row", found.rows):
        on_some = f"{percent(found.mistakes / found.rows)} on all {found.rows:,} rows; {on_some}"
    yield "Observed", f"it errs {on_some}."
    options = model.options
    if (rates := _rates(found)) is None or not (options.require or options.class_weight):
        yield (
            "Compare",
            f"always guessing the commonest class errs {percent(found.majority_error)}.",
        )
        return
    recall, alarms = map(percent, rates)
    yield (
        "Compare",
        f"it finds {recall} of {in_quotes(found.positive)}, and flags {alarms} of the others. To "
        f"find as many, guessing would flag {recall} of them.",
    )


def _rates(found: Assessment) -> tuple[float, float] | None:
    """The recall and the false alarms on the certifying rows."""
    if found.measures is None:
        return None
    recall, specificity = (found.measures[name].observed for name in ("recall", "specificity"))
    return None if recall is None or specificity is None else (recall, 1 - specificity)


def guessing_board(model: Model, found: Assessment) -> Board | None:
    """Guessing flags rows at random, and as many as give it the model's own recall."""
    if (rates := _rates(found)) is None or found.measures is None or found.confusion is None:
        return None
    recall, alarms = rates
    limits = {name: each.at_least for name, each in found.measures.items()}
    rows = [
        [
            "Found (recall)",
            percent(recall),
            f"at least {percent_down(limits['recall'])}",
            percent(recall),
        ],
        [
            "False alarms",
            percent(alarms),
            f"at most {percent_up(1 - limits['specificity'])}",
            percent(recall),
        ],
    ]
    # Guessing is right as often as the class occurs, which the table shows only for plain rows.
    is_plain = found.period is None and found.certificate.unit == "row"
    precision = found.measures["precision"].observed
    if precision is not None and limits["precision"] and is_plain:
        positives = sum(found.confusion[model.classes.index(found.positive)])
        share = model.options.prevalence or positives / found.rows
        least = f"at least {percent_down(limits['precision'])}"
        rows.append(["Flags that are right (precision)", percent(precision), least, percent(share)])
    return Board(["", "Observed", "Certified", "Guessing"], rows)


def confusion_board(model: Model, found: Assessment) -> Board | None:
    """On all rows, for two classes."""
    if found.confusion is None or len(model.classes) != 2:
        return None
    names = [shortened(str(name), 20) for name in model.classes]
    rows = [
        [name, *(f"{n:,}" for n in row)] for name, row in zip(names, found.confusion, strict=True)
    ]
    return Board(["True class", *(f"Predicts {name}" for name in names)], rows)


def risk_board(model: Model, found: Assessment) -> Board | None:
    if found.risks is None:
        return None
    heading, names = "Leaf", [str(number) for number in range(1, model.parts + 1)]
    if isinstance(model, CardModel):
        heading, names = "Points", band_names(model)
    rows = [
        [name, f"{each.rows:,}", *_cells(each)]
        for name, each in zip(names, found.risks, strict=True)
    ]
    return Board([heading, "Rows", *_LIMITS], rows)


def risk_caption(model: Model, found: Assessment) -> str:
    what = "a mistake" if found.positive is None else in_quotes(found.positive)
    scope = claims.scope_words(scope_of(model, found))
    return (
        f"The risk of {what} in each {model.part}{scope}, from the rows that certify. All these "
        f"limits hold together, with {confidence(found.certificate.delta)} confidence."
    )


def gaps(found: Assessment) -> Findings:
    """Between the groups of the column ``by``."""
    if found.by is None:
        return
    for name, gap in found.by.gaps.items():
        most, least = _points(percent_up(gap.at_most)), _points(percent_down(gap.at_least))
        limits = f"at least {least} and at most {most}" if gap.at_least else f"at most {most}"
        seen = "" if gap.observed is None else f" ({_points(percent(gap.observed))} observed)"
        column = in_quotes(found.by.column)
        yield (
            "Certified",
            f"by {column}, the largest gap in {name} is {limits} percentage points{seen}.",
        )


def _points(share: str) -> str:
    return share.removesuffix("%")


def group_boards(found: Assessment) -> Iterator[Board]:
    """One for each measure."""
    if found.by is None:
        return
    for name in found.by.gaps:
        rows = [
            [shortened(g.name, 60), f"{g.rows:,}", *_cells(g.measures[name])]
            for g in found.by.groups
        ]
        heading = f"{name.capitalize()} by {shortened(found.by.column, 24)}"
        yield Board([heading, "Rows", *_LIMITS], rows)


def _cells(share: Range) -> list[str]:
    seen = _UNKNOWN if share.observed is None else percent(share.observed)
    return [seen, percent_down(share.at_least), percent_up(share.at_most)]
