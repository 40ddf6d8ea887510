"""The ``CASE`` expression: first the checks of each column, and then the tree."""

from collections.abc import Callable, Mapping
from functools import partial

from occamkit.errors import OccamError, Refusal, listed, quoted
from occamkit.models.model import Leaf, Model, Question, columns_asked
from occamkit.models.sql.categories import Categories
from occamkit.models.sql.cell import Cell, Reader
from occamkit.models.sql.dialects import DIALECTS, Dialect, Portable, ascii_lower, double
from occamkit.models.sql.moments import MomentReader
from occamkit.models.sql.numbers import Booleans, Durations, NumberReader
from occamkit.reading.features.column import CATEGORIES, MOMENTS, Label
from occamkit.spelling import option


def to_sql(model: Model, dialect: str | None, proba: bool) -> str:
    """One expression, or with ``proba`` a named one for each class.

    Without a dialect, it keeps to what SQLite, DuckDB and PostgreSQL share. The query fails on a
    cell that it could misread.
    """
    if model.vote:
        raise OccamError("A vote cannot be written as SQL. Fit a single tree, or use predict.")
    if dialect is not None and dialect not in DIALECTS:
        raise OccamError(
            f"{option('dialect')} is one of {', '.join(DIALECTS)}, not {quoted(dialect)}."
        )
    sql = Portable() if dialect is None else DIALECTS[dialect]
    readers = {name: _reader(Cell(model, name, sql)) for name in columns_asked(model.tree, None)}
    checks = [line for reader in readers.values() for line in _checks(reader)]
    if not proba:
        return _case(model.tree, readers, partial(_prediction, sql), checks)
    parts = []
    for k, name in enumerate(model.classes):
        shares = _case(model.tree, readers, partial(_share, model, k), checks)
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


def _case(
    node: Question | Leaf,
    readers: Mapping[str, Reader],
    answer: Callable[[Leaf], str],
    checks: list[str],
    indent: str = "",
) -> str:
    """A NULL fails every comparison, and so goes to the side of no, as a missing value does.

    The checks have a ``CASE`` of their own, since a failure has a type that the answers may not.
    """
    if isinstance(node, Leaf):
        return answer(node)
    yes, no = (_case(side, readers, answer, [], indent + "  ") for side in (node.yes, node.no))
    lines = []
    if checks:
        lines += ["/* Fail on a cell that could be misread. */", "WHEN CASE"]
        lines += [f"  {line}" for line in checks]
        lines += ["END IS NOT NULL", "THEN NULL", "/* The tree. */"]
    lines += [f"WHEN {readers[node.column].passes(node)}", f"THEN {yes}", f"ELSE {no}"]
    return "CASE" + "".join(f"\n{indent}  {line}" for line in lines) + f"\n{indent}END"


def _prediction(sql: Dialect, leaf: Leaf) -> str:
    label: Label = leaf.prediction
    if isinstance(label, str):
        return sql.string(label)
    return str(label).upper() if isinstance(label, bool) else repr(label)


def _share(model: Model, k: int, leaf: Leaf) -> str:
    return double(model.shares(leaf)[k])
