"""One Inspect AI log as its header and samples, from a ``.eval`` archive or a JSON document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from occamkit.errors import TableError, quoted
from occamkit.tables.formats.source import Source
from occamkit.tables.logs.archive import Archive
from occamkit.tables.logs.records import (
    Record,
    digest,
    facts,
    field,
    read_document,
    record,
)


class Sample(NamedTuple):
    """One epoch of one example. ``content`` is a digest of what was asked."""

    id: str
    epoch: int
    content: str
    values: Record
    about: dict[str, str]
    place: str


@dataclass(frozen=True)
class Run:
    """One model on one task. ``replaced`` counts the samples that were run again."""

    source: Source
    header: Record
    samples: Sequence[Sample]
    replaced: int = 0

    def spec(self) -> Record:
        return field(self.header, "eval", dict, self.source.name)

    def text(self, key: str, default: str | None = None) -> str:
        return field(self.spec(), key, str, self.source.name, default)

    def part(self, key: str) -> Record:
        return field(self.spec(), key, dict, self.source.name, {})

    def ids(self) -> list[str]:
        """Those that were planned, and any others that were run."""
        planned = field(self.part("dataset"), "sample_ids", list, self.source.name, [])
        return list(dict.fromkeys([*map(str, planned), *(sample.id for sample in self.samples)]))


def read_run(source: Source) -> Run:
    return _read_archive(source) if source.head().startswith(b"PK") else _read_json(source)


def _read_json(source: Source) -> Run:
    header = read_document(source)
    samples = []
    for number, value in enumerate(field(header, "samples", list, source.name, []), 1):
        place = f"{source.name}, entry {number} of 'samples'"
        samples.append(_sample(record(value, place), place, source.name))
    return Run(
        source, {key: header.get(key) for key in ["status", "eval", "plan", "results"]}, samples
    )


def _read_archive(source: Source) -> Run:
    with source.path.open("rb") as file:
        archive = Archive(file, source.name)
        # A sample that was run again is appended under its old name, and Inspect reads the last.
        latest = {member.filename: member for member in archive.members}
        # The header is written last, so a run that was killed has only the start of its journal.
        header = latest.get("header.json") or latest.get("_journal/start.json")
        if header is None:
            raise TableError(f"{source.name} has no header.json, so it is not a whole Inspect log.")
        names = [m.filename for m in archive.members if m.filename.startswith("samples/")]
        names = [name for name in names if name.endswith(".json")]
        members = [latest[name] for name in dict.fromkeys(names)]
        samples = [_sample(archive.read(m), archive.place(m), source.name) for m in members]
        return Run(source, archive.read(header), samples, len(names) - len(members))


def _sample(sample: Record, place: str, name: str) -> Sample:
    id = sample["id"] if isinstance(sample.get("id"), str) else field(sample, "id", int, place)
    epoch = field(sample, "epoch", int, place)
    place = f"{name}, sample {quoted(id)}, epoch {epoch}"
    values: Record = {}
    for scorer, score in field(sample, "scores", dict, place, {}).items():
        value = record(score, place).get("value")
        if isinstance(value, dict):
            values |= {f"{scorer}.{key}": part for key, part in value.items()}
        elif value == value:  # NaN stands for "unscored", even where the scores have keys.
            values[scorer] = value
    if sample.get("invalidation"):
        values = dict.fromkeys(values)

    question = sample.get("input")
    if isinstance(question, list):
        # Each run gives the messages new random ids.
        messages = [record(message, place) for message in question]
        question = [[message.get("role"), message.get("content")] for message in messages]
    question = _resolved(question, field(sample, "attachments", dict, place, {}))
    content = digest([question, sample.get("choices"), sample.get("target")])
    return Sample(str(id), epoch, content, values, facts(sample.get("metadata")), place)


def _resolved(value: object, attachments: Record) -> object:
    """A value with the long texts and images put back that Inspect stored beside it."""
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value
