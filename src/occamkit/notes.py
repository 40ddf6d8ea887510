"""What a job notices about its input, and the three ways in which that ends.

A *mend* says that occamkit applied a remedy. A *serious* note is a fault whose remedy only the user
knows, so the job is refused. Any other note is a *remark*, which cannot make a number wrong.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from occamkit.errors import Refusal
from occamkit.spelling import in_python, in_shell, option


@dataclass(frozen=True)
class Note:
    """A warning: a stable ``code`` for programs, and a ``message`` for people.

    It is ``serious`` if the table suggests a misreading or a broken assumption. No result holds
    such a note, but a model that an earlier version stored may. The message names options as
    Python does.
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
        return self._wording

    def prefixed(self, words: str) -> Self:
        return type(self)(self.code, words + self.wording, self.serious)

    def in_shell(self) -> Self:
        """The same warning, naming flags."""
        return type(self)(self.code, in_shell(self.wording), self.serious)


class Mend(Note):
    """A note that stands above the verdict, since it changes what the verdict is about."""


class Cleared(NamedTuple):
    """The warnings of a result, and a clause of its assumptions for each accepted fault."""

    warnings: tuple[Note, ...]
    assumes: tuple[str, ...]


def cleared(notes: Iterable[Note], accept: Collection[str]) -> Cleared:
    """Every job's notes pass through here before it returns a number.

    Raises:
        Refusal: For the first serious note whose code the user does not accept.
    """
    warnings = []
    accepted = []
    for note in dict.fromkeys(notes):
        if not note.serious:
            warnings.append(note)
        elif note.code in accept:
            warnings.append(Note(note.code, f"{note.wording} You accepted this."))
            accepted.append(f"the fault '{note.code}' does not apply, as you said")
        else:
            raise refusal(note)
    warnings.sort(key=lambda note: not isinstance(note, Mend))
    return Cleared(tuple(warnings), tuple(dict.fromkeys(accepted)))


def refusal(fault: Note) -> Refusal:
    """The error for a fault. It ends with the way to waive it, unless the message has that."""
    waiver = option("accept", fault.code)
    said = fault.wording
    if waiver not in said:
        said += f" If none of this applies to your data, pass {waiver}."
    return Refusal(fault.code, said)


def mends(notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if isinstance(note, Mend)]


def remarks(notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if not isinstance(note, Mend)]
