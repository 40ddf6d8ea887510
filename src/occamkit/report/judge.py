"""A judge beside people's marks, in sentences."""

from collections.abc import Iterator

from occamkit.errors import counted
from occamkit.jobs.common.few_labels import Judge
from occamkit.report.units import Units
from occamkit.report.words import percent
from occamkit.scale import Scale


def from_both(judge: Judge, rows: int) -> str:
    return f"from people's marks on {counted(judge.marked, 'row')} and the judge's on {rows:,}"


def judge_findings(judge: Judge, scale: Scale | None, what: str) -> Iterator[tuple[str, str]]:
    """``what`` is the figure that the judge's bias is about."""
    units, marked = Units(scale), counted(judge.marked, "row")
    if judge.agreement is not None and judge.bias is not None:
        agrees = f"agrees with {percent(judge.agreement)} of people's marks"
        if scale is not None:
            agrees = (
                f"differs from people by {units.amount((1 - judge.agreement) * scale.span)} on "
                "average"
            )
        side = "too high" if judge.bias >= 0 else "too low"
        yield (
            "Judge",
            f"on {marked} it {agrees}, and puts {what} {units.amount(abs(judge.bias))} {side}.",
        )
    rows = counted(abs(judge.marks_saved), "marked row")
    if judge.marks_saved >= 0:
        yield "Estimated", f"the judge saved about {rows}, against people alone."
    else:
        yield "Estimated", f"the judge did not help. It cost about {rows}, against people alone."
