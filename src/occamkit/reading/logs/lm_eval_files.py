"""What lm-evaluation-harness writes with ``--log_samples``.

A run leaves ``samples_TASK_TIME.jsonl`` for each task and one ``results_TIME.json``. The samples
name neither the model nor the task, and do not say which way a metric points.

Version 0.4.2 leaves ``MODEL-ARGS_TASK.jsonl``, which holds one array, and ``results.json``.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from occamkit.errors import TableError, quoted
from occamkit.reading.formats.json_text import json_lines, parse_json
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.records import (
    Record,
    as_number,
    digest,
    facts,
    field,
    read_document,
    record,
)

_TIME = r"(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)"
SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_{_TIME}\.jsonl(\.gz)?")
# With --output_path NAME.json, the results file starts with NAME.
_RESULTS_NAME = re.compile(rf".*_{_TIME}\.json(\.gz)?")
_UNDATED = "results.json"

_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_NOT_METRICS |= {"doc_hash", "prompt_hash", "target_hash"}


class LmEvalRow(NamedTuple):
    """One document under one filter. ``content`` is a digest of what was asked."""

    id: str
    filter: str
    content: str
    values: Record
    about: dict[str, str]
    place: str


@dataclass(frozen=True)
class Results:
    """A results file, which is empty where a run has none."""

    name: str
    time: str
    content: Record

    def of(self, section: str, task: str) -> Record:
        return field(field(self.content, section, dict, self.name, {}), task, dict, self.name, {})

    def score(self, task: str, key: str) -> float | None:
        """What is reported for a task or a group, under a key such as ``acc,none``."""
        return as_number(self.of("results", task).get(key))

    def model(self) -> str:
        if name := field(self.content, "model_name", str, self.name, ""):
            return name
        arguments = self.model_arguments()
        named = re.search(r"(?:^|,)(?:pretrained|model)=([^,]+)", arguments)
        return named[1] if named else arguments

    def model_arguments(self) -> str:
        return str(field(self.content, "config", dict, self.name, {}).get("model_args") or "")

    def higher_is_better(self, task: str, metric: str) -> object:
        """Before the results had a section for it, only a task's own settings could say."""
        listed = self.of("configs", task).get("metric_list")
        for each in listed if isinstance(listed, list) else ():
            if (
                isinstance(each, dict)
                and each.get("metric") == metric
                and "higher_is_better" not in self.content
            ):
                return each.get("higher_is_better")
        return self.of("higher_is_better", task).get(metric)


@dataclass(frozen=True)
class LmEvalRun:
    """One model on one task. ``task`` is empty if the file has lost its name."""

    source: Source
    task: str
    time: str
    results: Results
    named: str = ""  # The model, where only the file's name has it.

    def model(self) -> str:
        """From the results, or else the folder. A file that was renamed gives its own name."""
        if self.named:
            return self.named
        if not self.task:
            return Path(self.source.name).name.removesuffix(".gz").removesuffix(".jsonl")
        return self.results.model() or self.source.path.absolute().parent.name


def read_results(
    sources: Sequence[Source], summaries: Sequence[Source]
) -> dict[tuple[Path, str], Results]:
    """Results files by folder and time: those given, and those that lie beside the samples."""
    files = {}
    for source in sources:
        if match := SAMPLES_NAME.fullmatch(source.path.name):
            key = source.path.parent.resolve(), match["time"]
            if key not in files:
                for path in sorted(source.path.parent.glob(f"*_{match['time']}.json*")):
                    if _RESULTS_NAME.fullmatch(path.name):
                        files[key] = Source(str(path), path)
        elif (path := source.path.with_name(_UNDATED)).is_file() and is_array(source):
            files[path.parent.resolve(), path.name] = Source(str(path), path)
    for source in summaries:
        match = _RESULTS_NAME.fullmatch(source.path.name)
        files[source.path.parent.resolve(), match["time"] if match else source.path.name] = source
    return {key: Results(file.name, key[1], read_document(file)) for key, file in files.items()}


def run_of(source: Source, results: Mapping[tuple[Path, str], Results]) -> LmEvalRun:
    absent = Results(source.name, "", {})
    if not (match := SAMPLES_NAME.fullmatch(source.path.name)):
        return _undated_run(source, results) or LmEvalRun(source, "", source.name, absent)
    key = source.path.parent.resolve(), match["time"]
    return LmEvalRun(source, match["task"], match["time"], results.get(key, absent))


def is_array(source: Source) -> bool:
    return source.head_text.startswith("[")


def _undated_run(source: Source, results: Mapping[tuple[Path, str], Results]) -> LmEvalRun | None:
    """A later run in the same folder overwrites the results, which then only show the task."""
    stem = source.path.name.removesuffix(".gz").removesuffix(".jsonl")
    folder = source.path.parent.resolve()
    found = None
    for each in (each for (place, _), each in results.items() if place == folder):
        own = re.sub("[/=]", "__", each.model_arguments())
        tasks = field(each.content, "configs", dict, each.name, {})
        for task in sorted(tasks, key=len):
            if stem == f"{own}_{task}":
                return LmEvalRun(source, task, folder.name, each)
            if stem.endswith(f"_{task}") and is_array(source):
                model = stem.removesuffix(f"_{task}")
                found = LmEvalRun(source, task, folder.name, Results(source.name, "", {}), model)
    return found


def _samples(source: Source) -> Iterator[tuple[str, object]]:
    """Each sample, with its place."""
    if is_array(source):
        items = parse_json("".join(source.text()), source.name)
        return ((f"{source.name}, item {n}", item) for n, item in enumerate(items, 1))
    return (
        (f"{source.name}, line {n}", value) for n, value in json_lines(source.text(), source.name)
    )


def _filters(run: LmEvalRun) -> list[str]:
    """The task's filters in the order in which they are logged, as far as its results tell."""
    given = run.results.of("configs", run.task).get("filter_list")
    if isinstance(given, list) and all(isinstance(each, dict) for each in given):
        return [str(each.get("name")) for each in given]
    keys = run.results.of("results", run.task)
    return list(dict.fromkeys(key.partition(",")[2] for key in keys if "," in key))


def read_rows(run: LmEvalRun) -> list[LmEvalRow]:
    """Up to version 0.4.6 no line names its filter: a document recurs once for each, in order."""
    filters = _filters(run) or ["none"]
    unnamed = Counter[str]()
    rows: dict[tuple[str, str], LmEvalRow] = {}
    for place, value in _samples(run.source):
        sample = record(value, place)
        metrics = field(
            sample, "metrics", list, place, [k for k in sample if k not in _NOT_METRICS]
        )
        id = str(field(sample, "doc_id", int, place))
        turn = filters[min(unnamed[id], len(filters) - 1)]
        unnamed[id] += 1
        row = LmEvalRow(
            id=id,
            filter=field(sample, "filter", str, place, turn),
            content=digest(
                [sample.get("doc_hash") or sample.get("doc"), str(sample.get("target"))]
            ),
            values={str(metric): sample.get(str(metric)) for metric in metrics},
            about=facts(sample.get("doc")),
            place=place,
        )
        if rows.setdefault((row.id, row.filter), row) is not row:
            raise TableError(
                f"{place}: document {row.id} appears again under filter {quoted(row.filter)}, so "
                "this file mixes runs or filters. Give each run's own file, with its results."
            )
    return list(rows.values())
