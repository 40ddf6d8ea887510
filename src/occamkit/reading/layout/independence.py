"""Signs that the rows are not the separate examples, or the repeats, that the ids make them."""

from collections.abc import Iterator, Sequence

import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.reading import meanings, names
from occamkit.reading.grid import Grid
from occamkit.spelling import option

MOST_CONTEXT = 100  # Of the columns that are no candidates, so many are looked at.


def _cells(grid: Grid, column: int) -> pl.Series:
    return grid.cells(column).str.strip_chars()


def check_repeats_alike(grid: Grid, columns: Sequence[int], unit: Ints) -> None:
    """Stop where rows that would be averaged differ in a column of a few names."""
    for j in columns[:MOST_CONTEXT]:
        name = grid.names[j]
        cells = _cells(grid, j)
        if meanings.is_measure(names.folded(name)) or names.is_role(name, names.VALUES):
            continue
        pairs = pl.DataFrame({"unit": unit, "cell": cells}).n_unique()
        values = cells.unique(maintain_order=True).to_list()
        if pairs > int(unit.max()) + 1 and len(values) * 2 <= pairs:
            raise TableError(
                f"{grid.source}: rows with one id differ in {quoted(name)}, which has "
                f"{counted(len(values), 'value')} ({listed(values, most=3)}). If those name the "
                f"examples, pass {option('id')} for it; if candidates, {option('long')} with it "
                "and the values' column; if metrics, keep the rows of one; and if the rows are "
                f"repeats, give it to {option('ignore')}."
            )


def check_no_design(grid: Grid, columns: Sequence[int], unit: Ints) -> None:
    """Stop where each example has one row for each value of a column, as if it were run with each.

    Details that merely differ between the attempts at an example are no such sign.
    """
    examples = int(unit.max()) + 1
    crossed = []
    for j in columns[:MOST_CONTEXT]:
        cells = _cells(grid, j)
        is_once = pl.DataFrame({"unit": unit, "cell": cells}).n_unique() == grid.rows
        is_full = grid.rows >= 0.75 * examples * cells.n_unique()
        if is_once and is_full and names.folded(grid.names[j]) not in names.SEEDS:
            crossed.append(j)
    check_repeats_alike(grid, crossed, unit)


def may_show_repeats(plain_name: str) -> bool:
    return (
        plain_name in names.ATTEMPTS
        or meanings.is_question(plain_name)
        or meanings.is_key(plain_name)
    )


def shows_repeats(plain_name: str, has_ids: bool) -> bool:
    """Whether a column of this name settles the matter, if its values repeat."""
    return plain_name in names.ATTEMPTS or (
        meanings.is_key(plain_name) and not has_ids and not meanings.is_topic(plain_name)
    )


def hidden_repeats(grid: Grid, columns: Sequence[int], has_ids: bool) -> Iterator[Note]:
    """Where every row passes for an example of its own, a column that says otherwise."""
    plain_names = {j: names.folded(grid.names[j]) for j in columns[:MOST_CONTEXT]}
    repeating = [
        j
        for j, plain_name in plain_names.items()
        if may_show_repeats(plain_name) and 2 <= _cells(grid, j).n_unique() <= grid.rows / 2
    ]
    if any(shows_repeats(plain_names[j], has_ids) for j in repeating):
        name = grid.names[min(repeating, key=lambda j: plain_names[j] in names.ATTEMPTS)]
        yield Note(
            "clusters",
            f"The column {quoted(name)} repeats its values, so the rows may not be independent. "
            f"Name the examples with {option('id')}, or their clusters with {option('group')}.",
            serious=True,
        )
