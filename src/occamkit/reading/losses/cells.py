"""What the candidates said, for the jobs that need more than whether it was right."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.evidence.answers import Answers
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.layout.roles import Settled, Sheet
from occamkit.reading.lexicon import Lexicon, identities
from occamkit.reading.losses.candidates import ColumnRoles
from occamkit.reading.options import ReadOptions
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

_SUREST = 1e-9
_TELLING_ROWS = 20


def class_numbers(words: pl.Series, classes: Sequence[str], options: ReadOptions) -> Ints:
    """Each word's place among the classes. Other answers get numbers beyond, and none gets -1."""
    every = pl.concat([pl.Series(list(classes), dtype=pl.String), words.rename("")])
    lexicon = Lexicon.of(every, options.decimal, options.exact_labels)
    number = np.arange(int(lexicon.key.max()) + 1, dtype=np.int32) + len(classes)
    number[lexicon.key[lexicon.missing]] = -1
    number[lexicon.key[: len(classes)]] = np.arange(len(classes))
    return number[lexicon.key[len(classes) :]]


def classes_of(
    words: pl.Series, lexicon: Lexicon, labels: Ints, exact: bool
) -> tuple[list[str], Ints]:
    """The classes, and a word for each.

    They are in order of value where labels have one, as 0 and 1 or no and yes do, else of spelling.
    """
    own = labels[np.unique(lexicon.key[labels], return_index=True)[1]]
    if np.isfinite(lexicon.value[own]).all():
        own = own[np.argsort(lexicon.value[own], kind="stable")]
    texts = words.gather(own)
    return (texts.str.strip_chars() if exact else identities(texts)).to_list(), own


def read_answers(sheet: Sheet, lexicon: Lexicon, columns: Ints, options: ReadOptions) -> Answers:
    assert sheet.labels is not None
    grid, labels, settled = sheet.grid, sheet.labels, sheet.settled or Settled()
    classes = (
        list(settled.classes) or classes_of(grid.words, lexicon, labels, options.exact_labels)[0]
    )
    if not options.scores:
        number = class_numbers(grid.words, classes, options)
        return Answers(classes, number[labels], grid.lookup(number, columns))
    if len(classes) == 1 and options.positive is not None:  # No row need be positive.
        named = pl.Series([str(options.positive)])
        classes += named.filter(class_numbers(named, classes, options) != 0).to_list()
    if len(classes) != 2:
        raise TableError(f"Scores need two classes, but {grid.source} has {len(classes):,}.")
    if options.positive is not None and not settled.classes:
        positive = int(class_numbers(pl.Series([str(options.positive)]), classes, options)[0])
        if positive not in (0, 1):
            raise TableError(
                f"{option('positive')} is {quoted(options.positive)}, but the classes are "
                f"{listed(classes)}."
            )
        classes = [classes[1 - positive], classes[positive]]
    unusable = ~(lexicon.number & (np.abs(lexicon.value) <= 1e100)) | lexicon.ambiguous
    if grid.count(unusable, columns).any():
        row, column = grid.first_cell(unusable, columns)
        raise not_finite(grid.place(row, column), grid.text(row, column))
    values = grid.lookup(lexicon.value, columns)
    within = like_probabilities(values)
    inside = bool(within.all())
    if settled.probabilities is None and not inside and grid.rows >= _TELLING_ROWS:
        for place in np.flatnonzero(within.mean(axis=0) >= 0.98)[:1].tolist():
            if 0 < (values[:, place] > 0.5).mean() < 1:
                raise TableError(
                    f"{grid.source}: {quoted(grid.names[columns[place]])} looks like "
                    "probabilities, but the table also has scores outside [0,1]. Give all as "
                    "probabilities, or all as margins or logits."
                )
    probabilities = inside if settled.probabilities is None else settled.probabilities
    if probabilities and not inside:
        raise TableError(
            f"{grid.source} has scores outside [0,1], where probabilities were learned."
        )
    scores = as_scores(values, probabilities)
    used, place = np.unique(labels, return_inverse=True)
    number = class_numbers(grid.words.gather(used), classes, options)[place]
    if (other := (number != 0) & (number != 1)).any():
        row = int(other.argmax())
        raise TableError(
            f"{grid.place(row)}: the label {quoted(grid.words[int(labels[row])])} is neither of "
            f"the classes that the scores are about, {listed(classes)}."
        )
    return Answers(classes, number, (scores > 0).astype(np.int32), scores, probabilities, values)


def like_probabilities(values: Floats) -> Bools:
    """Within [0,1], give or take the rounding of a 32-bit float."""
    return np.asarray((values >= -1e-6) & (values <= 1 + 1e-6))


def as_scores(values: Floats, probabilities: bool) -> Floats:
    """A probability becomes its log odds."""
    if not probabilities:
        return values
    sure = np.clip(values, _SUREST, 1 - _SUREST)
    return np.asarray(np.log(sure / (1 - sure)))


def not_finite(place: str, text: object) -> TableError:
    return TableError(f"{place}: a score must be a finite number, but this is {quoted(text)}.")


@dataclass(frozen=True)
class Cells:
    """A sheet's cells as ``losses``, with a column per kept candidate.

    ``kind`` is predictions, scores, marks or losses, and ``meaning`` says so in words. ``missing``
    flags words, not cells. It includes the answers that only nearly match a label, of which
    ``nearly`` is one. ``any_of`` says that labels are lists of accepted answers. ``with_ties`` is
    the sheet with its unlabelled rows as ties, if labels were given just where the answers differ.
    """

    sheet: Sheet
    lexicon: Lexicon
    roles: ColumnRoles
    losses: Bools | Floats
    missing: Bools
    _: KW_ONLY
    kind: str
    meaning: str
    classes: int = 2
    answers: Answers | None = None
    any_of: bool = False
    may_be_graded: bool = False  # Marks that are numbers may be, although all of these are 0 or 1.
    nearly: str | None = None
    with_ties: Sheet | None = None
    skipped: Skipped = field(default_factory=Skipped)
    class_notes: tuple[Note, ...] = ()  # On words such as NA that were taken as classes.
    stranger_notes: tuple[Note, ...] = ()  # On predictions that match no label.

    @property
    def columns(self) -> Ints:
        """The grid's columns that are candidates."""
        return self.sheet.columns[self.roles.kept]

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*self.class_notes, *self.sheet.notes, *self.stranger_notes)

    def noted(self, *notes: Note) -> "Cells":
        return replace(self, sheet=self.sheet.noted(*notes))

    def keep_rows(self, keep: Bools) -> "Cells":
        answers = self.answers and self.answers.at(keep)
        sheet = self.sheet.keep_rows(keep)
        return replace(self, sheet=sheet, losses=self.losses[keep], answers=answers)
