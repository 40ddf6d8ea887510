"""Warnings, which every job returns as data and none prints."""

from dataclasses import dataclass

from occamkit.spelling import in_python, in_shell


@dataclass(frozen=True)
class Note:
    """A warning: a stable ``code`` for programs, and a ``message`` for people.

    The message names options as Python does.
    """

    code: str
    message: str
    _wording = ""  # With both spellings. It is no field, so it stays out of JSON.

    def __post_init__(self) -> None:
        object.__setattr__(self, "_wording", self.message)
        object.__setattr__(self, "message", in_python(self.message))

    def prefixed(self, words: str) -> "Note":
        return Note(self.code, words + self._wording)

    def in_shell(self) -> "Note":
        """The same warning, naming flags."""
        return Note(self.code, in_shell(self._wording))
