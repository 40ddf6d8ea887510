"""The columns that describe a stream's rows, kept on disk so that all rows can be checked."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import IO

import polars as pl

from occamkit.errors import quoted
from occamkit.notes import Note
from occamkit.reading import meanings, names
from occamkit.reading.formats.in_memory import plain
from occamkit.reading.layout.independence import shows_repeats
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs import splits
from occamkit.reading.signs.people import CLUSTERS, names_people, repeats
from occamkit.reading.signs.questions import COPIED_ROWS, questions_in, shared_questions
from occamkit.reading.signs.values import Values
from occamkit.reading.stream.plan import needs_whole
from occamkit.reading.stream.spool import disk_faults

_LONGEST = 40


def packed_text(cells: pl.Series) -> bytes:
    """A long text is only ever compared with others, so its start and a digest stand for it."""
    text = plain(cells).cast(pl.String).fill_null("").rename("")
    if (long := text.str.len_bytes() > _LONGEST).any():
        digests = text.str.strip_chars().str.to_lowercase().hash().cast(pl.String)
        text = (text.str.head(_LONGEST // 2).str.pad_end(_LONGEST // 2) + digests).zip_with(
            long, text
        )
    return text.to_frame().write_ipc(None, compression="lz4").getvalue()


class Context(Mapping[str, pl.Series]):
    """Columns in a file. Each is read back only when it is asked for."""

    def __init__(self, file: IO[bytes], header: Sequence[str]) -> None:
        self._file = file
        self._pieces: dict[str, list[tuple[int, int]]] = {name: [] for name in header}

    def append(self, columns: Sequence[bytes]) -> None:
        with disk_faults():
            for pieces, piece in zip(self._pieces.values(), columns, strict=True):
                pieces.append((self._file.tell(), len(piece)))
                self._file.write(piece)
            self._file.flush()

    def __getitem__(self, name: str) -> pl.Series:
        parts = []
        for start, size in self._pieces[name]:
            self._file.seek(start)
            parts.append(pl.read_ipc(io.BytesIO(self._file.read(size))).to_series())
        return pl.concat(parts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._pieces)

    def __len__(self) -> int:
        return len(self._pieces)


def check_context(context: Context, has_ids: bool, options: ReadOptions) -> Iterator[Note]:
    """What would be mended in a table that is read whole stops a stream, unless it is accepted."""
    asked = []
    for name in context:
        column = Values.of(name, context[name])
        if meanings.is_asked(name):
            asked.append(column)
        for code, evidence in _faults(column, has_ids):
            yield _accepted(code, f"{quoted(name)} {evidence}", options)
    if (questions := questions_in(asked)) is not None:
        yield _accepted(COPIED_ROWS, f"{quoted(questions[0])} repeats some examples", options)
    else:
        yield from shared_questions(asked)


def _faults(column: Values, has_ids: bool) -> Iterator[tuple[str, str]]:
    if names.is_role(column.name, names.IDS):
        trained = splits.training_ids(column.words)
    else:
        trained = splits.training_rows(column)
    if trained is not None:
        yield splits.TRAINING_ROWS, "marks some rows as training rows"
    elif splits.names_folds(column):
        yield splits.FOLDS, "puts the rows into folds"
    elif names_people(column) and repeats(column):
        yield CLUSTERS, "puts the rows into groups"
    elif shows_repeats(column.plain_name, has_ids) and 2 <= column.count <= len(column.place) / 2:
        yield CLUSTERS, "shows that examples repeat"


def _accepted(code: str, evidence: str, options: ReadOptions) -> Note:
    if code not in options.accept:
        raise needs_whole(code, evidence)
    return Note(code, f"The column {evidence}.", serious=True)
