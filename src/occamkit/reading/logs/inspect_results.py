"""An Inspect log's samples against the counts and scores in its header."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from occamkit.errors import quoted
from occamkit.notes import Note
from occamkit.reading.logs.coverage import Extent, PartialRun
from occamkit.reading.logs.inspect_epochs import MEAN, can_reduce, planned, reduced, reducer_of
from occamkit.reading.logs.inspect_files import InspectRun
from occamkit.reading.logs.records import Record, as_number, field, record, records
from occamkit.reading.logs.reported import agrees, differs, mean, weighted
from occamkit.spelling import option

_AVERAGES = {"accuracy", "mean"}
# Inspect's own metrics that say nothing of how high the scores are.
_SPREADS = {"stderr", "bootstrap_stderr", "bootstrap_std", "std", "var", "ci", "ci_wilson"}
_SPREADS |= {"frequency", "krippendorff_alpha"}


class _Figure(NamedTuple):
    """A reported number. It is the mean over the values of ``balanced_by``, if that is set."""

    name: str
    value: float
    balanced_by: str | None = None


def extent(shards: Sequence[InspectRun], candidate: str) -> Extent:
    first = shards[0]
    holds = sum(len(run.ids()) for run in shards)
    lacks = sum(max(_counted(run) - len(run.ids()), 0) for run in shards)
    whole = first.part("dataset").get("samples")
    limit = None
    if isinstance(whole, int) and holds <= whole:
        lacks = min(lacks, whole - holds)  # What one shard lacks, another may hold.
        if holds + lacks < whole and not all(map(_is_random, shards)):
            limit = PartialRun(holds + lacks, whole, "draw some with --sample-shuffle and --limit")
    return Extent(first.source.name, candidate, holds, lacks, limit)


def _counted(run: InspectRun) -> int:
    """How many sample ids a run was to have. An old log, or an unfinished merge, omits some."""
    name = run.source.name
    dataset = run.part("dataset")
    config = run.part("config")
    counts = [
        field(run.results(), "total_samples", int, name, 0) // run.epochs(),
        field(run.part("shards"), "sample_count", int, name, 0),
    ]
    if not (dataset.get("sample_ids") or config.get("limit") or config.get("sample_id")):
        counts.append(field(dataset, "samples", int, name, 0))
    return max(counts)


def _is_random(run: InspectRun) -> bool:
    """Only a limit on a shuffled dataset draws at random. Samples picked by id may be any."""
    config = run.part("config")
    shuffle = config.get("sample_shuffle")  # 0 is a seed.
    shuffled = run.part("dataset").get("shuffled") or not (shuffle is None or shuffle is False)
    return bool(shuffled and config.get("limit") and config.get("sample_id") is None)


def check_score(run: InspectRun, metric: str, skipping: bool = False) -> Iterator[Note]:
    """The header's score exposes edited samples, and metrics that are no mean of our marks.

    With ``skipping``, the samples that the log lacks may not explain a difference.
    """
    reducer = reducer_of(run)
    if reducer != MEAN and not can_reduce(run, reducer):
        return
    figures = list(_figures(run, metric, reducer))
    # The first average decides. A metric of the user's own may be one under any name.
    figures = [figure for figure in figures if figure.name in _AVERAGES][:1] or figures
    by_id, unknown = _as_inspect_counts(run, metric, reducer)
    if not skipping:
        unknown += max(_counted(run), len(run.ids())) - len({s.id for s in run.samples})
    marks = list(by_id.values())
    if not figures or any(agrees(figure.value, marks, unknown) for figure in figures):
        return
    name = run.source.name
    figure = figures[0]
    if reducer == MEAN:  # A metric may also take the epochs unreduced.
        epochs = [mark for sample in run.samples if (mark := sample.mark(metric)) is not None]
        if agrees(figure.value, epochs):
            return
    if (key := figure.balanced_by) and agrees(figure.value, _group_means(run, by_id, key)):
        how = f"its groups count equally, as with {option('by', key)}"
        yield weighted(name, mean(marks), figure.value, how)
        return
    yield differs(
        name,
        mean(marks),
        f"its {quoted(figure.name)}",
        figure.value,
        "To certify Inspect's figure, have the scorer give each sample the number that the metric "
        "counts for it, and run `inspect score`. If scores were edited, recompute the metrics.",
    )


def _as_inspect_counts(run: InspectRun, metric: str, reducer: str) -> tuple[dict[str, float], int]:
    """The mark that Inspect's metrics get for each sample in the log, and how many we cannot tell.

    Inspect passes over what is unscored, but counts invalidated samples and failed judges.
    """
    by_id: dict[str, float] = {}
    unknown = 0
    for id, epochs in planned(run).items():
        given = [sample.mark(metric) for sample in epochs if sample]
        marks = [mark for mark in given if mark is not None]
        if 0 < len(given) < len(epochs):
            unknown += 1
        elif not marks:
            continue
        elif reducer == MEAN:
            by_id[id] = mean(marks)
        elif len(marks) < len(epochs):
            unknown += 1  # Each reducer has its own way with gaps.
        elif (mark := reduced(run, id, marks, metric)) is not None:
            by_id[id] = mark
    return by_id, unknown


def _group_means(run: InspectRun, by_id: dict[str, float], key: str) -> list[float]:
    group_of = {sample.id: sample.about.get(key) for sample in run.samples}
    groups: dict[str | None, list[float]] = {}
    for id, mark in by_id.items():
        groups.setdefault(group_of[id], []).append(mark)
    return [mean(marks) for marks in groups.values()]


def _figures(run: InspectRun, metric: str, reducer: str) -> Iterator[_Figure]:
    """What the header reports about the level of one metric, over all the samples."""
    place = run.source.name
    for score in records(run.results(), "scores", place):
        if (score.get("reducer") or MEAN) != reducer:
            continue
        name = field(score, "name", str, place, "")
        scorer = field(score, "scorer", str, place, name)
        for label, entry in field(score, "metrics", dict, place, {}).items():
            params = field(record(entry, place), "params", dict, place, {})
            if "agg" in params:  # Inspect's aggregate() takes one key of a dictionary.
                is_ours = metric == f"{scorer}.{params.get('key')}"
            else:
                is_ours = metric == f"{scorer}.{name}" or metric == name == scorer
            if is_ours and (figure := _figure(label, entry, params)):
                yield figure


def _figure(label: str, entry: Record, params: Record) -> _Figure | None:
    name = entry.get("group") or entry.get("name") or label
    balanced_by = None
    if "group_key" in params:  # Inspect's grouped() reports each group, and perhaps their total.
        if entry.get("name", label) != params.get("all_label", "all"):
            return None
        name = params.get("metric")
        balanced_by = str(params["group_key"]) if params.get("all") == "groups" else None
    elif "agg" in params:
        if params.get("on_missing") == "zero":
            return None
        name = params["agg"]
    if isinstance(name, dict):
        name = name.get("name")
    name = str(name).rpartition("/")[2]
    value = as_number(entry.get("value"))
    return None if value is None or name in _SPREADS else _Figure(name, value, balanced_by)
