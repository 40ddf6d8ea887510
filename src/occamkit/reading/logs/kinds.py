"""What a file is, judged by how it begins."""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from occamkit.errors import TableError
from occamkit.reading.formats.json_text import json_lines
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.archive import first_member


class FileKind(Enum):
    """What a file among evaluation logs can be."""

    LM_EVAL = auto()
    LM_EVAL_RESULTS = auto()
    INSPECT = auto()
    PROMPTFOO = auto()
    PROMPTFOO_LINES = auto()
    DATA = auto()  # Not a log, but it may hold a candidate's results.
    HARMLESS = auto()
    UNKNOWN = auto()


_INSPECT_MEMBERS = ("_journal/", "samples/", "header.json", "summaries.json", "reductions.json")
# These are matched with the white space taken out.
_INSPECT = re.compile(r'\{"version":\d+,"status":"\w+","eval":\{.*"(run_id|task_id)":')
_PROMPTFOO = re.compile(r'\{("evalId":(null|"[^"]*"),)?"results":\{"version":\d+,"timestamp":')
_LM_EVAL_RESULTS = re.compile(r'\{"results":\{.*"alias":')
# Version 0.4.2 writes its samples as one array.
_LM_EVAL_ARRAY = re.compile(
    r'\[\s*\{\s*"doc_id":\s*\d+,\s*"doc":\s*\{(?s:.*?)"(?:arguments|resps)":'
)

_PROMPTFOO_CSV = re.compile(
    r'Status"?,"?Score"?,"?Named Scores"?,'
    r'|\A(?:[^\n]*,)?"?\[[^]\n]+\] (?s:.*?)[,\n]"?\[(?:PASS|FAIL)\] '
)
_LM_EVAL_KEYS = {"doc_id", "resps", "filtered_resps"}
_PROMPTFOO_KEYS = {"testIdx", "promptIdx", "testCase", "success"}

_INDEXES = {"logs.json", "listing.json", "eval-set.json", "promptfooconfig.json"}
_HARMLESS = {".md", ".rst", ".yaml", ".yml", ".toml", ".py", ".js", ".sh", ".png", ".svg", ".pdf"}
_DATA = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".eval", ".zip"}


def kind_of(source: Source) -> FileKind:
    name = Path(source.name).name.removesuffix(".gz")
    suffix = Path(name).suffix.lower()
    member = first_member(source.head())
    if member is not None:
        return (
            FileKind.INSPECT
            if suffix == ".eval" or member.startswith(_INSPECT_MEMBERS)
            else FileKind.DATA
        )
    head = source.head_text
    if _PROMPTFOO_CSV.search(head):
        raise TableError(
            f"{source.name} is promptfoo's CSV export, which does not say which rows are repeats, "
            "scenarios or conversations. Give its JSON: promptfoo eval --output results.json"
        )
    if head.startswith("{") and (kind := _json_kind(source, head)):
        return kind
    if _is_lm_eval_array(head):
        return FileKind.LM_EVAL
    if name in _INDEXES and head.startswith("{"):
        return FileKind.HARMLESS
    if suffix in _HARMLESS or Path(name).stem.upper() in ("README", "LICENSE"):
        return FileKind.HARMLESS
    # Standard input has no suffix, and is there only because the user asked for it.
    if suffix in _DATA or source.name != str(source.path) or head.startswith("{"):
        return FileKind.DATA
    return FileKind.UNKNOWN


def _is_lm_eval_array(head: str) -> bool:
    """Its keys may have been sorted. In their own order, the last may lie beyond the head."""
    has_keys = all(f'"{key}":' in head for key in _LM_EVAL_KEYS)
    return bool(_LM_EVAL_ARRAY.match(head)) or (has_keys and bool(re.match(r"\[\s*\{", head)))


def _json_kind(source: Source, head: str) -> FileKind | None:
    packed = "".join(head.split())
    if _INSPECT.match(packed):
        return FileKind.INSPECT
    if _PROMPTFOO.match(packed):
        return FileKind.PROMPTFOO
    # The harness indents its results, so they cannot be the first row of a JSON Lines table.
    if head[1:2] in ("\n", "\r"):
        return FileKind.LM_EVAL_RESULTS if _LM_EVAL_RESULTS.match(packed) else None
    try:
        # The keys that tell come after a document and a prompt, which may outrun the head.
        if "\n" in head:
            keys = _first_keys(source.name, iter([head]))
        else:
            keys = _first_keys(source.name, replace(source, progress=None).text())
    except TableError:
        from occamkit.reading.logs.lm_eval_files import SAMPLES_NAME

        # Whichever reader gets the file reports the broken line.
        return FileKind.LM_EVAL if SAMPLES_NAME.fullmatch(source.path.name) else None
    if keys >= _LM_EVAL_KEYS:
        return FileKind.LM_EVAL
    return FileKind.PROMPTFOO_LINES if keys >= _PROMPTFOO_KEYS else None


def _first_keys(name: str, blocks: Iterator[str]) -> set[str]:
    _, row = next(json_lines(blocks, name))
    return set(row)
