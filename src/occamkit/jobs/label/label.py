"""``occamkit.label``: a function gives the labels."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from occamkit.errors import OccamError, quoted
from occamkit.jobs.compare.result import Comparison
from occamkit.jobs.label.labelling import Labelling
from occamkit.jobs.label.options import PlanOptions
from occamkit.jobs.label.session import Session
from occamkit.jobs.select.result import Selection
from occamkit.keywords import one_or_more
from occamkit.reading.sheets.entries import CANNOT_TELL, MARK_FOR, MemoryStore
from occamkit.reading.sheets.files import FileStore
from occamkit.storage import check_folder


def label(
    table: Any,
    ask: Callable[[dict[str, Any]], Any],
    *,
    budget: int | None = None,
    old: str | None = None,
    new: str | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    show: str | Sequence[str] | None = None,
    **options: Any,
) -> Comparison | Selection:
    """Ask for the labels of the few rows that matter, and certify from those.

    Args:
        table: The candidates' answers without labels, or a judge's marks.
        ask: Gets a row as a dict, without the candidates' answers, and returns its label, or None
            if it cannot tell. For a judged table it returns a mark for each candidate, by name.
            In a table without ids, the key ``row`` numbers the rows from 1.
        budget: The most rows to ask about. A gate without one asks about all that differ.
        old, new: With these the result is a :class:`Comparison`, and else a :class:`Selection`.
        out: A CSV or xlsx sheet that keeps each label as it comes. A later call goes on from it.
            Without one, an error saves the labels so far to a temporary sheet, and names that.
        seed: Seeds the draw of the rows.
        show: The only columns that ``ask`` gets, beside the id.
        options: The keywords of :func:`occamkit.compare` or :func:`occamkit.select`.

    >>> answers = {"id": range(1000), "a": [0, 1] * 500, "b": [1] * 60 + [0, 1] * 470}
    >>> found = label(answers, lambda row: row["id"] % 2, old="b", new="a")
    >>> found.verdict, found.labelled
    ('better', 30)
    """
    if not callable(ask):
        raise OccamError("ask is a function that gets a row, and returns its label.")
    path = None if out is None else Path(out)
    if path is not None:
        check_folder(path)
    store = MemoryStore() if path is None else FileStore(path)
    given = PlanOptions(old=old, new=new, budget=budget, seed=seed or None)
    job = Labelling.begin(table, store, given, options, out=path, show=one_or_more(show))
    try:
        _ask_all(job.session, ask)
        return job.result()
    except BaseException as error:
        if isinstance(store, MemoryStore) and (rescued := _rescued(store)) is not None:
            error.add_note(f"The labels so far are in {rescued}. Pass that as out= to go on.")
        raise


def _ask_all(session: Session, ask: Callable[[dict[str, Any]], Any]) -> None:
    pool = session.pool
    id_name = pool.cells.sheet.id_name or "id"
    own_ids, slices = pool.outcomes.own_ids, pool.outcomes.slices
    given = {id_name: pool.ids if own_ids is None else own_ids}
    if slices is not None and pool.outcomes.options.by is not None:  # Ids may restart in each.
        given[pool.outcomes.options.by] = slices
    columns = {name: _typed(cells) for name, cells in (given | session.shown).items()}
    while waiting := session.waiting():
        before = session.labels()
        for question in waiting:
            row = pool.row_of_key[question.key]
            answer = ask({name: cells[row] for name, cells in columns.items()})
            labels = _as_labels(answer, session.form.columns)
            was = before[question.key]
            merged = [earlier or new for earlier, new in zip(was, labels, strict=True)]
            try:  # A label that somebody has typed into the sheet meanwhile stands.
                session.answer(question.key, merged, was)
            except OccamError as error:
                error.add_note(f"The last answer is not in it: {answer!r}, for {question.id!r}.")
                raise


def _typed(cells: pl.Series) -> pl.Series:
    """Numbers, where the whole column is written just as those numbers would be."""
    given = cells.replace("", None)
    for kind in pl.Int64, pl.Float64:
        numbers = given.cast(kind, strict=False)
        spelled = numbers.cast(pl.String).str.strip_suffix(".0")
        if spelled.equals(given.str.strip_suffix(".0")):
            return numbers
    return given


def _as_labels(answer: Any, columns: Sequence[str]) -> list[str]:
    if len(columns) == 1 and not isinstance(answer, Mapping):
        return [_as_text(answer)]
    names = [column.removeprefix(MARK_FOR) for column in columns]
    if answer is None:
        return [CANNOT_TELL] * len(names)
    if not isinstance(answer, Mapping) or {*map(str, answer)} != {*names}:
        wanted = "a label" if names == [*columns] else f"a dict with a mark for each of {names}"
        raise OccamError(f"ask must return {wanted}, but returned {quoted(answer)}.")
    by_name = {str(name): mark for name, mark in answer.items()}
    return [_as_text(by_name[name]) for name in names]


def _as_text(answer: Any) -> str:
    return CANNOT_TELL if answer is None else str(answer).strip() or CANNOT_TELL


def _rescued(store: MemoryStore) -> Path | None:
    """Labels may have been dear, so an error must not take them along."""
    if store.form is None or not any(map(any, store.labels.values())):
        return None
    path = Path(tempfile.mkdtemp(prefix="occamkit-")) / "labels.csv"
    rescue, still_open = FileStore(path), ("",) * len(store.form.columns)
    rescue.add(store.form, store.questions)
    for key, labels in store.labels.items():
        if any(labels):
            rescue.write(key, labels, still_open)
    return path
