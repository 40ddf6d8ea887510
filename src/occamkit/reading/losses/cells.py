"""What the candidates said, for the jobs that need more than whether it was right."""

from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np

from occamkit.errors import TableError, listed, quoted
from occamkit.evidence.answers import Answers
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.classes import class_named, class_numbers, classes_of, find_class
from occamkit.reading.layout.roles import Settled, Sheet
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.candidates import ColumnRoles
from occamkit.reading.losses.rounding import without_rounding
from occamkit.reading.options import ReadOptions
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

_SUREST = 1e-9
_TELLING_ROWS = 20


def read_answers(sheet: Sheet, lexicon: Lexicon, columns: Ints, options: ReadOptions) -> Answers:
    assert sheet.labels is not None
    grid = sheet.grid
    labels = sheet.labels
    settled = sheet.settled or Settled()
    classes = list(settled.classes) or classes_of(grid.words, lexicon, labels, options)[0]
    if not options.scores:
        number = class_numbers(grid.words, classes, options)
        return Answers(classes, number[labels], grid.lookup(number, columns))
    is_new = options.positive is not None and find_class(options.positive, classes, options) is None
    if len(classes) == 1 and is_new:  # No row need be positive.
        classes.append(str(options.positive))
    if len(classes) != 2:
        raise TableError(f"Scores need two classes, but {grid.source} has {len(classes):,}.")
    if options.positive is not None and not settled.classes:
        positive = class_named(options.positive, classes, options, f"{option('positive')} is")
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
    values = without_rounding(values) if probabilities else values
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
    exact = without_rounding(values)
    return np.asarray((exact >= 0) & (exact <= 1))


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
        answers = None if self.answers is None else self.answers.at(keep)
        sheet = self.sheet.keep_rows(keep)
        return replace(self, sheet=sheet, losses=self.losses[keep], answers=answers)
