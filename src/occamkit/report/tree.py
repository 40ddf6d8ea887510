"""A fitted tree in plain words."""

from collections.abc import Iterator

from rich.console import Group
from rich.text import Text

from occamkit.errors import counted
from occamkit.evidence.claims import Level, Scope
from occamkit.models.model import Model, Question
from occamkit.report import claims, warnings
from occamkit.report.columns import Board, board_lines
from occamkit.report.tree_words import aside, boxes, outline
from occamkit.report.words import (
    own_risk,
    percent,
    percent_down,
    percent_up,
    printable,
    shortened,
)

OTHERWISE = "A missing value or an unknown category answers no to every comparison."


def verdict(model: Model) -> str | None:
    """Whether the requirements are met, if there are any."""
    if (required := model.requirements) is None:
        return None
    wanted = " and ".join(check.requirement for check in required.checks)
    if not required.met:
        return f"Failed: no tree is certified to meet {wanted}. This one came nearest."
    if any(note.code == "flags-nearly-all" for note in model.warnings):
        return f"Passed, but it flags nearly every row: it is certified to meet {wanted}."
    return f"Passed: this tree is certified to meet {wanted}."


def scope_of(model: Model) -> Scope:
    unit = model.certificate.unit
    prevalence = model.options.prevalence
    return Scope(unit=unit, prevalence=prevalence, period=model.period)


def findings(model: Model) -> Iterator[tuple[str, str]]:
    certificate = model.certificate
    scope = claims.scope_words(scope_of(model))
    level = Level.certified_by(certificate, scope_of(model))
    yield claims.error_level(level, "the stored vote's" if model.vote else "its")
    if model.measures is not None:
        limits = [
            f"{name} {percent_down(each.at_least)}"
            for name, each in model.measures.items()
            if each.at_least or name != "precision"
        ]
        name = shortened(str(model.positive), 40)
        yield "Certified", f"for '{name}'{scope}, at least: {', '.join(limits)}."
    for check in model.requirements.checks if model.requirements else ():
        if not check.met:
            seen = "no row counts for it"
            if check.observed is not None:
                outward = percent_down if ">" in check.requirement else percent_up
                limit = outward(check.bound)
                seen = f"{percent(check.observed)} was observed, which certifies {limit}"
            yield "Not shown", f"{check.requirement}; {seen}."
    units = counted(certificate.rows, certificate.unit)
    yield (
        "Observed",
        f"it errs {percent(model.mistakes / model.rows)} on all {model.rows:,} rows; "
        f"{percent(certificate.error)} on the {units} that certify.",
    )
    yield "Compare", f"always guessing the commonest class errs {percent(model.majority_error)}."


def confusion_board(model: Model) -> Board | None:
    """On all rows, for two classes."""
    if model.confusion is None or len(model.classes) != 2:
        return None
    names = [shortened(str(name), 20) for name in model.classes]
    rows = [
        [name, *(f"{n:,}" for n in row)] for name, row in zip(names, model.confusion, strict=True)
    ]
    return Board(["True class", *(f"Predicts {name}" for name in names)], rows)


def search_sentence(model: Model) -> str:
    options = model.options
    size = counted(model.leaves, "leaf", "leaves")
    if model.vote:
        rate = {
            "gibbs": f", at {model.vote.rate:.3g} nats per mistake",
            "safe": f", at the rate eta = {model.vote.rate:g} (an approximate choice)",
        }.get(str(options.vote), "")
        return (
            f"The vote is of {model.vote.draws} draws from the {options.vote} posterior over all "
            f"trees of depth {options.depth} or less{rate}. The tree shown is one of its "
            "voters, and is not itself certified."
        )
    judge = f"rule {options.rule}"
    caveat = ""
    if options.leaf_noise:
        judge = f"leaf code {options.leaf_code}"
        caveat = " The certificate covers its predicted classes, not their probabilities."
    if model.requirements:
        return f"It has {size}, and is the best of those that a ladder of class weights gave."
    if options.class_weight:
        judge += f" and the weights {printable(', '.join(options.class_weight))}"
    if model.optimal:
        return (
            f"It has {size}. Under the {judge}, no tree of depth {options.depth} or "
            f"less is better, {_covered(model)}.{caveat}"
        )
    return f"It has {size}, and is not proved the best of depth {options.depth}.{caveat}"


def _covered(model: Model) -> str:
    if not model.options.every_threshold:
        return f"with up to {model.options.thresholds} thresholds a column"
    rows = "all rows" if model.options.way == "code" else "the reserved rows"
    return f"with any threshold between the values of {rows}"


def tree_screen(model: Model, width: int) -> Group:
    bound, *rest = (f"{word + ':':11}{said}" for word, said in findings(model))
    tree = (
        Text.assemble(lead, (box.text, "" if box.branches else "bold green"), aside(box))
        for lead, box in outline(boxes(model))
    )
    passed = verdict(model)
    board = confusion_board(model)
    risk = f"{own_risk(model.certificate.delta)} They assume"
    return Group(
        *warnings.above(model.warnings),
        *([Text(passed, style="bold"), Text()] if passed else []),
        *tree,
        *([Text(OTHERWISE)] if isinstance(model.tree, Question) else []),
        Text(),
        Text(bound, style="bold"),
        *map(Text, rest),
        Text(search_sentence(model)),
        *([Text(), *board_lines(board, width)] if board else []),
        Text(),
        Text(printable(model.reading)),
        Text(printable(f"{risk} that {'; '.join(model.certificate.assumes)}.")),
        *warnings.below(model.warnings),
    )
