"""A model's questions in words."""

from occamkit.models.model import Model
from occamkit.models.splits import Split
from occamkit.report.words import shortened

_OPPOSITES = {"<=": ">", "is before": "is not before", "is": "is not"}


def statement(model: Model, split: Split, answer: bool = True) -> str:
    """What is true of the rows that give this answer, such as ``age > 65``."""
    name, value = shortened(split.column, 60), split.value
    if isinstance(value, tuple):
        *most, last = (shortened(level, 60) for level in value)
        if not answer:
            return f"{name} is none of {', '.join(most)} and {last}"
        return f"{name} is {', '.join(most)} or {last}"
    if split.test == "is" and isinstance(value, str) and not answer:
        return f"{name} is not '{shortened(value, 60)}'"  # Bare, "is not no" would puzzle.
    verb = {"<=": "<=", "before": "is before"}.get(split.test, "is")
    return f"{name} {verb if answer else _OPPOSITES[verb]} {_value(model, split)}"


def _value(model: Model, split: Split) -> str:
    value = split.value
    if value is None or value is True:
        return "true" if value else "missing"
    if not isinstance(value, float):
        return shortened(str(value), 60)
    if (sign := model.reading_of(split.column).currency) is None:
        return repr(value).removesuffix(".0")
    amount = f"{abs(value):,}".removesuffix(".0")
    if amount[-2:-1] == ".":  # Money has two decimals, as in 2.50.
        amount += "0"
    return f"{'-' if value < 0 else ''}{shortened(sign, 12)}{amount}"


def in_quotes(label: object) -> str:
    return f"'{shortened(str(label), 40)}'"
