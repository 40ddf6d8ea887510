"""What a spreadsheet may make of a cell when it opens a CSV file and saves it again."""

import re
from collections import Counter
from decimal import Decimal

from occamkit.reading.sheets.cells import as_typed, displayed

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_WORD = r"[^\W\d_]{3,5}\.?"  # A month, in any language.
_TIME = r"\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]m|z)?"
_THREE_PARTS = rf"\d{{1,4}}[-/.](?:\d\d?|{_WORD})[-/.]\d{{1,4}}(?:[ t]{_TIME})?"
_TAKEN_FOR_A_DATE = re.compile(
    rf"{_THREE_PARTS}|{_TIME}|\d{{1,4}}[-/.]\d{{1,4}}"
    rf"|(?:\d\d?[-/. ]*)?{_MONTH}[-/., ]*\d{{1,4}}(?:,? \d{{4}})?|\d\d?[-/. ]*{_MONTH}"
)
_SAVED_AS_A_DATE = re.compile(rf"{_THREE_PARTS}|{_TIME}|\d\d?(?:-|\. ){_WORD}|{_WORD}[- ]\d\d")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?")
_ROUNDED = re.compile(r"-?\d(?:[.,]\d+)?e\+\d+")
_KEPT_DIGITS = 15


def is_same(own: str, found: str) -> bool:
    """Whether only the spelling differs, as in 007 and 7, or in true and TRUE."""
    own, found = _plain(displayed(own)), _plain(found)
    if own == found or (own.lower() in ("true", "false") and own.lower() == found.lower()):
        return True
    return not {*_numbers(own)}.isdisjoint(_numbers(found))


def may_have_become(own: str, found: str) -> bool:
    """Whether it may be the same with something lost: digits, letters, or its form as no date.

    >>> may_have_become("1-2", "2-Jan"), may_have_become("1-2", "3-Jan")
    (True, False)
    """
    own, found = _plain(displayed(own)).lower(), _plain(found).lower()
    if own in ("true", "false"):  # Each language has its own two words.
        return found not in ("true", "false") and (found.isalpha() or found in ("0", "1"))
    return _lost_digits(own, found) or _became_a_date(own, found) or _lost_letters(own, found)


def is_a_spreadsheets_form(found: str) -> bool:
    """Whether it is written as spreadsheets write a date or a long number."""
    return bool(_SAVED_AS_A_DATE.fullmatch(found.lower()) or _ROUNDED.fullmatch(found.lower()))


def _plain(text: str) -> str:
    return " ".join(as_typed(text).split())


def _numbers(text: str) -> list[Decimal]:
    """Its value with a decimal point, and with a decimal comma."""
    text = re.sub(r"^\((.*)\)$", r"-\1", re.sub("[ $€£]", "", text.lower()))
    shift, text = (-2, text[:-1]) if text.endswith("%") else (0, text)
    readings = [re.sub(r",(?=\d{3}(?!\d))", "", text)]
    if "," in text:
        readings.append(re.sub(r"\.(?=\d{3}(?!\d))", "", text).replace(",", "."))
    numbers = [Decimal(each) for each in readings if _NUMBER.fullmatch(each)]
    return [number.scaleb(shift) if shift else number for number in numbers]


def _lost_digits(own: str, found: str) -> bool:
    for was in _numbers(own):
        for now in _numbers(found):
            last = int(now.as_tuple().exponent)
            if len(was.as_tuple().digits) > _KEPT_DIGITS:
                last = max(last, was.adjusted() + 1 - _KEPT_DIGITS)
            if last and abs(was - now) < Decimal(10) ** last:
                return True
    return False


def _became_a_date(own: str, found: str) -> bool:
    """The region decides the order of day and month, and a year may be added or cut short."""
    if not (_TAKEN_FOR_A_DATE.fullmatch(own) and _SAVED_AS_A_DATE.fullmatch(found)):
        return False
    if re.sub(r"\d", "0", own) == re.sub(r"\d", "0", found):
        return False
    is_foreign = bool(re.search(_WORD, found)) and not re.search(_MONTH, found)
    return (_parts(own) - _parts(found)).total() <= is_foreign


def _parts(date: str) -> Counter[int]:
    """Those of the day, or of the time if it has no day."""
    if day := re.sub(rf"[ t]?{_TIME}$", "", date):
        months = [_MONTHS.index(name[:3]) + 1 for name in re.findall(_MONTH, day)]
        return Counter([*months, *(int(part) % 100 for part in re.findall(r"\d+", day))])
    hours, minutes = re.findall(r"\d+", date)[:2]
    return Counter([int(hours[-4:]) % 12, int(minutes)])


def _lost_letters(own: str, found: str) -> bool:
    """An encoding writes ? or a plain letter for one that it lacks. A wrong one writes several."""
    if own.isascii():
        return False
    pieces = re.split(r"([^\0-\x7f]+)", own)
    pattern = "".join(
        rf"\D{{1,{4 * len(piece)}}}" if n % 2 else re.escape(piece)
        for n, piece in enumerate(pieces[:8])
    )
    return bool(re.fullmatch(pattern + (".*" if len(pieces) > 8 else ""), found))
