"""The certificate that every job returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Certificate:
    """With probability ``1 - delta``, the true error is at most ``upper``, given ``assumes``.

    It rests on ``rows`` independent units, each a row or a group, on which the pick's observed
    error is ``error``. They are ``fresh`` if they played no part in picking it.
    """

    upper: float
    delta: float
    method: str
    rows: int
    unit: str
    error: float
    fresh: bool
    assumes: tuple[str, ...]

    def assuming(self, clauses: Sequence[str]) -> "Certificate":
        """The same certificate, with more assumptions."""
        return replace(self, assumes=(*self.assumes, *clauses))
