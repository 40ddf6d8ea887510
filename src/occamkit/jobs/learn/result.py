"""What ``learn`` returns."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.typing import NDArray

from occamkit.certificate import Certificate
from occamkit.jobs.learn.predicting import Voters
from occamkit.notes import Note
from occamkit.records import to_json


@dataclass(frozen=True)
class Learned:
    """A classifier that a rule picked from a family, or the vote of full Bayes, with a certificate.

    ``index``, ``mistakes`` and ``bits`` describe the pick, or the vote's likeliest classifier. The
    ``certificate`` is always about ``predict``. The result is ``optimal`` if no classifier after
    the first ``searched`` could have changed it. Under full Bayes, those have at most the share
    ``missed`` of the posterior.
    """

    format: ClassVar[str] = "occamkit.learned/1"

    rule: str
    rows: int
    index: int
    mistakes: int
    bits: float
    searched: int
    optimal: bool
    missed: float | None
    certificate: Certificate
    warnings: tuple[Note, ...]
    _voters: Voters = field(repr=False, compare=False)

    def predict(self, X: Any) -> NDArray[Any]:
        """An answer for each row of new inputs. A tied vote is settled by a fair, seeded draw."""
        return self._voters(X)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, for JSON."""
        return {"format": self.format, **to_json(self)}

    def __str__(self) -> str:
        from occamkit.report.learned import learned_text

        return learned_text(self)
