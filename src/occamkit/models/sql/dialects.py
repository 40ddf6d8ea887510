"""How each database says the few things that the expression needs.

Nothing here may depend on a session's settings or on a column's collation. Arguments are SQL,
except for the ``words``, ``characters`` and ``masks``, which are quoted here.

A *mask* is the shape of a text: ``9`` is a digit, ``!`` is anything but a digit, ``?`` is any
character, and ``*`` is any run of them.
"""

import math
import re
import string
from collections.abc import Iterable
from fractions import Fraction
from itertools import groupby

from sqlglot import exp

from occamkit.errors import OccamError, quoted

_COMMAND = re.compile(r"[\r\n]\s*::|##\[")  # To GitHub Actions, wherever the SQL is printed.

DIGITS = string.digits
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$"
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def ascii_lower(word: str) -> str:
    return word.translate(_ASCII_LOWER)


def double(value: float) -> str:
    """A literal that every database reads as this very double.

    SQLite rounds twice, so it can miss a decimal that lies almost halfway to the next double below.
    Elsewhere, many digits without an exponent would be a decimal, and be rounded a second time.

    >>> double(0.25), double(0.1 + 0.2)
    ('0.25', '0.30000000000000004e0')
    """
    text = repr(float(value))
    if Fraction(value) - Fraction(text) > Fraction(math.ulp(value)) * Fraction(49, 100):
        return f"{value:.17e}"
    return text + "e0" if len(text) > 14 and "e" not in text else text


class Dialect:
    """What most of the databases share."""

    quote = '"'
    names_have_case = False
    casts_any_text = False  # Whether a word becomes the number 0, in place of an error.
    has_floats = True  # Of 32 bits.
    has_intervals = False
    has_patterns = True  # Regular expressions.
    lowers_only_ascii = False
    spaces = "".join(space for space in SPACES if not "\x1c" <= space <= "\x1f")  # Those it tidies.

    def name(self, name: str) -> str:
        _check_text(name)
        if _COMMAND.search(name):
            raise OccamError(f"The name {quoted(name)} could command GitHub Actions. Rename it.")
        return exp.to_identifier(name, quoted=True).sql("mysql" if self.quote == "`" else None)

    def string(self, word: str) -> str:
        _check_text(word)
        if command := _COMMAND.search(word):
            cut = command.end() - 1
            return self.concat(self.string(word[:cut]), self.string(word[cut:]))
        return self._literal(word)

    def _literal(self, word: str) -> str:
        return exp.Literal.string(word).sql()

    def characters(self, characters: str) -> str:
        """A string, in which what cannot be seen is written by its code."""
        parts = []
        for visible, run in groupby(characters, str.isprintable):
            word = "".join(run)
            parts.append(self.string(word) if visible else self._by_codes(word))
        return parts[0] if len(parts) == 1 else self.concat(*parts)

    def _by_codes(self, characters: str) -> str:
        return " || ".join(f"CHR({ord(each)})" for each in characters)

    def among(self, text: str, words: Iterable[str], negated: bool = False) -> str:
        choices = ", ".join(map(self.string, dict.fromkeys(words)))
        return f"{text} {'NOT IN' if negated else 'IN'} ({choices})"

    def concat(self, *texts: str) -> str:
        return f"({' || '.join(texts)})"

    def replace(self, text: str, old: str, new: str) -> str:
        return f"REPLACE({text}, {self.characters(old)}, {self.string(new)})"

    def text(self, cell: str) -> str:
        """Any cell as text that compares byte by byte."""
        return f'CAST({cell} AS VARCHAR) COLLATE "C"'

    def iso_text(self, cell: str) -> str:
        """Like ``text``, but a date is in the order year, month, day."""
        return self.text(cell)

    def number(self, value: str) -> str:
        return f"CAST({value} AS DOUBLE PRECISION)"

    def lower(self, text: str) -> str:
        """It lowers all ASCII letters, and perhaps others."""
        return f"LOWER({text})"

    def tidy(self, text: str, inside: bool) -> str:
        """Without ``spaces`` at its ends. With ``inside``, any other run of them is one space."""
        raise NotImplementedError

    def without_leading(self, text: str, characters: str) -> str:
        return f"LTRIM({text}, {self.characters(characters)})"

    def has_any(self, text: str, characters: str) -> str:
        return self._matches(text, f"[{characters}]")

    def fits(self, text: str, masks: Iterable[str]) -> str:
        parts = {"9": "[0-9]", "!": "[^0-9]", "?": ".", "*": ".*", ".": "[.]", "+": "[+]"}
        pattern = "|".join(_spelled(mask, parts) for mask in masks)
        pattern = re.sub(r"(\[0-9\]){2,}", lambda run: f"[0-9]{{{run[0].count('9')}}}", pattern)
        return self._matches(text, f"^({pattern})$")

    def is_number(self, text: str) -> str:
        return self._matches(text, _NUMBER)

    def _matches(self, text: str, pattern: str) -> str:
        raise NotImplementedError

    def is_typed(self, cell: str) -> str:
        """Whether the database holds a number, a boolean or a date, and not the file's own text."""
        raise NotImplementedError

    def fail(self, message: str, text: str) -> str:
        """A number whose evaluation is an error. It involves the cell, lest it be raised early."""
        return f"CAST({self._with_cell(message, text)} AS INTEGER)"

    def _with_cell(self, message: str, text: str) -> str:
        return f"{self.string(message + ' Found: ')} || COALESCE({text}, 'NULL')"


class DuckDB(Dialect):
    has_intervals = True

    def tidy(self, text: str, inside: bool) -> str:
        return rf"TRIM(REGEXP_REPLACE({text}, '[\s\v\x85\pZ]+', ' ', 'g'))"

    def _matches(self, text: str, pattern: str) -> str:
        escaped = "".join(c if c.isprintable() else f"\\x{{{ord(c):x}}}" for c in pattern)
        return f"REGEXP_MATCHES({text}, {self.string(escaped)})"

    def is_typed(self, cell: str) -> str:
        return self._matches(f"TYPEOF({cell})", "^(BOOL|[A-Z]*INT|DEC|DOUBLE|FLOAT|DATE|TIME)")

    def fail(self, message: str, text: str) -> str:
        return f"ERROR({self._with_cell(message, text)})"


class Postgres(Dialect):
    names_have_case = True
    has_intervals = True
    lowers_only_ascii = True

    def _literal(self, word: str) -> str:
        """A backslash means the same after ``E``, whatever ``standard_conforming_strings`` is."""
        if "\\" not in word:
            return super()._literal(word)
        return "E" + super()._literal(word.replace("\\", "\\\\"))

    def iso_text(self, cell: str) -> str:
        """A cast would follow ``DateStyle``."""
        return f"(TO_JSON({cell}) #>> '{{}}') COLLATE \"C\""

    def tidy(self, text: str, inside: bool) -> str:
        spaces = r"[\s\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+"
        return f"TRIM(REGEXP_REPLACE({text}, {self.string(spaces)}, ' ', 'g'))"

    def _matches(self, text: str, pattern: str) -> str:
        escaped = "".join(c if c.isprintable() else f"\\u{ord(c):04x}" for c in pattern)
        return f"({text} ~ {self.string(escaped)})"

    def is_typed(self, cell: str) -> str:
        """``COALESCE`` turns a domain into the type that underlies it."""
        kind = f"CAST(PG_TYPEOF(COALESCE({cell}, NULL)) AS VARCHAR)"
        kinds = "boolean|smallint|integer|bigint|numeric|real|double precision|date|time.* zone"
        return self._matches(kind, f"^({kinds})$")


class MySQL(Dialect):
    quote = "`"
    casts_any_text = True

    def _literal(self, word: str) -> str:
        """It means the same in any connection's character set, and under NO_BACKSLASH_ESCAPES."""
        if "\\" in word:
            pieces = [self.string(piece) for piece in word.split("\\")]
            return self.concat(f", {self._by_codes(chr(92))}, ".join(pieces))
        return super()._literal(word) if word.isascii() else "_utf8mb4" + super()._literal(word)

    def _by_codes(self, characters: str) -> str:
        return f"_utf8mb4 X'{characters.encode().hex()}'"

    def concat(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin"

    def number(self, value: str) -> str:
        return f"CAST({value} AS DOUBLE)"

    def tidy(self, text: str, inside: bool) -> str:
        return f"TRIM(REGEXP_REPLACE({text}, '[[:space:]]+', ' '))"

    def without_leading(self, text: str, characters: str) -> str:
        # In a class, a sign that is neither a letter nor a digit is safest with a backslash.
        plain = [c if c.isalnum() or c in ". " or not c.isascii() else f"\\{c}" for c in characters]
        return f"REGEXP_REPLACE({text}, {self.characters('^[' + ''.join(plain) + ']+')}, '')"

    def _matches(self, text: str, pattern: str) -> str:
        return f"({text} REGEXP {self.characters(pattern)})"

    def is_typed(self, cell: str) -> str:
        return f"(CHARSET({cell}) = 'binary')"

    def fail(self, message: str, text: str) -> str:
        """Most errors are mere warnings in a ``SELECT``. An overflow is not, and it is quoted."""
        return f"EXP(1000 + LENGTH(CONCAT_WS('', {self.string(message)}, {text})))"


class SQLite(Dialect):
    quote = "`"  # In double quotes, the name of a missing column would be taken for a string.
    casts_any_text = True
    has_floats = False
    has_patterns = False
    lowers_only_ascii = True
    spaces = " \t\n\r\xa0\u2009\u202f\u3000"

    def _by_codes(self, characters: str) -> str:
        return f"CHAR({', '.join(str(ord(each)) for each in characters)})"

    def text(self, cell: str) -> str:
        """Its collation is lost in the first function that takes it."""
        return f"CAST({cell} AS TEXT)"

    def tidy(self, text: str, inside: bool) -> str:
        if not inside:
            return f"TRIM({text}, {self._by_codes(self.spaces)})"
        for run in [*self.spaces[1:], "   ", "  ", "  "]:
            text = self.replace(text, run, " ")
        return f"TRIM({text})"

    def has_any(self, text: str, characters: str) -> str:
        return f"({text} GLOB {self.characters(f'*[{characters}]*')})"

    def fits(self, text: str, masks: Iterable[str]) -> str:
        globs = (_spelled(mask, {"9": "[0-9]", "!": "[^0-9]"}) for mask in masks)
        return any_of(f"{text} GLOB {self.string(glob)}" for glob in globs)

    def is_number(self, text: str) -> str:
        """A comparison converts text to a number only if all of it is one."""
        return f"(CAST({text} AS NUMERIC) = {text})"

    def is_typed(self, cell: str) -> str:
        return f"(TYPEOF({cell}) IN ('integer', 'real'))"

    def fail(self, message: str, text: str) -> str:
        """Only a trigger can raise an error, but that about a bad path quotes the path."""
        return f"JSON_EXTRACT('{{}}', {self._with_cell(message, text)})"


class Portable(Dialect):
    """What SQLite, DuckDB and PostgreSQL share. It has no patterns, and cannot ask for a type."""

    casts_any_text = True
    has_patterns = False
    spaces = " "

    def characters(self, characters: str) -> str:
        return self.string(characters)

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS VARCHAR)"

    def lower(self, text: str) -> str:
        """A Turkish collation would lower I to a letter without a dot."""
        return f"LOWER({self.replace(text, 'I', 'i')})"

    def tidy(self, text: str, inside: bool) -> str:
        return f"TRIM({text})"

    def fits(self, text: str, masks: Iterable[str]) -> str:
        """Any character passes for a digit."""
        likes = (_spelled(mask, {"9": "_", "?": "_", "*": "%"}) for mask in masks)
        return any_of(f"{text} LIKE {self.string(like)}" for like in likes)

    def is_number(self, text: str) -> str:
        """It starts with a digit, and past its digits there is at most an exponent."""
        figure = self.without_leading(text, " +-")
        whole = self.without_leading(figure, DIGITS)
        rest = self.without_leading(self.without_leading(whole, "."), DIGITS)
        return (
            f"(SUBSTR(LTRIM({text}, ' +-.'), 1, 1) BETWEEN '0' AND '9' "
            f"AND LOWER(RTRIM({rest}, ' {DIGITS}')) IN ('', 'e', 'e+', 'e-'))"
        )

    def is_typed(self, cell: str, zero: str = "00") -> str:
        """Whether a zero is respelled as it takes the column's type. In SQLite it never is."""
        return f"({self.text(f'COALESCE(NULLIF({cell}, {cell}), {zero!r})')} <> {zero!r})"

    def fail(self, message: str, text: str) -> str:
        """The others fail in the cast. SQLite casts the message to 0, and then overflows."""
        return f"ABS({super().fail(message, text)} - {2**63 - 1} - 1)"


DIALECTS = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgres": Postgres(), "mysql": MySQL()}


def any_of(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions)})"


def _spelled(mask: str, parts: dict[str, str]) -> str:
    """In a language of patterns."""
    return "".join(parts.get(each, each) for each in mask)


def _check_text(text: str) -> None:
    if "\0" in text:
        raise OccamError("A name in this model holds a NUL character, which SQL cannot.")
