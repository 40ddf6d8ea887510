"""Rows that were skipped for want of a label."""

from collections.abc import Sequence
from typing import NamedTuple

from occamkit.errors import counted, listed
from occamkit.notes import Note

_TELLING_ROWS = 5
_TELLING_SHARE = 0.05
_SOME_SHARE = 0.01
# People may choose these as the name of a class. The other words for a gap come from programs.
_CHOSEN_WORDS = {
    "na",
    "n/a",
    "n.a.",
    "-",
    "--",
    "?",
    "\N{EN DASH}",
    "\N{EM DASH}",
    "missing",
    "nil",
    "null",
}


class Skipped(NamedTuple):
    """How many rows had no label, where the first is, and the words that were taken for none."""

    rows: int = 0
    place: str = ""
    words: tuple[str, ...] = ()

    def notes(self, kept: int, classes: Sequence[str], advice: str) -> list[Note]:
        """``advice`` says how to settle what the words mean, unless the user has done so.

        A word on many rows may well be a class, and so may one that looks like the ``classes``. The
        certificate would then leave it out.
        """
        if not self.rows:
            return []
        said = f"Skipped {counted(self.rows, 'row')} without a label, the first at {self.place}."
        if not (self.words and advice):
            return [Note("unlabelled", said)]
        many = self.rows >= max(_TELLING_ROWS, _TELLING_SHARE * (kept + self.rows))
        some = self.rows >= max(_TELLING_ROWS, _SOME_SHARE * kept)
        if many or any(_could_join(word, classes, some) for word in self.words):
            message = (
                f"The label {listed(self.words)} could be a class, or stand for none. Taken as "
                f"none, it leaves out {counted(self.rows, 'row')}, the first at {self.place}. "
                f"{advice}"
            )
            return [Note("unlabelled", message, serious=True)]
        return [Note("unlabelled", f"{said} Taken as none: {listed(self.words)}. {advice}")]


def _could_join(word: str, classes: Sequence[str], recurs: bool) -> bool:
    """NA is like the codes EU and AS. Beside other words, it is in doubt unless it is rare."""
    if word.lower() not in _CHOSEN_WORDS or all(name[-1:].isdigit() for name in classes):
        return False
    like_codes = word.isupper() and all(len(name) <= 3 and name.isupper() for name in classes)
    like_signs = not any(map(str.isalnum, word + "".join(classes)))
    return recurs or like_codes or like_signs
