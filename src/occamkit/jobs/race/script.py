"""A Python file that defines a race."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from occamkit.errors import OccamError, listed
from occamkit.jobs.race.entries import Entries, candidates_of, rows_of
from occamkit.spelling import option

_NAMES = ("candidates", "rows", "evaluate")


def load_script(path: Path) -> tuple[Entries, Entries, Callable[[Any, Any], Any]]:
    """It runs as Python would run it, with its folder on the path, but not as ``__main__``."""
    if path.suffix != ".py":
        raise OccamError(f"{path} is no Python file. For a table, use {option('replay')}.")
    if not path.is_file():
        raise OccamError(f"Cannot read {path}: there is no such file.")
    sys.path.insert(0, str(path.absolute().parent))
    # A module of its own lets its functions and classes be pickled.
    module = sys.modules["__race__"] = ModuleType("__race__")
    module.__file__ = str(path)
    defined = vars(module)
    arguments = sys.argv
    sys.argv = [str(path)]
    try:
        exec(compile(path.read_bytes(), path, "exec"), defined)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise OccamError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from None
    finally:
        sys.argv = arguments
    if absent := [name for name in _NAMES if name not in defined]:
        raise OccamError(f"{path} must define {listed(_NAMES)}, but lacks {listed(absent)}.")
    if not callable(defined["evaluate"]):
        raise OccamError(f"{path}: evaluate must be a function of a candidate and a row.")
    try:
        return candidates_of(defined["candidates"]), rows_of(defined["rows"]), defined["evaluate"]
    except OccamError as error:
        raise OccamError(f"{path}: {error.wording}") from None
