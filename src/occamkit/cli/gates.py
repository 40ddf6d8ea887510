"""``--require-below``, which ``select`` and ``fit`` share."""

from typing import Annotated

from occamkit.certificate import Certificate
from occamkit.cli.output import say
from occamkit.errors import OccamError
from occamkit.keywords import Flag, Heading
from occamkit.report.words import percent_up

_BELOW = "Exit with status 1 unless the certified error is below this."
RequireBelow = Annotated[float | None, Flag(_BELOW, "ERROR", under=Heading.GOAL)]


def check_limit(limit: float | None) -> None:
    if limit is not None and not 0 < limit <= 1:
        raise OccamError(
            f"--require-below is an error rate above 0 and at most 1, but is {limit:g}. "
            "For 20%, write 0.2."
        )


def is_below(limit: float | None, certificate: Certificate, where: str = "") -> bool:
    """Whether the gate is passed, if there is one. It says so aloud."""
    if limit is None:
        return True
    passed = certificate.upper < limit
    say(
        f"{'Passed' if passed else 'Failed'}: the certified error{where}, "
        f"{percent_up(certificate.upper)}, is {'' if passed else 'not '}below {limit * 100:.10g}%."
    )
    return passed
