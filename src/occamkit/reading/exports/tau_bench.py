"""tau-bench's results: a reward for each trial at each task."""

import re
from collections.abc import Iterator

from occamkit.errors import TableError
from occamkit.notes import Note
from occamkit.reading.exports.documents import are_records, document_like
from occamkit.reading.exports.runs import Case, Run
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.records import as_number, digest, facts, field, record

_START = re.compile(r'\[\s*\{\s*"(?:task_id|info|reward|traj|trial)"\s*:')
_KEYS = {"task_id", "reward", "info", "trial"}
_RANGE = re.compile(r"_range_(\d+)-(-?\d+)_user-")


def read(source: Source) -> Run | None:
    items = document_like(source, _START)
    if not are_records(items, _KEYS) or items[0].keys() - _KEYS - {"traj"}:
        return None
    cases: dict[tuple[int, int], Case] = {}
    for number, item in enumerate(items, 1):
        place = f"{source.name}, item {number}"
        item = record(item, place)
        if not isinstance(item.get("task_id"), int):  # Another program's table of the same shape.
            return None
        task, trial = item["task_id"], field(item, "trial", int, place)
        info = field(item, "info", dict, place, {})
        asked = field(info, "task", dict, place, {})
        # The tool gives 0 for any exception, such as a provider's.
        reward = None if "error" in info else as_number(item.get("reward"))
        about = {key: text for key, text in facts(asked).items() if key == "user_id"}
        content = digest(asked["instruction"]) if "instruction" in asked else None
        case = Case(str(task), {"reward": reward}, place, about, content)
        if cases.setdefault((trial, task), case) is not case:
            raise TableError(
                f"{place}: trial {trial} of task {task} appears again, so this file mixes runs. "
                "Give each run's own file."
            )
    notes = [*_limited(source, {task for _, task in cases})]
    return Run(source.name, [cases[key] for key in sorted(cases)], verdict="reward", notes=notes)


def _limited(source: Source, tasks: set[int]) -> Iterator[Note]:
    """Tasks are numbered from 0, and the file's name has the range that was asked for."""
    asked = _RANGE.search(source.saved_name)
    if (asked and asked.groups() != ("0", "-1")) or max(tasks) >= len(tasks):
        yield Note(
            "log-limited",
            f"{source.name} holds {len(tasks):,} tasks, which its name or its ids show to be only "
            "some of them, and nothing shows that those are a random sample. Run them all.",
            serious=True,
        )
