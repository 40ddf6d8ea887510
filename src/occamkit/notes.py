"""Warnings, which every job returns as data and none prints."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from occamkit.spelling import in_python, in_shell


@dataclass(frozen=True)
class Note:
    """A warning: a stable ``code`` for programs, and a ``message`` for people.

    It is ``serious`` if the table suggests a misreading or a broken assumption, which puts the
    certificate in doubt. The message names options as Python does.
    """

    code: str
    message: str
    serious: bool = False
    _wording = ""  # With both spellings. It is no field, so it stays out of JSON.

    def __post_init__(self) -> None:
        object.__setattr__(self, "_wording", self.message)
        object.__setattr__(self, "message", in_python(self.message))

    @property
    def wording(self) -> str:
        """The message with both spellings of its options."""
        return self._wording or self.message

    def prefixed(self, words: str) -> "Note":
        return Note(self.code, words + self.wording, self.serious)

    def in_shell(self) -> "Note":
        """The same warning, naming flags."""
        return Note(self.code, in_shell(self.wording), self.serious)


def ranked(notes: Iterable[Note], accept: Collection[str]) -> tuple[Note, ...]:
    """The serious warnings first. Those whose code the user accepts stay, as ordinary ones."""
    weighed = (
        Note(note.code, f"{note.wording} You accepted this.")
        if note.serious and note.code in accept
        else note
        for note in notes
    )
    return tuple(sorted(dict.fromkeys(weighed), key=lambda note: not note.serious))


def doubts(notes: Iterable[Note]) -> list[Note]:
    """The warnings that put a certificate in doubt."""
    return [note for note in notes if note.serious]
