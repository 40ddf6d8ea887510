"""Formulas as SVG outlines, so that a page needs neither a script nor a font for them."""

import io

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from occamkit.report.figures import inline_svg

_STYLE = {
    "text.parse_math": True,
    "text.usetex": False,
    "svg.fonttype": "path",
    "svg.hashsalt": "occamkit",
    "savefig.transparent": True,
}


def typeset(tex: str, key: str, spoken: str) -> Markup:
    """One of our own formulas as an element of a page. ``spoken`` is for screen readers."""
    buffer = io.BytesIO()
    font = FontProperties(size=14, math_fontfamily="cm")
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        math_to_image(f"${tex}$", buffer, font, format="svg")
    return Markup('<span class="formula">{}</span>').format(
        inline_svg(buffer.getvalue(), key, spoken)
    )
