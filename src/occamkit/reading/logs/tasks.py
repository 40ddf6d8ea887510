"""Logs that hold several tasks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.attempts import Log
from occamkit.reading.logs.choices import Unchosen, choose, some_of
from occamkit.spelling import option

TASK, _GROUP = "task", "(group)"


class Wanted(NamedTuple):
    """What to read from logs. ``task`` may name a group. Without it, ``every`` asks for all."""

    task: str | None
    metric: str | None
    filter: str | None
    every: bool = False

    def tasks(
        self, found: Iterable[str], groups: Mapping[str, Sequence[str]], where: str
    ) -> list[str]:
        names = sorted(set(found))
        if self.task is None and len(names) > 1:
            if self.every:
                return names
            whole = f", or one of the groups {listed(list(groups))}" if groups else ""
            raise Unchosen.of(
                TASK,
                names,
                f"{where}: there are {len(names):,} tasks: {some_of(names)}. Choose one "
                f"with {option('task')}{whole}, or read them all with {option('by', TASK)}.",
            )
        if self.task is None or self.task in names or self.task not in groups:
            return [choose("task", self.task, [*names, *(groups if self.task else ())], where)]
        members = [self.task]
        for name in members:  # It grows, as groups may hold groups.
            members += [each for each in groups.get(name, ()) if each not in members]
        tasks = [name for name in members if name not in groups]
        if absent := [name for name in tasks if name not in names]:
            raise TableError(
                f"{where}: the group {quoted(self.task)} has no samples for {listed(absent)}."
            )
        return sorted(tasks)


def together(logs: Mapping[str, Log], tool: str, sources: Sequence[Source]) -> Log:
    """One log of all the tasks, each of which numbers its own examples."""
    (task, first), *others = logs.items()
    if not others:
        ids = dict.fromkeys(attempt.id for attempt in first.attempts)
        return replace(first, about={id: {TASK: task, **first.about.get(id, {})} for id in ids})
    grouped = any(log.group for log in logs.values())
    about = {}
    attempts = []
    for task, log in logs.items():
        prefix = task.replace("/", "//") + "/ "
        attempts += [attempt._replace(id=prefix + attempt.id) for attempt in log.attempts]
        for id in dict.fromkeys(attempt.id for attempt in log.attempts):
            facts = log.about.get(id, {})
            group = prefix + (facts.get(log.group, "") if log.group else f" {id}")
            about[prefix + id] = {**facts, TASK: task} | ({_GROUP: group} if grouped else {})
    candidates = list(dict.fromkeys(name for log in logs.values() for name in log.candidates))
    # The candidates keep the order of their files, even if one lacks the first task.
    places = {attempt.candidate: attempt.place for attempt in attempts}
    candidates.sort(key=lambda name: _file_of(places.get(name, ""), sources))
    # A warning of one kind would otherwise come once for every task.
    notes = {(note.code, note.serious): note for log in logs.values() for note in log.notes}
    for name in candidates:
        if lacking := [task for task, log in logs.items() if not _has_results(log, name)]:
            notes["", True] = lacks_slices(name, lacking)
            break
    if_skipped = {note.code: note for log in logs.values() for note in log.if_skipped}
    metrics = listed(sorted({log.metric for log in logs.values()}))
    what = f"{tool} logs ({counted(len(logs), 'task')}, metric {metrics})"
    return Log(
        what,
        candidates,
        attempts,
        list(notes.values()),
        about,
        _GROUP if grouped else None,
        if_skipped=list(if_skipped.values()),
    )


def _file_of(place: str, sources: Sequence[Source]) -> int:
    return next((n for n, each in enumerate(sources) if place.startswith(each.name)), len(sources))


def _has_results(log: Log, candidate: str) -> bool:
    return any(each.candidate == candidate and each.mark is not None for each in log.attempts)


def lacks_slices(candidate: str, slices: Sequence[str]) -> Note:
    return Note(
        "missing-slices",
        f"{quoted(candidate)} has no result at all in {listed(slices, most=3)}. Run it there, or "
        f"pass {option('gaps', 'wrong')} if it failed.",
        serious=True,
    )
