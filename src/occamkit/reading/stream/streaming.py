"""From files to outcomes on disk."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.notes import Note
from occamkit.numerics.arrays import reuse_memory
from occamkit.reading.classes import lexicon_of
from occamkit.reading.formats.detect import format_of
from occamkit.reading.formats.source import Source, opened
from occamkit.reading.layout import parts
from occamkit.reading.layout.read import sheet_of, skipped_files, table_files
from occamkit.reading.losses.answer_source import MOST_CLASSES, ONLY_MARKS, TOO_MANY
from occamkit.reading.losses.copies import copied_results
from occamkit.reading.losses.from_predictions import predictions_of
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.labels import look_like_lists, merged_labels, skipped_notes
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.losses.remarks import how_read, missing_note
from occamkit.reading.losses.structure import with_structure
from occamkit.reading.options import LOG_OPTIONS, ReadOptions
from occamkit.reading.signs.labels import CHOSEN_LABELS, markers_in
from occamkit.reading.stream.answers import Vocabulary
from occamkit.reading.stream.context import Context, check_context
from occamkit.reading.stream.plan import (
    REPEATS,
    CannotStream,
    FirstRows,
    StreamPlan,
    make_plan,
    needs_whole,
)
from occamkit.reading.stream.shards import ParquetFiles, TextFiles, tally_shard
from occamkit.reading.stream.spool import Spool, scratch_file
from occamkit.reading.stream.tallies import MOST_LABELS, Tally, late_class
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option
from occamkit.workers import Jobs, parallel_map

_MOST_THREADS = 4
_SAMPLE_CELLS = 2**21
_IN_THE_WORDS = (CHOSEN_LABELS, "merged-labels", "missing-as-class", "misunderstood")


@contextmanager
def streamed(
    paths: Sequence[Path], options: ReadOptions, jobs: Jobs, answers: bool = False
) -> Iterator[tuple[TableInfo, Spool]]:
    """Read a table in pieces. Its losses and any ``answers`` stay on disk until the block ends."""
    if options.cost_column is not None:
        raise CannotStream("its costs are in a column, and not in a file of their own")
    for flag in "group", "by", "scores", "transpose", "long", *LOG_OPTIONS:
        if getattr(options, flag):
            raise CannotStream(f"{option(flag)} needs the whole table at once")
    if options.gaps == "skip":
        raise CannotStream(f"{option('gaps', 'skip')} needs the whole table at once")
    with ExitStack() as stack:
        sources = [stack.enter_context(opened(p, options)) for p in table_files(paths)]
        files = files_of(sources, options)
        names = [source.name for source in sources]
        grid = files.first()
        told = parts.surely_parts(names) or parts.telling_ids(grid.names, options) is not None
        if any(parts.partitions(names)):
            raise CannotStream("the paths of its files hold some of its columns")
        if len(names) > 1 and options.files != "parts":
            if options.files or not told:
                raise CannotStream(
                    "the files could be a candidate each. If they are parts of one table, pass "
                    f"{option('files', 'parts')}"
                )
            parts.check_splits(names)
        plan, first = make_plan(grid, options)
        plan = replace(plan, answers=answers)
        spool = Spool(stack.enter_context(scratch_file()), len(plan.columns))
        context = Context(stack.enter_context(scratch_file()), list(plan.context))
        total = _Total(spool, context, options)
        reuse_memory()
        if jobs == -1:  # Each shard takes memory, and Polars decodes even one on every core.
            jobs = min(os.cpu_count() or 1, _MOST_THREADS)
        for tallies in parallel_map(tally_shard, files.shards(plan), jobs, threads=True):
            for each in tallies:
                total.add(each)
        total.check_ids()
        notes = (
            *files.notes,
            *skipped_files(paths, grid.names, options),
            *check_context(context, plan.id is not None, options),
            *copied_results(spool.signatures()),
            *_about_labels(files, plan, total),
        )
        yield _info(parts.called(names), first, plan, total, notes), spool


def files_of(sources: Sequence[Source], options: ReadOptions) -> ParquetFiles | TextFiles:
    formats = {format_of(source) for source in sources}
    if formats == {"parquet"}:
        return ParquetFiles.of(sources)
    if formats == {"delimited"}:
        return TextFiles(sources, options)
    raise CannotStream("only Parquet and CSV can be, and only one of them at a time")


class _Total:
    """The sum of the tallies so far.

    Only the ids take memory for each row.
    """

    def __init__(self, spool: Spool, context: Context, options: ReadOptions) -> None:
        self._options, self.context = options, context
        self.nearly: str | None = None
        self.spool = spool
        self.skipped = 0
        self.first_skipped = ""
        self.labels: dict[str, None] = {}
        self.vocabulary = Vocabulary()
        self.odd_labels: set[str] = set()
        self._odd_answers: set[str] = set()
        self._ids: list[NDArray[np.uint64]] = []

    def add(self, tally: Tally) -> None:
        self.odd_labels |= tally.odd_labels
        self._odd_answers |= {word.lower() for word in tally.odd_answers}
        both = self._odd_answers.intersection(map(str.lower, self.odd_labels))
        if both and not self._options.missing:
            raise late_class(min(both))
        block = self.vocabulary.renumbered(tally)
        self.spool.append(block._replace(unknown=None) if self._options.gaps else block)
        self.context.append(tally.context)
        self.nearly = self.nearly or tally.nearly
        self.skipped += tally.skipped
        self.first_skipped = self.first_skipped or tally.first_skipped
        if len(self.labels) < MOST_LABELS:
            self.labels |= dict.fromkeys(tally.labels)
        if tally.id_keys is not None:
            self._ids.append(tally.id_keys)

    def check_ids(self) -> None:
        """Shards whose ids lie in ranges of their own need not be sorted together."""
        runs = sorted((run for run in self._ids if len(run)), key=lambda run: int(run[0]))
        if any(before[-1] >= after[0] for before, after in pairwise(runs)):
            runs = [np.concatenate(runs)]
            self._ids.clear()
            runs[0].sort()
        if any((run[1:] == run[:-1]).any() for run in runs):
            raise CannotStream(REPEATS)


def _about_labels(files: ParquetFiles | TextFiles, plan: StreamPlan, total: _Total) -> list[Note]:
    """Some faults show only in the words. Where one is possible, a sample of all rows is read."""
    spool = total.spool
    options = plan.options
    if plan.label is None:
        return []
    labels = pl.Series(list(total.labels), dtype=pl.String)
    merged = merged_labels(labels, lexicon_of(labels, options).key)
    hardly_right = (spool.totals >= 0.95 * spool.rows).any()
    if not (merged or total.skipped or markers_in(labels) or hardly_right):
        return []
    share = _SAMPLE_CELLS / (spool.rows + total.skipped) / len(plan.columns)
    sheet = sheet_of(parts.stacked("A sample of the rows", [*files.sample(share)]), None, options)
    cells = read_cells(replace(with_structure(sheet, options), settled=plan.settled), options)
    faults = [note for note in cells.notes if note.serious and note.code in _IN_THE_WORDS]
    if cells.with_ties is not None and CHOSEN_LABELS not in options.accept:
        raise needs_whole(CHOSEN_LABELS, "only the rows on which the candidates differ have labels")
    return faults


def _info(
    source: str, first: FirstRows, plan: StreamPlan, total: _Total, notes: Sequence[Note]
) -> TableInfo:
    spool = total.spool
    cells = first.cells
    found = first.outcomes
    classes = 2
    meaning = cells.meaning
    notes = [*notes, *first.notes]
    answers = None
    why_no_answers = ONLY_MARKS if plan.label is None else "a stream keeps only the mistakes"
    if plan.label is not None:
        labels = pl.Series(list(total.labels), dtype=pl.String)
        if look_like_lists(labels).any():
            raise CannotStream("some labels are lists")
        keys = lexicon_of(labels, plan.options).key
        classes = len(np.unique(keys))
        meaning = predictions_of(cells.sheet.label_name, classes)
        notes += merged_labels(labels, keys)
        if plan.answers and classes > MOST_CLASSES:
            why_no_answers = TOO_MANY
        elif plan.answers:
            answers = total.vocabulary.answers(spool, list(total.labels), plan.options)
    # If the first rows lack a class, its predictions only looked like strangers.
    sure = [note for note in cells.stranger_notes if note.serious or meaning == cells.meaning]
    notes += (note.prefixed(f"In the first {found.rows:,} rows: ") for note in sure)
    skipped = Skipped(total.skipped, total.first_skipped, tuple(sorted(total.odd_labels)))
    notes += skipped_notes(skipped, spool.rows, list(total.labels), plan.options)
    remarks = [*cells.sheet.grid.remarks, "It was streamed."]
    return TableInfo(
        source=source,
        names=found.names,
        rows=spool.rows,
        cells=found.cells,
        classes=max(classes, 2),
        left_out=found.left_out,
        places=found.places,
        skipped=skipped,
        has_gaps=bool(spool.gaps.any()),
        right_or_wrong=found.right_or_wrong,
        streamed=True,
        context=total.context,
        named=found.named,
        nearly=total.nearly,
        assumes=found.assumes,
        answer_source=answers,
        why_no_answers=why_no_answers,
        options=plan.options,
        column_notes=found.column_notes,
        reading=how_read(source, spool.rows, len(found.names), meaning, remarks),
        notes=(
            *notes,
            *missing_note(found.names, spool.gaps, spool.rows, total.nearly, plan.options),
        ),
    )
