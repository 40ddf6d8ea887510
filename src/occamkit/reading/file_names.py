"""What to call the candidates that some files hold."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from occamkit.reading import hive


def short_names(paths: Sequence[str]) -> list[str]:
    """Each file's name without its endings, and with its folders where that is needed."""
    if named := hive.candidates_named(paths):
        return named
    files = [Path(re.sub(r"\.gz$|(\.[a-z]+)\.zip$", r"\1", path)) for path in paths]
    stems = [file if file.is_dir() else file.with_suffix("") for file in files]
    ways = [[s.name for s in stems], [s.parent.name for s in stems]]
    ways += [_below_common_folder(stems), _below_common_folder([*map(Path, paths)])]
    return next((way for way in ways if len(set(way)) == len(way) and all(way)), list(paths))


def _below_common_folder(paths: Sequence[Path]) -> list[str]:
    """Names get shared, so none is an absolute path."""
    if not any(path.is_absolute() for path in paths):
        return [path.as_posix() for path in paths]
    common = os.path.commonpath([path.absolute().parent for path in paths])
    return [path.absolute().relative_to(common).as_posix() for path in paths]
