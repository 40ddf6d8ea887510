"""A comparison in sentences, for the screen, the page and Markdown alike.

Each view passes its own ``show``, which makes a user's text safe there.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal

from occamkit.errors import counted
from occamkit.evidence.measures import ACCURACY, measure_named
from occamkit.jobs.compare.margins import USUAL
from occamkit.jobs.compare.result import Comparison, SliceGain
from occamkit.report import claims
from occamkit.report.judge import from_both, judge_findings
from occamkit.report.units import DOWN, UP, Units
from occamkit.report.words import looking
from occamkit.scale import Scale

SLICE_HEADINGS = ("Slice", "Rows", "Old", "New", "Gain", "At least", "At most")


def headline(found: Comparison, show: Callable[[str], str]) -> str:
    said = _verdict(found, show)
    if _is_over_the_cap(found) and found.verdict != "worse":
        rows = counted(found.broken, "row")
        did = f"made {rows} worse" if found._is_graded else f"broke {rows}"
        return f"Failed: {show(found.new)} {did}, and the cap is {found.most_broken:,}."
    if found.verdict != "undecided":
        return f"{'Passed' if found.passed else 'Failed'}: {said}."
    lead = "Undecided:" if found.passed else "Failed: undecided."
    if _is_out_of_reach(found):
        return f"{lead} {_too_few(found)}"
    return f"{lead} {said}."


def _verdict(found: Comparison, show: Callable[[str], str]) -> str:
    old = show(found.old)
    new = show(found.new)
    margin = Units(found.scale).stated(found.margin)
    every, some = (" in every slice", " in some slice") if found.each else ("", "")
    near = f"at most {margin} worse than" if found.margin else "better than"
    said = {
        "better": f"{new} is better than {old}{every}",
        "not-worse": f"{new} is not worse than {old} by more than {margin}{every}",
        "worse": f"{new} is worse than {old}{some}",
        "undecided": f"{new} is not shown to be {near} {old}{every}",
    }[found.verdict]
    if found.verdict == "undecided" and found.fail_on == "worse":
        said = f"{new} is not shown to be worse than {old}, although it may be"
    if (measure := measure_named(found.measure)) != ACCURACY:
        said += f", by {measure.noun}"
    return said


def _is_over_the_cap(found: Comparison) -> bool:
    return found.most_broken is not None and found.broken > found.most_broken


def _is_out_of_reach(found: Comparison) -> bool:
    """A margin of 0 asks for a gain, which an unchanged candidate was never meant to show."""
    return 0 < found.margin < found.least_margin


def _size(found: Comparison) -> str:
    if found.judge is not None:
        return counted(found.judge.marked, "marked row")
    return counted(found.groups or found.rows, found._claim.scope.unit)


def _too_few(found: Comparison) -> str:
    units = Units(found.scale)
    said = f"A margin of {units.stated(found.margin)} is out of reach with {_size(found)}"
    if found.least_margin >= (found.scale or Scale()).span:
        return f"{said}: even an unchanged candidate would pass no margin."
    return f"{said}: even an unchanged candidate would need {units.stated(found.least_margin)}."


def findings(found: Comparison, show: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Each statement with its standing."""
    units = Units(found.scale, found.measure, found.positive)
    if found.passed and found.verdict == "undecided":
        yield (
            "Gate",
            "it is let through, as only what is shown to be worse fails. That certifies nothing.",
        )
    elif _is_over_the_cap(found) and found.verdict in ("better", "not-worse"):
        yield "Certified", f"{_verdict(found, show)}."
    old = f"{units.score(found.old_score)} for {show(found.old)}"
    new = f"{units.score(found.new_score)} for {show(found.new)}"
    gain = f"That is a gain of {units.gain(found.gain)}{units.points}."
    scores = f"the {units.subject(show)} is {old} and {new}"
    if found.old_score is None:
        scores = "the labels show only how the two differ"
    yield "Observed", f"{scores}, {_observed_over(found)}. {gain}"
    yield claims.gain_between(found._claim)
    if found.judge is not None:
        yield from judge_findings(found.judge, found.scale, "the gain")
    better, worse = ("improved", "worsened") if found._is_graded else ("fixed", "broken")
    lacking = f", and {found.missing:,} with a result missing" if found.missing else ""
    among = "of the rows that count for it, " if measure_named(found.measure).of_one_class else ""
    if found.judge is not None:
        among = "by the judge's marks, "
    elif found.labelled is not None:
        among = f"of the {found.labelled:,} that were labelled, "
    yield (
        "Observed",
        f"{among}{counted(found.fixed, 'row')} {better}, {found.broken:,} {worse}{lacking}.",
    )
    if found.margin == found.least_margin > USUAL * (found.scale or Scale()).span:
        least = units.stated(found.margin)
        yield (
            "Margin",
            f"{least} is the least that an unchanged candidate can pass with {_size(found)}.",
        )
    if found.verdict == "undecided":
        yield from _ways_out(found, units)
    if found.planned_rows is not None:
        yield looking(found.groups or found.rows, found._claim.scope.unit, found.planned_rows)


def _observed_over(found: Comparison) -> str:
    scope = found._claim.scope
    if found.judge is not None:
        return from_both(found.judge, found.rows)
    if scope.measure.by_class and found.groups is not None:  # Not every group need count.
        return claims.scope_words(scope).strip()
    if found.slices:
        return f"on average over {counted(len(found.slices), claims.slice_noun(scope))}"
    return f"over {_size(found)}" if found.groups is None else f"on average over {_size(found)}"


def _ways_out(found: Comparison, units: Units) -> Iterator[tuple[str, str]]:
    span = found.scale.span if found.scale else 1
    # The margin must lie above the one needed, so this is the next number that can be shown.
    shown = Decimal(units.number((found.margin_needed or 0) + span * 1e-9, UP))
    margin = shown.scaleb(0 if found.scale else -2)
    if margin < span:
        needed = f"{shown:f}{units.points} (--margin {margin:f})"
        yield "Margin", f"{needed} would pass, had it been chosen beforehand."
    if found.rows_needed is None:
        yield "Estimated", "more rows like these would not settle it."
    else:
        also = "" if found.labelled is None else ", with as large a share labelled"
        yield (
            "Estimated",
            f"about {found.rows_needed:,} rows like these, in all, would settle it{also}.",
        )
    has_no_room = 0 < found.margin <= found.least_margin and found.planned_rows is None
    if has_no_room and found.fail_on != "worse" and found.labelled is None:
        yield (
            "Advice",
            "with so few, a change passes only if it breaks nothing, or fixes more than it breaks. "
            "Add examples, or gate on the count alone, with --fail-on worse --most-broken N.",
        )


def worst_slices(found: Comparison, most: int) -> list[SliceGain]:
    """Those that are shown to be worse, and then those that fell furthest."""
    return sorted(found.slices, key=lambda each: (each.verdict != "worse", each.gain))[:most]


def slice_cells(each: SliceGain, found: Comparison) -> list[str]:
    """Under ``SLICE_HEADINGS``, after the name."""
    units = Units(found.scale)
    limits = units.gain(each.gain_at_least, DOWN), units.gain(each.gain_at_most, UP)
    scores = ("unknown" if s is None else units.score(s) for s in (each.old_score, each.new_score))
    return [f"{each.rows:,}", *scores, units.gain(each.gain), *limits]


def slices_caption(found: Comparison, shown: int) -> str:
    some = ""
    if shown < len(found.slices):
        some = f"The worst {shown:,} of {len(found.slices):,} slices. "
    gate = " So they are wider than those that the gate needs." if found.each else ""
    return f"{some}The slices' limits hold together.{gate}"
