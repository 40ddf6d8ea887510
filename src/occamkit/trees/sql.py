"""A model as SQL that answers as ``predict`` does, and says where it cannot."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import polars as pl
from sqlglot import exp

from occamkit.errors import OccamError, listed, quoted
from occamkit.notes import Note
from occamkit.spelling import option
from occamkit.tables.features.categories import shown
from occamkit.tables.features.column import CATEGORIES, ColumnReading, Label, level_key
from occamkit.tables.lexicon import MISSING
from occamkit.trees.model import Leaf, Model, Question, columns_asked

_Sql: TypeAlias = Any  # The base class of expressions differs among versions of sqlglot.

DIALECTS = ("sqlite", "duckdb", "postgres", "mysql")
_ODD_SPACES = "\t\n\r\xa0\u2009\u202f\u3000"
_ANY_SPACES = {
    "duckdb": r"[\s\pZ]+",
    "mysql": r"[\s\p{Z}]+",
    "postgres": r"[\s\u00a0\u2000-\u200a\u202f\u3000]+",
}


def to_sql(model: Model, dialect: str | None, proba: bool) -> tuple[str, list[Note]]:
    """One expression, or with ``proba`` a named one for each class; and the warnings about it.

    Without a dialect, it keeps to what SQLite, DuckDB and PostgreSQL share.
    """
    if model.vote:
        raise OccamError("A vote cannot be written as SQL. Fit a single tree, or use predict.")
    if dialect not in (None, *DIALECTS):
        raise OccamError(
            f"{option('dialect')} is one of {', '.join(DIALECTS)}, not {quoted(dialect)}."
        )
    writer = _Writer(model, dialect)
    parts = [writer.case(model.tree, lambda leaf: _literal(leaf.prediction))]
    if proba:
        parts = [
            writer.probability(k).as_(f"probability_{name}", quoted=True)
            for k, name in enumerate(model.classes)
        ]
    text = ",\n".join(part.sql(dialect, pretty=True) for part in parts)
    if "\0" in text:
        raise OccamError("A name in this model holds a NUL character, which SQL cannot.")
    notes = [Note("sql", said) for said in writer.limits()]
    comments = (re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)", " ", note.message) for note in notes)
    return "".join(f"/* {comment} */\n" for comment in comments) + text, notes


@dataclass(frozen=True)
class _Writer:
    model: Model
    dialect: str | None

    def case(self, node: Question | Leaf, answer: Callable[[Leaf], _Sql]) -> _Sql:
        """A NULL fails every comparison, and so goes to the side of no, as a missing value does."""
        if isinstance(node, Leaf):
            return answer(node)
        yes, no = (self.case(side, answer) for side in (node.yes, node.no))
        return exp.Case(ifs=[exp.If(this=self._condition(node), true=yes)], default=no)

    def probability(self, k: int) -> _Sql:
        shares = self.case(self.model.tree, lambda leaf: _double(self.model.shares(leaf)[k]))
        return self._cast(shares, "DOUBLE PRECISION")

    def limits(self) -> Iterator[str]:
        for name in columns_asked(self.model.tree, None):
            kind, reading = self.model.columns[name], self.model.reading_of(name)
            wanted = {"date": "dates", "time": "times", "boolean": "booleans"}.get(kind, "numbers")
            if reading.formatted is not None:
                yield (
                    f"The fit read text such as {quoted(reading.formatted)} in {quoted(name)}. SQL "
                    f"cannot, so store that column as {wanted}."
                )
            if reading.gaps and kind not in CATEGORIES:
                yield f"In {quoted(name)}, store NULL in place of {listed(reading.gaps)}."
            if reading.duration:
                yield f"The durations in {quoted(name)} must be numbers of seconds."
            if reading.zoned and self.dialect in (None, "mysql"):
                yield f"The times in {quoted(name)} must be in UTC."
            if not (self.model.exact_labels or all(level.isascii() for level in reading.levels)):
                yield (
                    f"Some databases change the letter case only of ASCII. In {quoted(name)}, an "
                    "unusual mix of cases that the fit never saw may not find its category."
                )

    def _condition(self, node: Question) -> _Sql:
        kind, reading = self.model.columns[node.column], self.model.reading_of(node.column)
        cell: _Sql = exp.column(reading.header or node.column, quoted=True)
        if node.value is None:
            words = ["", "nan", *reading.gaps]
            if kind in CATEGORIES:
                words = ["", *reading.gaps, *_missing_words(self.model, kind)]
            return exp.or_(cell.is_(exp.null()), self._is_any(cell, words), wrap=False)
        if kind == "boolean":
            return self._is_any(cell, ["1", "1.0", "true"])
        if kind in CATEGORIES:
            return self._is_any(cell, self._spellings(_levels(node, reading), reading), tidy=True)
        if self.dialect == "sqlite":  # Its import of CSV stores a missing value as empty text.
            cell = _call("NULLIF", cell, _literal(""))
        if kind == "number":
            return exp.LTE(
                this=self._cast(cell, "DOUBLE PRECISION"), expression=_double(node.value)
            )
        return self._before(cell, str(node.value), kind, reading.zoned)

    def _before(self, cell: _Sql, moment: str, kind: str, zoned: bool) -> _Sql:
        if self.dialect is None or (self.dialect == "sqlite" and not zoned):
            # ISO text sorts as time does, whether or not it has a time of day.
            own = _call("REPLACE", self._cast(cell, "VARCHAR"), _literal("T"), _literal(" "))
            return exp.LT(this=own, expression=_literal(moment))
        moment += " 00:00:00" * (kind == "date" and " " not in moment)
        if self.dialect == "sqlite":
            return exp.LT(this=_call("DATETIME", cell), expression=_literal(moment))
        stamp = "TIME" if kind == "time" else "TIMESTAMPTZ" if zoned else "TIMESTAMP"
        if self.dialect == "mysql":
            stamp, zoned = "TIME(6)" if kind == "time" else "DATETIME(6)", False
        limit = self._cast(_literal(moment + "+00:00" * zoned), stamp)
        return exp.LT(this=self._cast(cell, stamp), expression=limit)

    def _spellings(self, levels: list[str], reading: ColumnReading) -> list[str]:
        """The ways in which a database may hold some categories."""
        exact = self.model.exact_labels
        keys = {level_key(level, exact) for level in levels}
        others = zip(
            reading.spellings, shown(pl.Series(reading.spellings, dtype=pl.String)), strict=True
        )
        found = [*levels, *(word for word, level in others if level_key(level, exact) in keys)]
        for level in levels:
            if re.fullmatch(r"-?[0-9]+", level):  # Codes with gaps are often stored as floats.
                found += [f"{level}.0", f"{level}.00"]
            elif re.fullmatch(r"\d{4}-\d\d-\d\d", level):
                found += [f"{level} 00:00:00"]
            elif not level.isascii():
                cases = (
                    [level] if exact else [level, level.lower(), level.upper(), level.capitalize()]
                )
                found += [unicodedata.normalize(form, c) for form in ("NFC", "NFD") for c in cases]
        return found

    def _is_any(self, cell: _Sql, words: list[str], tidy: bool = False) -> _Sql:
        exact = tidy and self.model.exact_labels
        own = self._cast(cell, "CHAR" if self.dialect == "mysql" else "VARCHAR")
        if tidy and self.dialect and not exact:
            own = self._single_spaces(own)
            words = [*words, *(" ".join(word.split()) for word in words)]
        own = _call("TRIM", own)
        choices = [word.strip(" ") if exact else _ascii_lower(word.strip(" ")) for word in words]
        literals = [_literal(word) for word in dict.fromkeys(choices)]
        if not exact:  # Both sides are lowered by the same rules, whatever those are.
            own = _call("LOWER", own)
            literals = [each if each.name.isascii() else _call("LOWER", each) for each in literals]
        if self.dialect == "mysql":  # Its usual collations ignore accents.
            own = self._cast(own, "BINARY")
        return exp.In(this=own, expressions=literals)

    def _single_spaces(self, text: _Sql) -> _Sql:
        space = _literal(" ")
        if self.dialect == "sqlite":
            odd = [_call("CHAR", exp.Literal.number(ord(each))) for each in _ODD_SPACES]
            steps = [*odd, _literal("   "), _literal("  "), _literal("  ")]
            return reduce(lambda so_far, each: _call("REPLACE", so_far, each, space), steps, text)
        every = [] if self.dialect == "mysql" else [_literal("g")]
        return _call(
            "REGEXP_REPLACE", text, _literal(_ANY_SPACES[str(self.dialect)]), space, *every
        )

    def _cast(self, value: _Sql, kind: str) -> _Sql:
        """With the type as it is written here, since a translated one may suit fewer versions."""
        kind = "DOUBLE" if (kind, self.dialect) == ("DOUBLE PRECISION", "mysql") else kind
        return _call("CAST", exp.Alias(this=value, alias=exp.var(kind)))


def _levels(node: Question, reading: ColumnReading) -> list[str]:
    if node.test == "<=":
        return list(reading.levels[: reading.levels.index(str(node.value)) + 1])
    return list(node.value) if isinstance(node.value, tuple) else [str(node.value)]


def _missing_words(model: Model, kind: str) -> list[str]:
    return [] if model.exact_labels or kind == "ordered" else [w for w in MISSING if w != "none"]


def _ascii_lower(word: str) -> str:
    return word.lower() if word.isascii() else word


def _call(name: str, *arguments: _Sql) -> _Sql:
    return exp.Anonymous(this=name, expressions=[each.copy() for each in arguments])


def _double(value: object) -> _Sql:
    """Many digits without an exponent would be read as a decimal, and rounded a second time."""
    text = repr(value)
    return exp.Literal(this=text + "e0" * (len(text) > 14 and "e" not in text), is_string=False)


def _literal(value: Label) -> _Sql:
    return exp.Literal.string(value) if isinstance(value, str) else exp.convert(value)
