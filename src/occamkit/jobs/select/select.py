"""``occamkit.select``: from the user's arguments to the job."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from occamkit.errors import TableError
from occamkit.evidence.sample import Sample
from occamkit.jobs.common.few_labels import (
    check_independent,
    check_not_streamed,
    path_of_people,
    planned_sheet,
)
from occamkit.jobs.common.fresh import FreshRows, read_fresh
from occamkit.jobs.common.options import StreamOptions
from occamkit.jobs.common.prior import with_bits_beside
from occamkit.jobs.common.streaming import call_of, on_stream
from occamkit.jobs.select.deciding import decide
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.result import Selection
from occamkit.keywords import from_keywords
from occamkit.reading.layout.label_file import path_of_labels
from occamkit.reading.layout.read import paths_of
from occamkit.reading.losses.outcomes import Outcomes, TableInfo, read_outcomes
from occamkit.reading.options import ReadOptions
from occamkit.sharing import shareable
from occamkit.spelling import option


def select(
    table: Any,
    labels: Any = None,
    *,
    people: Any = None,
    label: str | None = None,
    id: str | Sequence[str] | None = None,
    cells: str | None = None,
    scale: str | tuple[float, float] | None = None,
    by: str | None = None,
    scores: bool = False,
    positive: str | None = None,
    measure: str = "accuracy",
    require: str | Sequence[str] | None = None,
    require_each: str | Sequence[str] | bool | None = None,
    cost: Any = None,
    prevalence: float | None = None,
    tune_threshold: bool = False,
    all: bool = False,
    rule: str = "bound",
    penalty: float = 1.0,
    prior: str = "uniform",
    bits: Any = None,
    tried: float | str | None = None,
    noise: str = "half",
    delta: float = 0.05,
    baseline: str | None = None,
    planned_rows: int | None = None,
    group: str | None = None,
    certify_on: Any = None,
    certify_labels: Any = None,
    ids_restart: bool = False,
    seed: int = 0,
    accept: str | Sequence[str] | None = None,
    estimate: bool = True,
    stream: bool | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    ignore: str | Sequence[str] | None = None,
    candidates: str | Sequence[str] | None = None,
    transpose: bool = False,
    long: str | Sequence[str] | None = None,
    files: str | None = None,
    exact_labels: bool = False,
    missing: str | Sequence[str] | None = None,
    gaps: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    task: str | None = None,
    metric: str | None = None,
    filter: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Selection:
    """Pick a candidate from a table, and certify its true error.

    The keywords are the flags of ``occamkit select``, but for ``--json``, ``--html``,
    ``--markdown``, ``--explain`` and ``--require-below``.

    Args:
        table: A path or a list of paths, a 2-D array, a dict of columns, or a data
            frame, with a row per example and a column per candidate. An array's candidates are
            named ``"0"``, ``"1"`` and so on.
        labels: The true answers, one per row, where the table does not hold them. Or the path of
            a file that has them by id, such as a sheet from :func:`occamkit.label`.
        people: The path of a file of people's marks on a random few rows. The table's own marks
            are then a judge's.
        label: The column of true answers. One named like ``label`` is found without this.
        id: The column, or columns, that name the rows. One like ``id`` is found without this.
        cells: ``"marks"`` (1 is right) or ``"losses"`` (1 is wrong), for a table without labels.
        scale: The range of graded scores, such as ``"1:5"``.
        by: The column of tasks or slices, which count equally; ``"task"`` for logs of several.
            Slices hold different examples, although their ids may start again in each, and a group
            lies within one slice.
        scores: The cells are margins, logits or probabilities, for two classes.
        positive: The class that a measure is about, and that a high score means.
        measure: What to pick by, such as ``recall``, ``precision``, ``f1`` or ``macro-f1``.
            Those about classes need labels, one answer for each row, and at most 1,000 classes. An
            answer that is no class is right for no row, and on a positive one counts against NPV.
            Means over classes cover only the classes among the labels. With groups, a measure is
            the mean over the groups that have rows for it. Under ``pass@K`` or ``pass^K``, an error
            is one less the measure, and an attempt that is needed but absent is a missing result.
        require: What a winner must be certified to meet, such as ``"recall>=0.9"``.
        require_each: What it must meet in every slice; or True, for all of ``require``.
        cost: A file, a column, a mapping from names, or numbers for each candidate or each cell.
            The cheapest candidate that meets the requirements wins. A cost is at least 0. A file
            or frame has a row for each candidate, with its name and its ``cost``, ``price``,
            ``latency`` or the like. Or it has a column for each, with one row, a row called
            ``cost``, or a row for each example. Several costs of one candidate are averaged. A
            column is one of a long table, of a file per candidate, or of a transposed table.
        prevalence: The positive class's true share, where the table has another.
        tune_threshold: Choose each candidate's cut on its ``scores``.
        all: Also find each candidate's range of ranks.
        rule: How to pick, such as ``bound``, ``orb``, ``mdl`` or ``erm``.
        penalty: Multiplies the bits in the Bayesian and MDL rules.
        prior: ``uniform``, ``learned``, ``rissanen``, ``dyadic`` or ``power:D``. The learned
            one still picks on all rows. The result says ``bits`` if you gave your own, and
            ``steered`` for a pick from a sheet.
        bits: Your own prior: a file, a mapping from names to bits, or a number per candidate.
        tried: How many candidates you tried in all, where the table holds only some.
        noise: ``half``, ``uniform``, ``beta:A,B``, ``fixed:THETA`` or ``rational``.
        delta: The chance that the certificate fails.
        baseline: A candidate that the winner should be shown to beat.
        planned_rows: You will look again as rows are added. The limits then hold at every look, and
            are tightest at just this many rows, or groups if there are any.
        group: The column that says which rows belong together, and so are not independent.
            As with slices, spellings such as ``p1`` and ``P1`` are one, unless ``exact_labels``.
        certify_on: A table of fresh rows, which then certify a winner that was found in any way.
            It takes whatever ``table`` does. There are contenders only if it has every candidate.
        certify_labels: The labels of those rows, where their table does not hold them.
        ids_restart: The fresh rows are new examples, although they reuse ids.
        seed: For the estimate, and for the split of the learned prior.
        accept: The codes of faults that do not apply to this table.
        estimate: Whether to run the bootstrap, which a loop over many tables may not need.
        stream: Whether to read files in pieces. By default, only those that are very large.
        jobs, scheduler: The local cores, or the Dask cluster, that score the pieces.
        ignore: Columns to leave out. A real candidate among them still counts as tried.
        candidates: The only columns to choose from. The others still count as tried.
        transpose: The candidates are the rows.
        long: The columns of a long table that hold the candidate and its value.
        files: ``"parts"`` if several files hold more rows, ``"candidates"`` if the same rows.
        exact_labels: Labels that differ in letter case or in how a number is written differ.
        missing: The only words that stand for no label or no prediction; ``""`` for none.
        gaps: What a missing result means: ``"wrong"``, or ``"skip"`` to leave out its row for all.
        encoding, delimiter, decimal, header_line, sheet: How a file is written, if ambiguous.
        metric: The one column of results in a table, or the metric to read from logs. Nested
            names have dots.
        task, filter: What to read from evaluation logs that hold several.
        progress: Called with the share of a file that has been read.

    Raises:
        OccamError: The input is unusable or ambiguous, or shows a fault that its ``code`` names.

    >>> found = select({"a": [0, 1, 1, 0], "b": [0, 1, 0, 1]}, labels=[0, 1, 1, 1])
    >>> found.winner.name, found.winner.error, round(found.certificate.upper, 2)
    ('a', 0.25, 0.81)
    """
    given = locals()
    options = from_keywords(SelectOptions, given)
    reading = from_keywords(ReadOptions, given | {"passing": options.goal.passing})
    options.check_with(reading)
    how = from_keywords(StreamOptions, given)
    paths = paths_of(table)
    call = call_of("select", table, options, how, reading)
    job = partial(_job, paths=paths, options=options, call=call)
    if (few := _with_few_labels(table, labels, people, reading, options)) is not None:
        check_not_streamed(how)
        check_independent(few)
        return shareable(job(few, few.sample), path_of_labels(labels), people)
    obstacle = None
    if certify_on is not None:
        obstacle = f"{option('certify_on')} compares two whole tables"
    elif options.prior == "learned":
        obstacle = f"{option('prior', 'learned')} shuffles the whole table"
    answers = bool(options.by_class(reading.units) or prevalence)
    if (found := on_stream(job, table, labels, reading, how, obstacle, answers)) is not None:
        return found
    outcomes = read_outcomes(table, labels, reading)
    return shareable(
        job(outcomes, outcomes.sample, read_fresh(outcomes, options)), path_of_labels(labels)
    )


def _with_few_labels(
    table: Any, labels: Any, people: Any, reading: ReadOptions, options: SelectOptions
) -> Outcomes | None:
    sheet = planned_sheet(labels, people)
    if people is not None:
        from occamkit.reading.sheets.people import read_with_people

        options.check_for_few_labels("judge", reading.units)
        return read_with_people(table, path_of_people(people), reading)
    if sheet is None:
        return None
    if sheet.plan.kind == "gate":
        raise TableError(
            f"{sheet.source} has labels only where two candidates differ. That shows their gain, "
            "but neither's accuracy. Give it to occamkit compare."
        )
    from occamkit.reading.sheets.labelled import for_a_pick
    from occamkit.reading.sheets.matching import Matched
    from occamkit.reading.sheets.pool import read_pool

    options.check_for_few_labels("pick", reading.units)
    return for_a_pick(Matched.of(read_pool(table, reading), sheet))


def _job(
    table: TableInfo,
    sample: Sample,
    fresh: FreshRows | None = None,
    *,
    paths: Sequence[Path],
    options: SelectOptions,
    call: str,
) -> Selection:
    if table.steered is None:  # A steered pick has a prior of its own.
        table, options = with_bits_beside(paths, table, options)
    found = decide(table, sample, options, fresh, call)
    return shareable(found, paths, options.certify_on, options.bits, table.options.cost)
