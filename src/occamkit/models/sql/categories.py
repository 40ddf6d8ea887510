"""Categories, which a database may hold as text or as the numbers, booleans or dates they resemble.

A question lists the spellings that answer yes, so a new category answers no. The checks catch what
only looks new: a known category that was spelled or stored in a way that no list has.
"""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.errors import Refusal, listed, quoted
from occamkit.models.splits import Split
from occamkit.models.sql import spellings
from occamkit.models.sql.cell import Cell, Guard
from occamkit.models.sql.dialects import SPACES, MySQL, Portable, any_of, ascii_lower, double
from occamkit.reading.features.column import level_key
from occamkit.reading.features.frame import frame_of
from occamkit.reading.features.reading import as_stored
from occamkit.reading.lexicon import MISSING
from occamkit.reading.options import DataOptions
from occamkit.spelling import option

_Answers = frozenset[Split]  # The questions to which a word answers yes.

_PLAIN = string.ascii_lowercase + string.digits + "#$%&'()*+,-./:<=>?@_ "
_DATED = r"\d+[-/. ]\w+[-/., ]+\d|\d:\d\d|^[A-Za-z]{3,9}\.? \d+,? \d{4}"
_ISO = r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?|\d\d:\d\d:\d\d"
_EXACT_DIGITS = 15  # A double tells numbers apart that have no more than these.
_CONVERTED = "may hold a category that was converted on its way in. Load it as the file's text."


@dataclass(frozen=True)
class Categories:
    cell: Cell

    def passes(self, question: Split) -> str:
        cell = self.cell
        words = [form for form, answers in self._forms.items() if question in set().union(*answers)]
        tests = [f"{cell.value} IS NULL"] if question.value is None else []
        tests.append(cell.sql.among(self._own, words) if words else "FALSE")
        values = [
            value for value, answers in self._values.items() if question in set().union(*answers)
        ]
        if values := [value for value in values if _is_short(value)]:
            tests.append(f"({self._is_typed} AND {self._is_one_of(values)})")
        return " OR ".join(tests)

    def checks(self) -> Iterator[Guard]:
        yield from self._check_name()
        yield from self._check_nulls()
        yield from self._check_spelling()
        yield from self._check_words()
        yield from self._check_numbers()
        yield from self._check_bits()
        yield from self._check_dates()

    @property
    def _exact(self) -> bool:
        return self.cell.model.exact_categories

    @property
    def _asks_missing(self) -> bool:
        return any(question.value is None for question in self.cell.questions)

    @cached_property
    def _seen(self) -> list[str]:
        """A model of format 1 has only the categories that it asks about."""
        reading = self.cell.reading
        words = [*reading.levels, *reading.spellings, *reading.gaps]
        for question in self.cell.questions:
            if isinstance(question.value, tuple):
                words += question.value
            elif isinstance(question.value, str):
                words.append(question.value)
        return list(dict.fromkeys(words))

    @cached_property
    def _answers(self) -> dict[str, _Answers]:
        """What ``predict`` itself answers for each spelling."""
        cell = self.cell
        likely = [each for word in self._seen for each in spellings.variants(word, self._exact)]
        gaps = [*MISSING, "nat"] if self._asks_missing and not self._exact else []
        words = list(dict.fromkeys(["", *likely, *gaps]))
        frame = frame_of({"words": pl.Series(words)})
        options = DataOptions(exact_labels=self._exact)
        column = as_stored(frame, 0, cell.kind, cell.reading, options)
        passed = {split: split.passes(column, slice(None)) for split in cell.questions}
        return {
            word: frozenset(split for split in passed if passed[split][n])
            for n, word in enumerate(words)
        }

    @cached_property
    def _keys(self) -> list[str]:
        """Those of the words that answer yes to some question."""
        asked = (word for word, answers in self._answers.items() if answers)
        return list(dict.fromkeys(level_key(word, self._exact) for word in asked))

    @cached_property
    def _has_spaces(self) -> bool:
        return any(" " in key for key in self._keys)

    @cached_property
    def _own(self) -> str:
        """The cell as it is compared."""
        sql, text = self.cell.sql, self.cell.text
        if self._exact:
            return f"TRIM({text})"
        text = sql.tidy(text, inside=self._has_spaces)
        if not sql.lowers_only_ascii and any("i" in key for key in self._keys):
            text = sql.replace(text, "İ", "İ".lower())  # LOWER would make a plain i of it.
        return sql.lower(text)

    def _forms_of(self, word: str) -> list[str]:
        """What ``_own`` may make of a word."""
        if self._exact:
            return [word.strip(" ")]
        sql = self.cell.sql
        word = word.strip(sql.spaces)
        forms = [word]
        if not self.cell.is_portable:
            single = re.sub(f"[{sql.spaces}]+", " ", word)
            forms = [single] if self._has_spaces else [word, single]
        if sql.lowers_only_ascii:
            return [ascii_lower(form) for form in forms]
        lowerings = ascii_lower, str.lower, _lower_by_letter
        return [lower(form.replace("İ", "İ".lower())) for form in forms for lower in lowerings]

    @cached_property
    def _forms(self) -> dict[str, set[_Answers]]:
        found = defaultdict(set)
        for word, answers in self._answers.items():
            for form in self._forms_of(word):
                found[form].add(answers)
        return dict(found)

    def _is_new(self, known: list[str]) -> str:
        """The start of a condition, given the known forms that might meet the rest of it."""
        return f"{self.cell.sql.among(self._own, known, negated=True)} AND " if known else ""

    @cached_property
    def _is_flag(self) -> bool:
        """Whether a loader may take the whole column for booleans."""
        words = {word.strip().lower() for word in self._seen if word not in self.cell.reading.gaps}
        truths = {*spellings.TRUE, *spellings.FALSE, "1.0", "0.0"}
        return words - {word.lower() for word in spellings.LOST_BY_PANDAS} <= truths

    def _number_in(self, word: str) -> float | None:
        lower = word.strip().lower()
        if self._is_flag and lower in (*spellings.TRUE, *spellings.FALSE):
            return float(lower in spellings.TRUE)
        return spellings.number_in(word)

    @cached_property
    def _values(self) -> dict[float, set[_Answers]]:
        """The numbers that a typed column would hold in place of the words. True is 1."""
        found = defaultdict(set)
        for word in self._seen:
            if (value := self._number_in(word)) is not None:
                found[value].add(self._answers[word])
        return dict(found)

    @property
    def _is_typed(self) -> str:
        cell = self.cell
        if isinstance(cell.sql, Portable) and self._is_flag:
            return cell.sql.is_typed(cell.value, zero="0")
        return cell.sql.is_typed(cell.value)

    def _is_one_of(self, values: list[float]) -> str:
        sql, text = self.cell.sql, self.cell.text
        figure = sql.replace(text, ",", ".")
        cases = f"WHEN {sql.is_number(figure)} THEN {sql.number(figure)}"
        if self._is_flag:
            cases = f"WHEN {text} = 'true' THEN 1 WHEN {text} = 'false' THEN 0 {cases}"
        return f"CASE {cases} END IN ({', '.join(map(double, dict.fromkeys(values)))})"

    def _check_name(self) -> Iterator[Guard]:
        """What SQL without a dialect cannot see past: see also ``Cell.presence``."""
        cell = self.cell
        if not cell.is_portable:
            return
        if cell.header in self._seen:
            raise self._needs_dialect("holds its own name, as a missing column does in SQLite")
        letter = f"SUBSTR({cell.text}, 1, 0) || 'a'"
        yield Guard(
            cell.sql.among(letter, ["á", "A"] if self._exact else ["á"]),
            "has a collation that merges letters. Pass --dialect.",
        )

    def _check_nulls(self) -> Iterator[Guard]:
        missing = self._answers[""]
        for word in self._seen:
            if word in spellings.LOST_BY_PANDAS and self._answers[word] != missing:
                yield Guard(
                    f"{self.cell.value} IS NULL",
                    f"has a NULL, which may be the category {quoted(word)} as pandas reads it. "
                    "Load the column as text, with empty text for a gap.",
                )
                return

    def _check_spelling(self) -> Iterator[Guard]:
        """Databases cannot fold letter case, accents and spaces quite as ``predict`` does."""
        cell, sql, own = self.cell, self.cell.sql, self._own
        letters = "".join(sorted({" ", *unicodedata.normalize("NFD", "".join(self._keys))}))
        if cell.is_portable:
            # The first character that no asked category has. If it is plain, the cell is new.
            ascii_letters = "".join(each for each in letters if each.isascii())
            first = f"SUBSTR({sql.without_leading(own, ascii_letters)}, 1, 1)"
            plain = _PLAIN + string.ascii_uppercase if self._exact else _PLAIN
            doubtful = f"{sql.without_leading(first, plain)} <> ''"
            known = [form for form in self._forms if "  " in form or not set(form) <= set(plain)]
        else:
            tidied = " " if self._exact else sql.spaces
            odd = "".join(space for space in SPACES if space not in tidied) + spellings.INVISIBLE
            odd += spellings.stand_ins(self._keys, self._exact, wide=self._asks_missing)
            doubtful = sql.has_any(own, odd)
            if not letters.isascii():
                alphabet = "".join(sorted({*letters, *odd, *"".join(self._keys)}))
                doubtful += f" AND {sql.without_leading(own, alphabet)} = ''"
            known = [form for form in self._forms if "  " in form or set(form) & set(odd)]
        if self._has_spaces and not self._exact and not sql.has_patterns:
            doubtful = any_of([doubtful, f"{own} LIKE '%  %'"])
        advice = "Spell it as the fitted table does"
        if cell.is_portable:
            advice += ", or pass --dialect"
        yield Guard(
            self._is_new(known) + doubtful, f"may hold a category in a new spelling. {advice}."
        )

    def _check_words(self) -> Iterator[Guard]:
        """Words that stand for two categories, or that a database prints in place of one."""
        doubtful = [form for form, answers in self._forms.items() if len(answers) > 1]
        printed = []
        for word in self._seen:
            if self._answers[word] and not self._is_flag:
                printed += spellings.printed_as(word)
        if self._exact and self._asks_missing:
            printed += ["NaN", "nan"]
        forms = (form for word in printed for form in self._forms_of(word))
        doubtful += [form for form in forms if form not in self._forms]
        if doubtful:
            yield Guard(self.cell.sql.among(self._own, doubtful), _CONVERTED)

    def _check_numbers(self) -> Iterator[Guard]:
        """As numbers, 01 and 1 are the same. As text, 1 may be new, or an 01 that lost its zero."""
        asked = [value for value, answers in self._values.items() if any(answers)]
        merged = [value for value in asked if len(self._values[value]) > 1]
        long = [value for value in self._values if not _is_short(value)]
        for value in long:  # SQLite prints a fraction by its first digits, which others may share.
            if value % 1 and (value in asked or _short(value) in asked):
                merged += [value, _short(value)]
        words = [word for word in self._seen if spellings.number_in(word) in merged]
        if words and self.cell.is_portable:  # It cannot ask SQLite whether a cell is text.
            raise self._needs_dialect(f"holds {listed(words)}, which change as numbers")
        if merged:
            yield Guard(f"{self._is_typed} AND {self._is_one_of(merged)}", _CONVERTED)
        if short := [value for value in asked if _is_short(value)]:
            condition = f"{self._is_new_number(short)} AND NOT {self._is_typed}"
            yield Guard(condition, _CONVERTED)
        if rounded := [each for value in asked for each in _roundings(value)]:
            yield Guard(self._is_new_number(rounded), _CONVERTED)

    def _check_bits(self) -> Iterator[Guard]:
        """MySQL prints the number in a BIT as a byte, and that in a TIME as a clock."""
        cell = self.cell
        if isinstance(cell.sql, MySQL) and any(map(any, self._values.values())):
            yield Guard(f"{self._is_typed} AND NOT {cell.sql.is_number(cell.text)}", _CONVERTED)

    def _is_new_number(self, values: list[float]) -> str:
        known = [form for form in self._forms if self._number_in(form.replace(",", ".")) in values]
        return self._is_new(known) + self._is_one_of(values)

    def _check_dates(self) -> Iterator[Guard]:
        """Such as 01/02/2020, which the fit took for a category, and a loader for a date."""
        sql, own = self.cell.sql, self._own
        dated = [word for word in self._seen if re.search(_DATED, word)]
        asked = [word for word in dated if self._answers[word]]
        if not asked:
            return
        printed = ["9999-99-99*", "99:99:99*"]
        if all(re.fullmatch(_ISO, word) for word in dated):
            printed += ["99/99/9999*", "99.99.9999*", "99-99-9999*", "??? ??? 99 *"]  # DateStyle.
        else:
            yield Guard(f"{self.cell.value} IS NOT NULL AND {self._is_typed}", _CONVERTED)
        condition = sql.fits(own, printed)
        masks = {re.sub(r"\d", "9", self._forms_of(word)[0]) for word in asked}
        if len(masks) == 1 and re.fullmatch(r"[-+9:. tTzZ]+", min(masks)):
            condition += f" AND NOT {sql.fits(own, masks)}"
        known = [form for form in self._forms if re.search(_DATED, form)]
        yield Guard(self._is_new(known) + condition, _CONVERTED)

    def _needs_dialect(self, fault: str) -> Refusal:
        return Refusal(
            "sql",
            f"{quoted(self.cell.name)} {fault}. Only a database's own SQL can tell the "
            f"difference, so name the database with {option('dialect')}.",
        )


def _lower_by_letter(word: str) -> str:
    """It differs from ``str.lower`` in a final sigma."""
    return "".join(each.lower() for each in word)


def _short(value: float) -> float:
    return float(f"{value:.{_EXACT_DIGITS}g}")


def _roundings(value: float) -> list[float]:
    """What a column of floats may print for a code that has too many digits for it."""
    with np.errstate(over="ignore"):
        single = np.float32(value)
    printed = [float(str(single)), float(f"{single:.6g}")]  # MySQL prints six digits.
    found = [each for each in printed if each != value and np.isfinite(each)]
    return found if _is_short(value) else [value, _short(value), *found]


def _is_short(value: float) -> bool:
    return abs(value) < 10**_EXACT_DIGITS and _short(value) == value
