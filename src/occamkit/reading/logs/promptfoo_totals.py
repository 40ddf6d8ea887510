"""promptfoo's results against the totals that it reports for each prompt and provider."""

from collections.abc import Iterator, Sequence

from occamkit.errors import quoted
from occamkit.notes import Note
from occamkit.reading.logs.promptfoo_files import PromptfooResult, PromptfooRun
from occamkit.reading.logs.records import Record, as_number, field
from occamkit.reading.logs.reported import agrees, differs, mean, weighted

_COUNTS = ("testPassCount", "testFailCount", "testErrorCount")
_TOTAL_OF = {"success": "testPassCount", "score": "score"}
_STEPS = "If the file was changed, write it again with `promptfoo export eval`."


def results_counted(totals: Record) -> int:
    return int(sum(as_number(totals.get(key)) or 0 for key in _COUNTS))


def check_totals(run: PromptfooRun, metric: str, skipping: bool = False) -> Iterator[Note]:
    """The totals include errors, failed judges and tests without assertions, so these do too.

    With ``skipping``, the results that the log lacks may not explain a difference.
    """
    for column, totals in enumerate(run.totals):
        results = [result for result in run.results if result.column == column]
        name = f"{run.name} ({quoted(run.columns[column].provider)})"
        lacking = max(results_counted(totals) - len(results), 0)
        if metric in _TOTAL_OF:
            yield from _check_overall(name, results, totals, metric, 0 if skipping else lacking)
        elif not lacking and not _is_derived(run, metric):
            yield from _check_named(name, results, totals, metric)


def _check_overall(
    name: str, results: Sequence[PromptfooResult], totals: Record, metric: str, unknown: int
) -> Iterator[Note]:
    total = as_number(totals.get(_TOTAL_OF[metric]))
    count = results_counted(totals)
    marks = [as_number(result.values[metric]) or 0.0 for result in results]
    if total is not None and count > 0 and not agrees(total / count, marks, unknown):
        yield differs(name, mean(marks), "the figure in its summary", total / count, _STEPS)


def _is_derived(run: PromptfooRun, metric: str) -> bool:
    """A derived metric overwrites the total of the same name."""
    derived = field(run.config, "derivedMetrics", list, run.name, [])
    return any(isinstance(each, dict) and each.get("name") == metric for each in derived)


def _check_named(
    name: str, results: Sequence[PromptfooResult], totals: Record, metric: str
) -> Iterator[Note]:
    """In the total of a named metric, each test weighs as much as its assertions together."""
    total = as_number(field(totals, "namedScores", dict, name, {}).get(metric))
    marks, weights = [], []
    for result in results:
        if (mark := as_number(result.values.get(metric))) is not None:
            if result.weights is None:
                return  # They were stripped from the log.
            weight = as_number(result.weights.get(metric))
            marks.append(mark)
            weights.append(1.0 if weight is None else weight)
    if total is None or sum(weights) <= 0:
        return
    said = total / sum(weights)
    as_weighted = sum(m * w for m, w in zip(marks, weights, strict=True)) / sum(weights)
    if not agrees(said, [as_weighted]):
        yield differs(name, mean(marks), "the figure in its summary", said, _STEPS)
    elif not agrees(said, marks):
        yield weighted(name, mean(marks), said, "a test weighs as much as its assertions there")
