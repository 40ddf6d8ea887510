"""JSON and JSON Lines, with errors that name the line."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.reading.formats.source import check_line

MOST_DEPTH = 100

_ESCAPE = re.compile(r"\\.")


def parse_json(text: str, name: str, first_line: int = 1, unique: bool = False) -> Any:
    """One JSON value, whose text starts on ``first_line`` of the file called ``name``.

    With ``unique``, an object may not repeat a key.
    """
    if text.count("[") + text.count("{") > MOST_DEPTH:
        _check_depth(text, name, first_line)
    try:
        return json.loads(text, object_pairs_hook=partial(_unique, name) if unique else None)
    except TableError:
        raise
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise TableError(f"{name}, line {line}: broken JSON ({error.msg}).") from None
    except ValueError:
        raise TableError(f"{name}, line {first_line}: a number has too many digits.") from None


def _unique(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise TableError(f"{name}: an object repeats the key {quoted(key)}.")
    return found


def _check_depth(text: str, name: str, first_line: int) -> None:
    data = np.frombuffer(_ESCAPE.sub("", text).encode(errors="replace"), np.uint8)
    folded = data | 0x20  # Brackets become braces.
    marks = np.flatnonzero((folded == ord("{")) | (folded == ord("}")) | (data == ord('"')))
    outside = ~np.logical_xor.accumulate(data[marks] == ord('"'))
    steps = (folded[marks] == ord("{")).astype(np.int8) - (folded[marks] == ord("}"))
    too_deep = np.cumsum(steps * outside, dtype=np.int32) > MOST_DEPTH
    if too_deep.any():
        line = first_line + int((data[: marks[too_deep.argmax()]] == ord("\n")).sum())
        raise TableError(
            f"{name}, line {line}: JSON is nested more than {MOST_DEPTH} deep, which is the limit."
        )


def json_lines(blocks: Iterator[str], name: str) -> Iterator[tuple[int, Any]]:
    """The number and value of each line that is not blank."""
    for number, line in numbered_lines(blocks, name):
        yield number, parse_json(line, name, number)


def numbered_lines(blocks: Iterator[str], name: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, whatever ends them."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    pending: list[str] = []
    count = 0
    for block in chain(blocks, "\n"):
        *lines, rest = newlines.decode(block).split("\n")
        if lines:
            lines[0] = "".join([*pending, lines[0]])
            pending = []
        pending.append(rest)
        yield from (each for each in enumerate(lines, count + 1) if each[1].strip())
        count += len(lines)
        check_line(f"{name}, line {count + 1}", sum(map(len, pending)))
