"""A row of units or types under the header, as instruments and some exports write.

Skipping an example could flatter a candidate, so an odd first row is not enough: it must name
units, and nothing in it may be a value of its column.
"""

import re
from collections.abc import Sequence

from occamkit.reading.lexicon import MISSING

_FEWEST_BELOW = 3
_MOST_COLUMNS = 200
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?%?|true|false")
_SYMBOL = (
    r"(?:[nµμumcdhkg]?(?:s|m|g|l|b|w|wh|v|a|j|n|pa|hz|mol|bar)|[kmg]ib|°?[cfk]|°|deg|rad|px|ppm"
    r"|(?:milli|micro)?sec(?:ond)?s?|min(?:ute)?s?|h|hrs?|hours?|d|days?|yrs?|years?|in|ft|lbs?"
    r"|usd|eur|gbp|[$€£%#]|percent|tok(?:en)?s?|bytes?|bits?|chars?|words?|points?|count)[23²³]?"
)
_UNIT = re.compile(rf"{_SYMBOL}(?: ?[/*·] ?{_SYMBOL})*")
_TYPE = re.compile(
    r"(?:u?int|float)\d*|integer|double|real|number|numeric|str|string|text|bool|boolean|class"
    r"|category|categorical|nominal|discrete|continuous|unitless|0[/-]1|pass/fail|yes/no|true/false"
)


def holds_units(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row after the header gives the units or types of the columns ``below`` it.

    >>> holds_units(["-", "(ms)"], [["cat", "12"], ["dog", "9"], ["cat", "30"]])
    True
    >>> holds_units(["fox", "timeout"], [["cat", "12"], ["dog", "9"], ["cat", "30"]])
    False
    """
    words = {j: word for j, cell in enumerate(row[:_MOST_COLUMNS]) if (word := _plain(cell))}
    known = [j for j, word in words.items() if _UNIT.fullmatch(word) or _TYPE.fullmatch(word)]
    if not known or len(known) * 2 <= len(words) or any(map(_NUMBER.fullmatch, words.values())):
        return False
    columns = {j: _filled(below, j) for j in words}
    if any(words[j] in columns[j] for j in words):
        return False
    numeric = {j for j in words if _are_numbers(columns[j])}
    types = {j for j in words if _TYPE.fullmatch(words[j])}
    if words.keys() - numeric - types:  # Above text, even "m" or "s" may be an answer.
        return False
    return bool(numeric) or (len(types) == len(row) > 1 and len(below) >= _FEWEST_BELOW)


def _plain(cell: str) -> str:
    """Without brackets and capitals. A dash or the like is empty."""
    word = cell.strip().strip("()[]<>").strip().lower()
    return "" if word in MISSING else word


def _filled(rows: Sequence[Sequence[str]], column: int) -> list[str]:
    return [word for row in rows if column < len(row) and (word := _plain(row[column]))]


def _are_numbers(words: Sequence[str]) -> bool:
    return len(words) >= _FEWEST_BELOW and all(map(_NUMBER.fullmatch, words))
