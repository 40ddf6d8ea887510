"""Rows that were skipped for want of a label."""

from typing import NamedTuple

from occamkit.errors import counted, listed
from occamkit.notes import Note

_TELLING_ROWS, _TELLING_SHARE = 5, 0.05


class Skipped(NamedTuple):
    """How many rows had no label, where the first is, and the words that were taken for none."""

    rows: int = 0
    place: str = ""
    words: tuple[str, ...] = ()

    def notes(self, kept: int, advice: str) -> list[Note]:
        """``advice`` says how to settle what the words mean, unless the user has done so.

        A word on many rows may well be a class, and the certificate would then leave it out.
        """
        if not self.rows:
            return []
        said = f"Skipped {counted(self.rows, 'row')} without a label, the first at {self.place}."
        if not (self.words and advice):
            return [Note("unlabelled", said)]
        many = self.rows >= max(_TELLING_ROWS, _TELLING_SHARE * (kept + self.rows))
        return [Note("unlabelled", f"{said} Taken as none: {listed(self.words)}. {advice}", many)]
