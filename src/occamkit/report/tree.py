"""A fitted tree in plain words."""

from collections.abc import Iterator

from rich.console import Group
from rich.text import Text

from occamkit.errors import counted
from occamkit.report import warnings
from occamkit.report.words import confidence, percent, percent_up, printable, shortened, standing
from occamkit.trees.model import Leaf, Model, Question

_OTHERWISE = "A missing value or an unknown category answers no to every comparison."


def question_text(node: Question) -> str:
    column = shortened(node.column, 60)
    if node.test == "missing":
        return f"{column} is missing?"
    if node.test == "<=":
        return f"{column} <= {repr(node.value).removesuffix('.0')}?"
    return f"{column} is {'true' if node.value is True else shortened(str(node.value), 60)}?"


def leaf_counts(model: Model, leaf: Leaf) -> str:
    said = model.classes.index(leaf.prediction)
    wrong = sum(leaf.counts) - leaf.counts[said]
    counts = f"{counted(sum(leaf.counts), 'row')}, {wrong:,} wrong"
    if leaf.probabilities is None:
        return counts
    return f"probability {_chance(leaf.probabilities[said])}; {counts}"


def _chance(value: float) -> str:
    """A leaf is never certain, so it must not be rounded to look so."""
    return f"{min(value, 0.999):.1%}"


def findings(model: Model) -> list[tuple[str, str]]:
    certificate = model.certificate
    bound = (
        f"at most {percent_up(certificate.upper)} with {confidence(certificate.delta)} confidence"
    )
    whose = "the stored vote's" if model.vote else "its"
    return [
        (standing(model.warnings), f"{whose} true error is {bound}."),
        (
            "Observed",
            f"{percent(model.mistakes / model.rows)} on all {model.rows:,} rows; "
            f"{percent(certificate.error)} on the {certificate.rows:,} that certify.",
        ),
        ("Compare", f"always guessing the commonest class errs {percent(model.majority_error)}."),
    ]


def search_sentence(model: Model) -> str:
    options, size = model.options, counted(model.leaves, "leaf", "leaves")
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
    judge, caveat = f"rule {options.rule}", ""
    if options.leaf_noise:
        judge = f"leaf code {options.leaf_code}"
        caveat = " The certificate covers its predicted classes, not their probabilities."
    if model.optimal:
        return (
            f"It has {size}. Under the {judge}, no tree of depth {options.depth} or "
            f"less on the offered splits is better.{caveat}"
        )
    return f"It has {size}, and is not proved the best of depth {options.depth}.{caveat}"


def tree_screen(model: Model) -> Group:
    bound, *rest = (f"{word + ':':11}{said}" for word, said in findings(model))
    return Group(
        Text(printable(model.reading)),
        Text(),
        *_lines(model, model.tree, "", ""),
        *([Text(_OTHERWISE)] if isinstance(model.tree, Question) else []),
        Text(),
        *warnings.above(model.warnings),
        Text(bound, style="bold"),
        *map(Text, rest),
        Text(search_sentence(model)),
        Text(),
        Text(f"The certificate assumes that {'; '.join(model.certificate.assumes)}."),
        *warnings.below(model.warnings),
    )


def _lines(model: Model, node: Question | Leaf, lead: str, indent: str) -> Iterator[Text]:
    if isinstance(node, Leaf):
        answer = (shortened(str(node.prediction), 60), "bold green")
        yield Text.assemble(lead, answer, f"  ({leaf_counts(model, node)})")
        return
    yield Text(lead + question_text(node))
    yield from _lines(model, node.yes, f"{indent}├─ yes: ", f"{indent}│  ")
    yield from _lines(model, node.no, f"{indent}└─ no:  ", f"{indent}   ")
