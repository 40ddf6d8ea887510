"""A fitted tree as one offline page."""

from occamkit.models.model import Model
from occamkit.report import tree, words
from occamkit.report.figures import COLOURS, GREY, drawing, figure_bytes, inline_svg
from occamkit.report.pages import render
from occamkit.report.tree_words import boxes
from occamkit.version import __version__


def _chart(model: Model) -> str:
    title = "Mistakes against bits"
    with drawing(height=3.4) as (figure, axes):
        axes.plot(*zip(*model.curve, strict=True), "o", color=GREY, label="trees met")
        ring = {"mfc": "none", "ms": 12, "mew": 2}
        axes.plot(model.code_bits, model.mistakes, "o", color=COLOURS[0], label="this tree", **ring)  # type: ignore[arg-type]
        axes.set(title=title, xlabel="Bits to describe the tree", ylabel="Mistakes on all rows")
        figure.legend(loc="outside right center")
        return inline_svg(figure_bytes(figure, "svg"), "curve", title)


def tree_page(model: Model, command: str) -> str:
    return render(
        "tree.html",
        model=model,
        tree=tree,
        root=boxes(model),
        confusion=tree.confusion_board(model),
        words=words,
        chart=None if model.vote else _chart(model),
        command=command,
        version=__version__,
    )
