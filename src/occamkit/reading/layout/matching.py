"""Whether files that are about to be joined hold the same examples."""

import re
from collections.abc import Sequence

import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.notes import Note, cleared
from occamkit.reading import meanings, names
from occamkit.reading.layout.pairing import moved_columns, only_counts
from occamkit.reading.layout.parts import check_splits, is_irregular, surely_parts
from occamkit.reading.layout.roles import Header, Sheet
from occamkit.reading.lexicon import Lexicon, identities
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_ADVICE = (
    f"Pass {option('files', 'parts')} if the files hold different examples, or "
    f"{option('files', 'candidates')} if the same ones."
)
_FILES = "files"


class _Different(TableError):
    """Evidence that two files hold different examples. The caller adds what to do about it."""


def check_same_examples(sheets: Sequence[Sheet], options: ReadOptions, apart: bool) -> list[Note]:
    """Refuse where anything in the files says that they are not, and warn where nothing tells.

    Files that are known to be ``apart`` cannot be parts, so that is not asked of them.
    """
    try:
        doubts = _doubts(sheets, options, apart)
    except _Different as evidence:
        if not apart:
            raise TableError(f"{evidence.wording} {_ADVICE}") from None
        advice = "Run both on the same examples."
        doubts = [Note(_FILES, f"{evidence.wording} {advice}", serious=True)]
        cleared(doubts, options.accept)
    return doubts


def _check_splits(files: Sequence[str], apart: bool) -> None:
    try:
        check_splits(files, stacking=False)
    except TableError:
        if not apart:
            raise
        raise _Different(
            f"Of {listed(files)}, one is named as training rows, and one as test rows."
        ) from None


def _doubts(sheets: Sequence[Sheet], options: ReadOptions, apart: bool) -> list[Note]:
    first, *others = sheets
    _check_splits([sheet.grid.source for sheet in sheets], apart)
    keys = [_keys(sheet) for sheet in sheets]
    doubts = []
    like_parts = surely_parts([sheet.grid.source for sheet in sheets])
    for n, sheet in enumerate(others, 1):
        pairs = keys[0].join(keys[n], on="key", maintain_order="left")
        if len(pairs) * 2 < min(len(keys[0]), len(keys[n])):
            raise _few_shared(sheets, keys, n)
        agreed = _check_descriptions(first, sheet, pairs, options)
        agreed |= first.labels is not None and sheet.labels is not None
        files = first.grid.source, sheet.grid.source
        may_be_parts = like_parts or (options.metric is None and _hold_several(first, sheet))
        if only_counts(first) and not agreed and may_be_parts and not apart:
            said = f"{' and '.join(files)} have the same columns, and nothing names their examples."
            if (
                first.ids is None
                and not like_parts
                and len({re.sub(r"\d+", "", file) for file in files}) == 1
            ):
                raise TableError(f"{said} They are numbered, as parts are. {_ADVICE}")
            doubts.append(Note(_FILES, f"{said} {_ADVICE}", serious=True))
    return doubts[:1]


def _keys(sheet: Sheet) -> pl.DataFrame:
    """The first row of each example."""
    keys = pl.int_range(sheet.grid.rows, eager=True)
    if sheet.ids is not None:
        keys = identities(sheet.grid.words.gather(sheet.ids))
    return (
        pl.DataFrame({"key": keys})
        .with_row_index("row")
        .unique("key", keep="first", maintain_order=True)
    )


def _hold_several(first: Sheet, sheet: Sheet) -> bool:
    """Whether both have the same columns, and those are not one candidate's."""
    header = [first.grid.names[j] for j in first.columns.tolist()]
    plain_names = [names.folded(name) for name in header[:1000]]
    rest = [
        plain_name
        for plain_name in plain_names
        if not (meanings.is_description(plain_name) or meanings.is_measure(plain_name))
    ]
    return (
        sorted(header) == sorted(sheet.grid.names[j] for j in sheet.columns.tolist())
        and len(rest) > 1
        and not any(names.is_role(plain_name, names.VALUES) for plain_name in plain_names)
    )


def _few_shared(sheets: Sequence[Sheet], keys: Sequence[pl.DataFrame], odd: int) -> TableError:
    every = pl.concat(each["key"] for each in keys)
    shared = every.filter(every.is_duplicated())
    here, there = sheets[odd].grid.source, sheets[0].grid.source
    if shared.is_empty():
        own = f"To match rows by position, pass {option('ignore', sheets[0].id_name or 'id')}."
        return _Different(f"{here} shares no id with {there}. {own}")
    return _Different(
        f"{here} lacks most ids of {there}, although {quoted(shared[0])} is in more than one file."
    )


def _check_descriptions(
    first: Sheet, sheet: Sheet, pairs: pl.DataFrame, options: ReadOptions
) -> bool:
    """Whether the files have a column that describes the examples. It must mostly agree."""
    by_position = first.ids is None
    found = False
    shared: dict[str, tuple[pl.Series, pl.Series]] = {}
    if by_position and first.labels is not None and sheet.labels is not None:
        shared[sheet.label_name or "label"] = (
            first.grid.words.gather(first.labels),
            sheet.grid.words.gather(sheet.labels),
        )
    theirs = {
        plain_name: j
        for j, plain_name in Header(sheet.grid, sheet.columns, options.ignore).plain_names.items()
    }
    # With ids, a file of one candidate may well show that candidate's own prompt.
    prompts = by_position or (options.metric is None and _hold_several(first, sheet))
    for j, plain_name in Header(first.grid, first.columns, options.ignore).plain_names.items():
        telling = meanings.is_question(plain_name, prompts) or (
            by_position and meanings.is_category(plain_name)
        )
        if telling and plain_name in theirs:
            shared[first.grid.names[j]] = first.grid.cells(j), sheet.grid.cells(theirs[plain_name])
    for name, (ours, other) in shared.items():  # The labels come first.
        ours, other = ours.gather(pairs["row"]), other.gather(pairs["row_right"])
        words = Lexicon.of(pl.concat([ours, other]), options.decimal)
        key = words.key.reshape(2, -1)
        blank = words.blank.reshape(2, -1).any(axis=0)
        differ = (key[0] != key[1]) & ~blank
        found = True
        if differ.any() if by_position else differ.mean() > 0.1:
            at = int(differ.argmax())
            raise _Different(
                f"{sheet.grid.place(pairs['row_right'][at])}: {quoted(name)} is "
                f"{quoted(other[at])}, but at {first.grid.place(pairs['row'][at])} it is "
                f"{quoted(ours[at])}."
            )
        if name == first.label_name and is_irregular(ours):
            break
    return found


def check_in_step(sheets: Sequence[Sheet], options: ReadOptions) -> list[Note]:
    """No flag can make it right to pair rows against the evidence of their own columns."""
    if not (moved := moved_columns(sheets, options)):
        return []
    name = ",".join(moved)
    by = "position" if sheets[0].ids is None else quoted(sheets[0].id_name or "id")
    message = (
        f"The files have the values of {listed(moved)} in different orders, so pairing their rows "
        f"by {by} would mix up the examples. Pass {option('id', name)} if those values name the "
        f"examples; or else add a column of ids. If they are no facts about the examples, pass "
        f"{option('ignore', name)}."
    )
    return [Note("by-position", message, serious=True)]
