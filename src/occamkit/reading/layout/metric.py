"""Tables with one column of results, beside columns that are no candidates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.reading import meanings, names
from occamkit.reading.formats.searches import check_not_a_summary
from occamkit.reading.grid import Grid
from occamkit.reading.layout.independence import MOST_CONTEXT, check_no_design, hidden_repeats
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.layout.totals import without_totals
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.metrics import (
    Metric,
    cells_of,
    how_to_choose,
    metric_words,
    several_metrics,
    whose_metric,
)
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_MOST_COLUMNS = 200
_VERDICTS = names.MARKS - {"score", "loss", "mark"}


def metric_in(grid: Grid, column: int, options: ReadOptions) -> Metric | None:
    """A column as a metric, unless it holds mostly text."""
    words = Lexicon.of(grid.cells(column), options.decimal)
    known = np.isfinite(words.value)
    if known.sum() * 2 <= (~words.missing).sum():
        return None
    values = words.value[known]
    higher_is_better = True if words.verdict[known].all() else None
    has_gaps = bool(words.missing.any())
    return Metric(grid.names[column], values.min(), values.max(), higher_is_better, has_gaps)


def _together(found: Sequence[Metric]) -> Metric:
    """One column of several files."""
    ways = {each.higher_is_better for each in found}
    return Metric(
        found[0].name,
        min(each.least for each in found),
        max(each.most for each in found),
        ways.pop() if len(ways) == 1 else None,
        any(each.has_gaps for each in found),
    )


def metrics_in(grids: Sequence[Grid], wanted: Sequence[str], options: ReadOptions) -> list[Metric]:
    """Those of the ``wanted`` columns that hold numbers or marks in every grid that has them."""
    found = []
    for name in dict.fromkeys(wanted):
        each = [metric_in(g, j, options) for g in grids for j in names.matches(name, g.names)]
        if each and None not in each:
            found.append(_together([metric for metric in each if metric]))
    return found


def may_be_results(name: str) -> bool:
    plain_name = names.in_words(name)
    return not (
        meanings.is_measure(plain_name)
        or meanings.is_description(plain_name)
        or names.is_role(name, names.IDS)
    )


def with_cells(grids: Sequence[Grid], labelled: bool, options: ReadOptions) -> ReadOptions:
    """The options, which then say whether the column that ``metric`` names has marks or losses."""
    if options.metric is None:
        return options
    if names.places(options.ignore, [options.metric]):
        raise TableError(
            f"{option('ignore')} leaves out {quoted(options.metric)}, which {option('metric')} "
            "names as the results. Leave out one of the two."
        )
    if options.transpose or options.long:
        other = option("transpose", True) if options.transpose else option("long")
        raise TableError(
            f"{other} says itself where the results are. Leave out {option('metric')}."
        )
    has_predictions = (
        labelled
        or options.label is not None
        or options.scores
        or options.cells == "predictions"
        or (options.cells is None and names.folded(options.metric) in names.PREDICTIONS)
    )
    for grid in grids:  # Beside predictions, a file may hold only the labels.
        if not (has_predictions and any(names.matches(options.metric, g.names) for g in grids)):
            names.find(options.metric, grid.names, grid.source)
    if has_predictions:
        return options
    grids = [_without_sums(grid, options.metric) for grid in grids]
    if not (found := metrics_in(grids, [options.metric], options)):
        header = [name for name in grids[0].names[:_MOST_COLUMNS] if name and may_be_results(name)]
        others = metrics_in(grids, header, options)
        raise TableError(
            f"{_where(grids)}: {quoted(options.metric)} is empty or holds text, and not marks. If "
            f"it holds predictions, name their labels with {option('label')}."
            + (f" Other columns hold numbers. {how_to_choose(others, options)}" if others else "")
        )
    return replace(options, cells=cells_of(found[0], _where(grids), options))


def _without_sums(grid: Grid, metric: str) -> Grid:
    """A row of totals says nothing of the metric's range."""
    return without_totals(grid, np.array(names.matches(metric, grid.names)), None, None, False)[0]


def _where(grids: Sequence[Grid]) -> str:
    return grids[0].source + (f" (one of {len(grids):,} files)" if len(grids) > 1 else "")


def narrowed(sheet: Sheet, options: ReadOptions) -> Sheet:
    """The sheet with the chosen metric as its only candidate. The rest describe the examples."""
    if options.metric is None or sheet.certain:
        return sheet
    grid = sheet.grid
    chosen = names.matches(options.metric, grid.names)
    others = [j for j in sheet.columns.tolist() if j not in chosen][:MOST_CONTEXT]
    beside = [j for j in others if not is_other_metric(grid, j, options)]
    ignored = names.places(options.ignore, grid.names)
    sheet = _checked_repeats(sheet, [j for j in beside if j not in ignored], options)
    if options.metric_is_marks:
        sheet = replace(sheet, labels=None, label_name=None)
    context = {grid.names[j]: grid.column(j) for j in beside} | dict(sheet.context)
    return replace(sheet, columns=np.array(chosen, int), context=context, certain=True)


def is_other_metric(grid: Grid, column: int, options: ReadOptions) -> bool:
    """Such a column follows the results by its nature, and shows nothing about the rows."""
    name = grid.names[column]
    return whose_metric(name) is not None and metric_in(grid, column, options) is not None


def _checked_repeats(sheet: Sheet, columns: Sequence[int], options: ReadOptions) -> Sheet:
    """Attempts may differ in their details, but a column must not lay them out as a design."""
    grid = sheet.grid
    example, first = sheet.examples()
    if len(first) < grid.rows:
        check_no_design(grid, columns, example)
        return sheet
    asked = [
        grid.cells(j).n_unique()
        for j in columns
        if meanings.is_question(names.in_words(grid.names[j]))
    ]
    if options.group is not None or any(2 <= count <= grid.rows / 2 for count in asked):
        return sheet  # Copies of a question are brought together later, and so are people.
    keys = [j for j in columns if not meanings.fewest_people(names.in_words(grid.names[j]))]
    return sheet.noted(*hidden_repeats(grid, keys, sheet.ids is not None and not sheet.indexed))


def check_one_metric(sheets: Sequence[Sheet], options: ReadOptions, apart: bool = False) -> None:
    """Ask which metric is meant, where several would else compete as candidates.

    ``apart`` says that each sheet is one candidate's.
    """
    if options.metric or options.candidates or options.label or options.scores or options.transpose:
        return
    if options.cells == "predictions" or any(sheet.certain for sheet in sheets):
        return
    grids = [sheet.grid for sheet in sheets]
    if sheets[0].labels is None:  # No choice of metric would make a search's summary readable.
        check_not_a_summary(grids[0].source, grids[0].names)
    first, *others = (_free_names(sheet, options) for sheet in sheets)
    shared = [name for name in first if all(name in other for other in others)]
    plain_names = {names.folded(name) for name in shared}
    named = metrics_in(grids, [name for name in shared if whose_metric(name) is not None], options)
    where = _where(grids)
    if sheets[0].labels is not None and options.cells is None:
        if sheets[0].label_name is None:  # The caller gave the labels, so these are predictions.
            return
        _check_verdicts(sheets[0], grids, [*first, *chain(*others)], options)
        plain = [each for each in named if whose_metric(each.name) == ""]
        has_own = plain_names & (names.PREDICTIONS | names.MARKS)
        if plain and not has_own and has_open_answers(sheets[0]):
            raise TableError(
                f"{where} has scores beside its answers. {how_to_choose(named, options)} To match "
                f"the answers exactly instead, pass {option('label', sheets[0].label_name)}."
            )
        return
    if not others and not _differ_in_kind(named):
        _check_beside_verdicts(grids[0], first, options)
    if _has_own_marks(named, several_files=bool(others)):
        return
    if _differ_in_kind(named):
        is_long = any(names.is_role(name, names.CANDIDATES[:1]) for name in first)
        rivals = "" if apart or is_long else _as_rivals(named, options)
        raise TableError(several_metrics(where, named, options) + rivals)
    if apart and others:
        found = metrics_in(grids, [name for name in shared if may_be_results(name)], options)
        if sum(not each.needs_scale for each in found) > 1:
            raise TableError(several_metrics(where, found, options))


def _as_rivals(metrics: Sequence[Metric], options: ReadOptions) -> str:
    advice = f" If these are candidates after all, name them with {option('candidates')}"
    if options.cells or options.scale or all(each.higher_is_better for each in metrics):
        return f"{advice}."
    return f"{advice}, and pass {option('cells', 'marks')} if 1 is best."


def _check_beside_verdicts(grid: Grid, free: Sequence[str], options: ReadOptions) -> None:
    """Beside a column like ``correct``, one like ``used_tool`` must not compete with it."""
    own = metrics_in([grid], [name for name in free if names.folded(name) in _VERDICTS], options)
    if len(own) != 1 or own[0].needs_scale or options.scale is not None:
        return
    beside = [name for name in free if name != own[0].name and may_be_results(name)]
    rivals = [each for each in metrics_in([grid], beside, options) if _reaches_marks(each)]
    if rivals and not all(each.higher_is_better for each in [*own, *rivals]):
        labels = f", or {option('label', own[0].name)} if it holds the true answers"
        as_marks = f" and {option('cells', 'marks')}"
        raise TableError(
            f"{grid.source} has other columns beside {quoted(own[0].name)}, such as "
            f"{quoted(rivals[0].name)}. Pass {option('metric', own[0].name)} if it alone holds the "
            f"results{'' if options.cells else labels}. If several columns are candidates, pass "
            f"{option('candidates')} with their names{'' if options.cells else as_marks}."
        )


def _reaches_marks(metric: Metric) -> bool:
    return metric.least <= 1 and metric.most >= 0


def _free_names(sheet: Sheet, options: ReadOptions) -> list[str]:
    free = sheet.columns[:_MOST_COLUMNS].tolist()
    ignored = names.places(options.ignore, sheet.grid.names)
    return [sheet.grid.names[j] for j in free if j not in ignored]


def _has_own_marks(metrics: Sequence[Metric], several_files: bool) -> bool:
    """Whether one column like ``correct`` is the only one that can be taken for a candidate.

    In one of several files, such a name alone makes it the file's result.
    """
    own = [each for each in metrics if names.folded(each.name) in names.MARKS]
    fitting = [each for each in (own if several_files else metrics) if not each.needs_scale]
    return (several_files and len(own) == 1) or (len(fitting) == 1 and fitting[0] in own)


def _differ_in_kind(metrics: Sequence[Metric]) -> bool:
    """``a_f1`` and ``b_f1`` are rivals. ``a_f1`` and ``a_recall`` are not."""
    kinds = {(whose_metric(each.name), *metric_words(each.name)) for each in metrics}
    return len({kind[0] for kind in kinds}) < len(kinds)


def has_open_answers(sheet: Sheet) -> bool:
    """Whether the labels are mostly distinct, and so no classes."""
    assert sheet.labels is not None
    labels = sheet.grid.words.gather(sheet.labels)
    return labels.n_unique() * 2 > len(labels)


def _check_verdicts(
    sheet: Sheet, grids: Sequence[Grid], others: Sequence[str], options: ReadOptions
) -> None:
    """A grader may call its verdicts ``label``. No other column then looks like them."""
    assert sheet.labels is not None
    words = Lexicon.of(sheet.grid.words.gather(np.unique(sheet.labels)))
    if not words.verdict.any() or not (words.verdict | words.missing).all():
        return
    found = metrics_in(grids, others, options)
    if all(each.needs_scale for each in found):
        raise TableError(
            f"{sheet.grid.source}: {quoted(sheet.label_name)} holds verdicts, and no column "
            f"predicts them. Pass {option('metric', sheet.label_name)} if they are the results, or "
            f"{option('label', sheet.label_name)} if they are the true answers."
        )
