"""A tree's questions and leaves in words, for the screen, the page and a figure alike."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from occamkit.errors import counted
from occamkit.models.tree_model import Leaf, Question, TreeModel
from occamkit.report.questions import in_quotes, statement
from occamkit.report.words import printable

_FEW_LEAVES = 8
OTHERWISE = "A missing value or an unknown category answers no to every comparison."


class Box(NamedTuple):
    """A question with its two ``branches``, or a leaf's class with its ``counts``.

    ``answer`` is the one that leads here.
    """

    answer: str
    text: str
    counts: str = ""
    branches: tuple["Box", ...] = ()


def boxes(model: TreeModel) -> Box:
    gappy = {name for name in model.columns if model.reading_of(name).has_missing}
    return _box(model, model.tree, "", gappy, count(1))


def outline(box: Box, lead: str = "", indent: str = "") -> Iterator[tuple[str, Box]]:
    """Each box, after the lines that lead to it."""
    yield lead, box
    for branch, (fork, rest) in zip(box.branches, [("├─", "│  "), ("└─", "   ")], strict=False):
        yield from outline(branch, f"{indent}{fork} if {branch.answer}, ", indent + rest)


def tree_text(model: TreeModel) -> str:
    return "".join(f"{lead}{box.text}{aside(box)}\n" for lead, box in outline(boxes(model)))


def aside(box: Box) -> str:
    return f"  ({box.counts})" if box.counts else ""


def _box(
    model: TreeModel, node: Question | Leaf, answer: str, gappy: set[str], numbers: Iterator[int]
) -> Box:
    """``gappy`` are the columns in which a row that gets here may lack its value."""
    if isinstance(node, Leaf):
        counts = f"leaf {next(numbers)}; {_leaf_counts(model, node)}"
        return Box(answer, f"predict {in_quotes(node.prediction)}", counts)
    asks = node.test == "missing"
    whole = gappy - {node.column}
    otherwise = "no or missing" if node.column in gappy and not asks else "no"
    yes = _box(model, node.yes, "yes", gappy if asks else whole, numbers)
    no = _box(model, node.no, otherwise, whole if asks else gappy, numbers)
    return Box(answer, f"{statement(model, node.split)}?", "", (yes, no))


def _leaf_counts(model: TreeModel, leaf: Leaf) -> str:
    said = model.classes.index(leaf.prediction)
    wrong = sum(leaf.counts) - leaf.counts[said]
    counts = f"{counted(sum(leaf.counts), 'row')}, {wrong:,} wrong"
    if leaf.probabilities is None:
        return counts
    # A leaf is never certain, so it must not be rounded to look so.
    return f"probability {min(leaf.probabilities[said], 0.999):.1%}; {counts}"


def search_sentence(model: TreeModel) -> str:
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
        return f"It has {size}, and is the best of the trees that were grown for the requirements."
    if options.class_weight:
        judge += f" and the weights {printable(', '.join(options.class_weight))}"
    if model.optimal:
        return (
            f"It has {size}. Under the {judge}, no tree of depth {options.depth} or "
            f"less is better, {_covered(model)}.{caveat}"
        )
    return f"It has {size}, and is not proved the best of depth {options.depth}.{caveat}"


def _covered(model: TreeModel) -> str:
    if not model.options.every_threshold:
        return f"with up to {model.options.thresholds} thresholds a column"
    rows = "all rows" if model.options.way == "code" else "the reserved rows"
    return f"with any threshold between the values of {rows}"


def odd_leaves(model: TreeModel) -> str | None:
    """Why some leaves do not predict the commonest class of the rows that they show."""
    numbers = [
        str(number)
        for number, leaf in enumerate(model.leaf_nodes, 1)
        if leaf.counts[model.classes.index(leaf.prediction)] < max(leaf.counts)
    ]
    if not numbers:
        return None
    which = f"Leaf {numbers[0]} does" if len(numbers) == 1 else f"{len(numbers)} leaves do"
    if 1 < len(numbers) <= _FEW_LEAVES:
        which = f"Leaves {', '.join(numbers[:-1])} and {numbers[-1]} do"
    return f"{which} not predict the commonest class there, because {_why_odd(model)}."


def _why_odd(model: TreeModel) -> str:
    options = model.options
    if options.require:
        return "of what you require"
    if options.class_weight:
        return "of the class weights"
    if options.prevalence is not None:
        return "the classes count by their prevalence"
    if model.vote:
        return "a voter is drawn at random"
    if model.paid_by == "code":
        return "only some of the rows chose the classes, and the counts are of all"
    return (
        "the reserved rows chose the classes, and the counts are of all rows. To change a class "
        "now would loosen the certificate"
    )
