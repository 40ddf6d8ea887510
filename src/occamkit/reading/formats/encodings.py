"""Which encoding a file's text is in.

chardet decides. It was made for prose, and takes a lone pound sign or an accent in a table for
Cyrillic. So its verdict for another script counts only where that makes whole words.
"""

import codecs
import re
from collections.abc import Callable, Iterable

WESTERN = "Windows-1252"

_UNICODE = ["utf-8", "utf-8-sig"]
_UNICODE += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_TELLING_BYTE = re.compile(rb"[^\x01-\x7f]")
_TELLING_BYTES = 2**16
_LEAD_IN = 64
_MANY_LETTERS = 8
_LETTERS_OF_A_LONE_CELL = 6  # With fewer, it may be a row of accents that someone typed as a test.

# Each of these encodings spells these characters as ASCII does, and uses their bytes for no other.
_BETWEEN_WORDS = re.compile(rb'[,;\t\r\n"]')
# Two bytes beyond ASCII in a row, or two of Shift-JIS's katakana.
_NOT_AN_ACCENT = re.compile(rb"[\x80-\xff]{2}|\x83[\x40-\x7e]\x83")
# An accent stands alone or among Latin letters, so a short word must touch none of those.
_CYRILLIC = "[\u0400-\u04ff]"
_CYRILLIC_WORD = f"{_CYRILLIC}{{4,}}|(?<![A-Za-z]){_CYRILLIC}{{2,}}+(?![A-Za-z])"
_SYLLABLE = "[\u3005\u3041-\u30ff\u4e00-\u9fff\uff66-\uff9f]"
_EASTERN_WORD = f"{_SYLLABLE}{{3,}}|(?<![A-Za-z]){_SYLLABLE}++(?![A-Za-z])"
# Such wide ranges are slow to compile, so that waits until a file needs them.
_WORDS = {"cp1251": _CYRILLIC_WORD, "cp932": _EASTERN_WORD, "gb18030": _EASTERN_WORD}

# What the letters and signs of UTF-8 become in each encoding. Its own text has none of them.
_THREE_BYTE_LETTERS = rb"(?:[\xe3-\xe9][\x80-\xbf]{2}){3}"
_MANGLED = {
    "cp1252": re.compile(
        rb"[\xc2\xc3\xc5\xce\xd0\xd1][\x80-\xbf]|\xe2[\x80-\x9e][\x80-\xbf]|\xf0\x9f"
        rb"|(?:[\xe3-\xef][\x80-\xbf]{2}){2}"
    ),
    "cp1251": re.compile(rb"(?:[\xd0\xd1][\x80-\xbf]){2}"),
    "cp932": re.compile(_THREE_BYTE_LETTERS),
    "gb18030": re.compile(_THREE_BYTE_LETTERS),
}


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")


def encoding_of(blocks: Callable[[], Iterable[bytes]], expected: str | None = None) -> str:
    """``expected`` is the encoding to take without asking, if the text is not Unicode."""
    found = _first_encoding(blocks(), expected)
    # One stray byte must not respell all the rest. As UTF-8, it is refused with its line.
    mangled = _MANGLED.get(codecs.lookup(found).name)
    return "utf-8" if mangled and any(map(mangled.search, blocks())) else found


def _first_encoding(blocks: Iterable[bytes], expected: str | None) -> str:
    """ASCII tells nothing, so this looks at the text from the first other byte on, however late."""
    for block in blocks:
        if (not block.isascii() or 0 in block) and (first := _TELLING_BYTE.search(block)):
            start = first.start() // 4 * 4
            end = start + _TELLING_BYTES
            found = _detected(block[start:end], [*_UNICODE, "cp1252"]) or "utf-8"
            if is_unicode(found):
                return found
            telling = block[max(start - _LEAD_IN, 0) : end]
            if _is_nearly_utf_8(telling):
                return found
            return expected or _other_script(telling) or found
    return "utf-8"


def _detected(text: bytes, encodings: list[str]) -> str | None:
    import chardet

    return chardet.detect(text, include_encodings=encodings, no_match_encoding=encodings[-1])[
        "encoding"
    ]


def _is_nearly_utf_8(text: bytes) -> bool:
    """Whether UTF-8 reads most of it, which leaves a stray byte or a few."""
    letters = re.sub("[\0-\x7f]+", "", text.decode(errors="replace"))
    return letters.count("\ufffd") * 4 < len(letters)


def _other_script(text: bytes) -> str | None:
    """Shift-JIS, GBK or Windows-1251, if the cells that are not ASCII are words in it."""
    *whole, last = _BETWEEN_WORDS.split(text)
    cells = whole if len(text) >= _TELLING_BYTES else [*whole, last]
    distinct = dict.fromkeys(cell for cell in cells if not cell.isascii())
    words = b" ".join(distinct)
    if not _NOT_AN_ACCENT.search(words):
        return None
    letters = {encoding: _letters_in_words(words, encoding) for encoding in _WORDS}
    fewest = 2 if len(distinct) > 1 else _LETTERS_OF_A_LONE_CELL
    possible = [encoding for encoding, count in letters.items() if count >= fewest]
    if not possible:
        return None
    if max(letters.values()) < _MANY_LETTERS:  # So few could still be accents or signs.
        possible.append("cp1252")
    found = _detected(words, possible)
    return found if found and codecs.lookup(found).name != "cp1252" else None


def _letters_in_words(text: bytes, encoding: str) -> int:
    """The number of distinct ones. It is 0 unless words make up most of what is not ASCII."""
    try:
        decoded = text.decode(encoding)
    except UnicodeError:
        return 0
    in_words = "".join(re.findall(_WORDS[encoding], decoded))
    if encoding == "gb18030":  # Almost any two bytes are some rare character of it.
        in_words = in_words.encode("gb2312", "ignore").decode("gb2312")
    beyond_ascii = sum(not letter.isascii() for letter in decoded)
    return len(set(in_words)) if len(in_words) * 2 > beyond_ascii else 0
