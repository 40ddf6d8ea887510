"""lm-eval's samples against the counts and scores in its results file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from occamkit.errors import listed, quoted
from occamkit.notes import Mend, Note
from occamkit.reading.logs.coverage import Extent, PartialRun
from occamkit.reading.logs.lm_eval_files import LmEvalRow, LmEvalRun, Results
from occamkit.reading.logs.records import as_number, field
from occamkit.reading.logs.reported import agrees, differs, mean, weighted
from occamkit.reading.logs.tasks import TASK, Wanted
from occamkit.spelling import option

_AT_RANDOM = f"give lm-eval's --samples a random draw and pass {option('accept', 'log-limited')}"


def extent(run: LmEvalRun, candidate: str, rows: Sequence[LmEvalRow]) -> Extent:
    holds = len(rows)
    lacks = _lacking(run, len(rows))
    whole = run.results.of("n-samples", run.task).get("original")
    limit = None
    if isinstance(whole, int):
        if holds + lacks < whole:
            limit = PartialRun(holds + lacks, whole, _AT_RANDOM)
    elif _seems_limited(run, rows):
        limit = PartialRun(holds, None, _AT_RANDOM)
    return Extent(run.source.name, candidate, holds, lacks, limit)


def _lacking(run: LmEvalRun, holds: int) -> int:
    count = run.results.of("n-samples", run.task).get("effective")
    return max(count - holds, 0) if isinstance(count, int) else 0


def _seems_limited(run: LmEvalRun, rows: Sequence[LmEvalRow]) -> bool:
    """Without the size of the dataset, there is only the run's limit, or a gap in its doc_ids."""
    config = field(run.results.content, "config", dict, run.results.name, {})
    limit = as_number(config.get("limit"))
    if limit is not None and (limit < 1 or limit == len(rows)):
        return True
    ids = [int(row.id) for row in rows]
    return max(ids) - min(ids) >= len(ids)


def score(run: LmEvalRun, marks: Sequence[float | None], key: str) -> float:
    """What a run is said to score, or else what its marks give."""
    said = run.results.score(run.task, key)
    return mean([mark or 0.0 for mark in marks]) if said is None else said


def check_score(
    run: LmEvalRun, marks: Sequence[float | None], key: str, skipping: bool = False
) -> Iterator[Note]:
    """The harness's own score exposes edited lines, and metrics that are not means.

    With ``skipping``, the documents that the file lacks may not explain a difference.
    """
    said = run.results.score(run.task, key)
    known = [mark for mark in marks if mark is not None]
    unknown = 0 if skipping else _lacking(run, len(marks))
    if said is None or agrees(said, known, unknown):
        return
    if said > 1 and agrees(said / 100, known, unknown):  # Some tasks report percentages.
        return
    yield differs(
        run.source.name,
        mean(known),
        "the score in its results file",
        said,
        "If either file was changed, give the two as lm-eval wrote them. If the task does not "
        f"average this metric, choose another with {option('metric')}.",
    )


def without_samples(scores: Mapping[str, float | None], best: float) -> Iterator[Note]:
    """Runs that left only their scores cannot win, which is wrong if one beats the ``best``."""
    if rivals := [name for name, said in scores.items() if said is None or said > best]:
        yield Note(
            "log-without-samples",
            f"There are results but no samples for {listed(rivals)}, which may be the best: no "
            f"run with samples scores above {best:.4g}. Run it again with --log_samples. To "
            f"choose among the others, give only their files, and count all in {option('tried')}.",
            serious=True,
        )
    elif scores:
        yield Mend(
            "log-without-samples",
            f"There are results but no samples for {listed(list(scores))}. Such a run counts "
            "among those tried, and has no result in any row.",
        )


def group_weights(
    wanted: Wanted, tasks: Sequence[str], files: Iterable[Results], metric: str
) -> Iterator[Note]:
    """A group's score may be the mean over its tasks, where ours is over all their documents."""
    group = wanted.task or ""
    for results in files:
        for key in results.of("results", group):
            name, _, filter = key.partition(",")
            if name != metric or wanted.filter not in (None, filter):
                continue
            said = results.score(group, key)
            ours = _pooled(results, tasks, key)
            if said is not None and ours is not None and not agrees(said, [ours]):
                how = f"its tasks are not weighted by size, as with {option('by', TASK)}"
                yield weighted(f"{quoted(group)} in {results.name}", ours, said, how)
                return


def _pooled(results: Results, tasks: Sequence[str], key: str) -> float | None:
    total = documents = 0.0
    for task in tasks:
        said = results.score(task, key)
        size = as_number(results.of("n-samples", task).get("effective"))
        if said is None or size is None or size <= 0:
            return None
        total = total + said * size
        documents = documents + size
    return total / documents
