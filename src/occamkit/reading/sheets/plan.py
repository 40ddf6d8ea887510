"""Which rows are labelled, and why. That alone chooses the bound."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

import msgspec

from occamkit.errors import TableError

FORMAT = "occamkit.sheet/1"
_FAMILY = "occamkit.sheet/"


@dataclass(frozen=True, kw_only=True)
class LabelPlan:
    """A ``gate`` labels the rows on which two candidates differ: all, or a random ``budget``.

    A ``pick`` labels so many ``random`` rows, which certify, and steers the rest of its budget in
    rounds of ``batch`` rows. For a ``judge``, people mark a random ``budget`` of the rows.
    ``table`` is a digest of the table's ids and its candidates' cells.
    """

    kind: Literal["gate", "pick", "judge"]
    table: str
    seed: int
    budget: int | None = None
    old: str | None = None
    new: str | None = None
    random: int | None = None
    batch: int | None = None

    @property
    def text(self) -> str:
        """As it stands in every row of a sheet, where no sorting can part it from the labels."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return f"{FORMAT} {json.dumps(given)}"

    @classmethod
    def parse(cls, text: str, place: str) -> "LabelPlan":
        version, _, fields = text.strip().partition(" ")
        if version.startswith(_FAMILY) and version != FORMAT:
            raise TableError(f"{place}: this sheet is from a later occamkit. Upgrade to read it.")
        try:
            plan = msgspec.json.decode(fields, type=cls)
        except msgspec.MsgspecError:
            plan = None
        if version != FORMAT or plan is None or not plan._fits_together():
            raise TableError(f"{place}: the plan has been altered. Copy it back from another row.")
        return plan

    def _fits_together(self) -> bool:
        counts = [each for each in (self.budget, self.random, self.batch) if each is not None]
        if self.seed < 0 or min(counts, default=1) < 1:
            return False
        if self.kind == "pick":
            return len(counts) == 3 and (self.random or 0) <= (self.budget or 0)
        if self.kind == "gate":
            return self.old is not None and self.new is not None
        return self.budget is not None
