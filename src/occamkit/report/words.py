"""Numbers and users' text, as they are shown. Bounds are rounded against us."""

import re
import unicodedata
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, localcontext

_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str) -> str:
    r"""Text with every character that could drive a terminal or reorder a line written out.

    >>> print(printable("a\x1b[2J"))
    a\x1b[2J
    """
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _INVISIBLE else c for c in text)


def inert(lines: str) -> str:
    r"""Lines that are no command to GitHub Actions, which reads those in all that a job prints.

    >>> print(inert("  ::error::x and a::b ##[error]"))
      \::error::x and a::b ##\[error]
    """
    return re.sub(r"(?m)^(\s*)::", r"\1\\::", lines).replace("##[", "##\\[")


def shortened(text: str, width: int) -> str:
    """Printable text, cut in the middle: long names tend to differ at their ends.

    >>> shortened("2025_model_large_v2", 12)
    '2025_m…ge_v2'
    """
    text = printable(text)
    width = max(width, 12)
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"


def _percent(value: float, rounding: str) -> str:
    places = 2
    while 0 < abs(value) < 10.0 ** -(places + 1) and places < 12:  # Keep two significant digits.
        places += 1
    return f"{Decimal(value).quantize(Decimal(10) ** -(places + 2), rounding).scaleb(2):f}%"


def percent_up(value: float) -> str:
    """For an upper bound.

    >>> percent_up(0.174601), percent_up(0.0000123), percent_up(1.0)
    ('17.47%', '0.0013%', '100.00%')
    """
    return _percent(value, ROUND_CEILING)


def percent_down(value: float) -> str:
    """For a lower bound.

    >>> percent_down(0.01239)
    '1.23%'
    """
    return _percent(value, ROUND_FLOOR)


def percent(value: float) -> str:
    """For an observation or an estimate."""
    return _percent(value, "ROUND_HALF_EVEN")


def confidence(delta: float) -> str:
    """``1 - delta``, never rounded up.

    >>> confidence(0.05), confidence(0.001), confidence(1e-30)
    ('95%', '99.9%', '99.9999999999%')
    """
    with localcontext(prec=12, rounding=ROUND_FLOOR):
        return f"{((1 - Decimal(repr(float(delta)))) * 100).normalize():f}%"


def count(value: float) -> str:
    """Mistakes, which partial credit can make fractional."""
    return f"{value:,.0f}" if value == int(value) else f"{value:,.2f}"


def amount(value: float) -> str:
    """A cost, whose unit is the user's.

    >>> amount(0.035477), amount(1234.5678), amount(12.0)
    ('0.03548', '1,235', '12')
    """
    return f"{value:,.0f}" if 1000 <= value < 1e15 else f"{value:.4g}"


def looking(units: int, unit: str, planned: int, fresh: bool = False) -> tuple[str, str]:
    """The finding that says where a table that grows stands in its plan."""
    added = "rows" if unit == "row" else "whole groups"
    if fresh:
        added = f"only fresh {added}"
    said = f"these limits hold however often you look while {added} are added."
    if units != planned:
        said += f" They are tightest at exactly {planned:,} {unit}s, and you have {units:,}."
    return "Planned", said


def own_risk_finding(delta: float) -> tuple[str, str]:
    return (
        "Risk",
        f"each certified figure has its own chance of being wrong, at most {delta * 100:.10g}%.",
    )


def own_risk(delta: float) -> str:
    return f"Each certified figure has its own risk of being wrong, at most {delta * 100:.10g}%."
