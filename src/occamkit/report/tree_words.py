"""A tree's questions and leaves in words, for the screen, the page and a figure alike."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from occamkit.errors import counted
from occamkit.models.model import Leaf, Model, Question
from occamkit.report.words import shortened


class Box(NamedTuple):
    """A question with its two ``branches``, or a leaf's class with its ``counts``.

    ``answer`` is the one that leads here.
    """

    answer: str
    text: str
    counts: str = ""
    branches: tuple["Box", ...] = ()


def boxes(model: Model) -> Box:
    gappy = {name for name in model.columns if model.reading_of(name).has_missing}
    return _box(model, model.tree, "", gappy, count(1))


def outline(box: Box, lead: str = "", indent: str = "") -> Iterator[tuple[str, Box]]:
    """Each box, after the lines that lead to it."""
    yield lead, box
    for branch, (fork, rest) in zip(box.branches, [("├─", "│  "), ("└─", "   ")], strict=False):
        yield from outline(branch, f"{indent}{fork} {branch.answer + ':':4} ", indent + rest)


def tree_text(model: Model) -> str:
    return "".join(f"{lead}{box.text}{aside(box)}\n" for lead, box in outline(boxes(model)))


def aside(box: Box) -> str:
    return f"  ({box.counts})" if box.counts else ""


def _box(
    model: Model, node: Question | Leaf, answer: str, gappy: set[str], numbers: Iterator[int]
) -> Box:
    """``gappy`` are the columns in which a row that gets here may lack its value."""
    if isinstance(node, Leaf):
        counts = f"leaf {next(numbers)}; {_leaf_counts(model, node)}"
        return Box(answer, shortened(str(node.prediction), 60), counts)
    asks = node.test == "missing"
    whole = gappy - {node.column}
    otherwise = "no or missing" if node.column in gappy and not asks else "no"
    yes = _box(model, node.yes, "yes", gappy if asks else whole, numbers)
    no = _box(model, node.no, otherwise, whole if asks else gappy, numbers)
    return Box(answer, f"{shortened(node.column, 60)} {_asked(model, node)}?", "", (yes, no))


def _asked(model: Model, node: Question) -> str:
    value = node.value
    if value is None or value is True:
        return "is true" if value else "is missing"
    if isinstance(value, tuple):
        *most, last = (shortened(level, 60) for level in value)
        return f"is {', '.join(most)} or {last}"
    if isinstance(value, str):
        return f"{'is before' if node.test == 'before' else node.test} {shortened(value, 60)}"
    if (sign := model.reading_of(node.column).currency) is None:
        return f"<= {repr(value).removesuffix('.0')}"
    amount = f"{abs(value):,}".removesuffix(".0")
    if amount[-2:-1] == ".":  # Money has two decimals, as in 2.50.
        amount += "0"
    minus = "-" if value < 0 else ""
    return f"<= {minus}{shortened(sign, 12)}{amount}"


def _leaf_counts(model: Model, leaf: Leaf) -> str:
    said = model.classes.index(leaf.prediction)
    wrong = sum(leaf.counts) - leaf.counts[said]
    counts = f"{counted(sum(leaf.counts), 'row')}, {wrong:,} wrong"
    if leaf.probabilities is None:
        return counts
    # A leaf is never certain, so it must not be rounded to look so.
    return f"probability {min(leaf.probabilities[said], 0.999):.1%}; {counts}"
