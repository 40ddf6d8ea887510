"""The ways in which a file or a database may spell a category."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache

from occamkit.reading.features.column import level_key

TRUE = ("true", "t", "yes", "y", "on", "1")
FALSE = ("false", "f", "no", "n", "off", "0")
# The words that pandas.read_csv turns into NaN by default.
LOST_BY_PANDAS = (
    *("#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)
INVISIBLE = "\u200b\ufeff"
_WIDE = "".join(map(chr, range(0xFF01, 0xFF5F)))
_LAST_CASED = 0x1E943


def variants(word: str, exact: bool) -> Iterator[str]:
    """Likely spellings. Whether ``predict`` takes one for the same category is asked later."""
    yield word
    if re.fullmatch(r"-?[0-9]+", word):
        yield from (f"{word}.0", f"{word}.00")
    elif re.fullmatch(r"\d{4}-\d\d-\d\d", word):
        yield from (f"{word} 00:00:00", f"{word} 00:00:00.000000")
    elif not word.isascii():
        cases = [word] if exact else [word, word.lower(), word.upper(), word.capitalize()]
        yield from (unicodedata.normalize(form, case) for form in ("NFC", "NFD") for case in cases)


def number_in(word: str) -> float | None:
    """The number that a loader may make of a word.

    >>> number_in("007"), number_in("0x1A"), number_in("1e3"), number_in("A1")
    (7.0, 26.0, 1000.0, None)
    """
    try:
        value = float(int(word, 0) if re.match(r"\s*0[xXbB]", word) else word)
    except (ValueError, OverflowError):
        return None
    return value + 0.0 if math.isfinite(value) and word.isascii() else None


def printed_as(word: str) -> list[str]:
    """What a database prints for a word that it took for a boolean or an infinity."""
    lower = word.strip().lower()
    if lower.isalpha() and lower in (*TRUE, *FALSE):
        return ["true" if lower in TRUE else "false"]
    if found := re.fullmatch(r"\+?(-?)inf(inity)?", lower):
        return [found[1] + name for name in ("inf", "Inf", "Infinity")]
    return []


def stand_ins(keys: Collection[str], exact: bool, wide: bool) -> str:
    """The characters beyond ASCII that only another spelling of these categories would have.

    They are capitals, loose accents, ligatures, and with ``wide`` the forms of full width.

    >>> stand_ins(["café"], exact=False, wide=False) == "É\u0301\u0341"
    True
    """
    parted = [unicodedata.normalize("NFD", key) for key in keys]
    whole = "\n".join(parted)
    found = {each for each, folded in _folds(exact).items() if folded in whole}
    for each in set("".join(keys)):
        pieces = unicodedata.normalize("NFD", each)
        if pieces != each:
            found.update(piece for piece in pieces[1:] if not piece.isascii())
    if wide:
        found.update(c for c in _WIDE if unicodedata.normalize("NFKC", c).lower() in whole)
    return "".join(sorted(found))


@cache
def _folds(exact: bool) -> dict[str, str]:
    """Each character beyond ASCII that a category's key changes, and the pieces that it becomes."""
    every = map(chr, range(0x80, _LAST_CASED + 1))
    changing = (c for c in every if c.casefold() != c or not unicodedata.is_normalized("NFC", c))
    keys = {each: level_key(each, exact) for each in changing}
    return {
        each: unicodedata.normalize("NFD", key)
        for each, key in keys.items()
        if key not in ("", each)
    }
