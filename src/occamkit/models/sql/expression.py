"""The ``CASE`` expression: first the checks of each column, and then the model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from occamkit.errors import OccamError, Refusal, listed, quoted
from occamkit.models.card_model import CardModel
from occamkit.models.model import Model
from occamkit.models.sql.categories import Categories
from occamkit.models.sql.cell import Cell, Reader
from occamkit.models.sql.dialects import DIALECTS, Dialect, Portable, ascii_lower, double
from occamkit.models.sql.moments import MomentReader
from occamkit.models.sql.numbers import Booleans, Durations, NumberReader
from occamkit.models.tree_model import Leaf, Question, TreeModel
from occamkit.reading.features.column import CATEGORIES, MOMENTS, Label
from occamkit.spelling import option


def to_sql(model: Model, dialect: str | None, proba: bool, points: bool = False) -> str:
    """One expression, or with ``proba`` a named one for each class.

    With ``points``, it is a scorecard's total. Without a dialect, it keeps to what SQLite, DuckDB
    and PostgreSQL share. The query fails on a cell that it could misread.
    """
    if model.options.vote:
        raise OccamError("A vote cannot be written as SQL. Fit a single tree, or use predict.")
    if dialect is not None and dialect not in DIALECTS:
        raise OccamError(
            f"{option('dialect')} is one of {', '.join(DIALECTS)}, not {quoted(dialect)}."
        )
    sql = Portable() if dialect is None else DIALECTS[dialect]
    if points and not isinstance(model, CardModel):
        raise OccamError("Only a scorecard has points, and this is a tree.")
    if points and proba:
        raise OccamError(f"Choose {option('points', True)} or {option('proba', True)}.")
    readers = {name: _reader(Cell(model, name, sql)) for name in model.asked}
    checks = [line for reader in readers.values() for line in _checks(reader)]
    writer = _Writer(sql, readers, checks)
    if points:
        assert isinstance(model, CardModel)
        return writer.total(model)
    if not proba:
        return writer.predictions(model)
    parts = []
    for k, name in enumerate(model.classes):
        shares = writer.probabilities(model, k)
        parts.append(f"{sql.number(shares)} AS {sql.name(f'probability_{name}')}")
    return ",\n".join(parts)


def _reader(cell: Cell) -> Reader:
    _check_name(cell)
    if cell.kind in CATEGORIES:
        return Categories(cell)
    if cell.kind in MOMENTS:
        return MomentReader(cell)
    if cell.kind == "boolean":
        return Booleans(cell)
    return Durations(cell) if cell.reading.duration else NumberReader(cell)


def _check_name(cell: Cell) -> None:
    """A database that ignores the case of names renames one of two such columns as it loads."""
    model = cell.model
    names = dict.fromkeys([*model.columns, *model.left_out, model.label])
    alike = [name for name in names if ascii_lower(name) == ascii_lower(cell.name)]
    if len(alike) > 1 and not cell.sql.names_have_case:
        raise Refusal(
            "sql",
            f"Only PostgreSQL tells the columns {listed(alike)} apart. Rename one and fit again, "
            f"or pass {option('dialect', 'postgres')}.",
        )


def _checks(reader: Reader) -> list[str]:
    cell = reader.cell
    lines = []
    for check in [*cell.presence(), *reader.checks()]:
        message = f"occamkit: column {quoted(cell.header, 40)} {check.message}"
        lines.append(f"WHEN {check.condition}")
        lines.append(f"THEN {cell.sql.fail(message, cell.text)}")
    return lines


@dataclass(frozen=True)
class _Writer:
    """A NULL fails every comparison, and so answers no, as a missing value does."""

    sql: Dialect
    readers: Mapping[str, Reader]
    checks: list[str]

    def predictions(self, model: Model) -> str:
        if isinstance(model, TreeModel):
            return self._tree(model.tree, lambda leaf: self._label(leaf.prediction))
        assert isinstance(model, CardModel)
        below, reached = (self._label(model.classes[k]) for k in (1 - model.flagged, model.flagged))
        test = f"WHEN {self._sum(model)} >= {model.scorecard.cut}"
        return self._checked("scorecard", [test, f"THEN {reached}", f"ELSE {below}"])

    def probabilities(self, model: Model, k: int) -> str:
        """Those of the class with this number."""
        if isinstance(model, TreeModel):
            return self._tree(model.tree, lambda leaf: double(model.shares(leaf)[k]))
        assert isinstance(model, CardModel)
        shares = enumerate(model.shares()[:, k].tolist())
        by_total = [self._sum(model), *(f"WHEN {total} THEN {double(p)}" for total, p in shares)]
        return self._or_else("scorecard", _case(by_total))

    def total(self, model: CardModel) -> str:
        return self._or_else("scorecard", self._sum(model))

    def _sum(self, model: CardModel) -> str:
        terms = []
        for term in model.scorecard.terms:
            yes, no = (term.points, 0) if term.answer else (0, term.points)
            passes = self.readers[term.column].passes(term.split)
            terms.append(f"CASE WHEN {passes} THEN {yes} ELSE {no} END")
        return "(\n    " + "\n    + ".join(terms or ["0"]) + "\n  )"

    def _tree(self, root: Question | Leaf, answer: Callable[[Leaf], str]) -> str:
        def branches(node: Question, indent: str) -> list[str]:
            yes, no = (
                answer(side)
                if isinstance(side, Leaf)
                else _case(branches(side, indent + "  "), indent + "  ")
                for side in (node.yes, node.no)
            )
            return [
                f"WHEN {self.readers[node.column].passes(node.split)}",
                f"THEN {yes}",
                f"ELSE {no}",
            ]

        return answer(root) if isinstance(root, Leaf) else self._checked("tree", branches(root, ""))

    def _or_else(self, kind: str, value: str) -> str:
        return self._checked(kind, [f"ELSE {value}"]) if self.checks else value

    def _checked(self, kind: str, branches: list[str]) -> str:
        """The checks have a ``CASE`` of their own, since a failure has a type of its own."""
        lines = []
        if self.checks:
            lines += ["/* Fail on a cell that could be misread. */", "WHEN CASE"]
            lines += [f"  {line}" for line in self.checks]
            lines += ["END IS NOT NULL", "THEN NULL", f"/* The {kind}. */"]
        return _case([*lines, *branches])

    def _label(self, label: Label) -> str:
        if isinstance(label, str):
            return self.sql.string(label)
        return str(label).upper() if isinstance(label, bool) else repr(label)


def _case(lines: list[str], indent: str = "") -> str:
    return "CASE" + "".join(f"\n{indent}  {line}" for line in lines) + f"\n{indent}END"
