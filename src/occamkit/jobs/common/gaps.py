"""Missing results that decide a pick, although nobody said what they mean."""

from collections.abc import Iterator

import numpy as np

from occamkit.errors import quoted
from occamkit.evidence.histogram import equal_weights
from occamkit.evidence.measures import Measure
from occamkit.evidence.sample import Sample
from occamkit.evidence.terms import terms
from occamkit.jobs.common.tables import JobTable
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, floats
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.spelling import option

MISSING_DECIDES = "missing-decides"


def gaps_of(sample: Sample) -> Floats:
    """On how many rows each candidate has no sure result."""
    unknown = (block.unknown for block in sample.blocks())
    counts = (np.count_nonzero(each, axis=0) for each in unknown if each is not None)
    return floats(sum(counts, np.zeros(len(sample.totals))))


def gaps_decide(table: TableInfo, name: str, gaps: float, effect: str, advice: str = "") -> Note:
    """``effect`` is a sentence on what the candidate's gaps do to the result."""
    what = "no result"
    if table.nearly is not None:
        what += (
            f", or an answer that only nearly matches a label as {quoted(table.nearly, 30)} does,"
        )
    other = f"{option('gaps', 'skip')} to leave such rows out for all"
    if table.labelled is not None:  # A sheet was drawn for just these rows and answers.
        other = f"{option('accept', MISSING_DECIDES)} to count them against every claim"
    elif table.nearly is not None:
        advice = f"To count such answers as right, write them like the labels. {advice}".rstrip()
    return Note(
        MISSING_DECIDES,
        f"{quoted(name)} has {what} on {gaps:,.0f} of {table.rows:,} rows. {effect} Pass "
        f"{option('gaps', 'wrong')} if those are its own failures, or {other}. {advice}".rstrip(),
        serious=True,
    )


def mostly_missing(table: TableInfo, sample: Sample) -> Iterator[Note]:
    """A column with few cells beside full ones, such as people's marks beside a judge's."""
    if not table.has_gaps or table.named:
        return
    gaps = gaps_of(sample)
    gaps = np.where(gaps < table.rows, gaps, gaps.min())  # One without any result claims nothing.
    if gaps.min() * 2 <= table.rows < gaps.max() * 2:
        name = table.names[int(gaps.argmax())]
        advice = f"If it is no candidate, pass {option('ignore', name)}."
        yield gaps_decide(table, name, gaps.max(), "So it cannot compete with the others.", advice)


def better_elsewhere(job: JobTable, measure: Measure, winner: int) -> Iterator[Note]:
    """A candidate that beats the winner on the rows for which both have results.

    The measure is a mean over the same units for all.
    """
    table = job.info
    losses = job.table.losses(measure)
    if not table.has_gaps:
        return
    lead = np.zeros(len(table.names))
    by_stratum = equal_weights(losses.worst.units[:, 0])
    for worst, best, strata in losses.blocks(np.arange(len(table.names))):
        weights = np.ones(len(worst)) if strata is None else by_stratum[strata]
        has_result = 1 - (floats(worst) - best)
        lead += (weights * best[:, winner]) @ has_result - (weights * has_result[:, winner]) @ best
    observed = terms(job.table, measure).observed()
    lead[observed < observed[winner]] = 0  # Those lost by the prior.
    gaps = gaps_of(job.table.rows)
    if (lead := lead * (gaps > 0)).max() > 1e-9:
        rival = int(lead.argmax())
        effect = (
            f"On the others it beats {quoted(table.names[winner])}, so the gaps decide the winner."
        )
        yield gaps_decide(table, table.names[rival], gaps[rival], effect)
