"""Which Inspect logs belong to one run: its retries, its shards, and the merge of those."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from occamkit.errors import counted, quoted
from occamkit.notes import Mend, Note
from occamkit.reading.logs.inspect_files import InspectRun
from occamkit.reading.logs.records import digest, records

# The arguments of a task that only say which of its samples to run.
_SHARDING = re.compile("shard|chunk|part|slice|range|start|stop|end$|offset|limit|index|idx|rank")


def current(runs: Sequence[InspectRun]) -> tuple[list[InspectRun], list[Note]]:
    """The logs that no other has taken over, either as its retry or by merging shards."""
    kept = dict(enumerate(runs))
    notes: list[Note] = []
    for number in sorted(kept, key=lambda number: runs[number].text("created", "")):
        run = kept[number]
        if (heir := next((n for n, r in kept.items() if _is_retry(r, run)), None)) is not None:
            message = f"{run.source.name} was retried, so only the retry is a candidate."
            notes.append(Mend("log-samples-rerun", message))
            kept[heir] = _taking_over(kept[heir], kept.pop(number))
    for heir in [number for number, run in kept.items() if run.part("shards")]:
        merged = kept[heir]
        shards = [kept.pop(n) for n, run in list(kept.items()) if _is_shard(run, merged)]
        if shards:
            notes.append(_merge_note(merged, shards))
        for shard in shards:
            kept[heir] = _taking_over(kept[heir], shard)
    return list(kept.values()), notes


def _is_retry(later: InspectRun, earlier: InspectRun) -> bool:
    """A retry keeps the ``task_id`` of a run that failed, or that has invalidated samples."""
    if not earlier.text("task_id", "") or later.text("created", "") <= earlier.text("created", ""):
        return False
    if any(later.text(key, "") != earlier.text(key, "") for key in ("task_id", "model")):
        return False
    unfinished = earlier.status() != "success" or any(s.invalidated for s in earlier.samples)
    return unfinished and set(earlier.ids()) <= set(later.ids())


def _is_shard(run: InspectRun, merged: InspectRun) -> bool:
    """A shard is known by its folder or its name, and after a move by its very samples."""
    if run.part("shards") or run.text("model") != merged.text("model"):
        return False
    path = run.source.path.resolve()
    if path.parent.parent == merged.source.path.resolve().with_suffix(".shards"):
        return True
    ledger = records(merged.part("shards"), "ledger", merged.source.name)
    if any(entry.get("log") == path.name for entry in ledger):
        return True
    uuids = {sample.uuid for sample in merged.samples if sample.uuid}
    is_part = len(run.samples) < len(merged.samples)
    return is_part and any(sample.uuid in uuids for sample in run.samples)


def _taking_over(heir: InspectRun, other: InspectRun) -> InspectRun:
    """``heir``, which also remembers those samples of ``other`` that it did not copy."""
    keys = {sample.key for sample in heir.samples}
    copied = {sample.uuid for sample in heir.samples if sample.uuid}
    dropped = [s for s in other.samples if s.key in keys and s.uuid not in copied]
    return replace(heir, replaced=[*heir.replaced, *other.replaced, *dropped])


def _merge_note(merged: InspectRun, shards: Sequence[InspectRun]) -> Note:
    name = merged.source.name
    scored = {sample.key for sample in merged.samples if sample.values}
    newer = {s.key for shard in shards for s in shard.samples if s.values} - scored
    if newer:
        return Note(
            "log-shards",
            f"{name} lacks {counted(len(newer), 'score')} that its shards hold, so it is out of "
            "date. Merge them again with `inspect log merge-shards`, or give only the shards.",
            serious=True,
        )
    return Mend("log-shards", f"{name} and {counted(len(shards), 'shard')} of it are one run.")


def sharded(runs: Sequence[InspectRun]) -> list[list[InspectRun]]:
    """Each candidate's logs: those of one model and setting that share no sample."""
    found: list[tuple[str, set[str], list[InspectRun]]] = []
    for run in runs:
        keys = "model", "model_args", "model_generate_config", "solver", "solver_args"
        given = {k: v for k, v in run.part("task_args").items() if not _SHARDING.search(k.lower())}
        setting = digest([*map(run.spec().get, keys), run.header.get("plan"), given])
        ids = set(run.ids())
        for other, seen, shards in found:
            if other == setting and ids and seen and seen.isdisjoint(ids):
                seen |= ids
                shards.append(run)
                break
        else:
            found.append((setting, ids, [run]))
    return [shards for _, _, shards in found]


def reruns(run: InspectRun, metric: str) -> Iterator[Note]:
    """A second try is harmless if the first had no score, or the same one."""
    latest = {sample.key: sample.judged_mark(metric) for sample in run.samples}
    changed = {
        sample.key
        for sample in run.replaced
        if sample.judged_mark(metric) not in (None, latest.get(sample.key))
    }
    if changed:
        yield Note(
            "log-samples-rerun",
            f"In {run.source.name}, the score of {counted(len(changed), 'sample')}, such as "
            f"{quoted(min(changed)[0])}, gave way to another from a later run. Running a sample "
            "again because of its score biases the result. Run the whole task afresh, with "
            "--epochs if each sample is to have several attempts.",
            serious=True,
        )
    elif again := {sample.key for sample in run.replaced}:
        yield Mend(
            "log-samples-rerun",
            f"{run.source.name} holds {counted(len(again), 'sample')} from a later run, which "
            "changed no score. The last is read, as Inspect does.",
        )
