"""A watch in plain words: whether it rang, when, and since when things look wrong."""

from occamkit.errors import counted
from occamkit.jobs.watch.result import Watch
from occamkit.report import claims
from occamkit.report.claims import Findings, Show
from occamkit.report.plain import as_text
from occamkit.report.verdict_screen import Verdict, cut_to, verdict_screen


def watch_verdict(found: Watch, width: int = 40) -> Verdict:
    show = cut_to(width)
    told = found.assumes, found.reading, found.warnings
    standing = "open" if found else "failed"
    return Verdict(_headline(found, show), standing, [*_findings(found, show)], *told)


def watch_text(found: Watch) -> str:
    return as_text(verdict_screen(watch_verdict(found)))


def watch_line(found: Watch) -> str:
    return f"<Watch: {_headline(found, cut_to(30))}>"


def _headline(found: Watch, show: Show) -> str:
    alarm = found.alarm
    if alarm is None:
        waiting = f", of which {found.waiting:,} cannot be judged yet" if found.waiting else ""
        return f"No alarm in {counted(found.rows, 'row')}{waiting}. Silence certifies nothing."

    def at(row: int, time: str | None) -> str:
        return f"row {row:,}" + ("" if time is None else f" ({show(time)})")

    where = "" if alarm.slice is None else f" in the slice {show(alarm.slice)}"
    return (
        f"Failed: the alarm for {alarm.requirement}{where} rang at {at(alarm.row, alarm.time)}. "
        f"Things look wrong since {at(alarm.since, alarm.since_time)}."
    )


def _findings(found: Watch, show: Show) -> Findings:
    if found._breach is not None:
        yield claims.breach(found._breach, show)
        yield "Estimated", "the row since which things look wrong, which is not certified."
    for claim, _ in found._watched:
        yield claims.so_far(claim, show)
    holds = "this holds" if found.slices is None else "this holds in every slice"
    risk = f"{found.delta * 100:.10g}%"
    yield "Risk", f"while {holds}, it ever rings with a chance of at most {risk}."
    if found.model_delta is not None:
        both = min(found.delta + found.model_delta, 1)
        said = (
            f"the model's level is itself wrong with a chance of {found.model_delta * 100:.10g}%. "
            f"So if nothing has changed since the fit, that risk is at most {both * 100:.10g}%."
        )
        yield "Risk", said
