"""A tree, drawn on Matplotlib axes."""

import textwrap
from collections.abc import Iterator
from itertools import count

from matplotlib.axes import Axes

from occamkit.models.tree_model import TreeModel
from occamkit.report.figures import GREY
from occamkit.report.tree_words import Box, boxes


def draw_tree(model: TreeModel, axes: Axes) -> None:
    """From left to right, with a line of the figure for each leaf."""
    _draw(axes, boxes(model), 0, count())
    axes.set(xlim=(-0.5, axes.dataLim.x1 + 0.6), ylim=(model.leaves - 0.5, -0.5))
    axes.set_axis_off()


def _draw(axes: Axes, box: Box, level: int, lines: Iterator[int]) -> float:
    ends = [_draw(axes, branch, level + 1, lines) for branch in box.branches]
    height = sum(ends) / 2 if ends else next(lines)
    axes.plot(level, height)
    plain = {"ha": "center", "va": "center", "parse_math": False, "usetex": False}
    for branch, end in zip(box.branches, ends, strict=True):
        axes.plot([level, level, level + 1], [height, end, end], color=GREY, lw=1, zorder=1)
        axes.annotate(
            branch.answer, (level, end), (4, 3), textcoords="offset points", color=GREY, size=8
        )
    text = "\n".join([*textwrap.wrap(box.text, 24), *box.counts.split("; ")]).strip()
    frame = {"boxstyle": "round,pad=0.4", "ec": "none", "fc": "#e9ecef" if ends else "#dcedf8"}
    axes.text(level, height, text, size=9, bbox=frame, **plain)  # type: ignore[arg-type]
    return height
