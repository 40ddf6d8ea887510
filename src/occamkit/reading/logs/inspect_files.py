"""One Inspect AI log as its header and samples, from a ``.eval`` archive or a JSON document."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from occamkit.errors import TableError, quoted
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.archive import Archive
from occamkit.reading.logs.records import (
    Record,
    as_mark,
    digest,
    facts,
    field,
    read_document,
    record,
    records,
)

# As in Inspect's value_to_float: correct, incorrect, partial and no answer.
_LETTERS = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_REDUCTIONS = "reductions.json"


class InspectSample(NamedTuple):
    """One epoch of one example. ``content`` is a digest of what was asked.

    ``values`` are its scores as Inspect counts them, and ``unjudged`` names those among them
    that only stand in for a judge's failure.
    """

    id: str
    epoch: int
    content: str
    values: Record
    about: dict[str, str]
    place: str
    uuid: str
    unjudged: frozenset[str]
    invalidated: bool

    @property
    def key(self) -> tuple[str, int]:
        return self.id, self.epoch

    def mark(self, metric: str) -> float | None:
        return score_mark(self.values.get(metric), metric, self.place)

    def judged_mark(self, metric: str) -> float | None:
        return None if metric in self.unjudged else self.mark(metric)


@dataclass(frozen=True)
class InspectRun:
    """One model on one task.

    ``reductions`` holds Inspect's own score for each sample id, by reducer. ``replaced`` are the
    samples that gave way to a later run of the same sample and epoch.
    """

    source: Source
    header: Record
    samples: Sequence[InspectSample]
    reductions: Mapping[str, Mapping[str, Record]]
    replaced: Sequence[InspectSample] = ()

    def spec(self) -> Record:
        return field(self.header, "eval", dict, self.source.name)

    def text(self, key: str, default: str | None = None) -> str:
        return field(self.spec(), key, str, self.source.name, default)

    def part(self, key: str) -> Record:
        return field(self.spec(), key, dict, self.source.name, {})

    def status(self) -> str:
        return field(self.header, "status", str, self.source.name, "started")

    def results(self) -> Record:
        return field(self.header, "results", dict, self.source.name, {})

    def epochs(self) -> int:
        planned = field(self.part("config"), "epochs", int, self.source.name, 1)
        return max([1, planned, *(sample.epoch for sample in self.samples)])

    def ids(self) -> list[str]:
        """Those that were planned, and any others that were run."""
        planned = field(self.part("dataset"), "sample_ids", list, self.source.name, [])
        return list(dict.fromkeys([*map(str, planned), *(sample.id for sample in self.samples)]))


def read_run(source: Source) -> InspectRun:
    return _read_archive(source) if source.head().startswith(b"PK") else _read_json(source)


def _read_json(source: Source) -> InspectRun:
    header = read_document(source)
    samples = []
    for number, value in enumerate(field(header, "samples", list, source.name, []), 1):
        place = f"{source.name}, entry {number} of 'samples'"
        samples.append(_sample(record(value, place), place, source.name))
    kept = {key: header.get(key) for key in ["status", "eval", "plan", "results"]}
    return InspectRun(source, kept, samples, _reductions(header, source.name))


def _read_archive(source: Source) -> InspectRun:
    with source.path.open("rb") as file:
        archive = Archive(file, source.name)
        # A sample that was run again is appended under its old name, and Inspect reads the last.
        latest = {member.filename: member for member in archive.members}
        # The header is written last, so a run that was killed has only the start of its journal.
        header = latest.get("header.json") or latest.get("_journal/start.json")
        if header is None:
            raise TableError(f"{source.name} has no header.json, so it is not a whole Inspect log.")
        samples, replaced = [], []
        for member in archive.members:
            if member.filename.startswith("samples/") and member.filename.endswith(".json"):
                sample = _sample(archive.read(member), archive.place(member), source.name)
                if member is latest[member.filename]:
                    samples.append(sample)
                else:
                    replaced.append(sample)
        reduced = archive.parse(latest[_REDUCTIONS]) if _REDUCTIONS in latest else []
        reductions = _reductions({"reductions": reduced}, source.name)
        return InspectRun(source, archive.read(header), samples, reductions, replaced)


def _reductions(log: Record, name: str) -> dict[str, dict[str, Record]]:
    found: dict[str, dict[str, Record]] = {}
    for reduction in records(log, "reductions", name):
        by_id = found.setdefault(str(reduction.get("reducer")), {})
        for score in records(reduction, "samples", name):
            values = _by_metric(str(reduction.get("scorer")), score.get("value"))
            by_id.setdefault(str(score.get("sample_id")), {}).update(values)
    return found


def _sample(sample: Record, place: str, name: str) -> InspectSample:
    id = sample["id"] if isinstance(sample.get("id"), str) else field(sample, "id", int, place)
    epoch = field(sample, "epoch", int, place)
    place = f"{name}, sample {quoted(id)}, epoch {epoch}"
    values: Record = {}
    unjudged: set[str] = set()
    for scorer, score in field(sample, "scores", dict, place, {}).items():
        given = _by_metric(scorer, record(score, place).get("value"))
        values |= given
        if _judge_failed(score):
            unjudged.update(given)

    question = sample.get("input")
    if isinstance(question, list):
        # Each run gives the messages new random ids.
        messages = [record(message, place) for message in question]
        question = [[message.get("role"), message.get("content")] for message in messages]
    question = _resolved(question, field(sample, "attachments", dict, place, {}))
    content = digest([question, sample.get("choices"), sample.get("target")])
    return InspectSample(
        id=str(id),
        epoch=epoch,
        content=content,
        values=values,
        about={"input": f"{str(question)[:50]} {content}"} | facts(sample.get("metadata")),
        place=place,
        uuid=field(sample, "uuid", str, place, ""),
        unjudged=frozenset(unjudged),
        invalidated=bool(sample.get("invalidation")),
    )


def _by_metric(scorer: str, value: object) -> Record:
    if isinstance(value, dict):
        return {f"{scorer}.{key}": part for key, part in value.items()}
    if isinstance(value, float) and math.isnan(value):
        return {}  # NaN stands for "unscored", even where the scores have keys.
    return {scorer: value}


def _judge_failed(score: Record) -> bool:
    """Older versions, and scorers modelled on them, log a failed judge as a wrong answer."""
    if score.get("reason") in ("grader_failed", "scoring_failed"):
        return True
    return str(score.get("explanation")).startswith("Grade not found in model output")


def score_mark(value: object, metric: str, place: str) -> float | None:
    """The number that a score stands for. Inspect reads unknown text as 0; we refuse it."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(_LETTERS.get(value, _WORDS.get(value.lower(), value)))
    return as_mark(value, metric, place)


def _resolved(value: object, attachments: Record) -> object:
    """A value with the long texts and images put back that Inspect stored beside it."""
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value
